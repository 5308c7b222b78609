//! Resources that list entities, and are told when those die.

use std::marker::PhantomData;

use super::{HasResource, Layout, ListedIn, Registry, State, id_in};
use crate::label::TypeLabel;
use crate::table::{ArchetypeOrFamily, Identifier, Table};

/// A resource that [`world!`](crate::world) keeps free of the dead: a lattice, or timers.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a `Lattice` nor `Timers`",
    label = "any other resource is written through `ResMut`"
)]
pub trait Roster: crate::sealed::Sealed + 'static {
    /// The archetype or family whose entities it lists.
    type Of: ArchetypeOrFamily;

    /// Forgets an entity, if it has that.
    #[doc(hidden)]
    fn strike(&mut self, entity: <Self::Of as ArchetypeOrFamily>::Id);

    #[doc(hidden)]
    fn listed(&self) -> Vec<<Self::Of as ArchetypeOrFamily>::Id>;
}

pub(crate) struct RosterEntry<W: Layout> {
    pub(crate) label: TypeLabel,
    pub(crate) tables: &'static [usize],
    is_transient: bool,
    strike_the_dead: fn(&mut W::Store, &[Table]),
}

/// `world!` asks `RosterProbe::<R>` about each resource. For a roster the inherent items answer, and
/// for any other [`NoRoster`]'s.
#[doc(hidden)]
pub struct RosterProbe<R>(PhantomData<R>);

#[doc(hidden)]
pub trait NoRoster {
    const IS_ROSTER: bool = false;

    fn register<W: Layout>(_: &mut Registry<W>) {}
}

impl<R> NoRoster for RosterProbe<R> {}

impl<R: Roster> RosterProbe<R> {
    pub const IS_ROSTER: bool = true;

    /// It was the last resource to be registered.
    pub fn register<W: HasResource<R>>(registry: &mut Registry<W>)
    where
        R::Of: ListedIn<W>,
    {
        for &table in R::Of::TABLES {
            registry.tables[table].observed = true;
            registry.tables[table].on_despawn.push(|store, tables, table, slot| {
                W::stored_mut(store)
                    .strike(id_in::<W, R::Of>(table, tables[table].rows.id_at(slot)));
            });
        }
        registry.rosters.push(RosterEntry {
            label: TypeLabel::of::<R>(),
            tables: R::Of::TABLES,
            is_transient: registry.resources.last().is_some_and(|it| it.info.transient),
            strike_the_dead: |store, tables| {
                for entity in W::stored(store).listed() {
                    let (member, id) = entity.parts();
                    if tables[R::Of::TABLES[member]].rows.slot_of(id).is_none() {
                        W::stored_mut(store).strike(entity);
                    }
                }
            },
        });
    }
}

impl<W: Layout> State<W> {
    /// Follows a restore or a load. `are_in_step` says that those which last came with the entities.
    pub(crate) fn mend_rosters(&mut self, are_in_step: bool) {
        for roster in self.registry.rosters.iter().filter(|it| it.is_transient || !are_in_step) {
            (roster.strike_the_dead)(&mut self.store, &self.tables);
        }
    }
}

//! Resources that list entities, and are told when those die.

use std::marker::PhantomData;
use std::sync::Arc;

use super::{Dying, HasResource, Layout, ListedIn, Registry, State, id_in};
use crate::names::label::TypeLabel;
use crate::table::{ArchetypeOrFamily, Identifier, Table};

type IdOf<R> = <<R as Roster>::Of as ArchetypeOrFamily>::Id;

/// A resource that [`world!`](crate::world) keeps free of the dead: a lattice, or timers.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a `Lattice` nor `Timers`",
    label = "any other resource is written through `ResMut`"
)]
pub trait Roster: crate::sealed::Sealed + 'static {
    /// The archetype or family whose entities it lists.
    type Of: ArchetypeOrFamily;
    /// What it holds for each of them.
    type Value: 'static;

    /// Forgets an entity, if it has that.
    #[doc(hidden)]
    fn strike(&mut self, entity: IdOf<Self>);

    #[doc(hidden)]
    fn listed(&self) -> Vec<IdOf<Self>>;

    #[doc(hidden)]
    fn death_watch(&mut self) -> &mut DeathWatch;

    /// What it has about an entity, and a number by which entries of one place are ordered.
    #[doc(hidden)]
    fn entry(&self, entity: IdOf<Self>) -> Option<(u64, u32, &Self::Value)>;

    /// Why it cannot take new entities at all of these places, if so.
    #[doc(hidden)]
    fn refusal(&self, places: &[u64]) -> Option<String>;

    /// Lists an entity at a place that was not refused.
    #[doc(hidden)]
    fn enter(&mut self, entity: IdOf<Self>, place: u64, value: Self::Value);

    /// The cells that it has memory for.
    #[doc(hidden)]
    fn cells(&self) -> usize {
        0
    }
}

/// What a roster knows of the deaths in its world.
#[doc(hidden)]
#[derive(Default)]
#[cfg_attr(not(feature = "sim"), allow(dead_code))]
pub struct DeathWatch {
    /// How many it has been told of. If its tables count otherwise, it has been out of the world.
    told: u64,
    /// While a system that can kill its entities borrows it: those deaths, and its members' tables.
    underway: Option<(Arc<Dying>, &'static [usize])>,
    /// How many of those deaths it has acted on. It must hide the rest.
    struck: usize,
    /// What it has worked out about the rest.
    pub(crate) hidden: std::sync::Mutex<Hidden>,
}

/// The entries that a roster still has, and hides.
#[derive(Default)]
#[cfg_attr(not(feature = "sim"), allow(dead_code))]
pub(crate) struct Hidden {
    /// How many of the pending deaths this covers.
    read: usize,
    pub(crate) len: usize,
    /// For a lattice: how many occupants are left in each cell in which one has died.
    pub(crate) survivors: std::collections::BTreeMap<u32, usize>,
    /// The cells in which none is.
    pub(crate) emptied: Vec<u32>,
}

#[cfg(feature = "sim")]
impl DeathWatch {
    /// Whether the roster may have entries that it must hide.
    #[inline]
    pub(crate) fn is_pending(&self) -> bool {
        self.underway.as_ref().is_some_and(|(dying, _)| dying.count() > self.struck)
    }

    /// Whether the running system has despawned the entity with this packed id index.
    #[inline]
    pub(crate) fn hides<I: Identifier>(&self, position: usize) -> bool {
        self.underway.as_ref().is_some_and(|(dying, tables)| {
            let (member, index) = I::PACKING.unpack(position as u32);
            tables.get(member).is_some_and(|&table| dying.has_index(table, index))
        })
    }

    fn next_death<I: Identifier>(&self, read: &mut usize) -> Option<I> {
        let (dying, tables) = self.underway.as_ref()?;
        std::iter::from_fn(|| dying.next_death(read)).find_map(|death| {
            Some(I::from_parts(tables.iter().position(|&it| it == death.table)?, death.id))
        })
    }

    /// Brings `hidden` up to date, by passing each death that is new to it to `note`.
    pub(crate) fn hidden<I: Identifier>(
        &self,
        mut note: impl FnMut(&mut Hidden, I),
    ) -> std::sync::MutexGuard<'_, Hidden> {
        let mut hidden = super::lock(&self.hidden);
        let mut read = self.struck + hidden.read;
        while let Some(entity) = self.next_death(&mut read) {
            note(&mut hidden, entity);
        }
        hidden.read = read - self.struck;
        hidden
    }

    /// Strikes the entities that a roster hides, as it must before it changes.
    #[inline]
    pub(crate) fn catch_up<R: Roster>(roster: &mut R) {
        while roster.death_watch().is_pending() {
            let watch = roster.death_watch();
            let mut read = watch.struck;
            let entity = watch.next_death(&mut read);
            (watch.struck, watch.hidden) = (read, Default::default());
            entity.into_iter().for_each(|entity| roster.strike(entity));
        }
    }
}

impl DeathWatch {
    /// One whose roster is checked against the world before it is next used.
    pub(crate) fn out_of_step() -> Self {
        Self { told: u64::MAX / 2, ..Self::default() }
    }
}

impl Clone for DeathWatch {
    fn clone(&self) -> Self {
        Self { underway: self.underway.clone(), hidden: Default::default(), ..*self }
    }
}

pub(crate) struct RosterEntry<W: Layout> {
    pub(crate) label: TypeLabel,
    pub(crate) tables: &'static [usize],
    death_watch: fn(&mut W::Store) -> &mut DeathWatch,
    strike_the_dead: fn(&mut W::Store, &[Table]),
    #[cfg(feature = "persist")]
    pub(crate) saving: crate::persist::RosterFormat<W>,
}

/// `world!` asks `RosterProbe::<R>` about each resource. For a roster the inherent items answer, and
/// for any other [`NoRoster`]'s.
#[doc(hidden)]
pub struct RosterProbe<R>(PhantomData<R>);

#[doc(hidden)]
pub trait NoRoster {
    const IS_ROSTER: bool = false;

    fn register<W: Layout>(_: &mut Registry<W>) {}

    /// For a roster whose values have serde's traits: lets its entries travel in parcels.
    fn register_values<W: Layout>(_: &mut Registry<W>) {}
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
            registry.tables[table].on_removal.push(|store, tables, table, slot| {
                let roster = W::stored_mut(store);
                roster.death_watch().told += 1;
                roster.strike(id_in::<W, R::Of>(table, tables[table].rows.id_at(slot)));
            });
        }
        registry.rosters.push(RosterEntry {
            label: TypeLabel::of::<R>(),
            tables: R::Of::TABLES,
            death_watch: |store| W::stored_mut(store).death_watch(),
            strike_the_dead: |store, tables| {
                for entity in W::stored(store).listed() {
                    let (member, id) = entity.parts();
                    if tables[R::Of::TABLES[member]].rows.slot_of(id).is_none() {
                        W::stored_mut(store).strike(entity);
                    }
                }
            },
            #[cfg(feature = "persist")]
            saving: crate::persist::RosterFormat::of::<R>(registry.resources.len() - 1),
        });
    }
}

impl<W: Layout> State<W> {
    pub(super) fn watch_deaths(&mut self, roster: usize, dying: Option<Arc<Dying>>) {
        let entry = &self.registry.rosters[roster];
        let watch = (entry.death_watch)(&mut self.store);
        let underway = dying.map(|dying| (dying, entry.tables));
        *watch = DeathWatch { told: watch.told, underway, ..DeathWatch::default() };
    }

    /// Strikes the dead from each roster that has missed a death, as one does that was put back into the
    /// world, or from every roster `if_in_step_too`.
    #[inline]
    pub(crate) fn mend_rosters(&mut self, if_in_step_too: bool) {
        for roster in &self.registry.rosters {
            let told = roster.tables.iter().map(|&table| self.tables[table].rows.deaths).sum();
            let watch = (roster.death_watch)(&mut self.store);
            if if_in_step_too || watch.told != told {
                *watch = DeathWatch::out_of_step();
                (roster.strike_the_dead)(&mut self.store, &self.tables);
                (roster.death_watch)(&mut self.store).told = told;
            }
        }
    }

    /// Follows a restore, which leaves a transient roster with the entities of another time.
    pub(crate) fn suspect_transient_rosters(&mut self) {
        for roster in &self.registry.rosters {
            if self
                .registry
                .resources
                .iter()
                .any(|it| it.label == roster.label && it.info.transient)
            {
                *(roster.death_watch)(&mut self.store) = DeathWatch::out_of_step();
            }
        }
    }
}

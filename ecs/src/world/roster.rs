//! Resources that hold ids, and are told when those entities die.

use std::marker::PhantomData;
use std::sync::Arc;

use super::registry::RosterEntry;
use super::{DeathWatch, Dying, EntityIn, HasResource, Layout, Registry, State};
use crate::names::label::TypeLabel;
use crate::runtime::unwind::HeldPanic;

/// A resource that holds ids, and is told when their entities die. Implement it, and list the
/// resource in [`world!`](crate::world) as any other resource.
///
/// ```
/// use ecs::extend::Roster;
/// use ecs::prelude::*;
///
/// #[derive(Archetype)]
/// struct Ship;
///
/// struct Convoy(Vec<Id<Ship>>);
///
/// impl Roster for Convoy {
///     type Id = Id<Ship>;
///
///     fn ids(&self) -> Vec<Id<Ship>> {
///         self.0.clone()
///     }
///
///     fn forget(&mut self, ship: Id<Ship>) -> bool {
///         self.0.extract_if(.., |member| *member == ship).count() > 0
///     }
/// }
///
/// world! { struct Sea { archetypes: [Ship], resources: { convoy: Convoy } } }
///
/// let mut sea = Sea::new(SeaResources { convoy: Convoy(Vec::new()) });
/// let ships = sea.spawn_batch([Ship, Ship]);
/// sea.resource_mut::<Convoy>().0.extend(&ships);
/// sea.despawn(ships[0]);
/// assert_eq!(sea.resource::<Convoy>().0, [ships[1]]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Roster`, as a `Lattice` and `Timers` are",
    label = "any other resource is written through `ResMut`"
)]
pub trait Roster: 'static {
    /// An [`Id`](crate::Id), a family, or [`AnyId`](crate::AnyId) to hear of every archetype.
    type Id: Copy;

    /// Finds the resource's [`DeathWatch`]. Only a roster that has a watch can hide an entity from
    /// the very system that has despawned it. An empty `Option` of a roster has none to find.
    const DEATH_WATCH: Option<fn(&mut Self) -> Option<&mut DeathWatch>> = None;

    /// Whether the roster's own methods refuse a dead id, which [`Entities`](crate::extend::Entities)
    /// can tell. If so, and the roster has a watch, the world need not look through its
    /// [`ids`](Self::ids) after each write.
    const REFUSES_THE_DEAD: bool = false;

    /// All the ids that the roster holds. The world looks for the dead among them after the roster
    /// was borrowed for writing, and after a restore or a load.
    fn ids(&self) -> Vec<Self::Id>;

    /// Drops all that the roster has about an entity, and returns whether there was anything.
    ///
    /// The world calls this for each entity that is despawned, dies in a cascade, or leaves in a parcel.
    /// For a system's despawns, it does so when the system returns.
    fn forget(&mut self, id: Self::Id) -> bool;

    /// Called after a restore or a load, if the resource is `#[ecs(transient)]` and so was not
    /// replaced with the rest of the world. The world then calls [`forget`](Self::forget) for each
    /// dead id.
    fn world_replaced(&mut self) {}
}

pub(crate) type FindWatch<T> = fn(&mut T) -> Option<&mut DeathWatch>;

#[inline]
fn watch_of<R: Roster>(roster: &mut R) -> Option<&mut DeathWatch> {
    R::DEATH_WATCH?(roster)
}

impl<R: Roster> Roster for Box<R> {
    type Id = R::Id;

    const DEATH_WATCH: Option<FindWatch<Self>> = match R::DEATH_WATCH {
        Some(_) => Some(|it| watch_of::<R>(it)),
        None => None,
    };
    const REFUSES_THE_DEAD: bool = R::REFUSES_THE_DEAD;

    fn ids(&self) -> Vec<R::Id> {
        R::ids(self)
    }

    fn forget(&mut self, id: R::Id) -> bool {
        R::forget(self, id)
    }

    fn world_replaced(&mut self) {
        R::world_replaced(self);
    }
}

impl<R: Roster> Roster for Option<R> {
    type Id = R::Id;

    const DEATH_WATCH: Option<FindWatch<Self>> = match R::DEATH_WATCH {
        Some(_) => Some(|it| watch_of(it.as_mut()?)),
        None => None,
    };
    const REFUSES_THE_DEAD: bool = R::REFUSES_THE_DEAD;

    fn ids(&self) -> Vec<R::Id> {
        self.as_ref().map(R::ids).unwrap_or_default()
    }

    fn forget(&mut self, id: R::Id) -> bool {
        self.as_mut().is_some_and(|roster| roster.forget(id))
    }

    fn world_replaced(&mut self) {
        self.iter_mut().for_each(R::world_replaced);
    }
}

/// `world!` asks `RosterProbe::<R>` about each resource. For a roster the inherent items answer,
/// and for any other resource [`NoRoster`]'s.
#[doc(hidden)]
pub struct RosterProbe<R>(PhantomData<R>);

#[doc(hidden)]
pub trait NoRoster {
    const IS_ROSTER: bool = false;

    fn register<W: Layout>(_: &mut Registry<W>) {}

    /// For a roster whose entries travel in parcels.
    fn register_entries<W: Layout>(_: &mut Registry<W>) {}

    /// For a roster whose entries also have serde's traits.
    fn register_values<W: Layout>(_: &mut Registry<W>) {}
}

impl<R> NoRoster for RosterProbe<R> {}

impl<R: Roster> RosterProbe<R> {
    pub const IS_ROSTER: bool = true;

    /// `R` was the last resource to be registered.
    pub fn register<W: HasResource<R>>(registry: &mut Registry<W>)
    where
        R::Id: EntityIn<W>,
    {
        let (resource, tables) = (registry.resources.len() - 1, R::Id::tables(registry));
        registry.listen_for_deaths(&tables, |state, deaths, panic| {
            let (roster, mut has_changed) = (W::stored_mut(&mut state.store), false);
            for (table, mut slots) in deaths.entities.runs() {
                let (rows, registry) = (&state.tables[table].rows, state.registry);
                let id = |slot| R::Id::in_table(registry, table, rows.id_at(slot));
                if slots.clone().next().and_then(id).is_none() {
                    continue;
                }
                watch_of::<R>(roster).into_iter().for_each(|it| it.count_deaths(slots.len()));
                panic.insist(|| {
                    slots.by_ref().filter_map(id).for_each(|id| has_changed |= roster.forget(id));
                });
            }
            state.count_write::<R>(has_changed);
        });
        if registry.resources[resource].info.transient {
            registry.on_replacement.push(|state| W::stored_mut(&mut state.store).world_replaced());
        }
        let watch: FindWatch<W::Store> = |store| watch_of::<R>(W::stored_mut(store));
        let takes_any_id = !R::REFUSES_THE_DEAD || R::DEATH_WATCH.is_none();
        registry.rosters.push(RosterEntry {
            label: TypeLabel::of::<R>(),
            resource,
            tables,
            death_watch: R::DEATH_WATCH.and(Some(watch)),
            takes_any_id,
            forget_the_dead: |state, panic| {
                for id in W::stored(&state.store).ids() {
                    if id.find(state).is_none() {
                        let mut has_changed = false;
                        panic.attempt(|| has_changed = W::stored_mut(&mut state.store).forget(id));
                        state.count_write::<R>(has_changed);
                    }
                }
            },
            parcel_format: None,
        });
    }
}

impl Dying {
    /// Starts a run of the system: clears the marks, and shows them to the system's rosters.
    pub(crate) fn open<W: Layout>(this: &mut Arc<Self>, state: &mut State<W>) {
        Self::restart(this, &state.tables);
        for &roster in &this.plan.rosters {
            state.watch_deaths(roster, Some(Arc::clone(this)));
        }
    }

    /// Ends the run, before its commit.
    pub(crate) fn close<W: Layout>(&self, state: &mut State<W>) {
        self.plan.rosters.iter().for_each(|&roster| state.watch_deaths(roster, None));
    }
}

/// Which rosters to remove the dead from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Prune {
    /// The rosters whose watch has missed a death, such as one that was put back into the world, and
    /// those that may have been given a dead id.
    OutOfStep,
    /// The rosters that are out of step, and the transient ones.
    AfterReplacement,
    /// The rosters that are out of step, and the resource of this type.
    With(TypeLabel),
    All,
}

impl<W: Layout> State<W> {
    /// Shows a system's deaths to a roster. `None` stops showing them.
    fn watch_deaths(&mut self, roster: usize, dying: Option<Arc<Dying>>) {
        let RosterEntry { death_watch, tables, .. } = &self.registry.rosters[roster];
        if let Some(watch) = death_watch.and_then(|find| find(&mut self.store)) {
            watch.follow(dying, tables);
        }
    }

    /// Notes that a resource is borrowed for writing outside a system, in case it is a roster.
    #[inline]
    pub(crate) fn suspect_roster<R: 'static>(&mut self) {
        for (roster, is_suspect) in self.registry.rosters.iter().zip(&mut self.suspect_rosters) {
            *is_suspect |= roster.takes_any_id && roster.label == TypeLabel::of::<R>();
        }
    }

    #[inline]
    pub(crate) fn prune_rosters(&mut self, which: Prune) -> HeldPanic {
        let mut panic = HeldPanic::default();
        for at in 0..self.suspect_rosters.len() {
            // The new contents are as they were saved, so the dead go when they would have gone then.
            let is_suspect = if which == Prune::AfterReplacement {
                self.suspect_rosters[at] = self.registry.rosters[at].takes_any_id;
                false
            } else {
                std::mem::take(&mut self.suspect_rosters[at])
            };
            let RosterEntry { death_watch, forget_the_dead, resource, ref tables, .. } =
                self.registry.rosters[at];
            let deaths = tables.iter().map(|&table| self.tables[table].rows.deaths).sum();
            let watch = death_watch.and_then(|find| find(&mut self.store));
            if is_suspect
                || watch.as_ref().is_some_and(|watch| !watch.has_counted(deaths))
                || which == Prune::AfterReplacement
                    && self.registry.resources[resource].info.transient
                || which == Prune::With(self.registry.resources[resource].label)
                || which == Prune::All
            {
                if let Some(watch) = watch {
                    watch.restart(deaths);
                }
                forget_the_dead(self, &mut panic);
            }
        }
        panic
    }

    /// Tells the transient resources that a restore or a load has replaced the contents.
    pub(crate) fn announce_replacement(&mut self, panic: &mut HeldPanic) {
        for at in 0..self.registry.on_replacement.len() {
            panic.attempt(|| self.registry.on_replacement[at](self));
        }
    }
}

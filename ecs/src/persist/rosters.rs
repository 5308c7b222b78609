//! What rosters, such as lattices and timers, hold about the entities of a parcel.

use std::any::Any;
use std::panic::AssertUnwindSafe;

use serde::{Deserialize, Serialize};

use super::formats::unpack;
use super::section::{Address, SectionWriter, Topic};
use super::selection::Selection;
use super::wire::Reading;
use super::{Error, ErrorKind};
use crate::AnyId;
use crate::names::id::RawId;
use crate::world::{EntityIn, HasResource, Layout, Registry, Roster, RosterProbe, State};

/// A [`Roster`] whose entries travel in parcels with their entities. Any other roster only forgets an
/// entity that is taken.
///
/// An entry has a *position*, which is a cell in a lattice and a tick for a timer.
pub trait ParcelRoster: Roster {
    /// What it holds for each entity. A parcel with an entry needs serde's traits on this.
    type Value: 'static;

    /// An entity's position, its rank among those at that position, and its value.
    fn entry(&self, id: Self::Id) -> Option<(u64, u32, &Self::Value)>;

    /// Why it cannot take new entities at all of these positions, if so.
    fn refusal(&self, _positions: &[u64]) -> Option<String> {
        None
    }

    /// Adds an adopted entity at a position that was not refused.
    fn enter(&mut self, id: Self::Id, position: u64, value: Self::Value);

    /// The empty positions that it has memory for. A load may [claim](super::claim_capacity) so many.
    fn capacity(&self) -> usize {
        0
    }
}

/// An entity, with its table.
type Entity = (usize, RawId);

pub(super) struct RosterFormat<W: Layout> {
    locate: Locate<W>,
    refusal: fn(&W::Store, &[u64]) -> Option<String>,
    pub(super) capacity: fn(&W::Store) -> usize,
    /// Nothing if its values lack serde's traits.
    pub(super) values: Option<ValueFormat<W>>,
}

/// Finds an entity's position and rank.
type Locate<W> = fn(&State<W>, Entity) -> Option<(u64, u32)>;
type Write<W> = fn(&State<W>, &[Entity], &Address, &mut SectionWriter) -> Result<(), Error>;
type Enter<W> = fn(&mut State<W>, &[Option<(Entity, u64)>], Box<dyn Any>);

pub(super) struct ValueFormat<W: Layout> {
    write: Write<W>,
    pub(super) reading: Reading,
    enter: Enter<W>,
}

/// Nothing for a roster whose entries do not travel.
pub(super) fn format<W: Layout>(registry: &Registry<W>, roster: usize) -> Option<&RosterFormat<W>> {
    registry.rosters[roster].parcel_format.as_ref()?.downcast_ref()
}

fn entry<W: HasResource<R>, R: ParcelRoster<Id: EntityIn<W>>>(
    state: &State<W>,
    (table, id): Entity,
) -> Option<(u64, u32, &R::Value)> {
    W::stored(&state.store).entry(R::Id::in_table(state.registry, table, id)?)
}

/// `R` was the last roster to be registered.
fn register<W: HasResource<R>, R: ParcelRoster<Id: EntityIn<W>>>(
    registry: &mut Registry<W>,
    values: Option<ValueFormat<W>>,
) {
    let format = RosterFormat::<W> {
        locate: |state, entity| entry::<W, R>(state, entity).map(|(at, rank, _)| (at, rank)),
        refusal: |store, positions| W::stored(store).refusal(positions),
        capacity: |store| W::stored(store).capacity(),
        values,
    };
    let roster = registry.rosters.last_mut().expect("it has been registered");
    roster.parcel_format = Some(AssertUnwindSafe(Box::new(format)));
}

impl<R: ParcelRoster> RosterProbe<R> {
    pub fn register_entries<W: HasResource<R>>(registry: &mut Registry<W>)
    where
        R::Id: EntityIn<W>,
    {
        register::<W, R>(registry, None);
    }
}

// With `DeserializeOwned`, rustc would choose this for a `&'static str`, and then refuse the world.
impl<R: ParcelRoster<Value: Serialize + Deserialize<'static>>> RosterProbe<R> {
    pub fn register_values<W: HasResource<R>>(registry: &mut Registry<W>)
    where
        R::Id: EntityIn<W>,
    {
        let values = ValueFormat {
            write: |state, entities, address, out| {
                let value = |nth| entry::<W, R>(state, entities[nth]).expect("it is listed").2;
                out.write(Topic::EntryValues, address, entities.len(), value)
            },
            reading: Reading::of::<R::Value>(),
            enter: |state, entries, values| {
                for (entry, value) in entries.iter().zip(unpack::<R::Value>(values)) {
                    let Some(((table, id), position)) = *entry else { continue };
                    let id = R::Id::in_table(state.registry, table, id).expect("it was checked");
                    W::stored_mut(&mut state.store).enter(id, position, value);
                }
            },
        };
        register::<W, R>(registry, Some(values));
    }
}

pub(super) fn address<W: Layout>(registry: &Registry<W>, roster: usize) -> Address<'static> {
    let resource = &registry.resources[registry.rosters[roster].resource];
    Address { name: resource.info.names[0].into(), ..Address::default() }
}

/// The roster that a file calls so.
pub(super) fn find<W: Layout>(registry: &Registry<W>, name: &str) -> Option<usize> {
    let is_called =
        |at: usize| registry.resources[registry.rosters[at].resource].info.names.contains(&name);
    (0..registry.rosters.len()).find(|&at| is_called(at) && format(registry, at).is_some())
}

pub(super) fn is_transient<W: Layout>(registry: &Registry<W>, roster: usize) -> bool {
    registry.resources[registry.rosters[roster].resource].info.transient
}

pub(super) fn lacks_serde() -> Error {
    Error::new(
        ErrorKind::Unsupported,
        "it has an entry for an entity of the parcel, and its values lack serde's traits",
    )
    .advise("derive them, or mark the resource `#[ecs(transient)]` to leave its entries behind")
}

pub(super) fn write<W: Layout>(
    state: &State<W>,
    selection: &Selection,
    out: &mut SectionWriter,
) -> Result<(), Error> {
    let registry = &state.registry;
    for (nth, roster) in
        registry.rosters.iter().enumerate().filter(|it| !is_transient(registry, it.0))
    {
        let Some(RosterFormat { locate, values, .. }) = format(registry, nth) else { continue };
        let entities = roster.tables.iter().flat_map(|&table| {
            selection.rows[table]
                .iter()
                .map(move |slot| (table, state.tables[table].rows.id_at(slot)))
        });
        let listed = entities.filter_map(|entity| Some((locate(state, entity)?, entity)));
        let mut listed = Vec::from_iter(listed);
        if listed.is_empty() {
            continue;
        }
        listed.sort_by_key(|it| it.0);
        let address = address(registry, nth);
        let format = values.as_ref().ok_or_else(|| lacks_serde().about(&address))?;
        let entry = |&((place, _), (table, raw)): &((u64, u32), Entity)| {
            (AnyId { archetype: registry.tables[table].tag, raw }, place)
        };
        out.write_own(Topic::Entries, &address, listed.len(), |run| listed[run].iter().map(entry))?;
        (format.write)(state, &Vec::from_iter(listed.iter().map(|it| it.1)), &address, out)?;
    }
    Ok(())
}

#[derive(Default)]
pub(super) struct StagedRoster {
    /// With the ids that the entities are about to get. Nothing for one whose archetype was dropped.
    pub(super) entries: Vec<Option<(Entity, u64)>>,
    pub(super) values: Option<Box<dyn Any>>,
    pub(super) len: usize,
}

impl StagedRoster {
    pub(super) fn check<W: Layout>(&self, roster: usize, state: &State<W>) -> Result<(), Error> {
        let (entry, mut seen) = (&state.registry.rosters[roster], std::collections::HashSet::new());
        let entries = || self.entries.iter().flatten();
        if self.entries.len() != self.len || !entries().all(|it| seen.insert(it.0)) {
            return Err(Error::damaged("its entries do not each have an entity and a value"));
        }
        let refusal = match entries().all(|((table, _), _)| entry.tables.contains(table)) {
            true => format(state.registry, roster).and_then(|format| {
                (format.refusal)(&state.store, &Vec::from_iter(entries().map(|it| it.1)))
            }),
            false => Some("it can no longer list the archetype of one of the entities".to_owned()),
        };
        let advice = "adopt the entities without their entries by `Migration::drop` of it, and then add those";
        refusal.map_or(Ok(()), |why| Err(Error::mismatch(why).advise(advice)))
    }

    pub(super) fn enter<W: Layout>(self, roster: usize, state: &mut State<W>) {
        let enter = format(state.registry, roster).and_then(|it| Some(it.values.as_ref()?.enter));
        if let Some((values, enter)) = self.values.zip(enter) {
            let resource = state.registry.rosters[roster].resource;
            *state.resource_writes[resource].get_mut() +=
                u64::from(state.registry.resources[resource].info.tracked);
            enter(state, &self.entries, values);
        }
    }
}

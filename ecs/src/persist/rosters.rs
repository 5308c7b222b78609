//! What lattices and timers hold about the entities of a parcel.

use std::any::Any;

use super::formats::unpack;
use super::section::{Address, SectionWriter, Topic};
use super::selection::Selection;
use super::wire::Reading;
use super::{Error, ErrorKind, Serde};
use crate::AnyId;
use crate::names::id::RawId;
use crate::world::{HasResource, Layout, ListedIn, Registry, Roster, RosterProbe, State, id_in};

/// An entity, with its table.
type Entity = (usize, RawId);

/// An entity's cell or tick, and its order there.
type Place = (u64, u32);

pub(crate) struct RosterFormat<W: Layout> {
    /// Its position among the resources.
    pub(super) resource: usize,
    place: fn(&W::Store, Entity) -> Option<Place>,
    pub(super) refusal: fn(&W::Store, &[u64]) -> Option<String>,
    pub(super) cells: fn(&W::Store) -> usize,
    /// Nothing if its values lack serde's traits.
    pub(super) values: Option<ValueFormat<W>>,
}

type Write<W> =
    fn(&<W as Layout>::Store, &[Entity], &Address, &mut SectionWriter) -> Result<(), Error>;
type Enter<W> = fn(&mut <W as Layout>::Store, &[Option<(Entity, u64)>], Box<dyn Any>);

pub(super) struct ValueFormat<W: Layout> {
    write: Write<W>,
    pub(super) reading: Reading,
    enter: Enter<W>,
}

fn entry<W: HasResource<R>, R: Roster<Of: ListedIn<W>>>(
    store: &W::Store,
    (table, id): Entity,
) -> Option<(u64, u32, &R::Value)> {
    W::stored(store).entry(id_in::<W, R::Of>(table, id))
}

impl<W: Layout> RosterFormat<W> {
    pub(crate) fn of<R: Roster<Of: ListedIn<W>>>(resource: usize) -> Self
    where
        W: HasResource<R>,
    {
        Self {
            resource,
            place: |store, entity| {
                entry::<W, R>(store, entity).map(|(place, order, _)| (place, order))
            },
            refusal: |store, places| W::stored(store).refusal(places),
            cells: |store| W::stored(store).cells(),
            values: None,
        }
    }
}

impl<R: Roster<Value: Serde>> RosterProbe<R> {
    /// It was the last roster to be registered.
    pub fn register_values<W: HasResource<R>>(registry: &mut Registry<W>)
    where
        R::Of: ListedIn<W>,
    {
        registry.rosters.last_mut().expect("it has been registered").saving.values =
            Some(ValueFormat {
                write: |store, entities, address, out| {
                    let value = |nth| entry::<W, R>(store, entities[nth]).expect("it is listed").2;
                    out.write(Topic::EntryValues, address, entities.len(), value)
                },
                reading: Reading::of::<R::Value>(),
                enter: |store, entries, values| {
                    for (entry, value) in entries.iter().zip(unpack::<R::Value>(values)) {
                        let Some(((table, id), place)) = *entry else { continue };
                        W::stored_mut(store).enter(id_in::<W, R::Of>(table, id), place, value);
                    }
                },
            });
    }
}

pub(super) fn address<W: Layout>(registry: &Registry<W>, roster: usize) -> Address {
    let resource = &registry.resources[registry.rosters[roster].saving.resource];
    Address { name: resource.info.names[0].to_owned(), ..Address::default() }
}

/// The roster that a file calls so.
pub(super) fn find<W: Layout>(registry: &Registry<W>, name: &str) -> Option<usize> {
    registry
        .rosters
        .iter()
        .position(|it| registry.resources[it.saving.resource].info.names.contains(&name))
}

pub(super) fn is_transient<W: Layout>(registry: &Registry<W>, roster: usize) -> bool {
    registry.resources[registry.rosters[roster].saving.resource].info.transient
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
        let entities = roster.tables.iter().flat_map(|&table| {
            selection.rows[table]
                .iter()
                .map(move |slot| (table, state.tables[table].rows.id_at(slot)))
        });
        let listed = entities
            .filter_map(|entity| Some(((roster.saving.place)(&state.store, entity)?, entity)));
        let mut listed = Vec::from_iter(listed);
        if listed.is_empty() {
            continue;
        }
        listed.sort_by_key(|it| it.0);
        let address = address(registry, nth);
        let format = roster.saving.values.as_ref().ok_or_else(|| lacks_serde().about(&address))?;
        out.write_own(Topic::Entries, &address, listed.len(), |nth| {
            let ((place, _), (table, raw)) = listed[nth];
            (AnyId { archetype: registry.tables[table].tag, raw }, place)
        })?;
        (format.write)(&state.store, &Vec::from_iter(listed.iter().map(|it| it.1)), &address, out)?;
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
            true => (entry.saving.refusal)(&state.store, &Vec::from_iter(entries().map(|it| it.1))),
            false => Some("it can no longer list the archetype of one of the entities".to_owned()),
        };
        let advice = "adopt the entities without their entries by `Migration::drop` of it, and then add those";
        refusal.map_or(Ok(()), |why| Err(Error::mismatch(why).advise(advice)))
    }

    pub(super) fn enter<W: Layout>(self, roster: usize, state: &mut State<W>) {
        let saving = &state.registry.rosters[roster].saving;
        if let Some((values, format)) = self.values.zip(saving.values.as_ref()) {
            *state.resource_writes[saving.resource].get_mut() +=
                u64::from(state.registry.resources[saving.resource].info.tracked);
            (format.enter)(&mut state.store, &self.entries, values);
        }
    }
}

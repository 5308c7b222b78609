//! What is at each of a client's places.

use std::collections::HashMap;

use crate::AnyId;
use crate::names::id::RawId;
use crate::replicate::schema::Mask;
use crate::world::{Layout, State};

/// One part of an entity, as the server last sent it.
#[derive(Clone, Default)]
pub(super) struct Value {
    pub(super) bytes: Vec<u8>,
    /// The server's tick at which it was so.
    pub(super) as_of: u32,
    /// The place that a link points at, or each id in the value.
    pub(super) targets: Vec<Option<u16>>,
    /// What the world was given for each of those.
    pub(super) resolved: Vec<Option<AnyId>>,
    /// The numbers of its ids that name nothing, which no other value has.
    pub(super) unseen: std::ops::Range<u32>,
}

/// An entity or a resource.
pub(super) struct Mirrored {
    pub(super) place: u16,
    pub(super) kind: usize,
    pub(super) tag: Option<u64>,
    pub(super) servers: RawId,
    /// For a resource it is the server's.
    pub(super) local: RawId,
    /// Not so once the client has despawned it.
    pub(super) is_alive: bool,
    pub(super) is_owned: bool,
    pub(super) updated_at: u32,
    pub(super) present: Mask,
    pub(super) values: Vec<Value>,
}

impl Mirrored {
    pub(super) fn server_id(&self) -> Option<AnyId> {
        Some(AnyId { archetype: self.tag?, raw: self.servers })
    }

    pub(super) fn local_id(&self) -> Option<AnyId> {
        self.is_alive.then_some(AnyId { archetype: self.tag?, raw: self.local })
    }
}

#[derive(Default)]
struct Place {
    entity: Option<Box<Mirrored>>,
    /// A link from before this tick meant an entity that has gone.
    emptied_at: u32,
}

#[derive(Default)]
pub(super) struct Known {
    places: Vec<Place>,
    by_server_id: HashMap<AnyId, u16>,
    /// By table.
    by_local_id: HashMap<(usize, RawId), u16>,
    /// The table of each archetype that it has had.
    tables: HashMap<u64, usize>,
    /// The first number that no [`Value::unseen`] has had.
    pub(super) next_unseen: u32,
}

impl Known {
    pub(super) fn places(&self) -> impl Iterator<Item = u16> + use<> {
        (0..=u16::MAX).take(self.places.len())
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Mirrored> {
        self.places.iter().filter_map(|place| place.entity.as_deref())
    }

    pub(super) fn at(&self, place: u16) -> Option<&Mirrored> {
        self.places.get(usize::from(place))?.entity.as_deref()
    }

    pub(super) fn at_mut(&mut self, place: u16) -> Option<&mut Mirrored> {
        self.places.get_mut(usize::from(place))?.entity.as_deref_mut()
    }

    pub(super) fn place_of(&self, servers: AnyId) -> Option<u16> {
        self.by_server_id.get(&servers).copied()
    }

    pub(super) fn with_server_id(&self, id: AnyId) -> Option<&Mirrored> {
        self.at(self.place_of(id)?)
    }

    pub(super) fn with_local_id(&self, id: AnyId) -> Option<&Mirrored> {
        self.at(*self.by_local_id.get(&(*self.tables.get(&id.archetype)?, id.raw))?)
    }

    /// The entity that a link or an id means, if it has come and has not gone.
    pub(super) fn target(&self, (place, as_of): (u16, u32)) -> Option<&Mirrored> {
        self.places.get(usize::from(place)).filter(|it| it.emptied_at <= as_of)?.entity.as_deref()
    }

    fn place(&mut self, place: u16) -> &mut Place {
        self.places.resize_with(self.places.len().max(usize::from(place) + 1), Place::default);
        &mut self.places[usize::from(place)]
    }

    pub(super) fn put(&mut self, entity: Mirrored) {
        let place = entity.place;
        self.by_server_id.extend(entity.server_id().map(|id| (id, place)));
        self.by_local_id.extend(entity.tag.map(|_| ((entity.kind, entity.local), place)));
        self.tables.extend(entity.tag.map(|tag| (tag, entity.kind)));
        self.place(place).entity = Some(Box::new(entity));
    }

    /// Empties a place, and returns the table and the id of the entity that was there.
    pub(super) fn remove(&mut self, place: u16, now: u32) -> Option<(usize, RawId)> {
        let gone =
            std::mem::replace(self.place(place), Place { entity: None, emptied_at: now }).entity?;
        self.by_server_id.remove(&gone.server_id()?);
        self.by_local_id.remove(&(gone.kind, gone.local));
        Some((gone.kind, gone.local))
    }

    /// Its place stays, since the server goes on sending updates.
    pub(super) fn note_death(&mut self, table: usize, id: RawId) {
        if let Some(entity) = self.by_local_id.remove(&(table, id)).and_then(|at| self.at_mut(at)) {
            entity.is_alive = false;
        }
    }

    pub(super) fn despawn_all<W: Layout>(self, state: &mut State<W>) {
        let entities: Vec<_> =
            self.all().filter(|it| it.tag.is_some()).map(|it| (it.kind, it.local)).collect();
        state.despawn_all(&entities);
    }
}

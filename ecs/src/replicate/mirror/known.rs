//! The entity that each of a client's net ids names.

use hashbrown::HashMap;

use crate::AnyId;
use crate::names::id::RawId;
use crate::replicate::schema::Mask;
use crate::replicate::values::ValueBytes;
use crate::world::{Layout, State};

/// One part of an entity, as the server last sent it.
#[derive(Clone, Default)]
pub(super) struct Value {
    pub(super) bytes: ValueBytes,
    /// The server's tick at which the part had this value.
    pub(super) as_of: u32,
    /// The net id that a link points at, or one for each id in the value.
    pub(super) targets: Vec<Option<u16>>,
    /// The local id that the world was given for each target.
    pub(super) resolved: Vec<Option<AnyId>>,
    /// The numbers for this value's ids that name nothing. No other value uses them.
    pub(super) unseen: std::ops::Range<u32>,
}

/// An entity or a resource.
pub(super) struct Mirrored {
    pub(super) net_id: u16,
    pub(super) net_type: usize,
    pub(super) tag: Option<u64>,
    pub(super) servers: RawId,
    /// The id in the client's world. A resource keeps the server's id.
    pub(super) local: RawId,
    /// `false` once the client has despawned the entity.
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
struct Entry {
    entity: Option<Box<Mirrored>>,
    /// When the net id was last freed. A link from before this tick meant an entity that has gone.
    emptied_at: u32,
}

#[derive(Default)]
pub(super) struct Known {
    entries: Vec<Entry>,
    by_server_id: HashMap<AnyId, u16>,
    /// By table and id.
    by_local_id: HashMap<(usize, RawId), u16>,
    /// The table for each archetype's tag that has been seen.
    tables: HashMap<u64, usize>,
    /// The first number that no [`Value::unseen`] has had.
    pub(super) next_unseen: u32,
}

impl Known {
    pub(super) fn net_ids(&self) -> impl Iterator<Item = u16> + use<> {
        (0..=u16::MAX).take(self.entries.len())
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Mirrored> {
        self.entries.iter().filter_map(|it| it.entity.as_deref())
    }

    #[inline]
    pub(super) fn at(&self, net_id: u16) -> Option<&Mirrored> {
        self.entries.get(usize::from(net_id))?.entity.as_deref()
    }

    #[inline]
    pub(super) fn at_mut(&mut self, net_id: u16) -> Option<&mut Mirrored> {
        self.entries.get_mut(usize::from(net_id))?.entity.as_deref_mut()
    }

    pub(super) fn net_id_of(&self, servers: AnyId) -> Option<u16> {
        self.by_server_id.get(&servers).copied()
    }

    pub(super) fn with_server_id(&self, id: AnyId) -> Option<&Mirrored> {
        self.at(self.net_id_of(id)?)
    }

    pub(super) fn with_local_id(&self, id: AnyId) -> Option<&Mirrored> {
        self.at(*self.by_local_id.get(&(*self.tables.get(&id.archetype)?, id.raw))?)
    }

    /// The entity that a link or an id meant at a tick, if the entity has arrived and has not gone.
    pub(super) fn target(&self, (net_id, as_of): (u16, u32)) -> Option<&Mirrored> {
        self.entries.get(usize::from(net_id)).filter(|it| it.emptied_at <= as_of)?.entity.as_deref()
    }

    fn entry(&mut self, net_id: u16) -> &mut Entry {
        self.entries.resize_with(self.entries.len().max(usize::from(net_id) + 1), Entry::default);
        &mut self.entries[usize::from(net_id)]
    }

    pub(super) fn put(&mut self, entity: Mirrored) {
        let net_id = entity.net_id;
        self.by_server_id.extend(entity.server_id().map(|id| (id, net_id)));
        self.by_local_id.extend(entity.tag.map(|_| ((entity.net_type, entity.local), net_id)));
        self.tables.extend(entity.tag.map(|tag| (tag, entity.net_type)));
        self.entry(net_id).entity = Some(Box::new(entity));
    }

    /// Frees a net id, and returns the table and the id of its entity.
    pub(super) fn remove(&mut self, net_id: u16, now: u32) -> Option<(usize, RawId)> {
        let gone =
            std::mem::replace(self.entry(net_id), Entry { entity: None, emptied_at: now }).entity?;
        self.by_server_id.remove(&gone.server_id()?);
        self.by_local_id.remove(&(gone.net_type, gone.local));
        Some((gone.net_type, gone.local))
    }

    /// The entity keeps its net id, since the server goes on sending updates.
    pub(super) fn note_death(&mut self, table: usize, id: RawId) {
        if let Some(entity) = self.by_local_id.remove(&(table, id)).and_then(|at| self.at_mut(at)) {
            entity.is_alive = false;
        }
    }

    pub(super) fn forget(&mut self, id: AnyId) {
        if let Some(&table) = self.tables.get(&id.archetype) {
            self.note_death(table, id.raw);
        }
    }

    pub(super) fn despawn_all<W: Layout>(self, state: &mut State<W>) {
        let entities: Vec<_> =
            self.all().filter(|it| it.tag.is_some()).map(|it| (it.net_type, it.local)).collect();
        state.despawn_all(&entities);
    }
}

//! The entity that each of a client's net ids names.

use hashbrown::HashMap;

use super::track::Track;
use crate::AnyId;
use crate::names::id::RawId;
use crate::replicate::schema::Mask;
use crate::replicate::trailer::Staleness;
use crate::replicate::values::ValueBytes;
use crate::storage::bits::WORD;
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

/// An entity, a resource or a pair.
pub(super) struct Mirrored {
    pub(super) net_id: u16,
    pub(super) net_type: usize,
    pub(super) tag: Option<u64>,
    pub(super) servers: RawId,
    /// The id in the client's world, once it has been spawned. Until then, and for a resource, it is the server's.
    pub(super) local: RawId,
    pub(super) was_spawned: bool,
    /// When its net id was last freed before it.
    pub(super) follows: u32,
    /// `false` once the client has despawned the entity, and until a prediction has spawned it.
    pub(super) is_alive: bool,
    pub(super) is_owned: bool,
    /// Whether the world shows the forecast's values, and not these.
    pub(super) is_predicted: bool,
    pub(super) updated_at: u32,
    pub(super) present: Mask,
    pub(super) values: Vec<Value>,
    /// For each field that is interpolated.
    pub(super) tracks: Vec<Track>,
}

impl Mirrored {
    pub(super) fn server_id(&self) -> Option<AnyId> {
        Some(AnyId { archetype: self.tag?, raw: self.servers })
    }

    pub(super) fn local_id(&self) -> Option<AnyId> {
        self.last_id().filter(|_| self.is_alive)
    }

    /// The id that it has or had in the client's world.
    pub(super) fn last_id(&self) -> Option<AnyId> {
        self.was_spawned.then_some(AnyId { archetype: self.tag?, raw: self.local })
    }
}

#[derive(Default)]
struct Entry {
    entity: Option<Box<Mirrored>>,
    /// When the net id was last freed. A link from before this tick meant an entity that has gone.
    emptied_at: u32,
    /// The latest tick of which the mirror has all news about this net id.
    current_at: u32,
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
    /// `current_at` for the net ids that have no entry.
    rest_current_at: u32,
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

    /// The entity that an event of a tick means, if that has not gone. Unlike a link, an event can name one
    /// that left in its own tick.
    pub(super) fn since_before(&self, net_id: u16, tick: u32) -> Option<&Mirrored> {
        self.at(net_id).filter(|entity| entity.follows < tick)
    }

    fn entry(&mut self, net_id: u16) -> &mut Entry {
        self.grow(usize::from(net_id) + 1);
        &mut self.entries[usize::from(net_id)]
    }

    fn grow(&mut self, len: usize) {
        let new = || Entry { current_at: self.rest_current_at, ..Entry::default() };
        self.entries.resize_with(self.entries.len().max(len), new);
    }

    pub(super) fn current_at(&self, net_id: usize) -> u32 {
        self.entries.get(net_id).map_or(self.rest_current_at, |entry| entry.current_at)
    }

    /// Follows a packet's records.
    pub(super) fn note_staleness(&mut self, stale: &Staleness, now: u32) {
        self.grow(stale.0.len() * WORD);
        self.rest_current_at = now;
        for (net_id, entry) in self.entries.iter_mut().enumerate() {
            let updated_at = entry.entity.as_ref().map_or(0, |it| it.updated_at);
            entry.current_at =
                if stale.contains(net_id) { entry.current_at.max(updated_at) } else { now };
        }
    }

    /// Each entity, with its `current_at`.
    pub(super) fn all_mut(&mut self) -> impl Iterator<Item = (&mut Mirrored, u32)> {
        self.entries.iter_mut().filter_map(|it| Some((it.entity.as_deref_mut()?, it.current_at)))
    }

    /// Says which entity of the world stands for a net id.
    pub(super) fn bind(&mut self, net_id: u16, local: RawId) {
        let Some(entity) = self.at_mut(net_id) else { return };
        (entity.local, entity.is_alive, entity.was_spawned) = (local, true, true);
        let table = entity.net_type;
        self.by_local_id.insert((table, local), net_id);
    }

    pub(super) fn put(&mut self, mut entity: Mirrored) {
        let net_id = entity.net_id;
        entity.follows = self.entry(net_id).emptied_at;
        self.by_server_id.extend(entity.server_id().map(|id| (id, net_id)));
        self.by_local_id
            .extend(entity.local_id().map(|_| ((entity.net_type, entity.local), net_id)));
        self.tables.extend(entity.tag.map(|tag| (tag, entity.net_type)));
        self.entry(net_id).entity = Some(Box::new(entity));
    }

    /// Frees a net id, and returns what had it.
    pub(super) fn remove(&mut self, net_id: u16, now: u32) -> Option<Box<Mirrored>> {
        let entry = self.entry(net_id);
        entry.emptied_at = now;
        let gone = entry.entity.take()?;
        gone.server_id().and_then(|id| self.by_server_id.remove(&id));
        gone.local_id().and_then(|_| self.by_local_id.remove(&(gone.net_type, gone.local)));
        Some(gone)
    }

    /// Despawns some entities. The client's own links can cascade, and a mirror that is out of its world
    /// is not told of those deaths.
    pub(super) fn despawn<W: Layout>(&mut self, entities: &[(usize, RawId)], state: &mut State<W>) {
        if entities.is_empty() {
            return;
        }
        state.despawn_all(entities);
        let is_dead =
            |&(table, id): &(usize, RawId)| state.tables[table].rows.slot_of(id).is_none();
        let dead = Vec::from_iter(self.in_the_world().filter(is_dead));
        dead.into_iter().for_each(|(table, id)| self.note_death(table, id));
    }

    /// The table and the id of each entity.
    pub(super) fn in_the_world(&self) -> impl Iterator<Item = (usize, RawId)> {
        self.all().filter_map(|it| Some((it.net_type, it.local_id()?.raw)))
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
}

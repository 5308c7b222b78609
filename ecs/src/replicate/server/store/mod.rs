//! The bytes of every entity that some client knows, and when they changed. A value is encoded
//! once for all clients, in a tick in which it may have changed.

mod encode;
mod encoded_part;
mod pairs;
mod suspects;

use self::encode::Job;
use self::encoded_part::EncodedPart;
use self::pairs::Pairs;
use self::suspects::Suspects;
use crate::AnyId;
use crate::names::id::RawId;
use crate::replicate::schema::{Mask, NetType, Schema};
use crate::replicate::values::Encoded;
use crate::table::Table;

/// An entity, a resource, or a pair of a relation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Entity {
    pub(super) net_type: usize,
    pub(super) id: RawId,
}

impl Entity {
    pub(super) const fn resource(net_type: usize) -> Self {
        Self { net_type, id: RawId::FIRST }
    }

    #[inline]
    pub(super) fn of(id: AnyId, schema: &Schema) -> Option<Self> {
        Some(Self { net_type: schema.table_with(id.archetype)?, id: id.raw })
    }

    #[inline]
    pub(super) fn any_id(self, schema: &Schema) -> Option<AnyId> {
        Some(AnyId { archetype: schema.types[self.net_type].tag?, raw: self.id })
    }

    #[inline]
    pub(super) fn slot(self, tables: &[Table]) -> Option<usize> {
        tables.get(self.net_type).map_or(Some(0), |table| table.rows.slot_of(self.id))
    }
}

/// An entity's index in the store.
pub(super) type Key = u32;
/// The key of an entry that is no entity and never changes.
pub(super) const NO_KEY: Key = 0;

/// What has become of an entity in this tick.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Stayed,
    /// It has teleported, or left the grid.
    Jumped,
    /// It has stopped being always relevant.
    Unpinned,
    Died,
}

/// An entity's latest update, which is all that most clients need.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Latest {
    /// The update is enough for a client that has acknowledged this tick or a later one.
    pub(super) since: u32,
    /// The tick at which a public part last changed.
    pub(super) changed: u32,
    pub(super) len: u8,
    pub(super) bytes: [u8; 23],
}

impl Latest {
    const UNUSABLE: Self = Self { since: u32::MAX, changed: 0, len: 0, bytes: [0; 23] };
}

#[repr(align(64))]
pub(super) struct Entry {
    pub(super) entity: Entity,
    /// Where the entity's parts start in `Store::values`. A key is reused only for the same net
    /// type.
    first_value: usize,
    first_targets: usize,
    /// The parts that have a value.
    pub(super) present: Mask,
    /// Like [`Latest::changed`], for the parts that only an owner gets.
    pub(super) private_changed: u32,
    /// Whether a value could not be encoded, for any client and for an owner.
    is_faulty: [bool; 2],
    /// Whether it has left in a parcel, which is no death.
    has_departed: bool,
}

impl Entry {
    /// Nothing of a faulty entity is sent.
    #[inline]
    pub(super) fn is_faulty_for(&self, is_owner: bool) -> bool {
        self.is_faulty[usize::from(is_owner)]
    }
}

/// What a link, or an id in a value, names.
#[derive(Clone, Copy, Default)]
pub(super) struct Target {
    id: Option<AnyId>,
    pub(super) key: Key,
    /// The target's key in the last tick.
    pub(super) before: Key,
}

#[derive(Default)]
struct TypeKeys {
    tag: Option<u64>,
    /// By id index: the generation of the entity that has a key, and the key.
    keys: Vec<(u32, Key)>,
    /// The keys that the live rows had when this tick began.
    by_slot: Vec<Key>,
    free: Vec<Key>,
    suspects: Suspects,
}

/// The first six lists are by key.
#[derive(Default)]
pub(super) struct Store {
    pub(super) latest: Vec<Latest>,
    pub(super) fates: Vec<Fate>,
    pub(super) entries: Vec<Entry>,
    /// How many clients know the entity.
    watchers: Vec<u32>,
    /// Whether one of the entity's targets has another key than in the last tick.
    pub(super) retargeted: Vec<bool>,
    /// Whether a public part has changed in this tick. It takes less of the cache than `latest`.
    pub(super) has_changed: Vec<bool>,
    /// Whether any has.
    pub(super) has_changes: bool,
    pub(super) has_retargeted: bool,
    /// Whether some value could not be encoded in the latest tick.
    has_faults: bool,
    /// Whether any fate is other than `Stayed`.
    pub(super) is_disturbed: bool,
    values: Vec<EncodedPart>,
    /// The targets of each part that can hold links or ids.
    targets: Vec<Vec<Target>>,
    types: Vec<TypeKeys>,
    pub(super) pairs: Pairs,
    /// The latest tick.
    pub(super) now: u32,
    /// The keys that were given out in this tick.
    unencoded: Vec<Key>,
    jobs: Vec<Job>,
    buffer: Encoded,
    echo: Encoded,
}

impl Store {
    pub(super) fn prepare(&mut self, schema: &Schema) {
        if self.entries.is_empty() {
            self.types = schema
                .types
                .iter()
                .map(|net_type| TypeKeys { tag: net_type.tag, ..TypeKeys::default() })
                .collect();
            self.add_key(Entity::resource(0), &NetType::default());
        }
    }

    fn add_key(&mut self, entity: Entity, net_type: &NetType) -> Key {
        let (first_value, first_targets) = (self.values.len(), self.targets.len());
        self.values.resize(first_value + net_type.parts.len(), EncodedPart::EMPTY);
        self.targets.resize(first_targets + net_type.links.count_ones() as usize, Vec::new());
        self.watchers.push(0);
        self.retargeted.push(false);
        self.has_changed.push(false);
        self.latest.push(Latest::UNUSABLE);
        self.fates.push(Fate::Stayed);
        self.entries.push(Entry {
            entity,
            first_value,
            first_targets,
            present: 0,
            private_changed: 0,
            is_faulty: [false; 2],
            has_departed: false,
        });
        (self.entries.len() - 1) as Key
    }

    #[inline]
    pub(super) fn key_of(&self, Entity { net_type, id }: Entity) -> Key {
        match self.types[net_type].keys.get(id.index as usize) {
            Some(&(generation, key)) if generation == id.generation.get() => key,
            _ => NO_KEY,
        }
    }

    /// The key of each row of a table, for this tick's searches. Rows past the end have none.
    #[inline]
    pub(super) fn keys_by_slot(&self, net_type: usize) -> &[Key] {
        &self.types[net_type].by_slot
    }

    pub(super) fn key_of_id(&self, id: AnyId) -> Option<Key> {
        Some(self.key_of(Entity {
            net_type: self.types.iter().position(|it| it.tag == Some(id.archetype))?,
            id: id.raw,
        }))
    }

    pub(super) fn id(&self, key: Key) -> Option<AnyId> {
        self.id_of(self.entries[key as usize].entity)
    }

    pub(super) fn id_of(&self, entity: Entity) -> Option<AnyId> {
        Some(AnyId { archetype: self.types[entity.net_type].tag?, raw: entity.id })
    }

    /// An entity's encoded parts. The slice goes on into the next entities' parts.
    #[inline]
    pub(super) fn values(&self, entry: &Entry) -> &[EncodedPart] {
        &self.values[entry.first_value..]
    }

    #[inline]
    pub(super) fn targets(&self, entry: &Entry, net_type: &NetType, part: usize) -> &[Target] {
        match net_type.links >> part & 1 {
            0 => &[],
            _ => &self.targets[entry.first_targets + net_type.links_before(part)],
        }
    }

    #[inline]
    pub(super) fn has_died(&self, key: Key) -> bool {
        self.fates[key as usize] == Fate::Died && !self.entries[key as usize].has_departed
    }

    pub(super) fn note_departure(&mut self, id: AnyId) {
        if let Some(key) = self.key_of_id(id).filter(|&key| key != NO_KEY) {
            self.entries[key as usize].has_departed = true;
        }
    }

    /// The entry of each key that some client has.
    pub(super) fn watched(&self) -> impl Iterator<Item = Option<&Entry>> {
        self.entries
            .iter()
            .zip(&self.watchers)
            .map(|(entry, &watchers)| (watchers != 0).then_some(entry))
    }

    pub(super) fn unpin(&mut self, entity: Entity) {
        let key = self.key_of(entity) as usize;
        if key != NO_KEY as usize && self.fates[key] != Fate::Died {
            (self.fates[key], self.is_disturbed) = (Fate::Unpinned, true);
        }
    }

    /// After a restore or a load: an entity that gets the id of one that is gone gets another key.
    pub(super) fn forget_the_dead(&mut self, tables: &[Table]) {
        for listed in self.types.iter_mut().flat_map(|net_type| &mut net_type.keys) {
            if listed.1 != NO_KEY && self.entries[listed.1 as usize].entity.slot(tables).is_none() {
                *listed = (0, NO_KEY);
            }
        }
    }

    /// Counts one more client that knows an entity.
    pub(super) fn acquire(&mut self, entity: Entity, schema: &Schema) -> Key {
        let mut key = self.key_of(entity);
        if key == NO_KEY {
            let (net_type, index) = (&schema.types[entity.net_type], entity.id.index as usize);
            key = self.types[entity.net_type]
                .free
                .pop()
                .unwrap_or_else(|| self.add_key(entity, net_type));
            let keys = &mut self.types[entity.net_type].keys;
            keys.resize(keys.len().max(index + 1), (0, NO_KEY));
            keys[index] = (entity.id.generation.get(), key);
            let entry = &mut self.entries[key as usize];
            self.values[entry.first_value..][..net_type.parts.len()].fill(EncodedPart::EMPTY);
            self.targets[entry.first_targets..][..net_type.links.count_ones() as usize]
                .fill(Vec::new());
            (entry.entity, entry.has_departed) = (entity, false);
            (self.latest[key as usize], self.fates[key as usize]) =
                (Latest::UNUSABLE, Fate::Stayed);
            self.unencoded.extend((!net_type.is_pair).then_some(key));
        }
        self.watchers[key as usize] += 1;
        key
    }

    pub(super) fn release(&mut self, key: Key) {
        self.watchers[key as usize] -= 1;
        if self.watchers[key as usize] == 0 {
            let entity = self.entries[key as usize].entity;
            let TypeKeys { keys, free, .. } = &mut self.types[entity.net_type];
            free.push(key);
            // Its index may have gone to another entity since.
            if keys[entity.id.index as usize].1 == key {
                keys[entity.id.index as usize] = (0, NO_KEY);
            }
        }
    }
}

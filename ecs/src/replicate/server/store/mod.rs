//! The bytes of every entity that some client knows, and when they changed. Each is encoded once a
//! tick, for all clients.

mod cell;
mod encode;

use self::cell::Cell;
use crate::AnyId;
use crate::names::id::RawId;
use crate::replicate::schema::{Kind, Mask, Schema};
use crate::replicate::values::Encoded;
use crate::table::Table;

/// An entity, or a resource.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entity {
    pub(super) kind: usize,
    pub(super) id: RawId,
}

impl Entity {
    pub(super) const fn resource(kind: usize) -> Self {
        Self { kind, id: RawId::from_bits(1 << 32).unwrap() }
    }

    #[inline]
    pub(super) fn of(id: AnyId, schema: &Schema) -> Option<Self> {
        Some(Self { kind: schema.table_with(id.archetype)?, id: id.raw })
    }

    #[inline]
    pub(super) fn any_id(self, schema: &Schema) -> Option<AnyId> {
        Some(AnyId { archetype: schema.kinds[self.kind].tag?, raw: self.id })
    }

    #[inline]
    pub(super) fn slot(self, tables: &[Table]) -> Option<usize> {
        tables.get(self.kind).map_or(Some(0), |table| table.rows.slot_of(self.id))
    }
}

/// What the store calls an entity.
pub(super) type Key = u32;
/// It names nothing, and never changes.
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
    /// It serves a client that has acknowledged this tick or a later one.
    pub(super) since: u32,
    /// The tick at which a part that anyone may see last changed.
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
    /// Its parts' first. A key stays with one kind.
    first_cell: usize,
    first_targets: usize,
    watchers: u32,
    /// The parts that have a value.
    pub(super) present: Mask,
    /// Like [`Latest::changed`], for the parts that only an owner gets.
    pub(super) private_changed: u32,
    /// Whether a value could not be encoded: one that anyone gets, and one that an owner gets.
    is_faulty: [bool; 2],
}

impl Entry {
    /// Nothing of it is sent to such a client then.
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
    /// The key that it had in the last tick.
    pub(super) before: Key,
}

#[derive(Default)]
struct OfKind {
    tag: Option<u64>,
    /// By id index: the generation that has a key, and that.
    keys: Vec<(u32, Key)>,
    free: Vec<Key>,
}

/// The first four lists are by key.
#[derive(Default)]
pub(super) struct Store {
    pub(super) latest: Vec<Latest>,
    pub(super) fates: Vec<Fate>,
    pub(super) entries: Vec<Entry>,
    /// Whether one of its targets has another key than in the last tick.
    pub(super) retargeted: Vec<bool>,
    pub(super) has_retargeted: bool,
    /// Whether any has not stayed.
    pub(super) is_disturbed: bool,
    cells: Vec<Cell>,
    /// For each cell that can have some.
    targets: Vec<Vec<Target>>,
    kinds: Vec<OfKind>,
    /// Those that have come in this tick.
    unencoded: Vec<Key>,
    buffer: Encoded,
    echo: Encoded,
}

impl Store {
    pub(super) fn prepare(&mut self, schema: &Schema) {
        if self.entries.is_empty() {
            self.kinds = schema
                .kinds
                .iter()
                .map(|kind| OfKind { tag: kind.tag, ..OfKind::default() })
                .collect();
            self.add_key(Entity::resource(0), &Kind::default());
        }
    }

    fn add_key(&mut self, entity: Entity, kind: &Kind) -> Key {
        let (first_cell, first_targets) = (self.cells.len(), self.targets.len());
        self.cells.resize(first_cell + kind.parts.len(), Cell::EMPTY);
        self.targets.resize(first_targets + kind.links.count_ones() as usize, Vec::new());
        self.retargeted.push(false);
        self.latest.push(Latest::UNUSABLE);
        self.fates.push(Fate::Stayed);
        self.entries.push(Entry {
            entity,
            first_cell,
            first_targets,
            watchers: 0,
            present: 0,
            private_changed: 0,
            is_faulty: [false; 2],
        });
        (self.entries.len() - 1) as Key
    }

    #[inline]
    pub(super) fn key_of(&self, Entity { kind, id }: Entity) -> Key {
        match self.kinds[kind].keys.get(id.index as usize) {
            Some(&(generation, key)) if generation == id.generation.get() => key,
            _ => NO_KEY,
        }
    }

    pub(super) fn key_of_id(&self, id: AnyId) -> Option<Key> {
        Some(self.key_of(Entity {
            kind: self.kinds.iter().position(|it| it.tag == Some(id.archetype))?,
            id: id.raw,
        }))
    }

    pub(super) fn id(&self, key: Key) -> Option<AnyId> {
        let entity = self.entries[key as usize].entity;
        Some(AnyId { archetype: self.kinds[entity.kind].tag?, raw: entity.id })
    }

    /// An entry's cells, and those that follow them.
    #[inline]
    pub(super) fn cells(&self, entry: &Entry) -> &[Cell] {
        &self.cells[entry.first_cell..]
    }

    #[inline]
    pub(super) fn targets(&self, entry: &Entry, kind: &Kind, part: usize) -> &[Target] {
        match kind.links >> part & 1 {
            0 => &[],
            _ => &self.targets[entry.first_targets + kind.links_before(part)],
        }
    }

    pub(super) fn unpin(&mut self, entity: Entity) {
        let key = self.key_of(entity) as usize;
        if key != NO_KEY as usize && self.fates[key] != Fate::Died {
            (self.fates[key], self.is_disturbed) = (Fate::Unpinned, true);
        }
    }

    /// After a restore or a load: an entity that gets the id of one that is gone gets another key.
    pub(super) fn forget_the_dead(&mut self, tables: &[Table]) {
        for listed in self.kinds.iter_mut().flat_map(|kind| &mut kind.keys) {
            if listed.1 != NO_KEY && self.entries[listed.1 as usize].entity.slot(tables).is_none() {
                *listed = (0, NO_KEY);
            }
        }
    }

    /// Counts one more client that knows an entity.
    pub(super) fn acquire(&mut self, entity: Entity, schema: &Schema) -> Key {
        let mut key = self.key_of(entity);
        if key == NO_KEY {
            let (kind, index) = (&schema.kinds[entity.kind], entity.id.index as usize);
            key = self.kinds[entity.kind].free.pop().unwrap_or_else(|| self.add_key(entity, kind));
            let keys = &mut self.kinds[entity.kind].keys;
            keys.resize(keys.len().max(index + 1), (0, NO_KEY));
            keys[index] = (entity.id.generation.get(), key);
            let entry = &mut self.entries[key as usize];
            self.cells[entry.first_cell..][..kind.parts.len()].fill(Cell::EMPTY);
            self.targets[entry.first_targets..][..kind.links.count_ones() as usize]
                .fill(Vec::new());
            (entry.entity, self.latest[key as usize]) = (entity, Latest::UNUSABLE);
            self.unencoded.push(key);
        }
        self.entries[key as usize].watchers += 1;
        key
    }

    pub(super) fn release(&mut self, key: Key) {
        let Entry { entity, watchers, .. } = &mut self.entries[key as usize];
        *watchers -= 1;
        if *watchers == 0 {
            let OfKind { keys, free, .. } = &mut self.kinds[entity.kind];
            free.push(key);
            // Its index may have gone to another entity since.
            if keys[entity.id.index as usize].1 == key {
                keys[entity.id.index as usize] = (0, NO_KEY);
            }
        }
    }
}

//! The bytes of every entity that some client knows, and when they changed. Each is encoded once a
//! tick, for all clients.

use crate::AnyId;
use crate::id::RawId;
use crate::replicate::catalog::Catalog;
use crate::replicate::schema::{Kind, Mask, Schema, parts_in};
use crate::replicate::values::Fault;
use crate::replicate::wire::{MAX_ENTITY, push_number};
use crate::replicate::{Error, ErrorKind};
use crate::table::Table;
use crate::world::{Layout, State};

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
    Died,
}

/// An entity's latest update, which is all that most clients need.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Latest {
    /// It serves a client that has acknowledged this tick or a later one.
    pub(super) since: u32,
    pub(super) len: u8,
    pub(super) bytes: [u8; 27],
}

impl Latest {
    const UNUSABLE: Self = Self { since: u32::MAX, len: 0, bytes: [0; 27] };
}

pub(super) struct Entry {
    pub(super) entity: Entity,
    tag: Option<u64>,
    /// Its parts' first. A key stays with one kind.
    first_cell: usize,
    watchers: u32,
    /// The parts that have a value.
    pub(super) present: Mask,
    /// Like [`Store::changed`], for the parts that only an owner gets.
    pub(super) private_changed: u32,
    /// Whether a value could not be encoded. Nothing of it is sent then.
    pub(super) is_faulty: bool,
}

/// One part of one entity.
#[derive(Clone, Default)]
pub(super) struct Cell {
    pub(super) bytes: Vec<u8>,
    /// Zero if it has no value.
    pub(super) changed: u32,
    /// For a link.
    pub(super) target: Key,
}

#[derive(Default)]
struct OfKind {
    /// By id index: the generation that has a key, and that.
    keys: Vec<(u32, Key)>,
    free: Vec<Key>,
}

/// The first four lists are by key.
#[derive(Default)]
pub(super) struct Store {
    /// The tick at which a part that anyone may see last changed.
    pub(super) changed: Vec<u32>,
    pub(super) latest: Vec<Latest>,
    pub(super) fates: Vec<Fate>,
    pub(super) entries: Vec<Entry>,
    /// Whether any has not stayed.
    pub(super) is_disturbed: bool,
    cells: Vec<Cell>,
    kinds: Vec<OfKind>,
    buffer: Vec<u8>,
}

impl Store {
    pub(super) fn prepare(&mut self, schema: &Schema) {
        if self.entries.is_empty() {
            self.kinds.resize_with(schema.kinds.len(), OfKind::default);
            self.add_key(Entity::resource(0), &Kind::default());
        }
    }

    fn add_key(&mut self, entity: Entity, kind: &Kind) -> Key {
        let first_cell = self.cells.len();
        self.cells.resize(first_cell + kind.parts.len(), Cell::default());
        self.changed.push(0);
        self.latest.push(Latest::UNUSABLE);
        self.fates.push(Fate::Stayed);
        self.entries.push(Entry {
            entity,
            tag: kind.tag,
            first_cell,
            watchers: 0,
            present: 0,
            private_changed: 0,
            is_faulty: false,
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

    pub(super) fn id(&self, key: Key) -> Option<AnyId> {
        let Entry { entity, tag, .. } = self.entries[key as usize];
        Some(AnyId { archetype: tag?, raw: entity.id })
    }

    /// An entry's cells, and those that follow them.
    #[inline]
    pub(super) fn cells(&self, entry: &Entry) -> &[Cell] {
        &self.cells[entry.first_cell..]
    }

    /// Counts one more client that knows an entity.
    pub(super) fn acquire(&mut self, entity: Entity, schema: &Schema, now: u32) -> Key {
        let mut key = self.key_of(entity);
        if key == NO_KEY {
            let (kind, index) = (&schema.kinds[entity.kind], entity.id.index as usize);
            key = self.kinds[entity.kind].free.pop().unwrap_or_else(|| self.add_key(entity, kind));
            let keys = &mut self.kinds[entity.kind].keys;
            keys.resize(keys.len().max(index + 1), (0, NO_KEY));
            keys[index] = (entity.id.generation.get(), key);
            let entry = &mut self.entries[key as usize];
            self.cells[entry.first_cell..][..kind.parts.len()].iter_mut().for_each(Cell::clear);
            (entry.entity, self.changed[key as usize], self.latest[key as usize]) =
                (entity, now, Latest::UNUSABLE);
        }
        self.entries[key as usize].watchers += 1;
        key
    }

    pub(super) fn release(&mut self, key: Key) {
        let Entry { entity, watchers, .. } = &mut self.entries[key as usize];
        *watchers -= 1;
        if *watchers == 0 {
            let OfKind { keys, free } = &mut self.kinds[entity.kind];
            free.push(key);
            // Its index may have gone to another entity since.
            if keys[entity.id.index as usize].1 == key {
                keys[entity.id.index as usize] = (0, NO_KEY);
            }
        }
    }

    pub(super) fn find_fates(&mut self, tables: &[Table], has_jumped: impl Fn(Entity) -> bool) {
        self.is_disturbed = false;
        for (fate, &Entry { entity, watchers, .. }) in self.fates.iter_mut().zip(&self.entries) {
            *fate = match watchers {
                0 => Fate::Stayed,
                _ if entity.slot(tables).is_none() => Fate::Died,
                _ if has_jumped(entity) => Fate::Jumped,
                _ => Fate::Stayed,
            };
            self.is_disturbed |= *fate != Fate::Stayed;
        }
    }

    /// Goes on past an entity that cannot be encoded, and returns the first such error.
    pub(super) fn encode<W: Layout>(
        &mut self,
        catalog: &Catalog<W>,
        state: &State<W>,
        now: u32,
    ) -> Result<(), Error> {
        let mut result = Ok(());
        for key in 0..self.entries.len() {
            let Entry { entity, watchers, .. } = self.entries[key];
            let Some(slot) = entity.slot(&state.tables).filter(|_| watchers != 0) else { continue };
            let (kind, encoders) =
                (&catalog.schema.kinds[entity.kind], &catalog.encoders[entity.kind]);
            let joined = kind
                .sets
                .iter()
                .filter(|set| state.tables[entity.kind].members[set.position].set.contains(slot));
            let present = kind.present(joined.fold(0, |all, set| all | set.membership));
            let encode = |part: usize, out: &mut Vec<u8>| match encoders[part] {
                Some(encode) => encode(state, slot, out),
                None => {
                    out.push((present >> part & 1) as u8);
                    Ok(())
                }
            };
            let outcome = self.take_over(key, kind, present, now, encode);
            let entry = &mut self.entries[key];
            if entry.is_faulty != outcome.is_err() || self.changed[key] == now {
                (entry.present, entry.is_faulty) = (present, outcome.is_err());
                self.latest[key] = self.latest_of(key, kind).unwrap_or(Latest::UNUSABLE);
            }
            self.entries[key].present = present;
            if let (Ok(()), Err((part, fault))) = (&result, outcome) {
                result = Err(refusal(kind, part, entity, &fault));
            }
        }
        result
    }

    /// Compares each part with its cell. An error has the part that is at fault.
    #[inline]
    fn take_over(
        &mut self,
        key: usize,
        kind: &Kind,
        present: Mask,
        now: u32,
        encode: impl Fn(usize, &mut Vec<u8>) -> Result<(), Fault>,
    ) -> Result<(), (usize, Fault)> {
        let (first, mut total) = (self.entries[key].first_cell, 0);
        for part in 0..kind.parts.len() {
            if (present | kind.memberships) >> part & 1 == 0 {
                self.cells[first + part].clear();
                continue;
            }
            self.buffer.clear();
            encode(part, &mut self.buffer).map_err(|fault| (part, fault))?;
            total += self.buffer.len();
            if kind.links >> part & 1 != 0 {
                self.cells[first + part].target =
                    target_in(&self.buffer).map_or(NO_KEY, |it| self.key_of(it));
            }
            let cell = &mut self.cells[first + part];
            if cell.changed == 0 || cell.bytes != self.buffer {
                cell.bytes.clone_from(&self.buffer);
                cell.changed = now;
                match kind.private >> part & 1 {
                    0 => self.changed[key] = now,
                    _ => self.entries[key].private_changed = now,
                }
            }
        }
        if total > MAX_ENTITY {
            let largest =
                (0..kind.parts.len()).max_by_key(|part| self.cells[first + part].bytes.len());
            return Err((largest.unwrap_or(0), Fault::SerializeBufferFull));
        }
        Ok(())
    }

    /// An update with the parts that changed last, if that is the same for every client, and short.
    #[inline]
    fn latest_of(&mut self, key: usize, kind: &Kind) -> Option<Latest> {
        let entry = &self.entries[key];
        let (cells, mut mask, mut latest) =
            (&self.cells[entry.first_cell..], 0, Latest { since: 1, ..Latest::UNUSABLE });
        let mut len = 0;
        for part in parts_in((entry.present | kind.memberships) & !kind.private) {
            if cells[part].changed == self.changed[key] {
                (mask, len) = (mask | 1 << part, len + cells[part].bytes.len());
            } else {
                latest.since = latest.since.max(cells[part].changed);
            }
        }
        if entry.is_faulty || mask == 0 || mask & kind.links != 0 || len > latest.bytes.len() {
            return None;
        }
        self.buffer.clear();
        push_number(&mut self.buffer, mask << 1);
        parts_in(mask).for_each(|part| self.buffer.extend_from_slice(&cells[part].bytes));
        latest.bytes.get_mut(..self.buffer.len())?.copy_from_slice(&self.buffer);
        Some(Latest { len: self.buffer.len() as u8, ..latest })
    }
}

impl Cell {
    #[inline]
    fn clear(&mut self) {
        if self.changed != 0 {
            self.bytes.clear();
            self.bytes.shrink_to(64);
            (self.changed, self.target) = (0, NO_KEY);
        }
    }
}

/// Reads what an [`Encode`](crate::replicate::catalog::Encode) wrote for a link.
fn target_in(bytes: &[u8]) -> Option<Entity> {
    let bits = u128::from_le_bytes(bytes.try_into().ok()?);
    Some(Entity { kind: (bits >> 64) as usize, id: RawId::from_bits(bits as u64)? })
}

#[cold]
fn refusal(kind: &Kind, part: usize, entity: Entity, fault: &Fault) -> Error {
    let of = kind.tag.map(|_| format!(" of {}#{:?}", kind.name, entity.id)).unwrap_or_default();
    let (kind_of_error, why) = match fault {
        Fault::SerializeBufferFull => (
            ErrorKind::Limit,
            format!("an entity or a resource replicates at most {} KiB", MAX_ENTITY >> 10),
        ),
        _ => (ErrorKind::Unsupported, fault.to_string()),
    };
    Error::new(kind_of_error, format_args!("`{}`{of} cannot be sent: {why}", kind.parts[part].name))
}

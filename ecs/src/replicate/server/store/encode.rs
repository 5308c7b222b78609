//! Bringing the store's bytes up to date with the world.

use std::mem;

use super::{Cell, Entity, Fate, Latest, NO_KEY, Store};
use crate::id::RawId;
use crate::replicate::catalog::Catalog;
use crate::replicate::schema::{Kind, Mask, Schema, parts_in};
use crate::replicate::server::tracker::Tracker;
use crate::replicate::values::Fault;
use crate::replicate::wire::{MAX_ENTITY, push_number};
use crate::replicate::{Error, ErrorKind};
use crate::simd::prefetch;
use crate::world::{Layout, State};

/// By how many entities a prefetch leads.
const AHEAD: usize = 8;

/// Each of these goes on past an entity that cannot be encoded, and returns the first such error.
impl Store {
    /// Finds the fates too. It goes by id, as the world's columns mostly do.
    pub fn encode_all<W: Layout>(
        &mut self,
        catalog: &Catalog<W>,
        state: &State<W>,
        tracker: &Tracker,
        now: u32,
    ) -> Result<(), Error> {
        let (mut keys, mut result) = (mem::take(&mut self.unencoded), Ok(()));
        keys.extend(
            self.kinds
                .iter()
                .flat_map(|kind| &kind.keys)
                .map(|it| it.1)
                .filter(|&key| key != NO_KEY),
        );
        self.is_disturbed = false;
        for (nth, &key) in keys.iter().enumerate() {
            if let (Some(&near), Some(&far)) = (keys.get(nth + AHEAD), keys.get(nth + 2 * AHEAD)) {
                prefetch(&self.entries[far as usize]);
                prefetch(&self.latest[far as usize]);
                self.cells(&self.entries[near as usize]).first().inspect(|cell| prefetch(*cell));
            }
            let entity = self.entries[key as usize].entity;
            let fate = match entity.slot(&state.tables) {
                None => Fate::Died,
                Some(slot) => {
                    result = result.and(self.encode(key as usize, slot, catalog, state, now));
                    if tracker.has_jumped(entity) { Fate::Jumped } else { Fate::Stayed }
                }
            };
            self.fates[key as usize] = fate;
            self.is_disturbed |= fate != Fate::Stayed;
        }
        keys.clear();
        self.unencoded = keys;
        result
    }

    /// For what was acquired since, at which links may point.
    pub fn encode_new<W: Layout>(
        &mut self,
        catalog: &Catalog<W>,
        state: &State<W>,
        now: u32,
    ) -> Result<(), Error> {
        let mut keys = mem::take(&mut self.unencoded);
        let encode = |key| {
            let slot = self.entries[key as usize]
                .entity
                .slot(&state.tables)
                .expect("it has just been found");
            self.encode(key as usize, slot, catalog, state, now)
        };
        let result = keys.drain(..).map(encode).fold(Ok(()), Result::and);
        self.unencoded = keys;
        if catalog.schema.has_links {
            self.find_targets(&catalog.schema);
        }
        result
    }
}

impl Store {
    #[inline]
    fn encode<W: Layout>(
        &mut self,
        key: usize,
        slot: usize,
        catalog: &Catalog<W>,
        state: &State<W>,
        now: u32,
    ) -> Result<(), Error> {
        let entity = self.entries[key].entity;
        let (kind, encoders) = (&catalog.schema.kinds[entity.kind], &catalog.encoders[entity.kind]);
        let joined = kind
            .sets
            .iter()
            .filter(|set| state.tables[entity.kind].members[set.position].set.contains(slot));
        let present = kind.present(joined.fold(0, |all, set| all | set.membership));
        let outcome = self.take_over(key, kind, present, now, |part, out| match encoders[part] {
            Some(encode) => encode(state, slot, out),
            None => {
                out.push((present >> part & 1) as u8);
                Ok(())
            }
        });
        let entry = &mut self.entries[key];
        entry.present = present;
        // What changed while it was faulty has yet to be sent.
        if mem::replace(&mut entry.is_faulty, outcome.is_err()) || !matches!(outcome, Ok(false)) {
            self.renew_latest(key, kind, now);
        }
        outcome.map(drop).map_err(|(part, fault)| {
            refusal(kind, part, entity, &fault).about(entity.any_id(&catalog.schema))
        })
    }

    /// Returns whether a part that anyone may see has changed. An error has the part that is at fault.
    #[inline]
    fn take_over(
        &mut self,
        key: usize,
        kind: &Kind,
        present: Mask,
        now: u32,
        encode: impl Fn(usize, &mut Vec<u8>) -> Result<(), Fault>,
    ) -> Result<bool, (usize, Fault)> {
        let (entry, mut total, mut has_changed) = (&mut self.entries[key], 0, false);
        let cells = &mut self.cells[entry.first_cell..][..kind.parts.len()];
        for (part, (cell, about)) in cells.iter_mut().zip(&kind.parts).enumerate() {
            if about.under.is_some() && (present | kind.memberships) >> part & 1 == 0 {
                *cell = Cell::EMPTY;
                continue;
            }
            self.buffer.clear();
            encode(part, &mut self.buffer).map_err(|fault| (part, fault))?;
            total += self.buffer.len();
            match cell.take_over(&mut self.buffer, now) {
                true if about.is_private => entry.private_changed = now,
                is_another => has_changed |= is_another,
            }
        }
        if total > MAX_ENTITY {
            let largest = (0..cells.len()).max_by_key(|&part| cells[part].bytes().len());
            return Err((largest.unwrap_or(0), Fault::SerializeBufferFull));
        }
        Ok(has_changed)
    }

    /// Makes an update of what changed in this tick, if that is the same for every client, and short.
    #[inline]
    fn renew_latest(&mut self, key: usize, kind: &Kind, now: u32) {
        let (entry, latest) = (&self.entries[key], &mut self.latest[key]);
        let (cells, mut mask, mut since, mut len) = (&self.cells[entry.first_cell..], 0, 1, 0);
        for part in parts_in((entry.present | kind.memberships) & !kind.private) {
            if cells[part].changed == now {
                (mask, len) = (mask | 1 << part, len + cells[part].bytes().len());
            } else {
                since = since.max(cells[part].changed);
            }
        }
        (latest.since, latest.changed) = (Latest::UNUSABLE.since, now);
        if entry.is_faulty || mask == 0 || mask & kind.links != 0 || len > latest.bytes.len() {
            return;
        }
        self.buffer.clear();
        push_number(&mut self.buffer, mask << 1);
        parts_in(mask).for_each(|part| cells[part].write(&mut self.buffer));
        let len = self.buffer.len();
        if len <= latest.bytes.len() {
            self.buffer.extend_from_slice(&Latest::UNUSABLE.bytes);
            (latest.since, latest.len, latest.bytes) =
                (since, len as u8, *self.buffer.first_chunk().expect("it is padded"));
        }
    }

    fn find_targets(&mut self, schema: &Schema) {
        for entry in self.entries.iter().filter(|entry| entry.watchers != 0) {
            for cell in
                parts_in(schema.kinds[entry.entity.kind].links).map(|part| entry.first_cell + part)
            {
                self.cells[cell].target =
                    target_in(self.cells[cell].bytes()).map_or(NO_KEY, |it| self.key_of(it));
            }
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

//! Bringing the store's bytes up to date with the world.

use std::mem;
use std::num::NonZeroU32;

use super::{EncodedPart, Entity, Fate, Key, Latest, NO_KEY, Store, Target, TypeKeys};
use crate::AnyId;
use crate::codec::{Fault, varint};
use crate::names::id::RawId;
use crate::replicate::catalog::Catalog;
use crate::replicate::schema::{Mask, NetType, Schema, parts_in};
use crate::replicate::server::tracker::Tracker;
use crate::replicate::values::too_large;
use crate::replicate::wire::{MAX_ENTITY, MAX_TARGET};
use crate::replicate::{Error, ErrorKind};
use crate::runtime::simd::prefetch;
use crate::table::Table;
use crate::world::{Layout, State};

/// How many entities ahead to prefetch.
const AHEAD: usize = 8;
/// Each entity is encoded whole once in this many ticks, in case a value changes without a write.
const AUDIT_EVERY: u32 = 32;

/// An entity to encode.
#[derive(Clone, Copy)]
pub(super) struct Job {
    key: Key,
    slot: u32,
    is_audit: bool,
    has_jumped: bool,
    /// The parts that may have changed.
    suspects: Mask,
}

/// Both methods go on past an entity that cannot be encoded, and return the first such error.
impl Store {
    /// Finds the fate of every entity in the store, and encodes what may have changed. It goes in
    /// the order of the ids, as the world's columns mostly do.
    pub fn encode_all<W: Layout>(
        &mut self,
        catalog: &Catalog<W>,
        state: &State<W>,
        tracker: &Tracker,
        now: u32,
    ) -> Result<(), Error> {
        let (mut jobs, mut result) = (mem::take(&mut self.jobs), Ok(()));
        if mem::take(&mut self.has_changes) {
            self.has_changed.fill(false);
        }
        (self.is_disturbed, self.now) = (false, now);
        for (nth, net_type) in catalog.schema.types.iter().enumerate().filter(|it| !it.1.is_pair) {
            self.types[nth].suspects.renew((nth, net_type), &catalog.readings[nth], state);
            self.list_jobs((nth, net_type), &state.tables, tracker, now, &mut jobs);
        }
        self.has_faults = false;
        for (nth, &job) in jobs.iter().enumerate() {
            if let (Some(near), Some(far)) = (jobs.get(nth + AHEAD), jobs.get(nth + 2 * AHEAD)) {
                prefetch(&self.entries[far.key as usize]);
                prefetch(&self.latest[far.key as usize]);
                self.values(&self.entries[near.key as usize])
                    .first()
                    .inspect(|value| prefetch(*value));
            }
            if let Err(error) = self.encode(job, catalog, state, now) {
                result = result.and(Err(error));
            }
        }
        jobs.clear();
        self.jobs = jobs;
        result
    }

    /// Also finds the fates.
    fn list_jobs(
        &mut self,
        (net_type, about): (usize, &NetType),
        tables: &[Table],
        tracker: &Tracker,
        now: u32,
        jobs: &mut Vec<Job>,
    ) {
        let TypeKeys { keys, by_slot, suspects, .. } = &mut self.types[net_type];
        by_slot.clear();
        for (index, &(generation, key)) in (0..).zip(&*keys) {
            let Some(generation) = NonZeroU32::new(generation) else { continue };
            let entity = Entity { net_type, id: RawId { index, generation } };
            let fate = match entity.slot(tables) {
                None => Fate::Died,
                Some(slot) => {
                    if slot >= by_slot.len() {
                        by_slot.resize(keys.len().max(slot + 1), NO_KEY);
                    }
                    by_slot[slot] = key;
                    let is_faulty = self.has_faults && self.entries[key as usize].is_faulty[1];
                    let suspects = if is_faulty { Mask::MAX } else { suspects.parts_at(slot) };
                    let is_audit = (index / 8).wrapping_add(now) % AUDIT_EVERY == 0;
                    let fate = if tracker.has_jumped(entity) { Fate::Jumped } else { Fate::Stayed };
                    let has_jumped = about.jump != 0
                        && (fate == Fate::Jumped || tracker.snaps.binary_search(&entity).is_ok());
                    if suspects != 0 || is_audit || has_jumped {
                        jobs.push(Job { key, slot: slot as u32, is_audit, has_jumped, suspects });
                    }
                    fate
                }
            };
            self.fates[key as usize] = fate;
            self.is_disturbed |= fate != Fate::Stayed;
        }
    }

    /// Encodes the entities that have come into a view since `encode_all`, and the pairs, and then finds the
    /// targets of all links.
    pub fn encode_new<W: Layout>(
        &mut self,
        catalog: &Catalog<W>,
        state: &State<W>,
        now: u32,
    ) -> Result<(), Error> {
        let (mut jobs, mut result) = (mem::take(&mut self.jobs), Ok(()));
        let job =
            |key, slot| Job { key, slot, is_audit: false, has_jumped: false, suspects: Mask::MAX };
        jobs.extend(self.unencoded.drain(..).map(|key| {
            let slot = self.entries[key as usize].entity.slot(&state.tables);
            job(key, slot.expect("it has just been found") as u32)
        }));
        // A relation keeps no journal.
        let pairs = self.pairs.list.iter().map(|pair| job(self.key_of(pair.entity), pair.position));
        jobs.extend(pairs.filter(|job| job.key != NO_KEY));
        for job in jobs.drain(..) {
            result = result.and(self.encode(job, catalog, state, now));
        }
        self.jobs = jobs;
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
        Job { key, slot, is_audit, has_jumped, suspects }: Job,
        catalog: &Catalog<W>,
        state: &State<W>,
        now: u32,
    ) -> Result<(), Error> {
        let (key, slot) = (key as usize, slot as usize);
        let Self { entries, values, targets, types, buffer, echo, .. } = self;
        let entry = &mut entries[key];
        let entity = entry.entity;
        let (net_type, readings) =
            (&catalog.schema.types[entity.net_type], &catalog.readings[entity.net_type]);
        let joined = net_type
            .sets
            .iter()
            .filter(|set| state.tables[entity.net_type].members[set.position].set.contains(slot));
        entry.present = net_type.present(joined.fold(0, |all, set| all | set.membership));

        // In each pair, the first is for the public parts and the second for the owner's parts.
        let (mut sizes, mut has_changed, mut faults) = ([0; 2], [false; 2], [None, None]);
        let values = &mut values[entry.first_value..][..net_type.parts.len()];
        let mut targets = targets[entry.first_targets..].iter_mut();
        for (part, ((value, about), reading)) in
            values.iter_mut().zip(&net_type.parts).zip(readings).enumerate()
        {
            let targets = if net_type.links >> part & 1 != 0 { targets.next() } else { None };
            let side = usize::from(about.is_private);
            if about.under.is_some() && (entry.present | net_type.memberships) >> part & 1 == 0 {
                *value = EncodedPart::EMPTY;
                continue;
            }
            let is_suspect = suspects >> part & 1 != 0 || value.changed == 0 || reading.is_none();
            if !is_suspect && !is_audit {
                sizes[side] +=
                    value.bytes.get().len() + MAX_TARGET * targets.map_or(0, |it| it.len());
                continue;
            }
            buffer.clear();
            let Some(reading) = reading else {
                sizes[side] += 1;
                if net_type.jump >> part & 1 == 0 {
                    has_changed[side] |= value.take_over(&[(entry.present >> part & 1) as u8], now);
                } else if has_jumped || value.changed == 0 {
                    varint::push(&mut buffer.bytes, if has_jumped { now } else { 0 });
                    has_changed[side] |= value.take_over(&buffer.bytes, now);
                }
                continue;
            };
            let outcome = (reading.encode)(state, slot, &about.format, buffer).and_then(|()| {
                let is_another = value.take_over(&buffer.bytes, now);
                let has_other_ids = targets.is_some_and(|it| take_over_ids(it, &buffer.ids));
                sizes[side] += buffer.size();
                has_changed[side] |= is_another;
                if !is_suspect && (is_another || has_other_ids) {
                    types[entity.net_type].suspects.restless |= 1 << part;
                }
                match reading.check {
                    Some(check) if is_another || has_other_ids || buffer.has_two_forms => {
                        check(state, slot, &about.format, buffer, echo)
                    }
                    _ => Ok(()),
                }
            });
            if let Err(fault) = outcome {
                // Without a value, the part is checked again in the next tick.
                *value = EncodedPart::EMPTY;
                faults[side].get_or_insert((part, fault));
            }
        }
        if sizes[0] + sizes[1] > MAX_ENTITY {
            let largest = (0..values.len()).max_by_key(|&part| values[part].bytes.get().len());
            let side = usize::from(sizes[0] <= MAX_ENTITY);
            faults[side].get_or_insert((largest.unwrap_or(0), too_large()));
        }

        let [public, private] = faults;
        let is_faulty = [public.is_some(), public.is_some() || private.is_some()];
        // The changes while the entity was faulty have yet to be sent.
        let was_faulty = mem::replace(&mut entry.is_faulty, is_faulty);
        self.has_faults |= is_faulty[1];
        if has_changed[1] || was_faulty[1] {
            entry.private_changed = now;
        }
        if has_changed[0] || was_faulty[0] || is_faulty[0] {
            self.renew_latest(key, net_type, now);
        }
        public.or(private).map_or(Ok(()), |(part, fault)| {
            Err(refusal(net_type, part, entity, &fault).about(entity.any_id(&catalog.schema)))
        })
    }

    /// Makes a ready update of this tick's changes, if the update is short and the same for every
    /// client.
    #[inline]
    fn renew_latest(&mut self, key: usize, net_type: &NetType, now: u32) {
        (self.has_changed[key], self.has_changes) = (true, true);
        let (entry, latest) = (&self.entries[key], &mut self.latest[key]);
        let (values, mut mask, mut since, mut len) = (&self.values[entry.first_value..], 0, 1, 0);
        for part in parts_in((entry.present | net_type.memberships) & !net_type.private) {
            if values[part].changed == now {
                (mask, len) = (mask | 1 << part, len + values[part].bytes.get().len());
            } else {
                since = since.max(values[part].changed);
            }
        }
        (latest.since, latest.changed) = (Latest::UNUSABLE.since, now);
        if entry.is_faulty[0] || mask == 0 || mask & net_type.links != 0 || len > latest.bytes.len()
        {
            return;
        }
        if mask < 0x40 && len < size_of::<u128>() {
            // Put together in registers: a wide load of narrow stores would wait for them.
            let (mut record, mut at) = (mask << 1, 1);
            for bytes in parts_in(mask).map(|part| &values[part].bytes) {
                record |= bytes.as_number().unwrap_or(0).unbounded_shl(8 * at as u32);
                at += bytes.get().len();
            }
            latest.bytes[..size_of::<u128>()].copy_from_slice(&record.to_le_bytes());
            (latest.since, latest.len) = (since, at as u8);
            return;
        }
        let buffer = &mut self.buffer.bytes;
        buffer.clear();
        varint::push(buffer, mask << 1);
        parts_in(mask).for_each(|part| values[part].bytes.write(buffer));
        let len = buffer.len();
        if len <= latest.bytes.len() {
            buffer.extend_from_slice(&Latest::UNUSABLE.bytes);
            (latest.since, latest.len, latest.bytes) =
                (since, len as u8, *buffer.first_chunk().expect("it is padded"));
        }
    }

    fn find_targets(&mut self, schema: &Schema) {
        let mut targets = mem::take(&mut self.targets);
        self.retargeted.fill(false);
        for (key, entry) in self.entries.iter().enumerate().filter(|it| self.watchers[it.0] != 0) {
            let links = schema.types[entry.entity.net_type].links.count_ones() as usize;
            for target in targets[entry.first_targets..][..links].iter_mut().flatten() {
                let entity = target.id.and_then(|id| Entity::of(id, schema));
                (target.before, target.key) =
                    (target.key, entity.map_or(NO_KEY, |it| self.key_of(it)));
                self.retargeted[key] |= target.before != target.key;
            }
        }
        (self.targets, self.has_retargeted) = (targets, self.retargeted.contains(&true));
    }
}

/// Stores a value's ids, and returns whether they differ from the old ids.
#[inline]
fn take_over_ids(targets: &mut Vec<Target>, ids: &[Option<AnyId>]) -> bool {
    let mut differ = targets.len() != ids.len();
    targets.resize(ids.len(), Target::default());
    for (target, &id) in targets.iter_mut().zip(ids) {
        differ |= mem::replace(&mut target.id, id) != id;
    }
    differ
}

#[cold]
fn refusal(net_type: &NetType, part: usize, entity: Entity, fault: &Fault) -> Error {
    let of =
        net_type.tag.map(|_| format!(" of {}#{:?}", net_type.name, entity.id)).unwrap_or_default();
    let name = &net_type.parts[part].name;
    Error::new(ErrorKind::of(fault), format_args!("`{name}`{of} cannot be sent: {fault}"))
}

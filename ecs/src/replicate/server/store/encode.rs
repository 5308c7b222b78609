//! Bringing the store's bytes up to date with the world.

use std::mem;

use super::{EncodedPart, Entity, Fate, Latest, NO_KEY, Store, Target};
use crate::AnyId;
use crate::codec::{Fault, varint};
use crate::replicate::catalog::Catalog;
use crate::replicate::schema::{NetType, Schema, parts_in};
use crate::replicate::server::tracker::Tracker;
use crate::replicate::values::too_large;
use crate::replicate::wire::MAX_ENTITY;
use crate::replicate::{Error, ErrorKind};
use crate::runtime::simd::prefetch;
use crate::world::{Layout, State};

/// How many entities ahead to prefetch.
const AHEAD: usize = 8;

/// Both methods go on past an entity that cannot be encoded, and return the first such error.
impl Store {
    /// Encodes every entity in the store, and finds its fate. It goes in the order of the ids, as
    /// the world's columns mostly do.
    pub fn encode_all<W: Layout>(
        &mut self,
        catalog: &Catalog<W>,
        state: &State<W>,
        tracker: &Tracker,
        now: u32,
    ) -> Result<(), Error> {
        let (mut keys, mut result) = (mem::take(&mut self.unencoded), Ok(()));
        keys.extend(
            self.types
                .iter()
                .flat_map(|net_type| &net_type.keys)
                .map(|it| it.1)
                .filter(|&key| key != NO_KEY),
        );
        self.is_disturbed = false;
        for (nth, &key) in keys.iter().enumerate() {
            if let (Some(&near), Some(&far)) = (keys.get(nth + AHEAD), keys.get(nth + 2 * AHEAD)) {
                prefetch(&self.entries[far as usize]);
                prefetch(&self.latest[far as usize]);
                self.values(&self.entries[near as usize]).first().inspect(|value| prefetch(*value));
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

    /// Encodes the entities that have come into a view since `encode_all`, and then finds the
    /// targets of all links.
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
        let Self { entries, values, targets, buffer, echo, .. } = self;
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
            buffer.clear();
            let Some(reading) = reading else {
                buffer.bytes.push((entry.present >> part & 1) as u8);
                sizes[side] += 1;
                has_changed[side] |= value.take_over(&mut buffer.bytes, now);
                continue;
            };
            let outcome = (reading.encode)(state, slot, &about.format, buffer).and_then(|()| {
                let is_another = value.take_over(&mut buffer.bytes, now);
                let has_other_ids = targets.is_some_and(|it| take_over_ids(it, &buffer.ids));
                sizes[side] += buffer.size();
                has_changed[side] |= is_another;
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
            let largest = (0..values.len()).max_by_key(|&part| values[part].bytes().len());
            let side = usize::from(sizes[0] <= MAX_ENTITY);
            faults[side].get_or_insert((largest.unwrap_or(0), too_large()));
        }

        let [public, private] = faults;
        let is_faulty = [public.is_some(), public.is_some() || private.is_some()];
        // The changes while the entity was faulty have yet to be sent.
        let was_faulty = mem::replace(&mut entry.is_faulty, is_faulty);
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
        let (entry, latest) = (&self.entries[key], &mut self.latest[key]);
        let (values, mut mask, mut since, mut len) = (&self.values[entry.first_value..], 0, 1, 0);
        for part in parts_in((entry.present | net_type.memberships) & !net_type.private) {
            if values[part].changed == now {
                (mask, len) = (mask | 1 << part, len + values[part].bytes().len());
            } else {
                since = since.max(values[part].changed);
            }
        }
        (latest.since, latest.changed) = (Latest::UNUSABLE.since, now);
        if entry.is_faulty[0] || mask == 0 || mask & net_type.links != 0 || len > latest.bytes.len()
        {
            return;
        }
        let buffer = &mut self.buffer.bytes;
        buffer.clear();
        varint::push(buffer, mask << 1);
        parts_in(mask).for_each(|part| values[part].write(buffer));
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
        for (key, entry) in self.entries.iter().enumerate().filter(|it| it.1.watchers != 0) {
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

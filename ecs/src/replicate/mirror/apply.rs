//! Writing checked records into a world.

use std::mem;

use hashbrown::HashSet;

use super::departed::{Departed, Departure};
use super::known::{Known, Mirrored, Value};
use super::read::{Change, Records, Sent, Update, target_in};
use super::writers::Writers;
use crate::AnyId;
use crate::names::id::RawId;
use crate::replicate::schema::{Form, Mask, NetType, Schema, parts_in};
use crate::replicate::supply::Given;
use crate::replicate::values::Ids;
use crate::replicate::wire::Reader;
use crate::world::{Layout, State};

/// What the client does besides mirroring.
#[derive(Clone, Copy)]
pub(super) struct Habits {
    /// Whether it draws the past, in which the departed are still there.
    pub(super) interpolates: bool,
    pub(super) predicts: bool,
}

pub(super) fn apply<W: Layout>(
    (records, now): (&Records, u32),
    (known, departed): (&mut Known, &mut Departed),
    habits: Habits,
    writers: &Writers<W>,
    world: &mut W,
) {
    let schema = &writers.catalog.schema;
    let mut gone = leave((records, now), (known, departed), habits, writers, world);
    for &Change { net_id, part, bytes } in &records.changes {
        let (Some(entity), part) = (known.at_mut(net_id), usize::from(part)) else { continue };
        let value = &mut entity.values[part];
        (value.as_of, entity.updated_at) = (now, now);
        if value.bytes.set(bytes) && entity.is_alive && !entity.is_predicted {
            let format = &schema.types[entity.net_type].parts[part].format;
            let given = Given::Bytes(bytes, format, Ids::of(&[]));
            writers.assign(entity.net_type, part)(world, entity.local, given);
        }
    }
    let mut unseen = known.next_unseen;
    for update in &records.updates {
        let (net_type, values) = (&schema.types[update.net_type], records.values_of(update));
        let is_predicted = habits.predicts && update.is_owned && net_type.is_predictable;
        if let Some(entity) = known.at_mut(update.net_id) {
            let changed = entity.merge((update, values), net_type, &mut unseen);
            entity.is_predicted |= is_predicted;
            if entity.is_alive && !entity.is_predicted {
                entity.write(changed, writers, world);
            }
        } else if update.is_arrival {
            // The entity may have left and come back under a new net id, before its departure has
            // arrived or has been drawn.
            let servers = net_type.tag.map(|archetype| AnyId { archetype, raw: update.servers });
            let earlier = servers.and_then(|id| known.remove(known.net_id_of(id)?, now));
            let departure = Departure { tick: now.into(), is_death: false };
            gone.extend(earlier.and_then(|entity| departed.add(entity, departure, false)));
            gone.extend(servers.and_then(|id| departed.release(departed.local_id(id)?)));
            known.put(arrive((update, values), is_predicted, &mut unseen, writers, world));
        }
    }
    known.next_unseen = unseen;
    departed.expire(now, &mut gone);
    gone.sort_unstable();
    if records.changes.len() + records.updates.len() + records.leaves.len() > 0 {
        resolve_all_links(known, &gone, writers, world);
    }
    known.despawn(&gone, W::state_mut(world));
}

/// Takes in a packet's departures, and returns the entities to despawn.
fn leave<W: Layout>(
    (records, now): (&Records, u32),
    (known, departed): (&mut Known, &mut Departed),
    habits: Habits,
    writers: &Writers<W>,
    world: &mut W,
) -> Vec<(usize, RawId)> {
    let (catalog, mut gone, mut parted) = (&writers.catalog, Vec::new(), Vec::new());
    let ends =
        |pair: &Mirrored| (pair.net_type, pair.values[0].resolved.first_chunk::<2>().copied());
    for &net_id in &records.leaves {
        let Some(entity) = known.remove(net_id, now) else { continue };
        let net_type = &catalog.schema.types[entity.net_type];
        if let Some(related) = catalog.relations.iter().find(|it| it.net_type == entity.net_type) {
            (related.remove)(world, entity.given(0, net_type));
            parted.push(ends(&entity));
        }
        let departure =
            Departure { tick: now.into(), is_death: records.deaths.contains(net_id.into()) };
        let lingers = habits.interpolates && net_type.interpolated != 0 && !entity.is_predicted;
        gone.extend(departed.add(entity, departure, lingers));
    }
    if !parted.is_empty() {
        // A pair may have come back under a new net id before its departure did. It is then inserted again.
        let parted: HashSet<_> = parted.into_iter().collect();
        let pairs =
            known.all_mut().map(|it| it.0).filter(|it| catalog.schema.types[it.net_type].is_pair);
        pairs
            .filter(|it| parted.contains(&ends(it)))
            .for_each(|it| it.values[0].resolved.fill(None));
    }
    gone
}

/// Despawns all entities of replicated archetypes, in a world that the mirror does not know. Any of
/// them may be a copy of a server's entity.
pub(super) fn despawn_replicated<W: Layout>(schema: &Schema, state: &mut State<W>) {
    let tables = state
        .tables
        .iter()
        .enumerate()
        .filter(|&(net_type, _)| schema.types[net_type].is_replicated);
    let entities = tables.flat_map(|(net_type, table)| {
        (0..table.rows.len()).filter_map(move |slot| Some((net_type, table.rows.link_id_at(slot)?)))
    });
    state.despawn_all(&Vec::from_iter(entities));
}

impl Mirrored {
    /// Takes over an update's values, and returns the parts that came, went or differ.
    #[inline(always)]
    fn merge(
        &mut self,
        (update, sent): (&Update, &[Sent]),
        net_type: &NetType,
        next_unseen: &mut u32,
    ) -> Mask {
        let mut changed = self.present ^ update.present;
        parts_in(changed).for_each(|part| self.values[part] = Value::default());
        for &Sent { part, bytes, targets } in sent {
            let value = &mut self.values[part];
            // An avatar's small fields overtake a record in fragments.
            if value.as_of > update.as_of {
                continue;
            }
            value.as_of = update.as_of;
            if net_type.memberships >> part & 1 == 0 && value.bytes.set(bytes) {
                value.resolved.clear();
                changed |= 1 << part;
            }
            if net_type.links >> part & 1 == 0 {
                continue;
            }
            let mut targets = Reader(targets);
            value.targets.clear();
            while !targets.0.is_empty() {
                value.targets.push(target_in(&mut targets).expect("it was read before"));
            }
            value.resolved.resize(value.targets.len(), None);
            if value.targets.len() > value.unseen.len() {
                let first = *next_unseen;
                *next_unseen = first.wrapping_add(value.targets.len().next_power_of_two() as u32);
                value.unseen = first..*next_unseen;
            }
        }
        (self.present, self.is_owned) = (update.present, update.is_owned);
        self.updated_at = self.updated_at.max(update.as_of);
        changed
    }

    /// What to give the field of a part. A link gets nothing here, and is resolved later.
    #[inline(always)]
    fn given<'a>(&'a self, part: usize, net_type: &'a NetType) -> Given<'a> {
        let Some(part) = net_type.bearer(part, self.present) else { return Given::Nothing };
        let (Value { bytes, resolved, unseen, .. }, about) =
            (&self.values[part], &net_type.parts[part]);
        let ids = Ids { first_unseen: unseen.start, ..Ids::of(resolved) };
        match about.form {
            Form::Link(_) => Given::Nothing,
            _ => Given::Bytes(bytes.get(), &about.format, ids),
        }
    }

    #[inline(always)]
    fn write<W: Layout>(&self, changed: Mask, writers: &Writers<W>, world: &mut W) {
        let net_type = &writers.catalog.schema.types[self.net_type];
        let given = |part| self.given(part, net_type);
        writers.write(world, (self.net_type, self.local), [self.present, changed], given);
    }
}

/// A predicted entity is spawned by the forecast, unless it has been already.
fn arrive<W: Layout>(
    (update, sent): (&Update, &[Sent]),
    is_predicted: bool,
    next_unseen: &mut u32,
    writers: &Writers<W>,
    world: &mut W,
) -> Mirrored {
    let (net_type, servers) = (&writers.catalog.schema.types[update.net_type], update.servers);
    let mut entity = Mirrored {
        net_id: update.net_id,
        net_type: update.net_type,
        tag: net_type.tag,
        servers,
        local: servers,
        was_spawned: !is_predicted,
        follows: 0,
        is_alive: !is_predicted,
        is_owned: false,
        is_predicted,
        updated_at: 0,
        present: 0,
        values: vec![Value::default(); net_type.parts.len()],
        tracks: vec![Default::default(); net_type.interpolated.count_ones() as usize],
    };
    let mut changed = entity.merge((update, sent), net_type, next_unseen);
    if !is_predicted {
        if let Some(local) =
            writers.spawn(world, update.net_type, |part| entity.given(part, net_type))
        {
            entity.local = local;
            changed &= !net_type.own;
        }
        entity.write(changed, writers, world);
    }
    entity
}

/// `gone` is sorted.
pub(super) fn resolve_all_links<W: Layout>(
    known: &mut Known,
    gone: &[(usize, RawId)],
    writers: &Writers<W>,
    world: &mut W,
) {
    if writers.catalog.schema.has_links {
        known.net_ids().for_each(|net_id| resolve_links(net_id, known, gone, writers, world));
    }
}

/// Points each link and id of an entity at the entity that its net id names now.
fn resolve_links<W: Layout>(
    net_id: u16,
    known: &mut Known,
    gone: &[(usize, RawId)],
    writers: &Writers<W>,
    world: &mut W,
) {
    let entity = known.at(net_id).filter(|it| it.is_alive && !it.is_predicted);
    let Some(&Mirrored { net_type, local, present, .. }) = entity else { return };
    let (schema, about) = (&writers.catalog.schema, &writers.catalog.schema.types[net_type]);
    let split = |id: Option<AnyId>| Some((schema.table_with(id?.archetype)?, id?.raw));
    for part in parts_in(about.links & present) {
        let Some(value) = known.at(net_id).map(|entity| &entity.values[part]) else { return };
        let ids = value.targets.iter().map(|&it| known.target((it?, value.as_of))?.local_id());
        if ids.clone().eq(value.resolved.iter().copied()) {
            continue;
        }
        let (ids, Some(entity)) = (Vec::from_iter(ids), known.at_mut(net_id)) else { return };
        let before = mem::replace(&mut entity.values[part].resolved, ids);
        let Form::Link(tables) = about.parts[part].form else {
            writers.assign(net_type, part)(world, local, entity.given(part, about));
            continue;
        };
        let member =
            |(table, id)| Some(Given::Link(tables.iter().position(|&it| it == table)?, id));
        let target = split(entity.values[part].resolved[0]).and_then(member);
        // When a target is despawned, the world clears the link and sends its event. A cascading
        // link is cleared here first, so that it does not cascade.
        let breaks =
            target.is_none() && split(before[0]).is_some_and(|it| gone.binary_search(&it).is_ok());
        if !breaks || writers.cascades(net_type, part) {
            writers.assign(net_type, part)(world, local, target.unwrap_or(Given::Nothing));
        }
    }
}

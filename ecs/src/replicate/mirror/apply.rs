//! Writing checked records into a world.

use std::mem;

use super::known::{Known, Mirrored, Value};
use super::read::{Change, Records, Sent, Update, target_in};
use super::writers::{Given, Writers};
use crate::AnyId;
use crate::names::id::RawId;
use crate::replicate::schema::{Form, Mask, NetType, Schema, parts_in};
use crate::replicate::values::Ids;
use crate::replicate::wire::Reader;
use crate::world::{Layout, State};

pub(super) fn apply<W: Layout>(
    records: &Records,
    now: u32,
    known: &mut Known,
    writers: &Writers<W>,
    world: &mut W,
) {
    let mut gone: Vec<_> =
        records.leaves.iter().filter_map(|&net_id| known.remove(net_id, now)).collect();
    for &Change { net_id, part, bytes } in &records.changes {
        let (Some(entity), part) = (known.at_mut(net_id), usize::from(part)) else { continue };
        let value = &mut entity.values[part];
        (value.as_of, entity.updated_at) = (now, now);
        if value.bytes.set(bytes) {
            let format = &writers.schema.types[entity.net_type].parts[part].format;
            let given = Given::Bytes(bytes, format, Ids::of(&[]));
            writers.assign(entity.net_type, part)(world, entity.local, given);
        }
    }
    let mut unseen = known.next_unseen;
    for update in &records.updates {
        let (net_type, values) =
            (&writers.schema.types[update.net_type], records.values_of(update));
        if let Some(entity) = known.at_mut(update.net_id) {
            let changed = entity.merge((update, values), net_type, &mut unseen);
            write(entity, changed, writers, world);
        } else if update.is_arrival {
            // The entity may have left and come back under a new net id, before its departure has
            // arrived.
            let earlier = net_type
                .tag
                .and_then(|archetype| known.net_id_of(AnyId { archetype, raw: update.servers }));
            gone.extend(earlier.and_then(|net_id| known.remove(net_id, now)));
            known.put(arrive((update, values), &mut unseen, writers, world));
        }
    }
    known.next_unseen = unseen;
    gone.sort_unstable();
    if writers.schema.has_links && records.changes.len() + records.updates.len() + gone.len() > 0 {
        known.net_ids().for_each(|net_id| resolve_links(net_id, known, &gone, writers, world));
    }
    if !gone.is_empty() {
        W::state_mut(world).despawn_all(&gone);
        // The client's own links can cascade. The mirror is out of its world now, so it is not told
        // of those deaths.
        let tables = &W::state(world).tables;
        let is_dead = |it: &&Mirrored| {
            it.tag.is_some() && tables[it.net_type].rows.slot_of(it.local).is_none()
        };
        let dead: Vec<_> = known.all().filter(is_dead).map(|it| (it.net_type, it.local)).collect();
        dead.into_iter().for_each(|(table, id)| known.note_death(table, id));
    }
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

    /// What to give a field. A link gets nothing here, and is resolved later.
    #[inline(always)]
    fn given<'a>(&'a self, part: Option<usize>, net_type: &'a NetType) -> Given<'a> {
        let Some(part) = part.filter(|part| self.present >> part & 1 != 0) else {
            return Given::Nothing;
        };
        let (Value { bytes, resolved, unseen, .. }, about) =
            (&self.values[part], &net_type.parts[part]);
        let ids = Ids { first_unseen: unseen.start, ..Ids::of(resolved) };
        match about.form {
            Form::Link(_) => Given::Nothing,
            _ => Given::Bytes(bytes.get(), &about.format, ids),
        }
    }
}

fn arrive<W: Layout>(
    (update, sent): (&Update, &[Sent]),
    next_unseen: &mut u32,
    writers: &Writers<W>,
    world: &mut W,
) -> Mirrored {
    let (net_type, servers) = (&writers.schema.types[update.net_type], update.servers);
    let values = vec![Value::default(); net_type.parts.len()];
    let mut entity = Mirrored {
        net_id: update.net_id,
        net_type: update.net_type,
        tag: net_type.tag,
        servers,
        local: servers,
        is_alive: true,
        is_owned: false,
        updated_at: 0,
        present: 0,
        values,
    };
    let mut changed = entity.merge((update, sent), net_type, next_unseen);
    if let Some(spawn) = writers.spawn[update.net_type] {
        entity.local = spawn(world, &|key| entity.given(net_type.part(None, Some(key)), net_type));
        changed &= !net_type.own;
    }
    write(&entity, changed, writers, world);
    entity
}

#[inline(always)]
fn write<W: Layout>(entity: &Mirrored, mut changed: Mask, writers: &Writers<W>, world: &mut W) {
    let net_type = &writers.schema.types[entity.net_type];
    let turned = changed;
    // Leaving comes first, so that one state can follow another.
    for joins in [false, true].into_iter().filter(|_| turned & net_type.memberships != 0) {
        for set in net_type.sets.iter().filter(|set| {
            turned & set.membership != 0 && (entity.present & set.membership != 0) == joins
        }) {
            let fields = |key| entity.given(net_type.part(Some(set.position), Some(key)), net_type);
            writers.membership(entity.net_type, set)(world, entity.local, joins.then_some(&fields));
            changed &= !(set.membership | set.payload);
        }
    }
    for part in parts_in(changed) {
        writers.assign(entity.net_type, part)(
            world,
            entity.local,
            entity.given(Some(part), net_type),
        );
    }
}

/// Points each link and id of an entity at the entity that its net id names now. `gone` is sorted.
fn resolve_links<W: Layout>(
    net_id: u16,
    known: &mut Known,
    gone: &[(usize, RawId)],
    writers: &Writers<W>,
    world: &mut W,
) {
    let Some(&Mirrored { net_type, local, present, .. }) = known.at(net_id) else { return };
    let (schema, about) = (&writers.schema, &writers.schema.types[net_type]);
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
            writers.assign(net_type, part)(world, local, entity.given(Some(part), about));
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

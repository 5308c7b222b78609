//! Writing checked records into a world.

use std::mem;

use super::known::{Known, Mirrored, Value};
use super::read::{Records, Sent, Update, target_in};
use super::writers::{Given, Writers};
use crate::AnyId;
use crate::names::id::RawId;
use crate::replicate::schema::{Form, Kind, Mask, Schema, parts_in};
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
        records.leaves.iter().filter_map(|&place| known.remove(place, now)).collect();
    let mut unseen = known.next_unseen;
    for update in &records.updates {
        let kind = &writers.schema.kinds[update.kind];
        if let Some(entity) = known.at_mut(update.place) {
            let changed = entity.merge(update, kind, &mut unseen);
            write(entity, changed, writers, world);
        } else if update.is_arrival {
            // It may have left and come back, and word of the leaving is still to come.
            let earlier = kind
                .tag
                .and_then(|archetype| known.place_of(AnyId { archetype, raw: update.servers }));
            gone.extend(earlier.and_then(|place| known.remove(place, now)));
            known.put(arrive(update, &mut unseen, writers, world));
        }
    }
    known.next_unseen = unseen;
    gone.sort_unstable();
    if writers.schema.has_links && records.updates.len() + gone.len() > 0 {
        known.places().for_each(|place| resolve_links(place, known, &gone, writers, world));
    }
    if !gone.is_empty() {
        W::state_mut(world).despawn_all(&gone);
        // The client's own links can cascade, and the mirror is out of its world and not told.
        let tables = &W::state(world).tables;
        let is_dead =
            |it: &&Mirrored| it.tag.is_some() && tables[it.kind].rows.slot_of(it.local).is_none();
        let dead: Vec<_> = known.all().filter(is_dead).map(|it| (it.kind, it.local)).collect();
        dead.into_iter().for_each(|(table, id)| known.note_death(table, id));
    }
}

/// For a world whose entities the mirror knows nothing of. Any may be a copy of one of the server's.
pub(super) fn despawn_replicated<W: Layout>(schema: &Schema, state: &mut State<W>) {
    let tables =
        state.tables.iter().enumerate().filter(|&(kind, _)| schema.kinds[kind].is_replicated);
    let entities = tables.flat_map(|(kind, table)| {
        (0..table.rows.len()).filter_map(move |slot| Some((kind, table.rows.link_id_at(slot)?)))
    });
    state.despawn_all(&Vec::from_iter(entities));
}

impl Mirrored {
    /// Takes over an update's values, and returns the parts that came, went or differ.
    fn merge(&mut self, update: &Update, kind: &Kind, next_unseen: &mut u32) -> Mask {
        let mut changed = self.present ^ update.present;
        parts_in(changed).for_each(|part| self.values[part] = Value::default());
        for &Sent { part, bytes, targets } in &update.values {
            let value = &mut self.values[part];
            // An avatar's small fields overtake a record in fragments.
            if value.as_of > update.as_of {
                continue;
            }
            value.as_of = update.as_of;
            if kind.memberships >> part & 1 == 0 && value.bytes != bytes {
                bytes.clone_into(&mut value.bytes);
                value.resolved.clear();
                changed |= 1 << part;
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

    /// A link is resolved later.
    fn given<'a>(&'a self, part: Option<usize>, kind: &'a Kind) -> Given<'a> {
        let Some(part) = part.filter(|part| self.present >> part & 1 != 0) else {
            return Given::Nothing;
        };
        let (Value { bytes, resolved, unseen, .. }, about) =
            (&self.values[part], &kind.parts[part]);
        let ids = Ids { first_unseen: unseen.start, ..Ids::of(resolved) };
        match about.form {
            Form::Link(_) => Given::Nothing,
            _ => Given::Bytes(bytes, &about.format, ids),
        }
    }
}

fn arrive<W: Layout>(
    update: &Update,
    next_unseen: &mut u32,
    writers: &Writers<W>,
    world: &mut W,
) -> Mirrored {
    let (kind, servers) = (&writers.schema.kinds[update.kind], update.servers);
    let values = vec![Value::default(); kind.parts.len()];
    let mut entity = Mirrored {
        place: update.place,
        kind: update.kind,
        tag: kind.tag,
        servers,
        local: servers,
        is_alive: true,
        is_owned: false,
        updated_at: 0,
        present: 0,
        values,
    };
    let mut changed = entity.merge(update, kind, next_unseen);
    if let Some(spawn) = writers.spawn[update.kind] {
        entity.local = spawn(world, &|key| entity.given(kind.part(None, Some(key)), kind));
        changed &= !kind.own;
    }
    write(&entity, changed, writers, world);
    entity
}

fn write<W: Layout>(entity: &Mirrored, mut changed: Mask, writers: &Writers<W>, world: &mut W) {
    let kind = &writers.schema.kinds[entity.kind];
    let turned = changed;
    // Leaving comes first, so that one state can follow another.
    for joins in [false, true] {
        for set in kind.sets.iter().filter(|set| {
            turned & set.membership != 0 && (entity.present & set.membership != 0) == joins
        }) {
            let fields = |key| entity.given(kind.part(Some(set.position), Some(key)), kind);
            writers.membership(entity.kind, set)(world, entity.local, joins.then_some(&fields));
            changed &= !(set.membership | set.payload);
        }
    }
    for part in parts_in(changed) {
        writers.assign(entity.kind, part)(world, entity.local, entity.given(Some(part), kind));
    }
}

/// Points each link and id of an entity at what its place holds now. `gone` is in order.
fn resolve_links<W: Layout>(
    place: u16,
    known: &mut Known,
    gone: &[(usize, RawId)],
    writers: &Writers<W>,
    world: &mut W,
) {
    let Some(&Mirrored { kind, local, present, .. }) = known.at(place) else { return };
    let (schema, about) = (&writers.schema, &writers.schema.kinds[kind]);
    let split = |id: Option<AnyId>| Some((schema.table_with(id?.archetype)?, id?.raw));
    for part in parts_in(about.links & present) {
        let Some(value) = known.at(place).map(|entity| &entity.values[part]) else { return };
        let ids = value.targets.iter().map(|&it| known.target((it?, value.as_of))?.local_id());
        if ids.clone().eq(value.resolved.iter().copied()) {
            continue;
        }
        let (ids, Some(entity)) = (Vec::from_iter(ids), known.at_mut(place)) else { return };
        let before = mem::replace(&mut entity.values[part].resolved, ids);
        let Form::Link(tables) = about.parts[part].form else {
            writers.assign(kind, part)(world, local, entity.given(Some(part), about));
            continue;
        };
        let member =
            |(table, id)| Some(Given::Link(tables.iter().position(|&it| it == table)?, id));
        let target = split(entity.values[part].resolved[0]).and_then(member);
        // The world breaks a link whose target goes, and says so. But it must not cascade.
        let breaks =
            target.is_none() && split(before[0]).is_some_and(|it| gone.binary_search(&it).is_ok());
        if !breaks || writers.cascades(kind, part) {
            writers.assign(kind, part)(world, local, target.unwrap_or(Given::Nothing));
        }
    }
}

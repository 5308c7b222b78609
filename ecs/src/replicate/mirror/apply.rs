//! Writing checked records into a world.

use super::known::{Known, Mirrored, Value};
use super::read::{Records, Update, link_in};
use super::writers::{Given, Writers};
use crate::AnyId;
use crate::id::RawId;
use crate::replicate::schema::{Form, Kind, Mask, Schema, parts_in};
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
    for update in &records.updates {
        let kind = &writers.schema.kinds[update.kind];
        if let Some(entity) = known.at_mut(update.place) {
            change(entity, update, writers, world);
        } else if update.is_arrival {
            // It may have left and come back, and word of the leaving is still to come.
            let earlier = kind
                .tag
                .and_then(|archetype| known.place_of(AnyId { archetype, raw: update.servers }));
            gone.extend(earlier.and_then(|place| known.remove(place, now)));
            known.put(update.place, arrive(update, writers, world));
        }
    }
    gone.sort_unstable();
    if writers.schema.has_links && records.updates.len() + gone.len() > 0 {
        known.places().for_each(|place| resolve_links(place, known, &gone, writers, world));
    }
    if !gone.is_empty() {
        W::state_mut(world).despawn_all(&gone);
    }
}

/// For a world that was loaded or restored, in which any of them may be one that has left since.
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
    fn merge(&mut self, update: &Update, kind: &Kind) -> Mask {
        let mut changed = self.present ^ update.present;
        parts_in(changed).for_each(|part| self.values[part] = Value::default());
        for &(part, bytes) in &update.values {
            let value = &mut self.values[part];
            if kind.links >> part & 1 != 0 {
                value.target =
                    link_in(&mut Reader(bytes)).ok().flatten().map(|place| (place, update.as_of));
            } else if kind.memberships >> part & 1 == 0 && value.bytes != bytes {
                bytes.clone_into(&mut value.bytes);
                changed |= 1 << part;
            }
        }
        (self.present, self.is_owned, self.updated_at) =
            (update.present, update.is_owned, update.as_of);
        changed
    }

    /// A link is resolved later.
    fn given(&self, part: Option<usize>, kind: &Kind) -> Given<'_> {
        let part = part.filter(|part| (self.present & !kind.links) >> part & 1 != 0);
        part.map_or(Given::Nothing, |part| Given::Bytes(&self.values[part].bytes))
    }
}

fn arrive<W: Layout>(update: &Update, writers: &Writers<W>, world: &mut W) -> Mirrored {
    let (kind, servers) = (&writers.schema.kinds[update.kind], update.servers);
    let values = vec![Value::default(); kind.parts.len()];
    let mut entity = Mirrored {
        kind: update.kind,
        tag: kind.tag,
        servers,
        local: servers,
        is_owned: false,
        updated_at: 0,
        present: 0,
        values,
    };
    let mut changed = entity.merge(update, kind);
    if let Some(spawn) = writers.spawn[update.kind] {
        entity.local = spawn(world, &|key| entity.given(kind.part(None, Some(key)), kind));
        changed &= !kind.own;
    }
    write(&entity, changed, writers, world);
    entity
}

fn change<W: Layout>(entity: &mut Mirrored, update: &Update, writers: &Writers<W>, world: &mut W) {
    let changed = entity.merge(update, &writers.schema.kinds[update.kind]);
    write(entity, changed, writers, world);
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

/// Points each link of an entity at what its place holds now. `gone` is in order.
fn resolve_links<W: Layout>(
    place: u16,
    known: &mut Known,
    gone: &[(usize, RawId)],
    writers: &Writers<W>,
    world: &mut W,
) {
    let Some(&Mirrored { kind, local, present, .. }) = known.at(place) else { return };
    let about = &writers.schema.kinds[kind];
    for part in parts_in(about.links & present) {
        let (Form::Link(tables), Some(entity)) = (about.parts[part].form, known.at(place)) else {
            continue;
        };
        let Value { target, resolved, .. } = entity.values[part];
        let target = target
            .and_then(|it| known.target(it))
            .filter(|it| tables.contains(&it.kind))
            .map(|it| (it.kind, it.local));
        if target == resolved {
            continue;
        }
        known.at_mut(place).into_iter().for_each(|it| it.values[part].resolved = target);
        // The world breaks a link whose target goes, and says so. But it must not cascade.
        let breaks = target.is_none() && resolved.is_some_and(|it| gone.binary_search(&it).is_ok());
        if !breaks || writers.cascades(kind, part) {
            let member =
                |(table, id)| Some(Given::Link(tables.iter().position(|&it| it == table)?, id));
            writers.assign(kind, part)(
                world,
                local,
                target.and_then(member).unwrap_or(Given::Nothing),
            );
        }
    }
}

//! The systems. None depends on an id or on the order of rows, and all searches come before any
//! move, so the result is the same however the map is cut.

use ecs::prelude::*;
use ecs::spatial::{Hits, Near, Search, ViewScratch};

use super::{Creature, Edge, Everyone, Ghost, Key, News, Scout, Steppe, hash};

/// How far a scout sees. No search goes farther.
pub const SIGHT: i32 = 128;
const SCENT: i32 = 48;
pub(super) const MAX_SPEED: i32 = 8;
const BIRTH_ENERGY: i32 = 300;

/// One tick.
pub fn tick() -> Workload<Steppe> {
    workload![watch, meet, walk, succeed]
}

#[system]
fn watch(
    mut scouts: query!(Creature { pos }, Scout { mut viewer, mut news, mut diary }),
    others: query!(Creature | Ghost { key, pos }),
    everyone: Near<Everyone>,
    mut scratch: Scratch<ViewScratch<Key, i32>>,
) {
    let other = |slot| others.get(slot).expect("the grid is never stale");
    let everyone = everyone.keyed_by(|_, slot| *other(slot).0);
    scouts.for_each(|(pos, viewer, news, diary)| {
        let view = viewer.update(&everyone, pos, SIGHT, &mut scratch);
        news.clear();
        news.extend(view.entered().map(|hit| News::Enter(hit.id)));
        news.extend(view.left().iter().copied().map(News::Leave));
        news.extend(view.updated().map(|hit| News::Update(hit.id, *other(hit.slot).1)));
        news.sort_unstable();
        *diary = news.iter().fold(*diary, |diary, news| news.add_to(diary));
    });
}

/// Each takes energy from the weaker around it and gives to the stronger, and turns by the nearest.
#[system]
fn meet(
    mut creatures: query!(Creature { key, pos, mut vel, energy, mut gain }),
    others: query!(Creature | Ghost { key, pos, energy }),
    everyone: Near<Everyone>,
    mut hits: Scratch<Hits<i32>>,
) {
    let other = |slot| others.get(slot).expect("the grid is never stale");
    let everyone = everyone.keyed_by(|_, slot| *other(slot).0);
    creatures.for_each(|(key, pos, vel, energy, gain)| {
        let lead_over = |slot| (energy - other(slot).2).signum();
        let around = everyone.gather(pos, SCENT, &mut hits);
        *gain = around.map(|hit| lead_over(hit.slot)).sum();

        if let Some(nearest) = everyone.nearest_where(pos, SCENT, |hit| hit.id != *key) {
            for axis in 0..2 {
                let towards = (other(nearest.slot).1[axis] - pos[axis]).signum();
                let turned = vel[axis] + towards * lead_over(nearest.slot);
                vel[axis] = turned.clamp(-MAX_SPEED, MAX_SPEED);
            }
        }
    });
}

#[system]
fn walk(mut creatures: query!(Creature { mut pos, mut vel, mut energy, gain }), edge: Res<Edge>) {
    creatures.for_each(|(pos, vel, energy, gain)| {
        *energy = (*energy + gain - 1).clamp(0, 2 * BIRTH_ENERGY);
        for axis in 0..2 {
            if !(0..edge.0[axis]).contains(&(pos[axis] + vel[axis])) {
                vel[axis] = -vel[axis];
            }
            pos[axis] += vel[axis];
        }
    });
}

/// One that is spent dies, and its heir starts from that spot.
#[system]
fn succeed(
    mortals: query!(Creature { @slot, key, pos, energy }, without Scout),
    mut deaths: Despawner<Creature>,
    mut births: Spawner<Creature>,
) {
    for (slot, key, pos, energy) in &mortals {
        if *energy == 0 {
            deaths.despawn(slot);
            births.spawn(newborn(key.heir(), *pos));
        }
    }
}

pub(super) fn newborn(key: Key, pos: [i32; 2]) -> Creature {
    let draw = |nth, below: i32| (hash(key.0, nth) % below as u64) as i32;
    let vel = [0, 1].map(|axis| draw(axis, 2 * MAX_SPEED + 1) - MAX_SPEED);
    Creature { key, pos, vel, energy: 1 + draw(2, BIRTH_ENERGY), gain: 0 }
}

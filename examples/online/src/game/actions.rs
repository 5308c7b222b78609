//! What a player does. The server runs these systems, and a client predicts with them.
//!
//! A client can send any vector, even a NaN, so only the direction of each counts.

use ecs::prelude::*;
use ecs::replicate::Rewind;

use super::schema::*;
use super::worlds::Game;

const WALK_SPEED: f32 = 0.3;
const RIFLE_COOLDOWN: u8 = 3;
const GRENADE_COOLDOWN: u8 = 30;
const GRENADE_SPEED: f32 = 0.8;
const GRENADE_DRAG: f32 = 0.92;
const FUSE: u8 = 20;

/// A shot comes before the step, so that it starts where the player stood to aim.
pub fn all() -> Workload<Game> {
    workload![cool_down, shoot, throw, walk, open_door, fly]
}

#[system]
fn cool_down(player: each!(Player { mut rifle_cooldown, mut grenade_cooldown })) {
    *player.rifle_cooldown = player.rifle_cooldown.saturating_sub(1);
    *player.grenade_cooldown = player.grenade_cooldown.saturating_sub(1);
}

/// It compares no rooms, since `Rewind` finds only what the shooter was shown.
#[system]
fn shoot(
    player: each!(Player { @id, pos, controls, mut rifle_cooldown }),
    past: Rewind<Map>,
    mut shots: EventWriter<Shot>,
) {
    let Some(aim) = player.controls.shoot.filter(|_| *player.rifle_cooldown == 0) else { return };
    *player.rifle_cooldown = RIFLE_COOLDOWN;
    let end = *player.pos + aim.normalize_or_zero() * RIFLE_RANGE;
    let first = past.first_along(player.id, player.pos, end, BODY_RADIUS, |hit| {
        hit.id != player.id.into() && hit.id.downcast::<Grenade>().is_none()
    });
    shots.send(Shot { shooter: player.id, aim, victim: first.map(|(hit, _)| hit.id) });
}

#[system]
fn throw(
    player: each!(Player { @id, pos, room, controls, mut grenade_cooldown }),
    mut grenades: Spawner<Grenade>,
) {
    let Some(aim) = player.controls.throw.filter(|_| *player.grenade_cooldown == 0) else { return };
    *player.grenade_cooldown = GRENADE_COOLDOWN;
    grenades.spawn(Grenade {
        pos: *player.pos,
        room: *player.room,
        vel: aim.normalize_or_zero() * GRENADE_SPEED,
        fuse: FUSE,
        thrower: Some(player.id),
    });
}

#[system]
fn walk(player: each!(Player { mut pos, controls })) {
    *player.pos = inside_walls(*player.pos + player.controls.walk.normalize_or_zero() * WALK_SPEED);
}

#[system]
fn open_door(player: each!(Player { pos, mut room, controls })) {
    if player.controls.opens_door && player.pos.distance(DOOR) <= DOOR_REACH {
        *player.room = (*player.room + 1) % ROOMS;
    }
}

#[system]
fn fly(
    grenade: each!(Grenade { @id, mut pos, room, mut vel, mut fuse, thrower }),
    players: query!(Player),
    mut spent: Despawner<Grenade>,
    mut blasts: EventWriter<Blast>,
) {
    *grenade.pos = inside_walls(*grenade.pos + *grenade.vel);
    *grenade.vel *= GRENADE_DRAG;
    *grenade.fuse = grenade.fuse.saturating_sub(1);
    if *grenade.fuse == 0 {
        spent.despawn(grenade.id);
        let thrower = players.id_of(grenade.thrower);
        blasts.send(Blast { thrower, pos: *grenade.pos, room: *grenade.room });
    }
}

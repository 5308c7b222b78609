//! Monsters wander until they are killed, and others take their place.

use ecs::prelude::*;
use ecs::sim::Dice;
use examples::support::unit_square;

use super::schema::*;

const HP: u8 = 30;
const SPEED: f32 = 0.25;
const TURN_CHANCE: f64 = 0.1;

#[system]
pub fn wander(monster: each!(Monster { mut pos, mut vel }), mut dice: Dice) {
    if dice.chance(TURN_CHANCE) {
        *monster.vel = any_direction(&mut dice) * SPEED;
    }
    *monster.pos = inside_walls(*monster.pos + *monster.vel);
}

#[system]
pub fn bury(monster: each!(Monster { @id, hp }), mut dead: Despawner<Monster>) {
    if *monster.hp == 0 {
        dead.despawn(monster.id);
    }
}

#[system]
pub fn respawn(
    living: query!(Monster),
    mut monsters: Spawner<Monster>,
    wanted: Config<usize>,
    mut dice: Dice,
) {
    for _ in living.len()..*wanted {
        let (pos, vel) = (unit_square(&mut dice) * SIDE, any_direction(&mut dice) * SPEED);
        monsters.spawn(Monster { pos, room: dice.range(0..ROOMS), hp: HP, vel });
    }
}

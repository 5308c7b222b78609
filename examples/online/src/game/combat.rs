//! What shots and blasts do. Only the server decides that.

use ecs::prelude::*;
use ecs::spatial::{Near, Search};

use super::schema::*;

const RIFLE_DAMAGE: u8 = 10;
const BLAST_DAMAGE: u8 = 30;
const BLAST_RADIUS: f32 = 4.0;

/// Returns whether that was the last blow.
fn wound(hp: &mut u8, damage: u8) -> bool {
    let was_alive = *hp > 0;
    *hp = hp.saturating_sub(damage);
    was_alive && *hp == 0
}

#[system]
pub fn land_shots(
    mut shots: EventReader<Shot>,
    mut bodies: query!(Player | Monster { mut hp }),
    mut scores: query!(Player { mut score }),
) {
    for shot in shots.read() {
        if shot.victim.and_then(|id| bodies.get_mut(id)).is_some_and(|hp| wound(hp, RIFLE_DAMAGE))
            && let Some(score) = scores.get_mut(shot.shooter)
        {
            *score += 1;
        }
    }
}

#[system]
pub fn land_blasts(
    mut blasts: EventReader<Blast>,
    map: Near<Map>,
    mut monsters: query!(Monster { room, mut hp }),
    mut scores: query!(Player { mut score }),
) {
    for blast in blasts.read() {
        for hit in map.within(blast.pos, BLAST_RADIUS) {
            let monster = monsters.get_mut(hit.id).filter(|(room, _)| **room == blast.room);
            if monster.is_some_and(|(_, hp)| wound(hp, BLAST_DAMAGE))
                && let Some(score) = scores.get_mut(blast.thrower)
            {
                *score += 1;
            }
        }
    }
}

/// A player who falls gets up on the spot, with half the score.
#[system]
pub fn revive(player: each!(Player { mut hp, mut score })) {
    if *player.hp == 0 {
        (*player.hp, *player.score) = (PLAYER_HP, *player.score / 2);
    }
}

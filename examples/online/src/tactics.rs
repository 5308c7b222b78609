//! How a bot plays. It goes by what it draws, as a person would.

use ecs::prelude::*;
use ecs::sim::Dice;
use glam::Vec2;

use crate::game::schema::*;

/// The chances in a tick.
const TURN: f64 = 0.15;
const SEEK_DOOR: f64 = 0.02;
const THROW: f64 = 0.1;
const CHAT: f64 = 0.25;
/// How far beside its target a bot may aim. Half of that is still a hit.
const AIM_ERROR: f32 = 2.0 * BODY_RADIUS;

pub struct Tactics {
    dice: Dice,
    heading: Vec2,
    seeks_door: bool,
    lines_said: u32,
}

impl Tactics {
    pub fn new(mut dice: Dice) -> Self {
        let (heading, seeks_door) = (any_direction(&mut dice), dice.chance(0.5));
        Self { dice, heading, seeks_door, lines_said: 0 }
    }

    pub fn controls(&mut self, me: &Row<Player>, bodies: &[(AnyId, Vec2)]) -> Controls {
        if self.dice.chance(TURN) {
            self.heading = any_direction(&mut self.dice);
        }
        let opens_door = self.seeks_door && me.pos.distance(DOOR) <= DOOR_REACH;
        self.seeks_door = !opens_door && (self.seeks_door || self.dice.chance(SEEK_DOOR));
        let aim = self.aim(*me.pos, bodies);
        Controls {
            walk: if self.seeks_door { DOOR - *me.pos } else { self.heading },
            // A cooldown of one ends in the tick of this input.
            shoot: (*me.rifle_cooldown <= 1).then_some(aim),
            throw: (*me.grenade_cooldown <= 1 && self.dice.chance(THROW)).then_some(aim),
            opens_door,
        }
    }

    fn aim(&mut self, from: Vec2, bodies: &[(AnyId, Vec2)]) -> Vec2 {
        let ways = bodies.iter().map(|&(_, pos)| pos - from);
        let target =
            self.dice.choose(ways.filter(|way| (0.1..RIFLE_RANGE).contains(&way.length())));
        let way = target.unwrap_or_else(|| any_direction(&mut self.dice));
        way + way.normalize().perp() * self.dice.range(-AIM_ERROR..AIM_ERROR)
    }

    /// A bot has nothing better to say than to count.
    pub fn remark(&mut self) -> Option<Say> {
        self.dice.chance(CHAT).then(|| {
            self.lines_said += 1;
            Say((self.lines_said - 1).to_string())
        })
    }
}

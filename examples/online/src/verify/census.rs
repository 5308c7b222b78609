//! What a mirror holds, and by brute force what it should.

use std::collections::BTreeMap;

use ecs::prelude::*;
use ecs::replicate::{Mirror, Server};
use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::game::schema::*;
use crate::game::worlds::{Game, MARGIN, MAX_KNOWN, Screen, VIEW_RADIUS};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Facts {
    pos: Vec2,
    room: u8,
    hp: u8,
    score: u32,
    thrower: Option<AnyId>,
    /// For the owner alone: a player's cooldowns or a grenade's fuse, and a grenade's velocity.
    timers: [u8; 2],
    vel: Vec2,
}

/// Its ids are the server's.
#[derive(Serialize, Deserialize)]
pub struct Census {
    round: Round,
    entities: BTreeMap<AnyId, Facts>,
}

macro_rules! facts_of {
    ($world:ident) => {{
        let mut all = BTreeMap::<AnyId, _>::new();
        let players = $world.query::<query!(Player { @id, pos, room, hp, score, rifle_cooldown, grenade_cooldown })>();
        for (id, &pos, &room, &hp, &score, &rifle, &grenade) in &players {
            all.insert(id.into(), Facts { pos, room, hp, score, timers: [rifle, grenade], ..Facts::default() });
        }
        for (id, &pos, &room, &hp) in &$world.query::<query!(Monster { @id, pos, room, hp })>() {
            all.insert(id.into(), Facts { pos, room, hp, ..Facts::default() });
        }
        for (id, &pos, &room, &vel, &fuse, thrower) in &$world.query::<query!(Grenade { @id, pos, room, vel, fuse, thrower })>() {
            let thrower = players.id_of(thrower).map(AnyId::from);
            all.insert(id.into(), Facts { pos, room, thrower, timers: [fuse, 0], vel, ..Facts::default() });
        }
        all
    }};
}

impl Census {
    pub fn of(screen: &Screen) -> Self {
        let servers = |id| screen.resource::<Mirror>().server_id(id).unwrap_or(id);
        let entities = facts_of!(screen)
            .into_iter()
            .map(|(id, it)| (servers(id), Facts { thrower: it.thrower.map(servers), ..it }));
        Self { round: *screen.resource(), entities: entities.collect() }
    }

    /// What is in the margin depends on the past, so the server says which of that is in view.
    pub fn expected(game: &Game, client: u64) -> Result<Self, String> {
        let (all, server) = (facts_of!(game), game.resource::<Server>());
        let me = server.avatar(client).ok_or("there is no player")?;
        let is_own = |id: &AnyId| *id == me || all[id].thrower == Some(me);
        let distance = |id: &AnyId| all[id].pos.distance(all[&me].pos);
        let is_near = |id: &AnyId| {
            all[id].room == all[&me].room && distance(id) <= VIEW_RADIUS + MARGIN + STEP
        };
        let (mut view, unseen): (Vec<_>, Vec<_>) =
            all.keys().copied().filter(is_near).partition(|&id| server.sees(client, id));
        let farthest = view.iter().filter(|id| !is_own(id)).map(distance).fold(0.0, f32::max);
        let reach = match view.len() {
            MAX_KNOWN.. => farthest * VIEW_RADIUS / (VIEW_RADIUS + MARGIN),
            _ => VIEW_RADIUS,
        };
        if let Some(id) = unseen.iter().find(|id| distance(id) < reach - STEP) {
            return Err(format!("{id:?} is near, and not in view"));
        }
        view.extend(all.keys().copied().filter(is_own));
        let as_others_see = |it: Facts| Facts {
            pos: it.pos.map(|axis| (axis / STEP).round_ties_even() * STEP),
            thrower: it.thrower.filter(|id| view.contains(id)),
            timers: [0; 2],
            vel: Vec2::ZERO,
            ..it
        };
        let mirrored =
            |id: &AnyId| (*id, if is_own(id) { all[id] } else { as_others_see(all[id]) });
        Ok(Self { round: *game.resource(), entities: view.iter().map(mirrored).collect() })
    }

    /// The number of entities, if the two are the same.
    pub fn compare(&self, expected: &Self) -> Result<usize, String> {
        let mut ids = self.entities.keys().chain(expected.entities.keys());
        match ids.find(|id| self.entities.get(id) != expected.entities.get(id)) {
            Some(id) => Err(format!(
                "{id:?} is {:?}, and not {:?}",
                self.entities.get(id),
                expected.entities.get(id)
            )),
            None if self.round != expected.round => Err(format!("the round is {:?}", self.round)),
            None => Ok(self.entities.len()),
        }
    }
}

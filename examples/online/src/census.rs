//! For `--verify`: what a mirror holds, and by brute force what it should.

use std::collections::BTreeMap;

use ecs::prelude::*;
use ecs::replicate::Mirror;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::schema::*;
use crate::world::{Arena, MAX_KNOWN, Screen, VIEW_RADIUS, is_hidden};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Facts {
    pos: Vec2,
    hp: u16,
    team: u8,
    account: u32,
    /// A fighter's target, or a guild's liege.
    link: Option<AnyId>,
    is_idle: bool,
    chases_since: Option<u64>,
    flees: bool,
    burns: bool,
    renown: u32,
}

/// Its ids are the server's.
#[derive(Serialize, Deserialize)]
pub struct Census {
    damage: u16,
    entities: BTreeMap<AnyId, Facts>,
}

macro_rules! facts_of {
    ($world:ident) => {{
        let (mut all, fighters) = (BTreeMap::new(), $world.query::<query!(Fighter { @id, pos, hp, team, target })>());
        for (id, &pos, &hp, &team, target) in &fighters {
            let (link, id) = (fighters.id_of(target).map(AnyId::from), AnyId::from(id));
            let facts = Facts {
                account: id.downcast::<Player>().and_then(|id| $world.get(id)).map_or(0, |row| *row.account),
                is_idle: $world.is_subscribed::<Idle>(id),
                chases_since: $world.payload::<Chasing>(id).map(|chase| *chase.since),
                flees: $world.is_subscribed::<Fleeing>(id),
                burns: $world.is_subscribed::<Burning>(id),
                ..Facts { pos, hp, team, link, ..Facts::default() }
            };
            all.insert(id, facts);
        }
        for (id, liege, &renown) in &$world.query::<query!(Guild { @id, liege, renown })>() {
            let link = liege.and_then(|slot| $world.id_of(slot)).map(AnyId::from);
            all.insert(id.into(), Facts { link, renown, ..Facts::default() });
        }
        all
    }};
}

impl Census {
    pub fn of(screen: &Screen) -> Self {
        let servers = |id| screen.resource::<Mirror>().server_id(id).unwrap_or(id);
        let entities = facts_of!(screen)
            .into_iter()
            .map(|(id, it)| (servers(id), Facts { link: it.link.map(servers), ..it }));
        Self { damage: screen.resource::<Rules>().damage, entities: entities.collect() }
    }

    /// What the client that plays a living `player` should have.
    pub fn expected(arena: &Arena, connection: u64, player: Id<Player>) -> Self {
        let (all, own) = (facts_of!(arena), AnyId::from(player));
        let (guilds, fighters): (Vec<AnyId>, Vec<_>) =
            all.keys().partition(|id| id.downcast::<Guild>().is_some());
        let distance_sq = |id: &AnyId| all[id].pos.distance_squared(all[&own].pos);
        let is_near = |id: &AnyId| distance_sq(id) <= VIEW_RADIUS * VIEW_RADIUS;
        let mut view = Vec::from_iter(fighters.into_iter().filter(is_near));
        view.retain(|&id| id == own || !is_hidden(arena, connection, id));
        view.sort_by(|a, b| distance_sq(a).total_cmp(&distance_sq(b)));
        view.truncate(MAX_KNOWN);
        view.extend(guilds.into_iter().chain([own]));
        let mirrored = |&id: &AnyId| {
            let Facts { pos, account, link, .. } = all[&id];
            let pos = pos.map(|axis| (axis / STEP).round_ties_even() * STEP);
            let (account, link) =
                (if id == own { account } else { 0 }, link.filter(|it| view.contains(it)));
            (id, Facts { pos, account, link, ..all[&id] })
        };
        Self {
            damage: arena.resource::<Rules>().damage,
            entities: view.iter().map(mirrored).collect(),
        }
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
            None if self.damage != expected.damage => Err("the rules differ".to_owned()),
            None => Ok(self.entities.len()),
        }
    }
}

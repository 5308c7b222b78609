//! For `--verify`: what a mirror holds, and by brute force what it should.

use std::collections::BTreeMap;

use ecs::prelude::*;
use ecs::replicate::{Mirror, Server};
use examples::arena::schema::*;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use crate::world::{Arena, MARGIN, MAX_KNOWN, Screen, VIEW_RADIUS, is_hidden};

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

    /// What the client that plays a living `player` should have. What is in the margin depends on
    /// the past, so the server says which of that is in view.
    pub fn expected(arena: &Arena, connection: u64, player: Id<Player>) -> Result<Self, String> {
        let (all, own) = (facts_of!(arena), AnyId::from(player));
        let (guilds, mut fighters): (Vec<AnyId>, Vec<_>) =
            all.keys().partition(|id| id.downcast::<Guild>().is_some());
        let distance = |id: &AnyId| all[id].pos.distance(all[&own].pos);
        fighters.retain(|id| *id == own || !is_hidden(arena, connection, *id));
        fighters.retain(|id| distance(id) <= VIEW_RADIUS + MARGIN + STEP);
        let (mut view, unseen): (Vec<_>, Vec<_>) =
            fighters.into_iter().partition(|&id| arena.resource::<Server>().sees(connection, id));
        let farthest = view.iter().map(distance).fold(0.0, f32::max);
        let reach = match view.len() {
            MAX_KNOWN => farthest * VIEW_RADIUS / (VIEW_RADIUS + MARGIN),
            _ => VIEW_RADIUS,
        };
        if let Some(id) = unseen.iter().find(|id| distance(id) < reach - STEP) {
            return Err(format!("{id:?} is near, and not in view"));
        }
        view.extend(guilds.into_iter().chain([own]));
        let mirrored = |&id: &AnyId| {
            let Facts { pos, account, link, .. } = all[&id];
            let pos = pos.map(|axis| (axis / STEP).round_ties_even() * STEP);
            let (account, link) =
                (if id == own { account } else { 0 }, link.filter(|it| view.contains(it)));
            (id, Facts { pos, account, link, ..all[&id] })
        };
        Ok(Self {
            damage: arena.resource::<Rules>().damage,
            entities: view.iter().map(mirrored).collect(),
        })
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

//! What a client should have, by brute force.

use std::collections::{BTreeMap, BTreeSet};

use ecs::prelude::*;
use ecs::replicate::Mirror;

use crate::game::*;

/// All that is replicated of any kind of entity.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    pub pos: Option<[f32; 2]>,
    pub hp: u16,
    pub name: Mark,
    pub purse: Mark,
    pub diary: Vec<u8>,
    pub link: Option<AnyId>,
    pub mode: Option<Mode>,
    pub is_famous: bool,
    pub quest: Option<Mark>,
}

pub type Census = BTreeMap<AnyId, Facts>;

macro_rules! census {
    ($world:ident) => {{
        let mut all = Census::new();
        for id in &$world.query::<query!(Player { @id })>() {
            let row = $world.get(id).unwrap();
            let facts = Facts {
                pos: Some(*row.pos),
                hp: *row.hp,
                name: *row.name,
                purse: *row.purse,
                diary: row.diary.to_vec(),
                link: row.target.map(AnyId::from),
                mode: $world.state_of(id),
                is_famous: $world.is_subscribed::<Famous>(id),
                quest: $world.payload::<Quest>(id).map(|it| *it.goal),
            };
            all.insert(id.into(), facts);
        }
        for (id, &pos, &name, master, is_famous) in &$world.query::<query!(Npc { @id, pos, name, master }, maybe Famous)>() {
            let link = master.and_then(|slot| $world.id_of(slot)).map(AnyId::from);
            all.insert(id.into(), Facts { pos: Some(pos), name, link, is_famous, ..Facts::default() });
        }
        for (id, &name) in &$world.query::<query!(Item { @id, name })>() {
            all.insert(id.into(), Facts { name, ..Facts::default() });
        }
        for (id, &name, leader) in &$world.query::<query!(Guild { @id, name, leader })>() {
            let link = leader.and_then(|slot| $world.id_of(slot)).map(AnyId::from);
            all.insert(id.into(), Facts { name, link, ..Facts::default() });
        }
        all
    }};
}

pub fn of_server(game: &Game) -> Census {
    census!(game)
}

/// Under the server's ids.
pub fn of_mirror(screen: &Screen) -> Census {
    let servers = |id| screen.resource::<Mirror>().server_id(id).expect("it came from the server");
    census!(screen)
        .into_iter()
        .map(|(id, facts)| (servers(id), Facts { link: facts.link.map(servers), ..facts }))
        .collect()
}

impl Facts {
    /// What is left of them in a mirror.
    pub fn as_mirrored(&self, is_owned: bool, has: impl Fn(AnyId) -> bool) -> Self {
        let rounded = |axis: f32| (axis / STEP).round_ties_even() * STEP;
        Self {
            pos: self.pos.map(|pos| pos.map(rounded)),
            purse: if is_owned { self.purse } else { Mark::default() },
            quest: self.quest.filter(|_| is_owned),
            link: self.link.filter(|&target| has(target)),
            mode: self.mode.map(|mode| match mode {
                Mode::Chasing { since, .. } => Mode::Chasing { since, patience: 7 },
                Mode::Idle => mode,
            }),
            ..self.clone()
        }
    }
}

/// Where one client looks from, and what it owns.
#[derive(Clone, Default)]
pub struct Outlook {
    pub client: u64,
    pub centre: Option<[f32; 2]>,
    pub owned: BTreeSet<AnyId>,
}

impl Outlook {
    /// What it knows wherever that is, and what is within the radius, nearest first.
    pub fn candidates(
        &self,
        game: &Game,
        all: &Census,
        radius: f32,
    ) -> (BTreeSet<AnyId>, Vec<AnyId>) {
        let is_shown = |id: AnyId| self.owned.contains(&id) || !is_hidden(game, self.client, id);
        let is_pinned = |id: AnyId| {
            self.owned.contains(&id) || id.downcast::<Guild>().is_some() || all[&id].is_famous
        };
        let distance_sq = |id: AnyId| {
            let [x, y] = game.resource::<Map>().layout().offset(self.centre?, all[&id].pos?);
            Some(x * x + y * y).filter(|&it| it <= radius * radius)
        };
        let shown = || all.keys().copied().filter(|&id| is_shown(id));
        let mut near: Vec<_> = shown().filter_map(|id| Some((distance_sq(id)?, id))).collect();
        near.sort_by(|a, b| a.partial_cmp(b).unwrap());
        (shown().filter(|&id| is_pinned(id)).collect(), near.into_iter().map(|it| it.1).collect())
    }
}

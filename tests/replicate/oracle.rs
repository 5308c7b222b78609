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
    pub gear: Gear,
    pub link: Option<AnyId>,
    pub friends: Vec<Option<AnyId>>,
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
                gear: row.gear.clone(),
                friends: row.friends.iter().map(|&it| Some(it.into())).collect(),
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
    let translated = |facts: Facts| {
        let friend = |id: &Option<AnyId>| id.filter(|&id| screen.contains(id)).map(servers);
        let friends = facts.friends.iter().map(friend).collect();
        Facts { link: facts.link.map(servers), friends, ..facts }
    };
    census!(screen).into_iter().map(|(id, facts)| (servers(id), translated(facts))).collect()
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
            friends: self.friends.iter().map(|it| it.filter(|&target| has(target))).collect(),
            mode: self.mode.map(|mode| match mode {
                Mode::Chasing { since, .. } => Mode::Chasing { since, patience: 7 },
                Mode::Idle => mode,
            }),
            ..self.clone()
        }
    }
}

/// An entity that a client owns or follows, and how many saves came before that.
pub type Grant = (AnyId, u32);

/// Where one client looks from, and what it owns.
#[derive(Clone, Default)]
pub struct Outlook {
    pub client: u64,
    pub centre: Option<[f32; 2]>,
    pub follows: Option<Grant>,
    pub owned: BTreeMap<AnyId, u32>,
}

impl Outlook {
    /// What it knows wherever that is, and the distance of all that it may know otherwise.
    pub fn candidates(&self, game: &Game, all: &Census) -> (BTreeSet<AnyId>, BTreeMap<AnyId, f32>) {
        let owns = |id| self.owned.contains_key(&id);
        let is_pinned = |id| owns(id) || id.downcast::<Guild>().is_some() || all[&id].is_famous;
        let distance = |id: AnyId| {
            let [x, y] = game.resource::<Map>().layout().offset(self.centre?, all[&id].pos?);
            Some((id, x.hypot(y))).filter(|it| it.1 <= OUTER_RADIUS * 1.001)
        };
        let shown =
            || all.keys().copied().filter(|&id| owns(id) || !is_hidden(game, self.client, id));
        (shown().filter(|&id| is_pinned(id)).collect(), shown().filter_map(distance).collect())
    }

    /// A view at rest lacks nothing within the radius, unless it is full of entities that are no
    /// more than the margin's share farther.
    pub fn check_view(&self, game: &Game, all: &Census, view: &BTreeSet<AnyId>, max_known: usize) {
        let (pinned, near) = self.candidates(game, all);
        assert!(pinned.is_subset(view));
        let lacking = near.iter().filter(|it| !view.contains(it.0)).map(|it| *it.1);
        let nearest = lacking.fold(f32::INFINITY, f32::min);
        if nearest < RADIUS * 0.999 {
            let limit = nearest * OUTER_RADIUS / RADIUS * 1.001;
            assert!(view.difference(&pinned).all(|id| near[id] <= limit));
            assert!(
                view.iter().filter(|id| near.get(id).is_some_and(|&it| it <= limit)).count()
                    >= max_known
            );
        }
    }
}

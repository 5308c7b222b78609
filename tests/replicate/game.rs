//! A game that uses every way of marking, with a client world that lists things differently.

use std::collections::HashMap;

use ecs::family;
use ecs::prelude::*;
use ecs::replicate::{Mirror, Replicate, Server};
use ecs::spatial::{Grid, GridLayout, grid};
use serde::{Deserialize, Serialize};

pub const STEP: f32 = 0.0625;
pub const SIDE: f32 = 100.0;
pub const RADIUS: f32 = 30.0;
/// With the default margin.
pub const OUTER_RADIUS: f32 = RADIUS * 17.0 / 16.0;

/// Bytes that can be looked for in a packet.
pub type Mark = [u8; 8];

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Grip {
    #[default]
    Loose,
    #[serde(skip)]
    Unsendable,
    Firm,
    Desperate,
}

/// It has what a format can get wrong if it goes by positions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gear {
    #[serde(default, skip_serializing_if = "HashMap::is_empty")]
    pub pouch: HashMap<u8, u8>,
    pub grip: Grip,
}

#[derive(Archetype, Clone, Default)]
#[ecs(replicate(priority = 4))]
pub struct Player {
    #[ecs(replicate(step = STEP), tracked)]
    pub pos: [f32; 2],
    #[ecs(replicate, tracked)]
    pub hp: u16,
    #[ecs(replicate)]
    pub name: Mark,
    #[ecs(replicate(owner))]
    #[ecs(replicate)]
    pub purse: Mark,
    #[ecs(replicate)]
    pub gear: Gear,
    #[ecs(replicate)]
    pub friends: Vec<Body>,
    #[ecs(link(index), replicate)]
    pub target: Option<Body>,
    #[ecs(replicate, stable)]
    pub diary: Vec<u8>,
    pub plan: Mark,
}

#[derive(Archetype, Clone, Default)]
pub struct Npc {
    #[ecs(replicate(step = STEP))]
    pub pos: [f32; 2],
    #[ecs(replicate)]
    pub name: Mark,
    #[ecs(link(cascade), replicate)]
    pub master: Option<Id<Player>>,
}

/// It is in the grid, and is not replicated.
#[derive(Archetype)]
pub struct Trap {
    pub pos: [f32; 2],
}

#[derive(Archetype)]
#[ecs(replicate(owner))]
pub struct Item {
    #[ecs(replicate)]
    pub name: Mark,
}

#[derive(Archetype)]
#[ecs(replicate(always))]
pub struct Guild {
    #[ecs(replicate)]
    pub name: Mark,
    #[ecs(link, replicate)]
    pub leader: Option<Id<Player>>,
}

family! { pub enum Body { Player, Npc, Trap } }

subscription! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[ecs(replicate)]
    pub enum Mode {
        Idle,
        Chasing { #[ecs(replicate)] since: u32, #[ecs(default = 7)] patience: u8 },
    }

    #[ecs(replicate(always))]
    pub struct Famous;

    pub struct Quest { #[ecs(replicate(owner))] pub goal: Mark }

    pub struct Stealthy;
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Weather {
    #[default]
    Clear,
    Rain {
        litres: u32,
    },
}

pub type Map = grid!(Body { pos });

world! {
    pub struct Game {
        archetypes: [Player(enum Mode, Famous, Quest, Stealthy), Npc(Famous, Stealthy), Trap, Item, Guild],
        groups: [Player: Famous],
        resources: { map: Map, #[ecs(replicate)] weather: Weather, #[ecs(transient)] server: Server },
    }
}

world! {
    pub struct Screen {
        archetypes: [Guild, Item, Trap, Npc(Famous), Player(Quest, Famous, enum Mode)],
        resources: { #[ecs(transient)] mirror: Mirror, #[ecs(replicate, tracked)] weather: Weather },
        events: [
            Spawned<Player>, #[ecs(transient)] Despawned<Player>, Subscribed<Player, Chasing>, Unsubscribed<Player, Chasing>,
            LinkBroken<field!(Player.target)>,
        ],
    }
}

pub fn game(wraps: bool) -> Game {
    let layout = if wraps { GridLayout::wrapping } else { GridLayout::bounded };
    let map = Grid::new(layout([0.0; 2], [SIDE; 2], 10.0).unwrap());
    Game::new(GameResources { map, weather: Weather::Clear, server: Server::new(1) })
}

pub fn screen() -> Screen {
    Screen::new(ScreenResources { mirror: Mirror::default(), weather: Weather::Clear })
}

/// Only client 0 sees through stealth.
pub fn is_hidden(game: &Game, client: u64, entity: AnyId) -> bool {
    client != 0 && game.is_subscribed::<Stealthy>(entity)
}

pub fn replicate() -> Replicate<Game> {
    Replicate::new().near::<Map>(RADIUS).hide(is_hidden)
}

pub fn player_at(pos: [f32; 2]) -> Player {
    Player { pos, ..Player::default() }
}

pub const CLIENT: u64 = 1;

/// One client, with a player in the middle, over a perfect link.
pub struct Pair {
    pub game: Game,
    pub screen: Screen,
    pub step: Replicate<Game>,
    pub me: Id<Player>,
}

impl Pair {
    pub fn new(step: Replicate<Game>) -> Self {
        let mut game = game(false);
        let me = game.spawn(player_at([50.0; 2]));
        game.resource_mut::<Server>().connect(CLIENT).follow(me).own(me);
        Self { game, screen: screen(), step, me }
    }

    pub fn server(&mut self) -> &mut Server {
        self.game.resource_mut()
    }

    pub fn mirror(&self) -> &Mirror {
        self.screen.resource()
    }

    /// Runs a tick, and returns its packet without delivering it.
    pub fn packet(&mut self) -> Vec<u8> {
        self.step.run(&mut self.game).unwrap();
        self.server().packet(CLIENT).unwrap().to_vec()
    }

    pub fn deliver(&mut self, packet: &[u8]) {
        Mirror::apply(&mut self.screen, packet).unwrap();
        let acknowledgement = self.mirror().acknowledgement().unwrap();
        self.server().acknowledge(CLIENT, &acknowledgement).unwrap();
    }

    /// Returns the packet's length.
    pub fn tick(&mut self) -> usize {
        let packet = self.packet();
        self.deliver(&packet);
        packet.len()
    }

    pub fn ticks(&mut self, count: usize) {
        (0..count).for_each(|_| _ = self.tick());
    }

    /// Another run of the server, in which the client has the same entity.
    pub fn restart(&mut self, epoch: u32) {
        let me = self.me;
        *self.server() = Server::new(epoch);
        self.server().connect(CLIENT).follow(me).own(me);
    }

    pub fn local<A: Archetype>(&self, servers: Id<A>) -> Option<Id<A>> {
        self.mirror().local_id(servers)?.downcast()
    }

    pub fn seen(&self, servers: Id<Player>) -> Row<'_, Player> {
        self.screen.get(self.local(servers).expect("it is in view")).unwrap()
    }
}

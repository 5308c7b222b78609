//! An action game that uses every mark and every kind of event. The fuzz targets use it too.

use std::time::Duration;

use ecs::prelude::*;
use ecs::replicate::{
    Connected, Disconnected, FromClient, FromHost, FromServer, Mirror, Receive, Replicate, Rewind,
    Server, ToClients, ToServer,
};
use ecs::spatial::{Grid, GridLayout, grid};
use ecs::{family, relation};
use serde::{Deserialize, Serialize};

pub const TICK: Duration = Duration::from_millis(50);
pub const STEP: f32 = 0.0625;
pub const SIDE: f32 = 100.0;
pub const RADIUS: f32 = 30.0;
pub const START: [f32; 2] = [50.01, 50.01];
pub const FUSE: u8 = 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Controls {
    /// Counts a client's inputs from 1.
    pub serial: u32,
    pub walk: [f32; 2],
    pub dashes: bool,
    pub throws: bool,
    /// Asks the server where everything was drawn.
    pub looks: bool,
    pub target: Option<Body>,
}

#[derive(Archetype, Clone, Default)]
#[ecs(replicate(priority = 4))]
pub struct Player {
    #[ecs(replicate(step = STEP, interpolate))]
    pub pos: [f32; 2],
    #[ecs(replicate(layer))]
    pub room: u8,
    #[ecs(replicate(owner))]
    pub grenades: u32,
    #[ecs(replicate(input))]
    pub controls: Controls,
    #[ecs(link, replicate(owner))]
    pub dodges: Option<Id<Grenade>>,
    /// The client's own.
    pub sprite: u8,
}

#[derive(Archetype, Clone, Default)]
pub struct Monster {
    #[ecs(replicate(step = STEP, interpolate))]
    pub pos: [f32; 2],
    #[ecs(replicate(layer))]
    pub room: u8,
    #[ecs(replicate)]
    pub wounds: u32,
    pub vel: [f32; 2],
}

#[derive(Archetype, Clone)]
pub struct Grenade {
    #[ecs(replicate(step = STEP, interpolate))]
    pub pos: [f32; 2],
    #[ecs(replicate(layer))]
    pub room: u8,
    #[ecs(replicate(owner))]
    pub fuse: u8,
    #[ecs(link, replicate(holder))]
    pub thrower: Option<Id<Player>>,
}

#[derive(Archetype, Clone)]
pub struct Item {
    #[ecs(replicate(owner))]
    pub secret: u64,
    #[ecs(link, replicate(holder))]
    pub carrier: Option<Carrier>,
}

#[derive(Archetype, Clone)]
#[ecs(replicate(always))]
pub struct Banner {
    #[ecs(replicate(layer))]
    pub room: u8,
}

family! { pub enum Body { Player, Monster, Grenade } }
family! { pub enum Carrier { Player, Item } }

subscription! {
    pub struct Dashing { #[ecs(replicate)] pub left: u8 }
    pub struct Stealthy;
}

relation! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[ecs(replicate)]
    pub struct Hunts(Monster -> Body) { pub anger: u32 }
}

/// The event in both directions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub serial: u32,
    pub is_reliable: bool,
    pub about: Option<Id<Monster>>,
    /// That monster's, when the note was sent.
    pub wounds: u32,
    pub padding: Vec<u8>,
}

/// Each with the square of its distance from the origin.
pub type Found = Vec<(Body, f64)>;

/// What has come in, which is part of the checksum.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Log {
    pub inputs: Vec<(Id<Player>, Controls)>,
    pub notes: Vec<(u64, Note)>,
    /// For each input that looks: its serial, and what was found.
    pub sights: Vec<(Id<Player>, u32, Found)>,
    pub gone: Vec<(u64, bool)>,
}

pub type Map = grid!(Body { pos });

world! {
    pub struct Game {
        archetypes: [Player(Dashing, Stealthy), Monster(Stealthy), Grenade, Item, Banner],
        relations: [Hunts],
        resources: { map: Map, log: Log, #[ecs(replicate)] round: u32, #[ecs(transient)] server: Server },
        events: [Connected, Disconnected, ToClients<Note>, FromClient<Note>, FromHost<Note>],
    }
}

world! {
    pub struct Screen {
        archetypes: [Banner, Item, Grenade, Monster, Player(Dashing)],
        relations: [Hunts],
        resources: { #[ecs(replicate)] round: u32, #[ecs(transient)] mirror: Mirror },
        events: [
            ToServer<Note>, FromServer<Note>, Spawned<Grenade>, #[ecs(transient)] Despawned<Monster>,
            Subscribed<Player, Dashing>,
        ],
    }
}

#[system]
pub fn welcome(
    mut connected: EventReader<Connected>,
    mut players: Spawner<Player>,
    mut server: ResMut<Server>,
) {
    for &Connected { client, .. } in connected.read() {
        let player = players.spawn(Player { pos: START, grenades: 1000, ..Player::default() });
        server.client_mut(client).map(|client| client.follow(player).own(player));
    }
}

#[system]
pub fn walk(player: each!(Player { mut pos, controls }, entry Dashing)) {
    if player.controls.dashes && !player.dashing.is_subscribed() {
        player.dashing.insert(Dashing { left: 4 });
    }
    let speed = if player.dashing.is_subscribed() { 0.77 } else { 0.31 };
    for (axis, wish) in player.pos.iter_mut().zip(player.controls.walk) {
        *axis = (*axis + wish.clamp(-1.0, 1.0) * speed).clamp(0.0, SIDE - 1.0);
    }
    player.dashing.retain(|dash| dash.left.checked_sub(1).map(|left| *dash.left = left).is_some());
}

#[system]
pub fn throw(
    player: each!(Player { @id, pos, room, controls, mut grenades }),
    mut thrown: Spawner<Grenade>,
) {
    if player.controls.throws && *player.grenades > 0 {
        *player.grenades -= 1;
        thrown.spawn(Grenade {
            pos: *player.pos,
            room: *player.room,
            fuse: FUSE,
            thrower: Some(player.id),
        });
    }
}

#[system]
pub fn fly(grenade: each!(Grenade { @id, mut pos, mut fuse }), mut spent: Despawner<Grenade>) {
    (grenade.pos[0], *grenade.fuse) =
        ((grenade.pos[0] + 0.43).min(SIDE - 1.0), grenade.fuse.saturating_sub(1));
    if *grenade.fuse == 0 {
        spent.despawn(grenade.id);
    }
}

#[system]
pub fn roam(monster: each!(Monster { mut pos, vel })) {
    *monster.pos = [0, 1].map(|axis| (monster.pos[axis] + monster.vel[axis]).rem_euclid(SIDE));
}

#[system]
pub fn keep_log(
    players: query!(Player { @id, controls }),
    (mut notes, mut gone): (EventReader<FromClient<Note>>, EventReader<Disconnected>),
    mut submitted: EventReader<FromHost<Note>>,
    past: Rewind<Map>,
    mut log: ResMut<Log>,
) {
    for (id, &controls) in players.iter().filter(|it| it.1.serial != 0) {
        log.inputs.push((id, controls));
        if controls.looks {
            let hits = past.within(id, [0.0; 2], 2.0 * SIDE);
            log.sights.push((
                id,
                controls.serial,
                hits.iter().map(|hit| (hit.id, hit.dist_sq)).collect(),
            ));
        }
    }
    log.notes.extend(submitted.read().map(|it| (u64::MAX, it.event.clone())));
    log.notes.extend(notes.read().map(|it| (it.client, it.event.clone())));
    log.gone.extend(gone.read().map(|it| (it.client, it.fell_behind)));
}

pub fn game(wraps: bool) -> Game {
    let layout = if wraps { GridLayout::wrapping } else { GridLayout::bounded };
    let map = Grid::new(layout([0.0; 2], [SIDE; 2], 10.0).unwrap());
    Game::new(GameResources { map, log: Log::default(), round: 0, server: Server::new(1) })
}

pub fn replicate() -> Replicate<Game> {
    let is_hidden = |game: &Game, _, entity| game.is_subscribed::<Stealthy>(entity);
    Replicate::new().near::<Map>(RADIUS).hide(is_hidden)
}

/// All of a tick but the packets.
pub fn rules() -> Workload<Game> {
    workload![Receive::new(), welcome, keep_log, walk, throw, fly, roam]
}

pub fn screen(predicts: bool) -> Screen {
    let mut screen = Screen::new(ScreenResources { round: 0, mirror: Mirror::default() });
    if predicts {
        Mirror::predict(&mut screen, game(false), workload![walk, throw, fly]).unwrap();
    }
    screen
}

pub fn monster_at(pos: [f32; 2]) -> Monster {
    Monster { pos, ..Monster::default() }
}

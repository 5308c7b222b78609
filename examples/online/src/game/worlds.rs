//! The server's world and a client's, and the tick that each runs.

use clap::value_parser;
use ecs::Parallelism;
use ecs::prelude::*;
use ecs::replicate::{
    Connected, Disconnected, FromClient, FromHost, FromServer, Mirror, Receive, Replicate, Server,
    ToClients, ToServer,
};
use ecs::sim::{Clock, next_tick};
use ecs::spatial::{Grid, GridLayout};
use examples::support::Outcome;

use super::schema::*;
use super::{actions, combat, lobby, monsters};

pub const VIEW_RADIUS: f32 = 32.0;
pub const MARGIN: f32 = 2.0;
pub const MAX_KNOWN: usize = 256;
pub const SEARCH_EVERY: u32 = 8;
const CELL: f32 = 8.0;

world! {
    pub struct Game {
        archetypes: [Player, Monster, Grenade],
        resources: {
            #[ecs(replicate)] round: Round,
            clock: Clock,
            map: Map,
            scores: SavedScores,
            chat: ChatLength,
            #[ecs(transient)] server: Server,
        },
        // The host can read a transient event without changing the checksum, which a replay must reach.
        events: [
            Connected,
            Disconnected,
            FromHost<Command>,
            #[ecs(transient)] FromClient<Say>,
            #[ecs(transient)] ToClients<Said>,
            #[ecs(transient)] Shot,
            #[ecs(transient)] Blast,
        ],
    }
}

world! {
    pub struct Screen {
        archetypes: [Player, Monster, Grenade],
        resources: { #[ecs(replicate)] round: Round, #[ecs(transient)] mirror: Mirror },
        events: [ToServer<Say>, FromServer<Said>],
    }
}

#[derive(clap::Args)]
pub struct Settings {
    /// How many monsters there are, in both rooms together
    #[arg(long, default_value_t = 60, value_parser = value_parser!(u32).range(..=100_000))]
    monsters: u32,
    /// The most bytes of a packet
    #[arg(long, default_value_t = 1198, value_parser = value_parser!(u16).range(256..=1198))]
    budget: u16,
}

fn is_on(round: Res<Round>) -> bool {
    *round == Round::On
}

/// The game is small, and on a busy machine waiting for another thread takes longer than a tick's work.
fn on_one_thread(mut workload: Workload<Game>) -> Workload<Game> {
    workload.set_parallelism(Parallelism::Never);
    workload
}

impl Game {
    pub fn empty(seed: u64) -> Outcome<Self> {
        Ok(Self::new(GameResources {
            round: Round::Waiting,
            clock: Clock::new(seed),
            map: Grid::new(GridLayout::bounded([0.0; 2], [SIDE; 2], CELL)?),
            scores: SavedScores::default(),
            chat: ChatLength::default(),
            server: Server::default(),
        }))
    }

    pub fn tick(settings: &Settings) -> Workload<Self> {
        let play = workload![
            actions::all(),
            monsters::wander,
            combat::land_shots,
            combat::land_blasts,
            combat::revive,
            monsters::bury,
            monsters::respawn.with(settings.monsters as usize),
        ];
        on_one_thread(workload![
            Receive::new(),
            next_tick,
            lobby::see_off,
            lobby::welcome,
            lobby::obey,
            lobby::chat,
            play.run_if(is_on),
            Replicate::new()
                .near::<Map>(VIEW_RADIUS)
                .margin(MARGIN)
                .max_known(MAX_KNOWN)
                .search_every(SEARCH_EVERY)
                .budget(settings.budget.into()),
        ])
    }
}

impl Screen {
    pub fn predicting() -> Outcome<Self> {
        let mut screen =
            Self::new(ScreenResources { round: Round::Waiting, mirror: Mirror::default() });
        let actions = on_one_thread(workload![actions::all().run_if(is_on)]);
        Mirror::predict(&mut screen, Game::empty(0)?, actions)?;
        Ok(screen)
    }

    pub fn is_playing(&self) -> bool {
        *self.resource::<Round>() == Round::On
    }

    pub fn me(&self) -> Option<Id<Player>> {
        self.resource::<Mirror>().owned().find_map(AnyId::downcast)
    }

    /// The monsters and the other players, and where this frame draws them.
    pub fn drawn_bodies(&self) -> Vec<(AnyId, glam::Vec2)> {
        let (mirror, me) = (self.resource::<Mirror>(), self.me());
        let mut all = Vec::new();
        for id in self.query::<query!(Player { @id })>().iter().filter(|&id| Some(id) != me) {
            all.extend(mirror.interpolated::<field!(Player.pos)>(id).map(|pos| (id.into(), pos)));
        }
        for id in &self.query::<query!(Monster { @id })>() {
            all.extend(mirror.interpolated::<field!(Monster.pos)>(id).map(|pos| (id.into(), pos)));
        }
        all
    }
}

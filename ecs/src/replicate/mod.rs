//! Replication: from a server's world to each client's, over a link that loses, repeats and
//! reorders. The library opens no socket: it makes packets and takes acknowledgements.
//!
//! ```
//! use ecs::prelude::*;
//! use ecs::replicate::{Mirror, Replicate, Server};
//! use ecs::spatial::{Grid, GridLayout, grid};
//!
//! #[derive(Archetype)]
//! struct Player {
//!     #[ecs(replicate(step = 0.0625))]
//!     pos: [f32; 2],
//!     #[ecs(replicate(owner))]
//!     gold: u32,
//! }
//!
//! type Map = grid!(Player { pos });
//!
//! world! { struct Game { archetypes: [Player], resources: { map: Map, #[ecs(transient)] server: Server } } }
//! world! { struct Screen { archetypes: [Player], resources: { #[ecs(transient)] mirror: Mirror } } }
//!
//! let map = Grid::new(GridLayout::bounded([0.0; 2], [1000.0; 2], 50.0)?);
//! let mut game = Game::new(GameResources { map, server: Server::default() });
//! let ours = game.spawn(Player { pos: [5.0, 5.0], gold: 10 });
//! game.spawn(Player { pos: [9.0, 5.0], gold: 99 });
//! game.resource_mut::<Server>().connect(7).follow(ours).own(ours);
//! workload![Replicate::new().near::<Map>(100.0)].run(&mut game);
//!
//! let mut screen = Screen::new(ScreenResources { mirror: Mirror::default() });
//! Mirror::apply(&mut screen, game.resource::<Server>().packet(7).unwrap())?;
//! assert_eq!(screen.query::<query!(Player { gold })>().iter().sum::<u32>(), 10);
//!
//! let acknowledgement = screen.resource::<Mirror>().acknowledgement().unwrap();
//! game.resource_mut::<Server>().acknowledge(7, &acknowledgement)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | see |
//! |---|---|
//! | choose what is sent | [`Archetype`](macro@crate::Archetype), [`Quantise`] |
//! | choose who sees what, and make the packets | [`Replicate`] |
//! | connect clients, and exchange their bytes | [`Server`], [`Client`] |
//! | apply packets, interpolate and predict | [`Mirror`] |
//! | send events | [`ToClients`], [`ToServer`] |
//! | bring in inputs and events | [`Receive`] |
//! | search as a client saw | [`Rewind`] |
//! | record a match, and play it again | [`Journal`], [`Replay`] |
//!
//! `docs/replication.md` has the guarantees, `docs/action-games.md` the rest of a game, and `docs/wire.md` the bytes.

// Each uses only those before it.
mod error;
mod wire;

mod stream;
mod values;

mod schema;
mod supply;
mod trailer;

mod letter;

mod events;

mod catalog;

mod mirror;
mod server;

pub use self::catalog::CanServe;
pub use self::error::{Error, ErrorKind};
pub use self::events::{
    Connected, Disconnected, FromClient, FromHost, FromServer, ToClients, ToServer,
};
pub use self::mirror::{CanMirror, Correction, Departure, Mirror};
pub use self::server::{Client, Journal, Receive, Replay, Replicate, Rewind, Server, Witness};
pub use self::values::Quantise;

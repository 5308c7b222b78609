//! The game between its transport and its journal, one tick at a time.

use std::collections::BTreeMap;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use ecs::prelude::*;
use ecs::replicate::{ErrorKind, Journal, Server};
use examples::support::Outcome;

use crate::game::schema::{Command, TICK};
use crate::game::worlds::Game;
use crate::net::listener::{Change, Listener};
use crate::net::protocol::{GAME, account_of};
use crate::verify::minutes::Minutes;

/// How long the server waits for its clients to do a thing.
const PATIENCE: Duration = Duration::from_secs(60);
const MAX_CATCH_UP: Duration = Duration::from_secs(2);
const FLUSH_EVERY: u64 = 20;

#[derive(Default)]
pub struct Traffic {
    pub packets: usize,
    pub bytes: usize,
}

pub struct Host {
    pub game: Game,
    pub workload: Workload<Game>,
    pub listener: Listener,
    /// By account.
    pub traffic: BTreeMap<u32, Traffic>,
    /// Only with `--verify`.
    pub minutes: Option<Minutes>,
    #[cfg(feature = "explore")]
    pub explorer: Option<ecs::explore::Explorer<Game>>,
    journal: Option<Journal>,
    last_tick: Instant,
}

impl Host {
    pub fn new(
        mut game: Game,
        workload: Workload<Game>,
        listener: Listener,
        journal: Option<&Path>,
    ) -> Outcome<Self> {
        let journal = journal.map(|path| Journal::create(&mut game, path)).transpose()?;
        Ok(Self {
            game,
            workload,
            listener,
            traffic: BTreeMap::new(),
            minutes: None,
            #[cfg(feature = "explore")]
            explorer: None,
            journal,
            last_tick: Instant::now(),
        })
    }

    pub fn command(&mut self, command: Command) -> Outcome {
        Ok(Server::submit(&mut self.game, command)?)
    }

    /// Waits for the tick, runs it between receiving and sending, and returns how long it ran.
    pub fn tick(&mut self) -> Outcome<Duration> {
        #[cfg(feature = "explore")]
        if let Some(explorer) = &mut self.explorer {
            explorer.between_ticks(&mut self.game, &mut self.workload);
        }
        thread::sleep(TICK.saturating_sub(self.last_tick.elapsed()));
        // Clients go on giving inputs while the server is late, and each tick that it loses makes theirs
        // wait longer. So it catches up, unless it is hopelessly behind.
        let elapsed = self.last_tick.elapsed();
        let elapsed = if elapsed < MAX_CATCH_UP { TICK } else { elapsed };
        self.last_tick += elapsed;
        self.receive(elapsed)?;

        let start = Instant::now();
        self.workload.try_run(&mut self.game)?;
        let time = start.elapsed();

        for (client, packet) in self.game.resource::<Server>().packets() {
            self.listener.renet.send_message(client, GAME, packet.to_vec());
            let traffic = self.traffic.entry(account_of(client)).or_default();
            (traffic.packets, traffic.bytes) = (traffic.packets + 1, traffic.bytes + packet.len());
        }
        self.listener.send();
        if let Some(minutes) = &mut self.minutes {
            minutes.note_tick(&mut self.game);
        }
        if self.game.resource::<Server>().tick().is_multiple_of(FLUSH_EVERY) {
            self.flush_journal()?;
        }
        Ok(time)
    }

    pub fn tick_until(
        &mut self,
        what: &str,
        mut is_done: impl FnMut(&mut Self) -> bool,
    ) -> Outcome {
        let start = Instant::now();
        while !is_done(self) {
            if start.elapsed() > PATIENCE {
                return Err(format!("gave up waiting for {what}").into());
            }
            self.tick()?;
        }
        Ok(())
    }

    pub fn flush_journal(&mut self) -> Outcome {
        Ok(self.journal.as_mut().map_or(Ok(()), |journal| journal.flush(&self.game))?)
    }

    fn receive(&mut self, elapsed: Duration) -> Outcome {
        for change in self.listener.receive(elapsed)? {
            match change {
                Change::Left(client) => _ = self.game.resource_mut::<Server>().disconnect(client),
                Change::Joined(client) => {
                    self.game.resource_mut::<Server>().connect(client);
                    self.command(Command::LogIn { client, account: account_of(client) })?;
                }
            }
        }
        for client in self.listener.connections() {
            while let Some(reply) = self.listener.renet.receive_message(client, GAME) {
                let Err(error) = self.game.resource_mut::<Server>().acknowledge(client, &reply)
                else {
                    continue;
                };
                eprintln!("account {}: {error}", account_of(client));
                // The library has dropped a client that fell behind.
                if error.kind() == ErrorKind::UnknownClient {
                    self.listener.renet.disconnect(client);
                }
            }
        }
        Ok(())
    }
}

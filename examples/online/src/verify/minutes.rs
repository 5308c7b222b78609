//! What the server judged, heard and sent, for each connection.

use std::collections::BTreeMap;

use ecs::prelude::*;
use ecs::replicate::{FromClient, Server, ToClients};

use super::diary::Verdict;
use crate::game::schema::{Said, Say, Shot};
use crate::game::worlds::Game;

#[derive(Default)]
pub struct Record {
    pub shots: Vec<Verdict>,
    /// The numbers that the bot counted aloud.
    pub lines_heard: Vec<u32>,
    pub lines_sent: Vec<u32>,
}

#[derive(Default)]
pub struct Minutes(pub BTreeMap<u64, Record>);

impl Minutes {
    pub fn note_tick(&mut self, game: &mut Game) {
        let server = game.resource::<Server>();
        let avatars = Vec::from_iter(server.clients().map(|it| (it, server.avatar(it))));
        let lines = Vec::from_iter(game.read_events::<ToClients<Said>>().map(|it| it.event.line));
        let shots = Vec::from_iter(game.read_events::<Shot>());
        for (client, avatar) in avatars {
            let record = self.0.entry(client).or_default();
            record.lines_sent.extend(&lines);
            let own = shots.iter().filter(|shot| avatar == Some(shot.shooter.into()));
            record.shots.extend(own.map(|shot| Verdict { aim: shot.aim, victim: shot.victim }));
        }
        for say in game.read_events::<FromClient<Say>>() {
            let number = say.event.0.parse().unwrap_or(u32::MAX);
            self.0.entry(say.client).or_default().lines_heard.push(number);
        }
    }
}

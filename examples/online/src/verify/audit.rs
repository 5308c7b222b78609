//! The server's checks once the round is over.

use std::collections::BTreeMap;
use std::path::Path;

use ecs::prelude::*;
use ecs::replicate::{Replay, Server};
use examples::support::Outcome;

use super::census::Census;
use super::diary::Answer;
use super::figures::Figures;
use super::minutes::Record;
use crate::game::worlds::{Game, SEARCH_EVERY, Settings};
use crate::host::Host;
use crate::net::protocol::{AUDIT, account_of};

/// The ticks after which a bot's last line of chat counts as lost.
const GRACE: u64 = 200;

fn now(host: &Host) -> u64 {
    host.game.resource::<Server>().tick()
}

fn records(host: &Host) -> &BTreeMap<u64, Record> {
    &host.minutes.as_ref().expect("`--verify` keeps minutes").0
}

/// Waits until every client has all that the server has sent, and then asks each about it.
fn question(host: &mut Host) -> Outcome<BTreeMap<u64, Answer>> {
    // Each client must have searched once more.
    let (searched, clients) = (now(host) + u64::from(SEARCH_EVERY), host.listener.connections());
    host.tick_until("all to be acknowledged", |host| {
        let server = host.game.resource::<Server>();
        now(host) > searched && clients.iter().all(|&it| server.is_synchronised(it))
    })?;
    let (question, mut answers) = (postcard::to_stdvec(&now(host))?, BTreeMap::new());
    host.listener.renet.broadcast_message(AUDIT, question);
    for client in clients {
        let mut answer = None;
        host.tick_until("an answer", |host| {
            answer = host.listener.renet.receive_message(client, AUDIT);
            answer.is_some()
        })?;
        answers.insert(client, postcard::from_bytes(&answer.unwrap_or_default())?);
    }
    Ok(answers)
}

pub fn clients(host: &mut Host) -> Outcome {
    host.tick_until("a client to come back", |host| {
        host.listener.has_all_accounts() && records(host).len() > host.listener.connections().len()
    })?;
    // The first answers say how much chat is still on its way, and the second have all that it led to.
    let (answers, deadline) = (question(host)?, now(host) + GRACE);
    host.tick_until("the last of the chat", |host| {
        let heard = |client| records(host)[client].lines_heard.len();
        now(host) > deadline || answers.iter().all(|(id, it)| heard(id) >= it.0.lines_said as usize)
    })?;
    let answers = question(host)?;

    let (mut figures, mut entities) = (Figures::default(), 0);
    for (&client, record) in records(host) {
        let Some((diary, census)) = answers.get(&client) else {
            figures.add_ended(record);
            continue;
        };
        figures.add(record, diary);
        entities += Census::expected(&host.game, client)
            .and_then(|expected| census.compare(&expected))
            .map_err(|what| format!("in the mirror of account {}, {what}", account_of(client)))?;
    }
    println!("all {} mirrors agree with the server, on {entities} entities", answers.len());
    figures.judge()
}

pub fn replay(journal: &Path, settings: &Settings, played: &Game) -> Outcome {
    let (mut game, mut tick) = (Game::empty(0)?, Game::tick(settings));
    let mut replay = Replay::open(&mut game, journal)?;
    while replay.run(&mut game, &mut tick)? {}
    if game.checksum()? != played.checksum()? {
        return Err("the replay has ended on another checksum than the match".into());
    }
    println!("the journal replays {} ticks to the same checksum", replay.ticks());
    Ok(())
}

//! What a liar starts from in the action game. The fuzz targets use it too.

use ecs::prelude::*;
use ecs::relation::Relations;
use ecs::replicate::{Journal, Mirror, Replay, Server, ToClients, ToServer};

use super::game::*;

/// One client over a perfect link.
pub struct Duel {
    pub game: Game,
    pub screen: Screen,
    tick: Workload<Game>,
}

impl Duel {
    /// It has played a few ticks, and both sides have events and inputs of every kind to send.
    pub fn busy() -> Self {
        let mut duel =
            Self { game: game(false), screen: screen(true), tick: workload![rules(), replicate()] };
        duel.game.resource_mut::<Server>().connect(0);
        let monster = duel.game.spawn(Monster { vel: [0.25; 2], ..monster_at(START) });
        (0..3).for_each(|_| duel.exchange());
        duel.game.pairs_mut().insert(monster, monster, Hunts { anger: 3 });
        duel.game.resource_mut::<Server>().teleported(monster);
        let note = |about| Note { about, padding: vec![5], ..Note::default() };
        duel.game.send(ToClients::all(note(Some(monster))));
        duel.game.send(ToClients::all(note(None)).unreliable());
        let local = duel.screen.resource::<Mirror>().local_id(monster).and_then(AnyId::downcast);
        duel.screen.send(ToServer::new(note(local)));
        duel.screen.send(ToServer::new(note(None)).unreliable());
        for controls in &mut duel.screen.query_mut::<query!(Player { mut controls })>() {
            *controls = Controls {
                serial: 1,
                throws: true,
                looks: true,
                target: local.map(Body::from),
                ..*controls
            };
        }
        duel
    }

    pub fn packet(&mut self) -> Vec<u8> {
        self.tick.run(&mut self.game);
        self.game.resource::<Server>().packet(0).unwrap().to_vec()
    }

    pub fn reply(&mut self) -> Vec<u8> {
        (0..Mirror::advance(&mut self.screen, TICK, TICK))
            .for_each(|_| Mirror::give_input(&mut self.screen).unwrap());
        Mirror::reply(&mut self.screen).unwrap().unwrap()
    }

    pub fn exchange(&mut self) {
        let packet = self.packet();
        Mirror::apply(&mut self.screen, &packet).unwrap();
        let reply = self.reply();
        self.game.resource_mut::<Server>().acknowledge(0, &reply).unwrap();
    }
}

/// Returns whether the mirror took a packet. One that it refuses changes nothing.
pub fn deliver_packet(packet: &[u8]) -> bool {
    let (mut duel, mut untouched) = (Duel::busy(), Duel::busy());
    let outcome = Mirror::apply(&mut duel.screen, packet);
    let state = |duel: &mut Duel| (duel.reply(), duel.screen.checksum().unwrap());
    assert!(
        state(&mut duel) == state(&mut untouched) || outcome.is_ok(),
        "a refusal changed the mirror"
    );
    let mirror = duel.screen.resource::<Mirror>();
    for id in &duel.screen.query::<query!(Body { @id })>() {
        mirror.interpolated::<field!(Body.pos)>(id);
    }
    matches!(outcome, Ok(true))
}

/// Returns whether a reply brought the server an event. One that it refuses changes nothing, and after any the
/// client can connect again.
pub fn deliver_reply(reply: &[u8]) -> bool {
    let (mut duel, mut untouched) = (Duel::busy(), Duel::busy());
    let outcome = duel.game.resource_mut::<Server>().acknowledge(0, reply);
    let state = |duel: &mut Duel| ([(); 3].map(|()| duel.packet()), duel.game.checksum().unwrap());
    assert!(
        state(&mut duel) == state(&mut untouched) || outcome.is_ok(),
        "a refusal changed the server"
    );
    let has_events = !duel.game.resource::<Log>().notes.is_empty();
    duel.game.resource_mut::<Server>().connect(0);
    (0..4).for_each(|_| duel.exchange());
    assert!(
        duel.game.resource::<Log>().notes.len() >= 2
            && duel.screen.resource::<Mirror>().owned().count() > 0
    );
    has_events
}

/// The start of a journal, and the content of a frame with every kind of entry.
pub fn journal() -> (Vec<u8>, Vec<u8>) {
    let mut duel = Duel::busy();
    let start = Journal::begin(&mut duel.game, Vec::new()).unwrap().into_inner();
    let mut journal = Journal::begin(&mut duel.game, Vec::new()).unwrap();
    (0..5).for_each(|_| duel.exchange());
    duel.game.resource_mut::<Server>().connect(0);
    duel.packet();
    journal.flush(&duel.game).unwrap();
    let batch = journal.into_inner().split_off(start.len() + 16);
    (start, batch)
}

/// Returns whether a journal with this frame, and the checksums that a liar would give it, replays to its end.
pub fn replay_batch(start: &[u8], batch: &[u8]) -> bool {
    let len = (batch.len() as u64).to_le_bytes();
    let sums = [crc32fast::hash(&len), crc32fast::hash(batch)].map(u32::to_le_bytes);
    let journal = [start, &len, sums.as_flattened(), batch].concat();
    let (mut game, mut tick) = (game(false), workload![rules(), replicate()]);
    let mut replay = Replay::begin(&mut game, &journal[..]).unwrap();
    loop {
        match replay.run(&mut game, &mut tick) {
            Ok(true) => {}
            outcome => return outcome.is_ok(),
        }
    }
}

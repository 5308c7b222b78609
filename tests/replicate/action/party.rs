//! A server and some clients, each behind a link of its own.

use std::collections::BTreeMap;

use ecs::prelude::*;
use ecs::replicate::{Correction, FromServer, Mirror, Replicate, Server};
use ecs::sim::Dice;

use super::game::*;
use crate::network::{Faults, Loss, Wire};

pub const SLOW: Faults = Faults { latency: 2, ..Faults::NONE };
pub const BAD: Faults = Faults { loss: Loss::Chance(0.2), repeated: 0.1, latency: 2, jitter: 2 };

pub struct Seat {
    pub screen: Screen,
    pub down: Wire<Vec<u8>>,
    pub up: Wire<Vec<u8>>,
    pub faults: Faults,
    /// What it gives in each tick. The buttons are released after one.
    pub controls: Controls,
    /// How long one of the server's ticks seems to it.
    pub pace: f64,
    pub notes: Vec<FromServer<Note>>,
    pub corrections: Vec<Correction>,
    /// By the serial of each input that looks: where it drew the monsters, by the server's ids.
    pub drawn: BTreeMap<u32, BTreeMap<AnyId, [f32; 2]>>,
    /// All that the server has made for it.
    pub packets: Vec<Vec<u8>>,
}

impl Seat {
    pub fn new(faults: Faults) -> Self {
        let (down, up, controls, notes, corrections, drawn, packets) = Default::default();
        Self {
            screen: screen(true),
            down,
            up,
            faults,
            controls,
            pace: 1.0,
            notes,
            corrections,
            drawn,
            packets,
        }
    }

    pub fn mirror(&self) -> &Mirror {
        self.screen.resource()
    }

    pub fn me(&self) -> Option<Id<Player>> {
        self.mirror().owned().find_map(AnyId::downcast)
    }

    pub fn local<A: Archetype>(&self, servers: Id<A>) -> Option<Id<A>> {
        self.mirror().local_id(servers)?.downcast()
    }

    pub fn drawn_at(&self, monster: Id<Monster>) -> Option<[f32; 2]> {
        self.mirror().interpolated::<field!(Monster.pos)>(monster)
    }

    fn receive(&mut self, packet: &[u8]) {
        if !Mirror::apply(&mut self.screen, packet).unwrap() {
            return;
        }
        self.corrections.extend_from_slice(self.screen.resource::<Mirror>().corrections());
        for note in Vec::from_iter(self.screen.read_events::<FromServer<Note>>().cloned()) {
            let stays = |&id: &Id<Monster>| self.mirror().departure(id).is_none();
            if let Some(row) = note.event.about.filter(stays).and_then(|id| self.screen.get(id)) {
                assert!(*row.wounds >= note.event.wounds, "{note:?} came before its state");
            }
            self.notes.push(note);
        }
    }

    pub fn give_input(&mut self) {
        if let Some(me) = self.me() {
            self.controls.serial += 1;
            *self.screen.get_mut(me).unwrap().controls = self.controls;
            if self.controls.looks {
                let monsters = self.screen.query::<query!(Monster { @id })>();
                let drawn = |id| (self.mirror().server_id(id).unwrap(), self.drawn_at(id).unwrap());
                let drawn = monsters.iter().map(drawn).collect();
                self.drawn.insert(self.controls.serial, drawn);
            }
            self.controls =
                Controls { dashes: false, throws: false, looks: false, ..self.controls };
        }
        Mirror::give_input(&mut self.screen).unwrap();
    }

    /// The packets that are due, and two frames.
    fn play(&mut self, dice: &mut Dice) {
        self.down.receive().iter().for_each(|packet| self.receive(packet));
        for share in [0.4, 0.6] {
            for _ in 0..Mirror::advance(&mut self.screen, TICK.mul_f64(share * self.pace), TICK) {
                self.give_input();
            }
        }
        if let Some(reply) = Mirror::reply(&mut self.screen).unwrap() {
            assert!(reply.len() <= 1198);
            self.up.send(reply, self.faults, dice);
        }
    }
}

pub struct Party {
    pub game: Game,
    pub tick: Workload<Game>,
    /// By client.
    pub seats: Vec<Seat>,
    pub dice: Dice,
}

impl Party {
    /// Its clients have yet to get a packet.
    pub fn connecting(mut game: Game, step: Replicate<Game>, links: &[Faults]) -> Self {
        (0..links.len() as u64)
            .for_each(|client| _ = game.resource_mut::<Server>().connect(client));
        let seats = links.iter().map(|&faults| Seat::new(faults)).collect();
        Self { game, tick: workload![rules(), step], seats, dice: Dice::new(1) }
    }

    /// Its clients have their players.
    pub fn with(step: Replicate<Game>, links: &[Faults]) -> Self {
        let mut party = Self::connecting(game(false), step, links);
        party.ticks(20);
        party
    }

    pub fn new(links: &[Faults]) -> Self {
        Self::with(replicate(), links)
    }

    pub fn server(&mut self) -> &mut Server {
        self.game.resource_mut()
    }

    pub fn log(&self) -> &Log {
        self.game.resource()
    }

    pub fn avatar(&self, client: u64) -> Id<Player> {
        self.game.resource::<Server>().avatar(client).unwrap().downcast().unwrap()
    }

    pub fn sees(&self, client: u64, entity: impl Into<AnyId>) -> bool {
        self.game.resource::<Server>().sees(client, entity)
    }

    pub fn exchange(&mut self) {
        for (client, seat) in (0..).zip(&mut self.seats) {
            let server = self.game.resource_mut::<Server>();
            let Some(packet) = server.packet(client) else { continue };
            seat.packets.push(packet.to_vec());
            seat.down.send(packet.to_vec(), seat.faults, &mut self.dice);
            seat.play(&mut self.dice);
            seat.up.receive().iter().for_each(|reply| server.acknowledge(client, reply).unwrap());
        }
    }

    pub fn ticks(&mut self, count: usize) {
        for _ in 0..count {
            self.tick.run(&mut self.game);
            self.exchange();
        }
    }

    /// Monsters around the start that all move, and so fill small packets.
    pub fn spawn_crowd(&mut self, count: usize) -> Vec<Id<Monster>> {
        let mut pair =
            |range: std::ops::Range<f32>| [(); 2].map(|()| self.dice.range(range.clone()));
        let rows = Vec::from_iter(
            (0..count).map(|_| Monster { vel: pair(-0.2..0.2), ..monster_at(pair(35.0..65.0)) }),
        );
        self.game.spawn_batch(rows)
    }
}

pub fn note(serial: u32) -> Note {
    Note { serial, is_reliable: true, ..Note::default() }
}

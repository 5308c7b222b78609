//! The guarantees, while a random action game is played over bad links.

use std::collections::{BTreeMap, BTreeSet};

use ecs::prelude::*;
use ecs::relation::Relations;
use ecs::replicate::{Server, ToClients, ToServer};
use ecs::sim::Dice;
use proptest::prelude::*;

use super::game::*;
use super::party::*;
use crate::network::{Faults, Loss};

const CLIENTS: usize = 3;

#[derive(Clone, Copy, Debug)]
struct Case {
    seed: u64,
    faults: Faults,
    budget: usize,
    max_known: usize,
    wraps: bool,
}

struct Run {
    party: Party,
    case: Case,
    serial: u32,
    /// By client: the reliable notes that it must get, and those that it has sent.
    owed: [Vec<u32>; CLIENTS],
    said: [Vec<u32>; CLIENTS],
}

/// The pairs of a world by the server's ids.
macro_rules! pairs {
    ($world:expr, $servers:expr) => {{
        let bodies = $world.query::<query!(Body { @id })>();
        let pair = |((from, to), hunts): (_, &Hunts)| {
            let ends = [AnyId::from($world.id_of(from).unwrap()), bodies.id_of(to).unwrap().into()];
            (ends.map($servers), hunts.anger)
        };
        BTreeMap::from_iter($world.pairs::<Hunts>().iter().map(pair))
    }};
}

impl Run {
    fn new(case: Case) -> Self {
        let step = replicate().budget(case.budget).max_known(case.max_known).rewind_up_to(200);
        let mut party = Party::connecting(game(case.wraps), step, &[case.faults; CLIENTS]);
        party.dice = Dice::new(case.seed);
        party.spawn_crowd(70);
        party.ticks(1);
        Self { party, case, serial: 0, owed: Default::default(), said: Default::default() }
    }

    fn note(&mut self, about: Option<Id<Monster>>, wounds: u32) -> Note {
        let dice = &mut self.party.dice;
        let len = if dice.chance(0.01) { dice.range(0..self.case.budget * 2) } else { 0 };
        self.serial += 1;
        Note {
            serial: self.serial,
            is_reliable: dice.chance(0.7),
            about,
            wounds,
            padding: vec![1; len],
        }
    }

    fn act(&mut self, client: usize) {
        let Party { seats, dice, .. } = &mut self.party;
        let controls = &mut seats[client].controls;
        if dice.chance(0.2) {
            controls.walk = [(); 2].map(|()| dice.range(-1.0..1.0));
        }
        (controls.dashes, controls.throws, controls.looks) =
            (dice.chance(0.05), dice.chance(0.05), dice.chance(0.2));
        if dice.chance(0.3) {
            let note = self.note(None, 0);
            self.said[client].extend(note.is_reliable.then_some(note.serial));
            let (is_reliable, event) = (note.is_reliable, ToServer::new(note));
            self.party.seats[client].screen.send(if is_reliable {
                event
            } else {
                event.unreliable()
            });
        }
    }

    fn meddle(&mut self) {
        let player = self.party.avatar(self.party.dice.clone().range(0..CLIENTS as u64));
        let Party { game, dice, .. } = &mut self.party;
        let monsters = Vec::from_iter(&game.query::<query!(Monster { @id })>());
        let [one, other] = [(); 2].map(|()| *dice.choose(&monsters).unwrap());
        let items = Vec::from_iter(&game.query::<query!(Item { @id })>());
        match dice.range(0..100) {
            0..10 => _ = self.party.spawn_crowd(1),
            10..18 => _ = game.despawn(one),
            18..26 if !game.discard::<Stealthy>(one) => _ = game.subscribe(one, Stealthy),
            26..31 => *game.get_mut(one).unwrap().room ^= 1,
            31..33 => *game.get_mut(player).unwrap().room ^= 1,
            33..38 => *game.get_mut(one).unwrap().pos = [(); 2].map(|()| dice.range(0.0..SIDE)),
            38..43 => *game.get_mut(one).unwrap().vel = [0.0; 2],
            43..48 => *game.get_mut(one).unwrap().vel = [dice.range(-2.0..2.0), 0.1],
            48..51 => game.get_mut(player).unwrap().pos[1] = dice.range(20.0..80.0),
            51..54 => *game.get_mut(player).unwrap().grenades = dice.range(0..3),
            54..66 => _ = game.pairs_mut().insert(one, other, Hunts { anger: dice.range(0..3) }),
            66..70 => _ = game.pairs_mut().insert(one, player, Hunts { anger: 9 }),
            70..74 => game.pairs_mut::<Hunts>().retain(|_, _| dice.chance(0.9)),
            74..77 => {
                _ = game.spawn(Item { secret: dice.range(1..99), carrier: Some(player.into()) })
            }
            77..82 => {
                _ = dice.choose(items).map(|item| game.get_mut(item).unwrap().carrier.set(player))
            }
            82..85 => game.resource_mut::<Server>().set_priority(one, dice.range(1..=16)),
            85..88 => *game.resource_mut::<u32>() += 1,
            _ => {}
        }
    }

    fn play(&mut self) {
        (0..CLIENTS).for_each(|client| self.act(client));
        (0..3).for_each(|_| self.meddle());
        let Party { game, dice, .. } = &mut self.party;
        let about = dice.choose(Vec::from_iter(&game.query::<query!(Monster { @id })>())).unwrap();
        *game.get_mut(about).unwrap().wounds += 1;
        let (is_for_all, wounds) = (dice.chance(0.3), *game.get(about).unwrap().wounds);
        let note = self.note(Some(about), wounds);
        let (serial, is_reliable) = (note.serial, note.is_reliable);
        let event = if is_for_all { ToClients::all(note) } else { ToClients::seeing(about, note) };
        self.party.game.send(if is_reliable { event } else { event.unreliable() });
        self.party.ticks(1);
        for (client, owed) in (0..).zip(&mut self.owed) {
            owed.extend(
                (is_reliable && (is_for_all || self.party.sees(client, about))).then_some(serial),
            );
            self.party.check_view(client);
            assert!(
                self.party.seats[client as usize].packets.last().unwrap().len() <= self.case.budget
            );
        }
    }

    fn come_to_rest(&mut self) {
        self.party.seats.iter_mut().for_each(|seat| seat.controls.walk = [0.0; 2]);
        self.party.game.query_mut::<query!(Monster { mut vel })>().for_each(|vel| *vel = [0.0; 2]);
        let mut calm = 0;
        for tick in 0.. {
            assert!(tick < 3000, "the mirrors do not catch up");
            self.party.ticks(1);
            let Party { game, seats, .. } = &self.party;
            let has_all = |client: usize| {
                let is_heard =
                    |serial| self.party.log().notes.iter().any(|it| it.1.serial == serial);
                game.resource::<Server>().is_synchronised(client as u64)
                    && self.said[client].last().copied().is_none_or(is_heard)
                    && seats[client].screen.count::<Grenade>() == 0
            };
            calm = if (0..CLIENTS).all(has_all) { calm + 1 } else { 0 };
            if calm == 60 {
                break;
            }
        }
    }

    fn check_events_and_inputs(&self, client: usize) {
        let (log, seat, avatar) =
            (self.party.log(), &self.party.seats[client], self.party.avatar(client as u64));
        let heard =
            Vec::from_iter(log.notes.iter().filter(|it| it.0 == client as u64).map(|it| &it.1));
        for (notes, sent) in [
            (heard, &self.said[client]),
            (Vec::from_iter(seat.notes.iter().map(|it| &it.event)), &self.owed[client]),
        ] {
            assert_eq!(
                &Vec::from_iter(notes.iter().filter(|it| it.is_reliable).map(|it| it.serial)),
                sent
            );
            assert_eq!(BTreeSet::from_iter(notes.iter().map(|it| it.serial)).len(), notes.len());
        }
        let serials =
            Vec::from_iter(log.inputs.iter().filter(|it| it.0 == avatar).map(|it| it.1.serial));
        assert!(serials.len() > 50 && serials.iter().copied().eq(1..=serials.len() as u32));
    }

    /// The server finds each monster where the client drew it, and no other.
    fn check_rewinds(&self, client: usize) {
        let (seat, avatar) = (&self.party.seats[client], self.party.avatar(client as u64));
        let sights = Vec::from_iter(self.party.log().sights.iter().filter(|it| it.0 == avatar));
        assert!(sights.len() > 5);
        for (_, serial, found) in sights {
            let found = found.iter().filter(|it| matches!(it.0, Body::Monster(_)));
            let (found, drawn) = (
                BTreeMap::from_iter(found.map(|it| (AnyId::from(it.0), it.1))),
                &seat.drawn[serial],
            );
            let odd = found
                .keys()
                .chain(drawn.keys())
                .find(|id| found.contains_key(id) != drawn.contains_key(id));
            assert!(
                odd.is_none(),
                "input {serial}: {odd:?} was drawn at {:?}",
                odd.and_then(|id| drawn.get(id))
            );
            for ((id, distance_sq), &pos) in found.iter().zip(drawn.values()) {
                let [x, y] = self.party.game.resource::<Map>().layout().offset([0.0; 2], pos);
                assert!(
                    (distance_sq.sqrt() as f32 - x.hypot(y)).abs() < 1e-3,
                    "input {serial}: {id:?} at {pos:?}"
                );
            }
        }
    }

    fn check_mirror(&self, client: usize) {
        let (game, seat) = (&self.party.game, &self.party.seats[client]);
        let servers = |id: AnyId| seat.mirror().server_id(id).unwrap();
        let view = BTreeSet::from_iter(game.resource::<Server>().view(client as u64));
        let all = seat.screen.query::<query!(Player | Monster | Grenade | Item { @id })>();
        assert_eq!(BTreeSet::from_iter(all.iter().map(servers)), view);
        for (id, &pos, &wounds) in &seat.screen.query::<query!(Monster { @id, pos, wounds })>() {
            let truth = game.get::<Monster>(servers(id.into())).unwrap();
            assert_eq!(
                (pos, wounds),
                (truth.pos.map(|it| (it / STEP).round_ties_even() * STEP), *truth.wounds)
            );
            assert_eq!(seat.drawn_at(id), Some(pos));
        }
        let avatar = self.party.avatar(client as u64);
        let (mine, truth) =
            (seat.screen.get(seat.me().unwrap()).unwrap(), game.get(avatar).unwrap());
        assert_eq!((mine.pos, mine.room, mine.grenades), (truth.pos, truth.room, truth.grenades));
        let items = game.query::<query!(Item { @id, secret })>();
        let carried =
            items.iter().filter(|it| game.get(it.0).unwrap().carrier == Some(avatar.into()));
        let known = seat.screen.query::<query!(Item { @id, secret })>();
        assert_eq!(
            BTreeMap::from_iter(known.iter().map(|(id, &secret)| (servers(id.into()), secret))),
            carried.map(|(id, &secret)| (id.into(), secret)).collect()
        );
        let mut pairs = pairs!(game, |id| id);
        pairs.retain(|ends, _| ends.iter().all(|id| view.contains(id)));
        assert_eq!(
            (pairs!(seat.screen, servers), seat.screen.resource::<u32>()),
            (pairs, game.resource())
        );
    }
}

impl Party {
    fn check_view(&self, client: u64) {
        let (server, room) =
            (self.game.resource::<Server>(), *self.game.get(self.avatar(client)).unwrap().room);
        let bodies = self.game.query::<query!(Body { room })>();
        for id in server.view(client).filter(|&id| !server.owns(client, id)) {
            assert!(
                bodies.get(id) == Some(&room) && !self.game.is_subscribed::<Stealthy>(id),
                "{id:?}"
            );
        }
    }
}

fn cases() -> impl Strategy<Value = Case> {
    let loss = prop_oneof![
        (0.0..0.4).prop_map(Loss::Chance),
        (2..11_usize).prop_map(|period| Loss::Regular(1, period)),
        (0.0..0.04, 2..12_usize).prop_map(|(chance, most)| Loss::Bursts(chance, most)),
    ];
    let faults = (loss, 0.0..0.3, 0..6_usize, prop_oneof![Just(0), 0..5_usize])
        .prop_map(|(loss, repeated, latency, jitter)| Faults { loss, repeated, latency, jitter });
    let (budget, max_known) =
        (prop_oneof![256..400_usize, 400..1500_usize], prop_oneof![5..30_usize, Just(256)]);
    (any::<u64>(), faults, budget, max_known, any::<bool>()).prop_map(
        |(seed, faults, budget, max_known, wraps)| Case { seed, faults, budget, max_known, wraps },
    )
}

proptest! {
    #![proptest_config(crate::property::config())]

    #[test]
    fn nothing_is_lost_doubled_leaked_or_misjudged(case in cases()) {
        let mut run = Run::new(case);
        (0..200).for_each(|_| run.play());
        run.come_to_rest();
        for client in 0..CLIENTS {
            run.check_events_and_inputs(client);
            run.check_rewinds(client);
            run.check_mirror(client);
        }
    }
}

#[test]
fn the_bytes_and_the_checksum_are_the_same_at_any_thread_count() {
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut party = Party::connecting(game(false), replicate().max_known(8), &[BAD; 40]);
            for (serial, id) in (0..).zip(party.spawn_crowd(15)) {
                party.game.send(ToClients::seeing(id, note(serial)));
                party.seats.iter_mut().for_each(|seat| seat.controls.throws = serial == 8);
                party.ticks(1);
            }
            (
                party.game.checksum().unwrap(),
                Vec::from_iter(party.seats.into_iter().map(|seat| seat.packets)),
            )
        })
    };
    assert!(on(1) == on(3));
}

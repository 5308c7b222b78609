//! The guarantees, while a random game is played over a bad link.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use ecs::prelude::*;
use ecs::replicate::{Mirror, Server};
use ecs::sim::Dice;
use proptest::prelude::*;

use crate::game::*;
use crate::network::{Faults, Wire};
use crate::oracle::{self, Census, Outlook};

/// The first bytes of a mark say who may see it.
const NAME: [u8; 4] = *b"\xf1nam";
const OWNERS: [u8; 4] = *b"\xf2own";
const SERVERS: [u8; 4] = *b"\xf3srv";

#[derive(Clone, Copy, Debug)]
struct Case {
    seed: u64,
    faults: Faults,
    budget: usize,
    max_known: usize,
    search_every: u32,
    wraps: bool,
}

struct Remote {
    outlook: Outlook,
    follows: Option<AnyId>,
    screen: Screen,
    down: Wire,
    up: Wire,
    /// The ticks for which nothing gets through.
    outage: usize,
    /// By tick: its view and what it owned.
    past: BTreeMap<u64, (BTreeSet<AnyId>, BTreeSet<AnyId>)>,
    /// For each entity, the latest tick of which the mirror has shown it or its absence.
    shown_at: BTreeMap<AnyId, u64>,
}

struct Run {
    case: Case,
    game: Game,
    tick: Workload<Game>,
    remotes: Vec<Remote>,
    /// By tick.
    past: Vec<(Census, Weather)>,
    dice: Dice,
    marks: u32,
    save: Option<ecs::Snapshot<Game>>,
    bytes: DefaultHasher,
}

impl Run {
    fn new(case: Case, clients: u64) -> Self {
        let step = replicate()
            .budget(case.budget)
            .max_known(case.max_known)
            .search_every(case.search_every);
        let remote = |client| Remote {
            outlook: Outlook { client, ..Outlook::default() },
            follows: None,
            screen: screen(),
            down: Wire::default(),
            up: Wire::default(),
            outage: 0,
            past: BTreeMap::new(),
            shown_at: BTreeMap::new(),
        };
        let mut run = Self {
            case,
            game: game(case.wraps),
            tick: workload![step],
            remotes: (0..clients).map(remote).collect(),
            past: vec![Default::default()],
            dice: Dice::new(case.seed),
            marks: 0,
            save: None,
            bytes: DefaultHasher::new(),
        };
        (0..70).for_each(|_| run.spawn());
        for client in 0..clients {
            run.game.resource_mut::<Server>().connect(client);
            run.refocus(client as usize);
        }
        run
    }

    fn mark(&mut self, prefix: [u8; 4]) -> Mark {
        self.marks += 1;
        *[prefix, self.marks.to_le_bytes()].as_flattened().as_array().unwrap()
    }

    fn spot(&mut self) -> [f32; 2] {
        [self.dice.range(0.0..1.0) * SIDE, self.dice.range(0.0..1.0) * SIDE]
    }

    fn some_player(&mut self) -> Option<Id<Player>> {
        self.dice.choose(Vec::from_iter(&self.game.query::<query!(Player { @id })>()))
    }

    fn some_body(&mut self) -> Option<Body> {
        self.dice.choose(Vec::from_iter(&self.game.query::<query!(Body { @id })>()))
    }

    fn some_entity(&mut self) -> Option<AnyId> {
        self.dice.choose(Vec::from_iter(
            &self.game.query::<query!(Player | Npc | Trap | Item | Guild { @id })>(),
        ))
    }

    fn spawn(&mut self) {
        let (pos, name, player) = (self.spot(), self.mark(NAME), self.some_player());
        match self.dice.range(0..12) {
            0 => _ = self.game.spawn(Trap { pos }),
            1 => _ = self.game.spawn(Item { name }),
            2 if self.game.count::<Guild>() < 3 => {
                _ = self.game.spawn(Guild { name, leader: player })
            }
            3..7 => _ = self.game.spawn(Npc { pos, name, master: player }),
            _ => {
                let (purse, plan, target) =
                    (self.mark(OWNERS), self.mark(SERVERS), self.some_body());
                self.game.spawn(Player { pos, name, purse, plan, target, ..Player::default() });
            }
        }
    }

    fn refocus(&mut self, at: usize) {
        let (spot, player) = (self.spot(), self.some_player().filter(|_| self.dice.chance(0.8)));
        let (remote, client) = (
            &mut self.remotes[at],
            self.game.resource_mut::<Server>().client_mut(at as u64).unwrap(),
        );
        remote.follows = player.map(AnyId::from);
        if let Some(player) = player {
            client.follow(player).own(player);
            remote.outlook.owned.insert(player.into());
        } else {
            client.look_from(spot);
            remote.outlook.centre = Some(spot);
        }
    }

    fn toggle<S: Tag>(&mut self, entity: AnyId, tag: S) {
        if !self.game.discard::<S>(entity) {
            self.game.subscribe(entity, tag);
        }
    }

    fn change_a_player(&mut self) {
        let Some(id) = self.some_player() else { return };
        let (spot, target, mark, number) =
            (self.spot(), self.some_body(), self.mark(OWNERS), self.dice.range(0..=u64::MAX));
        let mut row = self.game.get_mut(id).unwrap();
        match self.dice.range(0..24) {
            0..4 => *row.hp = number as u16,
            4..6 => *row.purse = mark,
            6..10 => _ = row.target.set(target),
            10 => *row.pos = spot,
            11 => *row.diary = vec![number as u8; self.dice.range(0..3 * self.case.budget)],
            12..14 => row.diary.clear(),
            14..17 => _ = self.game.subscribe(id, Chasing { since: number as u32, patience: 1 }),
            17..19 => _ = self.game.subscribe(id, Idle),
            19 => _ = self.game.leave_state::<Mode>(id),
            20..22 => _ = self.game.subscribe(id, Quest { goal: mark }),
            _ => _ = self.game.discard::<Quest>(id),
        }
    }

    fn play(&mut self) {
        for pos in &mut self.game.query_mut::<query!(Npc { mut pos })>() {
            pos.iter_mut().for_each(|axis| *axis += (self.dice.range(0.0..1.0) - 0.5) * 4.0);
        }
        for mut pos in &mut self.game.query_mut::<query!(Player { mut pos })>() {
            if self.dice.chance(0.5) {
                pos[self.dice.range(0..2)] += (self.dice.range(0.0..1.0) - 0.5) * 6.0;
            }
        }
        (0..self.dice.range(0..6)).for_each(|_| self.change_a_player());
        let (Some(entity), at) = (self.some_entity(), self.dice.range(0..self.remotes.len()))
        else {
            return;
        };
        let (remote, server) = (&mut self.remotes[at], self.game.resource_mut::<Server>());
        match self.dice.range(0..200) {
            0..45 => self.spawn(),
            45..70 => _ = self.game.despawn(entity),
            70..95 => self.toggle(entity, Stealthy),
            95..105 => self.toggle(entity, Famous),
            105..120 => {
                server.client_mut(at as u64).unwrap().own(entity);
                remote.outlook.owned.insert(entity);
            }
            120..135 => {
                let owned = remote.outlook.owned.pop_first().unwrap_or(entity);
                server.client_mut(at as u64).unwrap().disown(owned);
            }
            135..140 => self.refocus(at),
            140..150 => *self.game.resource_mut() = Weather::Rain { litres: self.marks },
            150 => remote.outage = self.dice.range(0..90),
            151 => {
                (remote.screen, remote.shown_at, remote.down) =
                    (screen(), BTreeMap::new(), Wire::default())
            }
            152 => {
                server.connect(at as u64);
                (remote.outlook.owned, remote.outlook.centre) = Default::default();
                self.refocus(at);
            }
            153..155 => self.save = Some(self.game.snapshot()),
            155 => self.save.iter().for_each(|save| self.game.restore(save)),
            _ => {}
        }
    }

    /// Runs a tick, checks what the server made of it, and lets the link do its worst.
    fn exchange(&mut self, faults: Faults) {
        self.tick.run(&mut self.game);
        let (all, now) = (oracle::of_server(&self.game), self.past.len() as u64);
        self.past.push((all.clone(), self.game.resource::<Weather>().clone()));
        for remote in &mut self.remotes {
            let Remote { outlook, .. } = remote;
            let (client, server) = (outlook.client, self.game.resource::<Server>());
            let followed = self.game.query::<query!(Player { pos })>().get(remote.follows).copied();
            outlook.centre = followed.or(outlook.centre);
            outlook.owned.retain(|&id| self.game.contains(id));

            let view: BTreeSet<_> = server.view(client).collect();
            let (pinned, near) = outlook.candidates(&self.game, &all, RADIUS * 1.001);
            assert!(view.iter().all(|id| pinned.contains(id) || near.contains(id)), "tick {now}");
            assert!(view.len() <= pinned.len() + self.case.max_known);
            remote.past.insert(now, (view, outlook.owned.clone()));

            let packet = server.packet(client).unwrap();
            assert!(packet.len() <= self.case.budget);
            packet.hash(&mut self.bytes);
            remote.check_bytes(packet, &all, now);
            remote.outage = remote.outage.saturating_sub(1);
            let faults =
                Faults { lost: if remote.outage > 0 { 1.0 } else { faults.lost }, ..faults };
            remote.down.send(packet, faults, &mut self.dice);
            for packet in remote.down.receive() {
                if Mirror::apply(&mut remote.screen, &packet).unwrap() {
                    remote.check_mirror(&self.past);
                }
            }
            if let Some(acknowledgement) = remote.screen.resource::<Mirror>().acknowledgement() {
                remote.up.send(&acknowledgement, faults, &mut self.dice);
            }
            for acknowledgement in remote.up.receive() {
                self.game.resource_mut::<Server>().acknowledge(client, &acknowledgement).unwrap();
            }
        }
    }

    fn come_to_rest(&mut self) {
        self.remotes.iter_mut().for_each(|remote| remote.outage = 0);
        // What is on its way arrives, a session may start again, and then all must be sent. A
        // packet is at least a fifth full while anything waits.
        let all = oracle::of_server(&self.game);
        let bytes: usize = all.values().map(|facts| 50 + facts.diary.len()).sum();
        let transfers = all.values().filter(|facts| facts.diary.len() > 8).count();
        let searches = 2 * self.case.search_every as usize;
        for _ in
            0..self.case.faults.delay + 4 + searches + 5 * bytes / self.case.budget + 2 * transfers
        {
            self.exchange(Faults::NONE);
        }
        let server = self.game.resource::<Server>();
        for Remote { outlook, screen, .. } in &self.remotes {
            let (mut view, near) = outlook.candidates(&self.game, &all, RADIUS);
            view.extend(near.iter().take(self.case.max_known));
            let mirrored = |&id| {
                (id, all[&id].as_mirrored(outlook.owned.contains(&id), |it| view.contains(&it)))
            };
            assert_eq!(oracle::of_mirror(screen), view.iter().map(mirrored).collect());
            assert_eq!(screen.resource::<Weather>(), self.game.resource());
            assert!(server.is_synchronised(outlook.client));
            assert!(server.packet(outlook.client).unwrap().len() < 20);
        }
    }

    fn finish(mut self, ticks: usize) -> u64 {
        for _ in 0..ticks {
            self.play();
            self.exchange(self.case.faults);
        }
        self.come_to_rest();
        self.bytes.finish()
    }
}

impl Remote {
    /// A mark in a packet is of an entity that the client may know, and may know that of.
    fn check_bytes(&self, packet: &[u8], all: &Census, now: u64) {
        let (view, owned) = &self.past[&now];
        for mark in packet.array_windows::<8>() {
            assert!(!mark.starts_with(&SERVERS));
            // Only a fragment ends within a mark, or has a value that has changed since.
            let holder = all
                .iter()
                .find(|(_, it)| [Some(it.name), Some(it.purse), it.quest].contains(&Some(*mark)));
            match holder {
                Some((id, _)) if mark.starts_with(&NAME) => {
                    assert!(view.contains(id), "tick {now}")
                }
                Some((id, _)) if mark.starts_with(&OWNERS) => {
                    assert!(owned.contains(id), "tick {now}")
                }
                _ => {}
            }
        }
    }

    fn check_mirror(&mut self, past: &[(Census, Weather)]) {
        let (mirror, all) = (self.screen.resource::<Mirror>(), oracle::of_mirror(&self.screen));
        let now = mirror.tick().unwrap();
        for (&id, facts) in &all {
            let then = mirror.updated_at(mirror.local_id(id).unwrap()).unwrap();
            let (view, owned) = &self.past[&then];
            assert!(view.contains(&id), "{id:?} was out of view at {then}");
            let truth = past[then as usize].0[&id]
                .as_mirrored(owned.contains(&id), |_| facts.link.is_some());
            assert_eq!(*facts, truth, "{id:?} as of {then}, at {now}");
            assert!(self.shown_at.insert(id, then) <= Some(then), "{id:?} went back to {then}");
        }
        for (id, shown_at) in self.shown_at.iter_mut().filter(|it| !all.contains_key(it.0)) {
            // A record in fragments may be on its way, but not from before the entity last left.
            let was_out = |(_, (view, _)): &(_, &(BTreeSet<_>, _))| !view.contains(id);
            *shown_at =
                self.past.range(*shown_at..=now).find(was_out).map_or(*shown_at, |it| *it.0);
        }
        assert!(past[..=now as usize].iter().any(|it| it.1 == *self.screen.resource()));
    }
}

fn cases() -> impl Strategy<Value = Case> {
    let faults = (0.0..0.6, 0.0..0.3, 0..12_usize).prop_map(|(lost, repeated, delay)| Faults {
        lost,
        repeated,
        delay,
    });
    let (budget, max_known) =
        (prop_oneof![128..200_usize, 200..1500_usize], prop_oneof![0..12_usize, Just(256)]);
    (any::<u64>(), faults, budget, max_known, 1..10_u32, any::<bool>()).prop_map(
        |(seed, faults, budget, max_known, search_every, wraps)| Case {
            seed,
            faults,
            budget,
            max_known,
            search_every,
            wraps,
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: if std::env::var_os("PROPTEST_CASES").is_some() { ProptestConfig::default().cases } else { 16 },
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn mirrors_hold_only_the_truth_and_come_to_agree(case in cases()) {
        Run::new(case, 3).finish(250);
    }
}

#[test]
fn the_bytes_are_the_same_at_any_thread_count() {
    let faults = Faults { lost: 0.1, repeated: 0.05, delay: 1 };
    let case = Case { seed: 5, faults, budget: 1200, max_known: 6, search_every: 3, wraps: false };
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Run::new(case, 70).finish(15))
    };
    assert_eq!(on(1), on(3));
}

//! The guarantees, while a random game is played over a bad link.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use ecs::prelude::*;
use ecs::replicate::{ErrorKind, Mirror, Replicate, Server};
use ecs::sim::Dice;
use proptest::prelude::*;

use crate::game::*;
use crate::network::{Faults, Loss, Wire};
use crate::oracle::{self, Census, Facts, Outlook};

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

/// A packet, with the ticks that all earlier runs of the server had.
type Stamped = (u64, Vec<u8>);

#[derive(Default)]
struct Remote {
    outlook: Outlook,
    down: Wire<Stamped>,
    up: Wire<Vec<u8>>,
    /// By tick: its view and what it owned.
    past: BTreeMap<u64, (BTreeSet<AnyId>, BTreeSet<AnyId>)>,
    /// For each entity, the latest tick of which the mirror has shown it or its absence.
    shown_at: BTreeMap<AnyId, u64>,
    /// The stamp of the last packet that was applied.
    stamp: u64,
    /// The latest tick of any packet that was applied.
    newest: u64,
    /// Whether its mirror may not have noticed yet that the server has started again with its epoch.
    is_misled: bool,
    saved_screen: Option<ecs::Snapshot<Screen>>,
}

struct Save {
    snapshot: ecs::Snapshot<Game>,
    file: Vec<u8>,
    timeline: u32,
}

struct Run {
    case: Case,
    game: Game,
    step: Replicate<Game>,
    remotes: Vec<Remote>,
    screens: Vec<Screen>,
    /// By tick, counted through all runs of the server.
    past: Vec<(Census, Weather)>,
    dice: Dice,
    marks: u32,
    save: Option<Save>,
    /// How many saves there have been.
    timeline: u32,
    epoch: u32,
    bytes: DefaultHasher,
}

impl Run {
    fn new(case: Case, clients: usize) -> Self {
        let step = replicate()
            .budget(case.budget)
            .max_known(case.max_known)
            .search_every(case.search_every);
        let mut run = Self {
            case,
            game: game(case.wraps),
            step,
            remotes: (0..clients).map(|_| Remote::default()).collect(),
            screens: (0..clients).map(|_| screen()).collect(),
            past: vec![Default::default()],
            dice: Dice::new(case.seed),
            marks: 0,
            save: None,
            timeline: 0,
            epoch: 1,
            bytes: DefaultHasher::new(),
        };
        (0..70).for_each(|_| run.spawn());
        (0..clients).for_each(|at| run.connect(at));
        run
    }

    fn connect(&mut self, at: usize) {
        self.remotes[at].outlook = Outlook { client: at as u64, ..Outlook::default() };
        self.game.resource_mut::<Server>().connect(at as u64);
        self.refocus(at);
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
        let items = Vec::from_iter(&self.game.query::<query!(Item { @id })>());
        let item = self.dice.choose(items).filter(|_| self.dice.chance(0.4));
        let (remote, client) = (
            &mut self.remotes[at],
            self.game.resource_mut::<Server>().client_mut(at as u64).unwrap(),
        );
        let outlook = &mut remote.outlook;
        if let Some(player) = player.map(AnyId::from) {
            client.follow(player).own(player);
            outlook.owned.entry(player).or_insert(self.timeline);
            if outlook.follows.is_none_or(|it| it.0 != player) {
                (outlook.follows, outlook.centre) = (Some((player, self.timeline)), None);
            }
        } else if let Some(item) = item {
            client.follow(item);
            if outlook.follows.is_none_or(|it| it.0 != item.into()) {
                (outlook.follows, outlook.centre) = (Some((item.into(), self.timeline)), None);
            }
        } else {
            client.look_from(spot);
            (outlook.follows, outlook.centre) = (None, Some(spot));
        }
    }

    /// Goes back to the save. No client's grant may pass to an entity of another name.
    fn go_back(&mut self, by_file: bool) {
        let Some(save) = &self.save else { return };
        let before = oracle::of_server(&self.game);
        match by_file {
            true => self.game.load(&save.file[..]).unwrap(),
            false => self.game.restore(&save.snapshot),
        }
        let (after, server) = (oracle::of_server(&self.game), self.game.resource::<Server>());
        let stays = |id, since| !by_file && since <= save.timeline && self.game.contains(id);
        for Remote { outlook, .. } in &mut self.remotes {
            outlook.owned.retain(|&id, &mut since| stays(id, since));
            if outlook.follows.take_if(|&mut (id, since)| !stays(id, since)).is_some() {
                outlook.centre = None;
            }
            for id in after.keys().filter(|&&id| server.owns(outlook.client, id)) {
                assert!(before.get(id).is_none_or(|it| it.name == after[id].name));
            }
        }
    }

    /// With its old epoch, the connections are new too. With another, late messages still come.
    fn restart(&mut self) {
        let epoch = if self.dice.chance(0.5) { self.epoch } else { self.dice.range(2..u32::MAX) };
        *self.game.resource_mut() = Server::new(epoch);
        if epoch == std::mem::replace(&mut self.epoch, epoch) {
            for remote in &mut self.remotes {
                (remote.down, remote.up, remote.is_misled) =
                    (Wire::default(), Wire::default(), true);
            }
        }
        (0..self.remotes.len()).for_each(|at| self.connect(at));
    }

    /// What a client can do to its own world.
    fn disturb(&mut self, at: usize) {
        let (remote, world) = (&mut self.remotes[at], &mut self.screens[at]);
        match (self.dice.range(0..5), &remote.saved_screen) {
            (0, _) => *world = screen(),
            (1, _) => Mirror::reset(world),
            (2, Some(saved)) => {
                world.restore(saved);
                if self.dice.chance(0.5) {
                    Mirror::reset(world);
                }
            }
            (3, _) => {
                let mut file = Vec::new();
                world.save(&mut file).unwrap();
                *world = screen();
                world.load(&file[..]).unwrap();
            }
            _ => return remote.saved_screen = Some(world.snapshot()),
        }
        assert_eq!(world.resource::<Mirror>().owned().count(), 0);
        remote.shown_at.clear();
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
        match self.dice.range(0..30) {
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
            22..24 => _ = self.game.discard::<Quest>(id),
            24..26 => row.friends.extend(target),
            26 => row.friends.iter_mut().take(1).for_each(|it| *it = target.unwrap_or(*it)),
            27 => row.gear.pouch = (0..number as u8 % 5).map(|key| (key, number as u8)).collect(),
            _ => {
                let grips = [Grip::Loose, Grip::Unsendable, Grip::Firm, Grip::Desperate];
                row.gear.grip = grips[number as usize % 4];
            }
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
                remote.outlook.owned.entry(entity).or_insert(self.timeline);
            }
            120..135 => {
                let owned = remote.outlook.owned.pop_first().map_or(entity, |it| it.0);
                server.client_mut(at as u64).unwrap().disown(owned);
            }
            135..140 => self.refocus(at),
            140..150 => *self.game.resource_mut() = Weather::Rain { litres: self.marks },
            150 => {
                let outage = self.dice.range(0..90);
                (remote.down.outage, remote.up.outage) = (outage, outage);
            }
            151..154 => self.disturb(at),
            154 => self.connect(at),
            155..159 => {
                self.mend_grips();
                self.game.cleanup();
                let (snapshot, mut file) = (self.game.snapshot(), Vec::new());
                self.game.save(&mut file).unwrap();
                self.save = Some(Save { snapshot, file, timeline: self.timeline });
                self.timeline += 1;
            }
            159..162 => {
                let by_file = self.dice.chance(0.3);
                self.go_back(by_file);
                (0..3).for_each(|_| self.spawn());
            }
            162 => self.restart(),
            _ => {}
        }
    }

    fn mend_grips(&mut self) {
        for gear in &mut self.game.query_mut::<query!(Player { mut gear })>() {
            if gear.grip == Grip::Unsendable {
                gear.grip = Grip::Firm;
            }
        }
    }

    /// Runs a tick, checks what the server made of it, and lets the link do its worst.
    fn exchange(&mut self) {
        let outcome = self.step.run(&mut self.game);
        let (all, now) = (oracle::of_server(&self.game), self.past.len() as u64);
        if let Err(error) = outcome {
            assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
            assert_eq!(all[&error.entity().unwrap()].gear.grip, Grip::Unsendable);
        }
        self.past.push((all.clone(), self.game.resource::<Weather>().clone()));
        let (faults, stamp) = (self.case.faults, now - self.game.resource::<Server>().tick());
        for (remote, screen) in self.remotes.iter_mut().zip(&mut self.screens) {
            let Remote { outlook, .. } = remote;
            let (client, server) = (outlook.client, self.game.resource::<Server>());
            let followed = outlook.follows.and_then(|(id, _)| all.get(&id)?.pos);
            outlook.centre = followed.or(outlook.centre);
            outlook.owned.retain(|&id, _| self.game.contains(id));
            assert!(
                all.keys().all(|id| server.owns(client, *id) == outlook.owned.contains_key(id))
            );

            let view: BTreeSet<_> = server.view(client).collect();
            let (pinned, near) = outlook.candidates(&self.game, &all);
            assert!(
                view.iter().all(|id| pinned.contains(id) || near.contains_key(id)),
                "tick {now}"
            );
            assert!(view.len() <= pinned.len() + self.case.max_known);
            remote.past.insert(now, (view, outlook.owned.keys().copied().collect()));
            remote.is_misled &= !server.is_synchronised(client);

            let packet = server.packet(client).unwrap();
            assert!(packet.len() <= self.case.budget);
            packet.hash(&mut self.bytes);
            remote.check_bytes(packet, &all, now);
            remote.down.send((stamp, packet.to_vec()), faults, &mut self.dice);
            for (stamp, packet) in remote.down.receive() {
                let outcome = Mirror::apply(screen, &packet);
                if !remote.is_misled && outcome.unwrap() {
                    remote.check_mirror(screen, &self.past, stamp);
                }
            }
            if let Some(acknowledgement) = screen.resource::<Mirror>().acknowledgement() {
                remote.up.send(acknowledgement, faults, &mut self.dice);
            }
            for acknowledgement in remote.up.receive() {
                let server = self.game.resource_mut::<Server>();
                assert!(server.acknowledge(client, &acknowledgement).is_ok() || remote.is_misled);
            }
        }
    }

    /// The link stays as bad as it was.
    fn come_to_rest(&mut self) {
        self.mend_grips();
        self.remotes.iter_mut().for_each(|it| (it.down.outage, it.up.outage) = (0, 0));
        // Long enough to hear of a mirror that was disturbed, and to search again.
        let Faults { latency, jitter, .. } = self.case.faults;
        let (patience, mut calm) = (2 * (latency + jitter) + 40, 0);
        for tick in 0.. {
            assert!(tick < 100 * patience, "the mirrors do not catch up");
            self.exchange();
            let server = self.game.resource::<Server>();
            calm = if server.clients().all(|it| server.is_synchronised(it)) { calm + 1 } else { 0 };
            if calm == patience {
                break;
            }
        }
        let (all, server) = (oracle::of_server(&self.game), self.game.resource::<Server>());
        for (Remote { outlook, .. }, screen) in self.remotes.iter().zip(&self.screens) {
            let view: BTreeSet<_> = server.view(outlook.client).collect();
            outlook.check_view(&self.game, &all, &view, self.case.max_known);
            let mirrored = |&id| {
                (id, all[&id].as_mirrored(outlook.owned.contains_key(&id), |it| view.contains(&it)))
            };
            assert_eq!(oracle::of_mirror(screen), view.iter().map(mirrored).collect());
            assert_eq!(screen.resource::<Weather>(), self.game.resource());
            assert!(server.packet(outlook.client).unwrap().len() < 20);
        }
    }

    fn play_for(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.play();
            self.exchange();
        }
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

    fn check_mirror(&mut self, screen: &Screen, past: &[(Census, Weather)], stamp: u64) {
        let (mirror, all) = (screen.resource::<Mirror>(), oracle::of_mirror(screen));
        let now = stamp + mirror.tick().unwrap();
        if stamp != std::mem::replace(&mut self.stamp, stamp) {
            self.shown_at.clear();
        }
        for (&id, facts) in &all {
            let then = stamp + mirror.updated_at(mirror.local_id(id).unwrap()).unwrap();
            let held_at = |tick: u64| {
                let (view, owned) = &self.past[&tick];
                let truth = past[tick as usize].0.get(&id).filter(|_| view.contains(&id))?;
                Some(truth.as_mirrored(owned.contains(&id), |_| true))
            };
            let truth = held_at(then).unwrap_or_else(|| panic!("{id:?} was out of view at {then}"));
            if self.past[&then].1.contains(&id) && !agrees(facts, &truth) {
                // An avatar's small fields overtake a large one, which is as it was earlier.
                assert_eq!(facts.pos, truth.pos);
                let earlier = || (stamp + 1..=then).rev().filter_map(held_at);
                assert!(earlier().any(|it| (&it.diary, it.mode) == (&facts.diary, facts.mode)));
            } else {
                assert!(
                    agrees(facts, &truth),
                    "{id:?} as of {then}, at {now}: {facts:?}, {truth:?}"
                );
            }
            assert!(self.shown_at.insert(id, then) <= Some(then), "{id:?} went back to {then}");
        }
        for (id, shown_at) in self.shown_at.iter_mut().filter(|it| !all.contains_key(it.0)) {
            // A record in fragments may be on its way, but not from before the entity last left.
            let was_out = |(_, (view, _)): &(_, &(BTreeSet<_>, _))| !view.contains(id);
            *shown_at =
                self.past.range(*shown_at..=now).find(was_out).map_or(*shown_at, |it| *it.0);
        }
        // A resource keeps its value while the mirror is emptied.
        self.newest = self.newest.max(now);
        assert!(past[..=self.newest as usize].iter().any(|it| it.1 == *screen.resource()));
    }
}

/// A link or an id names nothing while its target has not come, or has gone.
fn agrees(facts: &Facts, truth: &Facts) -> bool {
    let friends = truth.friends.iter().zip(facts.friends.iter().chain([None].iter().cycle()));
    let friends = friends.map(|(truth, shown)| shown.and(*truth)).collect();
    *facts == Facts { link: facts.link.and(truth.link), friends, ..truth.clone() }
}

fn cases() -> impl Strategy<Value = Case> {
    let loss = prop_oneof![
        (0.0..0.6).prop_map(Loss::Chance),
        (2..11_usize).prop_map(|period| Loss::Regular(1, period)),
        (2..7_usize).prop_map(|period| Loss::Regular(period - 1, period)),
        (0.0..0.05, 2..20_usize).prop_map(|(chance, most)| Loss::Bursts(chance, most)),
    ];
    let latency = prop_oneof![3 => 0..4_usize, 1 => 30..80_usize];
    let faults = (loss, 0.0..0.3, latency, prop_oneof![Just(0), 0..12_usize])
        .prop_map(|(loss, repeated, latency, jitter)| Faults { loss, repeated, latency, jitter });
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

pub fn config() -> ProptestConfig {
    ProptestConfig {
        cases: if std::env::var_os("PROPTEST_CASES").is_some() {
            ProptestConfig::default().cases
        } else {
            5
        },
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn mirrors_hold_only_the_truth_and_come_to_agree(case in cases()) {
        let mut run = Run::new(case, 3);
        run.play_for(250);
        run.come_to_rest();
    }
}

#[test]
fn the_bytes_are_the_same_at_any_thread_count() {
    let faults = Faults { loss: Loss::Chance(0.1), jitter: 1, ..Faults::NONE };
    let case = Case { seed: 5, faults, budget: 1200, max_known: 6, search_every: 3, wraps: false };
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            let mut run = Run::new(case, 70);
            run.play_for(25);
            run.bytes.finish()
        })
    };
    assert_eq!(on(1), on(3));
}

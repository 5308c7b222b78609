//! The same test for families, states, indexes and relations.

mod compare;
mod schema;

use ecs::index::Index;
use ecs::prelude::*;
use ecs::relation::{PairBroken, PairsMut, Relations};
use ecs::{Parallelism, Snapshot};
use proptest::collection::vec;
use proptest::prelude::*;

use self::compare::{HIVES, InsectModel, Model, mood_number};
use self::schema::*;
use crate::token::{Fault, Ledger, Site};

/// A `usize` picks one of all the ids so far.
#[derive(Clone, Debug)]
enum Operation {
    Spawn {
        count: usize,
        seed: usize,
    },
    Despawn(usize),
    Write {
        who: usize,
        hive: u8,
        rival: usize,
    },
    SetMood(usize, Option<u8>),
    Pair {
        count: usize,
        seed: usize,
        stride: usize,
    },
    Unpair {
        every: usize,
    },
    /// A workload that culls a hive, and changes the hives and moods of the rest.
    Tick(u8),
    Upkeep(u8),
    Snapshot,
    Restore,
    SaveAndLoad,
    TakeAndAdopt {
        every: usize,
    },
}

fn operation() -> impl Strategy<Value = Operation> {
    use Operation::*;

    let pick = || 0..10_000_usize;
    prop_oneof![
        4 => (prop_oneof![1..4_usize, 30..150_usize], pick()).prop_map(|(count, seed)| Spawn { count, seed }),
        4 => pick().prop_map(Despawn),
        3 => (pick(), 0..HIVES, pick()).prop_map(|(who, hive, rival)| Write { who, hive, rival }),
        3 => (pick(), prop::option::of(0..5_u8)).prop_map(|(who, mood)| SetMood(who, mood)),
        5 => (1..200_usize, pick(), 0..9_usize).prop_map(|(count, seed, stride)| Pair { count, seed, stride }),
        2 => (1..7_usize).prop_map(|every| Unpair { every }),
        4 => (0..HIVES).prop_map(Tick),
        5 => (0..4_u8).prop_map(Upkeep),
        4 => prop::sample::select(vec![Snapshot, Restore, SaveAndLoad]),
        1 => (1..5_usize).prop_map(|every| TakeAndAdopt { every }),
    ]
}

fn mood(number: u8, ledger: &Ledger) -> Mood {
    match number {
        0 => Mood::Calm,
        1 => Mood::Asleep,
        heat => Mood::Angry { heat, token: ledger.token() },
    }
}

#[system]
fn cull(hives: Index<field!(Insect.hive)>, mut dead: Despawner<Insect>, hive: Config<u8>) {
    hives.of(&*hive).for_each(|id| assert!(dead.despawn(id)));
}

#[system]
fn stir(
    mut awake: query!(Insect { mut hive }, entry Mood, without Asleep),
    ledger: Config<Ledger>,
) {
    awake.par_for_each(|(mut hive, mut state)| {
        let old = state.get().map_or(0, mood_number);
        state.set(mood((old + *hive) % 5, &ledger));
        if old % 2 == 0 {
            *hive = (*hive + 1) % HIVES;
        }
    });
}

#[system]
fn fade(mut knows: PairsMut<Knows>) {
    knows.retain(|_, it| {
        it.much += 1;
        it.much % 5 != 0
    });
}

struct Run {
    world: Swarm,
    model: Model,
    ledger: Ledger,
    kept: Option<(Snapshot<Swarm>, Model)>,
}

impl Run {
    /// A destructor that panics undoes nothing.
    fn call(&mut self, panics: bool, call: impl FnOnce(&mut Swarm)) {
        self.ledger.arm(panics.then_some(Fault { site: Site::Drop, skip: 0 }));
        self.ledger.attempt(|| call(&mut self.world));
        self.ledger.arm(None);
    }

    fn apply(&mut self, operation: &Operation, panics: bool) {
        let Self { world, model, ledger, .. } = self;
        match *operation {
            Operation::Spawn { count, seed } => {
                (seed..seed + count).for_each(|seed| self.spawn(seed))
            }
            Operation::Despawn(pick) => {
                let Some(id) = model.pick(pick) else { return };
                model.insects.remove(&id);
                self.call(panics, |world| _ = world.despawn(id));
            }
            Operation::Write { who, hive, rival } => {
                let (id, rival) = (model.pick(who), model.pick(rival));
                if let Some((mut old, mut link)) =
                    world.query_mut::<query!(Insect { mut hive, mut rival })>().get_mut(id)
                {
                    (*old, _) = (hive, link.set(rival));
                    model
                        .insects
                        .entry(id.unwrap())
                        .and_modify(|it| *it = InsectModel { hive, rival, ..*it });
                }
            }
            Operation::SetMood(pick, number) => {
                let (Some(id), new) = (model.pick(pick), number.map(|it| mood(it, ledger))) else {
                    return;
                };
                model.insects.entry(id).and_modify(|it| it.mood = number);
                self.call(panics, |world| match new {
                    Some(new) => _ = world.subscribe(AnyId::from(id), new),
                    None => _ = world.leave_state::<Mood>(id),
                });
            }
            Operation::Pair { count, seed, stride } => {
                for nth in 0..count {
                    let Some((a, b)) =
                        model.pick(seed + nth * stride).zip(model.pick(seed / 7 + nth * nth))
                    else {
                        return;
                    };
                    let (much, are_alive) = (
                        (seed + nth) as u32,
                        [a, b].iter().all(|it| model.insects.contains_key(it)),
                    );
                    assert_eq!(
                        world.pairs_mut().insert(a, b, Fears { much, token: ledger.token() }),
                        are_alive
                    );
                    assert_eq!(world.pairs_mut().insert(b, a, Knows { much }), are_alive);
                    model.fears.extend(are_alive.then_some(([a, b], much)));
                    model.knows.extend(are_alive.then_some(([a.min(b), a.max(b)], much)));
                }
            }
            Operation::Unpair { every } => {
                for [a, b] in Vec::from_iter(model.fears.keys().copied().step_by(every)) {
                    assert_eq!(
                        world.pairs_mut::<Fears>().remove(a, b).map(|it| it.much),
                        model.fears.remove(&[a, b])
                    );
                    assert_eq!(
                        world.pairs_mut::<Knows>().remove(a, b).map(|it| it.much),
                        model.knows.remove(&[a.min(b), a.max(b)])
                    );
                }
            }
            Operation::Tick(hive) => self.tick(hive),
            Operation::Upkeep(kind) => {
                let before = compare::orders(world, model);
                self.call(panics, |world| match kind {
                    0 => world.cleanup(),
                    1 => world.regroup(),
                    2 => world.compact_by_key::<Bee, _>(|bee| *bee.hive),
                    _ => world.shrink_to_fit(),
                });
                assert!(compare::orders(&mut self.world, &self.model) == before);
            }
            Operation::Snapshot => self.kept = Some((world.snapshot(), model.clone())),
            Operation::Restore => {
                let Some((snapshot, then)) = &self.kept else { return };
                world.restore(snapshot);
                *model = then.clone();
            }
            Operation::SaveAndLoad => {
                let (before, mut file) =
                    ((compare::orders(world, model), world.checksum().unwrap()), Vec::new());
                world.save(&mut file).unwrap();
                self.call(panics && file.len() % 2 == 0, |world| world.clear());
                self.world.load(&file[..]).unwrap();
                assert!(
                    (compare::orders(&mut self.world, &self.model), self.world.checksum().unwrap())
                        == before
                );
            }
            Operation::TakeAndAdopt { every } => self.take_and_adopt(every),
        }
    }

    fn spawn(&mut self, seed: usize) {
        let (hive, rival, number) = (
            (seed * seed % 997) as u8 % HIVES,
            self.model.pick(seed * 31),
            Some(seed as u8 % 7).filter(|&it| it < 5),
        );
        let mood = number.map(|it| mood(it, &self.ledger));
        let id = match seed % 4 {
            0 => self.world.spawn_with(Wasp { hive, rival }, mood).into(),
            1 => self.world.spawn_with(Moth { hive, rival }, mood).into(),
            _ => self.world.spawn_with(Bee { hive, rival }, mood).into(),
        };
        self.model.add(id, InsectModel { hive, rival, mood: number });
    }

    fn tick(&mut self, hive: u8) {
        let mut tick = workload![cull.with(hive), fade, stir.with(self.ledger.clone())];
        tick.set_parallelism(Parallelism::Always);
        tick.run(&mut self.world);
        self.model.insects.retain(|_, it| it.hive != hive);
        self.model.knows.values_mut().for_each(|much| *much += 1);
        self.model.knows.retain(|_, much| *much % 5 != 0);
        for insect in self.model.insects.values_mut().filter(|it| it.mood != Some(1)) {
            let old = insect.mood.unwrap_or(0);
            (insect.mood, insect.hive) =
                (Some((old + insect.hive) % 5), (insect.hive + 1 - old % 2) % HIVES);
        }
    }

    fn take_and_adopt(&mut self, every: usize) {
        let (old, taken) =
            (self.model.clone(), Vec::from_iter(self.model.insects.keys().copied().step_by(every)));
        let parcel = self.world.take(taken.iter().copied()).unwrap();
        let ids = self.world.adopt(&parcel).unwrap();
        let new = |id: Insect| ids.get_any(id.into())?.in_family::<Insect>();
        for id in taken {
            let insect = self.model.insects.remove(&id).unwrap();
            self.model
                .add(new(id).unwrap(), InsectModel { rival: insect.rival.and_then(new), ..insect });
        }
        let moved = |([a, b], much): ([Insect; 2], u32)| Some(([new(a)?, new(b)?], much));
        // A pair that travels does not break.
        self.model.fears.retain(|pair, _| pair.iter().any(|&end| new(end).is_none()));
        self.model.fears.extend(old.fears.into_iter().filter_map(moved));
        self.model.knows.extend(
            old.knows
                .into_iter()
                .filter_map(moved)
                .map(|([a, b], much)| ([a.min(b), a.max(b)], much)),
        );
    }

    fn read_events(&mut self) {
        let mut found: Vec<_> =
            self.world.read_events::<PairBroken<Fears>>().map(|it| [it.from, it.to]).collect();
        [&mut found, &mut self.model.broken].into_iter().for_each(|pairs| pairs.sort_unstable());
        assert_eq!(found, std::mem::take(&mut self.model.broken));
    }
}

proptest! {
    #![proptest_config(crate::seeded::config(32))]

    #[test]
    fn a_swarm_matches_its_model(steps in vec((operation(), prop::bool::ANY, prop::bool::weighted(0.4)), 1..50)) {
        let mut run = Run { world: Swarm::new(), model: Model::default(), ledger: Ledger::open(), kept: None };
        run.read_events();
        for (operation, panics, reads) in steps {
            run.apply(&operation, panics);
            run.model.prune();
            compare::contents(&run.world, &run.model);
            // Reading settles the world and updates the indexes, so some steps go on without it.
            if reads {
                compare::indexes(&mut run.world, &run.model);
                run.read_events();
            }
        }
        drop((run.world, run.kept));
        run.ledger.assert_each_dropped_once();
    }
}

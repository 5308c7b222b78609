//! Each operation, once for the world and once for the model.

use std::collections::BTreeSet;
use std::sync::Arc;

use ecs::prelude::*;
use proptest::prelude::*;

use crate::compare;
use crate::model::{AntModel, Model, NestModel};
use crate::schema::*;

/// A `usize` picks one of all the ids so far.
#[derive(Clone, Debug)]
pub enum Operation {
    SpawnAnts {
        count: u32,
        seed: u32,
        friend: usize,
        nest: usize,
    },
    SpawnNest {
        queen: usize,
        red: bool,
    },
    DespawnAnt(usize),
    DespawnNest(usize),
    Write {
        ant: usize,
        value: u32,
        friend: usize,
        nest: usize,
    },
    Crown {
        nest: usize,
        queen: usize,
    },
    SetRed(usize, bool),
    GiveLoad {
        ant: usize,
        weight: u32,
        taker: usize,
    },
    TakeLoad(usize),
    /// Loops that treat a row by `value % modulus`.
    Repaint {
        modulus: u32,
        style: u8,
    },
    Reload {
        modulus: u32,
        taker: usize,
        style: u8,
    },
    BreedAndCull {
        breed: u32,
        cull: u32,
    },
    FindChanged,
    Cleanup,
    Regroup,
    RegroupNests,
    Compact,
    CompactByKey,
    Shrink,
    Clear,
}

pub fn any() -> impl Strategy<Value = Operation> {
    use Operation::*;

    let pick = || 0..10_000_usize;
    let count = prop_oneof![4 => 1..4_u32, 4 => 40..200_u32];
    let upkeep = vec![Cleanup, Regroup, RegroupNests, Compact, CompactByKey, Shrink];
    prop_oneof![
        12 => (count, 0..1000_u32, pick(), pick())
            .prop_map(|(count, seed, friend, nest)| SpawnAnts { count, seed, friend, nest }),
        8 => (pick(), prop::bool::ANY).prop_map(|(queen, red)| SpawnNest { queen, red }),
        8 => pick().prop_map(DespawnAnt),
        2 => pick().prop_map(DespawnNest),
        8 => (pick(), 0..1000_u32, pick(), pick())
            .prop_map(|(ant, value, friend, nest)| Write { ant, value, friend, nest }),
        4 => (pick(), pick()).prop_map(|(nest, queen)| Crown { nest, queen }),
        4 => (pick(), prop::bool::ANY).prop_map(|(ant, red)| SetRed(ant, red)),
        4 => (pick(), 0..9_u32, pick()).prop_map(|(ant, weight, taker)| GiveLoad { ant, weight, taker }),
        4 => pick().prop_map(TakeLoad),
        8 => (1..7_u32, 0..3_u8).prop_map(|(modulus, style)| Repaint { modulus, style }),
        8 => (1..7_u32, pick(), 0..3_u8).prop_map(|(modulus, taker, style)| Reload { modulus, taker, style }),
        8 => (5..40_u32, 2..40_u32).prop_map(|(breed, cull)| BreedAndCull { breed, cull }),
        6 => Just(FindChanged),
        16 => prop::sample::select(upkeep),
        1 => Just(Clear),
    ]
}

pub struct Run {
    world: Colony,
    model: Model,
    token: Arc<()>,
    find_changed: Workload<Colony>,
    /// The members of `Load` according to its events.
    loaded: BTreeSet<Id<Ant>>,
}

/// One loop body, through each of the ways to loop.
macro_rules! each {
    ($style:expr, $query:expr, |$item:pat_param| $body:expr) => {
        match $style {
            0 => $query.for_each(|$item| $body),
            1 => $query.par_for_each(|$item| $body),
            _ => {
                for $item in $query {
                    $body
                }
            }
        }
    };
}

#[system]
fn find_changed(ants: query!(Ant { @id }, changed value), mut seen: ResMut<Seen>) {
    seen.changed = ants.iter().collect();
}

#[system]
fn breed_and_cull(
    mut ants: query!(Ant { @id, value, token, mut friend }),
    mut born: Spawner<Ant, Inherit<Ant>>,
    mut dead: Despawner<Ant>,
    mut seen: ResMut<Seen>,
    moduli: Config<[u32; 2]>,
) {
    seen.born.clear();
    ants.for_each(|(id, value, token, mut friend)| {
        if value % moduli[0] == 0 {
            let row =
                Ant { value: value + 1, token: Arc::clone(token), friend: Some(id), nest: None };
            let child = born.spawn_with(row, Inherit(id));
            assert!(friend.set(child));
            seen.born.push([id, child]);
        }
        if value % moduli[1] == 0 {
            assert!(dead.despawn(id) && !dead.despawn(id));
        }
    });
}

impl Run {
    pub fn new() -> Self {
        Self {
            world: Colony::new(ColonyResources { seen: Seen::default() }),
            model: Model::default(),
            token: Arc::new(()),
            find_changed: workload![find_changed],
            loaded: BTreeSet::new(),
        }
    }

    pub fn apply(&mut self, operation: &Operation) {
        self.operate(operation);
        self.model.clear_dead_links();
        compare::contents(&self.world, &self.model);
        if matches!(operation, Operation::Regroup | Operation::Compact | Operation::CompactByKey) {
            compare::group_order(&self.world);
        }
        // Reading events settles the world, so some operations go on without it.
        if !matches!(operation, Operation::Write { .. } | Operation::Crown { .. }) {
            compare::events(&mut self.world, &mut self.model, &mut self.loaded);
        }
    }

    pub fn finish(self) {
        drop(self.world);
        assert_eq!(Arc::strong_count(&self.token), 1);
    }

    fn operate(&mut self, operation: &Operation) {
        let Self { world, model, token, .. } = self;
        match *operation {
            Operation::SpawnAnts { count, seed, friend, nest } => {
                self.spawn_ants(count, seed, friend, nest)
            }
            Operation::SpawnNest { queen, red } => {
                let (value, queen) = (queen as u32, model.ant(queen));
                let id = world.spawn_with(Nest { value, queen }, red.then_some(Red));
                model.all_nests.push(id);
                assert!(model.nests.insert(id, NestModel { value, queen, red }).is_none());
            }
            Operation::DespawnAnt(pick) => {
                let Some(id) = model.ant(pick) else { return };
                assert_eq!(world.despawn(id), model.ants.contains_key(&id));
                model.remove_ants(|other, _| other == id);
            }
            Operation::DespawnNest(pick) => {
                let Some(id) = model.nest(pick) else { return };
                assert_eq!(world.despawn(AnyId::from(id)), model.nests.remove(&id).is_some());
                model.remove_ants(|_, ant| ant.nest == Some(id));
            }
            Operation::Write { ant, value, friend, nest } => {
                let (Some(id), friend, nest) =
                    (model.ant(ant), model.ant(friend), model.nest(nest))
                else {
                    return;
                };
                let Some(mut row) = world.get_mut(id) else { return };
                *row.value = value;
                assert_eq!(
                    row.friend.set(friend),
                    friend.is_some_and(|id| model.ants.contains_key(&id))
                );
                row.nest.set(nest);
                model.ants.insert(id, AntModel { value, friend, nest, ..model.ants[&id] });
                model.changed.insert(id);
            }
            Operation::Crown { nest, queen } => {
                let (Some(id), queen) = (model.nest(nest), model.ant(queen)) else { return };
                if let Some(mut link) = world.query_mut::<query!(Nest { mut queen })>().get_mut(id)
                {
                    link.set(queen);
                }
                model.nests.entry(id).and_modify(|nest| nest.queen = queen);
            }
            Operation::SetRed(pick, red) => {
                let Some(id) = model.ant(pick) else { return };
                let was = model.ants.get_mut(&id).map(|ant| std::mem::replace(&mut ant.red, red));
                if red {
                    assert_eq!(world.subscribe(id, Red), was.is_some());
                } else {
                    assert_eq!(world.unsubscribe::<Red>(id).is_some(), was == Some(true));
                }
            }
            Operation::GiveLoad { ant, weight, taker } => {
                let (Some(id), taker) = (model.ant(ant), model.ant(taker)) else { return };
                world.subscribe(id, Load { weight, token: Arc::clone(token), taker });
                model.ants.entry(id).and_modify(|ant| ant.load = Some((weight, taker)));
            }
            Operation::TakeLoad(pick) => {
                let Some(id) = model.ant(pick) else { return };
                let taken = world.unsubscribe::<Load>(id).map(|load| (load.weight, load.taker));
                assert_eq!(taken, model.ants.get_mut(&id).and_then(|ant| ant.load.take()));
            }
            Operation::Repaint { modulus, style } => self.repaint(modulus, style),
            Operation::Reload { modulus, taker, style } => self.reload(modulus, taker, style),
            Operation::BreedAndCull { breed, cull } => self.breed_and_cull(breed, cull),
            Operation::FindChanged => {
                self.find_changed.run(world);
                compare::same_set(
                    world.resource::<Seen>().changed.clone(),
                    std::mem::take(&mut model.changed),
                );
            }
            Operation::Cleanup => world.cleanup(),
            Operation::Regroup => world.regroup(),
            Operation::RegroupNests => world.regroup_set::<Nest>(),
            Operation::Compact => world.compact::<Ant>(),
            Operation::CompactByKey => world.compact_by_key::<Ant, _>(|ant| *ant.value % 17),
            Operation::Shrink => world.shrink_to_fit(),
            Operation::Clear => {
                world.clear();
                model.nests.clear();
                model.remove_ants(|_, _| true);
            }
        }
    }

    fn spawn_ants(&mut self, count: u32, seed: u32, friend: usize, nest: usize) {
        let Self { world, model, token, .. } = self;
        let ants: Vec<_> = (0..count)
            .map(|n| AntModel {
                value: (seed + n).wrapping_mul(2_654_435_761) >> 20,
                friend: model.ant(friend + 7 * n as usize),
                nest: model.nest(nest + n as usize).filter(|_| n % 3 == 0),
                red: seed % 4 == 1 && n % 3 != 0,
                big: seed % 2 == 1 && n > count / 3,
                load: (seed % 2 == 1 && n % 50 != 9).then_some((n, model.ant(friend))),
            })
            .collect();
        let row = |ant: &AntModel| Ant {
            value: ant.value,
            token: Arc::clone(token),
            friend: ant.friend,
            nest: ant.nest,
        };
        let ids = if seed.is_multiple_of(2) {
            world.spawn_batch(ants.iter().map(row))
        } else {
            world.spawn_batch_with(ants.iter().map(|ant| {
                let load = ant.load.map(|(weight, taker)| Load {
                    weight,
                    token: Arc::clone(token),
                    taker,
                });
                (row(ant), (ant.red.then_some(Red), ant.big.then_some(Big), load))
            }))
        };
        ids.into_iter().zip(ants).for_each(|(id, ant)| model.add_ant(id, ant));
    }

    fn repaint(&mut self, modulus: u32, style: u8) {
        let mut ants = self.world.query_mut::<query!(Ant { mut value }, entry Red, without Big)>();
        each!(style, &mut ants, |(mut value, mut red)| {
            if red.is_subscribed() {
                *value += 1;
            }
            red.set(value.is_multiple_of(modulus));
        });
        for (&id, ant) in self.model.ants.iter_mut().filter(|(_, ant)| !ant.big) {
            if ant.red {
                ant.value += 1;
                self.model.changed.insert(id);
            }
            ant.red = ant.value.is_multiple_of(modulus);
        }
    }

    fn reload(&mut self, modulus: u32, taker: usize, style: u8) {
        let (taker, token) = (self.model.ant(taker), &self.token);
        let mut ants = self.world.query_mut::<query!(Ant { value }, entry Load)>();
        each!(style, &mut ants, |(value, mut load)| match value % modulus {
            0 => load.insert(Load { weight: *value, token: Arc::clone(token), taker }),
            1 => drop(load.remove()),
            _ => load.get_mut().into_iter().for_each(|load| *load.weight += 1),
        });
        for ant in self.model.ants.values_mut() {
            ant.load = match ant.value % modulus {
                0 => Some((ant.value, taker)),
                1 => None,
                _ => ant.load.map(|(weight, taker)| (weight + 1, taker)),
            };
        }
    }

    fn breed_and_cull(&mut self, breed: u32, cull: u32) {
        let Self { world, model, .. } = self;
        workload![breed_and_cull.with([breed, cull])].run(world);
        let born = &world.resource::<Seen>().born;
        let parents = model.ants.iter().filter(|(_, ant)| ant.value.is_multiple_of(breed));
        compare::same_set(born.iter().map(|pair| pair[0]), parents.map(|(&id, _)| id));
        for &[parent, child] in born {
            let old = model.ants[&parent];
            model.add_ant(
                child,
                AntModel { value: old.value + 1, friend: Some(parent), nest: None, ..old },
            );
            model.ants.insert(parent, AntModel { friend: Some(child), ..old });
        }
        model.remove_ants(|id, ant| {
            ant.value.is_multiple_of(cull) && born.iter().all(|pair| pair[1] != id)
        });
    }
}

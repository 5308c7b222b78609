//! Each operation, once for the world and once for the model.
//!
//! The model also says what a panic leaves: a destructor's or a `Clone`'s undoes nothing, and a
//! closure's ends its loop where it is.

use std::mem;

use ecs::prelude::*;

use crate::compare::{self, Addresses};
use crate::keeping::Kept;
use crate::loops;
use crate::model::{AntModel, Model, NestModel};
use crate::operations::{Operation, Step};
use crate::schema::*;
use crate::token::{Ledger, Site};

pub struct Run {
    pub world: Colony,
    pub model: Model,
    pub ledger: Ledger,
    pub addresses: Addresses,
    pub kept: Kept,
    pub find_changed: Workload<Colony>,
}

impl Run {
    pub fn new() -> Self {
        let (mut world, mut model) = (Colony::empty(), Model::default());
        // From here on events are kept until they are read.
        compare::events(&mut world, &mut model);
        Self {
            world,
            model,
            ledger: Ledger::open(),
            addresses: Addresses::new(),
            kept: Kept::default(),
            find_changed: workload![loops::find_changed],
        }
    }

    pub fn apply(&mut self, Step { operation, fault, reads_events }: &Step) {
        self.ledger.arm(*fault);
        self.operate(operation);
        let is_sorted = self.ledger.fired().is_none()
            && matches!(
                operation,
                Operation::Regroup | Operation::Compact | Operation::CompactByKey
            );
        self.ledger.arm(None);

        self.model.clear_dead_links();
        compare::contents(&self.world, &self.model);
        compare::addresses(&self.world, &mut self.addresses);
        if is_sorted {
            compare::group_order(&self.world);
        }
        if *reads_events {
            compare::events(&mut self.world, &mut self.model);
        }
    }

    pub fn finish(mut self) {
        compare::events(&mut self.world, &mut self.model);
        self.find_changed();
        drop((self.world, self.kept));
        self.ledger.assert_each_dropped_once();
    }

    /// Makes a call that has its whole effect even if it panics. Its only clones are for
    /// `Despawned` events.
    pub fn call<T>(&mut self, call: impl FnOnce(&mut Colony) -> T) -> Option<T> {
        let result = self.ledger.attempt(|| call(&mut self.world));
        self.model.unread.unsent += usize::from(self.ledger.fired() == Some(Site::Clone));
        result
    }

    /// The ants that the model does not have yet, in the order of their rows.
    pub fn new_ants(&self) -> Vec<Id<Ant>> {
        let ants = self.world.query::<query!(Ant { @id })>();
        ants.iter().filter(|id| !self.model.ants.contains_key(id)).collect()
    }

    fn operate(&mut self, operation: &Operation) {
        let Self { world, model, ledger, .. } = self;
        match *operation {
            Operation::SpawnAnts { count, seed, friend, nest } => {
                self.spawn_ants(count, seed, friend, nest)
            }
            Operation::SpawnInNest(pick) => {
                ledger.arm(None);
                let nests = [None, model.nest(pick), None];
                let ids = world.spawn_batch(nests.map(|nest| Ant {
                    value: 0,
                    token: ledger.token(),
                    friend: None,
                    nest,
                }));
                for (id, nest) in ids.into_iter().zip(nests) {
                    model.add_ant(id, AntModel { nest, ..AntModel::default() });
                }
                let dead = nests[1].filter(|id| !model.nests.contains_key(id));
                model.remove_ants(|_, ant| dead.is_some() && ant.nest == dead);
            }
            Operation::SpawnNest { queen, red } => {
                let (value, queen) = (queen as u32, model.ant(queen));
                let row = Nest { value, token: ledger.token(), queen };
                let id = world.spawn_with(row, red.then_some(Red));
                model.add_nest(id, NestModel { value, queen, red });
            }
            Operation::DespawnAnt(pick) => {
                let Some(id) = model.ant(pick) else { return };
                let was_alive = model.ants.contains_key(&id);
                model.remove_ants(|other, _| other == id);
                self.call(|world| assert_eq!(world.despawn(id), was_alive));
            }
            Operation::DespawnNest(pick) => {
                let Some(id) = model.nest(pick) else { return };
                let was_alive = model.nests.remove(&id).is_some();
                model.remove_ants(|_, ant| ant.nest == Some(id));
                self.call(|world| assert_eq!(world.despawn(AnyId::from(id)), was_alive));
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
                let was = model.ants.get_mut(&id).map(|ant| mem::replace(&mut ant.red, red));
                if red {
                    assert_eq!(world.subscribe(id, Red), was.is_some());
                } else {
                    assert_eq!(world.unsubscribe::<Red>(id).is_some(), was == Some(true));
                }
            }
            Operation::GiveLoad { ant, weight, taker } => {
                let (Some(id), taker) = (model.ant(ant), model.ant(taker)) else { return };
                let load = Load { weight, token: ledger.token(), taker };
                model.set_load(id, Some((weight, taker)));
                self.call(|world| world.subscribe(id, load));
            }
            Operation::TakeLoad(pick) => {
                let Some(id) = model.ant(pick) else { return };
                let wanted = model.ants.get_mut(&id).and_then(|ant| ant.load.take());
                let taken = world.unsubscribe::<Load>(id);
                assert_eq!(taken.as_ref().map(|load| (load.weight, load.taker)), wanted);
                ledger.arm(None);
            }
            Operation::Repaint { modulus, style } => self.repaint(modulus, style),
            Operation::Reload { modulus, taker, style } => self.reload(modulus, taker, style),
            Operation::Tick { breed, cull } => self.tick(breed, cull),
            Operation::FindChanged => self.find_changed(),
            Operation::Cleanup => _ = self.call(Colony::cleanup),
            Operation::Regroup => _ = self.call(Colony::regroup),
            Operation::RegroupNests => _ = self.call(Colony::regroup_set::<Nest>),
            Operation::Compact => _ = self.call(Colony::compact::<Ant>),
            Operation::CompactByKey => {
                let key = |ant: Row<Ant>| {
                    ant.token.ledger.pass(Site::Closure);
                    *ant.value % 17
                };
                self.call(|world| world.compact_by_key::<Ant, _>(key));
            }
            Operation::Shrink => _ = self.call(Colony::shrink_to_fit),
            Operation::Clear => {
                model.nests.clear();
                model.remove_ants(|_, _| true);
                self.call(Colony::clear);
            }
            Operation::Snapshot => self.snapshot(),
            Operation::Restore => self.restore(),
            Operation::Save => self.save(),
            Operation::Load => self.load(),
            Operation::Pack { every, nest, take } => self.pack(every, nest, take),
            Operation::Adopt => self.adopt(),
        }
    }

    fn spawn_ants(&mut self, count: u32, seed: u32, friend: usize, nest: usize) {
        let Self { world, model, ledger, .. } = self;
        let ants: Vec<_> = (0..count)
            .map(|n| AntModel {
                value: (seed + n).wrapping_mul(2_654_435_761) >> 20,
                friend: model.ant(friend + 7 * n as usize),
                nest: model
                    .nest(nest + n as usize)
                    .filter(|id| n % 3 == 0 && model.nests.contains_key(id)),
                red: seed % 4 == 1 && n % 3 != 0,
                big: seed % 2 == 1 && n > count / 3,
                load: (seed % 2 == 1 && n % 50 != 9).then_some((n, model.ant(friend))),
            })
            .collect();
        let mut yielded = 0;
        let mut row = |&AntModel { value, friend, nest, .. }: &AntModel| {
            ledger.pass(Site::Closure);
            yielded += 1;
            Ant { value, token: ledger.token(), friend, nest }
        };
        let returned = ledger.attempt(|| {
            if seed.is_multiple_of(2) {
                return world.spawn_batch(ants.iter().map(row));
            }
            let load = |(weight, taker)| Load { weight, token: ledger.token(), taker };
            world.spawn_batch_with(ants.iter().map(|ant| {
                (row(ant), (ant.red.then_some(Red), ant.big.then_some(Big), ant.load.map(load)))
            }))
        });
        let ids = self.new_ants();
        assert!(ids.len() == yielded && returned.is_none_or(|returned| returned == ids));
        ids.into_iter().zip(ants).for_each(|(id, ant)| self.model.add_ant(id, ant));
    }
}

//! Four million pairs among a million people. 4,000 are replaced, and then each person sums a column over
//! those it knows. `hand` has a `Vec` of generational ids in each row, and so no way back.

use ecs::prelude::*;
use ecs::relation::{Pairs, Relations};
use rivals::creature::MILLION;
use rivals::race::{Contender, Race};
use rivals::rng::{Rng, unordered};

use crate::PLAIN;
use crate::worlds::on_one_thread;

#[derive(Archetype)]
struct Person {
    load: u32,
    exposure: u32,
}

ecs::relation! { struct Knows(Person -> Person); }

world! {
    struct Sim { archetypes: [Person], relations: [Knows] }
}

#[system]
fn expose(
    mut all: query!(Person { @slot, mut exposure }),
    others: query!(Person { load }),
    knows: Pairs<Knows>,
) {
    all.for_each(|(me, exposure)| {
        *exposure = knows.of(me).filter_map(|(other, _)| others.get(other)).sum()
    });
}

/// People by number.
struct Scene {
    rng: Rng,
    pairs: Vec<[usize; 2]>,
    known: std::collections::HashSet<[usize; 2]>,
    /// The old pair and the new one, drawn before the clock starts.
    changes: Vec<[[usize; 2]; 2]>,
}

impl Scene {
    fn new() -> Self {
        let mut scene = Self {
            rng: Rng(19),
            pairs: Vec::new(),
            known: Default::default(),
            changes: Vec::new(),
        };
        scene.pairs = (0..4 * MILLION).map(|_| scene.new_pair()).collect();
        scene
    }

    fn new_pair(&mut self) -> [usize; 2] {
        let mut pairs = std::iter::repeat_with(|| [(); 2].map(|()| self.rng.below(MILLION)));
        pairs.find(|&pair| self.known.insert(pair)).expect("there is no end to them")
    }

    fn draw(&mut self) {
        self.changes.clear();
        for _ in 0..4000 {
            let (nth, new) = (self.rng.below(self.pairs.len()), self.new_pair());
            let old = std::mem::replace(&mut self.pairs[nth], new);
            self.known.remove(&old);
            self.changes.push([old, new]);
        }
    }
}

fn load(person: usize) -> u32 {
    person as u32 % 1000
}

fn plain() -> Contender {
    let (mut sim, scene) = (Sim::new(), Scene::new());
    let ids = sim.spawn_batch((0..MILLION).map(|nth| Person { load: load(nth), exposure: 0 }));
    scene.pairs.iter().for_each(|&[a, b]| _ = sim.pairs_mut().insert(ids[a], ids[b], Knows));
    let mut tick = on_one_thread(workload![expose]);
    let step = move |(sim, scene): &mut (Sim, Scene)| {
        let mut knows = sim.pairs_mut();
        for &[[a, b], [c, d]] in &scene.changes {
            knows.remove(ids[a], ids[b]);
            knows.insert(ids[c], ids[d], Knows);
        }
        tick.run(sim);
    };
    let checksum = |(sim, _): &mut (Sim, Scene)| {
        unordered(sim.query::<query!(Person { exposure })>().iter().map(|&it| it.into()))
    };
    Contender::prepared((sim, scene), |(_, scene)| scene.draw(), step, checksum)
}

fn hand() -> Contender {
    let (scene, loads) = (Scene::new(), Vec::from_iter((0..MILLION).map(load)));
    // An id is an index and a generation, and its entry has a generation and a row.
    let entries = Vec::from_iter((0..MILLION as u32).map(|row| (1_u32, row)));
    let (id, mut knows) = (|nth: usize| (nth as u32, 1_u32), vec![Vec::new(); MILLION]);
    scene.pairs.iter().for_each(|&[a, b]| knows[a].push(id(b)));
    // As after a load, the lists lie in the order of their rows.
    let mut knows = knows.clone();
    let step = move |(exposures, scene): &mut (Vec<u32>, Scene)| {
        for &[[a, b], [c, d]] in &scene.changes {
            let at = knows[a].iter().position(|&other| other == id(b));
            knows[a].swap_remove(at.expect("it is a pair"));
            knows[c].push(id(d));
        }
        for (exposure, others) in exposures.iter_mut().zip(&knows) {
            let alive =
                others.iter().map(|&(index, generation)| (entries[index as usize], generation));
            *exposure = alive
                .filter(|(entry, generation)| entry.0 == *generation)
                .map(|((_, row), _)| loads[row as usize])
                .sum();
        }
    };
    let checksum =
        |(exposures, _): &mut (Vec<u32>, Scene)| unordered(exposures.iter().map(|&it| it.into()));
    Contender::prepared((vec![0; MILLION], scene), |(_, scene)| scene.draw(), step, checksum)
}

pub fn race(race: Race) -> Race {
    race.turns(11, 2).enter("hand", hand).enter(PLAIN, plain)
}

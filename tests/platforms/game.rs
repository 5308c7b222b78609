//! Bees that use what a platform could change: float sums, vector searches, hashes and `usize`.

use std::error::Error;

use ecs::index::Index;
use ecs::prelude::*;
use ecs::relation::PairsMut;
use ecs::replicate::{Mirror, Replicate, Server};
use ecs::sim::{Area, Clock, Dice, Field, Lattice, Live, Timers, next_tick};
use ecs::spatial::{Grid, GridLayout, Hits, Near, Search, grid};

pub const CLIENT: u64 = 7;
const SIDE: f32 = 256.0;

#[derive(Archetype, Default)]
pub struct Bee {
    #[ecs(replicate(step = 0.0625), tracked)]
    pos: [f32; 2],
    #[ecs(replicate)]
    nectar: f64,
    #[ecs(index)]
    crowd: usize,
    #[ecs(link, replicate)]
    leader: Option<Id<Bee>>,
}

subscription! {
    pub struct Laden { #[ecs(replicate)] trips: u8 }
}

ecs::relation! {
    #[derive(serde::Serialize, serde::Deserialize)]
    pub struct Met(Bee <-> Bee) { at: u64 }
}

type Air = grid!(Bee { pos });
type Comb = Lattice<Bee>;
type Scent = Field<f32>;
type Lifespans = Timers<Bee>;

world! {
    pub struct Hive {
        archetypes: [Bee(Laden)],
        groups: [Bee: Laden],
        relations: [Met],
        resources: {
            clock: Clock,
            air: Air,
            comb: Comb,
            scent: Scent,
            lifespans: Lifespans,
            honey: f64,
            #[ecs(transient)] server: Server,
        },
    }
}

world! {
    pub struct Screen { archetypes: [Bee(Laden)], resources: { #[ecs(transient)] mirror: Mirror } }
}

pub fn new() -> Result<Hive, Box<dyn Error>> {
    let area = Area::wrapping(SIDE as u32, SIDE as u32)?;
    let mut hive = Hive::new(HiveResources {
        clock: Clock::new(1),
        air: Grid::new(GridLayout::wrapping([0.0; 2], [SIDE; 2], 16.0)?),
        comb: Comb::single(area),
        scent: Scent::new(area, 0.1),
        lifespans: Lifespans::new(),
        honey: 0.0,
        server: Server::new(1),
    });
    let queen = hive.spawn(Bee { pos: [SIDE / 2.0; 2], ..Bee::default() });
    hive.resource_mut::<Server>().connect(CLIENT).follow(queen);
    Ok(hive)
}

pub fn tick() -> Workload<Hive> {
    workload![next_tick, hatch_and_die, fly, sip, meet, gather, Replicate::new().near::<Air>(64.0)]
}

#[system]
fn hatch_and_die(
    (mut born, mut dead): (Spawner<Bee>, Despawner<Bee>),
    (mut comb, mut lifespans): (Live<Comb>, Live<Lifespans>),
    (clock, mut dice): (Res<Clock>, Dice),
) {
    for _ in 0..60 {
        let spread = dice.log_normal(0.0, 1.0) + dice.gamma(0.5, 2.0) + dice.exponential(2.0);
        let pos = [dice.range(0.0..SIDE), (dice.range(0.0..SIDE) + spread as f32) % SIDE];
        let bee = born.spawn(Bee { pos, ..Bee::default() });
        if !comb.insert(bee, comb.random_empty(&mut dice)) {
            dead.despawn(bee);
        }
        lifespans.set(bee, clock.tick() + 5 + dice.poisson(12.0) + dice.binomial(4, 0.5), ());
    }
    while let Some((old, ())) = lifespans.next_due(clock.tick()) {
        dead.despawn(old);
    }
}

#[system]
fn fly(mut bees: query!(Bee { @id, mut pos, mut nectar }), scent: Res<Scent>, dice: Dice) {
    bees.par_for_each(|(id, mut pos, nectar)| {
        let mut dice = dice.of(id);
        *pos = pos.map(|at| (at + dice.range(-2.0..2.0)).rem_euclid(SIDE));
        *nectar += f64::from(scent.sample(*pos)).sqrt();
    });
}

/// Plain columns, so that the loop takes long runs, and is vectorised.
#[system]
fn sip(mut bees: query!(Bee { pos, mut nectar })) {
    bees.for_each(|(pos, nectar)| *nectar = *nectar * 0.99 + f64::from(pos[0]) * 1e-4);
}

#[system]
fn meet(
    mut bees: query!(Bee { @id, pos, mut crowd, mut leader }),
    (air, mut hits): (Near<Air>, Scratch<Hits<f32>>),
    (mut met, clock, mut dice): (PairsMut<Met>, Res<Clock>, Dice),
) {
    bees.for_each_shuffled(&mut dice, |(id, &pos, mut crowd, mut leader), _| {
        *crowd = air.gather(pos, 12.0, &mut hits).count();
        let mut nearest = air.nearest_k(pos, 12.0, 3, &mut hits).sorted();
        if let Some(other) = nearest.find(|hit| hit.id != id) {
            leader.set(other.id);
            met.insert(id, other.id, Met { at: clock.tick() });
        }
    });
}

#[system]
fn gather(
    mut bees: query!(Bee { @id, nectar }, entry Laden),
    (crowds, comb): (Index<field!(Bee.crowd)>, Live<Comb>),
    (mut scent, mut honey, mut dice): (ResMut<Scent>, ResMut<f64>, Dice),
) {
    *honey += bees.par_fold(|| 0.0, |sum, (_, nectar, _)| sum + nectar, |a, b| a + b);
    for cell in crowds.of(&3).filter_map(|id| comb.cell_of(id)) {
        scent[cell] += dice.range(0.0..1.0);
    }
    scent.diffuse(0.2);
    bees.for_each(|(_, nectar, mut laden)| {
        if *nectar > 3.0 && dice.chance(0.3) {
            laden.insert(Laden { trips: dice.range(1..9) });
        }
    });
}

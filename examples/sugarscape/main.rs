//! Epstein and Axtell's Sugarscape. Each ant moves to the richest free cell that it sees, gathers its sugar, and
//! burns some. Although all start much alike, wealth comes to be spread very unevenly.

use ecs::study::prelude::*;

const SIDE: u32 = 50;
const PEAKS: [[f64; 2]; 2] = [[15.0, 35.0], [35.0, 15.0]];

parameters! {
    struct Rules {
        ants: u32 = 250,
        /// An ant sees from 1 to so many cells along each axis
        vision: i32 = 6,
        /// An ant burns from 1 to so much sugar in a tick
        metabolism: u32 = 4,
        /// Whether ants die of age too, and each death brings a new ant
        replace: bool = true,
    }
}

#[derive(Archetype)]
struct Ant {
    wealth: u32,
    vision: i32,
    metabolism: u32,
    ticks_left: u32,
}

impl Ant {
    fn random(rules: &Rules, dice: &mut Dice) -> Self {
        Self {
            wealth: dice.range(5..=25),
            vision: dice.range(1..=rules.vision),
            metabolism: dice.range(1..=rules.metabolism),
            ticks_left: if rules.replace { dice.range(60..=100) } else { u32::MAX },
        }
    }
}

struct Now;
struct AtMost;

type Ground = Lattice<Ant>;
type Sugar = Field<u32, Now>;
type Capacity = Field<u32, AtMost>;

model! {
    struct Scape {
        archetypes: [Ant],
        resources: { rules: Rules, ground: Ground, sugar: Sugar, capacity: Capacity },
    }
}

#[system]
fn grow_back(mut sugar: ResMut<Sugar>, capacity: Res<Capacity>) {
    sugar.par_update(|cell, sugar| *sugar = capacity[cell].min(*sugar + 1));
}

#[system(turns)]
fn forage(
    me: each!(Ant { @slot, mut wealth, vision, metabolism, mut ticks_left }),
    (mut ground, mut sugar, mut dice, rules): (Here<Ground>, ResMut<Sugar>, Dice, Res<Rules>),
    (mut born, mut dead): (Spawner<Ant>, Despawner<Ant>),
) {
    let (home, mut ways) = (ground.cell(), [[1, 0], [-1, 0], [0, 1], [0, -1]]);
    dice.shuffle(&mut ways);
    let steps = (1..=*me.vision).flat_map(|far| ways.map(|way| way.map(|it| it * far)));
    let seen = steps.filter_map(|step| ground.area().step(home, step));
    // The nearest come first, and only more sugar is worth going further.
    let free = seen.filter(|&cell| ground.lattice().is_vacant(cell));
    let best = free.fold(home, |best, cell| if sugar[cell] > sugar[best] { cell } else { best });
    ground.move_to(best);

    *me.wealth = (*me.wealth + std::mem::take(&mut sugar[best])).saturating_sub(*me.metabolism);
    *me.ticks_left -= 1;
    if *me.wealth == 0 || *me.ticks_left == 0 {
        dead.despawn(me.slot);
        if rules.replace {
            let cell = ground.lattice().random_empty(&mut dice);
            ground.lattice_mut().spawn_at(cell, || born.spawn(Ant::random(&rules, &mut dice)));
        }
    }
}

fn start(rules: Rules, seed: u64) -> Outcome<Scape> {
    let (area, mut dice) = (Area::wrapping(SIDE, SIDE)?, Dice::new(seed));
    // Two hills, each with four terraces.
    let height = |cell: [u32; 2]| {
        let [x, y] = cell.map(f64::from);
        let [a, b] = PEAKS.map(|peak| ((x - peak[0]).powi(2) + (y - peak[1]).powi(2)).sqrt());
        4_u32.saturating_sub((a.min(b) / 5.0) as u32)
    };
    let (sugar, capacity) =
        (Field::from_fn(area, height).named(), Field::from_fn(area, height).named());
    let ants = Vec::from_iter((0..rules.ants).map(|_| Ant::random(&rules, &mut dice)));
    let mut scape =
        Scape::new(seed, ScapeResources { rules, ground: Ground::single(area), sugar, capacity });
    Ground::scatter(&mut scape, ants)?;
    Ok(scape)
}

/// From the poorest to the richest.
fn wealths(scape: &Scape) -> Vec<f64> {
    let mut wealths =
        Vec::from_iter(scape.query::<query!(Ant { wealth })>().iter().map(|&it| f64::from(it)));
    wealths.sort_by(f64::total_cmp);
    wealths
}

fn quartile(nth: usize) -> impl Fn(&Scape) -> Option<f64> {
    move |scape| wealths(scape).get(nth * scape.count::<Ant>() / 4).copied()
}

/// Zero if all have the same, and nearly one if one has all.
fn gini(scape: &Scape) -> f64 {
    let wealths = wealths(scape);
    let (count, total) = (wealths.len() as f64, wealths.iter().sum::<f64>());
    let ranked: f64 = (1..).zip(&wealths).map(|(rank, wealth)| f64::from(rank) * wealth).sum();
    2.0 * ranked / (count * total) - (count + 1.0) / count
}

fn main() -> ExitCode {
    Study::new(start, || workload![grow_back, forage])
        .ticks(300)
        .count::<query!(Ant)>("alive")
        .measure("gini", gini)
        .measure("lower_quartile", quartile(1))
        .measure("median", quartile(2))
        .measure("upper_quartile", quartile(3))
        .run()
}

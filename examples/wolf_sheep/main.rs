//! Wolves eat sheep, sheep eat grass, and grass grows again. A step costs one energy, grass gives five and a sheep
//! thirteen.

use ecs::study::prelude::*;

parameters! {
    pub struct Rules {
        side: u32 = 100, sheep: u32 = 1000, wolves: u32 = 500,
        regrow: u8 = 10, sheep_breeds: f64 = 0.4, wolf_breeds: f64 = 0.2,
    }
}

#[derive(Archetype)]
pub struct Sheep {
    energy: f64,
}

/// Nobody looks for a wolf, so it needs no lattice.
#[derive(Archetype)]
pub struct Wolf {
    cell: [u32; 2],
    energy: f64,
}

type Flock = Lattice<Sheep>;
/// The ticks until each cell's grass is grown.
type Grass = Field<u8>;

model! {
    pub struct Model { archetypes: [Sheep, Wolf], resources: { rules: Rules, flock: Flock, grass: Grass } }
}

#[system(turns)]
pub fn graze(
    me: each!(Sheep { @slot, mut energy }),
    (mut flock, mut grass, mut dice, rules): (Here<Flock>, ResMut<Grass>, Dice, Res<Rules>),
    (mut born, mut dead): (Spawner<Sheep>, Despawner<Sheep>),
) {
    let tuft = &mut grass[flock.walk(Moore(1))];
    let (countdown, gain) = if *tuft == 0 { (rules.regrow, 5.0) } else { (*tuft, 0.0) };
    (*tuft, *me.energy) = (countdown, *me.energy + gain - 1.0);
    if *me.energy < 0.0 {
        dead.despawn(me.slot);
    } else if dice.chance(rules.sheep_breeds) {
        *me.energy /= 2.0;
        flock.spawn_here(|| born.spawn(Sheep { energy: *me.energy }));
    }
}

#[system(turns)]
pub fn hunt(
    me: each!(Wolf { @slot, mut cell, mut energy }),
    (flock, mut dice, rules): (Res<Flock>, Dice, Res<Rules>),
    (mut born, mut dead, mut eaten): (Spawner<Wolf>, Despawner<Wolf>, Despawner<Sheep>),
) {
    *me.cell = flock.area().random_neighbour(*me.cell, Moore(1), &mut dice).unwrap_or(*me.cell);
    let has_eaten = eaten.despawn(flock.random_occupant(*me.cell, &mut dice));
    *me.energy += 13.0 * f64::from(has_eaten) - 1.0;
    if *me.energy < 0.0 {
        dead.despawn(me.slot);
    } else if dice.chance(rules.wolf_breeds) {
        *me.energy /= 2.0;
        born.spawn(Wolf { cell: *me.cell, energy: *me.energy });
    }
}

pub fn regrow(mut grass: ResMut<Grass>) {
    grass.update(|countdown| *countdown = countdown.saturating_sub(1));
}

pub fn start(rules: Rules, seed: u64) -> Outcome<Model> {
    let (&Rules { side, sheep, wolves, regrow, .. }, mut dice) = (&rules, Dice::new(seed));
    let area = Area::bounded(side, side)?;
    let grass = Grass::from_fn(area, |_| dice.range(0..=1) * dice.range(1..=regrow.max(1)));
    let mut model = Model::new(seed, ModelResources { rules, flock: Flock::shared(area), grass });
    Flock::scatter(&mut model, (0..sheep).map(|_| Sheep { energy: dice.range(1..=10).into() }))?;
    let wolf = |_| Wolf { cell: area.random_cell(&mut dice), energy: dice.range(1..=26).into() };
    model.spawn_batch((0..wolves).map(wolf));
    Ok(model)
}

fn main() -> ExitCode {
    let small =
        Rules { side: 25, sheep: 60, wolves: 40, regrow: 20, sheep_breeds: 0.2, wolf_breeds: 0.1 };
    let huge = Rules { side: 1000, sheep: 100_000, wolves: 50_000, ..Rules::default() };
    let study = Study::new(start, || workload![graze, hunt, regrow]).sizes(small, huge);
    let study = study.count::<query!(Sheep)>("sheep").count::<query!(Wolf)>("wolves");
    let study = study.measure("grass", |it| it.resource::<Grass>().count(|&it| it == 0));
    study.paint(|it, canvas| canvas.cells(&it.query::<query!(Wolf { cell })>(), 1)).run()
}

//! Wolves eat sheep, sheep eat grass, and grass grows again.

use ecs::prelude::*;
use ecs::sim::*;

#[derive(Archetype)]
pub struct Sheep {
    pub energy: f64,
}

/// Nobody looks for a wolf, so it needs no lattice.
#[derive(Archetype)]
pub struct Wolf {
    pub cell: [u32; 2],
    pub energy: f64,
}

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Rules {
    pub side: u32,
    pub sheep: u32,
    pub wolves: u32,
    pub regrow: u8,
    pub sheep_breeds: f64,
    pub wolf_breeds: f64,
}

const SHEEP_GAIN: u8 = 5;
const WOLF_GAIN: u8 = 13;

pub type Flock = Lattice<Sheep>;
/// The ticks until each cell's grass is grown.
pub type Grass = Field<u8>;

world! {
    pub struct Model {
        archetypes: [Sheep, Wolf],
        resources: { clock: Clock, rules: Rules, flock: Flock, grass: Grass },
    }
}

pub fn new(rules: Rules, seed: u64) -> Result<Model, AreaError> {
    let (area, mut dice) = (Area::bounded(rules.side, rules.side)?, Dice::new(seed));
    let grass =
        Grass::from_fn(area, |_| if dice.chance(0.5) { 0 } else { dice.range(1..=rules.regrow) });
    let mut model = Model::new(ModelResources {
        clock: Clock::new(seed),
        rules,
        flock: Flock::shared(area),
        grass,
    });
    for _ in 0..rules.sheep {
        let sheep = model.spawn(Sheep { energy: dice.range(1..=2 * SHEEP_GAIN).into() });
        assert!(Live::<Flock>::of(&mut model).insert(sheep, area.random_cell(&mut dice)));
    }
    for _ in 0..rules.wolves {
        model.spawn(Wolf {
            cell: area.random_cell(&mut dice),
            energy: dice.range(1..=2 * WOLF_GAIN).into(),
        });
    }
    Ok(model)
}

pub fn tick() -> Workload<Model> {
    workload![next_tick, graze, hunt, regrow]
}

#[system]
fn graze(
    mut sheep: query!(Sheep { @id, mut energy }),
    (mut flock, mut grass, mut dice, rules): (Live<Flock>, ResMut<Grass>, Dice, Res<Rules>),
    (mut born, mut dead): (Spawner<Sheep>, Despawner<Sheep>),
) {
    sheep.for_each_shuffled(&mut dice, |(id, energy), dice| {
        let Some(from) = flock.cell_of(id) else { return };
        let cell = flock.area().random_neighbour(from, Moore(1), dice).unwrap_or(from);
        flock.move_to(id, cell);
        *energy -= 1.0;
        if grass[cell] == 0 {
            (grass[cell], *energy) = (rules.regrow, *energy + f64::from(SHEEP_GAIN));
        }
        if *energy < 0.0 {
            dead.despawn(id);
        } else if dice.chance(rules.sheep_breeds) {
            *energy /= 2.0;
            assert!(flock.insert(born.spawn(Sheep { energy: *energy }), cell));
        }
    });
}

#[system]
fn hunt(
    mut wolves: query!(Wolf { @slot, mut cell, mut energy }),
    (flock, mut dice, rules): (Live<Flock>, Dice, Res<Rules>),
    (mut born, mut dead, mut eaten): (Spawner<Wolf>, Despawner<Wolf>, Despawner<Sheep>),
) {
    wolves.for_each_shuffled(&mut dice, |(slot, cell, energy), dice| {
        *cell = flock.area().random_neighbour(*cell, Moore(1), dice).unwrap_or(*cell);
        *energy -= 1.0;
        if let Some(prey) = dice.choose(flock.occupants(*cell)) {
            eaten.despawn(prey);
            *energy += f64::from(WOLF_GAIN);
        }
        if *energy < 0.0 {
            dead.despawn(slot);
        } else if dice.chance(rules.wolf_breeds) {
            *energy /= 2.0;
            born.spawn(Wolf { cell: *cell, energy: *energy });
        }
    });
}

#[system]
fn regrow(mut grass: ResMut<Grass>) {
    grass.update(|countdown| *countdown = countdown.saturating_sub(1));
}

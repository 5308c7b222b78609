//! Schelling's segregation: whoever has too few of their own group around moves to an empty cell.

use ecs::prelude::*;
use ecs::sim::*;

#[derive(Archetype)]
pub struct Agent {
    pub group: u8,
}

subscription! { pub struct Happy; }

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Rules {
    pub side: u32,
    pub agents: u32,
    pub radius: u32,
    pub need: usize,
}

/// Each agent carries its group.
pub type Town = Lattice<Agent, u8>;

world! {
    pub struct Model { archetypes: [Agent(Happy)], resources: { clock: Clock, rules: Rules, town: Town } }
}

pub fn new(rules: Rules, seed: u64) -> Result<Model, AreaError> {
    let town = Town::single(Area::bounded(rules.side, rules.side)?);
    let mut model = Model::new(ModelResources { clock: Clock::new(seed), rules, town });
    workload![populate].run(&mut model);
    Ok(model)
}

pub fn tick() -> Workload<Model> {
    workload![next_tick, settle]
}

#[system]
fn populate(mut born: Spawner<Agent>, mut town: Live<Town>, mut dice: Dice, rules: Res<Rules>) {
    for group in (0..rules.agents).map(|nth| (nth % 2) as u8) {
        assert!(town.insert_with(born.spawn(Agent { group }), town.random_empty(&mut dice), group));
    }
}

#[system]
fn settle(
    mut unhappy: query!(Agent { @id }, entry Happy, without Happy),
    (mut town, mut dice, rules): (Live<Town>, Dice, Res<Rules>),
) {
    unhappy.for_each_shuffled(&mut dice, |(id, mut happy), dice| {
        let (Some(home), Some(group)) = (town.cell_of(id), town.value_of(id)) else { return };
        if town.count_around(home, Moore(rules.radius), |other| other == group) >= rules.need {
            happy.set(true);
        } else {
            town.move_to(id, town.random_empty(dice));
        }
    });
}

//! Schelling's segregation: whoever has too few of their own group around moves to an empty cell.

use ecs::study::prelude::*;

parameters! {
    pub struct Rules { side: u32 = 100, agents: u32 = 8000, radius: u32 = 2, need: usize = 8 }
}

#[derive(Archetype)]
pub struct Agent;

subscription! { pub struct Happy; }

/// An agent's group is its value in the lattice, so that counting neighbours looks nobody up.
type Town = Lattice<Agent, u8>;

model! {
    pub struct Model { archetypes: [Agent(Happy)], resources: { rules: Rules, town: Town } }
}

#[system(turns)]
pub fn settle(me: each!(Agent, entry Happy), mut town: Here<Town>, rules: Res<Rules>) {
    let group = town.value();
    me.happy.set(town.count_neighbours(Moore(rules.radius), |it| it == group) >= rules.need);
    if !me.happy.is_subscribed() {
        town.move_to_empty();
    }
}

pub fn start(rules: Rules, seed: u64) -> Outcome<Model> {
    let town = Town::single(Area::bounded(rules.side, rules.side)?);
    let agents = (0..rules.agents).map(|nth| (Agent, (nth % 2) as u8));
    let mut model = Model::new(seed, ModelResources { rules, town });
    Town::scatter_with(&mut model, agents)?;
    Ok(model)
}

fn main() -> ExitCode {
    let small = Rules { side: 40, agents: 1000, radius: 1, need: 3 };
    let huge = Rules { side: 1000, agents: 800_000, ..Rules::default() };
    let study = Study::new(start, || workload![settle]).ticks(20).sizes(small, huge);
    study.count::<query!(Agent, with Happy)>("happy").run()
}

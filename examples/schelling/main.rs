//! `cargo run --release --example schelling -- --help`. The rules are in `rules.rs`.

mod rules;

use ecs::prelude::*;
use examples::support::study::{self, Canvas, Size, Study};
use examples::support::{Outcome, exit_code};

use crate::rules::*;

impl Study for Model {
    const TICKS: u32 = 20;
    const SERIES: &[&str] = &["happy"];

    fn start(size: Size, seed: u64) -> Outcome<Self> {
        let (side, agents, radius, need) =
            size.of([(40, 1000, 1, 3), (100, 8000, 2, 8), (1000, 800_000, 2, 8)]);
        Ok(new(Rules { side, agents, radius, need }, seed)?)
    }

    fn measure(&self) -> Vec<f64> {
        vec![self.query::<query!(Agent, with Happy)>().len() as f64]
    }

    fn paint(&self, canvas: &mut Canvas) {
        let town = self.resource::<Town>();
        canvas.show(town.area().size()[0].into());
        for (id, &group) in &self.query::<query!(Agent { @id, group })>() {
            town.cell_of(id).inspect(|&cell| canvas.square(cell, 1.0, group));
        }
    }

    #[cfg(feature = "record")]
    fn record(recorder: ecs::record::Recorder<Self>) -> ecs::record::Recorder<Self> {
        let agents = recorder.column::<field!(Agent.group)>().membership::<Agent, Happy>();
        agents.each::<Agent, _>("cell", |model, id| model.resource::<Town>().cell_of(id))
    }

    fn tick() -> Workload<Self> {
        tick()
    }
}

fn main() -> std::process::ExitCode {
    exit_code(study::run::<Model>())
}

//! `cargo run --release --example wolf_sheep -- --help`. The rules are in `rules.rs`.

mod rules;

use ecs::prelude::*;
use examples::support::study::{self, Canvas, Size, Study};
use examples::support::{Outcome, exit_code};

use crate::rules::*;

impl Study for Model {
    const TICKS: u32 = 100;
    const SERIES: &[&str] = &["sheep", "wolves", "grass"];

    fn start(size: Size, seed: u64) -> Outcome<Self> {
        let (side, sheep, wolves, regrow, sheep_breeds, wolf_breeds) = size.of([
            (25, 60, 40, 20, 0.2, 0.1),
            (100, 1000, 500, 10, 0.4, 0.2),
            (1000, 100_000, 50_000, 10, 0.4, 0.2),
        ]);
        Ok(new(Rules { side, sheep, wolves, regrow, sheep_breeds, wolf_breeds }, seed)?)
    }

    fn measure(&self) -> Vec<f64> {
        let grown = self.resource::<Grass>().values().iter().filter(|&&countdown| countdown == 0);
        [self.count::<Sheep>(), self.count::<Wolf>(), grown.count()].map(|it| it as f64).to_vec()
    }

    fn paint(&self, canvas: &mut Canvas) {
        let grass = self.resource::<Grass>();
        canvas.show(grass.area().size()[0].into());
        grass
            .area()
            .cells()
            .filter(|&cell| grass[cell] == 0)
            .for_each(|cell| canvas.square(cell, 1.0, 2));
        self.resource::<Flock>().iter().for_each(|(_, cell)| canvas.square(cell, 1.0, 0));
        self.query::<query!(Wolf { cell })>().for_each(|&cell| canvas.square(cell, 1.0, 1));
    }

    #[cfg(feature = "record")]
    fn record(recorder: ecs::record::Recorder<Self>) -> ecs::record::Recorder<Self> {
        let sheep =
            recorder.each::<Sheep, _>("cell", |model, id| model.resource::<Flock>().cell_of(id));
        sheep
            .column::<field!(Sheep.energy)>()
            .column::<field!(Wolf.cell)>()
            .column::<field!(Wolf.energy)>()
    }

    fn tick() -> Workload<Self> {
        tick()
    }
}

fn main() -> std::process::ExitCode {
    exit_code(study::run::<Model>())
}

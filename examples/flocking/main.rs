//! `cargo run --release --example flocking -- --help`. The rules are in `rules.rs`.

mod rules;

use ecs::prelude::*;
use examples::support::study::{self, Canvas, Size, Study};
use examples::support::{Outcome, exit_code};

use crate::rules::*;

impl Study for Model {
    const TICKS: u32 = 100;
    const SERIES: &[&str] = &["alignment"];

    fn start(size: Size, seed: u64) -> Outcome<Self> {
        let (side, birds, sight) =
            size.of([(100.0, 200, 5.0), (150.0, 400, 15.0), (1500.0, 40_000, 15.0)]);
        Ok(new(Rules { side, birds, sight }, seed)?)
    }

    fn measure(&self) -> Vec<f64> {
        let velocities = self.query::<query!(Bird { vel })>();
        vec![velocities.iter().sum::<glam::DVec2>().length() / velocities.len().max(1) as f64]
    }

    fn paint(&self, canvas: &mut Canvas) {
        canvas.show(self.resource::<Rules>().side);
        self.query::<query!(Bird { pos })>().for_each(|pos| canvas.square(pos.to_array(), 1.5, 0));
    }

    #[cfg(feature = "record")]
    fn record(recorder: ecs::record::Recorder<Self>) -> ecs::record::Recorder<Self> {
        recorder.column::<field!(Bird.pos)>().column::<field!(Bird.vel)>()
    }

    fn tick() -> Workload<Self> {
        tick()
    }
}

fn main() -> std::process::ExitCode {
    exit_code(study::run::<Model>())
}

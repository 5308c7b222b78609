//! `cargo run --release --example epidemic -- --help`. The rules are in `rules.rs`.

mod rules;

use ecs::prelude::*;
use examples::support::study::{self, Canvas, Size, Study};
use examples::support::{Outcome, exit_code};

use crate::rules::*;

impl Study for Model {
    const TICKS: u32 = 200;
    const SERIES: &[&str] = &["susceptible", "infected", "recovered"];

    fn start(size: Size, seed: u64) -> Outcome<Self> {
        Ok(new(size.of([10_000, 100_000, 1_000_000]), seed))
    }

    fn measure(&self) -> Vec<f64> {
        let counts = [
            self.group_len::<Person, Susceptible>(),
            self.group_len::<Person, Infected>(),
            self.group_len::<Person, Recovered>(),
        ];
        counts.map(|it| it as f64).to_vec()
    }

    /// The network has no geography, so this shows the first 10,000 in rows.
    fn paint(&self, canvas: &mut Canvas) {
        canvas.show(100.0);
        for (nth, id) in (0..10_000).zip(&self.query::<query!(Person { @id })>()) {
            self.state_of::<Health>(id)
                .inspect(|&state| canvas.square([nth % 100, nth / 100], 1.0, state as u8));
        }
    }

    #[cfg(feature = "record")]
    fn record(recorder: ecs::record::Recorder<Self>) -> ecs::record::Recorder<Self> {
        recorder.each::<Person, _>("health", |model, id| model.state_of::<Health>(id))
    }

    fn tick() -> Workload<Self> {
        tick()
    }
}

fn main() -> std::process::ExitCode {
    exit_code(study::run::<Model>())
}

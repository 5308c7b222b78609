//! A whole program around an agent-based model: flags, parameters, sweeps, tables, a plot and a film.
//!
//! ```no_run
//! use ecs::study::prelude::*;
//!
//! parameters! {
//!     struct Rules {
//!         /// How many walk
//!         walkers: u32 = 100,
//!     }
//! }
//!
//! #[derive(Archetype)]
//! struct Walker {
//!     x: f64,
//! }
//!
//! model! { struct Line { archetypes: [Walker] } }
//!
//! #[system]
//! fn stagger(walker: each!(Walker { mut x }), mut dice: Dice) {
//!     *walker.x += dice.normal(0.0, 1.0);
//! }
//!
//! fn start(rules: Rules, seed: u64) -> Outcome<Line> {
//!     let mut line = Line::new(seed);
//!     line.spawn_batch((0..rules.walkers).map(|_| Walker { x: 0.0 }));
//!     Ok(line)
//! }
//!
//! fn main() -> ExitCode {
//!     let furthest = |line: &Line| line.query::<query!(Walker { x })>().iter().fold(0.0, |a, b| b.abs().max(a));
//!     Study::new(start, || workload![stagger]).measure("furthest", furthest).run()
//! }
//! ```
//!
//! `--help` lists the program's flags and parameters.

// Each uses only those before it.
pub mod files;
mod text;

mod course;
mod film;
mod flags;
mod parameters;

mod design;
mod layers;
mod plot;

mod plan;

mod journal;
mod tables;

mod folder;
mod report;
mod run;

#[cfg(feature = "explore")]
mod live;

mod program;

use std::error::Error;
use std::process::ExitCode;

pub use self::course::Measure;
pub use self::film::Canvas;
pub use self::layers::Model;
pub use self::parameters::Parameters;
pub use self::plot::Plot;
#[doc(inline)]
pub use crate::__parameters as parameters;
use crate::bounds::{QueryIn, ReadOnly};
use crate::persist::CanSave;
#[cfg(feature = "record")]
use crate::record::Recorder;
use crate::{Queryable, Workload};

/// What the macros of this module expand to.
#[doc(hidden)]
pub mod expanded {
    pub use serde;

    pub use super::layers::{Layers, NoLayer, Probe};
    pub use super::parameters::Parameter;
    pub use super::text::{read, show};
}

/// All that a model needs: `use ecs::study::prelude::*`.
pub mod prelude {
    pub use std::process::ExitCode;

    pub use super::{Canvas, Outcome, Study, parameters};
    pub use crate::prelude::*;
    pub use crate::sim::*;
}

/// What a set-up returns. Any error converts into it with `?`.
pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

type OfModel<M, T> = Box<dyn Fn(&M) -> T + Sync>;
type Painter<M> = Box<dyn Fn(&M, &mut Canvas) + Sync>;
#[cfg(feature = "record")]
type Columns<M> = Box<dyn Fn(Recorder<M>) -> Recorder<M> + Sync>;

/// A model with its parameters `P`, its set-up, its tick and its measures, to be [run](Self::run) as a program.
///
/// [The module](crate::study) has an example.
#[must_use = "a study does nothing until it is run"]
pub struct Study<P, M: Model> {
    start: Box<dyn Fn(P, u64) -> Outcome<M> + Sync>,
    tick: Box<dyn Fn() -> Workload<M> + Sync>,
    ticks: u32,
    sizes: Option<[P; 2]>,
    names: Vec<String>,
    measures: Vec<OfModel<M, f64>>,
    until: Option<OfModel<M, bool>>,
    paint: Option<Painter<M>>,
    #[cfg(feature = "record")]
    record: Option<Columns<M>>,
}

impl<P: Parameters, M: Model + CanSave> Study<P, M> {
    /// `start` makes a [`model!`](crate::model) from the parameters and a seed, and `tick` its workload. Both
    /// are called for each run. The model's columns and resources need serde's traits, for its checksum.
    pub fn new(
        start: impl Fn(P, u64) -> Outcome<M> + Sync + 'static,
        tick: impl Fn() -> Workload<M> + Sync + 'static,
    ) -> Self {
        Self {
            start: Box::new(start),
            tick: Box::new(tick),
            ticks: 100,
            sizes: None,
            names: Vec::new(),
            measures: Vec::new(),
            until: None,
            paint: None,
            #[cfg(feature = "record")]
            record: None,
        }
    }

    /// Sets how many ticks a run has without `--ticks`. The default is 100.
    pub fn ticks(self, ticks: u32) -> Self {
        Self { ticks, ..self }
    }

    /// Ends a run early, as soon as `is_over` holds. In the plot and the tables of ticks it keeps its last
    /// measures while other replicates go on.
    pub fn until(self, is_over: impl Fn(&M) -> bool + Sync + 'static) -> Self {
        Self { until: Some(Box::new(is_over)), ..self }
    }

    /// Gives the parameters of `--size small` and `--size huge`. The defaults are `--size large`.
    pub fn sizes(self, small: P, huge: P) -> Self {
        Self { sizes: Some([small, huge]), ..self }
    }

    /// Adds a number that is taken at the start and after each tick.
    ///
    /// # Panics
    /// If another measure has the name, or it is one of the tables' own: `run`, `seed`, `tick`, `error` or `has_ended`.
    #[track_caller]
    pub fn measure<T: Measure>(
        mut self,
        name: &str,
        of: impl Fn(&M) -> T + Sync + 'static,
    ) -> Self {
        let is_taken =
            tables::OWN_COLUMNS.contains(&name) || self.names.iter().any(|it| it == name);
        assert!(
            !is_taken,
            "the tables have a column `{name}` already: give this measure another name"
        );
        self.names.push(name.to_owned());
        self.measures.push(Box::new(move |model| of(model).to_f64()));
        self
    }

    /// Adds the number of a query's rows as a [measure](Self::measure).
    #[track_caller]
    pub fn count<Q: ReadOnly + QueryIn<M>>(self, name: &str) -> Self {
        let count: fn(&M) -> usize = |model| model.query::<Q>().len();
        self.measure(name, count)
    }

    /// Draws on each frame of `--gif`, over the model's fields, lattices and grids.
    pub fn paint(self, paint: impl Fn(&M, &mut Canvas) + Sync + 'static) -> Self {
        Self { paint: Some(Box::new(paint)), ..self }
    }

    /// Adds columns to a recording, which has every column, subscription, lattice and field without this.
    #[cfg(feature = "record")]
    pub fn record(self, add: impl Fn(Recorder<M>) -> Recorder<M> + Sync + 'static) -> Self {
        Self { record: Some(Box::new(add)), ..self }
    }

    /// Does what the program's arguments ask for, and prints how it went. Return the result from `main`: it
    /// is a failure if the arguments were refused or any run failed.
    #[must_use = "return it from `main`, or a failure goes unnoticed"]
    pub fn run(self) -> ExitCode {
        let Err(error) = program::run(self) else { return ExitCode::SUCCESS };
        eprintln!("error: {error}");
        ExitCode::FAILURE
    }
}

impl<P, M: Model> std::fmt::Debug for Study<P, M> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Study").field("measures", &self.names).finish_non_exhaustive()
    }
}

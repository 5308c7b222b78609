//! A page in the browser, for watching and steering a running world.
//!
//! ```no_run
//! use ecs::explore::Explorer;
//! use ecs::prelude::*;
//!
//! #[derive(Archetype)]
//! struct Moon {
//!     pos: [f32; 2],
//! }
//!
//! world! { struct Sky { archetypes: [Moon] } }
//!
//! #[system]
//! fn orbit(moon: each!(Moon { mut pos })) {
//!     moon.pos[0] -= 0.01 * moon.pos[1];
//!     moon.pos[1] += 0.01 * moon.pos[0];
//! }
//!
//! let mut sky = Sky::new();
//! sky.spawn(Moon { pos: [1.0, 0.0] });
//! Explorer::serve()?.allow_changes().ticks_per_second(60.0).run(&mut sky, &mut workload![orbit]);
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! A thread of its own speaks HTTP, and the program's thread answers between two ticks. `docs/explorer.md` has the
//! page's views, and the JSON API under them.

// Each group uses only those before it, and itself.
mod call;
mod http;
mod pace;
mod parameter;

mod scalar;
mod shown;
mod tree;

mod map;
mod parts;

mod entity;
mod series;
mod systems;
mod table;

mod attend;
mod changes;
mod reads;

use std::collections::VecDeque;
use std::error::Error;
use std::io::{self, Write};

use self::call::Call;
use self::changes::{Kept, Restart};
use self::http::Listener;
use self::map::Map;
use self::pace::Pace;
pub use self::parameter::Parameter;
pub use self::parts::Explorable;
use self::parts::Parts;
use self::series::Series;
use self::systems::Stopwatch;
use crate::Workload;

/// What `world!` expands to.
#[doc(hidden)]
pub mod expanded {
    pub use super::parts::{NoPart, Parts, Probe};
}

type Measure<W> = Box<dyn Fn(&W) -> f64 + Send>;

/// Serves a page about a world of type `W`, until it is dropped.
///
/// [The module](crate::explore) has an example.
#[must_use = "the page shows nothing until you call `run` or `between_ticks`"]
pub struct Explorer<W: Explorable> {
    listener: Listener,
    parts: Parts<W>,
    allows_changes: bool,
    /// How often the program has come by, and the count at which there is more to do than to count.
    visits: u64,
    next_look: u64,
    /// The tick of a world without a clock, less `visits`.
    tick_offset: u64,
    /// With `visits`, this rises whenever there may be something new to show.
    changes: u64,
    pace: Pace,
    /// Reads that wait for their share of the time.
    waiting: VecDeque<Call>,
    /// Steps whose ticks have yet to run.
    stepping: Vec<Call>,
    map: Map,
    measures: Vec<(String, Measure<W>)>,
    series: Series,
    stopwatch: Stopwatch,
    snapshots: Vec<Kept<W>>,
    restart: Option<Restart<W>>,
}

impl<W: Explorable> Explorer<W> {
    /// Listens on a free port of 127.0.0.1, and prints `explorer` and the page's address.
    ///
    /// # Errors
    /// If the system gives it no port, thread or random numbers.
    pub fn serve() -> io::Result<Self> {
        Self::serve_on(0)
    }

    /// Like [`serve`](Self::serve), on a port of your choice.
    ///
    /// # Errors
    /// Also if the port is taken.
    pub fn serve_on(port: u16) -> io::Result<Self> {
        let listener = Listener::open(port).map_err(|why| {
            io::Error::new(why.kind(), format!("the explorer cannot listen on port {port}: {why}"))
        })?;
        // A program whose output is closed can still pass on the `url`.
        _ = writeln!(io::stdout(), "explorer {}", listener.url);
        Ok(Self {
            listener,
            parts: W::find_parts(),
            allows_changes: false,
            visits: 0,
            next_look: 0,
            // The first visit comes before the first tick.
            tick_offset: u64::MAX,
            changes: 0,
            pace: Pace::new(),
            waiting: VecDeque::new(),
            stepping: Vec::new(),
            map: Map::default(),
            measures: Vec::new(),
            series: Series::default(),
            stopwatch: Stopwatch::default(),
            snapshots: Vec::new(),
            restart: None,
        })
    }

    /// The page's address, with the token that it wants. Whoever has this can do all that the page can.
    #[must_use]
    pub fn url(&self) -> &str {
        &self.listener.url
    }

    /// Lets the page pause, step and pace the ticks, edit fields and resources, restart, and keep and restore
    /// snapshots. Without this it only watches.
    pub fn allow_changes(self) -> Self {
        Self { allows_changes: true, ..self }
    }

    /// Limits the speed, until the page sets another. There is no limit otherwise.
    ///
    /// # Panics
    /// If the rate is not from 0.01 to a million.
    #[track_caller]
    pub fn ticks_per_second(mut self, rate: f64) -> Self {
        if let Err(why) = self.pace.set_speed(Some(rate)) {
            panic!("{why}");
        }
        self
    }

    /// Holds the first tick back until the page is opened, or a script makes its first request.
    pub fn wait_for_a_visitor(mut self) -> Self {
        self.pace.awaits_visitor = true;
        self
    }

    /// Plots a number over time, beside the counts of entities. NaN leaves a gap.
    pub fn measure(mut self, name: &str, of: impl Fn(&W) -> f64 + Send + 'static) -> Self {
        self.measures.push((name.to_owned(), Box::new(of)));
        Self { series: Series::default(), ..self }
    }

    /// Lets the page change some parameters, and start again. `start` gets them all, in this order, and makes the
    /// new world and its workload. If it fails or panics, the page shows why and the old world goes on.
    pub fn restarts(
        self,
        parameters: impl IntoIterator<Item = Parameter>,
        start: impl FnMut(&[Parameter]) -> Result<(W, Workload<W>), Box<dyn Error>> + Send + 'static,
    ) -> Self {
        let (parameters, start) = (parameters.into_iter().collect(), Box::new(start));
        Self { restart: Some(Restart { parameters, start, count: 0 }), ..self }
    }

    /// Answers the page. Call it once before each tick of your own loop, with the workload of that tick.
    ///
    /// It returns at once, unless it has answers to give, the speed is limited, or the ticks are paused. Answers
    /// take under a tenth of the time. A restart replaces both the world and the workload.
    #[inline]
    pub fn between_ticks(&mut self, world: &mut W, tick: &mut Workload<W>) {
        self.visits += 1;
        if self.visits >= self.next_look || self.listener.has_calls() {
            self.attend(world, tick);
        }
    }

    /// Pauses before the next tick, and has the page say why. Any page can resume from there.
    pub fn pause(&mut self, why: impl ToString) {
        self.pace.pause(Some(why.to_string()));
        self.next_look = 0;
    }

    /// Runs ticks until the program is stopped. A tick that fails is reported, here and on the page, and
    /// [pauses](Self::pause) the world as it is then.
    pub fn run(&mut self, world: &mut W, tick: &mut Workload<W>) -> ! {
        self.run_until(world, tick, |_| false)
    }

    /// Like [`run`](Self::run), and pauses after each tick that makes `is_over` true.
    pub fn run_until(
        &mut self,
        world: &mut W,
        tick: &mut Workload<W>,
        is_over: impl Fn(&W) -> bool,
    ) -> ! {
        loop {
            self.between_ticks(world, tick);
            let was_over = is_over(world);
            if let Err(error) = tick.try_run(world) {
                eprintln!("error: {error}");
                self.pause(format_args!("A tick has failed: {error}"));
            } else if !was_over && is_over(world) {
                self.pause("The run has reached its end.");
            }
        }
    }

    fn tick_of(&self, world: &W) -> u64 {
        self.parts.clock.map_or(self.visits.wrapping_add(self.tick_offset), |clock| clock(world))
    }

    fn revision(&self) -> u64 {
        self.visits + self.changes
    }
}

/// It leaves out the address, which is a secret.
impl<W: Explorable> std::fmt::Debug for Explorer<W> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Explorer")
            .field("allows_changes", &self.allows_changes)
            .finish_non_exhaustive()
    }
}

//! Recording a run as Parquet files, for pandas, polars, DuckDB or R.
//!
//! ```
//! use ecs::prelude::*;
//! use ecs::record::Recorder;
//! use ecs::sim::{Clock, next_tick};
//!
//! #[derive(Archetype)]
//! struct Sheep {
//!     energy: f32,
//! }
//!
//! subscription! { struct Hungry; }
//! world! { struct Farm { archetypes: [Sheep(Hungry)], resources: { clock: Clock } } }
//!
//! # let folder = std::env::temp_dir().join(format!("slotwise-record-{}", std::process::id()));
//! let recorder = Recorder::create(&folder)?
//!     .every(10)
//!     .column::<field!(Sheep.energy)>()
//!     .membership::<Sheep, Hungry>()
//!     .count::<query!(Sheep, with Hungry)>("hungry");
//! let mut tick = workload![next_tick, recorder.clone()];
//!
//! let mut farm = Farm::new(FarmResources { clock: Clock::new(1) });
//! farm.spawn(Sheep { energy: 3.0 });
//! for _ in 0..100 {
//!     tick.try_run(&mut farm)?;
//! }
//! recorder.flush()?;
//! assert!(folder.join("Sheep/part-000000.parquet").exists());
//! # std::fs::remove_dir_all(folder)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each uses only those before it.
mod column;
mod folder;

mod serializer;
mod widen;

mod dataset;
mod source;

mod table;

mod recording;

mod wholes;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

use self::recording::{Caller, Recording};
pub use self::source::Recorded;
use self::source::Source;
use self::table::Subject;
use crate::bounds::{ColumnIn, QueryIn, ReadOnly};
use crate::reflect::{ValueOf, name_of, path_of, type_name_of};
use crate::sim::Clock;
use crate::{
    Archetype, HasArchetype, HasResource, HasSubscription, Id, IntoStep, Queryable, Subscription,
    Workload, World, workload,
};

/// Writes chosen parts of a world to a folder. A clone is a handle to the same recording, and is the
/// step that records: `workload![.., recorder.clone()]`. It changes no value in the world.
///
/// A tick is recorded at most once, and ticks only go forward. So the step fails if the clock has
/// not moved since it last ran, or if a restore or a load has taken the clock back behind a
/// recorded tick.
///
/// Each table is a folder of Parquet files that read as one. An archetype's table has a row for
/// each entity and tick, with the columns `tick` and `id`; `totals` has a row for each tick.
///
/// | a value | arrives as |
/// |---|---|
/// | a number, a `bool`, a string | that; a 128-bit number as its digits |
/// | an `Option`, a payload's field | the same, or null |
/// | an enum without fields | a dictionary of the variants' names |
/// | another enum | a struct of that, as `variant`, and a field for each variant's content |
/// | an array or a vector, a `Vec`; a map | a list; a list of `key` and `value` |
/// | a struct, a tuple | a struct |
/// | an `Id`, a link | its [`to_bits`](Id::to_bits), as the column `id` has it |
/// | an `AnyId`, a family | a struct of `archetype` and `id` |
///
/// All files of a table have one schema. Most types are known before the first row. A type that
/// only its values reveal, such as an enum with serde's `tag`, has the fields that have been seen
/// so far. When another field appears, the table's earlier files are written again, with nulls for
/// that field.
///
/// [The module](crate::record) has an example.
///
/// # Panics
/// A method that adds a column panics if its table has a column of that name, or has been recorded
/// already.
///
/// The last handle [flushes](Self::flush) as it is dropped. It panics if that fails, unless an error
/// has already said that those ticks are not written.
pub struct Recorder<W: World> {
    recording: Arc<Mutex<Recording<W>>>,
    every: Option<u64>,
}

impl<W: World> Recorder<W> {
    /// Begins a recording in a folder, which it makes if need be.
    ///
    /// # Errors
    /// If the folder cannot be made, is not empty, or is in use by another recorder.
    pub fn create(folder: impl AsRef<Path>) -> io::Result<Self>
    where
        W: HasResource<Clock>,
    {
        let recording = Arc::new(Mutex::new(Recording::create(folder.as_ref())?));
        Ok(Self { recording, every: None })
    }

    /// Makes this handle and its clones, as steps, record the first time that they are reached and then
    /// every `runs`th time. That is [any step's `every`](IntoStep::every), so the two are in phase.
    ///
    /// # Panics
    /// If `runs` is zero.
    #[must_use]
    #[track_caller]
    pub fn every(self, runs: u64) -> Self {
        assert!(runs != 0, "`every(0)` would never record: give at least 1");
        Self { every: Some(runs), ..self }
    }

    /// Sets after how many recorded ticks the recorder [flushes](Self::flush) by itself. The
    /// default is 100. It also flushes once it holds 16 MiB.
    #[must_use]
    pub fn flush_every(self, records: u32) -> Self {
        self.lock().flush_every = records;
        self
    }

    /// Adds a field to its archetype's table: `column::<field!(Sheep.energy)>()`. A payload's
    /// column is called `Asleep.until`.
    #[must_use]
    #[track_caller]
    pub fn column<F: ColumnIn<W>>(self) -> Self
    where
        ValueOf<F>: Recorded,
    {
        let path = path_of::<F>();
        let source = Source::field::<F>(path.contains('.'));
        self.add(Subject::Archetype(name_of::<F::Table>()), path, source)
    }

    /// Adds whether each entity is in a subscription or a state, in a column named after the
    /// subscription.
    #[must_use]
    #[track_caller]
    pub fn membership<A: Archetype, S: Subscription>(self) -> Self
    where
        W: HasSubscription<A, S>,
    {
        let source = Source::membership(|world| world.archetype_of::<A>()?.subscription_of::<S>());
        self.add(Subject::Archetype(name_of::<A>()), type_name_of::<S>(), source)
    }

    /// Adds any value of each entity, such as its cell in a lattice or its state.
    #[must_use]
    #[track_caller]
    pub fn each<A: Archetype, T: Recorded>(
        self,
        name: &str,
        value: impl Fn(&W, Id<A>) -> T + Send + 'static,
    ) -> Self
    where
        W: HasArchetype<A>,
    {
        let source =
            Source::each(move |world, id| value(world, id.downcast().expect("it is an `A`")));
        self.add(Subject::Archetype(name_of::<A>()), name.to_owned(), source)
    }

    /// Adds the number of a query's rows to the table `totals`.
    #[must_use]
    #[track_caller]
    pub fn count<Q: ReadOnly + QueryIn<W>>(self, name: &str) -> Self {
        let count: fn(&W) -> i64 = |world| world.query::<Q>().len() as i64;
        self.total(name, count)
    }

    /// Adds any value of the world to the table `totals`.
    #[must_use]
    #[track_caller]
    pub fn total<T: Recorded>(self, name: &str, value: impl Fn(&W) -> T + Send + 'static) -> Self {
        self.add(Subject::Totals, name.to_owned(), Source::total(value))
    }

    /// Adds a column with one number to every table, such as that of the run, so that the tables of several
    /// recordings can be read as one.
    #[must_use]
    #[track_caller]
    pub fn label(self, name: &str, value: i64) -> Self {
        self.lock().label(name, value);
        self
    }

    /// Records a world now: before the first tick, say, or after the last. The call does nothing if
    /// the step has recorded this tick, and the step does nothing if this method has.
    ///
    /// # Errors
    /// If this method was already called in this tick, or a later tick is recorded. If a value
    /// cannot be recorded, in which case nothing of this tick is recorded. If a flush is due and
    /// fails; the recorder then records no more until a flush succeeds.
    pub fn record(&self, world: &W) -> io::Result<()>
    where
        W: HasResource<Clock>,
    {
        self.lock().record(world, Caller::Method)
    }

    /// Writes all rows that the recorder holds, and syncs them to the disk. A file appears whole or
    /// not at all, so what was flushed can be read however the program ends.
    ///
    /// # Errors
    /// If a file cannot be written, as on a full disk. The recorder keeps the unwritten rows, for
    /// another try.
    pub fn flush(&self) -> io::Result<()> {
        self.lock().flush()
    }

    #[track_caller]
    fn add(self, subject: Subject<W>, name: String, source: Source<W>) -> Self {
        let mut recording = self.lock();
        let table = recording.table(subject);
        recording.add(table, name, source);
        drop(recording);
        self
    }

    fn lock(&self) -> MutexGuard<'_, Recording<W>> {
        self.recording.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<W: World> Clone for Recorder<W> {
    fn clone(&self) -> Self {
        Self { recording: Arc::clone(&self.recording), every: self.every }
    }
}

#[diagnostic::do_not_recommend]
impl<W: HasResource<Clock>> IntoStep<()> for Recorder<W> {
    type Step = Workload<W>;

    fn into_step(self) -> Workload<W> {
        let every = self.every;
        let step = (move |world: &W| self.lock().record(world, Caller::Step)).named("record");
        match every {
            Some(runs) => workload![step.every(runs)],
            None => workload![step],
        }
    }
}

impl<W: World> fmt::Debug for Recorder<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").finish_non_exhaustive()
    }
}

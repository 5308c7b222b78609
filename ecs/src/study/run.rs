//! One run, from its set-up to its checksum.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use super::course::{Course, Ending};
use super::flags::Flags;
use super::layers::Kinds;
use super::{Canvas, Model, Outcome, Parameters, Study, files, film};
use crate::persist::{CanSave, Persist};
use crate::sim::Clocked;

const FILMED_TICKS: u32 = 200;
/// The first ticks fill caches and grids, so they count for the worst only if there are no others.
const WARM_UP: u32 = 10;

/// How long the ticks of some runs took.
#[derive(Clone, Copy, Default)]
pub(super) struct Pace {
    pub(super) ticks: u64,
    pub(super) total: Duration,
    /// In the warm-up, and after it.
    pub(super) worst: [Duration; 2],
}

impl Pace {
    pub(super) fn plus(self, other: Self) -> Self {
        let worst = [0, 1].map(|at| self.worst[at].max(other.worst[at]));
        Self { ticks: self.ticks + other.ticks, total: self.total + other.total, worst }
    }
}

/// Where a run is recorded, and with which number in its column `run`.
pub(super) type Recording<'a> = Option<(&'a Path, Option<usize>)>;

/// What all runs share.
pub(super) struct Runner<'a, P, M: Model> {
    pub(super) study: &'a Study<P, M>,
    pub(super) flags: &'a Flags,
    pub(super) progress: ProgressBar,
}

impl<P: Parameters, M: Model + CanSave> Runner<'_, P, M> {
    /// A panic of the model's code fails this run alone.
    pub(super) fn run(
        &self,
        (parameters, seed): (P, u64),
        recording: Recording,
        pace: &mut Pace,
    ) -> Ending {
        let before = pace.ticks;
        let ending =
            catch_unwind(AssertUnwindSafe(|| self.try_run(parameters, seed, recording, pace)));
        self.progress.inc(u64::from(self.flags.ticks) + 1 - (pace.ticks - before));
        let ending = ending.map_err(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            let message = message.or_else(|| panic.downcast_ref::<&str>().copied());
            format!("it panicked: {}", message.unwrap_or("without a message"))
        });
        ending?.map_err(|error| error.to_string())
    }

    fn set_up(&self, parameters: P, seed: u64) -> Outcome<M> {
        let mut model = (self.study.start)(parameters, seed)?;
        if model.clock().seed() != seed {
            return Err(
                "the set-up must give its seed to the model's `new`, or all replicates are alike"
                    .into(),
            );
        }
        self.flags.load.iter().try_for_each(|path| model.load_file(path))?;
        Ok(model)
    }

    /// A file lacks the transient resources, so a load takes them from a set-up with the file's own
    /// parameters and seed.
    pub(super) fn start(&self, parameters: P, seed: u64) -> Outcome<M> {
        if self.flags.load.is_none() && self.flags.save.is_none() {
            return self.set_up(parameters, seed);
        }
        let are_defaults =
            P::ALL.iter().all(|it| (it.show)(&parameters) == (it.show)(&P::default()));
        let (model, layers) = (self.set_up(parameters, seed)?, M::layers());
        let Some(transient) = layers.transient.first() else { return Ok(model) };
        let saved = layers.saved.iter().find_map(|of| of(&model).downcast_ref::<P>()).cloned();
        if self.flags.load.is_some() {
            return self.set_up(saved.unwrap_or_default(), model.clock().seed());
        }
        if saved.is_none() && !are_defaults {
            return Err(format!(
                "a save would have neither `{transient}` nor the parameters to make it again: list the \
                 parameters as a resource that is not transient"
            )
            .into());
        }
        Ok(model)
    }

    fn try_run(
        &self,
        parameters: P,
        seed: u64,
        recording: Recording,
        pace: &mut Pace,
    ) -> Outcome<Course> {
        let Self { study, flags, progress } = self;
        let mut model = self.start(parameters, seed)?;
        let (mut tick, first_tick) = ((study.tick)(), model.clock().tick());
        let keeps_all = flags.out.is_some() || flags.csv.is_some() || flags.plot.is_some();
        let (mut values, mut frames, mut kinds) = (Vec::new(), Vec::new(), Kinds::default());
        let mut recorder = self.recorder(&model, recording)?;

        for done in 0..=flags.ticks {
            values.truncate(if keeps_all { usize::MAX } else { study.measures.len() });
            values.extend(study.measures.iter().map(|measure| measure(&model)));
            let is_over = done == flags.ticks || study.until.as_ref().is_some_and(|it| it(&model));
            if is_over || done % flags.record_every.map_or(1, |it| it.get()) == 0 {
                recorder(&model, &values[values.len() - study.measures.len()..], is_over)?;
            }
            if flags.gif.is_some() && done <= FILMED_TICKS {
                frames.push(self.frame(&model, &mut kinds));
            }
            if is_over {
                break;
            }
            let start = Instant::now();
            tick.try_run(&mut model)
                .map_err(|error| format!("in tick {}, {error}", model.clock().tick()))?;
            let (time, worst) = (start.elapsed(), &mut pace.worst[usize::from(done >= WARM_UP)]);
            (pace.ticks, pace.total, *worst) =
                (pace.ticks + 1, pace.total + time, time.max(*worst));
            progress.inc(1);
            if model.clock().tick() != first_tick + u64::from(done) + 1 {
                return Err("a tick has moved the clock by more or less than one, so its measures have no row".into());
            }
        }
        flags.save.iter().try_for_each(|path| model.save_file(path))?;
        files::write(&flags.gif, |file| film::write(file, frames))?;
        Ok(Course {
            first_tick,
            last_tick: model.clock().tick(),
            checksum: model.checksum()?,
            values,
        })
    }

    fn frame(&self, model: &M, kinds: &mut Kinds) -> Canvas {
        let mut canvas = Canvas::new();
        M::layers().paints.iter().for_each(|paint| paint(model, &mut canvas, kinds));
        self.study.paint.iter().for_each(|paint| paint(model, &mut canvas));
        canvas
    }

    /// What records a tick with its measures, and is told whether that is the last.
    #[cfg(feature = "record")]
    fn recorder(
        &self,
        model: &M,
        recording: Recording,
    ) -> Outcome<impl FnMut(&M, &[f64], bool) -> Outcome + use<P, M>> {
        use std::sync::{Arc, Mutex, PoisonError};

        let measures = Arc::new(Mutex::new(Vec::new()));
        let recorder = recording.map(|(folder, run)| -> Outcome<_> {
            let recorder = crate::record::Recorder::create(folder)?;
            let mut recorder = run
                .into_iter()
                .fold(recorder, |it, run| it.label("run", run as i64))
                .all_columns(model);
            for (name, add) in M::layers().records {
                recorder = add(recorder, model, name);
            }
            // A numbered run has its measures in `ticks.csv`.
            for (nth, name) in self.study.names.iter().enumerate().filter(|_| run.is_none()) {
                let all = Arc::clone(&measures);
                recorder = recorder.total(name, move |_| -> f64 {
                    all.lock().unwrap_or_else(PoisonError::into_inner)[nth]
                });
            }
            Ok(self.study.record.iter().fold(recorder, |recorder, add| add(recorder)))
        });
        let recorder = recorder.transpose()?;
        Ok(move |model: &M, values: &[f64], is_last| {
            let Some(recorder) = &recorder else { return Ok(()) };
            values.clone_into(&mut measures.lock().unwrap_or_else(PoisonError::into_inner));
            recorder.record(model)?;
            Ok(if is_last { recorder.flush() } else { Ok(()) }?)
        })
    }

    #[cfg(not(feature = "record"))]
    fn recorder(
        &self,
        _: &M,
        _: Recording,
    ) -> Outcome<impl FnMut(&M, &[f64], bool) -> Outcome + use<P, M>> {
        Ok(|_: &M, _: &[f64], _| Ok(()))
    }
}

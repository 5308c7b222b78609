//! A study from its flags to its report.

use std::error::Error;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, io};

use indicatif::{ProgressBar, ProgressStyle};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::course::Ending;
use super::flags::Flags;
use super::folder::Folder;
use super::plan::Plan;
use super::report::{self, Report};
use super::run::{Pace, Runner};
use super::tables::{Endings, Tables};
use super::{Model, Outcome, Parameters, Study, files, parameters};
use crate::persist::CanSave;

fn about(folder: &Path) -> impl Fn(Box<dyn Error>) -> String {
    move |error| format!("cannot use the folder {}: {error}", folder.display())
}

pub(super) fn run<P: Parameters, M: Model + CanSave>(study: Study<P, M>) -> Outcome {
    let flags = Flags::read(study.ticks, study.sizes.is_some(), parameters::help::<P>())?;
    let plan = Plan::new(&flags, study.sizes.as_ref())?;
    let pool = ThreadPoolBuilder::new()
        .num_threads(flags.threads.map_or(0, |count| count.get().into()))
        .build();
    let pool = pool.map_err(|error| format!("cannot start the threads: {error}"))?;
    #[cfg(feature = "explore")]
    if flags.explore {
        return super::live::explore(study, flags, plan.base, &pool);
    }
    run_plan(&study, &flags, &plan, &pool)
}

fn run_plan<P: Parameters, M: Model + CanSave>(
    study: &Study<P, M>,
    flags: &Flags,
    plan: &Plan<P>,
    pool: &ThreadPool,
) -> Outcome {
    let tables = &Tables { plan, measures: &study.names, ends_early: study.until.is_some() };
    if flags.gif.is_some() && study.paint.is_none() && M::layers().paints.is_empty() {
        return Err(
            "this model has no field, lattice or grid to film: give its study a `paint`".into()
        );
    }
    if tables.ends_early && plan.shard.of > 1 && flags.csv.is_some() {
        let why =
            "runs of this study can end early, and a shard cannot know how long the others go on";
        return Err(format!("{why}: use --out in place of --csv").into());
    }
    let open = |path: &Path| Folder::open(path, tables, flags).map_err(about(path));
    let folder = flags.out.as_deref().map(open).transpose()?;
    let own_files =
        ["runs.csv", "ticks.csv", "study.toml"].map(|it| Some(flags.out.as_ref()?.join(it)));
    let outputs = [&flags.csv, &flags.plot, &flags.gif].into_iter().chain(&own_files);
    files::check(
        [&flags.load, &flags.save],
        &[&flags.params, &flags.design],
        &Vec::from_iter(outputs),
    )?;

    let mut waiting = Vec::from_iter(plan.own_runs());
    if let Some(folder) = &folder {
        let ended = folder.ended(plan.len).map_err(about(&folder.path))?;
        waiting.retain(|&run| !ended.is_done(run));
    }
    let progress = ProgressBar::new(waiting.len() as u64 * (u64::from(flags.ticks) + 1))
        .with_style(ProgressStyle::with_template("{wide_bar} {percent}%, {eta} to go")?);
    let (runner, next) = (Runner { study, flags, progress }, AtomicUsize::new(0));
    let shares = pool.broadcast(|_| {
        let runs = std::iter::from_fn(|| waiting.get(next.fetch_add(1, Relaxed)).copied());
        // A folder that cannot be written would lose all further runs.
        runner
            .run_all(plan, runs, folder.as_ref())
            .inspect_err(|_| next.store(waiting.len(), Relaxed))
    });
    runner.progress.finish_and_clear();

    let (mut kept, mut pace) = (Vec::new(), Pace::default());
    for share in shares {
        let (endings, its_pace) = share?;
        kept.extend(endings);
        pace = pace.plus(its_pace);
    }
    let report =
        Report { tables, threads: pool.current_num_threads(), pace, has_folder: folder.is_some() };
    let Some(folder) = folder else {
        kept.sort_by_key(|it| it.0);
        return conclude(flags, &report, || kept.iter().cloned().map(Ok));
    };
    let ended = folder.write_tables(tables).map_err(about(&folder.path))?;
    let (ran, all, path) = (waiting.len(), plan.len, folder.path.display());
    eprintln!("{ran} runs done now; {} of {all} are in {path}", ended.len());
    conclude(flags, &report, || ended.of(plan.own_runs()))
}

fn conclude<P: Parameters, E: Endings>(
    flags: &Flags,
    report: &Report<P>,
    endings: impl Fn() -> E,
) -> Outcome {
    // If nothing has come of it, the files of an earlier study are worth more.
    if endings().any(|ended| matches!(ended, Ok((_, Ok(_))))) {
        let is_labelled =
            flags.replicates.is_some() || flags.design.is_some() || !flags.sweep.is_empty();
        files::write(&flags.csv, |file| report.tables.write_series(file, &endings, is_labelled))?;
        files::write(&flags.plot, |file| report::plot(report.tables, endings())?.write(file))?;
    }
    report.print(endings())
}

impl<P: Parameters, M: Model + CanSave> Runner<'_, P, M> {
    /// One thread's runs. Returns their endings, unless those have gone to the folder.
    fn run_all(
        &self,
        plan: &Plan<P>,
        runs: impl Iterator<Item = usize>,
        folder: Option<&Folder>,
    ) -> Result<(Vec<(usize, Ending)>, Pace), String> {
        let (mut kept, mut pace) = (Vec::new(), Pace::default());
        for number in runs {
            let run = plan.run(number);
            if let Some(folder) = folder {
                self.run_into(folder, number, run, &mut pace)
                    .map_err(|it| about(&folder.path)(it.into()))?;
                continue;
            }
            let path = self.flags.record.as_ref().map(|path| match self.flags.replicates {
                Some(_) => path.join(format!("seed={}", run.1)),
                None => path.clone(),
            });
            kept.push((number, self.run(run, path.as_deref().map(|path| (path, None)), &mut pace)));
        }
        Ok((kept, pace))
    }

    /// A run's recording joins the others only once it is whole, and the journal names it after that.
    fn run_into(
        &self,
        folder: &Folder,
        number: usize,
        run: (P, u64),
        pace: &mut Pace,
    ) -> io::Result<()> {
        let draft = cfg!(feature = "record").then(|| folder.drafts().join(number.to_string()));
        let clear = || draft.iter().filter(|it| it.exists()).try_for_each(fs::remove_dir_all);
        clear()?;
        let ending = self.run(run, draft.as_deref().map(|path| (path, Some(number))), pace);
        if let (Ok(_), Some(draft)) = (&ending, &draft) {
            folder.take_recording(draft, number)?;
        }
        clear()?;
        folder.journal.add(number, &ending)
    }
}

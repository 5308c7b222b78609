//! What a study prints at its end, and its plot.

use std::io::{self, Write};
use std::time::Duration;

use super::course::Spread;
use super::parameters::Parameters;
use super::run::Pace;
use super::tables::{Endings, Tables};
use super::{Outcome, Plot};
use crate::sim::Dice;

/// Of more settings than this, a plot has a sample, and a study with a folder prints none.
const PLOTTED: usize = 200;
const PRINTED: usize = 20;
/// So many failures are printed.
const FAILURES: usize = 20;

pub(super) fn plot<P: Parameters>(
    Tables { plan, measures, .. }: &Tables<P>,
    endings: impl Endings,
) -> Outcome<Plot> {
    let (mut plot, step) = (Plot::new(measures.iter().cloned()), plan.settings().div_ceil(PLOTTED));
    for ended in endings {
        if let (run, Ok(course)) = ended?
            && (run / plan.replicates).is_multiple_of(step)
        {
            plot.add(&plan.label(run), course.rows(measures.len()));
        }
    }
    Ok(plot)
}

/// The replicates of one setting.
struct Summary {
    label: String,
    runs: usize,
    /// For each measure, at the start and at the end.
    measures: Vec<[Spread; 2]>,
}

/// Three decimals, or three digits of a smaller number.
fn rounded(value: f64) -> f64 {
    let text = if value.abs() < 0.1 { format!("{value:.2e}") } else { format!("{value:.3}") };
    text.parse().unwrap_or(value)
}

pub(super) struct Report<'a, P> {
    pub(super) tables: &'a Tables<'a, P>,
    pub(super) threads: usize,
    pub(super) pace: Pace,
    /// Whether `runs.csv` has the results too.
    pub(super) has_folder: bool,
}

impl<P: Parameters> Report<'_, P> {
    /// # Errors
    /// If a run has failed, once all else is printed.
    pub(super) fn print(&self, endings: impl Endings) -> Outcome {
        let Tables { plan, measures, .. } = self.tables;
        let (mut summaries, mut failures) = (Vec::<Summary>::new(), 0);
        let (mut checksum, mut ticks) = (None, 0);
        for ended in endings {
            let (run, course) = match ended? {
                (run, Ok(course)) => (run, course),
                (_, Err(why)) if plan.len == 1 => return Err(why.into()),
                (run, Err(why)) => {
                    failures += 1;
                    if failures <= FAILURES || !self.has_folder {
                        let label = format!("{} seed={}", plan.label(run), plan.run(run).1);
                        eprintln!("run {run} ({}) failed: {why}", label.trim_start());
                    }
                    continue;
                }
            };
            let combined = |all| Dice::new(all).of(course.checksum).range(0..=u64::MAX);
            checksum = Some(checksum.map_or(course.checksum, combined));
            ticks = ticks.max(course.last_tick - course.first_tick);
            if self.has_folder && plan.settings() > PRINTED {
                continue;
            }
            let label = plan.label(run);
            if summaries.last().is_none_or(|it| it.label != label) {
                let measures = vec![Default::default(); measures.len()];
                summaries.push(Summary { label, runs: 0, measures });
            }
            summaries.last_mut().into_iter().for_each(|summary| {
                summary.runs += 1;
                let values = course.values.iter().zip(course.last_row(measures.len()));
                for ([start, end], (&first, &last)) in summary.measures.iter_mut().zip(values) {
                    start.add(first);
                    end.add(last);
                }
            });
        }

        let mut out = io::stdout().lock();
        writeln!(out, "ticks {ticks} on {} threads", self.threads)?;
        summaries.iter().try_for_each(|summary| self.print_summary(&mut out, summary))?;
        let (Pace { ticks, total, worst }, ms) =
            (self.pace, |time: Duration| time.as_secs_f64() * 1e3);
        writeln!(
            out,
            "worst ms/tick {:.3}",
            ms(if worst[1].is_zero() { worst[0] } else { worst[1] })
        )?;
        writeln!(out, "ms/tick {:.3}", ms(total) / ticks.max(1) as f64)?;
        writeln!(out, "checksum {:016x}", checksum.unwrap_or_default())?;
        match failures {
            0 => Ok(()),
            _ => Err(format!("{failures} of {} runs failed", plan.own_runs().count()).into()),
        }
    }

    fn print_summary(&self, out: &mut impl Write, summary: &Summary) -> io::Result<()> {
        let (measures, label) = (self.tables.measures, &summary.label);
        let indent = if label.is_empty() { "" } else { "  " };
        if !label.is_empty() {
            writeln!(out, "{label}")?;
        }
        for (name, [start, end]) in measures.iter().zip(&summary.measures) {
            write!(out, "{indent}{name} {} -> {}", rounded(start.mean()), rounded(end.mean()))?;
            if summary.runs > 1 {
                write!(out, " ± {} over {} seeds", rounded(end.deviation()), end.len())?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

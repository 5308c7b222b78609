//! The CSV files.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Write};

use super::Outcome;
use super::course::Ending;
use super::parameters::Parameters;
use super::plan::Plan;
use super::text::FORMULA;

/// The columns that are neither a parameter nor a measure.
pub(super) const OWN_COLUMNS: [&str; 5] = ["run", "seed", "tick", "error", "has_ended"];

/// Some runs that have ended, each with its number, in order.
pub(super) trait Endings: Iterator<Item = io::Result<(usize, Ending)>> {}

impl<T: Iterator<Item = io::Result<(usize, Ending)>>> Endings for T {}

/// Text that no spreadsheet takes for a formula.
fn text(text: &str) -> Cow<'_, str> {
    if text.trim_start_matches(' ').starts_with(FORMULA) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

fn number(value: f64) -> String {
    match value.abs() {
        size if size.is_nan() => String::new(),
        size if size == 0.0 || (1e-7..1e21).contains(&size) => value.to_string(),
        _ => format!("{value:e}"),
    }
}

/// The tables of one study.
pub(super) struct Tables<'a, P> {
    pub(super) plan: &'a Plan<P>,
    pub(super) measures: &'a [String],
    /// Whether the study has an `until`.
    pub(super) ends_early: bool,
}

impl<P: Parameters> Tables<'_, P> {
    /// The names of some parameters' columns, and of the measures'. Where a name would stand twice, neither
    /// column has it, so that none is read in place of the other.
    fn names(
        &self,
        parameters: impl Iterator<Item = usize> + Clone,
        prefix: &str,
    ) -> [Vec<String>; 2] {
        let given = parameters.map(|at| P::ALL[at].name());
        let of_parameter = |name: &str| match OWN_COLUMNS.contains(&name)
            || self.measures.iter().any(|it| it == name)
        {
            true => format!("given_{name}"),
            false => name.to_owned(),
        };
        let of_measure = |name: &String| match given.clone().any(|it| it == name) {
            true => format!("{prefix}{name}"),
            false => text(name).into_owned(),
        };
        [given.clone().map(of_parameter).collect(), self.measures.iter().map(of_measure).collect()]
    }

    /// A run's seed, and the cells of some of its parameters.
    fn cells(&self, run: usize, wanted: impl Iterator<Item = usize>) -> (String, Vec<String>) {
        let (parameters, seed) = self.plan.run(run);
        let shown = wanted.map(|at| (P::ALL[at].show)(&parameters));
        let cells = shown.map(|it| if it.is_text { text(&it.text).into_owned() } else { it.text });
        (seed.to_string(), cells.collect())
    }

    /// `runs.csv`.
    pub(super) fn write_runs(&self, to: &mut dyn Write, endings: impl Endings) -> Outcome {
        let (mut csv, width) = (csv::Writer::from_writer(to), self.measures.len());
        let [parameters, measures] = self.names(0..P::ALL.len(), "last_");
        let [run, seed, tick, error, _] = OWN_COLUMNS.map(|name| vec![name.to_owned()]);
        csv.write_record([run, parameters, seed, tick, measures, error].concat())?;
        for ended in endings {
            let (run, ending) = ended?;
            let (seed, parameters) = self.cells(run, 0..P::ALL.len());
            let (tick, values, error) = match &ending {
                Ok(it) => (it.last_tick.to_string(), it.last_row(width).to_vec(), "".into()),
                Err(why) => (String::new(), vec![f64::NAN; width], text(why)),
            };
            let values = values.into_iter().map(number).collect();
            csv.write_record(
                [vec![run.to_string()], parameters, vec![seed, tick], values, vec![error.into()]]
                    .concat(),
            )?;
        }
        Ok(csv.flush()?)
    }

    /// `ticks.csv`.
    pub(super) fn write_ticks<E: Endings>(
        &self,
        to: &mut dyn Write,
        endings: impl Fn() -> E,
    ) -> Outcome {
        let [_, measures] = self.names(0..0, "");
        let header = [vec!["run".into(), "tick".into()], measures].concat();
        self.write_rows(to, &header, endings, |run| [vec![run.to_string()], Vec::new()])
    }

    /// The file of `--csv`. With `is_labelled`, a row ends with its run's seed and the parameters that vary.
    pub(super) fn write_series<E: Endings>(
        &self,
        to: &mut dyn Write,
        endings: impl Fn() -> E,
        is_labelled: bool,
    ) -> Outcome {
        let label = |seed: String, varied| {
            if is_labelled { [vec![seed], varied].concat() } else { Vec::new() }
        };
        let [varied, measures] = self.names(self.plan.varied(), "");
        let header = [vec!["tick".into()], measures, label("seed".into(), varied)].concat();
        self.write_rows(to, &header, endings, |run| {
            let (seed, varied) = self.cells(run, self.plan.varied());
            [Vec::new(), label(seed, varied)]
        })
    }

    /// By label: the last tick of the longest run. A design with seeds has a row for each replicate.
    fn last_ticks(&self, endings: impl Endings) -> io::Result<HashMap<String, u64>> {
        let mut last_ticks = HashMap::new();
        for ended in endings {
            let (run, Ok(course)) = ended? else { continue };
            let last = last_ticks.entry(self.plan.label(run)).or_default();
            *last = course.last_tick.max(*last);
        }
        Ok(last_ticks)
    }

    /// A row for each tick, between the cells that `around` gives for its run. A run that has ended keeps its last
    /// values while other replicates go on, so that a mean by tick is of them all.
    fn write_rows<E: Endings>(
        &self,
        to: &mut dyn Write,
        header: &[String],
        endings: impl Fn() -> E,
        around: impl Fn(usize) -> [Vec<String>; 2],
    ) -> Outcome {
        let (mut csv, width) = (csv::Writer::from_writer(to), self.measures.len());
        let last_ticks = self.ends_early.then(|| self.last_ticks(endings())).transpose()?;
        let if_early = |cell| self.ends_early.then_some(cell);
        csv.write_record(header.iter().map(String::as_str).chain(if_early("has_ended")))?;
        for ended in endings() {
            let (run, Ok(course)) = ended? else { continue };
            let [before, after] = around(run);
            let last_tick = last_ticks.as_ref().map_or(0, |all| all[&self.plan.label(run)]);
            let kept = (course.last_tick + 1..=last_tick).map(|it| (it, course.last_row(width)));
            for (tick, values) in course.rows(width).chain(kept) {
                before.iter().try_for_each(|cell| csv.write_field(cell))?;
                csv.write_field(tick.to_string())?;
                values.iter().try_for_each(|&value| csv.write_field(number(value)))?;
                let has_ended = if_early(if tick > course.last_tick { "1" } else { "0" });
                csv.write_record(after.iter().map(String::as_str).chain(has_ended))?;
            }
        }
        Ok(csv.flush()?)
    }
}

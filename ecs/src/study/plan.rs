//! The runs that the flags ask for, in their fixed order.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::Outcome;
use super::design::Design;
use super::flags::{Flags, Shard, Size};
use super::parameters::{Parameters, set_from_file, split};

const MAX_RUNS: usize = 10_000_000;

/// The design's rows, each with every combination of the sweeps, are the *settings*. Each has its replicates,
/// whose seeds are the same for all settings.
pub(super) struct Plan<P> {
    /// Before the design and the sweeps.
    pub(super) base: P,
    design: Design<P>,
    /// A parameter and its values. The last sweep changes fastest.
    pub(super) sweeps: Vec<(usize, Vec<String>)>,
    pub(super) replicates: usize,
    seed: u64,
    pub(super) len: usize,
    pub(super) shard: Shard,
}

/// Splits `1,[2,3]` at the commas outside brackets.
fn values(list: &str) -> Vec<String> {
    let mut depth = 0;
    let ends_one = |letter: char| {
        depth += i32::from("[{".contains(letter)) - i32::from("]}".contains(letter));
        letter == ',' && depth <= 0
    };
    list.split(ends_one).map(|value| value.trim().to_owned()).collect()
}

impl<P: Parameters> Plan<P> {
    pub(super) fn new(flags: &Flags, sizes: Option<&[P; 2]>) -> Outcome<Self> {
        let mut base = match (sizes, flags.size) {
            (Some([_, huge]), Some(Size::Huge)) => huge.clone(),
            (Some([small, _]), Some(Size::Small)) => small.clone(),
            // A load replaces the whole model.
            (Some([small, _]), None) if flags.load.is_some() => small.clone(),
            _ => P::default(),
        };
        flags.params.iter().try_for_each(|path| set_from_file(&mut base, path))?;
        let mut given = Vec::new();
        for assignment in &flags.set {
            let (at, text) = split::<P>(assignment)?;
            P::ALL[at].set(&mut base, text)?;
            given.push((at, "--set"));
        }
        let design = match &flags.design {
            Some(path) => Design::read(path, &flags.columns, &base)?,
            None => Design { columns: Vec::new(), rows: vec![(base.clone(), None)] },
        };
        let mut sweeps = Vec::new();
        for assignment in &flags.sweep {
            let (at, values) = split::<P>(assignment).map(|(at, list)| (at, values(list)))?;
            let (mut tried, mut seen) = (base.clone(), HashSet::new());
            for value in &values {
                P::ALL[at].set(&mut tried, value)?;
                if !seen.insert((P::ALL[at].show)(&tried).text) {
                    let advice = "commas part the values, and a point marks decimals";
                    return Err(format!("--sweep {assignment} has {value} twice: {advice}").into());
                }
            }
            sweeps.push((at, values));
        }
        let varied = design.columns.iter().map(|&at| (at, "--design"));
        for (at, flag) in varied.chain(sweeps.iter().map(|it| (it.0, "--sweep"))) {
            if let Some((_, earlier)) = given.iter().find(|it| it.0 == at) {
                return Err(format!(
                    "`{}` is given by {earlier}, and again by {flag}",
                    P::ALL[at].name()
                )
                .into());
            }
            given.push((at, flag));
        }

        let replicates = flags.replicates.unwrap_or(1) as usize;
        if replicates > 1 && design.rows[0].1.is_some() {
            return Err(
                "the design gives each run its seed: leave out --replicates, or that column".into(),
            );
        }
        let mut factors = sweeps.iter().map(|it| it.1.len()).chain([replicates]);
        let len =
            factors.try_fold(design.rows.len(), usize::checked_mul).filter(|&len| len <= MAX_RUNS);
        let len = len.ok_or_else(|| format!("a study has at most {MAX_RUNS} runs"))?;
        let shard = flags.shard.unwrap_or(Shard { nth: 1, of: 1 });
        Ok(Self { base, design, sweeps, replicates, seed: flags.seed, len, shard })
    }

    /// The numbers of this shard's runs.
    pub(super) fn own_runs(&self) -> impl Iterator<Item = usize> + Clone {
        (self.shard.nth - 1..self.len).step_by(self.shard.of)
    }

    pub(super) fn settings(&self) -> usize {
        self.len / self.replicates
    }

    /// A run's parameters and its seed.
    pub(super) fn run(&self, number: usize) -> (P, u64) {
        let (combinations, setting) =
            (self.settings() / self.design.rows.len(), number / self.replicates);
        let ((mut parameters, seed), mut rest) =
            (self.design.rows[setting / combinations].clone(), setting);
        for (at, values) in self.sweeps.iter().rev() {
            P::ALL[*at].set(&mut parameters, &values[rest % values.len()]).expect("it was tried");
            rest /= values.len();
        }
        (parameters, seed.unwrap_or(self.seed).wrapping_add((number % self.replicates) as u64))
    }

    /// The parameters in which settings differ.
    pub(super) fn varied(&self) -> impl Iterator<Item = usize> + Clone {
        self.design.columns.iter().copied().chain(self.sweeps.iter().map(|it| it.0))
    }

    /// `regrow=20 side=50`, or nothing if no parameter varies.
    pub(super) fn label(&self, number: usize) -> String {
        let (parameters, _) = self.run(number);
        let part =
            |at: usize| format!("{}={}", P::ALL[at].name(), (P::ALL[at].show)(&parameters).text);
        Vec::from_iter(self.varied().map(part)).join(" ")
    }

    /// The files that some run's parameters name.
    pub(super) fn input_files(&self) -> BTreeSet<String> {
        let rows = self.design.rows.iter().map(|row| &row.0);
        let shown = rows.flat_map(|row| P::ALL.iter().map(|it| (it.show)(row)));
        let swept = self.sweeps.iter().flat_map(|it| it.1.iter().cloned());
        let mut texts =
            BTreeSet::from_iter(shown.filter(|it| it.is_text).map(|it| it.text).chain(swept));
        texts.retain(|text| Path::new(text).is_file());
        texts
    }

    /// The number of the design's rows and a hash of them, if there is a design.
    pub(super) fn design_digest(&self) -> Option<(usize, u64)> {
        let Design { columns, rows } = &self.design;
        let mut hash = xxhash_rust::xxh3::Xxh3::new();
        for (parameters, seed) in rows {
            let cells =
                Vec::from_iter(columns.iter().map(|&at| (at, (P::ALL[at].show)(parameters).text)));
            hash.update(format!("{cells:?}{seed:?}").as_bytes());
        }
        (!columns.is_empty() || rows[0].1.is_some()).then(|| (rows.len(), hash.digest()))
    }
}

//! A workload by its names, by which it finds its cursors in a loaded world.

use crate::label::{hash, short_name};

/// The name of a step or a cursor.
#[derive(Clone, Default)]
pub(crate) struct Name {
    pub(crate) text: String,
    /// A hash of the function's whole path, short enough to pass for a count in a file, or zero.
    pub(crate) path: u64,
}

impl Name {
    pub(crate) fn of<F>() -> Self {
        Self { text: short_name::<F>(), path: hash(std::any::type_name::<F>()) >> 8 }
    }

    pub(crate) fn plain(text: String) -> Self {
        Self { text, path: 0 }
    }

    /// Whether the two read alike, and are known to be of different modules.
    pub(crate) fn is_namesake(&self, other: &Self) -> bool {
        self.text == other.text && self.path != other.path && self.path != 0 && other.path != 0
    }

    fn is(&self, other: &Self) -> bool {
        self.text == other.text && !self.is_namesake(other)
    }
}

#[derive(Clone)]
pub(crate) struct Cursor {
    /// Its step, and the column if it follows one.
    pub(crate) name: Name,
    /// `None` for a tracked column or the count of an `every`.
    pub(crate) queue: Option<usize>,
    /// A file does not say, and only an observer needs to know.
    pub(crate) follows_changes: bool,
}

#[derive(Clone)]
pub(crate) struct Outline {
    /// From `Workload::named`.
    pub(crate) name: Option<String>,
    pub(crate) steps: Vec<Name>,
    pub(crate) cursors: Vec<Cursor>,
}

/// How well a saved outline fits a workload. The greater is the better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// By the steps that they share, and then by the fewest that they do not.
    Guess(usize, isize),
    Exact,
    Named,
}

impl Outline {
    pub(super) fn is_same(&self, other: &Self) -> bool {
        let same_cursor = |(a, b): (&Cursor, &Cursor)| a.queue == b.queue && a.name.is(&b.name);
        (self.steps.len(), self.cursors.len()) == (other.steps.len(), other.cursors.len())
            && self.steps.iter().zip(&other.steps).all(|(a, b)| a.is(b))
            && self.cursors.iter().zip(&other.cursors).all(same_cursor)
    }

    /// `self` is the saved one.
    pub(super) fn fit(&self, workload: &Self) -> Option<Fit> {
        if self.name.is_some() {
            return (self.name == workload.name).then_some(Fit::Named);
        }
        if self.is_same(workload) {
            return Some(Fit::Exact);
        }
        let has = |step: &&Name| workload.steps.iter().any(|ours| ours.text == step.text);
        let (all, shared) = (self.steps.len(), self.steps.iter().filter(has).count());
        let is_alike = 2 * shared > all && all - shared <= (all / 4).max(1);
        is_alike.then_some(Fit::Guess(shared, -(all as isize)))
    }

    /// For each of a workload's cursors, its position among these, which are the saved ones.
    pub(super) fn pair(&self, workload: &Self) -> Vec<Option<usize>> {
        let mut pairs = vec![None; workload.cursors.len()];
        // Systems of one name find their own first. What is left has moved to another module.
        for by_path in [true, false] {
            for (nth, ours) in workload.cursors.iter().enumerate() {
                let is_it = |&at: &usize| {
                    let Cursor { name, queue, .. } = &self.cursors[at];
                    (&name.text, *queue) == (&ours.name.text, ours.queue)
                        && !(by_path && name.is_namesake(&ours.name))
                        && !pairs.contains(&Some(at))
                };
                pairs[nth] = pairs[nth].or((0..self.cursors.len()).find(is_it));
            }
        }
        pairs
    }
}

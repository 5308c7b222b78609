//! Every workload, with its name and its target.

mod book;
mod changed;
mod churn;
mod frag;
mod gather;
mod get;
mod iter;
mod join;
mod layout;
mod parallel;
mod scaling;
mod schedule;
mod spawn;
mod subset;
mod tick;
mod toggle;

use self::scaling::{despawn, links, regroup};
use crate::creature::MILLION;
use crate::race::Race;
use crate::target::Target::{self, Faster, FasterThanHand, Within};

pub struct Workload {
    pub name: &'static str,
    pub target: Option<Target>,
    setup: Setup,
}

enum Setup {
    /// Against other ECS libraries. It takes the scale.
    Peers(fn(usize) -> Race),
    Fixed(fn() -> Race),
}

impl Workload {
    /// Whether it races other ECS libraries. These can be scaled, and are the ones in the chart.
    pub fn has_peers(&self) -> bool {
        matches!(self.setup, Setup::Peers(_))
    }

    pub(crate) fn race(&self, scale: usize) -> Race {
        match self.setup {
            Setup::Peers(race) => race(scale).shortened(scale),
            Setup::Fixed(race) => race(),
        }
    }
}

const fn peers(name: &'static str, target: Target, race: fn(usize) -> Race) -> Workload {
    Workload { name, target: Some(target), setup: Setup::Peers(race) }
}

const fn fixed(name: &'static str, race: fn() -> Race) -> Workload {
    Workload { name, target: None, setup: Setup::Fixed(race) }
}

const fn spatial(name: &'static str, factor: f64, race: fn() -> Race) -> Workload {
    Workload { name, target: Some(FasterThanHand(factor)), setup: Setup::Fixed(race) }
}

/// A workload for each number of groups and each churn.
macro_rules! regroups {
    ($($groups:literal: $race:path),*) => {
        [$(regroups!($groups, $race; 0.01, 0.1, 1, 10)),*].as_flattened()
    };
    ($groups:literal, $race:path; $($percent:literal),*) => {
        [$(Workload {
            name: concat!("regroup_", $groups, "g_", $percent, "pct"),
            target: Some(Within(1.6)),
            setup: Setup::Fixed(|| $race($percent.into())),
        }),*]
    };
}

const PEERS: &[Workload] = &[
    peers("iter_10k", Faster(1.3), |scale| iter::race(10_000 * scale)),
    peers("iter_1m", Within(1.1), |scale| iter::race(MILLION * scale)),
    peers("subset_1m", Within(1.1), subset::race),
    peers("toggle_1m", Faster(3.0), toggle::marker),
    peers("add_remove_10k", Faster(1.3), toggle::payload),
    peers("spawn_10k", Within(1.1), spawn::race),
    peers("churn_1m", Within(1.2), churn::race),
    peers("get_1m", Within(1.1), get::race),
    peers("join_1m", Within(1.2), join::grouped),
    peers("join_ungrouped_1m", Faster(5.0), join::ungrouped),
    peers("frag_iter", Within(2.0), frag::race),
    peers("schedule_100", Faster(1.0), schedule::race),
    peers("tick_1m", Faster(4.0), tick::with_markers),
    peers("tick_flag_1m", Faster(1.0), tick::with_flag),
];

const REGROUPS: &[Workload] =
    regroups!(1: regroup::one, 3: regroup::three, 8: regroup::eight, 16: regroup::sixteen);

const OTHERS: &[Workload] = &[
    fixed("linked_death_1m", links::race),
    fixed("despawn_query_1m", despawn::race),
    fixed("changed_1m", changed::race),
    fixed("parallel_loop", parallel::race),
    spatial("gather_uniform", 6.0, gather::uniform),
    spatial("gather_town", 3.0, gather::town),
    spatial("nearest_town", 25.0, gather::nearest_town),
    fixed("book_insert", book::insert),
    fixed("book_remove", book::remove),
    fixed("book_iter_100", || book::iterate(100, 20)),
    fixed("book_iter_50", || book::iterate(50, 20)),
    fixed("book_iter_10", || book::iterate(10, 20)),
    fixed("book_thinned_50", || book::iterate(50, 0)),
    fixed("book_thinned_10", || book::iterate(10, 0)),
    fixed("layout_1m", layout::race),
];

pub fn all() -> impl Iterator<Item = &'static Workload> {
    [PEERS, REGROUPS, OTHERS].into_iter().flatten()
}

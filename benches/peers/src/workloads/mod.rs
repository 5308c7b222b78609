//! Every workload, with its name and its target.

mod battle;
mod book;
mod calls;
mod changed;
mod frag;
mod gather;
mod layout;
mod link;
mod loops;
mod modelling;
mod models;
mod parallel;
mod record;
mod replicate;
mod scaling;
#[cfg(feature = "many-systems")]
mod schedule;
mod space;
mod tick;
mod timers;
mod variants;

use rivals::creature::MILLION;
use rivals::race::Race;
use rivals::size::sized;
use rivals::workloads::churn;
use rivals::workloads::gather::{nearest_town, town, uniform};
use rivals::workloads::models::Size::{Huge, Large, Small};
use rivals::workloads::spawn::{self, Calls};
use rivals::workloads::tick::{with_flag, with_markers};

use self::scaling::{despawn, lifecycle, links, shrunk, targets};
use crate::target::{Target, faster, within};
use crate::{ON_QUERIES, TUNED};

/// Sets an empty race's length, and enters the contenders.
type SetUp = fn(Race) -> Race;

pub struct Workload {
    pub name: &'static str,
    pub targets: &'static [Target],
    /// Whether it races other ECS libraries. These can be scaled, and are the ones in the chart.
    pub has_peers: bool,
    /// For contenders that report a statistic in place of a checksum: the share by which those may differ.
    pub tolerance: f64,
    pub(crate) set_up: SetUp,
}

const fn peers(name: &'static str, targets: &'static [Target], set_up: SetUp) -> Workload {
    Workload { name, targets, has_peers: true, tolerance: 0.0, set_up }
}

const fn fixed(name: &'static str, targets: &'static [Target], set_up: SetUp) -> Workload {
    Workload { name, targets, has_peers: false, tolerance: 0.0, set_up }
}

const fn model(
    name: &'static str,
    targets: &'static [Target],
    tolerance: f64,
    set_up: SetUp,
) -> Workload {
    Workload { tolerance, ..fixed(name, targets, set_up) }
}

const NEAR_HAND: &[Target] = &[within(1.5).against("hand")];
const AHEAD_OF_KRABMAGA: &[Target] = &[faster(1.0).against("krabmaga")];

const PEERS: &[Workload] = &[
    peers("tick_1m", &[faster(2.5), within(1.15).against(TUNED)], |race| {
        tick::enter(with_markers(race), 1)
    }),
    peers("tick_1m_threads", &[faster(4.0)], |race| tick::enter(with_markers(race), 2)),
    peers("tick_flag_1m", &[within(1.15)], |race| tick::enter(with_flag(race), 1)),
    peers("iter_10k", &[faster(1.3)], |race| loops::for_each(race, 10_000)),
    peers("iter_1m", &[within(1.1)], |race| loops::for_each(race, MILLION)),
    peers("for_loop_10k", &[within(1.3)], |race| loops::for_loop(race, 10_000)),
    peers("for_loop_1m", &[within(1.1)], |race| loops::for_loop(race, MILLION)),
    peers("toggle_1m", &[faster(1.0)], calls::toggle_marker),
    peers("add_remove_10k", &[faster(1.0)], calls::toggle_payload),
    peers("get_1m", &[within(1.1)], calls::get),
    peers("churn_1m", &[faster(1.0)], |race| calls::population(churn::race(race))),
    peers("spawn_10k", &[within(1.1)], |race| {
        calls::population(spawn::race(race, 10_000, Calls::Batch))
    }),
    peers("spawn_each_100k", &[within(1.1)], |race| {
        calls::population(spawn::race(race, MILLION / 10, Calls::Each))
    }),
    peers("link_follow_1m", &[within(1.5).against("hand")], link::race),
    peers("subset_1m", &[within(1.1)], loops::subset_grouped),
    peers("subset_ungrouped_1m", &[within(1.15).against("hand")], loops::subset_ungrouped),
    peers("payload_1pct", &[within(5.0)], |race| loops::payload(race, 1)),
    peers("payload_10pct", &[within(3.0)], |race| loops::payload(race, 10)),
    peers("join_1m", &[within(1.15)], loops::join_grouped),
    peers("join_ungrouped_1m", &[within(1.2)], loops::join_ungrouped),
    peers("frag_iter", &[within(3.0)], frag::race),
    #[cfg(feature = "many-systems")]
    peers("schedule_100", &[faster(1.0)], schedule::race),
];

const AS_QUERIES: &[Target] = &[faster(1.0).against(ON_QUERIES)];
const AS_TILED: &[Target] = &[within(1.1).against("hand_tiled")];
const AS_THREADS: &[Target] = &[within(1.15).against("hand_tiled"), faster(1.0)];

const OTHERS: &[Workload] = &[
    fixed("battle_100", AS_QUERIES, |race| battle::race(race, 100, 1)),
    fixed("battle_10k", AS_QUERIES, |race| battle::race(race, 10_000, 1)),
    fixed("battle_1m", AS_TILED, |race| battle::race(race, MILLION, 1)),
    fixed("battle_10m", AS_TILED, |race| battle::race(race, sized(10, 2) * MILLION, 1)),
    fixed("battle_100_threads", AS_QUERIES, |race| battle::race(race, 100, 2)),
    fixed("battle_10k_threads", AS_QUERIES, |race| battle::race(race, 10_000, 2)),
    fixed("battle_1m_threads", AS_THREADS, |race| battle::race(race, MILLION, 2)),
    fixed("battle_10m_threads", AS_THREADS, |race| battle::race(race, sized(10, 2) * MILLION, 2)),
    fixed("linked_death_1m", &[], links::race),
    fixed("despawn_query_1m", &[], despawn::race),
    fixed("few_targets_2m", &[], targets::race),
    fixed("lifecycle_1m", &[], lifecycle::race),
    fixed("shrunk_1m", &[], shrunk::race),
    fixed("changed_1m", &[], changed::race),
    fixed("parallel_loop", &[], parallel::race),
    fixed("family_1m", &[within(1.3).against("hand")], modelling::family::race),
    fixed("states_1m", &[faster(1.0).against("hand")], modelling::states::race),
    fixed("index_1m", &[within(1.3).against("hand")], modelling::index::race),
    fixed("relation_1m", &[faster(1.5).against("hand")], modelling::relation::race),
    fixed("meadow", &[within(1.5).against("hand")], space::meadow),
    fixed("circles_1m", &[faster(2.0).against("hand")], space::circles),
    fixed("gather_uniform", &[faster(6.0).against("hand")], |race| gather::enter(uniform(race))),
    fixed("gather_town", &[faster(3.0).against("hand")], |race| gather::enter(town(race))),
    fixed("nearest_town", &[faster(25.0).against("hand")], |race| {
        gather::enter(nearest_town(race))
    }),
    fixed("replicate_town", &[faster(8.0).against("umwelt")], replicate::town),
    fixed("replicate_country", &[faster(8.0).against("umwelt")], replicate::country),
    model("model_schelling", NEAR_HAND, 0.001, |race| models::schelling(race, Huge)),
    model("model_flocking", NEAR_HAND, 0.25, |race| models::flocking(race, Huge)),
    model("model_wolf_sheep", NEAR_HAND, sized(0.03, 0.1), |race| models::wolf_sheep(race, Huge)),
    model("model_schelling_large", AHEAD_OF_KRABMAGA, 0.003, |race| models::schelling(race, Large)),
    model("model_flocking_large", AHEAD_OF_KRABMAGA, 0.25, |race| models::flocking(race, Large)),
    model("model_wolf_sheep_large", AHEAD_OF_KRABMAGA, 0.1, |race| models::wolf_sheep(race, Large)),
    model("model_flocking_small", AHEAD_OF_KRABMAGA, 0.4, |race| models::flocking(race, Small)),
    model("model_wolf_sheep_small", AHEAD_OF_KRABMAGA, 0.3, |race| models::wolf_sheep(race, Small)),
    fixed("timers_1m", &[faster(1.0).against("hand")], timers::race),
    fixed("record_1m", NEAR_HAND, record::race),
    fixed("book_insert", &[], book::insert),
    fixed("book_remove", &[], book::remove),
    fixed("book_iter_100", &[], |race| book::iterate(race, 100, 20)),
    fixed("book_iter_50", &[], |race| book::iterate(race, 50, 20)),
    fixed("book_iter_10", &[], |race| book::iterate(race, 10, 20)),
    fixed("book_thinned_50", &[], |race| book::iterate(race, 50, 0)),
    fixed("book_thinned_10", &[], |race| book::iterate(race, 10, 0)),
    fixed("layout_1m", &[], layout::race),
];

pub fn all() -> impl Iterator<Item = &'static Workload> {
    let lists = [
        PEERS,
        #[cfg(feature = "many-systems")]
        scaling::regroup::WORKLOADS,
        variants::WORKLOADS,
        OTHERS,
    ];
    lists.into_iter().flatten()
}

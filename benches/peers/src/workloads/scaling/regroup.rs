//! The regroup step that the planner inserts, against regrouping `always` and `never`.
//!
//! Each group is one subscription, on its own random tenth of a million creatures. A tick changes
//! some memberships and then runs a loop over each group. The churn is the number of changes in a
//! tick, over all groups, as a share of all creatures. Half of them are joins and half are leaves.

use ecs::prelude::*;
use rivals::creature::{MILLION, advance, creatures};
use rivals::race::{Contender, Race};
use rivals::rng::Rng;
use seq_macro::seq;

use crate::PLAIN;
use crate::target::within;
use crate::workloads::{self, fixed};
use crate::worlds::{Creature, checksum, on_one_thread};

const MEMBERS: usize = MILLION / 10;

seq!(N in 0..16 {
    subscription! {
        #(
            #[derive(Default)]
            struct Club~N;
        )*
    }
});

/// All creatures in a random order. The members are a window that slides round it, so that choosing
/// who joins and who leaves costs next to nothing.
struct Rota {
    ids: Vec<Id<Creature>>,
    swaps_per_tick: usize,
}

impl Rota {
    /// Subscribes the first window.
    fn new<S: Subscription + Default>(
        sim: &mut impl HasSubscription<Creature, S>,
        ids: Vec<Id<Creature>>,
        swaps_per_tick: usize,
    ) -> Self {
        ids[..MEMBERS].iter().for_each(|&id| _ = sim.subscribe(id, S::default()));
        Self { ids, swaps_per_tick }
    }
}

#[system]
fn churn<S: Tag>(mut all: query!(Creature, entry S), rota: Config<Rota>, mut start: Local<usize>) {
    for at in *start..*start + rota.swaps_per_tick {
        for (at, is_member) in [(at, false), (at + MEMBERS, true)] {
            all.get_mut(rota.ids[at % MILLION]).expect("none die").set(is_member);
        }
    }
    *start += rota.swaps_per_tick;
}

#[system]
fn forage<S: Subscription>(mut members: query!(Creature { mut pos, vel, mut energy }, with S)) {
    members.for_each(|(pos, vel, energy)| {
        advance(pos, vel);
        *energy += 1.0;
    });
}

fn contender<W: HasArchetype<Creature> + 'static>(sim: W, tick: Workload<W>) -> Contender {
    let mut tick = on_one_thread(tick);
    Contender::new(sim, move |sim| tick.run(sim), |sim| checksum(sim))
}

/// The lower the churn, the rarer a regroup, and the more ticks a fair mean needs.
fn paced(race: Race, percent: f64) -> Race {
    let turns = match percent {
        ..0.1 => 32,
        ..1.0 => 16,
        _ => 4,
    };
    race.steps_per_sample(16).turns(turns, 1).by_mean()
}

macro_rules! race {
    ($name:ident, $groups:literal) => {
        seq!(N in 0..$groups {
            fn $name(race: Race, percent: f64) -> Race {
                world! {
                    struct Grouped { archetypes: [Creature(#(Club~N,)*)], groups: [#(Creature: Club~N,)*] }
                }
                world! {
                    struct Ungrouped { archetypes: [Creature(#(Club~N,)*)] }
                }

                /// A world with its members, the systems that churn them, and the loops.
                fn set_up<W>(mut sim: W, orders: &[Vec<usize>], swaps: usize) -> (W, Workload<W>, Workload<W>)
                where
                    W: HasArchetype<Creature> #(+ HasSubscription<Creature, Club~N>)*,
                {
                    let ids = sim.spawn_batch(creatures(MILLION).map(|it| Creature::from(&it)));
                    #(
                        let shuffled = orders[N].iter().map(|&n| ids[n]).collect();
                        let share = (N..swaps).step_by($groups).len();
                        let rota~N = Rota::new::<Club~N>(&mut sim, shuffled, share);
                    )*
                    (sim, workload![#(churn::<Club~N>.with(rota~N),)*], workload![#(forage::<Club~N>,)*])
                }

                let orders = [#(Rng(20 + N).sample(MILLION, MILLION),)*];
                let swaps = (MILLION as f64 * percent / 200.0).round() as usize;

                paced(race, percent)
                    .enter(PLAIN, || {
                        let (sim, churn, loops) = set_up(Grouped::new(), &orders, swaps);
                        contender(sim, workload![churn, loops])
                    })
                    .enter("always", || {
                        let (sim, churn, loops) = set_up(Grouped::new(), &orders, swaps);
                        contender(sim, workload![churn, Grouped::regroup, loops])
                    })
                    .enter("never", || {
                        let (sim, churn, loops) = set_up(Ungrouped::new(), &orders, swaps);
                        contender(sim, workload![churn, loops])
                    })
            }
        });
    };
}

race!(one, 1);
race!(three, 3);
race!(eight, 8);
race!(sixteen, 16);

/// A workload for each number of groups and each churn.
macro_rules! regroups {
    ($($groups:literal: $race:path),*) => {
        [$(regroups!($groups, $race; 0.01, 0.1, 1, 10)),*].as_flattened()
    };
    ($groups:literal, $race:path; $($percent:literal),*) => {
        [$(fixed(
            concat!("regroup_", $groups, "g_", $percent, "pct"),
            &[within(1.6)],
            |race| $race(race, $percent.into()),
        )),*]
    };
}

pub const WORKLOADS: &[workloads::Workload] = regroups!(1: one, 3: three, 8: eight, 16: sixteen);

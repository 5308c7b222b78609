//! The regroup step that the planner inserts, against regrouping `always` and `never`.
//!
//! Each group is one subscription, on its own random tenth of a million creatures. A tick changes
//! some memberships and then runs a loop over each group. The churn is the number of changes in a
//! tick, over all groups, as a share of all creatures. Half of them are joins and half are leaves.

use ecs::Parallelism;
use ecs::prelude::*;
use seq_macro::seq;

use crate::contenders::Population;
use crate::creature::{Creature, MILLION, advance, creatures};
use crate::race::Race;
use crate::rng::Rng;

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

fn enter<W: Population + World>(
    race: Race,
    name: &'static str,
    sim: W,
    mut tick: Workload<W>,
) -> Race {
    tick.set_parallelism(Parallelism::Never);
    race.enter_world(name, sim, move |sim| tick.run(sim))
}

/// The lower the churn, the rarer a regroup, and the more ticks a fair mean needs.
fn empty_race(percent: f64) -> Race {
    let turns = match percent {
        ..0.1 => 32,
        ..1.0 => 16,
        _ => 4,
    };
    Race::new(16).turns(turns, 1).by_mean()
}

macro_rules! race {
    ($name:ident, $groups:literal) => {
        seq!(N in 0..$groups {
            pub fn $name(percent: f64) -> Race {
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
                    let ids = sim.spawn_batch(creatures(MILLION));
                    #(
                        let shuffled = orders[N].iter().map(|&n| ids[n]).collect();
                        let share = (N..swaps).step_by($groups).len();
                        let rota~N = Rota::new::<Club~N>(&mut sim, shuffled, share);
                    )*
                    (sim, workload![#(churn::<Club~N>.with(rota~N),)*], workload![#(forage::<Club~N>,)*])
                }

                let orders = [#(Rng(20 + N).sample(MILLION, MILLION),)*];
                let swaps = (MILLION as f64 * percent / 200.0).round() as usize;

                let (sim, churn, loops) = set_up(Grouped::new(), &orders, swaps);
                let race = enter(empty_race(percent), "slotwise", sim, workload![churn, loops]);
                let (sim, churn, loops) = set_up(Grouped::new(), &orders, swaps);
                let race = enter(race, "always", sim, workload![churn, Grouped::regroup, loops]);
                let (sim, churn, loops) = set_up(Ungrouped::new(), &orders, swaps);
                enter(race, "never", sim, workload![churn, loops])
            }
        });
    };
}

race!(one, 1);
race!(three, 3);
race!(eight, 8);
race!(sixteen, 16);

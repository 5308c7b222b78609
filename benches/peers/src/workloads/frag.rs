//! One query over 26 archetypes, on the world directly as for every rival, and as a system.

use ecs::prelude::*;
use rivals::race::Race;
use rivals::workloads::frag::{self, Kinds};
use seq_macro::seq;

use crate::PLAIN;
use crate::worlds::on_one_thread;

seq!(N in 0..26 {
    #(
        #[derive(Archetype)]
        struct Kind~N { own: f32, data: f32 }
    )*

    world! {
        struct Sim { archetypes: [#(Kind~N,)*] }
    }
});

seq!(N in 1..26 {
    type All<'w> = query!('w, Kind0 #(| Kind~N)* { mut data });

    #[system]
    fn double(mut all: query!(Kind0 #(| Kind~N)* { mut data })) {
        all.for_each(|data| *data *= 2.0);
    }
});

struct Fragments<const IN_WORKLOAD: bool> {
    sim: Sim,
    tick: Workload<Sim>,
}

impl<const IN_WORKLOAD: bool> Kinds for Fragments<IN_WORKLOAD> {
    fn new(values: impl Iterator<Item = f32> + Clone) -> Self {
        let mut sim = Sim::new();
        for data in values {
            seq!(N in 0..26 {
                sim.spawn(Kind~N { own: 0.0, data });
            });
        }
        Self { sim, tick: on_one_thread(workload![double]) }
    }

    /// This is not timed. With `dyn` there are fewer loops to compile.
    fn for_each(&mut self, mut f: impl FnMut(&mut f32)) {
        self.sim.query_mut::<All>().for_each(&mut f as &mut dyn FnMut(&mut f32));
    }

    fn double(&mut self) {
        if IN_WORKLOAD {
            self.tick.run(&mut self.sim);
        } else {
            self.sim.query_mut::<All>().for_each(|data| *data *= 2.0);
        }
    }
}

pub fn race(race: Race) -> Race {
    let (race, rows) = frag::race(race);
    race.enter(PLAIN, || frag::contender::<Fragments<false>>(rows))
        .enter("slotwise_workload", || frag::contender::<Fragments<true>>(rows))
}

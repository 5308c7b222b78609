//! A workload of 100 tiny systems.

use ecs::prelude::*;
use rivals::race::{Contender, Race};
use rivals::rng::hash;
use rivals::workloads::schedule::{self, Counter};
use seq_macro::seq;

use crate::PLAIN;
use crate::worlds::on_one_thread;

seq!(N in 0..100 {
    world! {
        struct Sim { resources: { #(counter~N: Counter<N>,)* } }
    }
});

#[system]
fn count<const N: usize>(mut counter: ResMut<Counter<N>>) {
    counter.0 += 1;
}

fn plain(scale: usize) -> Contender {
    let sim = Sim::new(seq!(N in 0..100 { SimResources { #(counter~N: Counter(0),)* } }));
    let hundred = || -> Workload<Sim> { seq!(N in 0..100 { workload![#(count::<N>,)*] }) };
    let mut tick = on_one_thread((1..scale).fold(hundred(), |tick, _| workload![tick, hundred()]));
    let checksum =
        |sim: &mut Sim| hash(seq!(N in 0..100 { [#(sim.resource::<Counter<N>>().0,)*] }));
    Contender::new(sim, move |sim| tick.run(sim), checksum)
}

pub fn race(race: Race) -> Race {
    let scale = race.scale();
    schedule::race(race).enter(PLAIN, || plain(scale))
}

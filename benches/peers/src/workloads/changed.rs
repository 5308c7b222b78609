//! Finding the 100 rows of a million that changed since the last look: by `changed`, and by a scan
//! of all rows. Only the search is timed.

use ecs::prelude::*;
use rivals::creature::MILLION;
use rivals::race::{Contender, Race};
use rivals::rng::Rng;

use crate::PLAIN;

#[derive(Archetype)]
struct Cell {
    /// The step in which it was last written.
    #[ecs(tracked)]
    stamp: u32,
}

world! {
    struct Sim { archetypes: [Cell], resources: { search: Search } }
}

#[derive(Default)]
struct Search {
    step: u32,
    /// The sum of the slots found.
    found: u64,
}

impl Search {
    #[inline(always)]
    fn look_at<'w, 'a>(&mut self, cells: impl Iterator<Item = (Slot<'w, Cell>, &'a u32)>) {
        let fresh = cells.filter(|(_, stamp)| **stamp == self.step);
        self.found += fresh.map(|(slot, _)| slot.index() as u64).sum::<u64>();
    }
}

#[system]
fn by_changed(cells: query!(Cell { @slot, stamp }, changed stamp), mut search: ResMut<Search>) {
    search.look_at(cells.iter());
}

#[system]
fn by_scan(cells: query!(Cell { @slot, stamp }), mut search: ResMut<Search>) {
    search.look_at(cells.iter());
}

fn contender(mut search: Workload<Sim>) -> Contender {
    let mut sim = Sim::new(SimResources { search: Search::default() });
    let ids = sim.spawn_batch((0..MILLION).map(|_| Cell { stamp: 0 }));
    let mut rng = Rng(3);
    let write = move |sim: &mut Sim| {
        sim.resource_mut::<Search>().step += 1;
        let step = sim.resource::<Search>().step;
        for _ in 0..100 {
            *sim.get_mut(ids[rng.below(MILLION)]).expect("none die").stamp = step;
        }
    };
    Contender::prepared(
        sim,
        write,
        move |sim| search.run(sim),
        |sim| sim.resource::<Search>().found,
    )
}

pub fn race(race: Race) -> Race {
    race.enter("slotwise_scan", || contender(workload![by_scan]))
        .enter(PLAIN, || contender(workload![by_changed]))
}

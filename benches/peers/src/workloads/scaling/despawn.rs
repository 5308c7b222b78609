//! 10,000 alternations of one despawn and one query for 100 scattered members: in a million rows,
//! and in `rows_100k`. Neither should cost in proportion to the rows.

use ecs::prelude::*;
use rivals::creature::MILLION;
use rivals::race::{Contender, Race};
use rivals::rng::{Rng, hash};

use crate::PLAIN;

const ALTERNATIONS: usize = MILLION / 100;
const MEMBERS: usize = 100;

#[derive(Archetype)]
struct Pawn {
    worth: u64,
}

subscription! {
    struct Chosen;
}

world! {
    struct Sim { archetypes: [Pawn(Chosen)] }
}

#[derive(Default)]
struct Board {
    sim: Sim,
    doomed: Vec<Id<Pawn>>,
    tally: u64,
}

impl Board {
    /// At any size, the members are worth the same and none of them is doomed.
    fn reset(&mut self, rows: usize) {
        self.sim = Sim::new();
        let ids = self.sim.spawn_batch((0..rows).map(|_| Pawn { worth: 1 }));
        let mut drawn = Rng(14).sample(MEMBERS + ALTERNATIONS, rows).into_iter().map(|n| ids[n]);
        for (worth, id) in (0..MEMBERS as u64).zip(&mut drawn) {
            *self.sim.get_mut(id).expect("none has died").worth = worth * worth;
            self.sim.subscribe(id, Chosen);
        }
        self.doomed = drawn.collect();
    }

    fn alternate(&mut self) {
        for &id in &self.doomed {
            let died = self.sim.despawn(id);
            let worth = self.sim.query::<query!(Pawn { worth }, with Chosen)>().iter().sum();
            self.tally = hash([self.tally, died.into(), worth]);
        }
    }
}

fn contender(rows: usize) -> Contender {
    let reset = move |board: &mut Board| board.reset(rows);
    Contender::prepared(Board::default(), reset, Board::alternate, |board| board.tally)
}

pub fn race(race: Race) -> Race {
    race.turns(15, 1)
        .enter(PLAIN, || contender(MILLION))
        .enter("rows_100k", || contender(MILLION / 10))
}

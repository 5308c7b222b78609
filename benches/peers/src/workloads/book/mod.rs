//! Containers with lasting handles: 100,000 values of 32 bytes.

mod containers;

use std::hint::black_box;

use ecs::Book;
use rivals::race::{Contender, Race};
use rivals::rng::Rng;
use rivals::size::sized;
use slab::Slab;
use slotmap::{DefaultKey, SlotMap};

use self::containers::{Boxes, Chained, Container};
use crate::PLAIN;

const COUNT: usize = sized(100_000, 2000);

type Value = [u64; 4];

/// Enters every container into a race by a generic function.
macro_rules! all {
    ($race:expr, $contender:ident($($argument:expr),*)) => {
        $race
            .turns(15, 4)
            .enter("hand_boxes", || $contender::<Boxes>($($argument),*))
            .enter("hand_chained", || $contender::<Chained>($($argument),*))
            .enter("slab", || $contender::<Slab<Value>>($($argument),*))
            .enter("slotmap", || $contender::<SlotMap<DefaultKey, Value>>($($argument),*))
            .enter(PLAIN, || $contender::<Book<Value>>($($argument),*))
    };
}

struct Filled<C: Container> {
    container: C,
    keys: Vec<C::Key>,
    sum: u64,
}

impl<C: Container> Filled<C> {
    fn new() -> Self {
        Self { container: C::default(), keys: Vec::new(), sum: 0 }
    }

    fn fill(&mut self) {
        self.keys.extend((0..COUNT as u64).map(|n| self.container.insert([n; 4])));
    }

    fn empty(&mut self) {
        self.sum += self.keys.drain(..).map(|key| self.container.remove(key)[0]).sum::<u64>();
    }

    fn shuffle(&mut self) {
        self.keys = Rng(7)
            .sample(self.keys.len(), self.keys.len())
            .into_iter()
            .map(|n| self.keys[n])
            .collect();
    }
}

/// Into a container that was full and was emptied in random order.
pub fn insert(race: Race) -> Race {
    fn contender<C: Container>() -> Contender {
        let empty = |filled: &mut Filled<C>| {
            filled.shuffle();
            filled.empty();
        };
        Contender::prepared(Filled::new(), empty, Filled::fill, |filled| filled.container.sum())
    }
    all!(race, contender())
}

/// In random order.
pub fn remove(race: Race) -> Race {
    fn contender<C: Container>() -> Contender {
        let fill = |filled: &mut Filled<C>| {
            filled.fill();
            filled.shuffle();
        };
        Contender::prepared(Filled::new(), fill, Filled::empty, |filled| filled.sum)
    }
    all!(race, contender())
}

/// Random values are removed until a share is left. Then, in each round of churn, a random tenth of
/// those is replaced.
pub fn iterate(race: Race, percent_left: usize, rounds: usize) -> Race {
    fn contender<C: Container>(left: usize, rounds: usize) -> Contender {
        let (mut filled, mut rng) = (Filled::<C>::new(), Rng(8));
        filled.fill();
        filled.shuffle();
        let Filled { container, keys, .. } = &mut filled;
        keys.drain(left..).for_each(|key| _ = container.remove(key));
        for _ in 0..rounds {
            let chosen = rng.sample(left / 10, left);
            let values: Vec<_> = chosen.iter().map(|&n| container.remove(keys[n])).collect();
            chosen.iter().zip(values).for_each(|(&n, value)| keys[n] = container.insert(value));
        }
        Contender::new(
            filled,
            |filled| filled.sum = black_box(filled.container.sum()),
            |filled| filled.sum,
        )
    }
    all!(race, contender(COUNT * percent_left / 100, rounds))
}

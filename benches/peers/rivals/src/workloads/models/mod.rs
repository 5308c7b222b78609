//! Three agent-based models. A step is a whole run, without its set-up, and each has another seed.
//!
//! The contenders draw different numbers, so in place of a checksum each reports the mean of an outcome.

pub mod flocking;
mod framework;
pub mod schelling;
pub mod wolf_sheep;

use crate::race::{Contender, Race};
use crate::rng::Rng;

#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    Small,
    Large,
    Huge,
}

impl Size {
    fn length(self, race: Race) -> Race {
        match self {
            Self::Small => race.turns(12, 16),
            Self::Large => race.turns(12, 4),
            Self::Huge => race.turns(3, 1),
        }
    }
}

/// `run` returns the outcome.
pub fn runs<M: 'static>(
    start: impl Fn(u64) -> M + 'static,
    mut run: impl FnMut(&mut M) -> f64 + 'static,
) -> Contender {
    Contender::prepared(
        (None, Vec::new()),
        move |(model, outcomes)| *model = Some(start(outcomes.len() as u64)),
        move |(model, outcomes)| outcomes.extend(model.as_mut().map(&mut run)),
        |(_, outcomes)| (1e3 * outcomes.iter().sum::<f64>() / outcomes.len() as f64) as u64,
    )
}

fn shuffle<T>(values: &mut [T], rng: &mut Rng) {
    rng.draw_to_front(values.len(), values);
}

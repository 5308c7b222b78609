//! Dice in a file. These names are part of the format, whatever the generator's crate calls its fields.

use rand_xoshiro::Xoroshiro128PlusPlus;
use rand_xoshiro::rand_core::SeedableRng;
use serde::{Deserialize, Serialize};

use super::Dice;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Dice")]
pub(super) struct Saved {
    origin: u128,
    generator: Generator,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Xoroshiro128PlusPlus")]
struct Generator {
    s0: u64,
    s1: u64,
}

impl From<Dice> for Saved {
    fn from(Dice { origin, generator }: Dice) -> Self {
        let state = u128::from_le_bytes(generator.state());
        Self { origin, generator: Generator { s0: state as u64, s1: (state >> 64) as u64 } }
    }
}

impl From<Saved> for Dice {
    fn from(Saved { origin, generator: Generator { s0, s1 } }: Saved) -> Self {
        let state = u128::from(s1) << 64 | u128::from(s0);
        Self { origin, generator: Xoroshiro128PlusPlus::from_seed(state.to_le_bytes()) }
    }
}

//! Dice in a file. These names are part of the format.

use serde::{Deserialize, Serialize};

use super::Dice;
use super::generator::Generator;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Dice")]
pub(super) struct Saved {
    origin: u128,
    generator: Generator,
}

impl From<Dice> for Saved {
    fn from(Dice { origin, generator }: Dice) -> Self {
        Self { origin, generator }
    }
}

impl From<Saved> for Dice {
    fn from(Saved { origin, generator }: Saved) -> Self {
        Self { origin, generator: generator.revived() }
    }
}

//! The ecosystem as a library: its data, its systems and a driver. They name no world, so the
//! examples `ecosystem` and `predator` each list the parts that they want.

mod driver;
mod pictures;
mod species;
pub mod systems;

use ecs::prelude::*;
use ecs::sim::Dice;
use ecs::spatial::{GridLayout, LayoutError, grid};
use glam::Vec2;
use serde::{Deserialize, Serialize};

pub use self::driver::run;
pub use self::pictures::Canvas;
pub use self::species::Species;
use crate::support::unit_square;

/// Everything that lives. What it is, is the subscriptions that it has.
#[derive(Archetype)]
pub struct Creature {
    pub pos: Vec2,
    pub vel: Vec2,
    pub energy: f32,
    /// The leader of its herd, who links to itself. `None` once that one has died.
    #[ecs(link)]
    pub leader: Option<Id<Creature>>,
}

impl Creature {
    #[inline]
    pub fn tuft(pos: Vec2) -> Self {
        Self { pos, vel: Vec2::ZERO, energy: 0.0, leader: None }
    }
}

subscription! {
    pub struct Grass;
    pub struct Grazer;
    pub struct Hungry;
}

/// Where the members of `S` are, for those who eat them.
pub type Food<S> = grid!(Creature { pos }, with S);

/// An animal has found something to eat.
pub struct Bite {
    pub eater: Id<Creature>,
    pub food: Id<Creature>,
}

/// How a species of animal lives.
#[derive(Clone, Copy)]
pub struct Habits {
    /// The share of all creatures that the land can carry.
    pub share: f32,
    /// The distance that it walks in a tick.
    pub speed: f32,
    /// How far away it can catch food.
    pub reach: f32,
}

pub const GRAZER: Habits = Habits { share: 0.25, speed: 0.2, reach: 0.3 };

/// A square whose edges wrap around, with one unit of area for each creature at the start.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Land {
    pub creatures: u32,
    pub side: f32,
    pub cells: GridLayout<f32>,
}

impl Land {
    pub fn new(creatures: u32) -> Result<Self, LayoutError> {
        let side = (creatures as f32).sqrt();
        let cells = GridLayout::wrapping([0.0; 2], [side; 2], 2.0)?;
        Ok(Self { creatures, side, cells })
    }

    #[inline]
    pub fn area(&self) -> f32 {
        self.creatures as f32
    }

    #[inline]
    pub fn anywhere(&self, dice: &mut Dice) -> Vec2 {
        unit_square(dice) * self.side
    }

    /// Brings a point back that is less than one side outside.
    #[inline]
    pub fn wrap(&self, pos: Vec2) -> Vec2 {
        pos.map(|x| self.turn_into(0.0, x))
    }

    /// The shortest step from one point to another, which may cross an edge.
    #[inline]
    pub fn way(&self, from: Vec2, to: Vec2) -> Vec2 {
        (to - from).map(|x| self.turn_into(-self.side / 2.0, x))
    }

    #[inline]
    fn turn_into(&self, min: f32, x: f32) -> f32 {
        x + self.side * (f32::from(x < min) - f32::from(x >= min + self.side))
    }
}

//! A species as the driver sees it: something to put on the land, count and draw.

use ecs::prelude::*;
use ecs::sim::Dice;
use glam::Vec2;

use super::pictures::{Canvas, paint};
use super::systems::SPLIT_FROM;
use super::{Creature, Grass, Habits, Land};
use crate::support::offset;

const HERD: usize = 12;

type Populate<W> = Box<dyn Fn(&mut W, &Land, &mut Dice) + Send + Sync>;

pub struct Species<W: World> {
    pub name: &'static str,
    pub color: [u8; 3],
    pub populate: Populate<W>,
    pub count: fn(&W) -> usize,

    pub paint: fn(u8) -> Workload<W>,
}

impl<W: HasArchetype<Creature> + HasResource<Land> + HasResource<Canvas>> Species<W> {
    /// It fills what room the animals have left, so it is populated last.
    pub fn grass() -> Self
    where
        W: HasSubscription<Creature, Grass>,
    {
        Self::of::<Grass>("grass", [0x3c, 0x8c, 0x46], |world, land, dice| {
            let tufts = (land.creatures as usize).saturating_sub(world.count::<Creature>());
            world
                .spawn_batch_with((0..tufts).map(|_| (Creature::tuft(land.anywhere(dice)), Grass)));
        })
    }

    pub fn animal<S: Subscription>(
        name: &'static str,
        tag: fn() -> S,
        habits: Habits,
        color: [u8; 3],
    ) -> Self
    where
        W: HasSubscription<Creature, S>,
    {
        Self::of::<S>(name, color, move |world, land, dice| {
            let mut herd = Vec2::ZERO;
            world.spawn_batch_with((0..(habits.share * land.area()).ceil() as usize).map(|n| {
                if n % HERD == 0 {
                    herd = land.anywhere(dice);
                }
                let (pos, vel) =
                    (land.wrap(herd + 2.0 * offset(dice)), habits.speed * offset(dice));
                let energy = SPLIT_FROM * dice.range(0.2..0.95);
                (Creature { pos, vel, energy, leader: None }, tag())
            }));
        })
    }

    fn of<S: Subscription>(
        name: &'static str,
        color: [u8; 3],
        populate: impl Fn(&mut W, &Land, &mut Dice) + Send + Sync + 'static,
    ) -> Self
    where
        W: HasSubscription<Creature, S>,
    {
        Self {
            name,
            color,
            populate: Box::new(populate),
            count: |world| world.query::<query!(Creature, with S)>().len(),
            paint: |color| workload![(paint::<S>).with(color)],
        }
    }
}

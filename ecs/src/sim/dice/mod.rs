//! Random numbers that follow from who asks, and when.

mod distributions;
mod generator;
mod key;
mod param;
mod range;
#[cfg(feature = "persist")]
mod saving;

use std::convert::Infallible;

use rand_core::{Rng, SeedableRng, TryRng};

use self::generator::Generator;
pub use self::key::DiceKey;
pub use self::param::Clocked;
pub use self::range::DiceRange;
use crate::extend::Chance;

/// A stream of random numbers. As a system parameter it is the stream of this system and this run,
/// and needs a [`Clock`](super::Clock) in the world. In a system for one entity it is that entity's own stream,
/// unless the entities take turns.
///
/// Streams of different seeds, ticks, systems, instances of a generic system and [keys](Self::of)
/// are independent. A system is known by [its name](crate::workload!) without its module, so
/// adding, removing or reordering other systems does not change its numbers. Where a system runs
/// several times in a tick, each run has a stream of its own. Two different systems of one name are
/// refused.
///
/// ```
/// # use ecs::prelude::*;
/// # use ecs::sim::Dice;
/// # #[derive(Archetype)] struct Mote { x: f32 }
/// #[system]
/// fn jitter(mote: each!(Mote { mut x }), mut dice: Dice) {
///     *mote.x += dice.range(-1.0..1.0);
/// }
/// ```
///
/// The generator is xoroshiro128++, and its state is an XXH3 hash of all that the stream follows
/// from. The methods of `Dice` give the same bits in every build. `Dice` has `rand_core` 0.10's
/// traits too, for crates that take a generator. It is not for secrets.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "persist",
    derive(serde::Serialize, serde::Deserialize),
    serde(from = "saving::Saved", into = "saving::Saved")
)]
#[derive(crate::SystemParam)]
#[ecs(crate = crate, from = crate::extend::Before<Dice>)]
pub struct Dice {
    /// What the streams of keys follow from. Unless this is an entity's own stream, the generator started there.
    origin: u128,
    generator: Generator,
}

impl Dice {
    /// The stream of a seed, for use outside systems.
    pub fn new(seed: u64) -> Self {
        Self::from_origin(seed.fork(0))
    }

    #[inline]
    fn from_origin(origin: u128) -> Self {
        Self { origin, generator: Generator::new(origin) }
    }

    /// A stream of its own for an entity, a cell or any other key, as a `par_` loop needs. The same
    /// key gives the same stream again, whatever has been drawn from this stream. In a system for one entity, all
    /// entities get the same stream for a key.
    #[must_use]
    #[inline]
    pub fn of(&self, key: impl DiceKey) -> Self {
        Self::from_origin(key.fork(self.origin))
    }

    /// A uniform number in a range of integers or floats: `range(1..=6)`, `range(-1.0..1.0)`.
    ///
    /// # Panics
    /// If the range is empty, or is not finite.
    #[inline]
    #[track_caller]
    pub fn range<T>(&mut self, range: impl DiceRange<T>) -> T {
        range.draw(self)
    }

    /// `true` with this probability: never for zero or less, and always for one or more.
    ///
    /// # Panics
    /// If the probability is NaN.
    #[inline]
    #[track_caller]
    pub fn chance(&mut self, probability: f64) -> bool {
        assert!(!probability.is_nan(), "a chance cannot be NaN");
        // `range(0.0..1.0) < probability`, with the scaling on the side that a loop works out once.
        let steps = (self.next_u64() >> (64 - f64::MANTISSA_DIGITS)) as i64 as f64;
        steps < probability * (1_u64 << f64::MANTISSA_DIGITS) as f64
    }

    /// One of the items, each as likely as any other, or `None` if there are none.
    #[inline]
    pub fn choose<I: IntoIterator<IntoIter: Clone>>(&mut self, items: I) -> Option<I::Item> {
        let mut items = items.into_iter();
        let len = match items.size_hint() {
            (least, Some(most)) if least == most => least,
            _ => items.clone().count(),
        };
        items.nth(self.up_to(len.checked_sub(1)? as u64) as usize)
    }

    /// Shuffles the items. Each order is as likely as any other.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        let (mut dice, mut len) = (self.clone(), items.len());
        while len > 1 {
            len -= match len {
                5..0x4000 => dice.place_last::<T, 4>(&mut items[..len]),
                0x4000..0x1000_0000 => dice.place_last::<T, 2>(&mut items[..len]),
                _ => dice.place_last::<T, 1>(&mut items[..len]),
            };
        }
        *self = dice;
    }

    /// Draws the last `N` items with one number, which is taken apart as it is multiplied out. Returns how many it
    /// has drawn: none if the number would bias them.
    #[inline(always)]
    fn place_last<T, const N: usize>(&mut self, items: &mut [T]) -> usize {
        let (len, mut rest, mut count) = (items.len(), self.next_u64(), 1);
        let places: [usize; N] = std::array::from_fn(|nth| {
            let product = u128::from(rest) * (len - nth) as u128;
            (rest, count) = (product as u64, count * (len - nth) as u64);
            (product >> 64) as usize
        });
        if rest < count && rest < count.wrapping_neg() % count {
            return 0;
        }
        (0..N).for_each(|nth| items.swap(len - 1 - nth, places[nth]));
        N
    }

    /// From zero to `last`, by Lemire's method, which has no bias and seldom divides.
    #[inline]
    fn up_to(&mut self, last: u64) -> u64 {
        let Some(count) = last.checked_add(1) else { return self.next_u64() };
        loop {
            let product = u128::from(self.next_u64()) * u128::from(count);
            if product as u64 >= count || product as u64 >= count.wrapping_neg() % count {
                return (product >> 64) as u64;
            }
        }
    }
}

impl Chance for Dice {
    #[inline]
    fn below(&mut self, end: usize) -> usize {
        self.range(0..end)
    }

    #[inline]
    fn shuffle<T>(&mut self, items: &mut [T]) {
        Self::shuffle(self, items);
    }
}

impl TryRng for Dice {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.generator.next() as u32)
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.generator.next())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

impl SeedableRng for Dice {
    /// The generator's state.
    type Seed = [u8; 16];

    fn from_seed(seed: [u8; 16]) -> Self {
        Self::from_origin(u128::from_le_bytes(seed))
    }

    fn seed_from_u64(seed: u64) -> Self {
        Self::new(seed)
    }
}

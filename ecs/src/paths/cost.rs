//! A cost that the searches can order.

use std::ops::Add;

use pathfinding::num_traits::Zero;

/// The bits of a float that is not negative, which are ordered as the floats are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cost(u64);

impl Cost {
    /// `None` for a step that cannot be taken.
    #[inline]
    pub(super) fn of_step(cost: impl Into<Option<f64>>) -> Option<Self> {
        let cost = cost.into()?;
        assert!(
            cost >= 0.0,
            "a step cannot cost {cost}: give zero or more, or `None` if it is barred"
        );
        cost.is_finite().then_some(Self(cost.abs().to_bits()))
    }

    #[inline]
    pub(super) fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

impl Add for Cost {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self((self.get() + other.get()).to_bits())
    }
}

impl Zero for Cost {
    fn zero() -> Self {
        Self(0)
    }

    fn is_zero(&self) -> bool {
        self.0 == 0
    }
}

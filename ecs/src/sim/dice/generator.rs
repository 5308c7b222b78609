//! xoroshiro128++. The crate `rand_xoshiro` has it too, but its seeding is a call that cannot be inlined, which
//! a system for one entity would pay for each entity.

/// The names of its fields are part of the file format.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "persist",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename = "Xoroshiro128PlusPlus")
)]
pub(super) struct Generator {
    s0: u64,
    s1: u64,
}

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// The `nth` output of SplitMix64, counted from one.
#[inline(always)]
pub(super) const fn split_mix(seed: u64, nth: u64) -> u64 {
    let bits = seed.wrapping_add(nth.wrapping_mul(GOLDEN));
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

#[inline(always)]
pub(super) fn halves(bits: u128) -> [u64; 2] {
    [bits as u64, (bits >> 64) as u64]
}

impl Generator {
    #[inline(always)]
    pub(super) fn new(state: u128) -> Self {
        let [s0, s1] = halves(state);
        Self { s0, s1 }.revived()
    }

    /// A state of zero would stay zero.
    #[inline(always)]
    pub(super) fn revived(self) -> Self {
        if self.s0 | self.s1 == 0 {
            Self { s0: split_mix(0, 1), s1: split_mix(0, 2) }
        } else {
            self
        }
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> u64 {
        let (s0, mixed) = (self.s0, self.s0 ^ self.s1);
        let drawn = s0.wrapping_add(self.s1).rotate_left(17).wrapping_add(s0);
        (self.s0, self.s1) = (s0.rotate_left(49) ^ mixed ^ mixed << 21, mixed.rotate_left(28));
        drawn
    }
}

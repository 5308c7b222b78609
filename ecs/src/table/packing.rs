//! A slot or an id index in 32 bits, with the family member that it belongs to.

/// Stands for no slot or no index. It is also the most rows that a table can have.
pub(crate) const NONE: u32 = u32::MAX;

/// How a family member and a number share 32 bits. The number is a slot or an id index in the
/// member's table. The member has the low bits, so an array indexed by packed numbers stays dense.
/// An archetype's member takes no bits.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Packing {
    bits: u32,
}

impl Packing {
    #[inline(always)]
    pub(crate) const fn of(members: usize) -> Self {
        Self { bits: members.next_power_of_two().trailing_zeros() }
    }

    #[inline(always)]
    pub(crate) const fn is_single(self) -> bool {
        self.bits == 0
    }

    /// The first number that does not fit.
    #[inline(always)]
    pub(crate) const fn limit(self) -> usize {
        (NONE >> self.bits) as usize
    }

    #[inline(always)]
    pub(crate) fn pack(self, member: usize, number: usize) -> u32 {
        let limit = self.limit();
        assert!(
            self.is_single() || number < limit,
            "a member of this family holds at most {limit} entities"
        );
        (number << self.bits | member) as u32
    }

    /// How many numbers of a member pack to less than `end`.
    pub(crate) fn count(self, member: usize, end: usize) -> usize {
        end.saturating_sub(member).div_ceil(1 << self.bits)
    }

    /// Returns the member and the number. `NONE` gives a number that no row has, and a member that
    /// may not exist.
    #[inline(always)]
    pub(crate) const fn unpack(self, packed: u32) -> (usize, usize) {
        ((packed & ((1 << self.bits) - 1)) as usize, (packed >> self.bits) as usize)
    }
}

//! A slot or an id index in 32 bits, with the family member that it belongs to.

/// No slot and no index. It is also the most rows that a table can have.
pub(crate) const NONE: u32 = u32::MAX;

/// How a member, and a slot or an id index in its table, share 32 bits. The member has the low ones,
/// so that an array by such numbers stays dense, and an archetype's are just its own.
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

    /// `NONE` gives a number that no row has, and a member that may not exist.
    #[inline(always)]
    pub(crate) const fn unpack(self, packed: u32) -> (usize, usize) {
        ((packed & ((1 << self.bits) - 1)) as usize, (packed >> self.bits) as usize)
    }
}

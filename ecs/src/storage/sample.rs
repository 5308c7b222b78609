//! An even share of a table's slots.

/// One slot from each `one_in` of the first `len`, in rising order. Its place among them follows the golden
/// ratio, so no pattern in the rows can fall in step with the sample.
#[inline]
pub(crate) fn sampled(len: usize, one_in: usize) -> impl Iterator<Item = usize> {
    let one_in = one_in.clamp(1, u32::MAX as usize);
    let slot = move |group: usize| {
        let share = u64::from((group as u32).wrapping_mul(0x9e37_79b9));
        group * one_in + ((share * one_in as u64) >> u32::BITS) as usize
    };
    (0..len.div_ceil(one_in)).map(slot).filter(move |&slot| slot < len)
}

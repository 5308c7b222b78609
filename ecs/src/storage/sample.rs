//! An even share of a table's slots.

use super::bits::WORD;

/// One slot from each `one_in` of the first `len`, in rising order, if it is wanted. Its place among them follows
/// the golden ratio, so no pattern in the rows can fall in step with the sample.
#[inline(always)]
pub(crate) fn for_each_sampled(
    len: usize,
    one_in: usize,
    is_wanted: impl Fn(usize) -> bool,
    mut visit: impl FnMut(usize),
) {
    let one_in = one_in.clamp(1, u32::MAX as usize);
    let slot = |group: usize| {
        let share = u64::from((group as u32).wrapping_mul(0x9e37_79b9));
        group * one_in + ((share * one_in as u64) >> u32::BITS) as usize
    };
    let groups = len.div_ceil(one_in);
    for first in (0..groups).step_by(WORD) {
        // With no branch between the tests, their cache misses overlap.
        let mut wanted = [false; WORD];
        match one_in {
            1 => wanted.iter_mut().zip(first..len).for_each(|(it, slot)| *it = is_wanted(slot)),
            _ => wanted
                .iter_mut()
                .zip((first..groups).map(slot))
                .for_each(|(it, slot)| *it = slot < len && is_wanted(slot)),
        }
        if wanted != [false; WORD] {
            (0..WORD).filter(|&nth| wanted[nth]).for_each(|nth| visit(slot(first + nth)));
        }
    }
}

//! A cell's place on a Z-order curve: the bits of its indices in turn.

#[inline]
pub(crate) fn of_square([x, y]: [u32; 2]) -> u64 {
    in_twos(x) | in_twos(y) << 1
}

#[inline]
pub(super) fn of_cube([x, y, z]: [u32; 3]) -> u64 {
    // At most one axis has more than 2¹⁶ cells.
    in_threes(x) | in_threes(y) << 1 | in_threes(z) << 2 | u64::from((x | y | z) >> 16) << 48
}

/// Puts a zero bit above each bit.
#[inline]
fn in_twos(value: u32) -> u64 {
    let steps = [
        (16, 0x0000_ffff_0000_ffff),
        (8, 0x00ff_00ff_00ff_00ff),
        (4, 0x0f0f_0f0f_0f0f_0f0f),
        (2, 0x3333_3333_3333_3333),
        (1, 0x5555_5555_5555_5555),
    ];
    spread(value, steps)
}

/// Puts two zero bits above each of the lowest sixteen bits.
#[inline]
fn in_threes(value: u32) -> u64 {
    let steps =
        [(16, 0xff00_00ff), (8, 0x00f0_0f00_f00f), (4, 0x0c30_c30c_30c3), (2, 0x2492_4924_9249)];
    spread(value & 0xffff, steps)
}

#[inline(always)]
fn spread<const N: usize>(value: u32, steps: [(u32, u64); N]) -> u64 {
    steps.into_iter().fold(value.into(), |bits, (shift, mask)| (bits | bits << shift) & mask)
}

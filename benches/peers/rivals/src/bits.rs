//! Words of 64 bits, for the contenders that have no bit set of their own.

/// The places of a word's set bits.
#[inline(always)]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then_some(word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

/// A bit for each of up to 64 values, by way of bytes so that the test is vectorised.
#[inline(always)]
pub fn passing<T>(values: &[T], test: impl Fn(&T) -> bool) -> u64 {
    let mut bytes = [0; 64];
    bytes.iter_mut().zip(values).for_each(|(byte, value)| *byte = u8::from(test(value)));
    let pack =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    bytes.as_chunks().0.iter().rev().fold(0, |word, eight| word << 8 | pack(eight))
}

/// The places of the values that pass a test, found a word at a time.
#[inline(always)]
pub fn places<T>(values: &[T], test: impl Fn(&T) -> bool) -> impl Iterator<Item = usize> {
    let words = values.chunks(64).map(move |chunk| passing(chunk, &test));
    words.enumerate().flat_map(|(at, word)| ones(word).map(move |bit| at * 64 + bit))
}

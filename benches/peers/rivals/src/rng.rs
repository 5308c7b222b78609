//! SplitMix64, and checksums that do not depend on row order.

pub struct Rng(pub u64);

impl Rng {
    #[inline]
    pub fn draw(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    #[inline]
    pub fn unit(&mut self) -> f32 {
        (self.draw() >> 40) as f32 / (1 << 24) as f32
    }

    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        (((self.draw() >> 32) * bound as u64) >> 32) as usize
    }

    /// Moves a random `count` of the values to the front, in random order.
    pub fn draw_to_front<T>(&mut self, count: usize, values: &mut [T]) {
        (0..count).for_each(|at| values.swap(at, at + self.below(values.len() - at)));
    }

    /// `count` different numbers below `bound`, in random order.
    pub fn sample(&mut self, count: usize, bound: usize) -> Vec<usize> {
        let mut all: Vec<usize> = (0..bound).collect();
        self.draw_to_front(count, &mut all);
        all.truncate(count);
        all
    }
}

/// Picks other ids for each round, so that the last round does not leave their rows in the cache.
/// Lotteries over equally many ids pick the same places.
pub struct Lottery<I> {
    ids: Vec<I>,
    count: usize,
    rng: Rng,
}

impl<I> Lottery<I> {
    pub fn new(ids: Vec<I>, count: usize) -> Self {
        Self { ids, count, rng: Rng(2) }
    }

    pub fn draw(&mut self) {
        self.rng.draw_to_front(self.count, &mut self.ids);
    }

    pub fn drawn(&self) -> &[I] {
        &self.ids[..self.count]
    }

    pub fn all(&self) -> &[I] {
        &self.ids
    }

    /// Puts others in the places of those last drawn.
    pub fn replace_drawn(&mut self, others: Vec<I>) {
        self.ids.iter_mut().zip(others).for_each(|(id, other)| *id = other);
    }
}

pub fn hash(words: impl IntoIterator<Item = u64>) -> u64 {
    words.into_iter().fold(0, |hash, word| Rng(hash ^ word).draw())
}

pub fn unordered(hashes: impl IntoIterator<Item = u64>) -> u64 {
    hashes.into_iter().fold(0, u64::wrapping_add)
}

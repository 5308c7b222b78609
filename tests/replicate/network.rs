//! A link that loses, repeats, delays and reorders, by a seed.

/// SplitMix64.
pub struct Dice(pub u64);

impl Dice {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.next() % end as u64) as usize
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn unit(&mut self) -> f32 {
        self.below(1 << 20) as f32 / (1 << 20) as f32
    }

    pub fn pick<T: Copy>(&mut self, all: &[T]) -> Option<T> {
        (!all.is_empty()).then(|| all[self.below(all.len())])
    }
}

/// In percent, and in ticks.
#[derive(Clone, Copy, Debug)]
pub struct Faults {
    pub lost: usize,
    pub repeated: usize,
    pub delay: usize,
}

impl Faults {
    pub const NONE: Self = Self { lost: 0, repeated: 0, delay: 0 };
}

/// One direction. Each message has the ticks that it still takes.
#[derive(Default)]
pub struct Wire(Vec<(usize, Vec<u8>)>);

impl Wire {
    pub fn send(&mut self, message: &[u8], faults: Faults, dice: &mut Dice) {
        let copies =
            usize::from(!dice.percent(faults.lost)) + usize::from(dice.percent(faults.repeated));
        for _ in 0..copies {
            let entry = (dice.below(faults.delay + 1), message.to_vec());
            self.0.insert(dice.below(self.0.len() + 1), entry);
        }
    }

    pub fn receive(&mut self) -> Vec<Vec<u8>> {
        let due = self.0.extract_if(.., |it| it.0 == 0).map(|it| it.1).collect();
        self.0.iter_mut().for_each(|it| it.0 -= 1);
        due
    }
}

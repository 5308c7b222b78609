//! A link that loses, repeats, delays and reorders, by a seed.

use ecs::sim::Dice;

/// Two chances, and the longest delay in ticks.
#[derive(Clone, Copy, Debug)]
pub struct Faults {
    pub lost: f64,
    pub repeated: f64,
    pub delay: usize,
}

impl Faults {
    pub const NONE: Self = Self { lost: 0.0, repeated: 0.0, delay: 0 };
}

/// One direction. Each message has the ticks that it still takes.
#[derive(Default)]
pub struct Wire(Vec<(usize, Vec<u8>)>);

impl Wire {
    pub fn send(&mut self, message: &[u8], faults: Faults, dice: &mut Dice) {
        let copies =
            usize::from(!dice.chance(faults.lost)) + usize::from(dice.chance(faults.repeated));
        for _ in 0..copies {
            let entry = (dice.range(0..faults.delay + 1), message.to_vec());
            self.0.insert(dice.range(0..self.0.len() + 1), entry);
        }
    }

    pub fn receive(&mut self) -> Vec<Vec<u8>> {
        let due = self.0.extract_if(.., |it| it.0 == 0).map(|it| it.1).collect();
        self.0.iter_mut().for_each(|it| it.0 -= 1);
        due
    }
}

//! A link that loses, repeats, delays and reorders, by a seed.

use ecs::replicate::Mirror;
use ecs::sim::Dice;

use crate::game::{CLIENT, Pair};

#[derive(Clone, Copy, Debug)]
pub enum Loss {
    Chance(f64),
    /// So many in a row are lost, out of every so many.
    Regular(usize, usize),
    /// With this chance a message starts a burst, of up to so many.
    Bursts(f64, usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Faults {
    pub loss: Loss,
    /// The chance that a message comes twice.
    pub repeated: f64,
    /// The ticks that every message takes, and the most that one takes besides.
    pub latency: usize,
    pub jitter: usize,
}

impl Faults {
    pub const NONE: Self = Self { loss: Loss::Chance(0.0), repeated: 0.0, latency: 0, jitter: 0 };
}

/// One direction.
#[derive(Default)]
pub struct Wire<T> {
    /// Each with the ticks that it still takes.
    messages: Vec<(usize, T)>,
    sent: usize,
    /// How many of the next are lost.
    pub outage: usize,
}

impl<T: Clone> Wire<T> {
    pub fn send(&mut self, message: T, faults: Faults, dice: &mut Dice) {
        self.sent += 1;
        self.outage = self.outage.max(match faults.loss {
            Loss::Chance(chance) => dice.chance(chance).into(),
            Loss::Regular(lost, period) => (self.sent % period < lost).into(),
            Loss::Bursts(chance, most) => usize::from(dice.chance(chance)) * dice.range(1..=most),
        });
        let copies = if self.outage > 0 { 0 } else { 1 + u8::from(dice.chance(faults.repeated)) };
        self.outage = self.outage.saturating_sub(1);
        for _ in 0..copies {
            let entry = (faults.latency + dice.range(0..=faults.jitter), message.clone());
            self.messages.insert(dice.range(0..=self.messages.len()), entry);
        }
    }

    pub fn receive(&mut self) -> Vec<T> {
        let due = self.messages.extract_if(.., |it| it.0 == 0).map(|it| it.1).collect();
        self.messages.iter_mut().for_each(|it| it.0 -= 1);
        due
    }
}

/// Both directions of a pair.
pub struct Link {
    pub down: (Wire<Vec<u8>>, Faults),
    pub up: (Wire<Vec<u8>>, Faults),
    dice: Dice,
}

impl Link {
    /// It loses only packets, and no acknowledgements.
    pub fn new(loss: Loss, latency: usize) -> Self {
        let up = Faults { latency, ..Faults::NONE };
        let down = Faults { loss, ..up };
        Self { down: (Wire::default(), down), up: (Wire::default(), up), dice: Dice::new(1) }
    }

    pub fn perfect(latency: usize) -> Self {
        Self::new(Loss::Chance(0.0), latency)
    }

    /// Returns the packet's length. A restart can cause errors, which a program passes over.
    pub fn tick(&mut self, pair: &mut Pair) -> usize {
        let (Self { down, up, dice }, packet) = (self, pair.packet());
        down.0.send(packet.clone(), down.1, dice);
        down.0.receive().iter().for_each(|packet| _ = Mirror::apply(&mut pair.screen, packet));
        if let Some(acknowledgement) = pair.mirror().acknowledgement() {
            up.0.send(acknowledgement, up.1, dice);
        }
        up.0.receive().iter().for_each(|bytes| _ = pair.server().acknowledge(CLIENT, bytes));
        packet.len()
    }

    pub fn ticks(&mut self, pair: &mut Pair, count: usize) {
        (0..count).for_each(|_| _ = self.tick(pair));
    }

    /// How many ticks it takes.
    #[track_caller]
    pub fn until(&mut self, pair: &mut Pair, mut is_done: impl FnMut(&mut Pair) -> bool) -> usize {
        (1..3000).find(|_| self.tick(pair) > 0 && is_done(pair)).expect("it should come about")
    }
}

//! The latest values of one interpolated field, for reading between them.
//!
//! The server's `History` repeats these rules to know what a client drew.

use std::collections::VecDeque;

use crate::replicate::Quantise;
use crate::replicate::values::Numbers;

/// How many ticks before the latest a track reaches back.
pub(super) const REACH: u32 = 32;

/// A value, and the first and the last tick in which the field is known to have had it.
#[derive(Clone, Copy)]
struct Sample {
    numbers: Numbers,
    /// The tick of the entity's last teleport before that.
    jumped_at: u32,
    from: u32,
    until: u32,
}

#[derive(Clone, Default)]
pub(super) struct Track(VecDeque<Sample>);

impl Track {
    /// Notes that the field has a value at a tick. `numbers` is asked only if the value was sent after
    /// the last note.
    pub(super) fn note(
        &mut self,
        tick: u32,
        (sent_at, jumped_at): (u32, u32),
        numbers: impl FnOnce() -> Numbers,
    ) {
        let last = self.0.back_mut();
        if last.as_ref().is_some_and(|last| last.until >= tick) {
            return;
        }
        let numbers = last
            .as_ref()
            .filter(|last| last.until >= sent_at)
            .map_or_else(numbers, |it| it.numbers);
        match last.filter(|last| (last.numbers, last.jumped_at) == (numbers, jumped_at)) {
            Some(last) => last.until = tick,
            None => self.0.push_back(Sample { numbers, jumped_at, from: tick, until: tick }),
        }
        // The old samples have left the cache, so they are looked at only when the room is used up.
        if self.0.len() == self.0.capacity() {
            let old = self.0.partition_point(|it| it.from.saturating_add(REACH) <= tick);
            self.0.drain(..old.saturating_sub(1));
        }
    }

    /// Before the first sample, after the last, and until a teleport, the field keeps its value.
    pub(super) fn at<T: Quantise>(&self, moment: f64) -> Option<T> {
        // The moment is seldom more than a few samples back.
        let last = self.0.iter().rposition(|sample| f64::from(sample.from) <= moment).unwrap_or(0);
        let before = self.0.get(last)?;
        let after = self.0.get(last + 1).filter(|after| after.jumped_at == before.jumped_at);
        let gone = moment - f64::from(before.until);
        Some(match after.filter(|_| gone > 0.0) {
            Some(after) => between(
                [before.numbers, after.numbers],
                gone / f64::from(after.from - before.until),
            ),
            None => T::from_numbers(&before.numbers[..T::LEN]),
        })
    }
}

pub(super) fn between<T: Quantise>(ends: [Numbers; 2], share: f64) -> T {
    let [from, to] = ends.map(|numbers| T::from_numbers(&numbers[..T::LEN]));
    if ends[0] == ends[1] { to } else { from.towards(&to, share) }
}

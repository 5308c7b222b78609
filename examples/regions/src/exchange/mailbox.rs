//! Putting frames together into letters, and giving out each letter once.

use std::collections::{BTreeMap, VecDeque};

use super::frame::{Frame, Postmark};
use super::{Fault, Region};

pub(super) struct Letter {
    pub(super) postmark: Postmark,
    /// Of its first message in the stream.
    pub(super) sequence: u64,
    /// What has arrived so far.
    pub(super) bytes: Vec<u8>,
    len: usize,
}

impl Letter {
    fn is_whole(&self) -> bool {
        self.bytes.len() == self.len
    }
}

/// A sender's frames come in order, but it may go back and repeat any of them, cut in other places.
pub(super) struct Mailbox {
    tick: u64,
    /// Each has the letters for `tick` and the ticks after it. Only the last can be incomplete.
    queues: BTreeMap<Region, VecDeque<Letter>>,
    last_sequence: u64,
    repeats: u64,
}

impl Mailbox {
    pub(super) fn new(neighbours: impl Iterator<Item = Region>, tick: u64) -> Self {
        let queues = neighbours.map(|region| (region, VecDeque::new())).collect();
        Self { tick, queues, last_sequence: 0, repeats: 0 }
    }

    pub(super) fn tick(&self) -> u64 {
        self.tick
    }

    pub(super) fn repeats(&self) -> u64 {
        self.repeats
    }

    /// The neighbours whose letter for this tick is not yet whole.
    pub(super) fn awaited(&self) -> impl Iterator<Item = Region> {
        let lacks = |queue: &VecDeque<Letter>| !queue.front().is_some_and(Letter::is_whole);
        self.queues.iter().filter(move |(_, queue)| lacks(queue)).map(|(&region, _)| region)
    }

    /// No message before this one is part of a letter that is still to be collected. The last
    /// always stays, so that a region that has lost its save meets a gap and not silence.
    pub(super) fn oldest_needed(&self) -> u64 {
        let waiting = self.queues.values().flatten().map(|letter| letter.sequence);
        waiting.min().unwrap_or(self.last_sequence)
    }

    pub(super) fn accept(
        &mut self,
        from: Region,
        sequence: u64,
        message: &[u8],
    ) -> Result<(), Fault> {
        let queue = self.queues.get_mut(&from).ok_or(Fault::Stranger(from))?;
        let Frame { postmark, letter_len: len, offset, part } =
            Frame::decode(message).map_err(|problem| Fault::Malformed { from, problem })?;
        self.last_sequence = sequence;

        let unfinished = queue.back().filter(|letter| !letter.is_whole());
        let due = match unfinished {
            Some(letter) => (letter.postmark.tick, letter.bytes.len()),
            None => (self.tick + queue.len() as u64, 0),
        };
        if (postmark.tick, offset) > due {
            return Err(Fault::Gap { from, tick: postmark.tick, due: due.0, offset: due.1 });
        }
        let Some(ahead) = postmark.tick.checked_sub(self.tick) else {
            self.repeats += 1;
            return Ok(());
        };
        if ahead == queue.len() as u64 {
            queue.push_back(Letter { postmark, sequence, bytes: Vec::new(), len });
        }

        let letter = &mut queue[ahead as usize];
        if (letter.postmark, letter.len) != (postmark, len) {
            return Err(Fault::Diverged(from));
        }
        let known = &letter.bytes[offset..];
        let (old, new) = part.split_at(known.len().min(part.len()));
        if !known.starts_with(old) {
            return Err(Fault::Diverged(from));
        }
        self.repeats += u64::from(new.is_empty());
        letter.bytes.extend_from_slice(new);
        Ok(())
    }

    /// Takes this tick's letters, once none is awaited, and goes on to the next tick.
    pub(super) fn collect(&mut self) -> Vec<(Region, Letter)> {
        self.tick += 1;
        let queues = self.queues.iter_mut();
        queues.map(|(&from, queue)| (from, queue.pop_front().expect("none is awaited"))).collect()
    }
}

#[cfg(test)]
mod tests {
    use bytes::Bytes;

    use super::super::frame::{HEADER, split};
    use super::*;

    const EAST: Region = Region { column: 1, row: 0 };

    fn frames(tick: u64, letter: &str, room: usize) -> Vec<Bytes> {
        split(Postmark { tick, history: 0 }, letter.as_bytes(), HEADER + room).collect()
    }

    fn fed(messages: &[Bytes]) -> Result<Mailbox, Fault> {
        let mut mailbox = Mailbox::new([EAST].into_iter(), 5);
        (1..).zip(messages).try_for_each(|(nth, message)| mailbox.accept(EAST, nth, message))?;
        Ok(mailbox)
    }

    #[test]
    fn a_sender_may_restart_in_the_middle_of_a_letter_and_cut_it_anew() {
        let (old, first, next) = (frames(4, "old", 9), frames(5, "abcdefg", 2), frames(6, "z", 9));
        let half = [&old, &first[..2]].concat();
        assert!(fed(&half).unwrap().awaited().eq([EAST]));

        let mut mailbox = fed(&[half, old, frames(5, "abcdefg", 3), next].concat()).unwrap();
        assert_eq!((mailbox.awaited().count(), mailbox.repeats()), (0, 3));
        for (sequence, letter) in [(2, "abcdefg"), (8, "z")] {
            assert_eq!(mailbox.oldest_needed(), sequence);
            assert_eq!(mailbox.collect()[0].1.bytes, letter.as_bytes());
        }
        assert!(mailbox.awaited().eq([EAST]));
    }

    #[test]
    fn a_lost_part_or_letter_is_a_gap() {
        let (first, next) = (frames(5, "abc", 1), frames(6, "z", 1));
        let parts = |nths: &[usize]| Vec::from_iter(nths.iter().map(|&nth| first[nth].clone()));
        for messages in [parts(&[1]), parts(&[0, 2]), [parts(&[0]), next.clone()].concat(), next] {
            assert!(matches!(fed(&messages), Err(Fault::Gap { due: 5, .. })));
        }
    }

    #[test]
    fn a_repeat_must_be_the_same() {
        for other in ["abd", "abcd"] {
            let messages = [frames(5, "abc", 9), frames(5, other, 9)].concat();
            assert!(matches!(fed(&messages), Err(Fault::Diverged(EAST))));
        }
    }

    #[test]
    fn a_frame_that_is_cut_or_overlong_is_malformed() {
        let whole = frames(5, "abc", 9).remove(0);
        let overlong = Bytes::from([&whole, &b"d"[..]].concat());
        for message in (0..HEADER).map(|len| whole.slice(..len)).chain([overlong]) {
            assert!(matches!(fed(&[message]), Err(Fault::Malformed { .. })));
        }
    }
}

//! Letters that arrive once and in order, over messages that are lost, repeated and reordered.
//!
//! The letters form one stream of bytes, each after its length. A message carries a piece of the stream,
//! and the other side answers how much of it has come without a gap. No timer is needed: a sender
//! that has nothing new repeats.

use std::collections::VecDeque;

use super::Error;
use super::wire::Reader;
use crate::codec::varint;

/// How far a sender goes past what is acknowledged, and how much a receiver keeps unread. It is more
/// than any letter.
const WINDOW: usize = 64 << 10;
/// The most bytes of a piece's position and length.
const PIECE_HEAD: usize = 12;
/// The most bytes of a [`Section`] without its piece's bytes and its loose letters.
pub(super) const SECTION_HEAD: usize = PIECE_HEAD + 13;

/// How much of a stream has come.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    pub(super) received: u64,
    /// How many bytes are missing after those, if some later ones have come.
    gap: usize,
}

impl Progress {
    pub(super) fn write(self, out: &mut Vec<u8>) {
        varint::push(out, self.received);
        varint::push(out, self.gap as u64);
    }

    pub(super) fn read(reader: &mut Reader) -> Result<Self, Error> {
        Ok(Self { received: reader.number()?, gap: reader.number()? })
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Piece<'a> {
    start: u64,
    bytes: &'a [u8],
}

impl<'a> Piece<'a> {
    pub(super) fn read(reader: &mut Reader<'a>) -> Result<Self, Error> {
        match reader.number()? {
            0 => Ok(Self::default()),
            len => Ok(Self { start: reader.number()?, bytes: reader.take(len)? }),
        }
    }
}

fn push_letter(out: &mut impl Extend<u8>, letter: &[u8]) {
    varint::write(letter.len() as u64, |byte| out.extend([byte]));
    out.extend(letter.iter().copied());
}

/// Takes the letter that some bytes begin with, if it is all there.
fn take_letter<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let mut reader = Reader(bytes);
    let len = varint::read(&mut reader.0, u32::BITS).ok()?;
    let letter = reader.0.split_off(..usize::try_from(len).ok()?)?;
    *bytes = reader.0;
    Some(letter)
}

#[derive(Default)]
pub(super) struct Outbox {
    /// From the first letter that is not wholly acknowledged.
    bytes: VecDeque<u8>,
    /// The position of `bytes` in the stream, and where each of its letters ends.
    start: u64,
    ends: VecDeque<u64>,
    progress: Progress,
    /// Where the next piece starts, and the end of all that was ever sent.
    cursor: u64,
    sent: u64,
    /// How many pieces there have been since the progress last moved.
    stalled: u32,
}

impl Outbox {
    pub(super) fn push(&mut self, letter: &[u8]) {
        push_letter(&mut self.bytes, letter);
        self.ends.push_back(self.start + self.bytes.len() as u64);
    }

    /// How many bytes are not acknowledged.
    pub(super) fn len(&self) -> usize {
        self.bytes.len() - (self.progress.received - self.start) as usize
    }

    pub(super) fn acknowledged(&self) -> u64 {
        self.progress.received
    }

    /// Starts a new stream, for another receiver, with the letters that the last did not acknowledge.
    pub(super) fn restart(&mut self) {
        self.ends.iter_mut().for_each(|end| *end -= self.start);
        (self.start, self.progress, self.cursor, self.sent) = Default::default();
    }

    /// Fails if the progress tells of bytes that were never sent.
    pub(super) fn check(&self, Progress { received, gap }: Progress) -> Result<(), Error> {
        let is_possible = received.saturating_add(gap as u64) <= self.sent;
        is_possible
            .then_some(())
            .ok_or_else(|| Error::damaged("it acknowledges what was never sent"))
    }

    /// Takes progress that was checked. Late progress is ignored.
    pub(super) fn acknowledge(&mut self, progress: Progress) {
        if progress.received >= self.progress.received {
            self.stalled *= u32::from(progress.received == self.progress.received);
            self.progress = progress;
        }
        while let Some(end) = self.ends.pop_front_if(|end| *end <= progress.received) {
            self.bytes.drain(..(end - self.start) as usize);
            self.start = end;
        }
        if self.bytes.is_empty() {
            self.bytes.shrink_to(1 << 10);
        }
    }

    /// Writes a piece of up to `room` bytes: all that is unacknowledged if that fits, so that a loss
    /// costs one message. Otherwise it is a gap or new bytes, and without either the sender goes round.
    pub(super) fn write(&mut self, out: &mut Vec<u8>, room: usize) {
        let (Progress { received, gap }, open) = (self.progress, self.len().min(WINDOW));
        let end = received + open as u64;
        // A gap may only be a message that is late, so new bytes go on beside it.
        let gap = if self.stalled % 4 == 1 || self.cursor >= end { gap } else { 0 };
        self.stalled = self.stalled.wrapping_add(1);
        let (from, len) = if open <= room || gap > 0 || room == 0 {
            (received, if open <= room { open } else { gap.min(room) })
        } else {
            let from = if (received..end).contains(&self.cursor) { self.cursor } else { received };
            (from, room.min((end - from) as usize))
        };
        varint::push(out, len as u64);
        if len > 0 {
            varint::push(out, from);
            out.extend(self.bytes.range((from - self.start) as usize..).take(len));
            let end = from + len as u64;
            self.cursor = if gap > 0 { self.cursor.max(end) } else { end };
            self.sent = self.sent.max(end);
        }
    }
}

#[derive(Default)]
pub(super) struct Inbox {
    /// What has come without a gap. The letters before `unread` are read, and those before `whole`
    /// are counted.
    bytes: Vec<u8>,
    unread: usize,
    whole: usize,
    letters: usize,
    received: u64,
    /// What has come of the bytes after those.
    ahead: VecDeque<Option<u8>>,
}

impl Inbox {
    pub(super) fn progress(&self) -> Progress {
        Progress {
            received: self.received,
            gap: self.ahead.iter().take_while(|it| it.is_none()).count(),
        }
    }

    /// Keeps a piece, unless too much is unread. The sender then has to repeat it.
    pub(super) fn receive(&mut self, Piece { start, bytes }: Piece) {
        let at = usize::try_from(start.saturating_sub(self.received)).unwrap_or(usize::MAX);
        let known = usize::try_from(self.received.saturating_sub(start)).unwrap_or(usize::MAX);
        let bytes = bytes.get(known..).unwrap_or_default();
        let is_full = self.bytes.len() - self.unread >= WINDOW;
        if bytes.is_empty() || is_full || at.saturating_add(bytes.len()) > WINDOW {
            return;
        }
        self.bytes.drain(..self.unread);
        (self.whole, self.unread) = (self.whole - self.unread, 0);
        self.ahead.resize(self.ahead.len().max(at + bytes.len()), None);
        self.ahead.range_mut(at..).zip(bytes).for_each(|(place, &byte)| *place = Some(byte));
        while let Some(byte) = self.ahead.pop_front_if(|it| it.is_some()) {
            self.bytes.extend(byte);
            self.received += 1;
        }
        let mut rest = &self.bytes[self.whole..];
        self.letters += std::iter::from_fn(|| take_letter(&mut rest)).count();
        self.whole = self.bytes.len() - rest.len();
    }

    /// How many letters are whole and unread.
    pub(super) fn len(&self) -> usize {
        self.letters
    }

    pub(super) fn peek(&self) -> Option<&[u8]> {
        take_letter(&mut &self.bytes[self.unread..])
    }

    pub(super) fn pop(&mut self) -> Option<&[u8]> {
        let mut rest = &self.bytes[self.unread..];
        let letter = take_letter(&mut rest)?;
        (self.unread, self.letters) = (self.bytes.len() - rest.len(), self.letters - 1);
        Some(letter)
    }
}

/// One side's events: those that it sends, and those that it has been sent.
#[derive(Default)]
pub(super) struct Mailbox {
    pub(super) outbox: Outbox,
    pub(super) inbox: Inbox,
    /// The unreliable letters for the next message, each after its length.
    loose: Vec<u8>,
}

impl Mailbox {
    /// An unreliable letter that might never find room in `sure_room` bytes goes reliably.
    pub(super) fn post(&mut self, letter: &[u8], is_reliable: bool, sure_room: usize) {
        if is_reliable || letter.len() + 3 > sure_room / 2 {
            self.outbox.push(letter);
        } else if self.loose.len() < WINDOW {
            push_letter(&mut self.loose, letter);
        }
    }

    /// How many bytes it has to send.
    pub(super) fn wanted(&self) -> usize {
        self.outbox.len() + self.loose.len()
    }

    /// Writes a [`Section`] with up to `room` bytes of letters, which the two kinds share.
    pub(super) fn write(&mut self, out: &mut Vec<u8>, room: usize) {
        let loose_room = room - self.outbox.len().min(room / 2);
        let (mut rest, mut loose) = (&self.loose[..], 0);
        while take_letter(&mut rest).is_some() && self.loose.len() - rest.len() <= loose_room {
            loose = self.loose.len() - rest.len();
        }
        self.inbox.progress().write(out);
        self.outbox.write(out, room - loose);
        out.extend(self.loose.drain(..).take(loose));
    }

    /// Takes a section whose progress was checked, but for its loose letters.
    pub(super) fn receive(&mut self, section: &Section) {
        self.outbox.acknowledge(section.progress);
        self.inbox.receive(section.piece);
    }
}

/// The end of a message, which has its events.
pub(super) struct Section<'a> {
    pub(super) progress: Progress,
    piece: Piece<'a>,
    loose: &'a [u8],
}

impl<'a> Section<'a> {
    pub(super) fn read(mut reader: Reader<'a>) -> Result<Self, Error> {
        let (progress, piece) = (Progress::read(&mut reader)?, Piece::read(&mut reader)?);
        let mut rest = reader.0;
        while take_letter(&mut rest).is_some() {}
        let section = Self { progress, piece, loose: reader.0 };
        rest.is_empty().then_some(section).ok_or_else(|| Error::damaged("an event is cut short"))
    }

    pub(super) fn loose(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let mut rest = self.loose;
        std::iter::from_fn(move || take_letter(&mut rest))
    }
}

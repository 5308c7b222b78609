//! A packet that is being filled.

use super::store::Latest;
use crate::codec::varint;
use crate::replicate::wire::{CHECKSUM, MAX_HEADER, checksum, zigzag};

/// The bytes that lead from one record's place to the next.
pub(super) const MAX_HOP: usize = 3;

/// The longest record that is sent in one piece. Half a packet is left for whatever goes before it.
pub(super) fn longest_record(budget: usize) -> usize {
    (budget - MAX_HEADER - CHECKSUM) / 2 - MAX_HOP
}

/// The room that a packet is written in. It is longer than the budget, so that a short record can be
/// copied before it is measured.
pub(super) fn room_for(budget: usize) -> usize {
    budget + MAX_HOP + size_of::<Latest>()
}

pub(super) struct Packet<'a> {
    buffer: &'a mut [u8],
    len: usize,
    /// Where the checksum must start at the latest.
    end: usize,
    /// That of the last record.
    place: usize,
}

impl<'a> Packet<'a> {
    pub(super) fn new(buffer: &'a mut [u8], budget: usize, header: &[u8]) -> Self {
        buffer[..header.len()].copy_from_slice(header);
        Self { buffer, len: header.len(), end: budget - CHECKSUM, place: 0 }
    }

    pub(super) fn room(&self) -> usize {
        self.end - self.len
    }

    /// Lends a copy, which the compiler can see that no store to the buffer changes.
    #[inline(always)]
    pub(super) fn in_registers(&mut self, write: impl FnOnce(&mut Packet)) {
        let mut copy = Packet { buffer: self.buffer, ..*self };
        write(&mut copy);
        (self.len, self.place) = (copy.len, copy.place);
    }

    /// Writes the way to a place, and returns where that ends.
    #[inline(always)]
    fn hop(&mut self, place: usize) -> usize {
        let (hop, mut at) = (zigzag(place as i32 - self.place as i32), self.len);
        varint::write(hop, |byte| (self.buffer[at], at) = (byte, at + 1));
        at
    }

    #[inline(always)]
    fn keep(&mut self, place: usize, len: usize) -> bool {
        if len <= self.end {
            (self.place, self.len) = (place, len);
        }
        len <= self.end
    }

    /// Adds a record, if it fits.
    pub(super) fn push(&mut self, place: usize, record: &[u8]) -> bool {
        let at = self.hop(place);
        self.keep(place, at + record.len()) && {
            self.buffer[at..self.len].copy_from_slice(record);
            true
        }
    }

    /// Like `push`, with a copy of fixed length.
    #[inline(always)]
    pub(super) fn push_latest(&mut self, place: usize, latest: &Latest) -> bool {
        let at = self.hop(place);
        self.buffer[at..][..latest.bytes.len()].copy_from_slice(&latest.bytes);
        self.keep(place, at + usize::from(latest.len))
    }

    /// Returns its length.
    pub(super) fn seal(self) -> usize {
        let (content, rest) = self.buffer.split_at_mut(self.len);
        rest[..CHECKSUM].copy_from_slice(&checksum(content));
        self.len + CHECKSUM
    }
}

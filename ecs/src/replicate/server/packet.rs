//! A packet that is being filled.

use super::store::Latest;
use crate::codec::varint;
use crate::replicate::wire::{CHECKSUM, MAX_HEADER, checksum, zigzag};

/// The most bytes for the step from one record's net id to the next record's.
pub(super) const MAX_HOP: usize = 3;

/// The longest record that is sent in one piece. Half a packet is left for the records before it.
pub(super) fn longest_record(budget: usize) -> usize {
    (budget - MAX_HEADER - CHECKSUM) / 2 - MAX_HOP
}

/// The length of a packet's buffer. It is more than the budget, so that a short record can be
/// copied before it is measured.
pub(super) fn room_for(budget: usize) -> usize {
    budget + MAX_HOP + size_of::<Latest>()
}

pub(super) struct Packet<'a> {
    buffer: &'a mut [u8],
    len: usize,
    /// Where the checksum must start at the latest.
    end: usize,
    /// The net id of the last record.
    net_id: usize,
}

impl<'a> Packet<'a> {
    pub(super) fn new(buffer: &'a mut [u8], budget: usize, header: &[u8]) -> Self {
        buffer[..header.len()].copy_from_slice(header);
        Self { buffer, len: header.len(), end: budget - CHECKSUM, net_id: 0 }
    }

    pub(super) fn room(&self) -> usize {
        self.end - self.len
    }

    /// Lends a local copy, so that the compiler can keep the lengths in registers while the buffer
    /// is written.
    #[inline(always)]
    pub(super) fn in_registers(&mut self, write: impl FnOnce(&mut Packet)) {
        let mut copy = Packet { buffer: self.buffer, ..*self };
        write(&mut copy);
        (self.len, self.net_id) = (copy.len, copy.net_id);
    }

    /// Writes the step to a net id, and returns the position after the step.
    #[inline(always)]
    fn hop(&mut self, net_id: usize) -> usize {
        let (hop, mut at) = (zigzag(net_id as i32 - self.net_id as i32), self.len);
        varint::write(hop, |byte| (self.buffer[at], at) = (byte, at + 1));
        at
    }

    #[inline(always)]
    fn keep(&mut self, net_id: usize, len: usize) -> bool {
        if len <= self.end {
            (self.net_id, self.len) = (net_id, len);
        }
        len <= self.end
    }

    /// Adds a record, if it fits.
    pub(super) fn push(&mut self, net_id: usize, record: &[u8]) -> bool {
        let at = self.hop(net_id);
        self.keep(net_id, at + record.len()) && {
            self.buffer[at..self.len].copy_from_slice(record);
            true
        }
    }

    /// Like `push`, with a copy of fixed length.
    #[inline(always)]
    pub(super) fn push_latest(&mut self, net_id: usize, latest: &Latest) -> bool {
        let at = self.hop(net_id);
        self.buffer[at..][..latest.bytes.len()].copy_from_slice(&latest.bytes);
        self.keep(net_id, at + usize::from(latest.len))
    }

    /// Appends the checksum, and returns the packet's length.
    pub(super) fn seal(self) -> usize {
        let (content, rest) = self.buffer.split_at_mut(self.len);
        rest[..CHECKSUM].copy_from_slice(&checksum(content));
        self.len + CHECKSUM
    }
}

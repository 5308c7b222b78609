//! A packet that is being filled.

use super::store::Latest;
use crate::codec::varint;
use crate::replicate::wire::{CHECKSUM, MAX_HEADER, checksum, tag, zigzag};
use crate::storage::bits::{Ones, WORD};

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

/// Writes the step from one net id to another at `at`, and returns the position after the step.
#[inline(always)]
fn write_hop(buffer: &mut [u8], mut at: usize, from: usize, to: usize) -> usize {
    varint::write(zigzag(to as i32 - from as i32), |byte| (buffer[at], at) = (byte, at + 1));
    at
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

    /// Keeps room from the records for a trailer.
    pub(super) fn reserve(&mut self, bytes: usize) {
        self.end -= bytes;
    }

    /// Ends the records, and returns the room for the trailer.
    pub(super) fn end_records(&mut self, reserved: usize) -> usize {
        self.end += reserved;
        self.push(self.net_id, &[tag::TRAILER as u8]);
        self.room()
    }

    pub(super) fn append(&mut self, bytes: &[u8]) {
        self.buffer[..self.end][self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    /// Adds a record, if it fits.
    pub(super) fn push(&mut self, net_id: usize, record: &[u8]) -> bool {
        let at = write_hop(self.buffer, self.len, self.net_id, net_id);
        let fits = at + record.len() <= self.end;
        if fits {
            (self.net_id, self.len) = (net_id, at + record.len());
            self.buffer[at..self.len].copy_from_slice(record);
        }
        fits
    }

    /// Adds the updates of some net ids of a block, for as long as they are ready and fit. Returns
    /// the net ids that are left, and whether the first of them did not fit.
    #[inline(always)]
    pub(super) fn push_latest<'s>(
        &mut self,
        mut net_ids: Ones,
        ready: impl Fn(usize) -> Option<&'s Latest>,
    ) -> (Ones, bool) {
        let Some(first) = { net_ids }.next() else { return (net_ids, false) };
        // Local copies stay in registers while the buffer is written. `last` and `at` count from the
        // block's first net id.
        let (mut len, mut last) = (self.len, self.net_id.wrapping_sub(net_ids.base));
        let (mut start, mut at) = (write_hop(self.buffer, len, self.net_id, first), first % WORD);
        // As a `u16`, the end cannot overflow a sum, which saves a check for each record.
        let (end, mut is_full) = (self.end as u16, false);
        let buffer = &mut self.buffer[..usize::from(end) + size_of::<Latest>()];
        while let Some(latest) = ready(at) {
            let size = usize::from(latest.len);
            is_full = start + size > usize::from(end);
            if is_full {
                break;
            }
            buffer[start..][..latest.bytes.len()].copy_from_slice(&latest.bytes);
            (len, last) = (start + size, at);
            net_ids.mask &= net_ids.mask - 1;
            if net_ids.mask == 0 {
                break;
            }
            at = net_ids.mask.trailing_zeros() as usize;
            // A step forward within a block is one byte.
            (buffer[len], start) = (2 * (at - last) as u8, len + 1);
        }
        (self.len, self.net_id) = (len, last.wrapping_add(net_ids.base));
        (net_ids, is_full)
    }

    /// Appends the checksum, and returns the packet's length.
    pub(super) fn seal(self) -> usize {
        let (content, rest) = self.buffer.split_at_mut(self.len);
        rest[..CHECKSUM].copy_from_slice(&checksum(content));
        self.len + CHECKSUM
    }
}

//! A record that is too long for a packet, on its way in fragments.

use std::collections::VecDeque;

use super::packet::{Packet, longest_record};
use crate::codec::varint;
use crate::replicate::wire::tag;

/// The most bytes of a fragment's header: its tag, its age, and three numbers.
const MAX_OVERHEAD: usize = 15;

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// The fragment was never sent, or its last copy was lost.
    Due,
    SentAt(u32),
    Delivered,
}

/// Which fragment to send.
#[derive(Clone, Copy)]
pub(super) enum Pick {
    Due,
    /// The fragment on its way that has waited longest for another copy.
    Repeat,
    /// The first fragment that has not arrived, and so the same fragment until it arrives.
    First,
}

pub(super) struct Transfer {
    pub(super) net_id: usize,
    /// The tick whose values the record holds.
    pub(super) as_of: u32,
    record: Vec<u8>,
    fragment_len: usize,
    fragments: Vec<Progress>,
    /// The tick and the number of each fragment that is not yet known to be delivered or lost.
    copies: VecDeque<(u32, usize)>,
}

impl Transfer {
    pub(super) fn new(net_id: usize, as_of: u32, record: Vec<u8>, budget: usize) -> Self {
        let fragment_len = longest_record(budget) - MAX_OVERHEAD;
        let fragments = vec![Progress::Due; record.len().div_ceil(fragment_len)];
        Self { net_id, as_of, record, fragment_len, fragments, copies: VecDeque::new() }
    }

    /// Whether the fragments are short enough for a packet of this size.
    pub(super) fn suits(&self, budget: usize) -> bool {
        self.fragment_len + MAX_OVERHEAD <= longest_record(budget)
    }

    fn pick(&self, pick: Pick, now: u32) -> Option<usize> {
        let mut all = self.fragments.iter();
        match pick {
            Pick::Due => all.position(|&it| it == Progress::Due),
            Pick::First => all.position(|&it| it != Progress::Delivered),
            Pick::Repeat => {
                let sent = all.enumerate().filter_map(|(nth, progress)| match *progress {
                    Progress::SentAt(tick) => Some((tick, nth)),
                    _ => None,
                });
                sent.min().map(|(_, nth)| nth)
            }
        }
        .filter(|&nth| self.fragments[nth] != Progress::SentAt(now))
    }

    /// Adds a fragment, and returns whether there was one and it fitted.
    pub(super) fn send(
        &mut self,
        pick: Pick,
        packet: &mut Packet,
        now: u32,
        buffer: &mut Vec<u8>,
    ) -> bool {
        let Some(nth) = self.pick(pick, now) else { return false };
        buffer.clear();
        varint::push(buffer, tag::FRAGMENT);
        varint::push(buffer, now - self.as_of);
        for number in [self.record.len(), self.fragment_len, nth] {
            varint::push(buffer, number as u64);
        }
        buffer.extend(self.record[nth * self.fragment_len..].iter().take(self.fragment_len));
        let fits = packet.push(self.net_id, buffer);
        if fits {
            self.fragments[nth] = Progress::SentAt(now);
            self.copies.push_back((now, nth));
        }
        fits
    }

    /// Notes whether a packet was delivered, and returns whether the packet had a fragment that was
    /// still missing.
    pub(super) fn note_outcome(&mut self, tick: u32, was_delivered: bool) -> bool {
        let mut mattered = false;
        while let Some((_, nth)) = self.copies.pop_front_if(|copy| copy.0 == tick) {
            let progress = &mut self.fragments[nth];
            mattered |= *progress != Progress::Delivered;
            if was_delivered {
                *progress = Progress::Delivered;
            } else if *progress == Progress::SentAt(tick) {
                *progress = Progress::Due;
            }
        }
        mattered
    }

    pub(super) fn is_delivered(&self) -> bool {
        self.fragments.iter().all(|&it| it == Progress::Delivered)
    }
}

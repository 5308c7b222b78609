//! A record that is too long for a packet, on its way in fragments.

use std::collections::VecDeque;

use super::packet::{Packet, longest_record};
use crate::codec::varint;
use crate::replicate::wire::tag;

/// What a fragment says about itself: its tag, its age, and three lengths.
const MAX_OVERHEAD: usize = 15;

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// It was never sent, or its last copy was lost.
    Due,
    SentAt(u32),
    Delivered,
}

/// Which fragment to send.
#[derive(Clone, Copy)]
pub(super) enum Pick {
    Due,
    /// The one that is on its way, and has waited longest for another copy.
    Repeat,
    /// The first that has not arrived, so the same one until it has.
    First,
}

pub(super) struct Transfer {
    pub(super) place: usize,
    /// The tick whose values it holds.
    pub(super) as_of: u32,
    record: Vec<u8>,
    fragment_len: usize,
    fragments: Vec<Progress>,
    /// The tick and the number of each copy whose fate is not known yet.
    copies: VecDeque<(u32, usize)>,
}

impl Transfer {
    pub(super) fn new(place: usize, as_of: u32, record: Vec<u8>, budget: usize) -> Self {
        let fragment_len = longest_record(budget) - MAX_OVERHEAD;
        let fragments = vec![Progress::Due; record.len().div_ceil(fragment_len)];
        Self { place, as_of, record, fragment_len, fragments, copies: VecDeque::new() }
    }

    /// Whether its fragments are short enough for a packet of this size.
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
        let fits = packet.push(self.place, buffer);
        if fits {
            self.fragments[nth] = Progress::SentAt(now);
            self.copies.push_back((now, nth));
        }
        fits
    }

    /// Learns what became of a packet, and returns whether that had a fragment that was missing.
    pub(super) fn settle(&mut self, tick: u32, was_delivered: bool) -> bool {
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

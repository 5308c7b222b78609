//! A record that is too long for a packet, on its way in fragments.

use super::packet::{Packet, longest_record};
use crate::replicate::wire::{push_number, tag};

/// What a fragment says about itself: its tag, its age, and three lengths.
const MAX_OVERHEAD: usize = 15;

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Unsent,
    SentAt(u32),
    Delivered,
}

pub(super) struct Transfer {
    pub(super) place: usize,
    /// The tick whose values it holds.
    pub(super) as_of: u32,
    record: Vec<u8>,
    fragment_len: usize,
    fragments: Vec<Progress>,
}

impl Transfer {
    pub(super) fn new(place: usize, as_of: u32, record: Vec<u8>, budget: usize) -> Self {
        let fragment_len = longest_record(budget) - MAX_OVERHEAD;
        let fragments = vec![Progress::Unsent; record.len().div_ceil(fragment_len)];
        Self { place, as_of, record, fragment_len, fragments }
    }

    /// Whether its fragments are short enough for a packet of this size.
    pub(super) fn suits(&self, budget: usize) -> bool {
        self.fragment_len + MAX_OVERHEAD <= longest_record(budget)
    }

    /// Adds the first fragment that is due, and returns whether there was one and it fitted.
    pub(super) fn send(&mut self, packet: &mut Packet, now: u32, buffer: &mut Vec<u8>) -> bool {
        let Some(nth) = self.fragments.iter().position(|&it| it == Progress::Unsent) else {
            return false;
        };
        buffer.clear();
        push_number(buffer, tag::FRAGMENT);
        push_number(buffer, now - self.as_of);
        for number in [self.record.len(), self.fragment_len, nth] {
            push_number(buffer, number as u64);
        }
        buffer.extend(self.record[nth * self.fragment_len..].iter().take(self.fragment_len));
        let fits = packet.push(self.place, buffer);
        if fits {
            self.fragments[nth] = Progress::SentAt(now);
        }
        fits
    }

    /// Learns what became of a packet, and returns whether the client has the whole record.
    pub(super) fn settle(&mut self, tick: u32, was_delivered: bool) -> bool {
        let outcome = if was_delivered { Progress::Delivered } else { Progress::Unsent };
        self.fragments
            .iter_mut()
            .filter(|it| **it == Progress::SentAt(tick))
            .for_each(|it| *it = outcome);
        self.fragments.iter().all(|&it| it == Progress::Delivered)
    }
}

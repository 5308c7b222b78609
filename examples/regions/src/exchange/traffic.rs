//! Counting what an exchange costs.

use std::time::Duration;

use super::border::Outgoing;
use super::frame::HEADER;

/// Totals since an exchange was opened.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    /// Ghosts sent.
    pub ghosts: u64,
    /// Residents handed over.
    pub leavers: u64,
    /// Messages sent.
    pub messages: u64,
    /// Their payloads, without NATS's own framing.
    pub bytes: u64,
    /// Letters that took more than one message.
    pub split_letters: u64,
    /// Messages received and dropped, because they had come before or the save includes them.
    pub repeats: u64,
    /// Time in finding, packing and adopting entities.
    pub packing: Duration,
    /// Time in sending, and in waiting for the broker and the slowest neighbour.
    pub waiting: Duration,
}

impl Traffic {
    pub(super) fn count(&mut self, sent: &Outgoing, messages: usize) {
        self.ghosts += sent.ghosts as u64;
        self.leavers += sent.leavers as u64;
        self.messages += messages as u64;
        self.bytes += (sent.parcel.as_bytes().len() + messages * HEADER) as u64;
        self.split_letters += u64::from(messages > 1);
    }
}

//! The events and inputs on their way between the server and one client.

use std::mem;

use crate::replicate::Error;
use crate::replicate::stream::{Inbox, Mailbox};
use crate::replicate::trailer::{Reply, Report};

/// The most bytes of events that can wait for a client. It is dropped past that.
pub(super) const MAX_BACKLOG: usize = 256 << 10;
/// The most unreliable events of a client that wait for a tick.
pub(super) const MAX_LOOSE: usize = 256;

#[derive(Default)]
pub(super) struct Mail {
    pub(super) client: u64,
    /// A serial from when the client connected.
    pub(super) since: u64,
    /// These two are as in a [`Report`].
    line: u32,
    mirror: u32,
    /// The number of that mirror's latest reply.
    replies: u64,
    pub(super) events: Mailbox,
    /// The unreliable events that have come.
    pub(super) loose: Vec<Vec<u8>>,
    inputs: Inbox,
    applied: u64,
    /// Both are since the last packet.
    fewest_waiting: Option<usize>,
    ticks: u32,
}

impl Mail {
    pub(super) fn new(client: u64, since: u64, line: u32) -> Self {
        Self { client, since, line, ..Self::default() }
    }

    /// Whether a mirror has answered, so that there is one to write for.
    pub(super) fn is_open(&self) -> bool {
        self.mirror != 0
    }

    /// Changes nothing if it fails.
    pub(super) fn take(&mut self, reply: &Reply) -> Result<(), Error> {
        if reply.mirror < self.mirror || reply.mirror < self.line {
            return Ok(());
        }
        if reply.mirror > self.mirror {
            Mailbox::default().outbox.check(reply.events.progress)?;
            let mut outbox = mem::take(&mut self.events.outbox);
            outbox.restart();
            *self = Self { mirror: reply.mirror, ..Self::new(self.client, self.since, self.line) };
            self.events.outbox = outbox;
        }
        self.events.outbox.check(reply.events.progress)?;
        self.events.receive(&reply.events);
        self.inputs.receive(reply.inputs);
        if reply.number > self.replies {
            self.replies = reply.number;
            let room = MAX_LOOSE - self.loose.len();
            self.loose.extend(reply.events.loose().take(room).map(<[u8]>::to_vec));
        }
        Ok(())
    }

    /// The input for this tick of the simulation, unless it is late.
    pub(super) fn next_input(&mut self) -> Option<&[u8]> {
        let waiting = self.inputs.len();
        self.fewest_waiting = Some(self.fewest_waiting.map_or(waiting, |it| it.min(waiting)));
        self.ticks = self.ticks.saturating_add(1);
        self.applied += u64::from(waiting > 0);
        self.inputs.pop()
    }

    pub(super) fn report(&mut self, owes_arrivals: bool, longest_walk: Option<f32>) -> Report {
        let Self { line, mirror, applied, .. } = *self;
        let waiting = self.fewest_waiting.take().unwrap_or(0).try_into().unwrap_or(u16::MAX);
        Report {
            line,
            mirror,
            acknowledged: self.events.outbox.acknowledged(),
            inputs: self.inputs.progress(),
            applied,
            waiting,
            stride: mem::take(&mut self.ticks),
            owes_arrivals,
            longest_walk,
        }
    }
}

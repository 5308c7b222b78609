//! Which packets a mirror applies: packets that follow the ones it has, and packets that start it
//! again.

use crate::replicate::wire::{HISTORY, Header, Receipt, Session, Stage};

/// How many servers a mirror remembers having left.
const MAX_LEFT: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    /// The packet follows the packets that were applied.
    Continues,
    /// The packet is for an empty mirror.
    Begins,
    /// The packet is older than the last one, or seems so because its server has started again.
    Late,
    /// The packet builds on packets that this mirror does not have.
    ForAnother,
}

#[derive(Default)]
pub(super) struct Standing {
    pub(super) receipt: Option<Receipt>,
    /// Whether the mirror holds what the receipt says.
    pub(super) is_intact: bool,
    /// The session and the tick of the last packet that was applied.
    last: Option<(Session, u32)>,
    /// Whether the last packet was past the greetings.
    is_joined: bool,
    /// The running sum of the checksums of the session's first packets.
    sums: Vec<u32>,
    /// The epochs of earlier servers, whose packets are late.
    left: Vec<u32>,
}

impl Standing {
    pub(super) fn tick(&self) -> Option<u32> {
        self.last.map(|(_, tick)| tick)
    }

    /// `is_same_world` is `false` after a load or a restore.
    pub(super) fn judge(&self, header: &Header, is_same_world: bool) -> Verdict {
        let &Header { session, tick, ref stage } = header;
        let is_late =
            self.last.is_some_and(|(last, last_tick)| match last.epoch == session.epoch {
                true => tick <= last_tick || session.start < last.start,
                false => self.left.contains(&session.epoch),
            });
        let before =
            self.receipt.filter(|it| it.session == session && self.is_intact && is_same_world);
        match *stage {
            Stage::Greeting { ousts: Some(digest), .. }
                if self.receipt.is_some_and(|it| it.digest() == digest) =>
            {
                Verdict::Begins
            }
            _ if is_late => Verdict::Late,
            // A server that greets again after it has stopped greeting is a new server.
            Stage::Greeting { .. } if before.is_some() && !self.is_joined => Verdict::Continues,
            Stage::Greeting { .. } => Verdict::Begins,
            Stage::Joined { at, proof } => {
                let is_proven = proof.is_none_or(|sum| self.sums.contains(&sum));
                let is_ours = is_proven && before.is_some_and(|it| it.joined == at);
                if is_ours { Verdict::Continues } else { Verdict::ForAnother }
            }
        }
    }

    /// Makes the next acknowledgement tell the server what it needs to start a new session.
    pub(super) fn refuse(&mut self, header: &Header, verdict: Verdict) {
        let &Header { session, tick, ref stage } = header;
        if verdict == Verdict::ForAnother {
            (self.receipt, self.is_intact) = (Some(Receipt::first(session, tick)), false);
        } else if let Some(receipt) = &mut self.receipt
            && (receipt.session != session || matches!(stage, Stage::Greeting { .. }))
        {
            receipt.dropped = Some(session);
        }
    }

    pub(super) fn accept(&mut self, header: &Header, verdict: Verdict, checksum: u32) {
        let &Header { session, tick, ref stage } = header;
        let before = self.receipt.filter(|_| verdict == Verdict::Continues);
        if before.is_none() {
            self.sums.clear();
            self.left.extend(self.last.map(|(last, _)| last.epoch));
            self.left.retain(|&epoch| epoch != session.epoch);
            self.left.drain(..self.left.len().saturating_sub(MAX_LEFT));
        }
        if self.sums.len() <= HISTORY as usize {
            self.sums.push(self.sums.last().map_or(checksum, |sum| sum.wrapping_add(checksum)));
        }
        self.receipt = Some(before.map_or(Receipt::first(session, tick), |it| it.and(tick)));
        (self.is_intact, self.last) = (true, Some((session, tick)));
        self.is_joined = matches!(stage, Stage::Joined { .. });
    }
}

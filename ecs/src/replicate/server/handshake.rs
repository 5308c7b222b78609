//! The server's side of one session: which mirror the packets are for, and whether that mirror
//! still answers.

use crate::replicate::wire::{Fingerprint, Receipt, Session, Stage};

/// How many packets with records a client gets before its first answer: a second's worth at 144 Hz.
const FIRST_PATIENCE: u32 = 144;
/// How many it gets after its latest answer, unless it has been seen to answer more rarely.
const PATIENCE: u32 = 64;
const MAX_PATIENCE: u32 = 1024;
/// The most greetings whose checksums are kept.
const MAX_GREETINGS: usize = 256;

/// Why a session has to start again.
#[derive(Clone, Copy)]
pub(super) struct Restart {
    /// The digest of a mirror that takes this server's packets for late ones.
    pub(super) ousts: Option<u32>,
}

pub(super) struct Handshake {
    pub(super) session: Session,
    /// `None` for a client's first session.
    cause: Option<Restart>,
    /// The newest receipt.
    pub(super) receipt: Option<Receipt>,
    /// The checksum of each greeting, until there is a receipt.
    greetings: Vec<u32>,
    /// The proof for the mirror, and the last tick whose packet lacked it.
    proof: Option<(u32, u32)>,
    /// The packets with records since the receipt. At `patience`, no more records are sent.
    unanswered: u32,
    patience: u32,
}

impl Handshake {
    pub(super) fn new(session: Session, cause: Option<Restart>) -> Self {
        let (receipt, greetings, proof, unanswered) = Default::default();
        Self { session, cause, receipt, greetings, proof, unanswered, patience: FIRST_PATIENCE }
    }

    /// Keeps a receipt if it is the newest of this session. `now` is the latest tick.
    pub(super) fn take(&mut self, receipt: Receipt, now: u32) -> Result<(), Restart> {
        if receipt.session != self.session || receipt.newest > now {
            let is_stuck = receipt.dropped == Some(self.session);
            return if is_stuck { Err(Restart { ousts: Some(receipt.digest()) }) } else { Ok(()) };
        }
        let before = match self.receipt {
            Some(kept) if !receipt.agrees_with(&kept) => return Err(Restart { ousts: None }),
            Some(kept) if kept.newest >= receipt.newest => return Ok(()),
            Some(kept) => kept.newest,
            None => {
                self.join(&receipt, now)?;
                self.session.start
            }
        };
        let patience = (receipt.newest - before).saturating_mul(2).min(MAX_PATIENCE);
        (self.receipt, self.unanswered) = (Some(receipt), 0);
        self.patience = self.patience.max(patience);
        self.proof.take_if(|(_, tick)| *tick < receipt.newest);
        Ok(())
    }

    /// Takes a session's first receipt. An earlier run of this server may have had a session with
    /// the same epoch and start. So the mirror gets a proof, or else a session that starts at
    /// another tick.
    fn join(&mut self, receipt: &Receipt, now: u32) -> Result<(), Restart> {
        let add = |sum: u32, tick: u32| {
            Some(sum.wrapping_add(*self.greetings.get((tick - self.session.start) as usize)?))
        };
        let sum = receipt.all().and_then(|mut ticks| ticks.try_fold(0, add));
        if sum.is_none() && self.cause.is_none() {
            return Err(Restart { ousts: None });
        }
        (self.proof, self.greetings, self.patience) =
            (sum.map(|it| (it, now)), Vec::new(), PATIENCE);
        Ok(())
    }

    pub(super) fn stage(&self, schema: &Fingerprint) -> Stage {
        match self.receipt {
            Some(receipt) => Stage::Joined { at: receipt.joined, proof: self.proof.map(|it| it.0) },
            None => Stage::Greeting { schema: *schema, ousts: self.cause.and_then(|it| it.ousts) },
        }
    }

    /// Whether the mirror has answered, and has taken the proof.
    pub(super) fn is_complete(&self) -> bool {
        self.receipt.is_some() && self.proof.is_none()
    }

    pub(super) fn is_silent(&self) -> bool {
        self.unanswered >= self.patience
    }

    pub(super) fn note_packet(&mut self, checksum: u32, has_records: bool) {
        self.unanswered += u32::from(has_records);
        if self.receipt.is_none() && self.greetings.len() < MAX_GREETINGS {
            self.greetings.push(checksum);
        }
    }
}

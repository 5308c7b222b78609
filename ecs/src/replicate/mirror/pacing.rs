//! The client's two clocks. One draws other entities just far enough in the past for the packets to keep
//! up. The other gives inputs just early enough for the server never to wait.

use std::collections::VecDeque;

use crate::replicate::letter::PARTS_OF_A_TICK;
use crate::replicate::trailer::Report;

/// How many of the latest packets the delay goes by.
const SAMPLES: usize = 128;
/// The most ticks of delay that losses and jitter add, and what is added to be safe.
const MAX_DELAY: f64 = 12.0;
const SAFETY: f64 = 0.25;
/// A moment that is this far behind jumps ahead.
const MAX_ERROR: f64 = 12.0;

/// The part of `elapsed` by which a clock closes a gap: a little for a small gap, and up to half.
fn nudge(gap: f64, elapsed: f64) -> f64 {
    let most = elapsed * (gap.abs() / 6.0).clamp(0.1, 0.5);
    gap.clamp(-most, most)
}

/// It counts in the server's ticks.
#[derive(Default)]
pub(super) struct DrawingClock {
    /// How long it has run.
    now: f64,
    /// The tick that most entities have reached, and that of the latest packet.
    horizon: u32,
    newest: u32,
    /// For each of the latest packets: how far the horizon was ahead of `now` just before it came.
    leads: VecDeque<f64>,
    /// The lead that nearly all of those had.
    safe_lead: Option<f64>,
    moment: Option<f64>,
}

impl DrawingClock {
    pub(super) fn moment(&self) -> Option<f64> {
        self.moment.map(|moment| (moment * PARTS_OF_A_TICK).floor() / PARTS_OF_A_TICK)
    }

    pub(super) fn note_packet(&mut self, tick: u32, horizon: u32) {
        if horizon > self.horizon && self.moment.is_some() {
            self.leads.drain(..self.leads.len().saturating_sub(SAMPLES - 1));
            self.leads.push_back(f64::from(self.horizon) - self.now);
            let (mut least, mut most) = ([f64::INFINITY; 2], f64::NEG_INFINITY);
            for &lead in &self.leads {
                (least, most) =
                    ([least[0].min(lead), least[0].max(lead).min(least[1])], most.max(lead));
            }
            // One outage says nothing about the link.
            self.safe_lead = Some(least[usize::from(self.leads.len() > 8)].max(most - MAX_DELAY));
        }
        (self.newest, self.horizon) = (tick, self.horizon.max(horizon));
    }

    pub(super) fn advance(&mut self, elapsed: f64) {
        self.now += elapsed;
        let first_guess = f64::from(self.horizon) - 1.0;
        let target = self.safe_lead.map_or(first_guess, |lead| self.now + lead) - SAFETY;
        let steered = |moment: f64| match target - moment - elapsed {
            gap if gap > MAX_ERROR => target,
            gap => moment + elapsed + nudge(gap, elapsed),
        };
        // It begins at the latest packet, since nothing has lingered before. After an outage, the leads may
        // all be out of date.
        let earliest = f64::from(self.newest) - 2.0 * MAX_DELAY;
        self.moment = Some(
            self.moment.map_or(f64::INFINITY, steered).clamp(earliest.max(0.0), self.newest.into()),
        );
    }
}

/// How many inputs should wait at the server in the worst tick: the one that it takes, and a spare.
const WAITING: f64 = 2.0;
/// How many reports the input clock gathers before it steers.
const REPORTS: u32 = 32;
/// The most ticks that one frame makes up for.
const MAX_BURST: f64 = 8.0;

/// How many more inputs than usual can be on their way. Each is lag once an outage ends.
const MAX_BACKLOG: f64 = 10.0;
/// The same before any has been applied.
const FIRST_BACKLOG: f64 = 64.0;

/// How many inputs waited at the server in some packets' ticks.
#[derive(Clone, Copy)]
struct Depths {
    reports: u32,
    fewest: u16,
    most: u16,
    starved: u32,
}

impl Depths {
    const NONE: Self = Self { reports: 0, fewest: u16::MAX, most: 0, starved: 0 };

    fn and(self, waiting: u16) -> Self {
        let (fewest, most) = (self.fewest.min(waiting), self.most.max(waiting));
        Self {
            reports: self.reports + 1,
            fewest,
            most,
            starved: self.starved + u32::from(waiting == 0),
        }
    }
}

/// It counts in ticks of the simulation.
pub(super) struct InputClock {
    /// The ticks that are due, and the part of the next that has passed.
    owed: f64,
    /// How far it has yet to gain on the server.
    gap: f64,
    /// Reports count from when this many inputs have been applied, which were given at the new pace.
    counts_from: u64,
    depths: Depths,
    /// The latest reports, as far as all are well above the `usual` most.
    surge: Depths,
    usual: u16,
    /// How many inputs are on their way, there or back, on average.
    in_flight: Option<f64>,
}

impl Default for InputClock {
    fn default() -> Self {
        let (depths, surge) = (Depths::NONE, Depths::NONE);
        Self { owed: WAITING, gap: 0.0, counts_from: 1, depths, surge, usual: 3, in_flight: None }
    }
}

impl InputClock {
    /// How much of the next tick has passed.
    pub(super) fn share(&self) -> f64 {
        self.owed.fract()
    }

    /// `ahead` is how many inputs the report does not have as applied.
    pub(super) fn note_report(
        &mut self,
        &Report { applied, waiting, stride, .. }: &Report,
        ahead: u64,
    ) {
        if applied == 0 || stride == 0 {
            return;
        }
        if waiting > 0 {
            let now = ahead.saturating_sub(waiting.into()) as f64 + f64::from(stride);
            self.in_flight = Some(self.in_flight.map_or(now, |mean| mean + (now - mean) / 16.0));
        }
        if self.gap != 0.0 || applied < self.counts_from {
            return;
        }
        self.depths = self.depths.and(waiting);
        self.surge = if waiting > self.usual.saturating_add(2) {
            self.surge.and(waiting)
        } else {
            Depths::NONE
        };
        let Depths { reports, fewest, most, starved } = self.depths;
        if self.surge.reports == 4 {
            // After a stall many wait, and every one of them is lag.
            self.gap = f64::from(self.usual) - f64::from(self.surge.fewest);
            self.usual += 1;
        } else if reports == REPORTS {
            // A server that had to wait once is a tick later since. Only a slow clock starves it often.
            self.gap =
                WAITING - f64::from(fewest.max(1)) + f64::from(starved.saturating_sub(1).min(4));
            self.usual = (f64::from(most) + self.gap).clamp(WAITING, MAX_BACKLOG) as u16;
        } else {
            return;
        }
        (self.depths, self.surge) = (Depths::NONE, Depths::NONE);
    }

    /// Returns how many ticks are due. Of the inputs that were `given`, so many are `ahead` of the server.
    pub(super) fn advance(&mut self, elapsed: f64, given: u64, ahead: u64) -> u32 {
        let gained = nudge(self.gap, elapsed);
        if gained != 0.0 {
            (self.gap, self.counts_from) = (self.gap - gained, given + 1);
        }
        let owed = (self.owed + elapsed + gained).min(MAX_BURST);
        self.owed = owed.fract();
        let most = self
            .in_flight
            .map_or(FIRST_BACKLOG, |mean| 1.5 * mean + MAX_BACKLOG + f64::from(self.usual));
        owed.min(most - ahead as f64) as u32
    }
}

//! Which cursors a workload gets, and what becomes of those that none claims.

use std::sync::{Arc, Weak};

use super::outline::Fit;
use super::{Claim, Cursors, CursorsAt, Entry, Position, Role, WorkloadId};

/// Unclaimed cursors are kept for this many runs ..
const GRACE_RUNS: u64 = 100;
/// .. and then for as long as no more than this many events wait for one of them ..
const MAX_WAITING_EVENTS: u64 = 1000;
/// .. up to this many runs in all.
const MAX_RUNS: u64 = 10_000;

impl Cursors {
    /// Finds a workload's cursors, and makes them if it is new to this world. `start` gives the
    /// event at which a new reader of a queue begins.
    #[inline]
    pub(crate) fn find(
        &mut self,
        id: &WorkloadId,
        role: Role,
        start: impl Fn(usize) -> u64,
    ) -> CursorsAt {
        if id.outline.cursors.is_empty() {
            return CursorsAt::NONE;
        }
        let observes = role == Role::Observe;
        // Until now nothing said that it was attached in order to observe.
        let attached =
            self.running.iter_mut().find(|it| observes && it.is_owned_by(id) && !it.has_run);
        let attached = attached.map(Entry::release);
        let entries = if observes { &mut self.observing } else { &mut self.running };
        let known = entries.iter().position(|entry| entry.is_owned_by(id));
        let at = known.unwrap_or_else(|| admit(entries, id, role, attached, &start));
        let entry = &mut entries[at];
        (entry.claim, entry.has_run) = (Claim::Held, entry.has_run || role != Role::Attach);
        if !Arc::ptr_eq(&entry.outline, &id.outline) {
            entry.outline = Arc::clone(&id.outline);
        }
        CursorsAt { observes, at }
    }

    /// Counts one run against the unclaimed. `end` gives the number of a queue's next event.
    pub(crate) fn expire_unclaimed(&mut self, end: impl Fn(usize) -> u64) {
        for entry in self.running.iter_mut().filter(|it| it.counts() && !it.is_spoken_for()) {
            let runs = entry.unclaimed_runs() + 1;
            let waiting = entry.readers().map(|(queue, at)| end(queue).saturating_sub(at)).max();
            entry.claim = Claim::Open(runs);
            if runs > MAX_RUNS || runs > GRACE_RUNS && waiting > Some(MAX_WAITING_EVENTS) {
                entry.release();
            }
        }
    }
}

impl Entry {
    /// Makes it count no longer.
    fn release(&mut self) -> Vec<Position> {
        (self.owner, self.claim) = (Weak::new(), Claim::Held);
        std::mem::take(&mut self.positions)
    }
}

/// Makes an entry for a workload that has none, and returns its position.
#[cold]
fn admit(
    entries: &mut Vec<Entry>,
    WorkloadId { outline, identity }: &WorkloadId,
    role: Role,
    attached: Option<Vec<Position>>,
    start: &dyn Fn(usize) -> u64,
) -> usize {
    let fit = |at: usize| {
        let entry: &Entry = &entries[at];
        let fit = entry.outline.fit(outline).filter(|_| entry.counts())?;
        let is_free = match fit {
            Fit::Named => entry.claim != Claim::Held,
            Fit::Exact => !entry.is_spoken_for(),
            Fit::Guess(..) => !entry.has_owner(),
        };
        is_free.then_some((fit, at))
    };
    let best = (0..entries.len()).filter_map(fit).rev().max_by_key(|&(fit, _)| fit);
    let saved = best.map(|(_, at)| (&entries[at], entries[at].outline.pair(outline)));
    let positions = outline.cursors.iter().enumerate().map(|(nth, cursor)| {
        let inherited =
            saved.as_ref().and_then(|(saved, pairs)| Some(saved.positions[pairs[nth]?]));
        let at = cursor.queue.map_or(0, start);
        inherited.unwrap_or(Position { at, missed: if role == Role::Attach { 0 } else { at } })
    });
    let entry = Entry {
        positions: attached.unwrap_or_else(|| positions.collect()),
        outline: Arc::clone(outline),
        owner: Arc::downgrade(identity),
        claim: Claim::Held,
        has_run: false,
    };
    // A guess only copies, since the workload that they belong to may still come.
    let taken = best.filter(|&(fit, _)| fit >= Fit::Exact).map(|(_, at)| at);
    let Some(at) = taken.or_else(|| entries.iter().position(|it| !it.counts())) else {
        entries.push(entry);
        return entries.len() - 1;
    };
    entries[at] = entry;
    at
}

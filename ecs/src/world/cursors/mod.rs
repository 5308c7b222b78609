//! How far each system has read in this world's event queues and tracked columns.
//!
//! A cursor is part of the world's state, and belongs to a system and not to its workload. So the
//! cursor outlives the workload, one workload can serve many worlds, and a queue knows its slowest
//! reader.

mod claim;
mod names;

use std::sync::{Arc, Weak};

pub(crate) use self::names::{CursorName, CursorRequest, CursorType, Outline, WorkloadName};
use crate::macros::reusing_clone;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Position {
    pub(crate) at: u64,
    /// For a reader: how many events before `at` it has missed and has not been told about yet.
    pub(crate) missed: u64,
    pub(crate) loss: Loss,
}

/// Why a reader has missed events.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Loss {
    /// The program has accepted the loss.
    #[default]
    Accepted,
    /// The events were gone before the reader first ran.
    Late,
    /// A save does not know the reader, and the saved readers that might be this one stopped at
    /// different events.
    Unknown,
    /// A save has several readers of this name that match equally well, and they stopped at
    /// different events.
    Ambiguous,
}

/// What a workload is about to do with a world.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Attach,
    Run,
    Observe,
}

/// Which of a world's cursors are a workload's.
#[derive(Clone, Copy)]
pub struct CursorsAt {
    pub(crate) observes: bool,
    binding: usize,
}

impl CursorsAt {
    pub(crate) const NONE: Self = Self { observes: false, binding: usize::MAX };
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ClaimStatus {
    /// The cursor belongs to the system with this [`CursorRequest::identity`].
    Claimed {
        identity: u64,
        /// The [`CursorRequest::values`] of the latest step that claimed the cursor.
        values: u64,
        /// Whether the world has been restored since.
        is_restored: bool,
        has_run: bool,
    },
    /// The cursor came from a file, and no system has claimed it.
    Loaded {
        /// Whether the cursor was also unclaimed in the program that wrote the file.
        was_absent: bool,
        /// Whether a workload has been bound to this world since the load, and has left the cursor
        /// unclaimed.
        is_absent: bool,
    },
    /// Another cursor has replaced this one, which now keeps no events and is not saved.
    Replaced,
}

#[derive(Clone)]
pub(crate) struct Cursor {
    pub(crate) name: Arc<CursorName>,
    /// The workload that claimed the cursor last.
    pub(crate) workload: WorkloadName,
    pub(crate) position: Position,
    pub(crate) status: ClaimStatus,
}

/// The cursors of one workload.
struct WorkloadBinding {
    owner: Weak<()>,
    /// Positions in the list of cursors.
    cursors: Vec<usize>,
    /// `false` if the workload was only attached.
    has_run: bool,
    /// The first of the workload's cursors that may belong to another step.
    first_ambiguous: Option<(usize, Doubt)>,
}

/// Why a cursor may belong to another step of the same function.
#[derive(Clone, Copy)]
pub(crate) enum Doubt {
    /// An earlier workload had the step, with values that may differ.
    Remade,
    /// Only their order matches a file's cursors with such steps.
    SavedTwins,
}

reusing_clone!(WorkloadBinding { owner, cursors, has_run, first_ambiguous });

#[derive(Default)]
pub(crate) struct CursorList {
    cursors: Vec<Cursor>,
    bindings: Vec<WorkloadBinding>,
}

reusing_clone!(CursorList { cursors, bindings });

impl CursorList {
    pub(crate) fn of(cursors: Vec<Cursor>) -> Self {
        Self { cursors, bindings: Vec::new() }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Cursor> {
        self.cursors.iter().filter(|cursor| cursor.status != ClaimStatus::Replaced)
    }

    /// Copies a snapshot's cursors. If the snapshot is of another world, that world's bindings are
    /// dropped.
    pub(crate) fn restore(&mut self, saved: &Self, is_same_world: bool) {
        self.clone_from(saved);
        if !is_same_world {
            self.bindings.clear();
        }
        for cursor in &mut self.cursors {
            if let ClaimStatus::Claimed { is_restored, .. } = &mut cursor.status {
                *is_restored = true;
            }
        }
    }

    /// Whether a workload that still exists has the cursor.
    fn is_in_use(&self, cursor: usize) -> bool {
        self.bindings.iter().any(|it| it.owner.strong_count() > 0 && it.cursors.contains(&cursor))
    }

    /// The next event that the furthest reader of a queue needs.
    pub(crate) fn furthest_reader(&self, queue: usize) -> Option<u64> {
        self.iter()
            .filter(|it| it.name.counts == CursorType::Events(queue))
            .map(|it| it.position.at)
            .max()
    }

    /// The next event that the slowest reader of a queue needs. A reader whose workload is gone
    /// counts until it falls behind `limit`.
    fn slowest_reader(&self, queue: usize, limit: u64) -> u64 {
        let readers = self.cursors.iter().enumerate().filter(|(at, cursor)| {
            cursor.name.counts == CursorType::Events(queue)
                && cursor.status != ClaimStatus::Replaced
                && (cursor.position.at >= limit || self.is_in_use(*at))
        });
        readers.fold(u64::MAX, |slowest, (_, cursor)| slowest.min(cursor.position.at))
    }
}

/// The cursors of a workload, from one of them on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Positions<'w> {
    list: &'w [Cursor],
    ours: &'w [usize],
}

impl Positions<'_> {
    #[inline]
    pub(crate) fn starting_at(self, first: usize) -> Self {
        Self { ours: &self.ours[first..], ..self }
    }
}

impl Iterator for Positions<'_> {
    type Item = Position;

    #[inline]
    fn next(&mut self) -> Option<Position> {
        Some(self.list[*self.ours.split_off_first()?].position)
    }
}

#[derive(Default)]
pub(crate) struct Cursors {
    pub(crate) running: CursorList,
    /// The observers' cursors, which are no part of the world's state.
    observing: CursorList,
}

impl Cursors {
    #[inline]
    pub(crate) fn of(&self, CursorsAt { observes, binding }: CursorsAt) -> Positions<'_> {
        let list = if observes { &self.observing } else { &self.running };
        Positions {
            list: &list.cursors,
            ours: list.bindings.get(binding).map_or(&[], |it| &it.cursors),
        }
    }

    /// The first of a workload's cursors that may belong to another step of the same function.
    #[inline]
    pub(crate) fn first_ambiguous(
        &self,
        CursorsAt { observes, binding }: CursorsAt,
    ) -> Option<(usize, Doubt)> {
        if observes { &self.observing } else { &self.running }
            .bindings
            .get(binding)?
            .first_ambiguous
    }

    #[inline]
    pub(crate) fn position_mut(&mut self, workload: CursorsAt, nth: usize) -> &mut Position {
        let list = if workload.observes { &mut self.observing } else { &mut self.running };
        &mut list.cursors[list.bindings[workload.binding].cursors[nth]].position
    }

    /// The next event that a workload has yet to read, and the next that an observer has.
    pub(super) fn slowest_readers(&self, queue: usize, limit: u64) -> [u64; 2] {
        [&self.running, &self.observing].map(|list| list.slowest_reader(queue, limit))
    }

    /// Follows a restore or a load. Any row may now differ from what an observer saw. `events`
    /// gives the numbers of the events that each queue still has.
    pub(crate) fn rewind_observers(&mut self, events: impl Fn(usize) -> std::ops::Range<u64>) {
        for Cursor { name, position, .. } in &mut self.observing.cursors {
            match name.counts {
                CursorType::Changes => position.at = 0,
                CursorType::Events(queue) => {
                    let at = position.at.clamp(events(queue).start, events(queue).end);
                    (position.missed, position.at) =
                        (position.missed + at.saturating_sub(position.at), at);
                }
                CursorType::Every | CursorType::Local => {}
            }
        }
    }
}

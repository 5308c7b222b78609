//! How far each system has read in this world's event queues and tracked columns.
//!
//! The cursors are the world's state, not the workload's: one workload can serve many worlds, and
//! a queue must know its slowest reader.

use std::ptr;
use std::sync::{Arc, Weak};

use super::{Layout, State};

/// A workload's cursors: for each, the queue that it reads, or `None` for a tracked column. The
/// allocation is also the workload's identity.
pub(crate) type CursorList = Arc<[Option<usize>]>;

struct Visitor {
    list: Weak<[Option<usize>]>,
    values: Vec<u64>,
}

#[derive(Default)]
pub(crate) struct Cursors {
    /// A place is only reused once its workload is gone.
    visitors: Vec<Visitor>,
}

impl Cursors {
    pub(crate) fn of(&self, visitor: usize) -> &[u64] {
        self.visitors.get(visitor).map_or(&[], |visitor| &visitor.values)
    }

    pub(crate) fn set(&mut self, visitor: usize, cursor: usize, value: u64) {
        self.visitors[visitor].values[cursor] = value;
    }

    pub(super) fn slowest_reader(&self, queue: usize) -> u64 {
        let slowest_of = |visitor: &Visitor| {
            let list = visitor.list.upgrade()?;
            let readers =
                list.iter().zip(&visitor.values).filter(|(read, _)| **read == Some(queue));
            readers.map(|(_, &value)| value).min()
        };
        self.visitors.iter().filter_map(slowest_of).min().unwrap_or(u64::MAX)
    }
}

impl<W: Layout> State<W> {
    /// Finds a workload's cursors, and makes them if it is new to this world.
    pub(crate) fn visit(&mut self, list: &CursorList) -> usize {
        if list.is_empty() {
            return usize::MAX;
        }
        let visitors = &mut self.cursors.visitors;
        let is_ours = |visitor: &Visitor| ptr::addr_eq(visitor.list.as_ptr(), Arc::as_ptr(list));
        if let Some(known) = visitors.iter().position(is_ours) {
            return known;
        }
        let start = |queue: usize| (self.registry.queues[queue].queue)(&self.store).first_recent();
        let values = list.iter().map(|queue| queue.map_or(0, start)).collect();
        let visitor = Visitor { list: Arc::downgrade(list), values };
        if let Some(vacant) = visitors.iter().position(|old| old.list.strong_count() == 0) {
            visitors[vacant] = visitor;
            return vacant;
        }
        visitors.push(visitor);
        visitors.len() - 1
    }
}

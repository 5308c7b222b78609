//! The reverse of a link column: who points at each entity.

use std::iter;
use std::sync::OnceLock;

use crate::macros::reusing_clone;
use crate::table::NONE;

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    previous: u32,
    next: u32,
}

/// A ring of children per parent, in the order in which they were linked.
///
/// Everything is keyed by id index, so a remap leaves it alone.
#[derive(Default)]
pub struct LinkIndex {
    first_child: Vec<u32>,
    nodes: Vec<Node>,
    /// The `(parent, child)` pairs that were written since the last settle, sorted by parent. A
    /// shared borrow cannot settle them, so the first reader lists them for all that follow.
    pub(crate) pending: OnceLock<Vec<(u32, u32)>>,
}

reusing_clone!(LinkIndex { first_child, nodes, pending });

impl LinkIndex {
    pub(crate) fn first_child(&self, parent: u32) -> Option<u32> {
        self.first_child.get(parent as usize).copied().filter(|&child| child != NONE)
    }

    pub(crate) fn children(&self, parent: u32) -> impl Iterator<Item = u32> {
        let first = self.first_child(parent);
        iter::successors(first, move |&child| {
            Some(self.nodes[child as usize].next).filter(|&next| Some(next) != first)
        })
    }

    /// Makes `child`, which has no parent, the last child of `parent`.
    pub(crate) fn attach(&mut self, child: u32, parent: u32) {
        let orphan = Node { parent: NONE, previous: child, next: child };
        self.nodes.resize(self.nodes.len().max(child as usize + 1), orphan);
        self.first_child.resize(self.first_child.len().max(parent as usize + 1), NONE);
        self.nodes[child as usize] = Node { parent, ..orphan };
        let Some(next) = self.first_child(parent) else {
            self.first_child[parent as usize] = child;
            return;
        };
        let previous = self.nodes[next as usize].previous;
        self.join(previous, child);
        self.join(child, next);
    }

    pub(crate) fn detach(&mut self, child: u32) {
        let Some(node) = self.nodes.get_mut(child as usize).filter(|node| node.parent != NONE)
        else {
            return;
        };
        let Node { parent, previous, next } = *node;
        node.parent = NONE;
        self.join(previous, next);
        let first = &mut self.first_child[parent as usize];
        if *first == child {
            *first = if next == child { NONE } else { next };
        }
    }

    /// Makes `child` the last of its siblings, if it has a parent.
    #[cfg(feature = "persist")]
    pub(crate) fn move_last(&mut self, child: u32) {
        if let Some(&Node { parent, .. }) =
            self.nodes.get(child as usize).filter(|it| it.parent != NONE)
        {
            self.detach(child);
            self.attach(child, parent);
        }
    }

    fn join(&mut self, previous: u32, next: u32) {
        self.nodes[previous as usize].next = next;
        self.nodes[next as usize].previous = previous;
    }

    pub(crate) fn bytes(&self) -> usize {
        self.first_child.capacity() * size_of::<u32>() + self.nodes.capacity() * size_of::<Node>()
    }
}

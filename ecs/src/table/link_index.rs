//! The reverse of a link column: who points at each entity.

use std::sync::OnceLock;
use std::{iter, mem};

use crate::macros::reusing_clone;
use crate::storage::Pages;

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    previous: u32,
    next: u32,
}

/// A ring of children per parent, in the order in which they were linked.
///
/// Entities are keyed by id index, and a parent's index is packed with its member. So a remap does
/// not change the rings. They are paged, so that their memory follows the number of links and not
/// the highest id.
#[derive(Default)]
pub struct LinkIndex {
    first_child: Pages<u32>,
    nodes: Pages<Node>,
    /// The `(parent, child)` pairs that were written since the last settle, sorted by parent. A
    /// shared borrow cannot settle them, so the first reader makes this list and later readers
    /// reuse it.
    pub(crate) pending: OnceLock<Vec<(u32, u32)>>,
}

reusing_clone!(LinkIndex { first_child, nodes, pending });

impl LinkIndex {
    pub(crate) fn first_child(&self, parent: u32) -> Option<u32> {
        self.first_child.as_ref().get(parent as usize).copied()
    }

    pub(crate) fn parent(&self, child: u32) -> Option<u32> {
        self.node(child).map(|node| node.parent)
    }

    fn node(&self, child: u32) -> Option<Node> {
        self.nodes.as_ref().get(child as usize).copied()
    }

    fn node_mut(&mut self, child: u32) -> &mut Node {
        self.nodes.get_mut(child as usize).expect("a sibling has a node")
    }

    pub(crate) fn children(&self, parent: u32) -> impl Iterator<Item = u32> {
        let first = self.first_child(parent);
        iter::successors(first, move |&child| {
            Some(self.node(child)?.next).filter(|&next| Some(next) != first)
        })
    }

    /// Makes `child`, which has no parent, the last child of `parent`.
    pub(crate) fn attach(&mut self, child: u32, parent: u32) {
        let Some(next) = self.first_child(parent) else {
            self.first_child.put(parent as usize, child);
            return self.nodes.put(child as usize, Node { parent, previous: child, next: child });
        };
        let previous = mem::replace(&mut self.node_mut(next).previous, child);
        self.node_mut(previous).next = child;
        self.nodes.put(child as usize, Node { parent, previous, next });
    }

    pub(crate) fn detach(&mut self, child: u32) {
        let Some(Node { parent, previous, next }) = self.nodes.take(child as usize) else { return };
        if next == child {
            self.first_child.take(parent as usize);
            return;
        }
        self.node_mut(previous).next = next;
        self.node_mut(next).previous = previous;
        if let Some(first) = self.first_child.get_mut(parent as usize).filter(|it| **it == child) {
            *first = next;
        }
    }

    /// Makes `child` the last of its siblings, if it has a parent.
    pub(crate) fn move_last(&mut self, child: u32) {
        if let Some(Node { parent, .. }) = self.node(child) {
            self.detach(child);
            self.attach(child, parent);
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.first_child.shrink_to_fit();
        self.nodes.shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        self.first_child.bytes() + self.nodes.bytes()
    }
}

//! The contenders. Of these, slab and slotmap move their values when they grow.

use ecs::{Book, BookHandle};
use slab::Slab;
use slotmap::{DefaultKey, SlotMap};

use super::Value;

pub trait Container: Default + 'static {
    type Key: Copy;

    fn insert(&mut self, value: Value) -> Self::Key;
    fn remove(&mut self, key: Self::Key) -> Value;
    /// Of the first word of every value.
    fn sum(&self) -> u64;
}

macro_rules! library {
    ($($container:ty: $key:ty, $remove:ident, |$all:ident| $values:expr;)*) => {$(
        impl Container for $container {
            type Key = $key;

            fn insert(&mut self, value: Value) -> $key {
                self.insert(value)
            }

            fn remove(&mut self, key: $key) -> Value {
                self.$remove(key).expect("it is there")
            }

            fn sum(&self) -> u64 {
                let $all = self;
                $values.map(|value: &Value| value[0]).sum()
            }
        }
    )*};
}

library! {
    Book<Value>: BookHandle, remove, |book| book.iter();
    Slab<Value>: usize, try_remove, |slab| slab.iter().map(|entry| entry.1);
    SlotMap<DefaultKey, Value>: DefaultKey, remove, |map| map.values();
}

/// A `Vec<Box<T>>` without holes, and a table from keys to its places.
#[derive(Default)]
pub struct Boxes {
    #[expect(clippy::vec_box, reason = "the boxes are what keeps the addresses")]
    boxes: Vec<Box<Value>>,
    keys: Vec<usize>,
    places: Slab<usize>,
}

impl Container for Boxes {
    type Key = usize;

    fn insert(&mut self, value: Value) -> usize {
        let key = self.places.insert(self.boxes.len());
        self.boxes.push(Box::new(value));
        self.keys.push(key);
        key
    }

    fn remove(&mut self, key: usize) -> Value {
        let place = self.places.remove(key);
        self.keys.swap_remove(place);
        if let Some(&moved) = self.keys.get(place) {
            self.places[moved] = place;
        }
        *self.boxes.swap_remove(place)
    }

    fn sum(&self) -> u64 {
        self.boxes.iter().map(|value| value[0]).sum()
    }
}

const PAGE: usize = 256;
const END: u16 = PAGE as u16;

/// Pages whose live and free nodes are each chained in address order, where a book has bits.
/// To its advantage, it takes any page with room and has no generations.
#[derive(Default)]
pub struct Chained {
    pages: Vec<ChainedPage>,
    with_room: Vec<usize>,
}

struct ChainedPage {
    nodes: Box<[Node; PAGE]>,
    /// The first free node, then the first live one.
    heads: [u16; 2],
}

struct Node {
    value: Value,
    next: u16,
    is_live: bool,
}

impl ChainedPage {
    /// The link that leads to `place`, or would, in the chain of the live or of the free.
    fn link_to(&mut self, place: usize, is_live: bool) -> &mut u16 {
        match self.nodes[..place].iter_mut().rfind(|node| node.is_live == is_live) {
            Some(before) => &mut before.next,
            None => &mut self.heads[usize::from(is_live)],
        }
    }

    /// Moves a node to the other chain.
    fn flip(&mut self, place: usize) {
        let Node { next, is_live, .. } = self.nodes[place];
        *self.link_to(place, is_live) = next;
        self.nodes[place].next = std::mem::replace(self.link_to(place, !is_live), place as u16);
        self.nodes[place].is_live = !is_live;
    }
}

impl Container for Chained {
    type Key = usize;

    fn insert(&mut self, value: Value) -> usize {
        if self.with_room.is_empty() {
            let nodes =
                std::array::from_fn(|i| Node { value: [0; 4], next: i as u16 + 1, is_live: false });
            self.with_room.push(self.pages.len());
            self.pages.push(ChainedPage { nodes: Box::new(nodes), heads: [0, END] });
        }
        let number = self.with_room[self.with_room.len() - 1];
        let page = &mut self.pages[number];
        let place = usize::from(page.heads[0]);
        // The lowest free node heads its chain and follows only live ones, so nothing is searched.
        page.heads[0] = page.nodes[place].next;
        let next = std::mem::replace(page.link_to(place, true), place as u16);
        page.nodes[place] = Node { value, next, is_live: true };
        if page.heads[0] == END {
            self.with_room.pop();
        }
        number * PAGE + place
    }

    fn remove(&mut self, key: usize) -> Value {
        let page = &mut self.pages[key / PAGE];
        if page.heads[0] == END {
            self.with_room.push(key / PAGE);
        }
        page.flip(key % PAGE);
        page.nodes[key % PAGE].value
    }

    fn sum(&self) -> u64 {
        let mut sum = 0;
        for page in &self.pages {
            let mut place = page.heads[1];
            while let Some(node) = page.nodes.get(usize::from(place)) {
                sum += node.value[0];
                place = node.next;
            }
        }
        sum
    }
}

//! What a `Scratch` can hold.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, VecDeque};

/// A buffer that a [`Scratch`](crate::Scratch) can hold. The collections of `std`, the library's own buffers and
/// tuples of those have it. For a struct of your own, clear each field.
#[diagnostic::on_unimplemented(
    message = "a `Scratch` cannot hold `{Self}`",
    label = "it is emptied before each use, so it holds only buffers",
    note = "keep state in a resource or a column, or implement `ecs::Clear` for a buffer of your own"
)]
pub trait Clear: Default {
    /// Makes it act as a new one would, and keeps its memory.
    fn clear(&mut self);
}

macro_rules! collections {
    ($([$($params:tt)*] $name:ty;)*) => {$(
        impl<$($params)*> Clear for $name {
            #[inline]
            fn clear(&mut self) {
                <$name>::clear(self);
            }
        }
    )*};
}

collections! {
    [] String;
    [T] Vec<T>;
    [T] VecDeque<T>;
    [T: Ord] BinaryHeap<T>;
    [T] BTreeSet<T>;
    [K, V] BTreeMap<K, V>;
    [T, S: Default] HashSet<T, S>;
    [K, V, S: Default] HashMap<K, V, S>;
}

macro_rules! tuple {
    ($($part:ident $i:tt)*) => {
        impl<$($part: Clear),*> Clear for ($($part,)*)
        where
            Self: Default,
        {
            #[inline]
            fn clear(&mut self) {
                $(self.$i.clear();)*
            }
        }
    };
}

crate::macros::for_tuples!(tuple);

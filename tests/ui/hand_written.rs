use std::marker::PhantomPinned;

use ecs::__private::{Kind, Pinned, Plain};
use ecs::prelude::*;
use ecs::{Movable, Stable};

#[derive(Archetype)]
struct Boat;

subscription! {
    struct Moored { #[ecs(stable)] anchor: PhantomPinned }
}

// Each would put values into a storage that is not made for them.
impl Subscription for Boat { type Listed = Self; type Path = (); }
impl Archetype for Moored {}

// `set(true)` would make a member that has no payload.
impl Tag for Moored {}

// Each would move a pinned value.
impl Movable for Moored {
    fn unpack(taken: Stable<PhantomPinned>) -> Self {
        Self { anchor: taken.into_inner() }
    }
}

fn unpin(taken: &mut <Pinned<PhantomPinned, false> as Kind>::Taken) {
    taken.as_pin_mut();
}

// The hidden traits give no way into a column's storage.
fn raw_access(column: &mut ecs::__private::Column<Plain<u8>, ecs::__private::Paged>) {
    column.put(0, 0, &[]);
}

fn main() {}

use std::cell::Cell;
use std::rc::Rc;

use ecs::prelude::*;

#[derive(Archetype)]
struct Cat {
    naps: Cell<u8>,
    owner: Rc<u8>,
}

fn loops(read: query!(Cat { naps }), mut written: query!(Cat { mut owner })) {
    read.par_for_each(|_| {});
    written.par_for_each(|_| {});
}

fn main() {}

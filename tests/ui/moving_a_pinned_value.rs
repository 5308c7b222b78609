use std::marker::PhantomPinned;

use ecs::prelude::*;

#[derive(Default)]
struct Anchor(PhantomPinned);

#[derive(Archetype)]
struct Boat {
    #[ecs(stable)]
    anchor: Anchor,
}

subscription! {
    struct Moored { #[ecs(stable)] anchor: Anchor }
}

// This says nothing about the field, so it must not help.
impl Unpin for Moored {}

world! { struct Sea { archetypes: [Boat(Moored)] } }

#[system]
fn through_a_query(mut boats: query!(Boat { mut anchor })) {
    boats.for_each(|mut anchor| drop(std::mem::take(&mut *anchor)));
}

#[system]
fn through_an_entry(mut boats: query!(Boat, entry Moored)) {
    boats.for_each(|mut moored| drop(moored.remove()));
}

fn by_unsubscribing(sea: &mut Sea, id: Id<Boat>) {
    sea.unsubscribe::<Moored>(id);
}

fn out_of_a_book(book: &mut ecs::Book<Anchor>, handle: ecs::BookHandle) {
    book.remove(handle);
}

fn main() {}

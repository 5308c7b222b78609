#[path = "support/sim.rs"]
mod sim;

use ecs::{Book, BookHandle, Entry, Mut, StableMut};
use sim::*;

// With a shorter lifetime, a reference that dies early could be written where a longer one is read.
fn shorten_a_book<'a, 'b>(book: &'b mut Book<&'static str>) -> &'b mut Book<&'a str> {
    book
}

fn shorten_a_tracked_value<'q, 'a>(value: Mut<'q, &'static str>) -> Mut<'q, &'a str> {
    value
}

fn shorten_a_stable_value<'q, 'a>(value: StableMut<'q, &'static str>) -> StableMut<'q, &'a str> {
    value
}

fn lengthen_a_slot<'a>(slot: Slot<'a, Creature>) -> Slot<'static, Creature> {
    slot
}

fn a_book_that_outlives_what_its_values_borrow() {
    let mut book = Book::<&String>::new();
    let text = String::new();
    book.insert(&text);
}

fn a_value_after_its_removal(book: &mut Book<String>, handle: BookHandle) -> usize {
    let text = book.get(handle).unwrap();
    book.discard(handle);
    text.len()
}

fn one_row_twice(mut all: query!(Creature { mut pos }), id: Id<Creature>) {
    let (first, second) = (all.get_mut(id), all.get_mut(id));
    drop((first, second));
}

fn an_item_out_of_its_loop(mut all: query!(Creature, entry Hungry)) {
    let mut kept = Vec::new();
    all.for_each(|hungry| kept.push(hungry));
}

fn a_payload_after_its_removal(mut asleep: Entry<Asleep>) -> u64 {
    let wake_at = asleep.get().unwrap().wake_at;
    asleep.remove();
    *wake_at
}

fn a_row_after_it_has_moved(sim: &mut Sim, id: Id<Creature>) -> f32 {
    let pos = sim.get(id).unwrap().pos;
    sim.compact::<Creature>();
    *pos
}

fn main() {}

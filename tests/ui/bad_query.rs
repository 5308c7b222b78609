#[path = "support/sim.rs"]
mod sim;

use sim::*;

type Empty<'w> = query!('w,);
type Twice<'w> = query!('w, Creature { pos, mut pos });
type Borrowed<'w> = query!('w, Creature { &mut pos });
type Bare<'w> = query!('w, Creature { pos }, Hungry);
type Columns<'w> = query!('w, Creature, with Asleep { wake_at });
type Contradiction<'w> = query!('w, Creature, with Hungry, without Hungry);
type EntryAndPayload<'w> = query!('w, Creature, entry Asleep, Asleep { wake_at });
type SlotOfSeveral<'w> = query!('w, Creature | Rock { @slot });
type Wide<'w> = query!('w, Creature { a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q });

#[system]
fn untyped<E>(_all: query!(E { mut energy })) {}

fn main() {}

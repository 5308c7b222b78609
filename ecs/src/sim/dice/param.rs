//! Dice as a system parameter.

use xxhash_rust::xxh3::xxh3_64;

use super::Dice;
use crate::HasResource;
use crate::access::{Access, Accesses, Mode, Part};
use crate::label::{TypeLabel, without_paths};
use crate::sim::Clock;
use crate::system::{Param, ParamIn};
use crate::world::{Commit, Lender, Phase, State};

#[derive(Default)]
pub struct Kept {
    system: Option<u64>,
    next: Option<Dice>,
}

/// Turns `game::herd::graze<game::Sheep>` into `herd::graze<Sheep>`. A crate may be renamed, and a
/// library may keep a type in another module on another platform.
fn portable_name(function: &str) -> String {
    let (path, arguments) = function.split_at(function.find('<').unwrap_or(function.len()));
    path.split_once("::").map_or(path, |it| it.1).to_owned() + &without_paths(arguments)
}

impl Param for Dice {
    type Item<'w> = Self;
    type Kept = Kept;

    const ACCESSES: &'static Accesses = &Accesses::All(&[
        &Accesses::One(Access::new(Mode::Read, Part::Resource, TypeLabel::of::<Clock>())),
        &Accesses::One(Access::new(Mode::Deferred, Part::Rolls, TypeLabel::of::<Clock>())),
    ]);
}

impl<W: HasResource<Clock>, C> ParamIn<W, C> for Dice {
    fn lend<'w>(kept: &'w mut Kept, _: &'w C, _: &mut Lender<'_, 'w, W>) -> Self {
        kept.next.take().expect("the system was prepared")
    }

    fn commit(kept: &mut Kept, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Prepare {
            let system = *kept
                .system
                .get_or_insert_with(|| xxh3_64(portable_name(commit.system).as_bytes()));
            let clock = W::stored_mut(&mut state.store);
            kept.next =
                Some(Self::new(clock.seed()).of([system, clock.tick(), clock.count_run(system)]));
        }
    }
}

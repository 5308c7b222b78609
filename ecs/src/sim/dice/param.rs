//! Dice as a system parameter.

use super::Dice;
use crate::HasResource;
use crate::names::access::{Access, Accesses, Mode, Part};
use crate::names::label::TypeLabel;
use crate::sim::Clock;
use crate::system::{Param, ParamIn};
use crate::world::{Commit, Lender, Phase, State, Stream};

impl Param for Dice {
    type Item<'w> = Self;
    type Kept = Option<Self>;

    const ACCESSES: &'static Accesses = &Accesses::All(&[
        &Accesses::One(Access::new(Mode::Read, Part::Resource, TypeLabel::of::<Clock>())),
        &Accesses::One(Access::new(Mode::Deferred, Part::Rolls, TypeLabel::of::<Clock>())),
    ]);
}

impl<W: HasResource<Clock>, C> ParamIn<W, C> for Dice {
    fn lend<'w>(next: &'w mut Option<Self>, _: &'w C, _: &mut Lender<'_, 'w, W>) -> Self {
        next.take().expect("the system was prepared")
    }

    fn commit(next: &mut Option<Self>, state: &mut State<W>, commit: &mut Commit) {
        if commit.phase != Phase::Prepare {
            return;
        }
        let (stream, clock) = (
            commit.stream.expect("the planner has seen the dice"),
            W::stored_mut(&mut state.store),
        );
        match clock.count_run(stream) {
            Some(run) => *next = Some(Self::new(clock.seed()).of([stream.name, clock.tick(), run])),
            None => state.scratch.complaint = Some(Stream::SHARED.to_owned()),
        }
    }
}

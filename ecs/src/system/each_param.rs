//! The parameters that a system for one entity can take beside its entity.

use super::param::Kept;
use super::{Param, ParamIn, Prerequisite};
use crate::names::access::Accesses;
use crate::query::{EntityKey, InSystem, Lend, Query, Source};
use crate::world::{Commit, Layout, Lender, State};

/// A parameter that is borrowed once for a run, and then made anew for each entity, on any thread.
#[diagnostic::on_unimplemented(
    message = "a system for one entity cannot take `{Self}`",
    label = "it runs for many entities at once, on several threads",
    note = "beside its `each!` it takes what only reads, `Dice`, `Total`, `Scratch`, `Spawner`, `Despawner` and \
            `EventWriter`; for anything else, loop over a `query!`"
)]
#[doc(hidden)]
pub trait EachParam<W: Layout, C>: ParamIn<W, C> {
    /// What all threads share.
    type Lent<'w>;
    /// What the entities of one chunk of rows share.
    type Lane: Default + Send + 'static;
    /// Whether it tells an entity what earlier ones did, so that they must take their turns in order.
    const ANSWERS: bool = false;
    /// Whether `for_entity` reads its key.
    const IS_KEYED: bool = false;
    /// Whether a lane holds nothing but small sums.
    const ONLY_ADDS: bool = size_of::<Self::Lane>() == 0;

    /// With `in_order` there is one lane, which takes every entity in turn.
    fn lend_to_all<'w>(
        kept: &'w mut Self::Kept,
        config: &'w C,
        lender: &mut Lender<'_, 'w, W>,
        in_order: bool,
    ) -> Self::Lent<'w>;

    fn for_entity<'w: 'r, 'r>(
        lent: &'r Self::Lent<'w>,
        lane: &'r mut Self::Lane,
        key: EntityKey,
    ) -> Self::Item<'r>;

    /// Moves a lane's effects to where the commit finds them. The lanes come in slot order. After a
    /// panic it is called again, and must carry on.
    #[inline(always)]
    fn gather(_lent: &mut Self::Lent<'_>, _lane: &mut Self::Lane) {}
}

/// Inside `impl EachParam`, for a parameter that only reads. The closure copies it.
macro_rules! shared {
    (|$lent:ident| $copy:expr) => {
        type Lent<'w> = Self::Item<'w>;
        type Lane = ();

        #[inline]
        fn lend_to_all<'w>(
            kept: &'w mut Self::Kept,
            config: &'w C,
            lender: &mut $crate::world::Lender<'_, 'w, W>,
            _: bool,
        ) -> Self::Item<'w> {
            Self::lend(kept, config, lender)
        }

        #[inline(always)]
        fn for_entity<'w: 'r, 'r>(
            $lent: &'r Self::Lent<'w>,
            (): &'r mut (),
            _: $crate::query::EntityKey,
        ) -> Self::Item<'r> {
            $copy
        }
    };
}

pub(crate) use shared;

impl<W: Layout, C, S: Source<Shared = S> + Lend<W, InSystem>> EachParam<W, C>
    for Query<'_, S, false>
{
    shared!(|query| Query { view: S::share(&query.view), dying: query.dying, memo: query.memo });
}

/// A spawner or a despawner whose answers `#[system]` has seen to go unused.
#[doc(hidden)]
pub struct Unanswered<P>(pub P);

impl<P: Param> Param for Unanswered<P> {
    type Item<'w> = Unanswered<P::Item<'w>>;
    type Kept = P::Kept;
    const ACCESSES: &'static Accesses = P::ACCESSES;
}

impl<W: Layout, C, P: ParamIn<W, C>> ParamIn<W, C> for Unanswered<P> {
    fn lend<'w>(
        kept: &'w mut P::Kept,
        config: &'w C,
        lender: &mut Lender<'_, 'w, W>,
    ) -> Self::Item<'w> {
        Unanswered(P::lend(kept, config, lender))
    }

    #[inline(always)]
    fn commit(kept: &mut P::Kept, state: &mut State<W>, commit: &mut Commit) {
        P::commit(kept, state, commit);
    }

    fn prerequisites(list: &mut Vec<Prerequisite<W>>) {
        P::prerequisites(list);
    }
}

impl<W: Layout, C, P: EachParam<W, C>> EachParam<W, C> for Unanswered<P> {
    type Lent<'w> = P::Lent<'w>;
    type Lane = P::Lane;

    #[inline]
    fn lend_to_all<'w>(
        kept: &'w mut P::Kept,
        config: &'w C,
        lender: &mut Lender<'_, 'w, W>,
        in_order: bool,
    ) -> P::Lent<'w> {
        P::lend_to_all(kept, config, lender, in_order)
    }

    #[inline(always)]
    fn for_entity<'w: 'r, 'r>(
        lent: &'r Self::Lent<'w>,
        lane: &'r mut P::Lane,
        key: EntityKey,
    ) -> Self::Item<'r> {
        Unanswered(P::for_entity(lent, lane, key))
    }

    #[inline]
    fn gather(lent: &mut Self::Lent<'_>, lane: &mut P::Lane) {
        P::gather(lent, lane);
    }
}

macro_rules! tuple {
    ($($part:ident $i:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<W: Layout, C, $($part: EachParam<W, C>),*> EachParam<W, C> for ($($part,)*) {
            type Lent<'w> = ($($part::Lent<'w>,)*);
            type Lane = Kept<($($part::Lane,)*)>;
            const ANSWERS: bool = false $(|| $part::ANSWERS)*;
            const IS_KEYED: bool = false $(|| $part::IS_KEYED)*;
            const ONLY_ADDS: bool = true $(&& $part::ONLY_ADDS)*;

            #[inline]
            fn lend_to_all<'w>(
                Kept(kept): &'w mut Self::Kept,
                config: &'w C,
                lender: &mut Lender<'_, 'w, W>,
                in_order: bool,
            ) -> Self::Lent<'w> {
                ($($part::lend_to_all(&mut kept.$i, config, lender, in_order),)*)
            }

            #[inline(always)]
            fn for_entity<'w: 'r, 'r>(
                lent: &'r Self::Lent<'w>,
                Kept(lane): &'r mut Self::Lane,
                key: EntityKey,
            ) -> Self::Item<'r> {
                ($($part::for_entity(&lent.$i, &mut lane.$i, key),)*)
            }

            #[inline]
            fn gather(lent: &mut Self::Lent<'_>, Kept(lane): &mut Self::Lane) {
                $($part::gather(&mut lent.$i, &mut lane.$i);)*
            }
        }
    };
}

tuple!();
crate::macros::for_tuples!(tuple);

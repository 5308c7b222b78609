//! The terms `with`, `without` and `changed`.

use std::marker::PhantomData;

use super::columns::column_access;
use super::fetch::{copied_view, simple_term};
use super::{Commit, Fetch, Lend, Lending, Peek, Phase};
use crate::access::{Access, Accesses, Mode, Part};
use crate::bits::{LINE, SlotSet};
use crate::table::{History, SubscriptionTable};
use crate::world::{ColumnIn, Layout, State, TrackedColumn};
use crate::{Archetype, HasSubscription, Subscription};

/// Declares a term that reads the members of `S` under `A`. The block completes its `Fetch`.
macro_rules! membership_term {
    ($name:ident, $filter:expr, { $($fetch:tt)* }) => {
        #[doc(hidden)]
        pub struct $name<A, S>(PhantomData<fn() -> (A, S)>);

        impl<A: Archetype, S: Subscription> Fetch for $name<A, S> {
            copied_view!(&'w SlotSet);
            const ACCESSES: &'static Accesses =
                &Accesses::One(Access { filter: $filter, ..Access::members(Mode::Read, A::LABEL, S::LABEL) });
            $($fetch)*
        }

        simple_term!(<A: Archetype, S: Subscription> $name<A, S>);

        impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> Peek<W> for $name<A, S> {
            #[inline(always)]
            fn peek(state: &State<W>) -> &SlotSet {
                &W::subscription(&state.store).members.set
            }
        }

        impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> Lend<W> for $name<A, S> {
            #[inline(always)]
            fn lend<'w>(loans: &mut W::Loans<'w>, _: &mut Lending<'w>) -> &'w SlotSet {
                &W::subscription_loan(loans).parts(SubscriptionTable::lend).members.share().set
            }
        }
    };
}

/// Inside `impl Fetch`: the term rules out rows and yields nothing.
macro_rules! filter {
    () => {
        type Item<'w, 'q> = ();
        const FILTERS: bool = true;

        #[inline(always)]
        fn item<'w, 'q>(_: &mut Self::View<'w, 'q>, _: usize) -> Self::Item<'w, 'q> {}
    };
}

membership_term!(With, Some(true), {
    filter!();

    #[inline(always)]
    fn summary(members: &&SlotSet, block: usize) -> u64 {
        members.summary(block)
    }

    #[inline(always)]
    fn narrow(members: &&SlotSet, first_word: usize, words: &mut [u64; LINE]) {
        words.iter_mut().zip(members.line(first_word)).for_each(|(word, ours)| *word &= ours);
    }

    #[inline(always)]
    fn word(members: &&SlotSet, word: usize) -> u64 {
        members.word(word)
    }
});

membership_term!(Without, Some(false), {
    filter!();

    #[inline(always)]
    fn word(members: &&SlotSet, word: usize) -> u64 {
        !members.word(word)
    }
});

// The test inside `maybe Asleep { .. }`, which rules out none of the query's rows.
membership_term!(Where, None, {
    filter!();

    #[inline(always)]
    fn word(members: &&SlotSet, word: usize) -> u64 {
        members.word(word)
    }
});

// `maybe Hungry`, without columns.
membership_term!(Has, None, {
    type Item<'w, 'q> = bool;

    #[inline(always)]
    fn item<'w, 'q>(members: &mut Self::View<'w, 'q>, slot: usize) -> Self::Item<'w, 'q> {
        members.contains(slot)
    }
});

#[doc(hidden)]
pub struct Changed<F>(PhantomData<F>);

impl<F: TrackedColumn> Fetch for Changed<F> {
    // With the latest tick that the system has seen.
    copied_view!((&'w History, u64));
    filter!();
    const ACCESSES: &'static Accesses =
        &Accesses::One(column_access::<F>(Mode::Read, Part::Notes).with_cursor());

    #[inline(always)]
    fn summary(&(history, seen): &(&History, u64), block: usize) -> u64 {
        history.words_after(block, seen)
    }

    #[inline(always)]
    fn word(&(history, seen): &(&History, u64), word: usize) -> u64 {
        history.rows_after(word, seen)
    }
}

simple_term!(<F: TrackedColumn> Changed<F>);

impl<W: Layout, F: TrackedColumn + ColumnIn<W>> Lend<W> for Changed<F> {
    fn lend<'w>(loans: &mut W::Loans<'w>, lending: &mut Lending<'w>) -> Self::View<'w, 'w> {
        (&F::loan(loans).notes.history, lending.next_cursor())
    }

    fn commit(state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Cursors {
            commit.save_cursor(state, F::column(&state.store).notes().history.clock);
        }
    }
}

//! The sets of an enum of states, as a tree of types. A plain subscription is a tree of one.

use std::marker::PhantomData;

use crate::runtime::unwind::HeldPanic;
use crate::storage::LazyLoan;
use crate::table::Fields;
use crate::{Entry, Subscription};

/// What `world!` lists under an archetype: a subscription, or an enum of states.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a subscription",
    label = "declare this type inside `subscription! {{ .. }}`"
)]
pub trait Listed: Sized + 'static {
    #[doc(hidden)]
    type Sets: Sets;
    /// Selects the term that an `entry` of this type expands to.
    #[doc(hidden)]
    type Form;

    /// For an enum: the key that its states have as their `STATE_OF`.
    #[doc(hidden)]
    const KEY: Option<u64> = None;
    #[doc(hidden)]
    const IS_STATE: bool = false;

    #[doc(hidden)]
    fn into_choice(self) -> <Self::Sets as Sets>::Choice;
}

#[diagnostic::do_not_recommend]
impl<S: Subscription> Listed for S {
    type Sets = Set<S>;
    type Form = ();

    const IS_STATE: bool = S::STATE_OF.is_some();

    #[inline(always)]
    fn into_choice(self) -> S {
        self
    }
}

/// An enum of exclusive states. See [`subscription!`](crate::subscription).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an enum of states",
    label = "declare it as an `enum` inside `subscription! {{ .. }}`"
)]
pub trait States: Listed {}

#[doc(hidden)]
pub type SetsOf<L> = <L as Listed>::Sets;

/// A leaf of [`Sets`].
#[doc(hidden)]
pub struct Set<S>(PhantomData<fn() -> S>);

/// The value of one of the sets in a pair.
#[doc(hidden)]
pub enum Choice<L, R> {
    Left(L),
    Right(R),
}

/// A tree of pairs with a [`Set`] for each subscription.
#[doc(hidden)]
pub trait Sets: 'static {
    type Choice;
    type Columns: Default + 'static;
    type Loans<'w>;
    type Entries<'q>;
    /// Whether a row is in each set.
    type Flags;

    const LEN: usize;
    const WATCHED: bool;

    fn lend(columns: &mut Self::Columns) -> Self::Loans<'_>;
    fn any(flags: Self::Flags) -> bool;
    /// Takes the row out of all sets, and returns whether it was in one.
    fn leave(entries: &mut Self::Entries<'_>) -> bool;
    /// Puts the row into the chosen set, and takes it out of all the others.
    fn enter(entries: &mut Self::Entries<'_>, choice: Self::Choice, panic: &mut HeldPanic);
}

impl<S: Subscription> Sets for Set<S> {
    type Choice = S;
    type Columns = S::Columns;
    type Loans<'w> = LazyLoan<'w, S::Columns, S::Loans<'w>>;
    type Entries<'q> = Entry<'q, S>;
    type Flags = bool;

    const LEN: usize = 1;
    const WATCHED: bool = S::Fields::WATCHED;

    #[inline(always)]
    fn lend(columns: &mut S::Columns) -> Self::Loans<'_> {
        LazyLoan::new(columns)
    }

    #[inline(always)]
    fn any(is_in: bool) -> bool {
        is_in
    }

    #[inline(always)]
    fn leave(entry: &mut Entry<'_, S>) -> bool {
        entry.discard()
    }

    #[inline(always)]
    fn enter(entry: &mut Entry<'_, S>, payload: S, panic: &mut HeldPanic) {
        panic.attempt_if_dropping::<S>(
            #[inline(always)]
            || entry.insert(payload),
        );
    }
}

impl<L: Sets, R: Sets> Sets for (L, R) {
    type Choice = Choice<L::Choice, R::Choice>;
    type Columns = (L::Columns, R::Columns);
    type Loans<'w> = (L::Loans<'w>, R::Loans<'w>);
    type Entries<'q> = (L::Entries<'q>, R::Entries<'q>);
    type Flags = (L::Flags, R::Flags);

    const LEN: usize = L::LEN + R::LEN;
    const WATCHED: bool = L::WATCHED || R::WATCHED;

    #[inline(always)]
    fn lend((left, right): &mut Self::Columns) -> Self::Loans<'_> {
        (L::lend(left), R::lend(right))
    }

    #[inline(always)]
    fn any((left, right): Self::Flags) -> bool {
        L::any(left) || R::any(right)
    }

    #[inline(always)]
    fn leave((left, right): &mut Self::Entries<'_>) -> bool {
        L::leave(left) || R::leave(right)
    }

    #[inline(always)]
    fn enter((left, right): &mut Self::Entries<'_>, choice: Self::Choice, panic: &mut HeldPanic) {
        match choice {
            Choice::Left(choice) => {
                panic.attempt_if_dropping::<R::Choice>(
                    #[inline(always)]
                    || _ = R::leave(right),
                );
                L::enter(left, choice, panic);
            }
            Choice::Right(choice) => {
                panic.attempt_if_dropping::<L::Choice>(
                    #[inline(always)]
                    || _ = L::leave(left),
                );
                R::enter(right, choice, panic);
            }
        }
    }
}

/// A step of the path to a leaf, which ends with `()`.
#[doc(hidden)]
pub struct Left<Path>(PhantomData<Path>);

/// Like [`Left`].
#[doc(hidden)]
pub struct Right<Path>(PhantomData<Path>);

/// Sets that have `S` at the end of `Path`.
#[doc(hidden)]
pub trait Holds<S: Subscription, Path>: Sets {
    const OFFSET: usize;

    fn choose(payload: S) -> Self::Choice;
    fn columns(all: &Self::Columns) -> &S::Columns;
    fn columns_mut(all: &mut Self::Columns) -> &mut S::Columns;
    fn loan<'a, 'w>(all: &'a mut Self::Loans<'w>)
    -> &'a mut LazyLoan<'w, S::Columns, S::Loans<'w>>;
    fn entry<'a, 'q>(all: &'a Self::Entries<'q>) -> &'a Entry<'q, S>;
    fn entry_mut<'a, 'q>(all: &'a mut Self::Entries<'q>) -> &'a mut Entry<'q, S>;
}

impl<S: Subscription> Holds<S, ()> for Set<S> {
    const OFFSET: usize = 0;

    #[inline(always)]
    fn choose(payload: S) -> S {
        payload
    }

    #[inline(always)]
    fn columns(own: &S::Columns) -> &S::Columns {
        own
    }

    #[inline(always)]
    fn columns_mut(own: &mut S::Columns) -> &mut S::Columns {
        own
    }

    #[inline(always)]
    fn loan<'a, 'w>(own: &'a mut Self::Loans<'w>) -> &'a mut Self::Loans<'w> {
        own
    }

    #[inline(always)]
    fn entry<'a, 'q>(own: &'a Self::Entries<'q>) -> &'a Entry<'q, S> {
        own
    }

    #[inline(always)]
    fn entry_mut<'a, 'q>(own: &'a mut Self::Entries<'q>) -> &'a mut Entry<'q, S> {
        own
    }
}

macro_rules! holds_in {
    ($step:ident: $side:ident $at:tt, after $offset:expr) => {
        impl<S: Subscription, Path, L: Sets, R: Sets> Holds<S, $step<Path>> for (L, R)
        where
            $side: Holds<S, Path>,
        {
            const OFFSET: usize = $offset + $side::OFFSET;

            #[inline(always)]
            fn choose(payload: S) -> Self::Choice {
                Choice::$step($side::choose(payload))
            }

            #[inline(always)]
            fn columns(all: &Self::Columns) -> &S::Columns {
                $side::columns(&all.$at)
            }

            #[inline(always)]
            fn columns_mut(all: &mut Self::Columns) -> &mut S::Columns {
                $side::columns_mut(&mut all.$at)
            }

            #[inline(always)]
            fn loan<'a, 'w>(all: &'a mut Self::Loans<'w>) -> &'a mut <Set<S> as Sets>::Loans<'w> {
                $side::loan(&mut all.$at)
            }

            #[inline(always)]
            fn entry<'a, 'q>(all: &'a Self::Entries<'q>) -> &'a Entry<'q, S> {
                $side::entry(&all.$at)
            }

            #[inline(always)]
            fn entry_mut<'a, 'q>(all: &'a mut Self::Entries<'q>) -> &'a mut Entry<'q, S> {
                $side::entry_mut(&mut all.$at)
            }
        }
    };
}

holds_in!(Left: L 0, after 0);
holds_in!(Right: R 1, after L::LEN);

//! The parameters that show the acting entity the others, and so share columns with it.

use std::cell::RefCell;

use crate::names::access::{Accesses, Evidence, Side};
use crate::query::Tiling;
use crate::storage::{Deal, Rota};
use crate::system::{Kept, Param};
use crate::world::{Commit, Dying, Layout, Lender, State};

/// The rows that a turn has been given for writing, each as a table and a slot, and with the parameter that gave it.
pub type Touched = RefCell<Vec<((usize, usize), Params)>>;

/// Some of the parameters beside the entity, with a bit for each.
pub type Params = u32;

/// Those of `all` that write what `reader` reads between the turns.
const fn writers_for(reader: &Accesses, all: &[&Accesses]) -> Params {
    let ([first, rest @ ..], Some(read)) = (all, reader.on_side(Side::Between)) else { return 0 };
    let writes = matches!(first.on_side(Side::Rest), Some(it) if it.alias_with(read, Evidence::Suspected).is_some());
    writers_for(reader, rest) << 1 | writes as Params
}

/// What a turn leaves to the parameters beside its entity.
pub struct Rest<'t> {
    /// The rows before and after the entity's own.
    pub(crate) deals: [Deal<'t>; 2],
    /// The entity's table and slot.
    pub(crate) own: (usize, usize),
    /// `None` unless a parameter follows what is written.
    pub(crate) touched: Option<&'t Touched>,
    /// `None` unless the system can despawn.
    pub(crate) dying: Option<&'t Dying>,
    /// The parameter that is being made, and those that write what it follows.
    pub(crate) param: Params,
    pub(crate) writers: Params,
}

/// A parameter that is lent together with the entity, or a tuple of them. Each turn gets a new `Item`.
pub trait Beside: Param {
    type Lent<'w>;
    /// Whether it must be told which rows a turn may have written.
    const FOLLOWS: bool = false;

    fn for_turn<'w: 't, 't>(lent: &'t mut Self::Lent<'w>, rest: &mut Rest<'t>) -> Self::Item<'t>;

    /// Called before the first turn, and after each pause.
    #[inline(always)]
    fn begin(_lent: &mut Self::Lent<'_>, _rota: &mut Rota, _is_resumed: bool) {}

    /// Called after a turn, for each row that the turn may have written.
    #[inline(always)]
    fn follow(_lent: &mut Self::Lent<'_>, _rota: &mut Rota, _row: (usize, usize)) {}
}

/// A [`Beside`] that the world `W` can serve.
pub trait BesideIn<W: Layout>: Beside {
    fn lend<'w>(
        kept: &'w mut Self::Kept,
        lender: &mut Lender<'_, 'w, W>,
        tiling: &mut Tiling,
    ) -> Self::Lent<'w>;

    /// Called for each phase.
    #[inline(always)]
    fn commit(_state: &mut State<W>, _commit: &mut Commit) {}
}

macro_rules! tuple {
    ($($part:ident $i:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($part: Beside),*> Beside for ($($part,)*) {
            type Lent<'w> = ($($part::Lent<'w>,)*);
            const FOLLOWS: bool = false $(|| $part::FOLLOWS)*;

            #[inline(always)]
            fn for_turn<'w: 't, 't>(lent: &'t mut Self::Lent<'w>, rest: &mut Rest<'t>) -> Self::Item<'t> {
                ($({
                    rest.param = 1 << $i;
                    rest.writers = const { writers_for($part::ACCESSES, Self::ACCESSES.parts()) };
                    $part::for_turn(&mut lent.$i, rest)
                },)*)
            }

            #[inline(always)]
            fn begin(lent: &mut Self::Lent<'_>, rota: &mut Rota, is_resumed: bool) {
                $($part::begin(&mut lent.$i, rota, is_resumed);)*
            }

            #[inline(always)]
            fn follow(lent: &mut Self::Lent<'_>, rota: &mut Rota, row: (usize, usize)) {
                $($part::follow(&mut lent.$i, rota, row);)*
            }
        }

        #[allow(unused_variables, clippy::unused_unit)]
        impl<W: Layout, $($part: BesideIn<W>),*> BesideIn<W> for ($($part,)*) {
            #[inline(always)]
            fn lend<'w>(
                Kept(kept): &'w mut Self::Kept,
                lender: &mut Lender<'_, 'w, W>,
                tiling: &mut Tiling,
            ) -> Self::Lent<'w> {
                ($($part::lend(&mut kept.$i, lender, tiling),)*)
            }

            #[inline(always)]
            fn commit(state: &mut State<W>, commit: &mut Commit) {
                $($part::commit(state, commit);)*
            }
        }
    };
}

tuple!();
crate::macros::for_tuples!(tuple);

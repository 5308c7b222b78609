//! The traits of a system parameter, and their impls for queries and tuples.

use super::Prerequisite;
use crate::names::access::Accesses;
use crate::query::{InSystem, Lend, Memo, Query, Source};
use crate::sealed::Sealed;
use crate::table::ArchetypeOrFamily;
use crate::world::{Commit, Layout, Lender, State};

/// Tells a parameter of a `#[system(turns)]` whose turn it is, through [`TakesTurns`](crate::extend::TakesTurns).
pub trait Acting: Sealed {
    /// The [index](crate::bounds::Identifier::to_index) of the entity's id, if it is an `A`.
    fn index<A: ArchetypeOrFamily>(&self) -> Option<usize>;

    /// The same for the entity that comes so many turns later, to prefetch what it will need. It is `None`
    /// where the entities are so few that all is in the cache.
    fn ahead<A: ArchetypeOrFamily>(&self, turns: usize) -> Option<usize>;
}

/// A parameter of a system, or a tuple of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a system",
    label = "a resource goes in a `Res<..>` or `ResMut<..>`, and several parameters in a tuple",
    note = "a system takes `query!(..)`, `Res`, `ResMut`, `ResChanged`, `Local`, `Scratch`, `Config`, \
            `Total`, `Spawner`, `Despawner`, `EventReader`, `EventWriter`, `Children`, `Near`, `Index`, `Pairs`, \
            `PairsMut`, `Dice`, `Live` and a `#[derive(SystemParam)]`, or else only the world"
)]
#[doc(hidden)]
pub trait Param {
    /// The parameter, borrowed for `'w`.
    type Item<'w>;
    /// What the system keeps for it between runs.
    type Kept: Default + Send + 'static;
    const ACCESSES: &'static Accesses;

    /// In a system of turns, this is called before each turn.
    #[inline(always)]
    fn begin_turn(&mut self, _acting: &impl Acting) {}
}

/// A parameter that the world `W` can serve, in a system that was given the value `C`.
#[doc(hidden)]
pub trait ParamIn<W: Layout, C>: Param {
    fn lend<'w>(
        kept: &'w mut Self::Kept,
        config: &'w C,
        lender: &mut Lender<'_, 'w, W>,
    ) -> Self::Item<'w>;

    /// Called for each phase. After a panic it is called again, and must carry on.
    #[inline(always)]
    fn commit(_kept: &mut Self::Kept, _state: &mut State<W>, _commit: &mut Commit) {}

    fn prerequisites(_list: &mut Vec<Prerequisite<W>>) {}
}

impl<S: Source, const MUT: bool> Param for Query<'_, S, MUT> {
    type Item<'w> = Query<'w, S, MUT>;
    type Kept = Memo;
    const ACCESSES: &'static Accesses = S::ACCESSES;
}

impl<W: Layout, C, S: Source + Lend<W, InSystem>, const MUT: bool> ParamIn<W, C>
    for Query<'_, S, MUT>
{
    #[inline(always)]
    fn lend<'w>(memo: &'w mut Memo, _: &'w C, lender: &mut Lender<'_, 'w, W>) -> Query<'w, S, MUT> {
        Query { memo: Some(memo.next_run()), ..Query::new(S::lend(lender), lender.shared) }
    }

    #[inline(always)]
    fn commit(_: &mut Memo, state: &mut State<W>, commit: &mut Commit) {
        S::commit(state, commit);
    }
}

/// The standard library's `Default` ends at tuples of twelve.
pub struct Kept<T>(pub(crate) T);

macro_rules! tuple {
    ($($part:ident $i:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        const _: () = {
            impl<$($part: Default),*> Default for Kept<($($part,)*)> {
                fn default() -> Self {
                    Self(($($part::default(),)*))
                }
            }

            #[diagnostic::do_not_recommend]
            impl<$($part: Param),*> Param for ($($part,)*) {
                type Item<'w> = ($($part::Item<'w>,)*);
                type Kept = Kept<($($part::Kept,)*)>;
                const ACCESSES: &'static Accesses = &Accesses::All(&[$($part::ACCESSES),*]);

                #[inline(always)]
                fn begin_turn(&mut self, acting: &impl Acting) {
                    $(self.$i.begin_turn(acting);)*
                }
            }

            impl<W: Layout, C, $($part: ParamIn<W, C>),*> ParamIn<W, C> for ($($part,)*) {
                #[inline(always)]
                fn lend<'w>(
                    Kept(kept): &'w mut Self::Kept,
                    config: &'w C,
                    lender: &mut Lender<'_, 'w, W>,
                ) -> Self::Item<'w> {
                    ($($part::lend(&mut kept.$i, config, lender),)*)
                }

                #[inline(always)]
                fn commit(Kept(kept): &mut Self::Kept, state: &mut State<W>, commit: &mut Commit) {
                    $($part::commit(&mut kept.$i, state, commit);)*
                }

                fn prerequisites(list: &mut Vec<Prerequisite<W>>) {
                    $($part::prerequisites(list);)*
                }
            }
        };
    };
}

tuple!();
crate::macros::for_tuples!(tuple);

//! Many-to-many relations. See [`relation!`](crate::relation!).

mod graph;
mod lists;
mod living;
mod pairs;
mod stored;

pub use self::pairs::{Pairs, PairsMut, Relations};
pub use self::stored::PairBroken;
#[doc(hidden)]
pub use self::stored::{RelationOf, Stored};
use crate::World;
use crate::names::label::TypeLabel;
use crate::storage::Loan;
use crate::table::{ArchetypeOrFamily, AsDebug};
use crate::world::ListedIn;

/// A struct that [`relation!`](crate::relation!) declares: the payload of a pair of entities.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    label = "declare this type inside `relation! {{ .. }}`"
)]
pub trait Relation: Sized + 'static {
    /// The archetype or family that a pair starts at.
    type From: ArchetypeOrFamily;
    /// The one that it leads to.
    type To: ArchetypeOrFamily;

    #[doc(hidden)]
    const IS_SYMMETRIC: bool;
    #[doc(hidden)]
    const LABEL: TypeLabel;
    /// What a file calls it, and then its aliases.
    #[doc(hidden)]
    const NAMES: &'static [&'static str];
    #[doc(hidden)]
    const DEBUG: Option<AsDebug>;
}

/// The bound for "this world lists the relation `R`".
#[diagnostic::on_unimplemented(
    message = "the world `{Self}` does not list the relation `{R}`",
    label = "add `{R}` to `relations: [..]` in `world!`"
)]
pub trait HasRelation<R: Relation>: World {
    /// The tables of each end.
    #[doc(hidden)]
    const ENDS: [&'static [usize]; 2];

    #[doc(hidden)]
    fn related(store: &Self::Store) -> &Stored<R>;
    #[doc(hidden)]
    fn related_mut(store: &mut Self::Store) -> &mut Stored<R>;
    #[doc(hidden)]
    fn related_loan<'a, 'w>(loans: &'a mut Self::Loans<'w>) -> &'a mut Loan<'w, Stored<R>>;
}

#[doc(hidden)]
#[must_use]
pub const fn ends<W: World, R: Relation<From: ListedIn<W>, To: ListedIn<W>>>()
-> [&'static [usize]; 2] {
    [R::From::TABLES, R::To::TABLES]
}

/// Declares relations: sets of pairs of entities, each pair with a value of the struct.
///
/// ```
/// use ecs::prelude::*;
/// use ecs::relation::{Pairs, Relations};
///
/// #[derive(Archetype)]
/// struct Person { news: f32, heard: f32 }
///
/// ecs::relation! {
///     struct Trusts(Person -> Person) { share: f32 }
///     struct Married(Person <-> Person);
/// }
/// world! { struct Town { archetypes: [Person], relations: [Trusts, Married] } }
///
/// #[system]
/// fn listen(mut all: query!(Person { @slot, mut heard }), others: query!(Person { news }), trusts: Pairs<Trusts>) {
///     all.for_each(|(me, heard)| {
///         *heard = trusts.of(me).map(|(other, trust)| others.get(other).unwrap() * trust.share).sum();
///     });
/// }
///
/// let mut town = Town::new();
/// let [ann, bo] = [0.0, 8.0].map(|news| town.spawn(Person { news, heard: 0.0 }));
/// town.pairs_mut().insert(ann, bo, Trusts { share: 0.5 });
/// town.pairs_mut().insert(ann, bo, Married);
/// workload![listen].run(&mut town);
/// assert_eq!(*town.get(ann).unwrap().heard, 4.0);
/// assert!(town.pairs::<Married>().contains(bo, ann));
///
/// town.despawn(bo);
/// assert!(town.pairs::<Trusts>().is_empty());
/// ```
///
/// `A -> B` is directed, and `A <-> A` is symmetric. Each end is an archetype or a family.
///
/// The struct stays an ordinary struct, and is stored whole. Like an event it needs `Clone` for a
/// snapshot, and serde's traits for a file. It takes `#[ecs(name = "..")]` and `#[ecs(alias = "..")]`.
#[macro_export]
macro_rules! relation {
    ($($input:tt)*) => {
        $crate::__private::relation! { [$crate] $($input)* }
    };
}

//! Many-to-many relations. See [`relation!`](crate::relation!).

mod declared;
mod graph;
mod living;
mod pairs;
mod stored;

pub use self::declared::Relation;
pub use self::pairs::{Pairs, PairsMut, Relations};
pub use self::stored::{HasRelation, PairBroken};
#[doc(hidden)]
pub use self::stored::{RelationOf, Stored, ends};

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
/// With `#[ecs(replicate)]` it needs both, and a client gets each pair of which it sees the two ends.
#[macro_export]
macro_rules! relation {
    ($($input:tt)*) => {
        $crate::__private::relation! { [$crate] $($input)* }
    };
}

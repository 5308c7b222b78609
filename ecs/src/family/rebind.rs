//! Turning what `query!` or `field!` wrote for a family into the same for each member.
//!
//! The macros cannot tell a family from an archetype. They write the type for an archetype, and
//! [`Over`] adds a last argument: nothing for an archetype, and the members' types for a family.

use std::marker::PhantomData;

use crate::query::{
    AnyIdOf, Changed, Either, EntryOf, Filtered, Has, IdOf, Late, Maybe, Read, Select, SlotOf,
    Tick, With, Without, Write,
};
use crate::table::{ArchetypeOrFamily, Field, Member};
use crate::world::{FieldOf, Own, PayloadOf};

/// A tree with something for each member.
#[doc(hidden)]
pub struct Across<T>(PhantomData<T>);

/// The last argument for a template: `()` for an archetype's form, and for a family's form the
/// template rebound to each member.
pub trait Over<Template> {
    type Last;
}

impl<Template> Over<Template> for () {
    type Last = ();
}

impl<Members: Over<Template>, Template> Over<Template> for Across<Members> {
    type Last = Across<Members::Last>;
}

type Last<X, Template> = <<X as ArchetypeOrFamily>::Form as Over<Template>>::Last;

#[doc(hidden)]
pub type SelectOver<X, T, Checked = X> = Select<X, T, Last<Checked, Select<X, T>>>;

#[doc(hidden)]
pub type FieldOver<X, O, const KEY: u64, K> = FieldOf<O, KEY, K, Last<X, FieldOf<O, KEY, K>>>;

impl<A, Template: Rebind<A>> Over<Template> for Member<A> {
    type Last = Template::Bound;
}

impl<L: Over<Template>, R: Over<Template>, Template> Over<Template> for (L, R) {
    type Last = Either<L::Last, R::Last>;
}

/// Replaces the family in a type with the archetype `A`.
pub trait Rebind<A> {
    type Bound;
}

macro_rules! rebind {
    ($([$($generics:tt)*] $template:ty => $bound:ty;)*) => {$(
        impl<A, $($generics)*> Rebind<A> for $template {
            type Bound = $bound;
        }
    )*};
}

rebind! {
    [F, T: Rebind<A>] Select<F, T> => Select<A, T::Bound>;
    [T: Rebind<A>, U: Rebind<A>] Filtered<T, U> => Filtered<T::Bound, U::Bound>;
    [C: Rebind<A>] Read<C> => Read<C::Bound>;
    [C: Rebind<A>] Write<C> => Write<C::Bound>;
    [C: Rebind<A>] Tick<C> => Tick<C::Bound>;
    [C: Rebind<A>] Changed<C> => Changed<C::Bound>;
    [F, S, const KEY: u64, K] FieldOf<PayloadOf<F, S>, KEY, K> => FieldOf<PayloadOf<A, S>, KEY, K>;
    [T: Rebind<A>] Late<T> => Late<T::Bound>;
    [F] IdOf<F> => IdOf<A, F>;
    [F] SlotOf<F> => SlotOf<A, F>;
    [F] AnyIdOf<F> => AnyIdOf<A>;
    [F, S, E] With<F, S, E> => With<A, S, E>;
    [F, S, E] Without<F, S, E> => Without<A, S, E>;
    [F, S, E] Has<F, S, E> => Has<A, S, E>;
    [F, S, T: Rebind<A>] Maybe<F, S, T> => Maybe<A, S, T::Bound>;
    [F, S, M: Rebind<A>, X] EntryOf<F, S, M, X> => EntryOf<A, S, M::Bound, X>;
}

/// Members can differ in how they keep a column that is only read.
impl<A: Field<KEY>, F, const KEY: u64, K> Rebind<A> for FieldOf<Own<F>, KEY, K> {
    type Bound = FieldOf<Own<A>, KEY, A::Kind>;
}

macro_rules! tuple {
    ($($part:ident $i:tt)*) => {
        rebind! { [$($part: Rebind<A>),*] ($($part,)*) => ($($part::Bound,)*); }
    };
}

tuple!();
crate::macros::for_tuples!(tuple);

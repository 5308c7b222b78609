//! The members of a family, as a tree of types. An archetype is a family of one.

use super::{Archetype, Fields, Identifier};
use crate::names::access::{Access, Accesses, Mode, Part};
use crate::names::label::{Keys, TypeLabel};
use crate::{AnyId, Id};

/// An archetype, or a [`family!`](crate::family!) of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an archetype",
    label = "add `#[derive(Archetype)]` to this type"
)]
pub trait ArchetypeOrFamily: Sized + 'static {
    /// An archetype's [`Id`], or the family itself.
    type Id: Identifier<Of = Self> + 'static;
    #[doc(hidden)]
    type Members: Archetypes;
    /// `()` for an archetype, and for a family `Across` its members.
    #[doc(hidden)]
    type Form;

    /// `AnyId::from`, for generic code.
    #[inline]
    fn to_any(id: Self::Id) -> AnyId {
        let (member, raw) = id.parts();
        AnyId { archetype: Self::Members::label(member).tag(), raw }
    }

    /// The inverse of [`to_any`](Self::to_any), or `None` for an id of another archetype.
    #[inline]
    fn from_any(id: AnyId) -> Option<Self::Id> {
        let member = Self::Members::position(&|label| label.tag() == id.archetype)?;
        Some(Self::Id::from_parts(member, id.raw))
    }
}

#[diagnostic::do_not_recommend]
impl<A: Archetype> ArchetypeOrFamily for A {
    type Id = Id<A>;
    type Members = Member<A>;
    type Form = ();
}

/// The slot that goes with an archetype or a family.
pub type SlotIn<'w, X> = <<X as ArchetypeOrFamily>::Id as Identifier>::Slot<'w>;

/// The first member, in which a query looks up the names of columns.
#[doc(hidden)]
pub type First<X> = <<X as ArchetypeOrFamily>::Members as Archetypes>::First;

/// A leaf of [`Archetypes`].
#[doc(hidden)]
pub struct Member<A>(std::marker::PhantomData<fn() -> A>);

/// A tree of pairs with a [`Member`] for each archetype.
#[doc(hidden)]
pub trait Archetypes: 'static {
    type First: Archetype;

    const LEN: usize;
    /// A read of the archetypes' rows.
    const ROWS: &'static Accesses;
    /// `ROWS`, and a read of the ids that a spawner is handing out.
    const ENTITIES: &'static Accesses;
    /// The accesses of a despawner.
    const DEATHS: &'static Accesses;
    const KEYS: &'static Keys;

    fn label(member: usize) -> TypeLabel;
    fn position(is_it: &impl Fn(TypeLabel) -> bool) -> Option<usize>;
}

impl<A: Archetype> Archetypes for Member<A> {
    type First = A;

    const LEN: usize = 1;
    const ROWS: &'static Accesses = &Accesses::One(Access::new(Mode::Read, Part::Rows, A::LABEL));
    const ENTITIES: &'static Accesses = &Accesses::All(&[
        Self::ROWS,
        &Accesses::One(Access::new(Mode::Read, Part::Newborns, A::LABEL)),
    ]);
    const DEATHS: &'static Accesses = crate::names::access::structural!(Part::Deaths);
    const KEYS: &'static Keys = &Keys::Member(A::LABEL.0.ident, A::Fields::KEYS);

    #[inline(always)]
    fn label(_: usize) -> TypeLabel {
        A::LABEL
    }

    #[inline(always)]
    fn position(is_it: &impl Fn(TypeLabel) -> bool) -> Option<usize> {
        is_it(A::LABEL).then_some(0)
    }
}

impl<L: Archetypes, R: Archetypes> Archetypes for (L, R) {
    type First = L::First;

    const LEN: usize = L::LEN + R::LEN;
    const ROWS: &'static Accesses = &Accesses::All(&[L::ROWS, R::ROWS]);
    const ENTITIES: &'static Accesses = &Accesses::All(&[L::ENTITIES, R::ENTITIES]);
    const DEATHS: &'static Accesses = &Accesses::All(&[L::DEATHS, R::DEATHS]);
    const KEYS: &'static Keys = &Keys::Both(L::KEYS, R::KEYS);

    #[inline(always)]
    fn label(member: usize) -> TypeLabel {
        member.checked_sub(L::LEN).map_or_else(|| L::label(member), R::label)
    }

    #[inline(always)]
    fn position(is_it: &impl Fn(TypeLabel) -> bool) -> Option<usize> {
        L::position(is_it).or_else(|| Some(L::LEN + R::position(is_it)?))
    }
}

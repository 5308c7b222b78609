//! What `relation!` says about a relation.

use crate::names::label::TypeLabel;
use crate::table::{Abilities, ArchetypeOrFamily};

/// A struct that [`relation!`](crate::relation!) declares: the payload of a pair of entities.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    label = "declare this type inside `relation! {{ .. }}`"
)]
pub trait Relation: Sized + 'static {
    /// The archetype or family that a pair starts at.
    type From: ArchetypeOrFamily;
    /// The archetype or family that a pair leads to.
    type To: ArchetypeOrFamily;
    /// Whether it is replicated, as a type.
    #[doc(hidden)]
    type Wire;

    #[doc(hidden)]
    const IS_SYMMETRIC: bool;
    #[doc(hidden)]
    const LABEL: TypeLabel;
    /// The relation's name in a file, and then its aliases.
    #[doc(hidden)]
    const NAMES: &'static [&'static str];
    #[doc(hidden)]
    const ABILITIES: Abilities;
}

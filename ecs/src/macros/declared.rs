//! Checks that the macros put inside types, so that one mistake gives one error.
//!
//! rustc repeats an unmet bound wherever a type is used. But once a constant in a type has failed
//! to compile, it says no more about that type.

use crate::query::ENTRY_OF_STATE;
use crate::states::Listed;
use crate::system::Message;
use crate::table::{ArchetypeOrFamily, Archetypes, Field, Fields, First, Kind, Member, Record};
use crate::{Archetype, States, Subscription, field_key};

/// `T`, if the constant compiles. In an impl's header, `Local` must be a type of that crate, or
/// rustc cannot tell two such impls apart.
pub type Checked<const CHECK: u64, T, Local = ()> = <Local as Pass<CHECK>>::Same<T>;

pub trait Pass<const CHECK: u64> {
    type Same<T>;
}

impl<Local, const CHECK: u64> Pass<CHECK> for Local {
    type Same<T> = T;
}

/// The kind of an archetype's or a family's column, if the key compiles.
pub type KindOf<X, const KEY: u64> = <X as Lookup<KEY>>::Kind;

pub trait Lookup<const KEY: u64> {
    type Kind;
}

impl<X: ArchetypeOrFamily, const KEY: u64> Lookup<KEY> for X
where
    First<X>: Field<KEY>,
{
    type Kind = <First<X> as Field<KEY>>::Kind;
}

/// The type of that column.
pub type ValueOf<X, const KEY: u64> = <KindOf<X, KEY> as Kind>::Value;

/// The type of a subscription's column.
pub type PayloadValue<S, const KEY: u64> = <<S as Field<KEY>>::Kind as Kind>::Value;

/// The type of an archetype's or a family's column, if all members of a family agree on it.
pub type CommonValue<X, const KEY: u64> = <<X as ArchetypeOrFamily>::Members as Agree<KEY>>::Value;

pub trait Agree<const KEY: u64> {
    type Value;
}

impl<A: Field<KEY>, const KEY: u64> Agree<KEY> for Member<A> {
    type Value = <A::Kind as Kind>::Value;
}

impl<L: Agree<KEY>, R: Agree<KEY, Value: SameType<L::Value>>, const KEY: u64> Agree<KEY>
    for (L, R)
{
    type Value = L::Value;
}

#[diagnostic::on_unimplemented(
    message = "this column is a `{V}` in one archetype and a `{Self}` in another",
    label = "give it one type in all of them"
)]
#[doc(hidden)]
pub trait SameType<V> {
    const CHECK: u64 = 0;
}

#[diagnostic::do_not_recommend]
impl<V> SameType<V> for V {}

macro_rules! roles {
    ($($name:ident: $role:ident, $message:literal, $label:literal, $note:literal;)*) => {$(
        #[diagnostic::on_unimplemented(message = $message, label = $label, note = $note)]
        #[doc(hidden)]
        pub trait $name {
            const CHECK: u64 = 0;
        }

        #[diagnostic::do_not_recommend]
        impl<T: $role> $name for T {}
    )*};
}

roles! {
    DerivesArchetype: Archetype,
        "`{Self}` is not an archetype",
        "add `#[derive(Archetype)]` to this type",
        "a family is listed by its members, and a subscription after its archetype: `Wolf(Asleep)`";
    DeclaredSubscription: Subscription,
        "`{Self}` is not a subscription",
        "declare it inside `subscription! {{ .. }}`; if it is an enum there, write `enum {Self}`",
        "a subscription needs no derive of ours";
    QueriedSubscription: Subscription,
        "`{Self}` is not a subscription",
        "expected a struct in `subscription!`, or one state of an enum there",
        "a whole enum is read through `entry {Self}`, and an archetype is left out by not naming it";
    DeclaredStates: States,
        "`{Self}` is not an enum of states",
        "declare it as an `enum` inside `subscription! {{ .. }}`",
        "a subscription that is a struct is listed without `enum`";
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a subscription nor an enum of states",
    label = "declare this type inside `subscription! {{ .. }}`"
)]
#[doc(hidden)]
pub trait Enterable {
    const REFUSAL: Option<Message>;
}

#[diagnostic::do_not_recommend]
impl<L: Listed> Enterable for L {
    const REFUSAL: Option<Message> =
        if L::IS_STATE { Some(Message::new(&[ENTRY_OF_STATE])) } else { None };
}

/// The error for the first column that some member of a family lacks. rustc itself reports the
/// columns that the first member lacks.
#[must_use]
#[doc(hidden)]
pub const fn lacking<X: ArchetypeOrFamily>(mut columns: &[&str]) -> Option<Message> {
    while let [column, rest @ ..] = columns
        && X::Members::LEN > 1
    {
        let key = field_key(column);
        if <First<X> as Record>::Fields::KEYS.contains(key)
            && let Some(member) = X::Members::KEYS.member_without(key)
        {
            let advice = "`, which a query over its family needs: add that field, or name only the members that have it";
            return Some(Message::new(&["`", member, "` has no column `", column, advice]));
        }
        columns = rest;
    }
    None
}

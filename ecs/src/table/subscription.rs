//! The traits of a subscription.

use super::payload::Unpack;
use super::{Payload, Record};
use crate::storage::Paged;

/// A set of entities, with a value of this type for each. See [`subscription!`](crate::subscription).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a subscription",
    label = "expected a struct in `subscription!`, or one state of an enum there",
    note = "a whole enum of states is listed as `enum {Self}`, and read by `entry {Self}` or `state_of`"
)]
pub trait Subscription: Record<Storage = Paged, Fields: Payload<Self>> {
    /// The type that `world!` lists: the subscription itself, or the enum that it is a state of.
    #[doc(hidden)]
    type Listed;
    /// The path to the subscription in the tree of `Listed`'s sets.
    #[doc(hidden)]
    type Path;

    /// For a state: the key of its enum.
    #[doc(hidden)]
    const STATE_OF: Option<u64> = None;
}

/// A subscription without a payload.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a subscription without a payload",
    note = "to change the membership of one with a payload, use `insert` and `remove`"
)]
pub trait Tag: Subscription<Fields = ()> {}

pub type Taken<S> = <<S as Record>::Fields as Payload<S>>::Taken;

/// A subscription whose payload can be taken out of the world: any subscription without an
/// `#[ecs(stable)]` field that is not `Unpin`.
#[diagnostic::on_unimplemented(
    message = "the payload of `{Self}` cannot be taken out of the world",
    label = "it has a stable field that is not `Unpin`, and so must not move",
    note = "`discard` ends the membership and drops the payload where it is"
)]
pub trait Movable: Subscription {
    #[doc(hidden)]
    fn unpack(taken: Taken<Self>) -> Self;
}

#[diagnostic::do_not_recommend]
impl<S: Subscription<Fields: Unpack<S>>> Movable for S {
    #[inline(always)]
    fn unpack(taken: Taken<S>) -> S {
        S::from_values(S::Fields::unpack(taken))
    }
}

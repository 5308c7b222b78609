//! The procedural macros of `slotwise-ecs`. Use them through that crate.
//!
//! Each macro parses, validates and expands, and emits as little as it can: the logic is ordinary
//! generic code in the library.

mod attr;
mod errors;
mod family;
mod query;
mod record;
mod relation;
mod replication;
mod system;
mod tokens;
mod workload;
mod world;

#[cfg(test)]
mod tests;

use proc_macro::TokenStream;

use crate::record::Role;

/// Makes a struct an archetype: a type of entity, stored as one column for each field.
///
/// The struct cannot implement `Drop` or borrow. Its fields can have any
/// type, and are as visible in queries as they are in the struct.
///
/// | on a field | meaning |
/// |---|---|
/// | `#[ecs(link)]` | An `Option<Id<A>>`, or an `Option` of a family, that is stored as a slot, so that following it needs no look-up. It reads `None` once its target is dead. |
/// | `#[ecs(link(index))]` | A link with a reverse index, for `Children` and `LinkBroken`. |
/// | `#[ecs(link(cascade))]` | An indexed link whose holder is despawned along with its target. |
/// | `#[ecs(tracked)]` | Writes and spawns are recorded, for the terms `changed` and `@tick`. |
/// | `#[ecs(index)]`, `#[ecs(index(unique))]` | Entities can be found by its value, with `ecs::index`. |
/// | `#[ecs(stable)]` | The value is pinned at one address for its whole life, and is lent as a `Stable<T>`. |
/// | `#[ecs(cold)]` | No system should touch it in every tick, which `Workload::audit` checks. |
/// | `#[ecs(transient)]` | Snapshots, files and parcels leave it out, and it comes back as its default. |
/// | `#[ecs(rewrite_ids = false)]` | The ids in its value stay as they are when a parcel is adopted, for ids of the world that the entity will go back to. |
/// | `#[ecs(replicate)]` | Clients get it, with `ecs::replicate`. `replicate(step = 0.25)` rounds it, and `replicate(owner)` sends it only to a client that owns the entity. |
/// | `#[ecs(default)]`, `#[ecs(default = 1.0)]` | Its value where a file or a mirror lacks it, or where it is transient. |
/// | `#[ecs(alias = "old_name")]` | A former name, which a file may still use. |
///
/// | on the struct | meaning |
/// |---|---|
/// | `#[ecs(name = "game.creature")]` | What an `AnyId` and a file know the archetype by. |
/// | `#[ecs(alias = "OldName")]` | A former name, which a file may still use. |
/// | `#[ecs(replicate)]` | Clients get its entities, even with no field marked. It takes `always` (wherever they are), `owner` (only to those that own them) and `priority = 1` to `16`. Without it, they go to whoever gets one of their fields. |
/// | `#[ecs(crate = path)]` | Where the library is, if not at `::ecs`. |
#[proc_macro_derive(Archetype, attributes(ecs))]
pub fn derive_archetype(input: TokenStream) -> TokenStream {
    record::derive(input.into(), Role::Archetype).into()
}

/// Checks a system at compile time. With an `each!` parameter it is a system for one entity, which only a workload
/// can call. Any other stays a plain function.
///
/// It refuses parameters that alias, and a closure or `for` pattern that names a query's columns in
/// another order than the query does. For a generic system it adds the bounds that its queries
/// need. `#[system(crate = path)]` says where the library is, if not at `::ecs`.
///
/// `#[system(turns)]`, of the feature `sim`, runs for one entity at a time, in a new random order, and each turn sees
/// all that those before it did. Beside its `each!` it can take whatever writes, and `Here`, `Others` and `Around`.
///
/// `#[system(name = "graze")]` pins the name that seeds the system's dice and that a save knows the
/// system by, so that the function can be renamed. Called directly, the function then returns a
/// wrapper that dereferences to its result.
///
/// A system takes up to 16 of `query!(..)`, `Res`, `ResMut`, `ResChanged`, `Local`, `Scratch`, `Config`, `Total`, `Spawner`,
/// `Despawner`, `EventReader`, `EventWriter`, `Children`, `Near`, `Index`, `Pairs`, `PairsMut`, `Dice` and `Live`; or else
/// the whole world, as `&mut Sim`. It returns `()` or `Result<(), E>`, or `bool` if it is a condition.
#[proc_macro_attribute]
pub fn system(arguments: TokenStream, item: TokenStream) -> TokenStream {
    system::expand(arguments.into(), item.into()).into()
}

/// Makes a struct of system parameters into one parameter.
///
/// The struct has at most one lifetime, which a query names first: `query!('w, Ship { mut fuel })`. It borrows
/// just what its fields do, and is checked for aliasing as a tuple of them would be. For work that must come
/// before or after the system, give it a field of type `ecs::extend::Before` or `After`.
///
/// | on the struct | meaning |
/// |---|---|
/// | `#[ecs(from = (Res<'w, Rules>, Dice))]` | Its fields are of any type. It is made by its `From` impl, from this parameter or tuple of them. |
/// | `#[ecs(turns)]` | It implements `ecs::extend::TakesTurns`, and is told whose turn it is. |
/// | `#[ecs(crate = path)]` | Where the library is, if not at `::ecs`. |
#[proc_macro_derive(SystemParam, attributes(ecs))]
pub fn derive_system_param(input: TokenStream) -> TokenStream {
    system::param::derive(input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn kit(input: TokenStream) -> TokenStream {
    world::declare_kit(input.into()).into()
}

#[doc(hidden)]
#[proc_macro_derive(Subscription, attributes(ecs))]
pub fn derive_subscription(input: TokenStream) -> TokenStream {
    record::derive(input.into(), Role::Subscription).into()
}

#[doc(hidden)]
#[proc_macro_derive(Family, attributes(ecs))]
pub fn derive_family(input: TokenStream) -> TokenStream {
    family::derive(input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn relation(input: TokenStream) -> TokenStream {
    relation::expand(input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn world(input: TokenStream) -> TokenStream {
    world::expand(input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn query(input: TokenStream) -> TokenStream {
    query::expand(input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn each(input: TokenStream) -> TokenStream {
    query::expand_each(input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn grid_source(input: TokenStream) -> TokenStream {
    query::expand_grid_source(input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn field(input: TokenStream) -> TokenStream {
    query::expand_field(input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn workload(input: TokenStream) -> TokenStream {
    workload::expand(input.into()).into()
}

//! Families: named sets of archetypes. See [`family!`](crate::family!).
//!
//! This module has a family's counterpart of each type that names a single archetype.

// Each uses only those before it.
mod rebind;

mod columns;
mod events;
mod keys;
mod select;

pub(crate) use self::columns::Owner;
pub use self::events::{Departed, Despawned, Spawned, Subscribed, Unsubscribed};
pub use self::keys::Slot;
#[doc(hidden)]
pub use self::keys::{AllList, parse_family};
#[doc(hidden)]
pub use self::rebind::{Across, FieldOver, SelectOver};
use crate::names::id::RawId;
use crate::table::ArchetypeOrFamily;

/// An enum that [`family!`](crate::family!) declares.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a family",
    label = "declare it with `family!`"
)]
pub trait Family:
    ArchetypeOrFamily<Id = Self> + Copy + Ord + std::hash::Hash + std::fmt::Debug + Send + Sync
{
    #[doc(hidden)]
    fn join(member: usize, id: RawId) -> Self;
    #[doc(hidden)]
    fn to_parts(self) -> (usize, RawId);
}

/// Declares a family: a set of archetypes, and an enum with an [`Id`](crate::Id) of one of them.
///
/// ```
/// use ecs::family;
/// use ecs::prelude::*;
///
/// #[derive(Archetype)]
/// struct Player { hp: u32 }
///
/// #[derive(Archetype)]
/// struct Turret { hp: u32, #[ecs(link)] target: Option<Fighter> }
///
/// family! { enum Fighter { Player, Turret } }
/// world! { struct Arena { archetypes: [Player, Turret] } }
///
/// #[system]
/// fn fire(turrets: query!(Turret { target }), mut all: query!(Fighter { mut hp })) {
///     for target in &turrets {
///         all.get_mut(target).into_iter().for_each(|hp| *hp -= 1);
///     }
/// }
///
/// let mut arena = Arena::new();
/// let player = arena.spawn(Player { hp: 9 });
/// let turret = arena.spawn(Turret { hp: 50, target: Some(player.into()) });
/// workload![fire].run(&mut arena);
///
/// let Some(Fighter::Player(hit)) = arena.get(turret).unwrap().target else { panic!() };
/// assert_eq!(*arena.get(hit).unwrap().hp, 8);
/// ```
///
/// A member is the name of an archetype, or a variant with any path: `Dust(physics::Particle<f32>)`.
/// It can have a `#[cfg(..)]`. An archetype can be in any number of families.
///
/// The enum is `Copy`, `Ord`, `Hash`, `Debug` and `FromStr`, and converts from its members' ids and
/// into an [`AnyId`](crate::AnyId). With the `persist` feature it has serde's traits, and is saved
/// as an `AnyId`.
#[macro_export]
macro_rules! family {
    ($(
        $(#[$attr:meta])* $vis:vis enum $name:ident {
            $($(#[$variant_attr:meta])* $variant:ident $(($archetype:ty))?),* $(,)?
        }
    )*) => {$(
        $(#[$attr])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, $crate::__private::Family)]
        #[ecs(crate = $crate)]
        #[allow(missing_docs, private_interfaces)]
        $vis enum $name {
            $($(#[$variant_attr])* $variant($crate::Id<$crate::__member!($variant $($archetype)?)>),)*
        }
    )*};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __member {
    ($variant:ident) => {
        $variant
    };
    ($variant:ident $archetype:ty) => {
        $archetype
    };
}

//! Reading the id of a family.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::AnyId;
use crate::codec::NO_ARCHETYPE;
use crate::family::Family;
use crate::names::id::RawId;
use crate::names::label::short_name;
use crate::table::NONE;

/// A family is saved as an `AnyId`, which depends neither on its other members nor on their order.
#[doc(hidden)]
pub fn read_family<'de, F: Family, D: Deserializer<'de>>(deserializer: D) -> Result<F, D::Error> {
    let id = AnyId::deserialize(deserializer)?;
    if id.archetype == NO_ARCHETYPE {
        return Ok(F::join(0, RawId { index: NONE, ..id.raw }));
    }
    let dead = || Some(F::join(0, super::loading::dead_id(id.archetype, id.raw)?));
    id.in_family().or_else(dead).ok_or_else(|| {
        D::Error::custom(format_args!(
            "an id is of an archetype that is not in the family `{}`",
            short_name::<F>()
        ))
    })
}

#[doc(hidden)]
#[macro_export]
macro_rules! __family_serde {
    ($family:ty) => {
        use $crate::persist::serde as __serde;

        impl __serde::Serialize for $family {
            fn serialize<__S: __serde::Serializer>(
                &self,
                to: __S,
            ) -> ::core::result::Result<__S::Ok, __S::Error> {
                __serde::Serialize::serialize(&$crate::AnyId::from(*self), to)
            }
        }

        impl<'de> __serde::Deserialize<'de> for $family {
            fn deserialize<__D: __serde::Deserializer<'de>>(
                from: __D,
            ) -> ::core::result::Result<Self, __D::Error> {
                $crate::persist::read_family(from)
            }
        }
    };
}

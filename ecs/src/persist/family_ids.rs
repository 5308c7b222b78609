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

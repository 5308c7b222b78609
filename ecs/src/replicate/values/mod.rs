//! One value as bytes.

mod stepped;

use postcard::ser_flavors::Flavor;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::stepped::Quantise;
use super::wire::MAX_ENTITY;
use crate::table::sharing::Exact;

/// Why a value has no bytes.
pub type Fault = postcard::Error;

/// A way to send a `T`.
pub trait Codec<T> {
    const IS_STEPPED: bool = false;

    /// What must be alike on both sides, or why the type cannot be sent.
    fn shape() -> Result<String, &'static str>;

    /// `out` is empty.
    fn encode(value: &T, out: &mut Vec<u8>) -> Result<(), Fault>;

    /// The value that the bytes begin with, and its length.
    fn decode(bytes: &[u8]) -> Option<(T, usize)>;
}

/// serde's traits, with an error that says why they are needed.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` is marked `#[ecs(replicate)]`, and cannot be sent",
    label = "this needs every replicated field and resource to have serde's traits",
    note = "add `#[derive(Serialize, Deserialize)]` to it"
)]
pub trait Sendable: Serialize + DeserializeOwned {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned> Sendable for T {}

impl<T: Sendable> Codec<T> for Exact {
    fn shape() -> Result<String, &'static str> {
        crate::persist::shape::trace::<T>(drop)
    }

    #[inline]
    fn encode(value: &T, out: &mut Vec<u8>) -> Result<(), Fault> {
        postcard::serialize_with_flavor(value, Limited(out))
    }

    fn decode(bytes: &[u8]) -> Option<(T, usize)> {
        let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
        Some((value, bytes.len() - rest.len()))
    }
}

/// Gives up on a value as soon as it is too large.
struct Limited<'a>(&'a mut Vec<u8>);

impl Flavor for Limited<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> Result<(), Fault> {
        self.try_extend(&[byte])
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        if self.0.len() + bytes.len() > MAX_ENTITY {
            return Err(Fault::SerializeBufferFull);
        }
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    fn finalize(self) -> Result<(), Fault> {
        Ok(())
    }
}

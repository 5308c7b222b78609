//! One value as bytes, and the ids in it. `docs/wire.md` has the bytes.

// Each uses only those before it.
mod format;
mod short;

mod decoder;
mod encoder;

mod exact;
mod stepped;

pub use self::decoder::{Extent, Ids};
pub use self::encoder::Encoded;
pub use self::exact::Sendable;
pub use self::format::{Archetypes, Format, too_large};
pub use self::short::ValueBytes;
pub use self::stepped::{Numbers, Quantise, numbers_of, on_step};
use crate::codec::{Fault, discard};

/// A way to send a `T`.
pub trait Codec<T> {
    const STEP: Option<f64> = None;
    /// For a codec with a step: a way to encode that `decode` reads back without rounding.
    const ENCODE_EXACTLY: Option<fn(&T, &mut Encoded)> = None;

    fn format(archetypes: &Archetypes) -> Format;

    /// `out` is empty.
    fn encode(value: &T, format: &Format, out: &mut Encoded) -> Result<(), Fault>;

    /// Makes sure that a client would decode the sent bytes to the same value. `echo` is scratch
    /// space.
    fn check(_: &T, _: &Format, _sent: &Encoded, _echo: &mut Encoded) -> Result<(), Fault> {
        Ok(())
    }

    /// The value that the bytes begin with.
    fn decode(bytes: &[u8], format: &Format, ids: Ids) -> Result<(T, Extent), Fault>;

    /// Checks the value that the bytes begin with, and returns only its extent.
    fn measure(bytes: &[u8], format: &Format) -> Result<Extent, Fault> {
        let (value, extent) = Self::decode(bytes, format, Ids::unseen(bytes.len()))?;
        discard(value);
        Ok(extent)
    }
}

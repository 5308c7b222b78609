//! Blocks of serde values. `docs/format.md` has the bytes.
//!
//! A block keeps *tags*, which give the type of every value, apart from *data*, which are the bare
//! numbers and strings. Where all values have the same tags these are written once, and a column
//! of plain numbers costs little more than its bytes.
//!
//! The common serde formats either do not describe themselves, or turn an `f64` into an `f32` and
//! `Some(None)` into `None` without a word. Either would let a changed type load.

mod archetypes;
mod blank;
mod block;
mod bytes;
mod decoder;
mod encoder;
mod fault;
mod flat;
mod ids;
mod raw;
mod read_back;
mod scratch;
#[cfg(any(feature = "record", feature = "replicate"))]
pub(crate) mod shape;
mod tag;
mod tree;
mod trial;
mod unread;

pub(crate) use archetypes::ARCHETYPE_HASH;
pub(crate) use archetypes::{Archetypes, KnownArchetype};
pub(crate) use blank::blank;
#[cfg(feature = "npz")]
pub(crate) use block::Numbers;
pub(crate) use block::{BlockWriter, read_block};
pub(crate) use bytes::{Bytes, push_number, push_text};
pub(crate) use decoder::TypeNames;
#[cfg(feature = "replicate")]
pub(crate) use encoder::is_hash_iterator;
pub use fault::ErrorKind;
pub(crate) use fault::Fault;
pub(crate) use ids::NO_ARCHETYPE;
pub(crate) use raw::{Raw, RawBlock};
pub(crate) use tag::Tag;

/// How deeply values can nest, so that no file can overflow the stack.
const MAX_DEPTH: u32 = 128;
/// The bytes of a name. A block has it once, but a type may copy it at every mention.
const MAX_NAME: usize = 255;
/// The newtype around a value in the readable form. No Rust type has this name.
const READABLE: &str = "@readable";

/// How a value presents itself to serde.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Compact,
    /// As for a text format, which serde assumes inside tagged enums and flattened fields. It is
    /// only for values that do not come back from the compact form.
    Readable,
}

//! What saves, replication and the recorder share to turn serde values into bytes: varints, ids, the
//! probe of a type, and the blocks of a file. `docs/format.md` has the bytes of a block.
//!
//! A block keeps *tags*, which give the type of every value, apart from *data*, which are the bare
//! numbers and strings. Where all values have the same tags the tags are written once, and a column
//! of plain numbers costs little more than its bytes.
//!
//! The common serde formats either do not describe themselves, or turn an `f64` into an `f32` and
//! `Some(None)` into `None` without a word. Either would let a changed type load.
//!
//! A decoder lends nothing from its input, so the bound on a value is `Deserialize<'static>`.

// Each uses only those before it.
mod tag;
pub(crate) mod varint;

mod archetypes;
mod fault;
mod scratch;

mod bytes;
mod sink;

mod encoder;
mod head;

mod flat;
mod ids;
mod tree;

mod masking;
mod probe;
mod raw;
mod unread;

mod decoder;
pub(crate) mod shape;

mod trial;

mod read_back;

mod block;
#[cfg(feature = "npz")]
mod numbers;

pub use archetypes::ARCHETYPE_HASH;
pub(crate) use archetypes::{Archetypes, KnownArchetype};
pub(crate) use block::{BlockWriter, Values, read_block};
pub(crate) use bytes::{Bytes, push_length, push_text};
pub(crate) use decoder::TypeNames;
pub(crate) use fault::{Fault, FaultKind};
pub(crate) use ids::NO_ARCHETYPE;
#[cfg(feature = "npz")]
pub(crate) use numbers::Numbers;
pub(crate) use probe::blank;
pub(crate) use raw::RawBlock;
pub(crate) use tag::Tag;
pub(crate) use tree::Node;
#[cfg(feature = "replicate")]
pub(crate) use {archetypes::archetype_in_id, encoder::is_hash_iterator, scratch::discard};

/// The names of a struct's fields or an enum's variants, as serde lists them.
pub(crate) type Names = &'static [&'static str];

/// How deeply values can nest, so that no file or packet can overflow the stack.
pub(crate) const MAX_DEPTH: u32 = 128;
/// The most bytes in a name. A block has each name once, but a type may copy it at every mention.
const MAX_NAME: usize = 255;
/// The newtype around a value in the readable form. No Rust type has this name.
const READABLE: &str = "@readable";

/// How a value presents itself to serde.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Compact,
    /// The form for text formats, which serde assumes inside tagged enums and flattened fields. Only
    /// a value that does not load from the compact form is written so.
    Readable,
}

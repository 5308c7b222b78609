//! How entities, types and the parts of a world are named.

// Each uses only those before it.
pub(crate) mod label;

pub(crate) mod access;
pub(crate) mod id;
pub(crate) mod id_text;

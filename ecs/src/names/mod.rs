//! How entities, types and the parts of a world are named.

pub(crate) mod access;
pub(crate) mod id;
pub(crate) mod id_text;
pub(crate) mod label;

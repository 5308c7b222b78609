//! What a field's `#[ecs(..)]` attribute says, as data.

#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct FieldInfo {
    pub name: &'static str,
    pub tracked: bool,
    pub indexed: bool,
    pub cascade: bool,
    pub cold: bool,
    /// Whether it has a value index.
    pub keyed: bool,
    /// Whether a parcel's ids in it become those of the world that adopts it.
    pub rewrites_ids: bool,
    pub aliases: &'static [&'static str],
}

/// Marks a field, resource or event that snapshots and files hold.
#[doc(hidden)]
pub struct Persistent;

/// Marks one that they leave out.
#[doc(hidden)]
pub struct Transient;

//! What a field's `#[ecs(..)]` attribute says, as data.

#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct FieldInfo {
    pub name: &'static str,
    pub tracked: bool,
    pub indexed: bool,
    pub cascade: bool,
    pub cold: bool,
    /// Whether the field has a value index.
    pub keyed: bool,
    /// Whether the ids in the field's value are rewritten when a world adopts a parcel.
    pub rewrites_ids: bool,
    pub aliases: &'static [&'static str],
}

/// Marks a field, resource or event that snapshots and files hold.
#[doc(hidden)]
pub struct Persistent;

/// Marks a field, resource or event that snapshots and files leave out.
#[doc(hidden)]
pub struct Transient;

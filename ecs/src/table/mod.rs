//! One archetype's rows, columns, subscriptions and groups, and the remap that moves them.

mod column;
mod fields;
mod groups;
mod history;
mod key;
mod kind;
mod link;
mod link_index;
mod members;
mod payload;
mod pinned;
mod record;
mod regroup_policy;
mod remap;
mod rows;
mod view;

pub use column::{AnyColumn, Column, ColumnLoan};
pub use fields::{At, CloneFields, FieldEntry, Fields, LinksInto, LinksWithin};
pub(crate) use groups::{Groups, MAX_GROUPS, Scan};
pub use history::History;
pub use key::Key;
pub use kind::{CloneKind, Kind, Mut, Plain, Tracked};
#[cfg(feature = "persist")]
pub(crate) use link::LinkValue;
pub use link::{Link, LinkKind, LinkMut};
pub use link_index::LinkIndex;
pub use members::{Members, SubscriptionLoans, SubscriptionTable};
pub use payload::{Movable, Payload, Taken};
pub use pinned::{Pinned, StableMut};
pub use record::{
    Archetype, Field, FieldInfo, HasField, IndexedField, Lasting, Record, Row, RowMut,
    RowsAreSplitIntoColumnsSoTheirStructCannotImplementDrop, Subscription, Tag, TrackedField,
    Transient,
};
pub(crate) use regroup_policy::RegroupPolicy;
pub use remap::{LinkMap, Remap};
pub(crate) use rows::NONE;
pub use rows::Rows;
pub use view::{ColumnRead, ColumnWrite, ReadRun, WriteRun};

//! What a system touches, as constants: checked for aliasing by rustc, and read by the planner.

use crate::label::TypeLabel;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    Write,
    /// A write that takes effect when the system returns.
    Deferred,
}

/// Which part of its owner an access is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    /// Which entities an archetype has.
    Rows,
    /// The right to promise an archetype's next ids.
    Births,
    /// The right to say who is the first to despawn an entity.
    Deaths,
    Members,
    Values,
    /// A column's change ticks and reverse index.
    Notes,
    Resource,
    Events,
    /// Not in the world: the value given by `with`, and the count of `every`.
    Config,
    Counter,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub(crate) part: Part,
    pub(crate) mode: Mode,
    /// The archetype, resource or event.
    pub(crate) owner: TypeLabel,
    pub(crate) subscription: Option<TypeLabel>,
    pub(crate) column: &'static str,
    /// For a query's members: whether it only yields those in the set, or only those not in it.
    pub(crate) filter: Option<bool>,
    /// Whether the world keeps a cursor for this access. Cursors are in the order of the accesses.
    pub(crate) cursor: bool,
}

impl Access {
    pub(crate) const fn new(mode: Mode, part: Part, owner: TypeLabel) -> Self {
        Self { part, mode, owner, subscription: None, column: "", filter: None, cursor: false }
    }

    pub(crate) const fn members(mode: Mode, table: TypeLabel, subscription: TypeLabel) -> Self {
        Self { subscription: Some(subscription), ..Self::new(mode, Part::Members, table) }
    }

    pub(crate) const fn with_cursor(self) -> Self {
        Self { cursor: true, ..self }
    }

    pub(crate) fn same_part(&self, other: &Self) -> bool {
        (self.part, self.owner, self.subscription, self.column)
            == (other.part, other.owner, other.subscription, other.column)
    }

    /// Whether one system may not have both, if they are to the same part.
    pub(crate) const fn excludes(&self, other: &Self) -> bool {
        matches!(
            (self.mode, other.mode),
            (Mode::Write, Mode::Write | Mode::Read) | (Mode::Read, Mode::Write)
        )
    }

    /// The part as a user would write it.
    pub(crate) fn name(&self) -> String {
        let mut name = self.owner.name();
        if let Some(subscription) = self.subscription {
            name = format!("{name}({})", subscription.name());
        }
        if !self.column.is_empty() {
            name = format!("{name}.{}", self.column);
        }
        name
    }
}

/// A tree, because constants cannot be concatenated in generic code.
#[derive(Clone, Copy)]
pub enum Accesses {
    One(Access),
    All(&'static [&'static Accesses]),
}

impl Accesses {
    pub(crate) const NONE: &'static Self = &Self::All(&[]);

    pub(crate) fn to_vec(self) -> Vec<Access> {
        match self {
            Self::One(access) => vec![access],
            Self::All(all) => all.iter().flat_map(|accesses| accesses.to_vec()).collect(),
        }
    }
}

//! What a system touches, as constants, and the one rule by which two accesses conflict. The
//! aliasing checks, the planner and the audit all ask that rule.

use crate::names::label::{TypeLabel, hash};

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
    /// A read of the promised ids. A system can have this together with `Births`.
    Newborns,
    /// The right to despawn, and so to learn whether an entity was still alive.
    Deaths,
    Members,
    /// The members of a state, in a query that has an `entry` of its enum.
    Filter,
    Values,
    /// A column's change ticks and reverse index.
    Watch,
    /// The world's one clock, from which every tracked write takes its tick.
    Clock,
    /// A value index, which is brought up to date before its reader runs.
    Index,
    /// A hook on a resource. `subscription` is the hook's type, and the mode is `Deferred` if the hook
    /// keeps an entry for each system.
    Hook,
    /// Not in the world: a check that follows the system's commit.
    Check,
    /// A relation.
    Pairs,
    Resource,
    Events,
    /// Not in the world: the value given by `with`, and that of a `Local`.
    Config,
    Local,
}

/// Through what a system of turns makes an access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The `each!`, which has the row whose turn it is.
    Own,
    /// `Others`, which has the rest.
    Rest,
    /// What reads rows between two turns.
    Between,
    /// A parameter that works on the acting entity, which must be of one of these archetypes.
    Actor,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub(crate) part: Part,
    pub(crate) mode: Mode,
    /// The archetype, resource or event.
    pub(crate) owner: TypeLabel,
    pub(crate) subscription: Option<TypeLabel>,
    pub(crate) column: &'static str,
    /// For a query's members: whether the query yields only the rows in the set, or only the rows
    /// outside it.
    pub(crate) filter: Option<bool>,
    /// Whether the world keeps a cursor for this access. Cursors are in the order of the accesses.
    pub(crate) cursor: bool,
    /// Whether a system for one entity makes it through its `each!`.
    pub(crate) is_own_row: bool,
    pub(crate) side: Option<Side>,
}

/// What two accesses demand of the steps that make them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Conflict {
    /// The accesses are to different parts.
    Apart,
    /// Both read.
    Shared,
    /// The steps may run together, since effects are committed in declared order.
    CommitsLater,
    /// The later step waits for the earlier step's commit.
    SeesCommit,
    /// The later step waits, and one system cannot have both accesses.
    Aliased,
}

/// How a constant tells types apart, since it cannot compare `TypeId`s.
#[derive(Clone, Copy)]
pub(crate) enum Evidence {
    /// By their keys. This misses generic types, but raises no false alarm.
    Sure,
    /// By their names without arguments. This misses nothing, but can raise a false alarm.
    Suspected,
}

impl Evidence {
    const fn same(self, a: Option<TypeLabel>, b: Option<TypeLabel>) -> bool {
        match (self, a, b) {
            (Self::Sure, Some(a), Some(b)) => {
                matches!((a.0.key, b.0.key), (Some(a), Some(b)) if a == b)
            }
            (Self::Suspected, Some(a), Some(b)) => hash(a.0.ident) == hash(b.0.ident),
            _ => a.is_none() && b.is_none(),
        }
    }
}

impl Access {
    pub(crate) const fn new(mode: Mode, part: Part, owner: TypeLabel) -> Self {
        Self {
            part,
            mode,
            owner,
            subscription: None,
            column: "",
            filter: None,
            cursor: false,
            is_own_row: false,
            side: None,
        }
    }

    pub(crate) const fn members(mode: Mode, table: TypeLabel, subscription: TypeLabel) -> Self {
        Self { subscription: Some(subscription), ..Self::new(mode, Part::Members, table) }
    }

    pub(crate) const fn with_cursor(self) -> Self {
        Self { cursor: true, ..self }
    }

    /// The rule, for two accesses that have the same owner and subscription.
    const fn rule(&self, later: &Self) -> Conflict {
        if self.part as u8 != later.part as u8 || hash(self.column) != hash(later.column) {
            return Conflict::Apart;
        }
        match (self.mode, later.mode) {
            (Mode::Read, Mode::Read) => Conflict::Shared,
            (_, Mode::Deferred) => Conflict::CommitsLater,
            (Mode::Deferred, _) => Conflict::SeesCommit,
            _ => Conflict::Aliased,
        }
    }

    #[inline]
    pub(crate) fn conflict(&self, later: &Self) -> Conflict {
        let is_close = self.part == later.part && self.column.len() == later.column.len();
        if is_close && self.owner == later.owner && self.subscription == later.subscription {
            self.rule(later)
        } else {
            Conflict::Apart
        }
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.conflict(other) != Conflict::Apart
    }

    const fn aliases(&self, other: &Self, evidence: Evidence) -> bool {
        evidence.same(Some(self.owner), Some(other.owner))
            && evidence.same(self.subscription, other.subscription)
            && matches!(self.rule(other), Conflict::Aliased)
    }

    pub(crate) fn hook_name(&self) -> String {
        self.subscription.map(|hook| hook.name()).unwrap_or_default()
    }

    /// The part as a user would write it.
    pub(crate) fn name(&self) -> String {
        self.name_by(|label| label.name())
    }

    pub(crate) fn name_by(&self, name_of: impl Fn(&TypeLabel) -> String) -> String {
        let mut name = name_of(&self.owner);
        if let Some(subscription) = &self.subscription {
            name = format!("{name}({})", name_of(subscription));
        }
        if !self.column.is_empty() {
            name = format!("{name}.{}", self.column);
        }
        name
    }
}

/// The first access that aliases an earlier one. This sees through every generic.
pub(crate) fn first_alias(accesses: &[Access]) -> Option<&Access> {
    let aliases = |at: usize| {
        let later = &accesses[at];
        accesses[..at].iter().any(|earlier| {
            let are_apart = earlier.side.zip(later.side).is_some_and(|(a, b)| a != b);
            !are_apart && earlier.conflict(later) == Conflict::Aliased
        })
    };
    (0..accesses.len()).find(|&at| aliases(at)).map(|at| &accesses[at])
}

/// A tree, because constants cannot be concatenated in generic code.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Accesses {
    One(Access),
    All(&'static [&'static Accesses]),
    /// Accesses on different sides never reach one row at once.
    As(Side, &'static Accesses),
}

impl Accesses {
    pub(crate) const NONE: &'static Self = &Self::All(&[]);

    pub(crate) fn to_vec(self) -> Vec<Access> {
        let mut all = Vec::with_capacity(self.len());
        self.add_to(&mut all);
        all
    }

    fn len(&self) -> usize {
        match self {
            Self::One(_) => 1,
            Self::All(all) => all.iter().map(|accesses| accesses.len()).sum(),
            Self::As(_, accesses) => accesses.len(),
        }
    }

    pub(crate) fn add_to(&self, list: &mut Vec<Access>) {
        match self {
            Self::One(access) => list.push(*access),
            Self::All(all) => all.iter().for_each(|accesses| accesses.add_to(list)),
            &Self::As(side, accesses) => {
                let first = list.len();
                accesses.add_to(list);
                list[first..].iter_mut().for_each(|access| access.side = Some(side));
            }
        }
    }

    /// An access that aliases one of `other`.
    pub(crate) const fn alias_with(&self, other: &Self, evidence: Evidence) -> Option<Access> {
        match (self, other) {
            (Self::One(a), Self::One(b)) if a.aliases(b, evidence) => Some(*a),
            (Self::One(_), Self::One(_)) => None,
            (&Self::All(mut all), other) | (other, &Self::All(mut all)) => {
                while let [first, rest @ ..] = all {
                    if let Some(access) = first.alias_with(other, evidence) {
                        return Some(access);
                    }
                    all = rest;
                }
                None
            }
            (&Self::As(a, _), &Self::As(b, _)) if a as u8 != b as u8 => None,
            (Self::As(_, inner), other) | (other, Self::As(_, inner)) => {
                inner.alias_with(other, evidence)
            }
        }
    }

    /// For a tuple: the accesses of each part.
    pub(crate) const fn parts(&self) -> &'static [&'static Self] {
        if let Self::All(all) = self { all } else { &[] }
    }

    /// The first accesses that are made on a side.
    pub(crate) const fn on_side(&self, side: Side) -> Option<&'static Self> {
        match *self {
            Self::As(its, inner) if its as u8 == side as u8 => Some(inner),
            Self::All(mut all) => {
                while let [first, rest @ ..] = all {
                    if let Some(found) = first.on_side(side) {
                        return Some(found);
                    }
                    all = rest;
                }
                None
            }
            _ => None,
        }
    }

    /// An archetype whose rows are read here, and surely not in `other`.
    pub(crate) const fn rows_not_in(&self, other: &Self) -> Option<TypeLabel> {
        match *self {
            Self::One(access @ Access { part: Part::Rows, .. }) => {
                let write = Self::One(Access { mode: Mode::Write, ..access });
                match write.alias_with(other, Evidence::Suspected) {
                    Some(_) => None,
                    None => Some(access.owner),
                }
            }
            Self::One(_) => None,
            Self::As(_, inner) => inner.rows_not_in(other),
            Self::All(mut all) => {
                while let [first, rest @ ..] = all {
                    if let Some(found) = first.rows_not_in(other) {
                        return Some(found);
                    }
                    all = rest;
                }
                None
            }
        }
    }

    /// An access that aliases another access in this tree.
    pub(crate) const fn alias_within(&self, evidence: Evidence) -> Option<Access> {
        let mut all = match *self {
            Self::One(_) => return None,
            Self::As(_, inner) => return inner.alias_within(evidence),
            Self::All(all) => all,
        };
        while let [first, rest @ ..] = all {
            if let Some(access) = first.alias_within(evidence) {
                return Some(access);
            }
            if let Some(access) = Self::All(rest).alias_with(first, evidence) {
                return Some(access);
            }
            all = rest;
        }
        None
    }
}

/// The accesses of a parameter that adds or removes rows of `A`, and holds the sole `right` to do
/// so.
macro_rules! structural {
    ($right:expr) => {
        &Accesses::All(&[
            &Accesses::One(Access::new(Mode::Read, Part::Rows, A::LABEL)),
            &Accesses::One(Access::new(Mode::Deferred, Part::Rows, A::LABEL)),
            &Accesses::One(Access::new(Mode::Write, $right, A::LABEL)),
        ])
    };
}

pub(crate) use structural;

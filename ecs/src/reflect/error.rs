//! Why an edit was refused.

use std::fmt;

/// An edit was refused, and has changed nothing. The message names the part at fault.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The world has no archetype, subscription, field or resource of that name.
    UnknownName,
    /// The entity is dead, or is not in the subscription that has the field.
    NotFound,
    /// A value is missing, is given twice, or is not one of the field's type.
    BadValue,
}

impl Error {
    pub(super) fn new(kind: ErrorKind, message: String) -> Self {
        Self { kind, message }
    }

    pub(super) fn bad_value(part: &str, problem: impl fmt::Display) -> Self {
        Self::new(ErrorKind::BadValue, format!("`{part}` {problem}"))
    }

    /// `owner` has no `what` called `name`, but has the `known` ones.
    pub(super) fn unknown<'a>(
        owner: &str,
        what: &str,
        name: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Self {
        let known = Vec::from_iter(known.map(|it| format!("`{it}`")));
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        Self::new(ErrorKind::UnknownName, format!("{owner} has no {what} `{name}`; it has {known}"))
    }

    /// Its cause.
    #[must_use]
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

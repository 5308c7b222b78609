//! Why a save or a load failed.

use std::path::Path;
use std::{fmt, io};

use crate::codec::{Fault, FaultKind};

/// What went wrong, in broad terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The reader, writer or file system failed.
    Io,
    /// The data is empty, not Slotwise's, or a parcel in place of a world or the reverse.
    Foreign,
    /// A later release wrote it, in a format that this one does not know.
    Newer,
    /// It is cut short, fails a checksum, or has impossible contents.
    Damaged,
    /// It is whole, but does not fit the program's schema. A [`Migration`](super::Migration) or an
    /// attribute can bridge that.
    Mismatch,
    /// The world cannot be written: a value refused, would not load as it is, or nests too deeply,
    /// or two parts share a name.
    Unsupported,
}

/// A save or a load failed. The world is as it was.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    part: Option<String>,
    path: Option<String>,
    io: Option<io::Error>,
}

impl Error {
    /// What went wrong.
    #[must_use]
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The table, column, resource or event at fault, such as `Creature.pos`.
    #[must_use]
    pub fn part(&self) -> Option<&str> {
        self.0.part.as_deref()
    }

    /// The cause of an [`ErrorKind::Io`].
    #[must_use]
    pub fn io_error(&self) -> Option<&io::Error> {
        self.0.io.as_ref()
    }

    pub(super) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details { kind, message, part: None, path: None, io: None }))
    }

    pub(super) fn damaged(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Damaged, message)
    }

    pub(super) fn mismatch(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Mismatch, message)
    }

    pub(super) fn about(mut self, part: impl fmt::Display) -> Self {
        self.0.part = Some(part.to_string()).filter(|part| !part.is_empty());
        self
    }

    pub(super) fn at(mut self, path: &Path) -> Self {
        self.0.path = Some(path.display().to_string());
        self
    }

    pub(super) fn advise(mut self, advice: &str) -> Self {
        self.0.message = format!("{}; {advice}", self.0.message);
        self
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        let mut error = Self::new(ErrorKind::Io, &cause);
        error.0.io = Some(cause);
        error
    }
}

#[doc(hidden)]
impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let kind = match fault.kind() {
            FaultKind::Damaged => ErrorKind::Damaged,
            FaultKind::Mismatch => ErrorKind::Mismatch,
            _ => ErrorKind::Unsupported,
        };
        Self::new(kind, fault)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { kind, message, part, path, .. } = &*self.0;
        if let Some(path) = path {
            write!(f, "{path}: ")?;
        }
        if *kind == ErrorKind::Damaged {
            f.write_str("damaged data: ")?;
        }
        if let Some(part) = part {
            write!(f, "`{part}`: ")?;
        }
        f.write_str(message)
    }
}

impl std::error::Error for Error {}

//! Why a value could not be written or read.

use std::error::Error;
use std::fmt;

use super::tag::Tag;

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
    /// It is whole, but does not fit the program's schema. A [`Migration`](crate::persist::Migration) or an
    /// attribute can bridge that.
    Mismatch,
    /// The world cannot be written: a value refused, would not load as it is, or nests too deeply,
    /// or two parts share a name.
    Unsupported,
}

#[derive(Debug)]
pub struct Fault(pub(crate) Box<(ErrorKind, String)>);

impl Fault {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new((kind, message.to_string())))
    }

    pub(crate) fn damaged(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Damaged, message)
    }

    pub(super) fn too_deep(kind: ErrorKind) -> Self {
        Self::new(kind, format_args!("a value nests more than {} deep", super::MAX_DEPTH))
    }

    #[cold]
    pub(super) fn changed(saved: &str, wanted: &str) -> Self {
        Self::new(
            ErrorKind::Mismatch,
            format_args!("the file has {saved} where the program has {wanted}"),
        )
    }

    pub(super) fn no_place(saved: Tag) -> Self {
        Self::changed(saved.in_words(), "no place for it")
    }

    pub(super) fn in_field(mut self, field: &str) -> Self {
        if self.0.0 == ErrorKind::Mismatch {
            self.0.1 = format!("in `{field}`: {}", self.0.1);
        }
        self
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

impl Error for Fault {}

impl serde::ser::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }
}

impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(ErrorKind::Mismatch, message)
    }
}

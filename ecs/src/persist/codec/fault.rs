//! Why a value could not be written or read.

use std::error::Error;
use std::fmt;

use super::tag::Tag;
use crate::persist::ErrorKind;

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

#[doc(hidden)]
impl From<Fault> for crate::persist::Error {
    fn from(fault: Fault) -> Self {
        Self::new(fault.0.0, fault)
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

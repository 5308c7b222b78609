//! Why a value could not be written or read.

use std::error::Error;
use std::fmt;

use super::tag::Tag;

/// Saves and replication each turn this into their own `ErrorKind`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FaultKind {
    /// The bytes cannot be any value.
    Damaged,
    /// The bytes are a value of another type.
    Mismatch,
    /// The value cannot be written.
    Unsupported,
    /// The value is too large for a packet.
    #[cfg(feature = "replicate")]
    TooLarge,
}

/// It is boxed, so that a result fits a register.
#[derive(Debug)]
pub struct Fault(Box<(FaultKind, String)>);

impl Fault {
    #[cold]
    pub(crate) fn new(kind: FaultKind, message: impl fmt::Display) -> Self {
        Self(Box::new((kind, message.to_string())))
    }

    pub(crate) fn damaged(message: impl fmt::Display) -> Self {
        Self::new(FaultKind::Damaged, message)
    }

    pub(crate) fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(FaultKind::Unsupported, message)
    }

    pub(crate) fn kind(&self) -> FaultKind {
        self.0.0
    }

    pub(super) fn too_deep(kind: FaultKind) -> Self {
        Self::new(kind, format_args!("a value nests more than {} deep", super::MAX_DEPTH))
    }

    #[cold]
    pub(super) fn changed(saved: &str, wanted: &str) -> Self {
        Self::new(
            FaultKind::Mismatch,
            format_args!("the file has {saved} where the program has {wanted}"),
        )
    }

    pub(super) fn no_place(saved: Tag) -> Self {
        Self::changed(saved.in_words(), "no place for it")
    }

    pub(super) fn in_field(mut self, field: &str) -> Self {
        if self.0.0 == FaultKind::Mismatch {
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
        Self::unsupported(message)
    }
}

/// The writer has read each value back, so a type that rejects a value is not the type that wrote it.
impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(FaultKind::Mismatch, message)
    }
}

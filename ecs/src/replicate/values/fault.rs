//! Why a value cannot be written or read.

use std::fmt;

use crate::replicate::wire::MAX_ENTITY;
use crate::replicate::{Error, ErrorKind};

/// It is boxed, so that a result fits a register.
#[derive(Debug)]
pub struct Fault(Box<Error>);

impl Fault {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Error::new(kind, message)))
    }

    pub fn damaged(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Damaged, message)
    }

    pub fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub fn too_large() -> Self {
        let most = MAX_ENTITY >> 10;
        let message = format_args!("an entity or a resource replicates at most {most} KiB");
        Self::new(ErrorKind::Limit, message)
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind()
    }
}

impl From<Error> for Fault {
    #[cold]
    fn from(error: Error) -> Self {
        Self(Box::new(error))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Fault {}

impl serde::ser::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::unsupported(message)
    }
}

/// The server has read the value back, so a type that rejects it is not the server's.
impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(ErrorKind::Mismatch, message)
    }
}

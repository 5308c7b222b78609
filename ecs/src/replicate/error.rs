//! What can go wrong.

use std::fmt;

use crate::AnyId;
use crate::codec::{Fault, FaultKind};

/// Why a packet or an acknowledgement was refused, or something could not be sent.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    entity: Option<AnyId>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes were changed on the way, or say what cannot be true.
    Damaged,
    /// The other side has another schema, or another version of the wire format.
    Mismatch,
    /// No client with that id is connected.
    UnknownClient,
    /// An entity, an event or an input is too large, or a client would know too many entities.
    Limit,
    /// A type or a value cannot be sent.
    Unsupported,
    /// A journal could not be written or read.
    Io,
    /// A replay took another course than the match did.
    Desync,
    /// A step of the workload that a mirror predicts with, or that a replay runs, has failed.
    Step,
}

impl Error {
    #[cold]
    pub(super) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), entity: None }
    }

    #[cold]
    pub(super) fn damaged(how: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Damaged, format_args!("the message is damaged: {how}"))
    }

    /// For something with this name that could not be encoded.
    #[cold]
    pub(super) fn unsendable(name: &str, fault: &Fault) -> Self {
        Self::new(ErrorKind::of(fault), format_args!("`{name}` cannot be sent: {fault}"))
    }

    pub(super) fn about(self, entity: Option<AnyId>) -> Self {
        Self { entity, ..self }
    }

    /// The entity that could not be sent, if that is the cause.
    pub fn entity(&self) -> Option<AnyId> {
        self.entity
    }

    /// Which kind of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl ErrorKind {
    pub(super) fn of(fault: &Fault) -> Self {
        match fault.kind() {
            FaultKind::Damaged => Self::Damaged,
            FaultKind::Mismatch => Self::Mismatch,
            FaultKind::Unsupported => Self::Unsupported,
            FaultKind::TooLarge => Self::Limit,
        }
    }
}

/// For the errors of a `wire::Reader`, which all mean damage.
#[doc(hidden)]
impl From<Error> for Fault {
    #[cold]
    fn from(error: Error) -> Self {
        Self::damaged(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

//! Why a run stopped.

use std::error::Error;
use std::fmt;

use crate::runtime::unwind::Panic;
use crate::system::SystemError;

#[derive(Debug)]
pub(super) enum Cause {
    Error(SystemError),
    Panic(String),
    /// One of its parameters has found a fault. The plan does not allow for such a fault, so it ends the run as a panic does.
    Complaint(SystemError),
    /// Why it cannot be a step of an observer.
    Refusal(SystemError),
}

impl Cause {
    #[cold]
    pub(super) fn from_panic(panic: &Panic) -> Self {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
        Self::Panic(text.unwrap_or("(no message)").to_owned())
    }
}

/// A step returned an error, panicked, or was refused. See [`Workload::try_run`](crate::Workload::try_run).
#[derive(Debug)]
pub struct RunError {
    pub(super) step: String,
    pub(super) cause: Cause,
}

impl RunError {
    /// The step's name, as in the plan.
    #[must_use]
    pub fn step(&self) -> &str {
        &self.step
    }

    /// The error that the step returned, for downcasting, or why it was refused. `None` means that
    /// it panicked.
    #[must_use]
    pub fn error(&self) -> Option<&(dyn Error + Send + Sync + 'static)> {
        match &self.cause {
            Cause::Error(error) | Cause::Complaint(error) | Cause::Refusal(error) => Some(&**error),
            Cause::Panic(_) => None,
        }
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Cause::Error(error) | Cause::Complaint(error) => {
                write!(f, "system `{}` failed: {error}", self.step)
            }
            Cause::Refusal(why) => write!(f, "system `{}` cannot observe: {why}", self.step),
            Cause::Panic(text) => write!(f, "system `{}` panicked: {text}", self.step),
        }
    }
}

impl Error for RunError {
    /// The step's own error is part of the message, so this is the source of that error.
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.error()?.source()
    }
}

//! One map, simulated by a process for each of its regions. `docs/scaling.md` is the manual.

#![warn(missing_docs)]

pub mod demo;
pub mod exchange;

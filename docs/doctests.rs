//! The code in the README and the manual, run as doctests.

#![cfg(doctest)]

#[doc = include_str!("../README.md")]
mod readme {}

#[doc = include_str!("guide.md")]
mod guide {}

#[doc = include_str!("workloads.md")]
mod workloads {}

#[doc = include_str!("spatial.md")]
mod spatial {}

#[doc = include_str!("storage.md")]
mod storage {}

#[doc = include_str!("saving.md")]
mod saving {}

#[doc = include_str!("coming-from.md")]
mod coming_from {}

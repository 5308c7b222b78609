//! The code in the README and the manual, run as doctests.

#![cfg(doctest)]

#[doc = include_str!("../README.md")]
mod readme {}

#[doc = include_str!("../docs/guide.md")]
mod guide {}

#[doc = include_str!("../docs/modelling.md")]
mod modelling {}

#[doc = include_str!("../docs/workloads.md")]
mod workloads {}

#[doc = include_str!("../docs/spatial.md")]
mod spatial {}

#[doc = include_str!("../docs/storage.md")]
mod storage {}

#[doc = include_str!("../docs/saving.md")]
mod saving {}

#[doc = include_str!("../docs/replication.md")]
mod replication {}

#[doc = include_str!("../docs/action-games.md")]
mod action_games {}

#[doc = include_str!("../docs/simulation.md")]
mod simulation {}

#[cfg(feature = "record")]
#[doc = include_str!("../docs/study.md")]
mod study {}

#[cfg(feature = "explore")]
#[doc = include_str!("../docs/explorer.md")]
mod explorer {}

#[doc = include_str!("../docs/extending.md")]
mod extending {}

#[doc = include_str!("../docs/coming-from.md")]
mod coming_from {}

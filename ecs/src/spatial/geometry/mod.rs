//! Numbers, positions and cells, and the inner loops that measure distances.

pub(super) mod coord;
mod doubles;
pub(super) mod error;
pub(super) mod first_column;
pub(super) mod kernel;
mod lanes;
pub(super) mod layout;
pub(super) mod number;
pub(super) mod position;
pub(crate) mod z_order;

//! Interest management: what each client knows.

pub(super) mod cells;
mod id_table;
pub(super) mod viewer;

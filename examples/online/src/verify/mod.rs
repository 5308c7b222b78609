//! `--verify`. Each bot keeps a diary and the server keeps minutes, and at the end the two are compared.

pub mod audit;
mod census;
pub mod diary;
mod figures;
pub mod minutes;

//! The explorer, as a script uses it. `tests/browser` drives the page.

mod controls;
mod edits;
mod guards;
mod map;
mod program;
mod server;
mod tables;
mod town;
mod values;

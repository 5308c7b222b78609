//! The code that more than one program uses. Each example is a folder with a `main.rs`.
//!
//! The rules that only other packages import are behind features, so that no example builds another's.

#[cfg(feature = "drivers")]
pub mod ecosystem;
pub mod support;

#[cfg(feature = "arena")]
pub mod arena {
    pub mod battleground;
    pub mod recruiting;
    pub mod rules;
    pub mod schema;
}

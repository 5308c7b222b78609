//! The code that more than one program uses. Each example is a folder with a `main.rs`.

#[cfg(feature = "drivers")]
pub mod ecosystem;
pub mod support;

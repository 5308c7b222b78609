//! What the library needs from the machine: vector instructions, threads and unwinding.

pub(crate) mod simd;
pub(crate) mod threads;
pub(crate) mod unwind;

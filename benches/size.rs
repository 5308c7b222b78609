//! A debug build measures nothing, so it runs each benchmark at a tiny size, to show that it works.

pub const fn sized<T: Copy>(full: T, tiny: T) -> T {
    if cfg!(debug_assertions) { tiny } else { full }
}

//! A knob on the page.

use std::fmt::Display;
use std::str::FromStr;

/// A value that a world is set up from. See [`Explorer::restarts`](super::Explorer::restarts).
#[derive(Clone, Debug, serde::Serialize)]
pub struct Parameter {
    /// What the page calls it.
    pub name: String,
    /// A line on what it means, or nothing.
    pub about: String,
    /// Its value as one would type it. The page gives a number a slider, and `true` or `false` a switch.
    pub value: String,
}

impl Parameter {
    /// One with this first value.
    pub fn new(name: &str, value: impl Display) -> Self {
        Self { name: name.to_owned(), about: String::new(), value: value.to_string() }
    }

    /// Reads the value.
    ///
    /// # Errors
    /// If it is not a `T`. The message names the parameter.
    pub fn parse<T: FromStr<Err: Display>>(&self) -> Result<T, String> {
        let Self { name, value, .. } = self;
        value.trim().parse().map_err(|why| format!("`{name}` cannot be {value:?}: {why}"))
    }
}

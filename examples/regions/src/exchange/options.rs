//! The settings of an exchange.

use std::path::PathBuf;
use std::time::Duration;

use super::{Error, Map, Region};

/// What an [`Exchange`](super::Exchange) needs to know.
#[derive(Clone, Debug)]
pub struct Options {
    /// The first token of every subject, which keeps apart the maps on one broker.
    pub name: String,
    /// How the map is cut.
    pub map: Map,
    /// The region that this process owns.
    pub home: Region,
    /// Whatever else all regions and their saves must agree on, such as a seed or a version.
    pub rules: String,
    /// Where this region is saved.
    pub save_path: PathBuf,
    /// How long to wait for a neighbour or the broker.
    pub timeout: Duration,
    /// The most bytes that the broker keeps for this region. It must hold all that arrives between
    /// two saves. A full inbox refuses letters and never drops one. One that holds letters keeps
    /// a higher limit that it has.
    pub inbox_bytes: i64,
}

impl Options {
    /// Checks what can be checked without a broker.
    ///
    /// # Errors
    /// If `home` is not on the map, or `name` cannot be part of a subject and of a stream's name.
    pub fn check(&self) -> Result<(), Error> {
        let Self { name, map, home, .. } = self;
        let problem = if !map.regions().any(|region| region == *home) {
            format!("there is no region {home} among {map}")
        } else if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            format!("the name `{name}` must be ASCII letters, digits and hyphens")
        } else {
            return Ok(());
        };
        Err(Error::Options(problem))
    }
}

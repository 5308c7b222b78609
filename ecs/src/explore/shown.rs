//! Any value as JSON, within a limit.

use std::fmt::Debug;
use std::io::Write;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::reflect::Value;

/// The bytes of a value in a table, and of one that is looked at by itself.
pub(super) const IN_A_TABLE: usize = 512;
pub(super) const ALONE: usize = 16 << 10;

/// Refuses what goes past its limit, so that a long value takes no longer than a short one.
struct Bounded(Vec<u8>, usize);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.write(&bytes[..bytes.len().min(self.1 - self.0.len())])
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub(super) fn json(value: &impl Serialize, limit: usize) -> Option<String> {
    let mut out = Bounded(Vec::with_capacity(64), limit);
    serde_json::to_writer(&mut out, value).ok()?;
    String::from_utf8(out.0).ok()
}

pub(super) fn debug(value: &dyn Debug, limit: usize) -> String {
    let mut out = Bounded(Vec::new(), limit);
    let end = if write!(out, "{value:?}").is_ok() { "" } else { "…" };
    String::from_utf8_lossy(&out.0).trim_end_matches('\u{fffd}').to_owned() + end
}

/// The value as JSON, if it has that form and keeps its meaning there.
pub(super) fn exact(value: Value, limit: usize) -> Option<String> {
    // serde_json writes NaN and the infinities as `null`.
    let is_lossy = || {
        let text = debug(&value, 4 * limit);
        let mut outside_quotes = text.split('"').step_by(2);
        outside_quotes.any(|it| {
            it.split(|it: char| !it.is_alphanumeric() && it != '_')
                .any(|it| it == "NaN" || it == "inf")
        })
    };
    value
        .has_serde()
        .then(|| json(&value, limit))?
        .filter(|json| !(json.contains("null") && is_lossy()))
}

/// `{"$text": ".."}`, for what has no JSON.
pub(super) fn as_text(value: Value, limit: usize) -> Box<RawValue> {
    to_raw_value(&serde_json::json!({ "$text": debug(&value, limit.min(IN_A_TABLE)) }))
        .expect("it is text")
}

pub(super) fn shown(value: Value, limit: usize) -> Box<RawValue> {
    let json = exact(value, limit).and_then(|it| RawValue::from_string(it).ok());
    json.unwrap_or_else(|| as_text(value, limit))
}

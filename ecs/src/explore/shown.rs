//! Any value as JSON, within a limit.

use std::fmt::Debug;
use std::io::Write;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_value::Value as Tree;

use crate::AnyId;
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

pub(super) fn without_option(ty: &str) -> &str {
    ty.strip_prefix("Option<").and_then(|it| it.strip_suffix('>')).unwrap_or(ty)
}

/// Whether serde would write some ids of this type as numbers.
pub(super) fn has_ids(ty: &str) -> bool {
    ty.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| it == "Id" || it == "AnyId")
}

/// For a link, an id, or an option of one: what it names.
pub(super) fn target(value: Value) -> Option<Option<AnyId>> {
    let ty = without_option(value.type_name());
    let by_text =
        || debug(&value, IN_A_TABLE).trim_start_matches("Some(").trim_end_matches(')').parse().ok();
    value.as_link().or_else(|| (ty == "AnyId" || ty.starts_with("Id<")).then(by_text))
}

/// serde_json would write these as `null`.
fn spell_out_non_finite(tree: &mut Tree) -> bool {
    let number = match tree {
        Tree::F32(number) if !number.is_finite() => f64::from(*number),
        Tree::F64(number) if !number.is_finite() => *number,
        Tree::Option(Some(inner)) | Tree::Newtype(inner) => return spell_out_non_finite(inner),
        Tree::Seq(items) => {
            return items.iter_mut().map(spell_out_non_finite).filter(|&it| it).count() > 0;
        }
        Tree::Map(members) => {
            return members.values_mut().map(spell_out_non_finite).filter(|&it| it).count() > 0;
        }
        _ => return false,
    };
    *tree =
        Tree::Map([(Tree::String("$text".to_owned()), Tree::String(number.to_string()))].into());
    true
}

fn as_json(value: Value, limit: usize) -> Option<String> {
    if let Some(target) = target(value) {
        return json(&target.map(|id| id.to_string()), limit);
    }
    let text =
        (value.has_serde() && !has_ids(value.type_name())).then(|| json(&value, limit))??;
    let mut tree = text.contains("null").then(|| serde_value::to_value(value).ok()).flatten();
    if tree.as_mut().is_some_and(spell_out_non_finite) { json(&tree, limit) } else { Some(text) }
}

/// `{"$text": ".."}`, for what has no JSON.
pub(super) fn as_text(value: Value, limit: usize) -> Box<RawValue> {
    to_raw_value(&serde_json::json!({ "$text": debug(&value, limit.min(IN_A_TABLE)) }))
        .expect("it is text")
}

pub(super) fn shown(value: Value, limit: usize) -> Box<RawValue> {
    let json = as_json(value, limit).and_then(|it| RawValue::from_string(it).ok());
    json.unwrap_or_else(|| as_text(value, limit))
}

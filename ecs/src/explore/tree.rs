//! Any value as a tree of its parts, from serde or else from its `Debug` text.

use std::fmt::Debug;

pub(super) use serde_value::Value as Tree;

use super::shown::{self, ALONE};
use crate::reflect::Value;

const AXES: [&str; 3] = ["x", "y", "z"];

pub(super) fn of(value: Value) -> Tree {
    if let Some(target) = shown::target(value) {
        return target.map_or(Tree::Unit, |id| Tree::String(id.to_string()));
    }
    let by_serde = (value.has_serde() && !shown::has_ids(value.type_name()))
        .then(|| serde_value::to_value(value).ok());
    by_serde.flatten().unwrap_or_else(|| by_debug(&value, value.type_name()))
}

/// The name of the type tells a struct from an enum's variant.
pub(super) fn by_debug(value: &dyn Debug, ty: &str) -> Tree {
    let is_struct =
        |name: &str| ty.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| it == name);
    parse(&shown::debug(value, ALONE), &is_struct, 8)
}

fn parse(text: &str, is_struct: &dyn Fn(&str) -> bool, depth: u32) -> Tree {
    let text = text.trim();
    let split =
        text.split_once(['(', '[', '{']).filter(|it| depth > 0 && !it.0.contains(['"', '\'']));
    let Some((name, inner)) =
        split.and_then(|(name, rest)| Some((name.trim(), rest.strip_suffix([')', ']', '}'])?)))
    else {
        return leaf(text);
    };
    if name == "Some" {
        return parse(inner, is_struct, depth - 1);
    } else if !name.is_empty() && !is_struct(name) {
        return Tree::String(name.to_owned());
    }
    let (pieces, part) = (pieces(inner), |text: &str| parse(text, &|_| true, depth - 1));
    let members = pieces.iter().map(|it| it.split_once(':').filter(|_| text.ends_with('}')));
    match members.map(|it| it.map(|(key, value)| (leaf(key.trim()), part(value)))).collect() {
        Some(members) if !pieces.is_empty() => Tree::Map(members),
        _ if pieces.len() == 1 && !name.is_empty() => part(inner),
        _ => Tree::Seq(pieces.into_iter().map(part).collect()),
    }
}

fn leaf(text: &str) -> Tree {
    let number = || {
        text.parse()
            .map(Tree::I64)
            .or_else(|_| text.parse().map(Tree::U64))
            .or_else(|_| text.parse().map(Tree::F64))
    };
    match text {
        "None" => Tree::Unit,
        "true" | "false" => Tree::Bool(text == "true"),
        _ => number().unwrap_or_else(|_| {
            Tree::String(serde_json::from_str(text).unwrap_or_else(|_| text.to_owned()))
        }),
    }
}

/// Splits at the commas that are outside all brackets and quotes.
fn pieces(text: &str) -> Vec<&str> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0, false, false);
    let is_end = |letter| {
        match letter {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            '(' | '[' | '{' if !is_quoted => depth += 1,
            ')' | ']' | '}' if !is_quoted => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0 && !is_quoted
    };
    text.split(is_end).filter(|it| !it.trim().is_empty()).collect()
}

/// Without the options and the newtypes around it.
pub(super) fn bare(tree: &Tree) -> &Tree {
    match tree {
        Tree::Option(Some(inner)) | Tree::Newtype(inner) => bare(inner),
        _ => tree,
    }
}

/// `x` stands for 0, and so on.
pub(super) fn number_of(part: &str) -> Option<usize> {
    part.parse().ok().or_else(|| AXES.iter().position(|it| *it == part))
}

/// A member by its name, or an item or an axis by its number.
pub(super) fn part<'t>(tree: &'t Tree, name: &str) -> Option<&'t Tree> {
    let nth = number_of(name);
    match bare(tree) {
        Tree::Seq(items) => items.get(nth?),
        Tree::Map(members) => {
            let is_named = |key: &Tree, name| match bare(key) {
                Tree::String(key) => key == name,
                key => shown::json(key, ALONE).is_some_and(|key| key == name),
            };
            let find = |name| members.iter().find(|it| is_named(it.0, name)).map(|it| it.1);
            find(name).or_else(|| find(AXES.get(nth?)?))
        }
        _ => None,
    }
}

/// The parts of a short list, or of a struct of axes.
pub(super) fn axes(tree: &Tree) -> Option<Vec<&Tree>> {
    let is_axis = |key: &Tree| matches!(key, Tree::String(key) if AXES.contains(&&**key));
    match bare(tree) {
        Tree::Seq(items) if (2..=4).contains(&items.len()) => Some(items.iter().collect()),
        Tree::Map(members) if members.len() > 1 && members.keys().all(is_axis) => {
            Some(members.values().collect())
        }
        _ => None,
    }
}

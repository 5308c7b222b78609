//! What steps are called. Dice and cursors follow from these names, so they come from the program's text,
//! and never contain what the compiler calls a type.

use std::borrow::Cow;

use crate::names::access::Access;
use crate::names::label::{TypeLabel, hash, without_paths};

/// A function as `workload!` lists it. For a closure all of it is empty.
#[doc(hidden)]
#[derive(Clone, Copy, Default)]
pub struct Spelling {
    /// Without its module and its arguments.
    pub name: &'static str,
    /// With its module.
    pub path: &'static str,
    pub arguments: &'static [&'static str],
    /// Whether the arguments may be the type parameters of a function around it.
    pub is_open: bool,
}

impl Spelling {
    pub(super) const NONE: Self = Self { name: "", path: "", arguments: &[], is_open: false };
}

/// An entry of `workload!`.
#[doc(hidden)]
#[derive(Clone, Copy, Default)]
pub struct Listing {
    pub step: Spelling,
    /// The conditions of its `run_if`s, the outermost first.
    pub conditions: &'static [Spelling],
    /// The argument of its `with`.
    pub config: &'static str,
    /// Whether the text in `config` always has the same value.
    pub is_constant: bool,
    /// Where the `workload!` stands.
    pub module: &'static str,
}

#[derive(Default)]
pub(super) struct StepName {
    /// From `#[system(name = "..")]`, or the library's own.
    pub(super) pinned: Option<String>,
    /// From `named`. It replaces the whole name, generic arguments included.
    pub(super) given: Option<String>,
    /// Nothing until `workload!` has seen the step.
    pub(super) listed: Option<(&'static Spelling, &'static Listing)>,
    /// What this compiler calls the function.
    pub(super) type_name: &'static str,
}

/// The generic arguments in a type's name.
fn arguments_in(type_name: &str) -> Vec<&str> {
    let (mut arguments, mut depth, mut start) = (Vec::new(), 0_usize, 0);
    for (at, letter) in type_name.match_indices(['<', '(', ',', ')', '>']) {
        if type_name[..=at].ends_with("->") {
            continue;
        }
        if depth == 1 && matches!(letter, "," | ">") {
            arguments.push(type_name[start..at].trim());
        }
        match letter {
            "<" | "(" => depth += 1,
            ">" | ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == 1 && matches!(letter, "," | "<") {
            start = at + 1;
        }
    }
    arguments.retain(|it| !it.starts_with('\''));
    arguments
}

impl StepName {
    /// `graze<Sheep>`. An argument that is one of the world's `records` goes by its saved name, also where
    /// it is written as an alias or a type parameter.
    pub(super) fn full(
        &self,
        accesses: &[Access],
        records: impl Iterator<Item = TypeLabel> + Clone,
    ) -> Cow<'_, str> {
        if let Some(given) = &self.given {
            return given.into();
        }
        let Spelling { name, arguments, is_open, .. } = self.listing().0;
        let name = self.pinned.as_deref().unwrap_or(name);
        if arguments.is_empty() {
            return name.into();
        }
        let (types, mut are_all_known) = (arguments_in(self.type_name), true);
        let argument = |(nth, text): (usize, &&str)| {
            let found = types.get(nth).filter(|_| types.len() == arguments.len());
            let record = records.clone().find(|it| found == Some(&(it.full_name)()));
            are_all_known &= record.is_some();
            record.map_or_else(|| without_paths(text).into_owned(), |it| it.saved_name())
        };
        let arguments = Vec::from_iter(arguments.iter().enumerate().map(argument));
        let mut full = format!("{name}<{}>", arguments.join(", "));
        // Any other type parameter reads the same in every instance, but what the instances borrow differs.
        if is_open && !are_all_known {
            let borrowed =
                accesses.iter().flat_map(|it| [Some(it.owner), it.subscription]).flatten();
            let borrowed = borrowed.filter(|label| !label.ident.is_empty());
            let names = std::collections::BTreeSet::from_iter(borrowed.map(|it| it.saved_name()));
            names.iter().for_each(|name| full += &format!(" {name}"));
        }
        full.into()
    }

    /// How the step was listed. Both are empty for a step that was not.
    pub(super) fn listing(&self) -> (Spelling, Listing) {
        self.listed.map(|(spelling, listing)| (*spelling, *listing)).unwrap_or_default()
    }

    /// What tells a step from another of the same name: its `with`, its path, and the module that lists it, without the crate.
    pub(super) fn spelling(&self) -> [u64; 3] {
        let (Spelling { path, .. }, Listing { config, module, .. }) = self.listing();
        let is_spelled = self.pinned.is_none() && self.given.is_none();
        let module = module.split_once("::").unwrap_or_default().1;
        [config, if is_spelled { path } else { "" }, module].map(hash)
    }
}

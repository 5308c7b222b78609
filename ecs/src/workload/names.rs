//! What steps are called. Dice and cursors follow from these names, so they come from the program's text:
//! what the compiler calls a type is only for messages.

use crate::access::Access;
use crate::label::without_paths;

/// A function as `workload!` lists it. For a closure all of it is empty.
#[doc(hidden)]
#[derive(Clone, Copy, Default)]
pub struct Spelling {
    /// Without its module and its arguments.
    pub name: &'static str,
    /// With its module.
    pub path: &'static str,
    pub arguments: &'static [&'static str],
    /// Whether those may be the type parameters of a function around it.
    pub is_open: bool,
}

/// An entry of `workload!`.
#[doc(hidden)]
#[derive(Clone, Copy, Default)]
pub struct Listing {
    pub step: Spelling,
    /// Those of its `run_if`s, the outermost first.
    pub conditions: &'static [Spelling],
}

#[derive(Default)]
pub(super) struct StepName {
    /// From `#[system(name = "..")]`, or the library's own.
    pub(super) pinned: Option<String>,
    /// From `named`. It stands for the whole name, with the arguments.
    pub(super) given: Option<String>,
    /// Nothing until `workload!` has seen the step.
    pub(super) spelling: Option<Spelling>,
}

impl StepName {
    /// `graze<Sheep>`. An argument that is an archetype or a subscription goes by its saved name.
    pub(super) fn full(&self, accesses: &[Access]) -> String {
        if let Some(given) = &self.given {
            return given.clone();
        }
        let Spelling { name, arguments, is_open, .. } = self.spelling.unwrap_or_default();
        let name = self.pinned.as_deref().unwrap_or(name);
        if arguments.is_empty() {
            return name.to_owned();
        }
        let records = accesses.iter().flat_map(|it| [Some(it.owner), it.subscription]).flatten();
        let records = records.filter(|label| !label.ident.is_empty());
        let mut are_all_known = true;
        let argument = |text: &&str| {
            let text = without_paths(text);
            let record = records.clone().find(|it| it.key.is_some() && it.ident == text);
            are_all_known &= record.is_some();
            record.map_or(text, |it| it.saved_name())
        };
        let mut full =
            format!("{name}<{}>", Vec::from_iter(arguments.iter().map(argument)).join(", "));
        // A type parameter reads the same in every instance, but what the instances borrow differs.
        if is_open && !are_all_known {
            let names = std::collections::BTreeSet::from_iter(records.map(|it| it.saved_name()));
            names.iter().for_each(|name| full += &format!(" {name}"));
        }
        full
    }

    pub(super) fn path(&self) -> &'static str {
        let is_spelled = self.pinned.is_none() && self.given.is_none();
        self.spelling.filter(|_| is_spelled).map_or("", |it| it.path)
    }
}

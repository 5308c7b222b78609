//! Saved fields that a struct passes over.
//!
//! If the program still writes such a field, it is `skip_deserializing` or a struct's tag.
//! Otherwise the schema has lost it, and its data must not go without a word.

use super::Fault;
use super::tag::Tag;
use super::tree::Node;

/// The kinds of unread field in one value. It bounds the work that a file can cause.
pub(super) const MAX_UNREAD: usize = 256;

/// A struct or a struct variant that is being read.
#[derive(Clone, Copy, Default)]
pub(super) struct Owner<'a> {
    /// In the file and in the program. They differ in a conversion.
    pub(super) names: [&'a str; 2],
    /// The fields that it reads, with their aliases.
    pub(super) fields: &'static [&'static str],
}

pub(super) struct Unread<'a> {
    pub(super) owner: Owner<'a>,
    pub(super) field: &'a str,
    pub(super) tag: Tag,
    /// The field and those around it, from the inside out.
    pub(super) path: Vec<&'a str>,
}

impl Unread<'_> {
    pub(super) fn fault(&self) -> Fault {
        self.path.iter().fold(Fault::no_place(self.tag), |fault, field| fault.in_field(field))
    }

    fn for_owners(&self, value: &mut Node, mut visit: impl FnMut(&mut [Node])) {
        value.for_structs(&mut |name, fields| {
            if self.owner.names.contains(&name) {
                visit(fields);
            }
        });
    }

    /// Whether every struct of the owner's name has the field, since two types can share a name.
    pub(super) fn is_written_in(&self, value: &mut Node) -> bool {
        let (mut owners, mut writers) = (0, 0);
        self.for_owners(value, |fields| {
            owners += 1;
            writers += usize::from(fields.iter().any(|field| field.is_named(self.field)));
        });
        owners > 0 && writers == owners
    }

    /// The names that the owner reads and does not write.
    pub(super) fn unwritten_names(&self, value: &mut Node) -> Vec<&'static str> {
        let mut names = self.owner.fields.to_vec();
        self.for_owners(value, |fields| {
            names.retain(|name| !fields.iter().any(|field| field.is_named(name)));
        });
        names
    }

    pub(super) fn renamed_in(&self, mut value: Node, name: &'static str) -> Node {
        self.for_owners(&mut value, |fields| {
            let unread = fields.iter_mut().filter(|field| field.is_named(self.field));
            unread.for_each(|field| field.rename(name));
        });
        value
    }
}

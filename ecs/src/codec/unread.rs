//! Saved fields that a struct passes over.
//!
//! If the program still writes such a field, it is `skip_deserializing` or a struct's tag.
//! Otherwise the schema has lost it, and its data must not go without a word.

use super::Names;
use super::fault::Fault;
use super::tag::Tag;
use super::tree::Node;

/// The most different unread fields in one value. This bounds the work that a file can cause.
pub(super) const MAX_UNREAD: usize = 256;

/// A struct or a struct variant that is being read.
#[derive(Clone, Copy, Default)]
pub(super) struct Owner<'a> {
    /// Its name in the file and in the program. The two differ in a conversion.
    pub(super) names: [&'a str; 2],
    /// The fields that it reads, with their aliases.
    pub(super) fields: Names,
}

pub(super) struct Unread<'a> {
    pub(super) owner: Owner<'a>,
    pub(super) field: &'a str,
    pub(super) tag: Tag,
    /// The field and the fields around it, from the inside out.
    pub(super) path: Vec<&'a str>,
}

impl Unread<'_> {
    pub(super) fn fault(&self) -> Fault {
        self.path.iter().fold(Fault::no_place(self.tag), |fault, field| fault.in_field(field))
    }

    /// Calls `visit` with the fields of each struct that has the owner's name. A struct variant goes
    /// by the variant's name.
    fn for_owners<'n>(&self, value: &mut Node<'n>, visit: &mut impl FnMut(&mut [Node<'n>])) {
        let [name, variant] = value.names;
        let (name, holder) = match (value.tag, &value.children[..]) {
            (Tag::Variant, [inner]) if (inner.tag, inner.names[0]) == (Tag::Struct, name) => {
                (variant, &mut value.children[0])
            }
            _ => (name, value),
        };
        if holder.tag == Tag::Struct && self.owner.names.contains(&name) {
            visit(&mut holder.children);
        }
        holder.children.iter_mut().for_each(|child| self.for_owners(child, visit));
    }

    /// Whether every struct of the owner's name has the field, since two types can share a name.
    pub(super) fn is_written_in(&self, value: &mut Node) -> bool {
        let (mut owners, mut writers) = (0, 0);
        self.for_owners(value, &mut |fields| {
            owners += 1;
            writers += usize::from(fields.iter().any(|field| field.names[0] == self.field));
        });
        owners > 0 && writers == owners
    }

    /// The names that the owner reads and does not write.
    pub(super) fn unwritten_names(&self, value: &mut Node) -> Vec<&'static str> {
        let mut names = self.owner.fields.to_vec();
        self.for_owners(value, &mut |fields| {
            names.retain(|name| !fields.iter().any(|field| field.names[0] == *name));
        });
        names
    }

    pub(super) fn renamed_in<'n>(&self, mut value: Node<'n>, name: &'n str) -> Node<'n> {
        self.for_owners(&mut value, &mut |fields| {
            let unread = fields.iter_mut().filter(|field| field.names[0] == self.field);
            unread.for_each(|field| field.names[0] = name);
        });
        value
    }
}

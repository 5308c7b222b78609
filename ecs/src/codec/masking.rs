//! Finding the fields in which a value and its loaded copy differ.

use super::tag::Tag;
use super::tree::Node;

impl Node<'_> {
    /// A map from `()` to `()`. serde can skip it, but no useful type accepts it.
    fn decoy() -> Self {
        Self::new(Tag::Map, vec![Self::new(Tag::Unit, Vec::new()); 2])
    }

    /// Puts a decoy into each innermost field in which `other` differs, and returns the names of those
    /// fields. A decoy matches any value. Returns `None` if there is a difference outside all fields.
    pub(super) fn mask_differences(&mut self, other: &Self) -> Option<Vec<String>> {
        if self == other || self.tag == Tag::Map && *self == Self::decoy() {
            return Some(Vec::new());
        }
        if (self.tag, self.names, &self.data, self.children.len())
            != (other.tag, other.names, &other.data, other.children.len())
        {
            return None;
        }
        let mut fields = Vec::new();
        for (nth, theirs) in other.children.iter().enumerate() {
            let field = match (self.tag, nth % 2) {
                (Tag::Field, _) => Some(self.names[0]),
                (Tag::Map, 0) if self.children[nth] != *theirs => return None,
                // A struct with `flatten` in it is a map, whose keys are the names of its fields.
                (Tag::Map, 1) if other.children[nth - 1].tag == Tag::Text => {
                    str::from_utf8(&other.children[nth - 1].data).ok()
                }
                _ => None,
            };
            match self.children[nth].mask_differences(theirs) {
                Some(inner) => fields.extend(inner),
                None => {
                    fields.push(field?.to_owned());
                    self.children[nth] = Self::decoy();
                }
            }
        }
        Some(fields)
    }

    /// Makes collections comparable whose order follows a random seed.
    pub(super) fn sort_sequences(&mut self) {
        self.children.iter_mut().for_each(Self::sort_sequences);
        if self.tag == Tag::Sequence {
            self.children.sort();
        }
    }
}

//! Keeping an archetype's transient fields out of saved `Despawned` events, where serde writes the whole row.

use super::{Error, ErrorKind};
use crate::codec::{Node, RawBlock, Tag};

pub(super) struct Redaction {
    /// The name of each of the archetype's fields, and whether the field is transient.
    fields: Vec<(&'static str, bool)>,
}

impl Redaction {
    pub(super) fn of(fields: Vec<(&'static str, bool)>) -> Option<Self> {
        fields.iter().any(|it| it.1).then_some(Self { fields })
    }

    /// Removes the transient fields from a block. If that cannot be done, a block that will be
    /// stored is refused, and a block for a checksum keeps them.
    pub(super) fn apply(
        &self,
        block: &[u8],
        count: usize,
        is_stored: bool,
    ) -> Result<Vec<u8>, Error> {
        let block = RawBlock::open(block, count)?;
        let mut events = Vec::from_iter((0..count).map(|nth| block.value(nth)));
        let rows = events
            .iter_mut()
            .filter_map(|it| it.bare_mut().children.last_mut()?.children.first_mut());
        for row in rows {
            if self.has_plain_names(row) {
                row.children.retain(|field| self.is_transient(field) == Some(false));
            } else if is_stored && self.may_have_transient(row) {
                return Err(Error::new(
                    ErrorKind::Unsupported,
                    "its row would put a transient field into the file: mark that field \
                     `#[serde(skip)]`, or the event `#[ecs(transient)]`",
                ));
            }
        }
        Ok(RawBlock::write(&events))
    }

    /// `None` if no column has serde's name for the field.
    fn is_transient(&self, field: &Node) -> Option<bool> {
        self.fields.iter().find(|it| it.0 == field.names[0]).map(|it| it.1)
    }

    /// Whether serde names the row's fields as its columns are named. Only then can a load put the
    /// row together again.
    fn has_plain_names(&self, row: &Node) -> bool {
        let is_written = |name| row.children.iter().any(|field| field.names[0] == name);
        row.tag == Tag::Struct
            && self.fields.iter().all(|it| it.1 || is_written(it.0))
            && row.children.iter().all(|field| self.is_transient(field).is_some())
    }

    fn may_have_transient(&self, row: &Node) -> bool {
        let lasting = self.fields.iter().filter(|it| !it.1).count();
        !matches!(row.tag, Tag::Struct | Tag::TupleStruct | Tag::Newtype | Tag::UnitStruct)
            || row.children.len() > lasting
            || row.children.iter().any(|field| self.is_transient(field) == Some(true))
    }
}

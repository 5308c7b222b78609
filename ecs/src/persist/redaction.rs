//! Keeping an archetype's transient fields out of saved `Despawned` events, where serde writes the whole row.

use super::Error;
use super::codec::{Raw, RawBlock, Tag};

pub(super) struct Redaction {
    /// Each of its fields, and whether that is transient.
    fields: Vec<(&'static str, bool)>,
}

impl Redaction {
    pub(super) fn of(fields: Vec<(&'static str, bool)>) -> Option<Self> {
        fields.iter().any(|it| it.1).then_some(Self { fields })
    }

    pub(super) fn apply(&self, block: &[u8], count: usize) -> Result<Vec<u8>, Error> {
        let block = RawBlock::open(block, count)?;
        let mut events = Vec::from_iter((0..count).map(|nth| block.value(nth)));
        let rows = events
            .iter_mut()
            .filter_map(|it| it.bare_mut().children.last_mut()?.children.first_mut());
        for row in rows.filter(|row| row.tag == Tag::Struct) {
            let is_transient =
                |field: &Raw| self.fields.iter().find(|it| it.0 == field.names[0]).map(|it| it.1);
            // A load puts a row together only if serde has the names of its columns.
            let has_all = self
                .fields
                .iter()
                .all(|it| it.1 || row.children.iter().any(|field| field.names[0] == it.0));
            if has_all && row.children.iter().all(|field| is_transient(field).is_some()) {
                row.children.retain(|field| is_transient(field) == Some(false));
            }
        }
        Ok(RawBlock::write(&events))
    }
}

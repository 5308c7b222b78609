//! Resources that hold ids of any archetype and are never saved: replication's server and mirror.

use super::{Layout, State};
use crate::names::label::TypeLabel;

#[cfg_attr(not(feature = "replicate"), allow(dead_code))]
pub(crate) struct IdHolder<W: Layout> {
    pub(crate) label: TypeLabel,
    /// Whether it is told of every death.
    pub(crate) hears_deaths: bool,
    mend: fn(&mut State<W>),
}

#[cfg(feature = "replicate")]
impl<W: Layout> super::Registry<W> {
    /// `mend` follows each restore and load.
    pub(crate) fn add_id_holder<R: 'static>(
        &mut self,
        mend: fn(&mut State<W>),
        on_death: Option<super::registry::Hook<W>>,
    ) {
        for table in &mut self.tables {
            table.observed |= on_death.is_some();
            table.on_removal.extend(on_death);
        }
        let (label, hears_deaths) = (TypeLabel::of::<R>(), on_death.is_some());
        self.id_holders.push(IdHolder { label, hears_deaths, mend });
    }
}

impl<W: Layout> State<W> {
    pub(crate) fn mend_id_holders(&mut self) {
        for at in 0..self.registry.id_holders.len() {
            (self.registry.id_holders[at].mend)(self);
        }
    }
}

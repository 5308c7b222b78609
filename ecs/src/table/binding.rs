//! Where a column is in its world.

use super::{LinkIndex, Scope, Table, Watch};

/// Where a column is in its world, and which watch and tables it refers to.
#[derive(Clone, Copy, Default)]
pub struct Binding {
    /// The column's position among all the world's columns.
    pub(crate) number: usize,
    pub(crate) table: usize,
    /// For a payload: the subscription's position under its archetype.
    pub(crate) subscription: Option<usize>,
    /// For a tracked or indexed column: its position among the table's watches.
    pub(crate) watch: Option<usize>,
    /// For a link: the tables that it points into, by member.
    pub(crate) targets: &'static [usize],
}

impl Binding {
    #[inline(always)]
    pub(crate) fn target<'w>(&self, tables: &'w [Table]) -> Scope<'w> {
        Scope::new(tables, self.targets)
    }

    pub(crate) fn is_link(&self) -> bool {
        !self.targets.is_empty()
    }

    /// The position of a table among the link's targets.
    pub(crate) fn member(&self, table: usize) -> Option<usize> {
        self.targets.iter().position(|&target| target == table)
    }

    #[inline(always)]
    pub(crate) fn watch<'w>(&self, tables: &'w [Table]) -> &'w Watch {
        &tables[self.table].watches[self.watch.expect("the column is watched")]
    }

    #[inline]
    pub(crate) fn index_mut<'w>(&self, tables: &'w mut [Table]) -> Option<&'w mut LinkIndex> {
        tables[self.table].watches[self.watch?].index.as_deref_mut()
    }
}

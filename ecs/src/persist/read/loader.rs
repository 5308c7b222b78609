//! The state of one load, and the translation of the file's ids and links to the world's.

use hashbrown::HashSet;

use crate::persist::catalog::Catalog;
use crate::persist::frames::Content;
use crate::persist::links::Targets;
use crate::persist::rewrite::NewIds;
use crate::persist::section::{Section, Topic};
use crate::persist::staged::Staged;
use crate::persist::staged_table::StagedTable;
use crate::persist::{Error, Migration};
use crate::world::{Layout, State};

pub(super) struct Loader<'a, W: Layout> {
    pub(super) state: &'a State<W>,
    pub(super) catalog: &'a Catalog<W>,
    pub(super) migration: &'a Migration,
    pub(super) content: Content,
    pub(super) staged: Staged,
    /// The sections read so far: the topic, the entry in the catalog, and the subscription.
    pub(super) seen: HashSet<(Topic, usize, Option<usize>)>,
    /// Columns are checked against rows and members, so no rows or members may follow a column.
    pub(super) has_columns: bool,
    /// The ids that a parcel's entities will get. They are worked out when first needed.
    new_ids: Option<NewIds>,
}

fn defaults<T: Default>(count: usize) -> Vec<T> {
    (0..count).map(|_| T::default()).collect()
}

impl<'a, W: Layout> Loader<'a, W> {
    pub(super) fn new(
        state: &'a State<W>,
        catalog: &'a Catalog<W>,
        migration: &'a Migration,
        content: Content,
    ) -> Self {
        let tables = (0..state.tables.len()).map(|at| {
            let table = state.registry.empty_table(at);
            let unreported = defaults(table.members.len());
            StagedTable { ids: Vec::new(), vacant: Vec::new(), unreported, table }
        });
        let staged = Staged {
            tables: tables.collect(),
            columns: defaults(catalog.columns.len()),
            values: defaults(catalog.values.len()),
            relations: defaults(catalog.relations.len()),
            rosters: defaults(state.registry.rosters.len()),
            cursors: Default::default(),
            vanished: Vec::new(),
            has_dropped_parts: migration.drops_anything(),
        };
        let (seen, has_columns, new_ids) = (HashSet::with_capacity(14), false, None);
        Self { state, catalog, migration, content, staged, seen, has_columns, new_ids }
    }

    pub(super) fn new_ids(&mut self) -> &mut NewIds {
        self.new_ids.get_or_insert_with(|| NewIds::new(&self.staged.tables, &self.state.tables))
    }

    /// In a parcel, replaces each id in a section's values by the entity's new id.
    pub(super) fn rewrite_ids(&mut self, section: &mut Section) -> Result<(), Error> {
        if self.content == Content::Parcel { self.new_ids().rewrite(section) } else { Ok(()) }
    }

    pub(super) fn links(&self, mut links: Vec<u32>, targets: &Targets) -> Result<Vec<u32>, Error> {
        let is_appended = self.content == Content::Parcel;
        let rows_before =
            |table: usize| if is_appended { self.state.tables[table].rows.len() } else { 0 };
        targets.translate(&mut links, &self.staged.tables, rows_before)?;
        Ok(links)
    }
}

//! Keeping the rows of a grid's archetypes in the grid's order.

use super::resource::{Grid, GridQuery};
use super::source::{GridSource, GridSourceIn};
use crate::HasResource;
use crate::names::access::Part;
use crate::query::{InSystem, Lend, Term, word_of};
use crate::storage::bits::{WORD, bit};
use crate::table::SortedRow;
use crate::world::{Lender, Registry, SortsRows, State};

impl<W: HasResource<Self>, Q: GridQuery<Source: GridSourceIn<W>>> SortsRows<W> for Grid<Q> {
    fn register(registry: &mut Registry<W>) {
        for rows in Q::Source::ROWS.to_vec().iter().filter(|it| it.part == Part::Rows) {
            let table = registry.table(rows.owner);
            assert!(
                registry.tables[table].find_keys.replace(find_keys::<W, Q>).is_none(),
                "`{}` can be in the order of only one grid, and two have `#[ecs(sorts_rows)]`",
                rows.owner.name()
            );
        }
    }
}

/// A row that the grid filters out has a key too, unless its position is in a payload that it lacks.
fn find_keys<W: HasResource<Grid<Q>>, Q: GridQuery<Source: GridSourceIn<W>>>(
    state: &State<W>,
    table: usize,
    rows: &mut [SortedRow],
) {
    let layout = W::stored(&state.store).layout();
    let view = <Q::Source as Lend<W, InSystem>>::lend(&mut Lender::read_only(state));
    let tables = Q::Source::tables(&state.tables);
    let Some(first) = Q::Source::first_slot(&tables, &state.tables[table].rows) else { return };
    for row in rows {
        let slot = first + row.slot as usize;
        let has_values =
            !Q::Source::SHAPE.paged || word_of::<Q::Source>(&view, slot / WORD) & bit(slot) != 0;
        row.key =
            if has_values { layout.z_order_of(Q::Source::read(&view, slot).0) } else { u64::MAX };
    }
}

//! Helpers for the unit tests of rows and remaps.

use super::{LinkMap, NONE, Packing, Remap, Rows};

/// `len` rows, in which an id's index is its first slot.
pub(super) fn rows_with_dead(len: usize, is_dead: impl Fn(usize) -> bool) -> Rows {
    let mut rows = Rows::default();
    rows.push_many(len);
    (0..len).filter(|&slot| is_dead(slot)).for_each(|slot| rows.kill(rows.id_at(slot)));
    rows
}

/// The first slot of each row that is left. It checks that ids and links follow their rows.
pub(super) fn applied(remap: &Remap, rows: &mut Rows) -> Vec<usize> {
    let ids: Vec<_> = (0..rows.len()).map(|slot| rows.link_id_at(slot)).collect();
    let mut map = LinkMap::default();
    map.build(remap, rows);
    rows.apply(&remap.swaps, remap.len);
    for (mut link, id) in (0..).zip(ids).chain([(NONE, None)]) {
        map.rewrite(&mut link, Packing::of(1), 0);
        assert_eq!(rows.link_id_at(link as usize), id);
        assert_eq!(link, id.map_or(NONE, |id| rows.slot_of(id).unwrap() as u32));
    }
    (0..rows.len()).map(|slot| rows.id_at(slot).index as usize).collect()
}

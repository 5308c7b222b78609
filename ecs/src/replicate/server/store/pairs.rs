//! The pairs of the replicated relations whose ends are both in the store. Each has an id for as long
//! as that lasts, so that it can be sent as an entity.

use std::mem;
use std::num::NonZeroU32;

use hashbrown::HashMap;

use super::{Entity, Key, NO_KEY, Store};
use crate::names::id::RawId;
use crate::replicate::catalog::Catalog;
use crate::table::Packing;
use crate::world::{Layout, State};

#[derive(Clone, Copy)]
pub struct Pair {
    from: Key,
    pub to: Key,
    pub entity: Entity,
    /// Its position in its relation.
    pub(super) position: u32,
}

#[derive(Default)]
pub struct Pairs {
    /// In the order of where they start.
    pub(super) list: Vec<Pair>,
    /// By key: where its pairs end in the list.
    ends: Vec<u32>,
    /// By net type and ends: the index of the pair's id, and the last tick in which it was there.
    ids: HashMap<(usize, Key, Key), (u32, u32)>,
    free: Vec<u32>,
    /// Whether a pair has come or gone in this tick.
    pub has_changed: bool,
}

impl Pairs {
    pub fn starting_at(&self, key: Key) -> &[Pair] {
        let end =
            |key: Key| self.ends.get(key as usize).map_or(self.list.len(), |&end| end as usize);
        &self.list[end(key - 1)..end(key)]
    }
}

impl Store {
    pub fn list_pairs<W: Layout>(&mut self, catalog: &Catalog<W>, state: &State<W>) {
        let Pairs { mut list, mut ends, mut ids, mut free, .. } = mem::take(&mut self.pairs);
        let (mut has_changed, now) = (false, self.now);
        list.clear();
        for related in &catalog.relations {
            let (relation, net_type) =
                (&state.registry.relations[related.relation], related.net_type);
            let key_at = |end: usize, packed| {
                let (member, slot) = Packing::of(relation.ends[end].len()).unpack(packed);
                let net_type = relation.ends[end][member];
                let key =
                    self.key_of(Entity { net_type, id: state.tables[net_type].rows.id_at(slot) });
                Some(key).filter(|&key| key != NO_KEY)
            };
            for (position, pair) in (0..).zip((relation.get)(&state.store).pairs()) {
                let Some(from) = key_at(0, pair.ends[0]) else { continue };
                let Some(to) = key_at(1, pair.ends[1]) else { continue };
                let unused = (ids.len() + free.len()) as u32;
                let (index, seen_at) = ids.entry((net_type, from, to)).or_insert_with(|| {
                    has_changed = true;
                    (free.pop().unwrap_or(unused), now)
                });
                *seen_at = now;
                let id = RawId { index: *index, generation: NonZeroU32::MIN };
                list.push(Pair { from, to, entity: Entity { net_type, id }, position });
            }
        }
        // Only now, since the clients still have these ids in this tick.
        if ids.len() > list.len() {
            free.extend(ids.extract_if(|_, it| it.1 != now).map(|(_, (index, _))| index));
            has_changed = true;
        }
        list.sort_unstable_by_key(|pair| pair.from);
        ends.clear();
        for (nth, pair) in (0..).zip(&list) {
            ends.resize(pair.from as usize, nth);
        }
        self.pairs = Pairs { list, ends, ids, free, has_changed };
    }
}

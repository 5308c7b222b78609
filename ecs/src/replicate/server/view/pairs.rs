//! The pairs of replicated relations in a view: those of which it has both ends.

use super::{View, is_congested};
use crate::replicate::schema::Schema;
use crate::replicate::server::block::Interest;
use crate::replicate::server::net_ids::{Finder, NetIds};
use crate::replicate::server::settings::{MAX_KNOWN, Settings};
use crate::replicate::server::store::Store;
use crate::storage::bits::{WORD, bit};

impl View {
    /// Drops the pairs that have gone, and lists the new ones as arrivals. All other arrivals must have
    /// their net ids.
    pub fn find_pairs(
        &mut self,
        net_ids: &mut NetIds,
        (store, schema, settings): (&Store, &Schema, &Settings),
        finder: &mut Finder,
    ) {
        finder.turn_to(net_ids, store.entries.len());
        let (mut kept, mut new) = (vec![0; net_ids.blocks.len()], Vec::new());
        for from in net_ids.each(|block| block.known) {
            for pair in store.pairs.starting_at(net_ids.key(from)) {
                let Some(to) = finder.net_id(net_ids, pair.to) else { continue };
                match finder.net_id(net_ids, store.key_of(pair.entity)) {
                    Some(net_id) => kept[net_id / WORD] |= bit(net_id),
                    None => new.push((from, to, pair.entity)),
                }
            }
        }
        let is_pair = |key| schema.types[store.entries[key as usize].entity.net_type].is_pair;
        let is_gone = |&net_id: &usize| {
            kept[net_id / WORD] & bit(net_id) == 0 && is_pair(net_ids.key(net_id))
        };
        let was_congested = is_congested(net_ids, settings);
        for net_id in Vec::from_iter(net_ids.each(|block| block.pinned).filter(is_gone)) {
            net_ids.remove(net_id / WORD, bit(net_id), store, &mut self.departures);
        }
        // The store's order depends on entities that the client may not see.
        new.sort_unstable_by_key(|&(from, to, entity)| (from, to, entity.net_type));
        let allowed = MAX_KNOWN.saturating_sub(net_ids.count(|block| block.pinned));
        let room = if was_congested { 0 } else { allowed.min(net_ids.room()) };
        self.is_overfull |= new.len() > allowed;
        self.lacks_pairs = new.len() > room;
        self.arrivals.extend(new.iter().take(room).map(|it| (it.2, Interest::always(1))));
    }
}

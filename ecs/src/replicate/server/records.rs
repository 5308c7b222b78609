//! One entity's record for one client.
//!
//! A record has every part that changed since the last record that the client acknowledged. So
//! whichever records arrive, the client has the entity as it was in one tick.

use super::net_ids::{Finder, NetIds};
use super::packet::longest_record;
use super::store::{Entry, Key, Store, Target};
use crate::codec::varint;
use crate::names::id::RawId;
use crate::replicate::schema::{Mask, NetType, Schema, parts_in};
use crate::replicate::wire::{MAX_TARGET, tag};
use crate::storage::bits::{WORD, bit, ones};

/// The most bytes of an update's mask.
const MAX_MASK: usize = 19;

/// What all clients' packets of one tick are made from.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) now: u32,
    /// The bytes that a packet's header and records can count on.
    pub(super) budget: usize,
    pub(super) schema: &'a Schema,
    pub(super) store: &'a Store,
}

/// What there is to send for a net id.
pub(super) enum Record {
    Nothing,
    InBuffer,
    TooLong,
}

pub(super) struct Composer<'a> {
    pub(super) source: &'a Source<'a>,
    /// It is set up for this client only if the schema has links.
    pub(super) finder: &'a Finder,
    pub(super) buffer: &'a mut Vec<u8>,
}

impl<'a> Composer<'a> {
    /// The entity with a net id, its type, and whether the client owns it.
    #[inline]
    fn at(&self, net_ids: &NetIds, net_id: usize) -> (&'a Entry, &'a NetType, bool) {
        let entry = &self.source.store.entries[net_ids.key(net_id) as usize];
        let is_owned = net_ids.blocks[net_id / WORD].owned & bit(net_id) != 0;
        (entry, &self.source.schema.types[entry.entity.net_type], is_owned)
    }

    /// Makes a part due if one of its links or ids has another target than in the last tick, *as
    /// this client sees it*. A change between two unseen targets does not count. `arrived` and
    /// `departed` are sorted.
    pub(super) fn relink(&self, net_ids: &mut NetIds, arrived: &[Key], departed: &[Key]) {
        let Source { now, store, .. } = *self.source;
        let has_turned = arrived.len() + departed.len() > 0;
        if !has_turned && !store.has_retargeted {
            return;
        }
        for nth in 0..net_ids.blocks.len() {
            for net_id in ones(nth, net_ids.blocks[nth].known & net_ids.blocks[nth].told) {
                if !has_turned && !store.retargeted[net_ids.key(net_id) as usize] {
                    continue;
                }
                let is_seen = |key| self.finder.net_id(net_ids, key).is_some();
                let differs = |&Target { key, before, .. }: &Target| {
                    let (came, went) = (
                        arrived.binary_search(&before).is_ok(),
                        departed.binary_search(&before).is_ok(),
                    );
                    went || if key == before {
                        came
                    } else {
                        is_seen(key) || is_seen(before) && !came
                    }
                };
                let (entry, net_type, is_owned) = self.at(net_ids, net_id);
                let parts = parts_in(net_type.links & entry.present & net_type.visible(is_owned))
                    .filter(|&part| store.targets(entry, net_type, part).iter().any(differs))
                    .fold(0, |all, part| all | 1 << part);
                if parts != 0 {
                    net_ids.relink(net_id, parts, now);
                }
            }
        }
    }

    /// The parts with changes that the client has not acknowledged. `None` if there is nothing to
    /// send.
    #[inline(always)]
    pub(super) fn news(&self, net_ids: &mut NetIds, net_id: usize) -> Option<Mask> {
        let (entry, net_type, is_owned) = self.at(net_ids, net_id);
        let (values, visible) = (self.source.store.values(entry), net_type.visible(is_owned));
        match net_ids.acked(net_id) {
            _ if entry.is_faulty_for(is_owned) => None,
            0 => Some(entry.present & visible),
            acked => {
                let relinked = net_ids.relinked(net_id) & entry.present;
                let parts = parts_in((entry.present | net_type.memberships) & visible);
                let changed = parts.filter(|&part| values[part].changed > acked);
                Some(changed.fold(relinked, |mask, part| mask | 1 << part)).filter(|&it| it != 0)
            }
        }
    }

    pub(super) fn compose(
        &mut self,
        net_ids: &mut NetIds,
        net_id: usize,
        longest: usize,
    ) -> Record {
        let Some(mask) = self.news(net_ids, net_id) else { return Record::Nothing };
        self.buffer.clear();
        if net_ids.acked(net_id) == 0 {
            let (entry, net_type, is_owned) = self.at(net_ids, net_id);
            // A pair's id would tell how many pairs there are elsewhere.
            let id = if net_type.is_pair { RawId::FIRST } else { entry.entity.id };
            varint::push(self.buffer, tag::ARRIVAL);
            for number in
                [net_type.number << 1 | u32::from(is_owned), id.index, id.generation.get()]
            {
                varint::push(self.buffer, number);
            }
            varint::push(self.buffer, mask);
        } else {
            varint::push(self.buffer, mask << 1);
        }
        self.add_values(net_ids, net_id, mask, longest)
    }

    /// An update with as many of an entity's own fields as fit. It is sent while the whole record
    /// goes in fragments.
    pub(super) fn compose_small(&mut self, net_ids: &mut NetIds, net_id: usize) -> Record {
        let Source { now, budget, store, .. } = *self.source;
        let (entry, net_type, _) = self.at(net_ids, net_id);
        let news = self.news(net_ids, net_id).filter(|_| net_ids.acked(net_id) != 0).unwrap_or(0);
        let size = |part: usize| {
            store.values(entry)[part].bytes.get().len()
                + MAX_TARGET * store.targets(entry, net_type, part).len()
        };
        let longest = longest_record(budget);
        let mut room = longest - MAX_MASK;
        let mut parts =
            Vec::from_iter(parts_in(news & net_type.own).filter(|&it| size(it) <= room));
        parts.sort_by_key(|&part| size(part));
        // None of these counts as sent, so they take turns at going first, or the longest would starve.
        if let Some(turn) = (now as usize).checked_rem(parts.len()) {
            parts[..=turn].rotate_right(1);
        }
        let mut mask: Mask = 0;
        for part in parts {
            let Some(left) = room.checked_sub(size(part)) else { break };
            (room, mask) = (left, mask | 1 << part);
        }
        if mask == 0 {
            return Record::Nothing;
        }
        self.buffer.clear();
        varint::push(self.buffer, mask << 1);
        self.add_values(net_ids, net_id, mask, longest)
    }

    #[inline(always)]
    fn add_values(
        &mut self,
        net_ids: &mut NetIds,
        net_id: usize,
        mask: Mask,
        longest: usize,
    ) -> Record {
        let (store, (entry, net_type, _)) = (self.source.store, self.at(net_ids, net_id));
        for part in parts_in(mask) {
            let value = &store.values(entry)[part];
            if self.buffer.len() + value.bytes.get().len() > longest {
                return Record::TooLong;
            }
            if net_type.jump >> part & 1 != 0
                && net_ids.timeline.as_ref().is_some_and(|it| it.entered(net_id) >= value.changed)
            {
                // That teleport was out of the client's view.
                self.buffer.push(0);
                continue;
            }
            value.bytes.write(self.buffer);
            for target in store.targets(entry, net_type, part) {
                let target = self.finder.net_id(net_ids, target.key);
                varint::push(self.buffer, target.map_or(0, |net_id| net_id as u32 + 1));
                // The client must hear when this net id is freed, even if the target's arrival
                // never reaches it.
                target.inspect(|&net_id| net_ids.blocks[net_id / WORD].told |= bit(net_id));
            }
        }
        if self.buffer.len() > longest { Record::TooLong } else { Record::InBuffer }
    }
}

//! One entity's record for one client.
//!
//! A record has every part that changed since the last one that the client acknowledged. So
//! whichever records arrive, the entity is as it was in one tick.

use super::packet::longest_record;
use super::places::{Finder, Places};
use super::store::{Entry, Key, Store, Target};
use crate::codec::varint;
use crate::replicate::schema::{Kind, Mask, Schema, parts_in};
use crate::replicate::wire::{MAX_TARGET, tag};
use crate::storage::bits::{WORD, bit, ones};

/// The most bytes of an update's mask.
const MAX_MASK: usize = 19;

/// What all clients' packets of one tick are made from.
pub(super) struct Source<'a> {
    pub(super) now: u32,
    pub(super) budget: usize,
    pub(super) schema: &'a Schema,
    pub(super) store: &'a Store,
}

/// What a place has to send.
pub(super) enum Record {
    Nothing,
    InBuffer,
    TooLong,
}

pub(super) struct Composer<'a> {
    pub(super) source: &'a Source<'a>,
    /// Only for a schema with links.
    pub(super) finder: &'a Finder,
    pub(super) buffer: &'a mut Vec<u8>,
}

impl<'a> Composer<'a> {
    /// The entity at a place, and whether the client owns it.
    #[inline]
    fn at(&self, places: &Places, place: usize) -> (&'a Entry, &'a Kind, bool) {
        let entry = &self.source.store.entries[places.key(place) as usize];
        let is_owned = places.blocks[place / WORD].owned & bit(place) != 0;
        (entry, &self.source.schema.kinds[entry.entity.kind], is_owned)
    }

    /// Makes a part due if one of its links or ids names something else *to this client* than in the
    /// last tick. A change among targets that it cannot see is none. The keys are in order.
    pub(super) fn relink(&self, places: &mut Places, arrived: &[Key], departed: &[Key]) {
        let Source { now, store, .. } = *self.source;
        let has_turned = arrived.len() + departed.len() > 0;
        if !has_turned && !store.has_retargeted {
            return;
        }
        for nth in 0..places.blocks.len() {
            for place in ones(nth, places.blocks[nth].known & places.blocks[nth].told) {
                if !has_turned && !store.retargeted[places.key(place) as usize] {
                    continue;
                }
                let is_seen = |key| self.finder.place(places, key).is_some();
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
                let (entry, kind, is_owned) = self.at(places, place);
                let parts = parts_in(kind.links & entry.present & kind.visible(is_owned))
                    .filter(|&part| store.targets(entry, kind, part).iter().any(differs))
                    .fold(0, |all, part| all | 1 << part);
                if parts != 0 {
                    places.relink(place, parts, now);
                }
            }
        }
    }

    /// The parts that the client has not acknowledged, unless nothing of the entity can be sent.
    #[inline]
    fn news(&self, places: &mut Places, place: usize) -> Option<Mask> {
        let (entry, kind, is_owned) = self.at(places, place);
        let (cells, visible) = (self.source.store.cells(entry), kind.visible(is_owned));
        match places.acked(place) {
            _ if entry.is_faulty_for(is_owned) => None,
            0 => Some(entry.present & visible),
            acked => {
                let relinked = places.relinked(place) & entry.present;
                let parts = parts_in((entry.present | kind.memberships) & visible);
                let changed = parts.filter(|&part| cells[part].changed > acked);
                Some(changed.fold(relinked, |mask, part| mask | 1 << part)).filter(|&it| it != 0)
            }
        }
    }

    pub(super) fn compose(&mut self, places: &mut Places, place: usize, longest: usize) -> Record {
        let Some(mask) = self.news(places, place) else { return Record::Nothing };
        self.buffer.clear();
        if places.acked(place) == 0 {
            let (entry, kind, is_owned) = self.at(places, place);
            let id = entry.entity.id;
            varint::push(self.buffer, tag::ARRIVAL);
            for number in [kind.number << 1 | u32::from(is_owned), id.index, id.generation.get()] {
                varint::push(self.buffer, number);
            }
            varint::push(self.buffer, mask);
        } else {
            varint::push(self.buffer, mask << 1);
        }
        self.add_values(places, place, mask, longest)
    }

    /// An update of as many of an entity's own fields as fit, for while its record is in fragments.
    pub(super) fn compose_small(&mut self, places: &mut Places, place: usize) -> Record {
        let Source { budget, store, .. } = *self.source;
        let (entry, kind, _) = self.at(places, place);
        let news = self.news(places, place).filter(|_| places.acked(place) != 0).unwrap_or(0);
        let size = |part: usize| {
            store.cells(entry)[part].bytes().len()
                + MAX_TARGET * store.targets(entry, kind, part).len()
        };
        let mut parts = Vec::from_iter(parts_in(news & kind.own));
        parts.sort_by_key(|&part| size(part));
        let (mut len, longest) = (MAX_MASK, longest_record(budget));
        let fitting = parts.into_iter().take_while(|&part| {
            len += size(part);
            len <= longest
        });
        let mask: Mask = fitting.fold(0, |all, part| all | 1 << part);
        if mask == 0 {
            return Record::Nothing;
        }
        self.buffer.clear();
        varint::push(self.buffer, mask << 1);
        self.add_values(places, place, mask, longest)
    }

    #[inline]
    fn add_values(
        &mut self,
        places: &mut Places,
        place: usize,
        mask: Mask,
        longest: usize,
    ) -> Record {
        let (store, (entry, kind, _)) = (self.source.store, self.at(places, place));
        for part in parts_in(mask) {
            let cell = &store.cells(entry)[part];
            if self.buffer.len() + cell.bytes().len() > longest {
                return Record::TooLong;
            }
            cell.write(self.buffer);
            for target in store.targets(entry, kind, part) {
                let target = self.finder.place(places, target.key);
                varint::push(self.buffer, target.map_or(0, |place| place as u32 + 1));
                // The client must hear when that place is emptied, even if its entity never gets there.
                target.inspect(|&place| places.blocks[place / WORD].told |= bit(place));
            }
        }
        if self.buffer.len() > longest { Record::TooLong } else { Record::InBuffer }
    }
}

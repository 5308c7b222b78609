//! What the server has worked out for one client.

use std::ops::Range;

use super::handshake::{Handshake, Restart};
use super::packet::Packet;
use super::places::{Finder, Places};
use super::records::{Composer, Source};
use super::store::{Key, Store};
use super::view::View;
use super::writer::{Pace, Writer};
use crate::replicate::schema::Schema;
use crate::replicate::wire::{Header, Session, checksum_in};
use crate::runtime::simd::prefetch;
use crate::storage::bits::{WORD, bit};

pub(super) struct Connection {
    pub(super) handshake: Handshake,
    pub(super) view: View,
    pub(super) places: Places,
    /// What has come in this tick.
    arrived: Vec<Key>,
    pace: Pace,
    /// Among the server's bytes.
    pub(super) packet: Range<usize>,
}

impl Connection {
    pub(super) fn new(session: Session) -> Self {
        let (view, places, arrived, pace, packet) = Default::default();
        Self { handshake: Handshake::new(session, None), view, places, arrived, pace, packet }
    }

    /// Gives up its keys, before it is dropped or starts again.
    pub(super) fn release(&self, store: &mut Store) {
        self.places.keys().for_each(|key| store.release(key));
    }

    /// Assumes that the mirror is empty.
    pub(super) fn restart(&mut self, session: Session, cause: Restart) {
        (self.handshake, self.view.is_current) = (Handshake::new(session, Some(cause)), false);
        (self.places, self.view.arrivals, self.view.departures, self.arrived) = Default::default();
    }

    pub(super) fn is_synchronised(&self, store: &Store) -> bool {
        let is_held_back = |place: usize| {
            let is_owned = self.places.blocks[place / WORD].owned & bit(place) != 0;
            store.entries[self.places.key(place) as usize].is_faulty_for(is_owned)
        };
        self.handshake.is_complete()
            && self.view.is_whole()
            && self.places.are_settled()
            && !self.places.each(|block| block.known).any(is_held_back)
    }

    /// Gives places to what has come into view.
    pub(super) fn admit(&mut self, store: &mut Store, schema: &Schema) {
        self.places.reserve(self.view.arrivals.len());
        for (entity, interest) in self.view.arrivals.drain(..) {
            let key = store.acquire(entity, schema);
            self.places.add(key, interest);
            self.arrived.extend(schema.has_links.then_some(key));
        }
        // Only a first search or a teleport finds many.
        self.view.arrivals.shrink_to(32);
    }

    /// Returns the length of the packet that it has written to `out`.
    pub(super) fn write(
        &mut self,
        out: &mut [u8],
        next: Option<&Self>,
        source: &Source,
        finder: &mut Finder,
        buffer: &mut Vec<u8>,
    ) -> usize {
        let Self { handshake, view, places, arrived, pace, .. } = self;
        for place in places.each(|block| block.arriving) {
            prefetch(&source.store.entries[places.key(place) as usize]);
        }
        next.inspect(|next| next.places.prefetch_flights());
        handshake.receipt.iter().for_each(|receipt| places.land(receipt));
        buffer.clear();
        let stage = handshake.stage(&source.schema.fingerprint);
        Header { session: handshake.session, tick: source.now, stage }.write(buffer);
        let packet = Packet::new(out, source.budget, buffer);
        if source.schema.has_links {
            finder.turn_to(places, source.store.entries.len());
        }
        let composer = Composer { source, finder, buffer };
        if source.schema.has_links {
            arrived.sort_unstable();
            view.departures.sort_unstable();
            composer.relink(places, arrived, &view.departures);
            arrived.clear();
            arrived.shrink_to(64);
        }
        let next = next.map_or(&[][..], |next| &next.places.blocks).iter();
        let mut writer = Writer { source, composer, places, packet, pace, next };
        let has_records = writer.fill(handshake.is_silent());
        let len = writer.packet.seal();
        handshake.note_packet(checksum_in(&out[..len]), has_records);
        len
    }
}

//! What the server has worked out for one client.

use std::ops::Range;

use fearless_simd::Simd;

use super::dispatch::Dispatch;
use super::handshake::{Handshake, Restart};
use super::mail::Mail;
use super::net_ids::{Finder, NetIds};
use super::packet::{Packet, room_for};
use super::records::{Composer, Source};
use super::store::{Key, Store};
use super::trailer::Trailer;
use super::view::View;
use super::writer::{Pace, Writer};
use crate::replicate::schema::Schema;
use crate::replicate::wire::{Header, Session, checksum_in};
use crate::runtime::simd::{prefetch, prefetch_whole};
use crate::storage::bits::{WORD, bit};

pub(super) struct Connection {
    pub(super) handshake: Handshake,
    pub(super) view: View,
    pub(super) net_ids: NetIds,
    /// The entities that have come into view in this tick. Only a schema with links needs them.
    arrived: Vec<Key>,
    pace: Pace,
    /// Only for a schema with events or inputs.
    pub(super) mail: Option<Box<Mail>>,
    /// Where the latest packet lies in the server's bytes.
    pub(super) packet: Range<usize>,
}

impl Connection {
    pub(super) fn new(session: Session) -> Self {
        let (view, net_ids, arrived, pace, mail, packet) = Default::default();
        let handshake = Handshake::new(session, None);
        Self { handshake, view, net_ids, arrived, pace, mail, packet }
    }

    /// Releases the view's entities in the store, before the connection is dropped or starts again.
    pub(super) fn release(&self, store: &mut Store) {
        self.net_ids.keys().for_each(|key| store.release(key));
    }

    /// Starts a new session, which assumes that the mirror is empty.
    pub(super) fn restart(&mut self, session: Session, cause: Restart) {
        (self.handshake, self.view.is_current) = (Handshake::new(session, Some(cause)), false);
        (self.net_ids, self.view.arrivals, self.view.departures, self.arrived) = Default::default();
    }

    pub(super) fn is_synchronised(&self, store: &Store) -> bool {
        let is_held_back = |net_id: usize| {
            let is_owned = self.net_ids.blocks[net_id / WORD].owned & bit(net_id) != 0;
            store.entries[self.net_ids.key(net_id) as usize].is_faulty_for(is_owned)
        };
        self.handshake.is_complete()
            && self.view.is_whole()
            && self.mail.as_ref().is_none_or(|mail| mail.events.outbox.len() == 0)
            && self.net_ids.are_acknowledged()
            && !self.net_ids.each(|block| block.known).any(is_held_back)
    }

    /// Starts to load what `admit` needs.
    pub(super) fn prefetch_arrivals(&self) {
        self.view.arrivals.iter().step_by(2).take(8).for_each(prefetch);
        self.net_ids.blocks.iter().for_each(|block| prefetch(&block.known));
    }

    /// Gives net ids to the entities that have come into view.
    pub(super) fn admit(&mut self, store: &mut Store, schema: &Schema) {
        self.net_ids.reserve(self.view.arrivals.len());
        if schema.is_timed {
            self.net_ids.timeline.get_or_insert_default();
        }
        for (entity, interest) in self.view.arrivals.drain(..) {
            let key = store.acquire(entity, schema);
            self.net_ids.add(key, interest, store.now);
            self.arrived.extend(schema.has_links.then_some(key));
        }
        // Only a first search or a teleport finds many arrivals.
        self.view.arrivals.shrink_to(32);
    }

    /// Writes this tick's packet to `out`, and returns its length. The `coming` connections are only
    /// prefetched.
    #[inline(always)]
    pub(super) fn write<V: Simd>(
        &mut self,
        simd: V,
        out: &mut [u8],
        coming: &[Self],
        (source, post): (&Source, &Post),
        finder: &mut Finder,
        buffer: &mut Vec<u8>,
    ) -> usize {
        let Self { handshake, view, net_ids, arrived, pace, mail, .. } = self;
        let budget = out.len() - room_for(0);
        let is_timed = source.schema.is_timed;
        let for_records = if is_timed { Trailer::leaves(budget, mail.is_some()) } else { budget };
        let source = &Source { budget: for_records, ..*source };
        for net_id in net_ids.each(|block| block.arriving) {
            prefetch(&source.store.entries[net_ids.key(net_id) as usize]);
        }
        coming.get(1).inspect(|it| prefetch_whole(*it));
        coming.first().inspect(|next| next.net_ids.flights.prefetch());
        if let Some(receipt) = &handshake.receipt {
            net_ids.land(simd, receipt);
        }
        if let Some(mail) = mail {
            post.dispatch.post(mail, net_ids, source, (finder, buffer));
        }
        buffer.clear();
        let stage = handshake.stage(&source.schema.fingerprint);
        Header { session: handshake.session, tick: source.now, stage }.write(buffer);
        let mut packet = Packet::new(out, budget, buffer);
        let is_silent = handshake.is_silent();
        let trailer = is_timed.then(|| {
            Trailer::reserve(&mut packet, budget, net_ids, mail.as_deref_mut(), is_silent)
        });
        if source.schema.has_links {
            finder.turn_to(net_ids, source.store.entries.len());
        }
        let composer = Composer { source, finder, buffer };
        if source.schema.has_links {
            arrived.sort_unstable();
            view.departures.sort_unstable();
            composer.relink(net_ids, arrived, &view.departures);
            arrived.clear();
            arrived.shrink_to(64);
        }
        let next = coming.first().map_or(&[][..], |next| &next.net_ids.blocks).iter();
        let mut writer = Writer { source, composer, net_ids, packet, pace, next };
        let (has_records, mut has_letters) = (writer.fill(simd, is_silent), false);
        if let Some(trailer) = trailer {
            has_letters = trailer.write(
                simd,
                &mut writer,
                post.ticks_kept,
                handshake.receipt.is_none().then_some(post.longest_walk),
            );
        }
        if has_records {
            writer.net_ids.launch(source.now);
        }
        writer.next.for_each(prefetch_whole);
        let len = writer.packet.seal();
        handshake.note_packet(checksum_in(&out[..len]), has_records || has_letters);
        len
    }
}

/// What the packets of one tick need beyond their records.
#[derive(Clone, Copy)]
pub(super) struct Post<'a> {
    pub(super) dispatch: &'a Dispatch,
    /// How far back a client's timeline reaches.
    pub(super) ticks_kept: u32,
    pub(super) longest_walk: f32,
}

//! All that the server keeps for one client.

use std::fmt;
use std::ops::Range;

use super::packet::Packet;
use super::places::{Finder, Places};
use super::store::{Key, Store};
use super::view::{Focus, View};
use super::writer::{Pace, Source, Writer};
use crate::AnyId;
use crate::replicate::schema::Schema;
use crate::replicate::wire::{Header, Receipt, Session, Stage};
use crate::simd::prefetch;
use crate::spatial::{Point, Position};

/// All that it takes to check an acknowledgement, which is apart so that it stays in the cache.
#[derive(Clone, Copy)]
pub(super) struct Listing {
    pub(super) position: u32,
    /// That of its session.
    pub(super) start: u32,
}

/// Where a client looks from and what it owns, from [`Server::connect`](super::Server::connect) and
/// [`Server::client_mut`](super::Server::client_mut). A change takes effect in the next tick.
pub struct Client {
    pub(super) id: u64,
    pub(super) session: Session,
    /// The newest of this session.
    receipt: Option<Receipt>,
    pub(super) view: View,
    pub(super) places: Places,
    /// What has come in this tick.
    arrived: Vec<Key>,
    pace: Pace,
    /// Among the server's bytes.
    pub(super) packet: Range<usize>,
}

impl Client {
    /// Makes it see what is near an entity of the grid. If that dies or leaves the grid, the client
    /// goes on looking from where it last was. While it has never been in the grid, nothing is near.
    pub fn follow(&mut self, entity: impl Into<AnyId>) -> &mut Self {
        self.view.focus = Some(Focus::Entity(entity.into()));
        self
    }

    /// Makes it see what is near a point.
    pub fn look_from(&mut self, position: impl Position) -> &mut Self {
        self.view.focus = Some(Focus::Point(position.point().xyz().map(Into::into)));
        self
    }

    /// Gives it an entity, until that dies. It knows the entity wherever that is and whatever hides
    /// it, hears of it first, and gets what is marked `replicate(owner)`. Several can own one.
    pub fn own(&mut self, entity: impl Into<AnyId>) -> &mut Self {
        let entity = entity.into();
        if let Err(at) = self.view.owned.binary_search(&entity) {
            self.view.owned.insert(at, entity);
            self.view.is_current = false;
        }
        self
    }

    /// Takes an entity from it. In its mirror, what only an owner gets goes back to its default.
    pub fn disown(&mut self, entity: impl Into<AnyId>) -> &mut Self {
        if let Ok(at) = self.view.owned.binary_search(&entity.into()) {
            self.view.owned.remove(at);
            self.view.is_current = false;
        }
        self
    }

    pub(super) fn new(id: u64, session: Session) -> Self {
        let (mut view, receipt, places, arrived, pace, packet): (View, _, _, _, _, _) =
            Default::default();
        view.client = id;
        Self { id, session, receipt, view, places, arrived, pace, packet }
    }

    pub(super) fn listing(&self, position: usize) -> (u64, Listing) {
        (self.id, Listing { position: position as u32, start: self.session.start })
    }

    /// Gives up its keys, before it is dropped or starts again.
    pub(super) fn release(&self, store: &mut Store) {
        self.places.keys().for_each(|key| store.release(key));
    }

    /// Assumes that the mirror is empty.
    pub(super) fn restart(&mut self, session: Session) {
        (self.session, self.receipt, self.places, self.view.is_current) =
            (session, None, Places::default(), false);
        (self.view.arrivals, self.view.departures, self.arrived) = Default::default();
    }

    /// Keeps a receipt if it is of this session. Returns `false` if it is from another mirror than before.
    pub(super) fn take(&mut self, receipt: Receipt) -> bool {
        if receipt.session != self.session {
            return true;
        }
        let kept = self.receipt.get_or_insert(receipt);
        let agrees = receipt.agrees_with(kept);
        if agrees && kept.newest < receipt.newest {
            *kept = receipt;
        }
        agrees
    }

    pub(super) fn is_synchronised(&self) -> bool {
        self.receipt.is_some()
            && self.view.is_current
            && !self.view.is_waiting
            && self.places.are_settled()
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
        for place in self.places.each(|block| block.arriving) {
            prefetch(&source.store.entries[self.places.key(place) as usize]);
        }
        next.inspect(|next| next.places.prefetch_flights());
        let stage = match &self.receipt {
            Some(receipt) => {
                self.places.land(receipt);
                Stage::Joined(receipt.joined)
            }
            None => Stage::Greeting(source.schema.fingerprint),
        };
        buffer.clear();
        Header { session: self.session, tick: source.now, stage }.write(buffer);
        let packet = Packet::new(out, source.budget, buffer);
        let Self { places, pace, arrived: turned, .. } = self;
        if source.schema.has_links {
            finder.turn_to(places, source.store.entries.len());
            turned.extend(&self.view.departures);
            turned.sort_unstable();
        }
        let next = next.map_or(&[][..], |next| &next.places.blocks).iter();
        let mut writer = Writer { source, places, packet, pace, next, finder, buffer };
        if !turned.is_empty() {
            writer.relink(turned);
            turned.clear();
            turned.shrink_to(64);
        }
        writer.fill();
        writer.packet.seal()
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("id", &self.id)
            .field("owned", &self.view.owned)
            .finish_non_exhaustive()
    }
}

//! What the program has told the server about one client.

use std::fmt;

use super::tracker::Spot;
use crate::AnyId;
use crate::spatial::{Point, Position};

/// An entity that a client owns or follows.
#[derive(Clone, Copy)]
pub(super) struct Grant {
    pub(super) id: AnyId,
    /// The serial of the world's contents in which the grant was given. It is set when the server
    /// next sees the world.
    pub(super) since: Option<u64>,
    /// A new serial from when the grant was given, to compare with a snapshot's.
    pub(super) given_at: u64,
}

impl Grant {
    fn new(id: AnyId) -> Self {
        Self { id, since: None, given_at: crate::world::new_serial() }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Focus {
    Entity(Grant),
    Point(Spot),
}

/// Where a client looks from and what it owns, from [`Server::connect`](super::Server::connect) and
/// [`Server::client_mut`](super::Server::client_mut). A change takes effect in the next tick.
///
/// A load gives out ids anew, so it ends all owning and following. A restore ends what was given since
/// the snapshot.
pub struct Client {
    pub(super) id: u64,
    pub(super) focus: Option<Focus>,
    /// In the order of their ids.
    pub(super) owned: Vec<Grant>,
    /// Whether the grants have changed since the last tick.
    pub(super) has_changed: bool,
    /// Whether, since the last tick, the client has begun to follow another entity, or a restore or
    /// a load has ended its following.
    pub(super) has_turned: bool,
}

impl Client {
    /// Makes the client see what is near an entity of the grid. If the entity dies or leaves the
    /// grid, the client goes on looking from its last position. Until the entity has been in the
    /// grid, nothing is near.
    ///
    /// An entity that the client both follows and owns is its *avatar*, which goes first in every
    /// packet.
    pub fn follow(&mut self, entity: impl Into<AnyId>) -> &mut Self {
        let id = entity.into();
        if self.followed() != Some(id) {
            self.focus = Some(Focus::Entity(Grant::new(id)));
            (self.has_changed, self.has_turned) = (true, true);
        }
        self
    }

    /// Makes the client see what is near a point.
    pub fn look_from(&mut self, position: impl Position) -> &mut Self {
        self.has_changed |= self.followed().is_some();
        self.focus = Some(Focus::Point(position.point().xyz().map(Into::into)));
        self
    }

    /// Gives the client an entity, until the entity dies. The client knows the entity at any
    /// distance and despite any `hide` rule, hears of it most often, and gets the fields marked
    /// `replicate(owner)`. Several clients can own one entity.
    pub fn own(&mut self, entity: impl Into<AnyId>) -> &mut Self {
        let id = entity.into();
        if let Err(at) = self.find(id) {
            self.owned.insert(at, Grant::new(id));
            self.has_changed = true;
        }
        self
    }

    /// Takes an entity from the client. In the mirror, the fields that only an owner gets go back
    /// to their defaults.
    pub fn disown(&mut self, entity: impl Into<AnyId>) -> &mut Self {
        if let Ok(at) = self.find(entity.into()) {
            self.owned.remove(at);
            self.has_changed = true;
        }
        self
    }

    pub(super) fn new(id: u64) -> Self {
        Self { id, focus: None, owned: Vec::new(), has_changed: true, has_turned: false }
    }

    fn find(&self, id: AnyId) -> Result<usize, usize> {
        self.owned.binary_search_by_key(&id, |grant| grant.id)
    }

    pub(super) fn owns(&self, id: AnyId) -> bool {
        self.find(id).is_ok()
    }

    pub(super) fn followed(&self) -> Option<AnyId> {
        let Focus::Entity(grant) = self.focus? else { return None };
        Some(grant.id)
    }

    /// Gives the new grants this serial, and drops the grants that `keep` refuses.
    pub(super) fn review(&mut self, serial: u64, keep: impl Fn(&Grant) -> bool) {
        let stays = |grant: &mut Grant| {
            grant.since.get_or_insert(serial);
            keep(grant)
        };
        self.owned.retain_mut(stays);
        let lost = self.focus.take_if(|focus| match focus {
            Focus::Entity(grant) => !stays(grant),
            Focus::Point(_) => false,
        });
        self.has_turned |= lost.is_some();
        self.has_changed = true;
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let owned = Vec::from_iter(self.owned.iter().map(|grant| grant.id));
        f.debug_struct("Client")
            .field("id", &self.id)
            .field("owned", &owned)
            .finish_non_exhaustive()
    }
}

//! What the program has told the server about one client.

use std::fmt;

use super::settings::check_budget;
use super::space::Spot;
use crate::AnyId;
use crate::spatial::{Point, Position};

/// An entity that a client owns, follows or is shown.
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
    pub(super) fn new(id: AnyId) -> Self {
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
/// A load gives out ids anew, so it ends all owning, following and revealing. A restore ends what was given since
/// the snapshot.
pub struct Client {
    pub(super) id: u64,
    /// A serial from when it connected.
    pub(super) since: u64,
    pub(super) focus: Option<Focus>,
    /// In the order of their ids.
    pub(super) owned: Vec<Grant>,
    revealed: Vec<Grant>,
    /// What it owned through `holder` links at the latest tick, sorted.
    pub(super) held: Vec<AnyId>,
    pub(super) layer: Option<u64>,
    pub(super) radius: Option<f64>,
    pub(super) budget: Option<u16>,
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
            (self.focus, self.layer) = (Some(Focus::Entity(Grant::new(id))), None);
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
    /// `replicate(owner)`. Several clients can own one entity. The client also owns all that the
    /// entity is the `replicate(holder)` of.
    pub fn own(&mut self, entity: impl Into<AnyId>) -> &mut Self {
        self.has_changed |= grant(&mut self.owned, entity.into());
        self
    }

    /// Takes an entity from the client. In the mirror, the fields that only an owner gets go back
    /// to their defaults.
    pub fn disown(&mut self, entity: impl Into<AnyId>) -> &mut Self {
        self.has_changed |= revoke(&mut self.owned, entity.into());
        self
    }

    /// Shows the client an entity at any distance, in any layer and despite any `hide` rule, until the
    /// entity dies. It gets nothing that is marked `replicate(owner)`.
    pub fn reveal(&mut self, entity: impl Into<AnyId>) -> &mut Self {
        self.has_changed |= grant(&mut self.revealed, entity.into());
        self
    }

    /// Ends a [`reveal`](Self::reveal).
    pub fn conceal(&mut self, entity: impl Into<AnyId>) -> &mut Self {
        self.has_changed |= revoke(&mut self.revealed, entity.into());
        self
    }

    /// Puts a client that looks from a point into a layer. One that follows an entity is in that
    /// entity's layer, and any other stays where it was, which at first is layer zero.
    pub fn enter_layer(&mut self, layer: impl Into<u64>) -> &mut Self {
        self.layer = Some(layer.into());
        self
    }

    /// Sets how far this client sees, in place of the radius of [`near`](super::Replicate::near).
    ///
    /// # Panics
    /// If the radius is negative or NaN.
    #[track_caller]
    pub fn radius(&mut self, radius: impl Into<f64>) -> &mut Self {
        let radius = radius.into();
        assert!(radius >= 0.0, "a radius is zero or more, not {radius}");
        self.has_changed |= self.radius.replace(radius) != Some(radius);
        self
    }

    /// Sets the most bytes of this client's packets, in place of the step's [`budget`](super::Replicate::budget).
    ///
    /// # Panics
    /// If that is not from 256 to 65,535.
    #[track_caller]
    pub fn budget(&mut self, bytes: usize) -> &mut Self {
        check_budget(bytes, true);
        self.budget = Some(bytes as u16);
        self
    }

    pub(super) fn new(id: u64) -> Self {
        let (focus, owned, revealed, held, layer, radius, budget) = Default::default();
        let (since, has_changed, has_turned) = (crate::world::new_serial(), true, false);
        Self {
            id,
            since,
            focus,
            owned,
            revealed,
            held,
            layer,
            radius,
            budget,
            has_changed,
            has_turned,
        }
    }

    pub(super) fn owns(&self, id: AnyId) -> bool {
        find(&self.owned, id).is_ok() || self.held.binary_search(&id).is_ok()
    }

    pub(super) fn all_owned(&self) -> impl Iterator<Item = AnyId> {
        self.owned.iter().map(|grant| grant.id).chain(self.held.iter().copied())
    }

    pub(super) fn is_shown(&self, id: AnyId) -> bool {
        find(&self.revealed, id).is_ok()
    }

    pub(super) fn all_revealed(&self) -> impl Iterator<Item = AnyId> {
        self.revealed.iter().map(|grant| grant.id)
    }

    pub(super) fn avatar(&self) -> Option<AnyId> {
        self.followed().filter(|&id| self.owns(id))
    }

    pub(super) fn forget_the_dead(&mut self, is_alive: impl Fn(AnyId) -> bool) {
        self.owned.retain(|grant| is_alive(grant.id));
        self.revealed.retain(|grant| is_alive(grant.id));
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
        self.revealed.retain_mut(stays);
        let lost = self.focus.take_if(|focus| match focus {
            Focus::Entity(grant) => !stays(grant),
            Focus::Point(_) => false,
        });
        self.has_turned |= lost.is_some();
        self.has_changed = true;
    }
}

fn find(grants: &[Grant], id: AnyId) -> Result<usize, usize> {
    grants.binary_search_by_key(&id, |grant| grant.id)
}

/// Returns whether that is a change.
fn grant(grants: &mut Vec<Grant>, id: AnyId) -> bool {
    find(grants, id).map_err(|at| grants.insert(at, Grant::new(id))).is_err()
}

fn revoke(grants: &mut Vec<Grant>, id: AnyId) -> bool {
    find(grants, id).map(|at| grants.remove(at)).is_ok()
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let owned = Vec::from_iter(self.all_owned());
        f.debug_struct("Client")
            .field("id", &self.id)
            .field("owned", &owned)
            .finish_non_exhaustive()
    }
}

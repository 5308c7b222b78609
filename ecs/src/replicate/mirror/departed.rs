//! The entities that have left the view lately, some of which linger until that is drawn.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::known::Mirrored;
use super::track::REACH;
use crate::AnyId;
use crate::names::id::RawId;

/// For how many ticks a departure is remembered. An event may wait that long for other entities.
const REMEMBERED: u32 = 256;

/// When and why an entity left a client's view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Departure {
    /// The tick of the packet that told of it.
    pub tick: u64,
    /// Whether it was despawned in view. If not, it went out of sight, was hidden, or left in a parcel.
    pub is_death: bool,
}

pub(super) struct Former {
    pub(super) departure: Departure,
    servers: AnyId,
    /// As in a [`Mirrored`].
    net_id: u16,
    follows: u32,
    /// While it is still in the world.
    pub(super) lingering: Option<Box<Mirrored>>,
}

#[derive(Default)]
pub(super) struct Departed {
    /// Local ids. Both are oldest first.
    order: VecDeque<AnyId>,
    lingering: VecDeque<AnyId>,
    by_local_id: HashMap<AnyId, Former>,
    local_ids: HashMap<AnyId, AnyId>,
}

impl Departed {
    /// Returns the entity's table and id if it is to be despawned now.
    pub(super) fn add(
        &mut self,
        entity: Box<Mirrored>,
        departure: Departure,
        lingers: bool,
    ) -> Option<(usize, RawId)> {
        let (local, servers) = (entity.last_id()?, entity.server_id()?);
        let Mirrored { net_id, follows, net_type, is_alive, .. } = *entity;
        let lingering = (lingers && is_alive).then_some(entity);
        self.order.push_back(local);
        self.lingering.extend(lingering.as_ref().map(|_| local));
        self.by_local_id.insert(local, Former { departure, servers, net_id, follows, lingering });
        self.local_ids.insert(servers, local);
        (is_alive && !lingers).then_some((net_type, local.raw))
    }

    /// The id of the entity that had a net id at a tick, or until then.
    pub(super) fn had(&self, net_id: u16, tick: u32) -> Option<AnyId> {
        let latest = self.order.iter().rev().map(|id| (*id, &self.by_local_id[id]));
        let mut since = latest.take_while(|it| it.1.departure.tick >= tick.into());
        Some(since.find(|(_, former)| former.net_id == net_id && former.follows < tick)?.0)
    }

    pub(super) fn get(&self, local: AnyId) -> Option<&Former> {
        self.by_local_id.get(&local)
    }

    pub(super) fn local_id(&self, servers: AnyId) -> Option<AnyId> {
        self.local_ids.get(&servers).copied()
    }

    /// Ends an entity's lingering, and returns its table and id if it did linger.
    pub(super) fn release(&mut self, local: AnyId) -> Option<(usize, RawId)> {
        Some((self.by_local_id.get_mut(&local)?.lingering.take()?.net_type, local.raw))
    }

    /// Releases the entities that had left by a moment.
    pub(super) fn release_until(&mut self, moment: f64, gone: &mut Vec<(usize, RawId)>) {
        while let Some(local) =
            self.lingering.pop_front_if(|it| self.by_local_id[&*it].departure.tick as f64 <= moment)
        {
            gone.extend(self.release(local));
        }
    }

    /// Nothing lingers for long, also if the client has stopped drawing.
    pub(super) fn expire(&mut self, now: u32, gone: &mut Vec<(usize, RawId)>) {
        self.release_until(now.saturating_sub(REACH).into(), gone);
        let before = u64::from(now.saturating_sub(REMEMBERED));
        while let Some(local) =
            self.order.pop_front_if(|it| self.by_local_id[&*it].departure.tick < before)
        {
            let servers = self.by_local_id.remove(&local).expect("it is listed").servers;
            if self.local_id(servers) == Some(local) {
                self.local_ids.remove(&servers);
            }
        }
    }
}

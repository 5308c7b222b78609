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
    pub(super) servers: AnyId,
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
        let (local, servers, table) = (entity.local_id()?, entity.server_id()?, entity.net_type);
        self.order.push_back(local);
        self.lingering.extend(lingers.then_some(local));
        self.by_local_id
            .insert(local, Former { departure, servers, lingering: lingers.then_some(entity) });
        self.local_ids.insert(servers, local);
        (!lingers).then_some((table, local.raw))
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

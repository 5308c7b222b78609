//! The client's side: a packet is read and checked whole, and only then applied.

// Each uses only those before it.
mod known;
mod writers;

mod read;

mod apply;

use std::any::Any;
use std::sync::Arc;
use std::{fmt, mem, panic};

use self::known::Known;
use self::read::Assembly;
pub use self::writers::CanMirror;
use self::writers::Writers;
use super::Error;
use super::wire::{Header, Receipt, Stage};
use crate::unwind::catch;
use crate::{AnyId, HasResource};

/// What a client's world has from a server. List it as an `#[ecs(transient)]` resource.
///
/// The world is an ordinary one, with the same replicated archetypes, subscriptions and resources
/// as the server's, and anything else besides. Its systems see the usual lifecycle events, and
/// `changed` for the values that did.
///
/// [The module](crate::replicate) has an example.
#[derive(Default)]
pub struct Mirror {
    /// The `Writers` of its world.
    writers: Option<Arc<dyn Any + Send + Sync>>,
    /// The serial of the world's contents, which a load or a restore changes.
    world: u64,
    /// Whether `known` is what the receipt says.
    is_intact: bool,
    receipt: Option<Receipt>,
    /// The epoch and the tick of the last packet that was applied.
    last: Option<(u32, u32)>,
    known: Known,
    assembly: Option<Assembly>,
}

impl Mirror {
    /// Applies a packet to the world, and returns `true`. It returns `false` for one that is late or
    /// repeated, or that the server wrote for another mirror; it then starts again by itself.
    ///
    /// # Errors
    /// If the packet is damaged, the server has another schema or wire format, or a replicated type
    /// cannot be sent. Nothing changes then.
    pub fn apply<W: CanMirror + HasResource<Self>>(
        world: &mut W,
        packet: &[u8],
    ) -> Result<bool, Error> {
        Self::apart(world, |mirror, world| mirror.receive(world, packet))
    }

    /// Despawns all that came from the server and forgets it, as before a connection to another.
    /// Replicated resources keep their values.
    pub fn reset<W: HasResource<Self>>(world: &mut W) {
        Self::apart(world, |mirror, world| {
            mem::take(mirror).known.despawn_all(W::state_mut(world))
        });
    }

    /// The bytes for [`Server::acknowledge`](super::Server::acknowledge), once a packet has come.
    /// Send them in every tick, over an unreliable channel.
    pub fn acknowledgement(&self) -> Option<Vec<u8>> {
        self.receipt.map(Receipt::to_bytes)
    }

    /// The server's tick in the latest packet that was applied.
    pub fn tick(&self) -> Option<u64> {
        self.last.map(|(_, tick)| tick.into())
    }

    /// The server's tick at which an entity had the values that it has here, for interpolation.
    pub fn updated_at(&self, entity: impl Into<AnyId>) -> Option<u64> {
        Some(self.known.with_local_id(entity.into())?.updated_at.into())
    }

    /// What the server calls an entity of this world, for naming it in an input.
    pub fn server_id(&self, entity: impl Into<AnyId>) -> Option<AnyId> {
        self.known.with_local_id(entity.into())?.server_id()
    }

    /// What this world calls one of the server's entities, while it is in view.
    pub fn local_id(&self, servers: impl Into<AnyId>) -> Option<AnyId> {
        self.known.with_server_id(servers.into())?.local_id()
    }

    /// The entities of this world that the client [owns](super::Client::own).
    pub fn owned(&self) -> impl Iterator<Item = AnyId> {
        self.known.all().filter(|it| it.is_owned).filter_map(|it| it.local_id())
    }

    /// Takes the mirror out of its world for a while.
    fn apart<W: HasResource<Self>, T>(
        world: &mut W,
        work: impl FnOnce(&mut Self, &mut W) -> T,
    ) -> T {
        let mut mirror = mem::take(W::stored_mut(&mut W::state_mut(world).store));
        let outcome = catch(|| work(&mut mirror, world));
        *W::stored_mut(&mut W::state_mut(world).store) = mirror;
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    fn writers<W: CanMirror>(&mut self, world: &W) -> Result<Arc<Writers<W>>, Error> {
        if let Some(writers) = self.writers.clone().and_then(|it| it.downcast().ok()) {
            return Ok(writers);
        }
        let writers = Arc::new(Writers::of(&W::state(world).registry)?);
        self.writers = Some(writers.clone());
        Ok(writers)
    }

    fn receive<W: CanMirror>(&mut self, world: &mut W, packet: &[u8]) -> Result<bool, Error> {
        let (writers, serial) = (self.writers(world)?, W::state(world).serial);
        let (Header { session, tick, stage }, body) = Header::read(packet)?;
        if let Stage::Greeting(servers) = &stage {
            writers.schema.compare(servers)?;
        }
        if self.last >= Some((session.epoch, tick)) {
            return Ok(false);
        }
        let is_intact = self.is_intact && self.world == serial;
        let before = self.receipt.filter(|it| it.session == session && is_intact);
        if matches!(stage, Stage::Joined(joined) if before.is_none_or(|it| it.joined != joined)) {
            // The server will see that this is not the mirror that it writes for.
            self.receipt = Some(Receipt::first(session, tick));
            self.is_intact = false;
            return Ok(false);
        }
        let (nothing, assembly) =
            (Known::default(), self.assembly.as_ref().filter(|_| before.is_some()));
        let known = if before.is_some() { &self.known } else { &nothing };
        let mut whole = Vec::new();
        let records = read::records(body, tick, (&writers.schema, known, assembly), &mut whole)?;

        if self.last.is_some() && self.world != serial {
            apply::despawn_replicated(&writers.schema, W::state_mut(world));
        }
        (self.is_intact, self.world) = (false, serial);
        if before.is_none() {
            self.assembly = None;
            mem::take(&mut self.known).despawn_all(W::state_mut(world));
        }
        records.update_assembly(&mut self.assembly);
        apply::apply(&records, tick, &mut self.known, &writers, world);
        self.receipt = Some(before.map_or(Receipt::first(session, tick), |it| it.and(tick)));
        (self.is_intact, self.last) = (true, Some((session.epoch, tick)));
        Ok(true)
    }
}

impl fmt::Debug for Mirror {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Mirror");
        fields
            .field("tick", &self.tick())
            .field("known", &self.known.all().count())
            .finish_non_exhaustive()
    }
}

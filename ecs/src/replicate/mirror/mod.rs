//! The client's side: a packet is read and checked whole, and only then applied.

// Each uses only those before it.
mod known;
mod session;
mod writers;

mod read;

mod apply;

use std::any::Any;
use std::sync::Arc;
use std::{fmt, mem, panic};

use self::known::Known;
use self::read::Assembly;
use self::session::{Standing, Verdict};
pub use self::writers::CanMirror;
use self::writers::Writers;
use super::Error;
use super::wire::{Header, Receipt, Stage, checksum_in};
use crate::runtime::unwind::catch;
use crate::world::{Roster, State};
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
    /// The `Writers` for the mirror's world.
    writers: Option<Arc<dyn Any + Send + Sync>>,
    /// The serial of the world's contents when the mirror last filled it. A load or a restore
    /// changes the serial.
    world: Option<u64>,
    standing: Standing,
    known: Known,
    assembly: Option<Assembly>,
}

impl Mirror {
    /// Applies a packet to the world, and returns `true`. It returns `false` for one that is late or
    /// repeated, or that the server wrote for another mirror; it then starts again by itself.
    ///
    /// The first packet, and the first after a load or a restore, despawns every entity of a
    /// replicated archetype that the world had.
    ///
    /// # Errors
    /// If the packet is damaged, or the server has another schema or wire format. Nothing changes then.
    pub fn apply<W: CanMirror + HasResource<Self>>(
        world: &mut W,
        packet: &[u8],
    ) -> Result<bool, Error> {
        Self::apart(world, |mirror, world| mirror.receive(world, packet))
    }

    /// Despawns all that came from the server and forgets it, as when the client leaves the game.
    /// Replicated resources keep their values.
    pub fn reset<W: HasResource<Self>>(world: &mut W) {
        Self::apart(world, |mirror, world| {
            mirror.standing = Standing::default();
            mirror.empty(W::state_mut(world));
        });
    }

    /// The bytes for [`Server::acknowledge`](super::Server::acknowledge), once a packet has come.
    /// Send them in every tick, over an unreliable channel.
    pub fn acknowledgement(&self) -> Option<Vec<u8>> {
        self.standing.receipt.map(Receipt::to_bytes)
    }

    /// The server's tick in the latest packet that was applied.
    pub fn tick(&self) -> Option<u64> {
        self.standing.tick().map(u64::from)
    }

    /// The server's tick at which an entity had the values that it has here, for interpolation.
    pub fn updated_at(&self, entity: impl Into<AnyId>) -> Option<u64> {
        Some(self.known.with_local_id(entity.into())?.updated_at.into())
    }

    /// What the server calls an entity of this world, for naming it in an input.
    pub fn server_id(&self, entity: impl Into<AnyId>) -> Option<AnyId> {
        self.known.with_local_id(entity.into())?.server_id()
    }

    /// What this world calls one of the server's entities, while it is in view and alive here.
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
        let writers = Arc::new(Writers::of(W::state(world).registry)?);
        self.writers = Some(writers.clone());
        Ok(writers)
    }

    fn empty<W: HasResource<Self>>(&mut self, state: &mut State<W>) {
        let (known, is_current) = (mem::take(&mut self.known), self.world == Some(state.serial));
        self.assembly = None;
        match self.writers.as_ref().and_then(|it| it.downcast_ref::<Writers<W>>()) {
            _ if is_current => known.despawn_all(state),
            Some(writers) => apply::despawn_replicated(&writers.schema, state),
            None => return,
        }
        self.world = Some(state.serial);
    }

    fn receive<W: CanMirror + HasResource<Self>>(
        &mut self,
        world: &mut W,
        packet: &[u8],
    ) -> Result<bool, Error> {
        let (writers, (header, body)) = (self.writers(world)?, Header::read(packet)?);
        if let Stage::Greeting { schema, .. } = &header.stage {
            writers.schema.compare(schema)?;
        }
        let verdict = self.standing.judge(&header, self.world == Some(W::state(world).serial));
        let (nothing, mut whole) = (Known::default(), Vec::new());
        let (known, assembly) = match verdict {
            Verdict::Continues => (&self.known, self.assembly.as_ref()),
            Verdict::Begins => (&nothing, None),
            Verdict::Late | Verdict::ForAnother => {
                self.standing.refuse(&header, verdict);
                return Ok(false);
            }
        };
        let context = (&writers.schema, known, assembly);
        let records = read::records(body, header.tick, context, &mut whole)?;

        // If user code panics below, the mirror stays marked as not intact.
        self.standing.is_intact = false;
        if verdict == Verdict::Begins {
            self.empty(W::state_mut(world));
        }
        records.update_assembly(&mut self.assembly);
        apply::apply(&records, header.tick, &mut self.known, &writers, world);
        self.standing.accept(&header, verdict, checksum_in(packet));
        Ok(true)
    }
}

/// So that the mirror never hands out an id that has died or is another's.
impl Roster for Mirror {
    type Id = AnyId;

    fn ids(&self) -> Vec<AnyId> {
        self.known.all().filter_map(|entity| entity.local_id()).collect()
    }

    fn forget(&mut self, id: AnyId) -> bool {
        let was_known = self.known.with_local_id(id).is_some();
        self.known.forget(id);
        was_known
    }

    fn world_replaced(&mut self) {
        self.known = Known::default();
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

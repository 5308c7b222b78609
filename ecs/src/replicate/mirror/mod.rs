//! The client's side: a packet is read and checked whole, and only then applied.

// Each uses only those before it.
mod pacing;
mod session;
mod track;
mod writers;

mod known;

mod departed;
mod read;

mod apply;
mod post;

mod prediction;

mod acting;
mod drawing;

use std::any::Any;
use std::sync::Arc;
use std::{fmt, mem, panic};

use self::apply::Habits;
use self::departed::Departed;
pub use self::departed::Departure;
use self::known::Known;
use self::pacing::{DrawingClock, InputClock};
use self::post::{Post, Trailer};
pub use self::prediction::Correction;
use self::prediction::Prediction;
use self::read::Assembly;
use self::session::{Standing, Verdict};
pub use self::writers::CanMirror;
use self::writers::{HasSchema, Writers};
use super::Error;
use super::schema::Schema;
use super::wire::{Header, Receipt, Stage, checksum_in};
use crate::runtime::unwind::catch;
use crate::world::{Layout, Roster, State};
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
    writers: Option<Arc<dyn HasSchema>>,
    /// The serial of the world's contents when the mirror last filled it. A load or a restore
    /// changes the serial.
    world: Option<u64>,
    standing: Standing,
    known: Known,
    assembly: Option<Assembly>,
    departed: Departed,
    drawing_clock: DrawingClock,
    input_clock: InputClock,
    /// How many ticks of the server's simulation there are to a packet.
    stride: u32,
    /// In a game with events or inputs, from the first packet on.
    post: Option<Box<Post>>,
    prediction: Option<Box<Prediction>>,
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
            (mirror.standing, mirror.post, mirror.input_clock) = Default::default();
            mirror.empty(W::state_mut(world));
        });
    }

    /// The bytes for [`Server::acknowledge`](super::Server::acknowledge), once a packet has come.
    /// Send them in every tick, over an unreliable channel.
    ///
    /// # Panics
    /// If the world has events or inputs, which only [`reply`](Self::reply) sends and acknowledges.
    #[track_caller]
    pub fn acknowledgement(&self) -> Option<Vec<u8>> {
        assert!(
            self.post.is_none(),
            "this world has events or inputs: send `Mirror::reply(&mut world)` instead"
        );
        self.standing.receipt.map(Receipt::to_bytes)
    }

    /// The server's tick in the latest packet that was applied.
    pub fn tick(&self) -> Option<u64> {
        self.standing.tick().map(u64::from)
    }

    /// The server's tick at which an entity had the values that were last sent.
    pub fn updated_at(&self, entity: impl Into<AnyId>) -> Option<u64> {
        Some(self.known.with_local_id(entity.into())?.updated_at.into())
    }

    /// What the server calls an entity of this world. Events and inputs need no such call.
    pub fn server_id(&self, entity: impl Into<AnyId>) -> Option<AnyId> {
        let id = entity.into();
        let lingering = || self.departed.get(id)?.lingering.as_ref()?.server_id();
        self.known.with_local_id(id).map_or_else(lingering, |entity| entity.server_id())
    }

    /// What this world calls one of the server's entities, while it is in view and alive here.
    pub fn local_id(&self, servers: impl Into<AnyId>) -> Option<AnyId> {
        self.known.with_server_id(servers.into())?.local_id()
    }

    /// The entities of this world that the client [owns](super::Client::own), and then those that its
    /// prediction has spawned and the server has yet to confirm.
    pub fn owned(&self) -> impl Iterator<Item = AnyId> {
        let confirmed = self.known.all().filter(|it| it.is_owned).filter_map(|it| it.local_id());
        confirmed.chain(self.prediction.iter().flat_map(|it| it.born()))
    }

    fn schema(&self) -> Option<&Schema> {
        Some(self.writers.as_ref()?.schema())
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
        if let Some(writers) =
            self.writers.clone().and_then(|it| (it as Arc<dyn Any + Send + Sync>).downcast().ok())
        {
            return Ok(writers);
        }
        let writers = Arc::new(Writers::of(W::state(world).registry)?);
        self.writers = Some(writers.clone());
        Ok(writers)
    }

    fn empty<W: HasResource<Self>>(&mut self, state: &mut State<W>) {
        let Some(writers) = self.writers.clone() else { return };
        if self.world != Some(state.serial) {
            self.world_replaced();
            apply::despawn_replicated(writers.schema(), state);
        }
        self.restart_prediction(writers.schema(), state);
        let mut all = Vec::from_iter(self.known.in_the_world());
        self.departed.release_until(f64::INFINITY, &mut all);
        (self.known, self.assembly, self.departed, self.drawing_clock) = Default::default();
        state.despawn_all(&all);
        self.world = Some(state.serial);
    }

    fn restart_prediction<W: Layout>(&mut self, schema: &Schema, state: &mut State<W>) {
        if let Some(prediction) = &mut self.prediction {
            let born = prediction.restart(self.post.as_ref().map_or(0, |post| post.given), schema);
            self.known.despawn(&born, state);
        }
    }

    fn receive<W: CanMirror + HasResource<Self>>(
        &mut self,
        world: &mut W,
        packet: &[u8],
    ) -> Result<bool, Error> {
        let (writers, (header, body)) = (self.writers(world)?, Header::read(packet)?);
        if let Stage::Greeting { schema, .. } = &header.stage {
            writers.catalog.schema.compare(schema)?;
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
        let schema = &writers.catalog.schema;
        let records = read::records(body, header.tick, (schema, known, assembly), &mut whole)?;
        let trailer = schema
            .is_timed
            .then(|| Trailer::read(records.trailer, header.tick, schema))
            .transpose()?;

        // If user code panics below, the mirror stays marked as not intact.
        self.standing.is_intact = false;
        if verdict == Verdict::Begins {
            self.empty(W::state_mut(world));
        }
        if let Some(Trailer { mail: Some(mail), .. }) = &trailer {
            if !self
                .post
                .as_ref()
                .is_some_and(|post| post.goes_on(&header, mail, verdict == Verdict::Begins))
            {
                (self.post, self.input_clock) =
                    (Some(Box::new(Post::new(&header, &mail.0))), InputClock::default());
                self.restart_prediction(schema, W::state_mut(world));
            }
            if let Some(post) = &mut self.post
                && post.receive(mail, header.tick)
                && schema.has_inputs
            {
                self.input_clock.note_report(&mail.0, post.ahead());
            }
            self.stride = if mail.0.stride == 0 { self.stride } else { mail.0.stride };
        }
        records.update_assembly(&mut self.assembly);
        let habits =
            Habits { interpolates: self.moment().is_some(), predicts: self.prediction.is_some() };
        apply::apply(
            (&records, header.tick),
            (&mut self.known, &mut self.departed),
            habits,
            &writers,
            world,
        );
        if let Some(trailer) = trailer {
            self.known.note_staleness(&trailer.stale, header.tick);
            self.note_samples(header.tick, schema);
        }
        if let Some(post) = &mut self.post {
            if let Some(prediction) = &mut self.prediction {
                prediction.reconcile(
                    post.confirmation(header.tick),
                    &mut self.known,
                    &writers,
                    world,
                );
            }
            let context = (&self.known, &self.departed, header.session.start);
            post.deliver(context, &writers.catalog, W::state_mut(world));
        }
        self.standing.accept(&header, verdict, checksum_in(packet));
        Ok(true)
    }
}

/// So that the mirror never hands out an id that has died or is another's.
impl Roster for Mirror {
    type Id = AnyId;

    fn ids(&self) -> Vec<AnyId> {
        let born = self.prediction.iter().flat_map(|it| it.born());
        self.known.all().filter_map(|entity| entity.local_id()).chain(born).collect()
    }

    fn forget(&mut self, id: AnyId) -> bool {
        let was_known = self.known.with_local_id(id).is_some();
        self.known.forget(id);
        was_known
            | self.departed.release(id).is_some()
            | self.prediction.as_mut().is_some_and(|it| it.forget(id))
    }

    fn world_replaced(&mut self) {
        (self.known, self.departed) = Default::default();
        self.prediction.iter_mut().for_each(|it| it.forget_the_world());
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

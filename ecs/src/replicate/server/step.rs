//! The step that makes the packets.

use std::{fmt, mem, panic};

use super::Server;
use super::settings::{MAX_KNOWN, MIN_BUDGET, Settings};
use super::sight::{CoordOf, Sight, Within};
use super::tick::Tick;
use super::view::{HideFn, SearchFn};
use crate::replicate::catalog::Catalog;
use crate::replicate::wire::MAX_PACKET;
use crate::replicate::{CanServe, Error, Quantise};
use crate::spatial::bounds::{GridSourceIn, GridType};
use crate::spatial::{Grid, SourceOf};
use crate::unwind::catch;
use crate::workload::{StepIn, Steps};
use crate::{AnyId, HasResource, IntoStep, World};

/// Lends the rule with the world in it, since only `hide` knows that the world is `Sync`.
type Rule<W> = Box<dyn Fn(&W, &mut dyn FnMut(&HideFn)) + Send>;

/// The step that makes a packet for each client of the world's [`Server`]. List it last in the
/// tick's workload and only once, or call [`run`](Self::run).
///
/// A client's *view* is what it owns, what is always relevant, and the nearest entities of a grid.
/// The step changes nothing but the `Server`, and shares the clients among the threads.
///
/// [The module](crate::replicate) has an example.
#[must_use = "a step does nothing until it is listed in a workload, or run"]
pub struct Replicate<W: World> {
    settings: Settings,
    sight: Option<Box<dyn Sight<W>>>,
    rule: Option<Rule<W>>,
    catalog: Option<Result<Catalog<W>, Error>>,
}

impl<W: CanServe + HasResource<Server>> Replicate<W> {
    /// A step by which clients know what they own and what is always relevant, and no more.
    pub fn new() -> Self {
        Self { settings: Settings::DEFAULT, sight: None, rule: None, catalog: None }
    }

    /// Lets each client know the entities of the grid `G` that are within `radius` of it.
    ///
    /// # Panics
    /// If the radius is negative or NaN, or the step has a grid already.
    #[track_caller]
    pub fn near<G: GridType>(mut self, radius: CoordOf<G>) -> Self
    where
        W: HasResource<Grid<G::Query>>,
        SourceOf<G>: GridSourceIn<W>,
        CoordOf<G>: Quantise,
    {
        assert!(radius.into() >= 0.0, "a radius is zero or more, not {radius:?}");
        assert!(
            self.sight.is_none(),
            "clients see through one grid: give it all the archetypes, as in `grid!(Player | Npc {{ pos }})`"
        );
        self.settings.radius = radius.into();
        self.sight = Some(Box::new(Within::<G>::new(radius)));
        self
    }

    /// Sets how many of the nearest a client knows. The default is 256.
    ///
    /// # Panics
    /// If that is more than 16,384.
    #[track_caller]
    pub fn max_known(mut self, entities: usize) -> Self {
        assert!(entities <= MAX_KNOWN, "`max_known` is at most {MAX_KNOWN}, not {entities}");
        self.settings.max_known = entities;
        self
    }

    /// Sets the most bytes of a packet. The default is 1,200.
    ///
    /// # Panics
    /// If that is not from 128 to 65,535.
    #[track_caller]
    pub fn budget(mut self, bytes: usize) -> Self {
        assert!(
            (MIN_BUDGET..=MAX_PACKET).contains(&bytes),
            "a budget is from {MIN_BUDGET} to {MAX_PACKET} bytes, not {bytes}"
        );
        self.settings.budget = bytes;
        self
    }

    /// Sets how many ticks pass between a client's searches. The default is 8, so an entity that
    /// walks into view, or stops being hidden, is noticed up to 7 ticks late.
    ///
    /// # Panics
    /// If `ticks` is zero.
    #[track_caller]
    pub fn search_every(mut self, ticks: u32) -> Self {
        assert!(ticks != 0, "`search_every(0)` would never search: give at least 1");
        self.settings.search_every = ticks;
        self
    }

    /// Sets how far a move in one tick must be to count as a teleport, which the clients around
    /// both ends notice at once. The default is an eighth of the radius.
    ///
    /// # Panics
    /// If the distance is negative or NaN.
    #[track_caller]
    pub fn teleport_beyond(mut self, distance: impl Into<f64>) -> Self {
        let distance = distance.into();
        assert!(distance >= 0.0, "a distance is zero or more, not {distance}");
        self.settings.teleport = Some(distance);
        self
    }

    /// Keeps an entity from a client while `is_hidden(world, client, entity)` says so, unless the
    /// client owns it. Of several rules, any can hide.
    ///
    /// The rule is asked in every tick about all that each client knows, on any thread. The
    /// world's `Server` is empty meanwhile.
    pub fn hide(
        mut self,
        is_hidden: impl Fn(&W, u64, AnyId) -> bool + Send + Sync + 'static,
    ) -> Self
    where
        W: Sync,
    {
        let earlier = self.rule.take();
        self.rule = Some(Box::new(move |world, then| match &earlier {
            None => then(&|client, entity| is_hidden(world, client, entity)),
            Some(earlier) => earlier(world, &mut |hides| {
                then(&|client, entity| hides(client, entity) || is_hidden(world, client, entity));
            }),
        }));
        self
    }

    /// Runs one tick outside a workload.
    ///
    /// # Errors
    /// Before anything is done, if a replicated type cannot be sent. After every packet is made, if
    /// an entity is over 256 KiB or its `Serialize` fails, in which case clients keep what they had
    /// of it, or if a client has too many that are its own or always relevant.
    pub fn run(&mut self, world: &mut W) -> Result<(), Error> {
        self.sight.iter().for_each(|sight| sight.refresh(world));
        let mut server =
            mem::replace(W::stored_mut(&mut W::state_mut(world).store), Server::new(0));
        let outcome = catch(|| self.serve(&mut server, world));
        *W::stored_mut(&mut W::state_mut(world).store) = server;
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    fn serve(&mut self, server: &mut Server, world: &W) -> Result<(), Error> {
        let state = W::state(world);
        let catalog = self
            .catalog
            .get_or_insert_with(|| Catalog::of(&state.registry))
            .as_ref()
            .map_err(Error::clone)?;
        let tick = Tick {
            settings: &self.settings,
            schema: &catalog.schema,
            tables: &state.tables,
            serial: state.serial,
        };
        server.begin(tick)?;
        let sight = self.sight.as_ref().filter(|_| !server.clients.is_empty());
        sight.inspect(|sight| sight.track(world, tick.schema, &mut server.tracker));

        let encoded = server.store.encode_all(catalog, state, &server.tracker, server.tick);
        let mut look = |search: Option<&SearchFn>| match &self.rule {
            Some(rule) => rule(world, &mut |hides| server.look(tick, search, Some(hides))),
            None => server.look(tick, search, None),
        };
        match sight {
            Some(sight) => sight.with_search(world, tick.schema, &mut |search| look(Some(search))),
            None => look(None),
        }
        let encoded = encoded.and(server.store.encode_new(catalog, state, server.tick));
        encoded.and(server.write(tick))
    }
}

impl<W: CanServe + HasResource<Server>> Default for Replicate<W> {
    fn default() -> Self {
        Self::new()
    }
}

#[diagnostic::do_not_recommend]
impl<W: World> IntoStep<()> for Replicate<W> {
    type Step = Self;

    fn into_step(self) -> Self {
        self
    }
}

impl<W: CanServe + HasResource<Server>> StepIn<W> for Replicate<W> {
    fn add_to(mut self, steps: &mut Steps<W>) {
        steps.add_passive("replicate", move |world| Ok(self.run(world)?));
    }
}

impl<W: World> fmt::Debug for Replicate<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Replicate").field(&self.settings).finish()
    }
}

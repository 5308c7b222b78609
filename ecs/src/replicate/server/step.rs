//! The step that makes the packets.

use std::{fmt, panic};

use super::Server;
use super::grid::{CoordOf, ErasedGrid};
use super::settings::{MAX_KNOWN, MIN_BUDGET, Settings};
use super::survey::{HideFn, SearchFn};
use super::tick::{Engine, Tick};
use crate::replicate::catalog::Catalog;
use crate::replicate::schema::Schema;
use crate::replicate::wire::MAX_PACKET;
use crate::replicate::{CanServe, Error, ErrorKind, Quantise};
use crate::runtime::unwind::catch;
use crate::spatial::bounds::{GridSourceIn, GridType};
use crate::spatial::{Grid, SourceOf};
use crate::workload::{StepIn, Steps};
use crate::world::{Registry, State};
use crate::{AnyId, HasResource, IntoStep, World};

/// Binds a `hide` rule to a world and lends it to a callback. Only `hide` knows that the world is
/// `Sync`.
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
    grid: Option<ErasedGrid<W>>,
    rule: Option<Rule<W>>,
    plan: Option<Result<Plan<W>, Error>>,
}

impl<W: CanServe + HasResource<Server>> Replicate<W> {
    /// A step by which clients know what they own and what is always relevant, and no more.
    pub fn new() -> Self {
        Self { settings: Settings::DEFAULT, grid: None, rule: None, plan: None }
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
            self.grid.is_none(),
            "clients see through one grid: give it all the archetypes, as in `grid!(Player | Npc {{ pos }})`"
        );
        self.settings.radius = radius.into();
        self.grid = Some(ErasedGrid::new::<G>(radius));
        self
    }

    /// Sets how far beyond the radius an entity stays known, so that one that sways at the edge does
    /// not come and go. The default is a sixteenth of the radius. In a full view, a new entity has to
    /// be nearer than a known one by the same share to take its place.
    ///
    /// # Panics
    /// If the distance is negative, infinite or NaN.
    #[track_caller]
    pub fn margin(mut self, distance: impl Into<f64>) -> Self {
        let distance = distance.into();
        assert!(
            distance >= 0.0 && distance.is_finite(),
            "a margin is finite and zero or more, not {distance}"
        );
        self.settings.margin = Some(distance);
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

    /// Sets the most bytes of a packet. The default is 1,198, the most that renet puts into one datagram
    /// of its own.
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
    /// The rule is asked in every tick about all that each client knows, on any thread. It can
    /// ask the world's `Server` for [`clients`](Server::clients), [`owns`](Server::owns) and
    /// [`tick`](Server::tick). The views are being decided, so a question about those panics.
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
    /// Before anything is done, if the schema is too large or has a name twice. Otherwise every packet
    /// is made all the same:
    ///
    /// - if a type or a value would not arrive as it is, or an entity is over 256 KiB, in which case
    ///   clients keep what they had of the entity;
    /// - if an archetype is replicated, and nothing would bring its entities into a view;
    /// - if a client has too many entities that are its own or always relevant.
    pub fn run(&mut self, world: &mut W) -> Result<(), Error> {
        self.grid.iter().for_each(|grid| (grid.refresh)(world));
        let server = W::stored_mut(&mut W::state_mut(world).store);
        let mut engine = server.engine.take().expect("it is put back after each tick");
        let outcome = catch(|| self.serve(&mut engine, world));
        W::stored_mut(&mut W::state_mut(world).store).engine = Some(engine);
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    fn serve(&mut self, engine: &mut Engine, world: &mut W) -> Result<(), Error> {
        let State { store, tables, registry, serial, .. } = W::state_mut(world);
        let plan = self.plan.get_or_insert_with(|| Plan::of(registry, self.grid.as_ref()));
        let plan = plan.as_ref().map_err(Error::clone)?;
        let (catalog, schema) = (&plan.catalog, &plan.catalog.schema);
        let now = W::stored_mut(store).roll.begin(engine, schema, *serial)?;
        let tick = Tick { now, settings: &self.settings, schema };
        engine.tracker.begin(tables.len(), self.settings.longest_walk());

        let state = W::state(world);
        let seen = (&W::stored(&state.store).roll.clients[..], &state.tables[..]);
        let grid = self.grid.as_ref().filter(|_| !seen.0.is_empty());
        grid.inspect(|grid| (grid.track)(world, schema, &mut engine.tracker));
        let encoded = engine.store.encode_all(catalog, state, &engine.tracker, now);
        let mut look = |search: Option<&SearchFn>| match &self.rule {
            Some(rule) => rule(world, &mut |hides| engine.look(tick, seen, search, Some(hides))),
            None => engine.look(tick, seen, search, None),
        };
        match grid {
            Some(grid) => (grid.with_search)(world, schema, &mut |search| look(Some(search))),
            None => look(None),
        }

        let state = W::state_mut(world);
        W::stored_mut(&mut state.store).roll.admit(engine, tick, &state.tables);
        let encoded = encoded.and(engine.store.encode_new(catalog, state, now));
        let written = engine.write(tick, &W::stored(&state.store).roll.clients);
        plan.check(&engine.ever_owned).and(encoded).and(written)
    }
}

/// What a step works out once.
struct Plan<W: World> {
    catalog: Catalog<W>,
    refusal: Option<Error>,
    /// The public net types that no search finds, so that only owning brings their entities into a
    /// view.
    stranded: Vec<usize>,
}

impl<W: CanServe + World> Plan<W> {
    fn of(registry: &Registry<W>, grid: Option<&ErasedGrid<W>>) -> Result<Self, Error> {
        let catalog = Catalog::of(registry)?;
        let Schema { types, .. } = &catalog.schema;
        let is_stranded = |&at: &usize| {
            let is_in_grid =
                grid.is_some_and(|it| (it.has_archetype)(registry.tables[at].record.label));
            let is_always = types[at].is_always_relevant || !types[at].always_relevant.is_empty();
            types[at].is_public() && !is_in_grid && !is_always
        };
        let stranded = (0..registry.tables.len()).filter(is_stranded).collect();
        Ok(Self { refusal: catalog.schema.refusal(), stranded, catalog })
    }

    fn check(&self, ever_owned: &[bool]) -> Result<(), Error> {
        self.refusal.clone().map_or(Ok(()), Err)?;
        let Some(&net_type) = self.stranded.iter().find(|&&net_type| !ever_owned[net_type]) else {
            return Ok(());
        };
        let name = &self.catalog.schema.types[net_type].name;
        Err(Error::new(
            ErrorKind::Unsupported,
            format_args!(
                "`{name}` is replicated, but no client would ever get one: put it into the grid that \
                 `near` is given, or mark it `replicate(always)` or `replicate(owner)`"
            ),
        ))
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
        steps.allow_once(
            "a workload has one `Replicate` step, since each would replace the packets of the last: \
             give one grid all the archetypes, as in `grid!(Player | Npc { pos })`",
        );
    }
}

impl<W: World> fmt::Debug for Replicate<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Replicate").field(&self.settings).finish()
    }
}

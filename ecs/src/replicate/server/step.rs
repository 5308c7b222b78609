//! The step that makes the packets.

use std::{fmt, panic};

use super::Server;
use super::grid::{CoordOf, ErasedGrid};
use super::plan::Plan;
use super::settings::{MAX_KNOWN, MAX_REWIND, Settings, check_budget};
use super::store::Entity;
use super::survey::{HideFn, SearchFn};
use super::tick::{Engine, Tick};
use crate::replicate::{CanServe, Error, Quantise};
use crate::runtime::unwind::catch;
use crate::spatial::bounds::{GridSourceIn, GridType};
use crate::spatial::{Grid, SourceOf};
use crate::workload::{StepIn, Steps};
use crate::world::State;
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
        self.grid = Some(ErasedGrid::new::<G>());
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

    /// Sets how many of the nearest a client knows. The default is 256. An entity counts as nearer by
    /// its priority.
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
    /// If that is not from 128 to 65,535. With events, inputs or interpolation the step fails below 256.
    #[track_caller]
    pub fn budget(mut self, bytes: usize) -> Self {
        check_budget(bytes, false);
        self.settings.budget = bytes;
        self
    }

    /// Sets how many ticks pass between a client's searches. The default is 8, so an entity that
    /// walks into view is noticed up to 7 ticks late.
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

    /// Sets how many ticks a [`Rewind`](super::Rewind) goes back at most. The default is 32. A client that
    /// is further behind, or says so, is taken to be that far.
    ///
    /// # Panics
    /// If that is more than 1,024.
    #[track_caller]
    pub fn rewind_up_to(mut self, ticks: u32) -> Self {
        assert!(
            ticks <= MAX_REWIND,
            "`rewind_up_to` takes at most {MAX_REWIND} ticks, not {ticks}"
        );
        self.settings.rewind = ticks;
        self
    }

    /// Keeps an entity from a client while `is_hidden(world, client, entity)` says so, unless the
    /// client owns it. Of several rules, any can hide.
    ///
    /// The rule is asked in every tick about all that each client knows or would know, on any thread. It can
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
    /// - if an event would not arrive as it is, or is over 16 KiB, in which case it is dropped;
    /// - if the world has inputs or events from clients, and no [`Receive`](super::Receive) step has run;
    /// - if an archetype is replicated, and nothing would bring its entities into a view;
    /// - if a client has too many entities that are its own or always relevant.
    pub fn run(&mut self, world: &mut W) -> Result<(), Error> {
        if world.resource::<Server>().intake.is_replaying() {
            world.resource_mut::<Server>().roll.teleported.clear();
            return Ok(());
        }
        self.grid.iter().for_each(|grid| (grid.refresh)(world));
        let server = W::stored_mut(&mut W::state_mut(world).store);
        let mut engine = server.engine.take().expect("it is put back after each tick");
        let outcome = catch(|| self.serve(&mut engine, world));
        let server = W::stored_mut(&mut W::state_mut(world).store);
        server.engine = Some(engine);
        server.drop_laggards();
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    fn serve(&mut self, engine: &mut Engine, world: &mut W) -> Result<(), Error> {
        let plan = self.plan.get_or_insert_with(|| Plan::of(self.grid.as_ref(), &self.settings));
        let plan = plan.as_ref().map_err(Error::clone)?;
        let (catalog, schema) = (plan.catalog, &plan.catalog.schema);
        let now = begin(plan, engine, W::state_mut(world), &self.settings)?;
        let tick = Tick { now, settings: &self.settings, schema, searched: &plan.searched };

        let state = W::state(world);
        let seen = (&W::stored(&state.store).roll.clients[..], &state.tables[..]);
        let grid = self.grid.as_ref().filter(|_| !seen.0.is_empty());
        grid.inspect(|grid| (grid.track)(world, schema, &mut engine.tracker));
        engine.tracker.finish();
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
        engine.dispatch.collect(catalog, state);
        engine.dispatch.find_keys(&engine.store, schema);
        W::stored_mut(&mut state.store).roll.admit(engine, tick, &state.tables);
        if schema.has_pairs {
            engine.store.list_pairs(catalog, state);
            engine.find_pairs(tick);
        }
        if schema.has_mail {
            engine.dispatch.find_keys(&engine.store, schema);
            engine.dispatch.sort(engine.store.entries.len());
        }
        let encoded = encoded.and(engine.store.encode_new(catalog, state, now));
        let server = W::stored_mut(&mut state.store);
        // Also before any system has rewound, since the first that does needs the ticks before.
        if schema.hears_clients() && self.grid.is_some() {
            let sources = (&engine.store, &engine.tracker, schema);
            engine.history.record(sources, &plan.drawings, self.settings.rewind);
        }
        let written = engine.write(tick, &server.roll.clients);
        let posted = engine.dispatch.finish();
        plan.check(engine, server).and(encoded).and(posted).and(written)
    }
}

/// Takes in what the program has told the server and what the world says about owners and layers, and
/// returns the new tick's number.
fn begin<W: HasResource<Server>>(
    Plan { catalog, searched, .. }: &Plan<W>,
    engine: &mut Engine,
    state: &mut State<W>,
    settings: &Settings,
) -> Result<u32, Error> {
    let schema = &catalog.schema;
    let now = W::stored_mut(&mut state.store).roll.begin(engine, schema, state.serial)?;
    let has_holders = schema.types.iter().any(|net_type| !net_type.holders.is_empty());
    let holdings = has_holders.then(|| W::stored(&state.store).roll.new_holdings(catalog, state));
    engine.tracker.begin(state.tables.len(), settings.longest_walk());
    engine.tracker.layers.read(state, &catalog.layers);

    let roll = &mut W::stored_mut(&mut state.store).roll;
    for (at, held) in holdings.into_iter().flatten() {
        (roll.clients[at].held, engine.connections[at].view.is_current) = (held, false);
    }
    let living = |id| Entity::of(id, schema).filter(|it| it.slot(&state.tables).is_some());
    engine.tracker.snaps.extend(roll.teleported.drain(..).filter_map(living));
    roll.priorities.retain(|&id, _| living(id).is_some());
    let given = roll.priorities.iter().filter_map(|(&id, it)| Some((living(id)?, it.1)));
    engine.priorities.renew(schema, searched, given);
    Ok(now)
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

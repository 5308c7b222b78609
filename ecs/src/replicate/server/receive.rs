//! The step that brings in what the clients have sent.

use std::cell::OnceCell;
use std::marker::PhantomData;
use std::{fmt, mem, panic};

use super::Server;
use super::client::Client;
use super::connection::Connection;
use super::intake::Entry;
use super::mail::MAX_LOOSE;
use super::store::{Key, Store};
use crate::replicate::catalog::Catalog;
use crate::replicate::events::Origin;
use crate::replicate::letter::{Glance, MAX_EVENT, MAX_INPUT, read_id, read_kind};
use crate::replicate::schema::{HOST, Schema, UP};
use crate::replicate::values::Encoded;
use crate::replicate::wire::Reader;
use crate::replicate::{CanServe, Error};
use crate::runtime::unwind::catch;
use crate::workload::{StepIn, Steps};
use crate::world::{Layout, State};
use crate::{AnyId, HasResource, IntoStep, World};

/// The step that brings in what the clients have sent. List it first in the tick's workload.
///
/// It gives every `replicate(input)` field its default, and then each client's next input. It sends
/// [`Connected`](crate::replicate::Connected), [`Disconnected`](crate::replicate::Disconnected),
/// [`FromHost`](crate::replicate::FromHost) and [`FromClient`](crate::replicate::FromClient) events, the last in the order of the clients' ids.
#[must_use = "a step does nothing until it is listed in a workload, or run"]
pub struct Receive<W> {
    events_per_tick: usize,
    world: PhantomData<fn(&mut W)>,
}

impl<W: CanServe + HasResource<Server>> Receive<W> {
    /// A step that takes up to 16 reliable events from each client in a tick, and as many unreliable ones.
    pub fn new() -> Self {
        Self { events_per_tick: 16, world: PhantomData }
    }

    /// Sets how many events of either kind it takes from one client in a tick. Further reliable ones wait for
    /// later ticks, and further unreliable ones are dropped.
    ///
    /// # Panics
    /// If that is not from 1 to 256.
    #[track_caller]
    pub fn events_per_tick(self, events: usize) -> Self {
        assert!(
            (1..=MAX_LOOSE).contains(&events),
            "`events_per_tick` is from 1 to {MAX_LOOSE}, not {events}"
        );
        Self { events_per_tick: events, ..self }
    }

    /// Runs it outside a workload.
    ///
    /// # Errors
    /// If the schema is too large or has a name twice. What a client sends is never an error here: an
    /// event or an input that cannot be read is dropped.
    pub fn run(&mut self, world: &mut W) -> Result<(), Error> {
        let catalog = Catalog::<W>::served()?;
        let state = W::state_mut(world);
        W::stored_mut(&mut state.store).roll.enter(state.serial);
        hold_events(catalog, state);
        let server = W::stored_mut(&mut state.store);
        let mut entries = mem::take(&mut server.intake.waiting);
        match &mut server.intake.script {
            Some((script, _)) => entries = script.take().unwrap_or_default(),
            None => server.read_mail(&catalog.schema, self.events_per_tick, &mut entries),
        }
        server.intake.begin(server.roll.tick, &server.roll.clients, &entries);
        catalog.clear_inputs(world);
        entries.iter().for_each(|entry| enter(entry, catalog, world));
        Ok(())
    }
}

/// After a tick without a packet, notes who its events are for before the next tick changes that.
fn hold_events<W: HasResource<Server>>(catalog: &Catalog<W>, state: &mut State<W>) {
    let Server { roll, intake, engine, .. } = W::stored_mut(&mut state.store);
    let Some(mut engine) =
        engine.take_if(|it| intake.has_had_no_packet(roll.tick) && it.dispatch.has_room())
    else {
        return;
    };
    let outcome = catch(|| {
        let first = engine.dispatch.collect(catalog, state);
        let roll = &W::stored(&state.store).roll;
        let owners = OnceCell::new();
        let owners = || owners.get_or_init(|| roll.owners(catalog, state)).as_slice();
        engine.dispatch.hold(first, owners, (&engine.store, &engine.tracker, &catalog.schema));
    });
    W::stored_mut(&mut state.store).engine = Some(engine);
    outcome.unwrap_or_else(|payload| panic::resume_unwind(payload));
}

fn enter<W: Layout>(
    entry: &Entry,
    Catalog { schema, post, inputs, .. }: &Catalog<W>,
    world: &mut W,
) {
    match *entry {
        Entry::Connected(event) => {
            post.connected.iter().for_each(|send| send(W::state_mut(world), event))
        }
        Entry::Disconnected(event) => {
            post.disconnected.iter().for_each(|send| send(W::state_mut(world), event))
        }
        Entry::Event { origin, kind, ref value } => {
            post.deliver[kind](
                W::state_mut(world),
                origin,
                value.given(&schema.events[UP][kind].format),
            );
        }
        Entry::Submitted { kind, ref value } => {
            (post.submit[kind].1)(
                W::state_mut(world),
                value.given(&schema.events[HOST][kind].format),
            );
        }
        Entry::Input { entity, ref values, .. } => {
            let table = schema.table_with(entity.archetype).expect("it was checked");
            for ((field, about), value) in
                inputs[table].iter().zip(&schema.types[table].inputs).zip(values)
            {
                (field.assign)(world, entity.raw, value.given(&about.format));
            }
        }
    }
}

impl Server {
    fn read_mail(&mut self, schema: &Schema, events_per_tick: usize, entries: &mut Vec<Entry>) {
        let (roll, engine) = (&mut self.roll, self.engine.as_mut().expect(super::AT_WORK));
        roll.read_inbox(engine);
        let first = entries.len();
        for (client, connection) in roll.clients.iter().zip(&mut engine.connections) {
            let Some(mut mail) = connection.mail.take() else { continue };
            if let Some((timeline, receipt)) =
                connection.net_ids.timeline.as_mut().zip(connection.handshake.receipt)
            {
                timeline.note_receipt(&receipt);
            }
            let mut door = Door {
                client,
                connection,
                store: &engine.store,
                schema,
                is_torn: engine.is_torn,
                seen: None,
            };
            if let Some(letter) = mail.next_input() {
                entries.extend(door.inputs(letter).unwrap_or_default());
            }
            for _ in 0..events_per_tick {
                let Some(letter) = mail.events.inbox.pop() else { break };
                entries.extend(door.event(letter).ok());
            }
            entries.extend(
                mail.loose.drain(..).take(events_per_tick).filter_map(|it| door.event(&it).ok()),
            );
            connection.mail = Some(mail);
        }
        // The roll's order follows the clients' positions and their comings and goings.
        entries[first..].sort_by_key(|entry| match entry {
            Entry::Input { glance, .. } | Entry::Event { origin: Origin { glance, .. }, .. } => {
                glance.client
            }
            _ => 0,
        });
    }
}

/// Reads one client's letters, and lets in only the ids that it may name.
struct Door<'a> {
    client: &'a Client,
    connection: &'a Connection,
    store: &'a Store,
    schema: &'a Schema,
    /// Whether the view is of a world that a load has replaced.
    is_torn: bool,
    /// The keys of the view, sorted and with the ticks in which they came, once an id has been read.
    seen: Option<Vec<(Key, u32)>>,
}

impl Door<'_> {
    fn admit(&mut self, reader: &mut Reader, glance: Glance) -> Result<Option<AnyId>, Error> {
        let (id, net_ids) = (read_id(reader, self.schema)?, &self.connection.net_ids);
        let (Some(id), Some(timeline)) = (id.filter(|_| !self.is_torn), &net_ids.timeline) else {
            return Ok(None);
        };
        let seen = self.seen.get_or_insert_with(|| {
            let mut keys = Vec::from_iter(
                net_ids.each(|block| block.known).map(|it| (net_ids.key(it), timeline.entered(it))),
            );
            keys.sort_unstable();
            keys
        });
        let nth = self
            .store
            .key_of_id(id)
            .and_then(|key| seen.binary_search_by_key(&key, |it| it.0).ok());
        // Before it came into view, and a restore or a load, the id may have named another entity.
        Ok(nth.filter(|&nth| seen[nth].1 <= glance.tick).map(|_| id))
    }

    fn open<'l>(&self, letter: &'l [u8], limit: usize) -> Result<(Reader<'l>, Glance), Error> {
        // An honest letter has its glance and its kind besides.
        if letter.len() > limit + 16 {
            return Err(Error::damaged("a letter is too long"));
        }
        let mut reader = Reader(letter);
        let glance = Glance::read(&mut reader, self.client.id)?;
        Ok((reader, glance))
    }

    fn inputs(&mut self, letter: &[u8]) -> Result<Vec<Entry>, Error> {
        let ((mut reader, glance), schema) = (self.open(letter, MAX_INPUT)?, self.schema);
        let mut all = Vec::new();
        while !reader.0.is_empty() {
            let entity = read_id(&mut reader, schema)?
                .ok_or_else(|| Error::damaged("an input is for no entity"))?;
            let fields =
                &schema.types[schema.table_with(entity.archetype).expect("it was read")].inputs;
            let values = fields.iter().map(|about| {
                Encoded::read(&mut reader, about, |reader| self.admit(reader, glance))
            });
            let values = values.collect::<Result<Vec<_>, _>>()?;
            if !values.is_empty() && self.client.owns(entity) {
                all.push(Entry::Input { glance, entity, values });
            }
        }
        Ok(all)
    }

    fn event(&mut self, letter: &[u8]) -> Result<Entry, Error> {
        let ((mut reader, glance), schema) = (self.open(letter, MAX_EVENT)?, self.schema);
        let kind = read_kind(&mut reader, &schema.events[UP])?;
        let value = Encoded::read(&mut reader, &schema.events[UP][kind], |reader| {
            self.admit(reader, glance)
        })?;
        Ok(Entry::Event { origin: Origin { glance, avatar: self.client.avatar() }, kind, value })
    }
}

impl<W: CanServe + HasResource<Server>> Default for Receive<W> {
    fn default() -> Self {
        Self::new()
    }
}

#[diagnostic::do_not_recommend]
impl<W: World> IntoStep<()> for Receive<W> {
    type Step = Self;

    fn into_step(self) -> Self {
        self
    }
}

impl<W: CanServe + HasResource<Server>> StepIn<W> for Receive<W> {
    fn add_to(mut self, steps: &mut Steps<W>) {
        steps.add_built_in("receive", move |world| Ok(self.run(world)?));
        steps.allow_once(
            "a workload has one `Receive` step, since each would replace the inputs of the last",
        );
    }
}

impl<W> fmt::Debug for Receive<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receive").field("events_per_tick", &self.events_per_tick).finish()
    }
}

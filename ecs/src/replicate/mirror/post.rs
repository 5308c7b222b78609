//! The client's side of the events and inputs.

use super::departed::Departed;
use super::known::Known;
use super::read::target_in;
use crate::AnyId;
use crate::codec::varint;
use crate::replicate::Error;
use crate::replicate::catalog::Catalog;
use crate::replicate::events::Origin;
use crate::replicate::letter::{Glance, read_kind};
use crate::replicate::schema::{DOWN, Schema, UP};
use crate::replicate::stream::{Mailbox, Outbox, SECTION_HEAD, Section};
use crate::replicate::trailer::{Report, Staleness};
use crate::replicate::values::Encoded;
use crate::replicate::wire::{CHECKSUM, Header, Reader, Stage};
use crate::world::{Layout, State};

/// The most bytes of a reply: what renet puts into one datagram.
const MAX_REPLY: usize = 1198;
/// Inputs go first, and take up to this much of it.
const INPUT_ROOM: usize = 640;
/// What is then left for events at the least.
const EVENT_ROOM: usize = 448;
/// Past this many unacknowledged bytes, further events wait in the world's queue.
const MAX_BACKLOG: usize = 256 << 10;
/// The most unreliable events that wait for their entities.
const MAX_LOOSE: usize = 4096;
/// The most inputs that the server has yet to apply.
pub(super) const MAX_AHEAD: u64 = 256;

/// What follows a packet's records.
pub(super) struct Trailer<'a> {
    pub(super) stale: Staleness,
    pub(super) mail: Option<(Report, Section<'a>)>,
}

impl<'a> Trailer<'a> {
    pub(super) fn read(bytes: &'a [u8], now: u32, schema: &Schema) -> Result<Self, Error> {
        let mut reader = Reader(bytes);
        let stale = Staleness::read(&mut reader)?;
        if schema.has_mail {
            let report = Report::read(&mut reader, now)?;
            return Ok(Self { stale, mail: Some((report, Section::read(reader)?)) });
        }
        let is_all = reader.0.is_empty();
        is_all
            .then_some(Self { stale, mail: None })
            .ok_or_else(|| Error::damaged("it goes on past its end"))
    }
}

/// What a packet says about the client's own entities.
#[derive(Clone, Copy)]
pub struct Confirmation {
    pub tick: u32,
    /// How many inputs the server had applied by then.
    pub applied: u64,
    /// Whether some are missing for want of room.
    pub owes_arrivals: bool,
}

/// It belongs to one connection, and outlasts that connection's sessions.
pub(super) struct Post {
    /// The server's epoch, and the connection's first tick.
    line: (u32, u32),
    /// The tick at which this began. The server tells mirrors apart by it.
    mirror: u32,
    replies: u64,
    events: Mailbox,
    /// The unreliable events that have come.
    loose: Vec<Vec<u8>>,
    inputs: Outbox,
    /// How many ticks' inputs have been given, and applied.
    pub(super) given: u64,
    applied: u64,
    /// These two are as in a [`Report`].
    owes_arrivals: bool,
    pub(super) longest_walk: Option<f32>,
}

impl Post {
    pub(super) fn new(header: &Header, report: &Report) -> Self {
        let (replies, events, loose, inputs, given, applied, owes_arrivals, longest_walk) =
            Default::default();
        let (line, mirror) = ((header.session.epoch, report.line), header.tick);
        Self {
            line,
            mirror,
            replies,
            events,
            loose,
            inputs,
            given,
            applied,
            owes_arrivals,
            longest_walk,
        }
    }

    /// Whether a packet goes on with this exchange. `begins` says that it starts a session.
    pub(super) fn goes_on(
        &self,
        header: &Header,
        (report, section): &(Report, Section),
        begins: bool,
    ) -> bool {
        // A server that starts again with its old epoch can have the same line.
        let is_another_run = header.session.start == report.line
            || matches!(header.stage, Stage::Greeting { ousts: Some(_), .. });
        // So can an earlier mirror that began with a copy of the same packet.
        let is_possible = self.events.outbox.check(section.progress).is_ok()
            && self.inputs.check(report.inputs).is_ok()
            && report.applied <= self.given
            && report.acknowledged <= self.events.inbox.progress().received;
        self.line == (header.session.epoch, report.line)
            && !(begins && is_another_run)
            && (report.mirror != self.mirror || is_possible)
    }

    /// Returns whether the mail was for this mirror.
    pub(super) fn receive(&mut self, (report, section): &(Report, Section), tick: u32) -> bool {
        let is_ours = report.mirror == self.mirror && tick > self.mirror;
        (self.owes_arrivals, self.longest_walk) =
            (report.owes_arrivals, report.longest_walk.or(self.longest_walk));
        if is_ours {
            self.events.receive(section);
            self.inputs.acknowledge(report.inputs);
            self.applied = self.applied.max(report.applied);
            self.loose
                .extend(section.loose().take(MAX_LOOSE - self.loose.len()).map(<[u8]>::to_vec));
        }
        is_ours
    }

    /// Sends the world the events whose state has come. `since` is the first tick of the session.
    pub(super) fn deliver<W: Layout>(
        &mut self,
        (known, departed, since): (&Known, &Departed, u32),
        catalog: &Catalog<W>,
        state: &mut State<W>,
    ) {
        let open = |letter: &[u8]| {
            let (mut reader, schema) = (Reader(letter), &catalog.schema);
            let tick: u32 = reader.number()?;
            for _ in 0..reader.number::<usize>()? {
                if known.current_at(reader.number()?) < tick {
                    return Ok(None);
                }
            }
            let local = |reader: &mut Reader| {
                // An earlier session had other net ids.
                let Some(net_id) = target_in(reader)?.filter(|_| tick >= since) else {
                    return Ok(None);
                };
                Ok(known
                    .since_before(net_id, tick)
                    .map_or_else(|| departed.had(net_id, tick), |it| it.last_id()))
            };
            let kind = read_kind(&mut reader, &schema.events[DOWN])?;
            let value = Encoded::read(&mut reader, &schema.events[DOWN][kind], local)?;
            Ok::<_, Error>(Some((tick, kind, value)))
        };
        // No server writes a letter that cannot be read, so one is passed over.
        let mut send = |opened: Result<(u32, usize, Encoded), Error>| {
            let Ok((tick, kind, value)) = opened else { return };
            let origin = Origin { glance: Glance { tick, ..Glance::default() }, avatar: None };
            catalog.post.deliver[kind](
                state,
                origin,
                value.given(&catalog.schema.events[DOWN][kind].format),
            );
        };
        while let Some(opened) =
            self.events.inbox.peek().and_then(|letter| open(letter).transpose())
        {
            self.events.inbox.pop();
            send(opened);
        }
        self.loose.retain(|letter| open(letter).transpose().map(&mut send).is_none());
    }

    /// Takes the events for the server out of the world, up to the first that cannot be sent.
    pub(super) fn collect<W: Layout>(
        &mut self,
        (glance, servers): (Glance, impl Fn(AnyId) -> Option<AnyId>),
        catalog: &Catalog<W>,
        state: &mut State<W>,
    ) -> Result<(), Error> {
        let mut letter = Vec::new();
        for (kind, (about, take)) in
            catalog.schema.events[UP].iter().zip(&catalog.post.take).enumerate()
        {
            while self.events.outbox.len() < MAX_BACKLOG
                && let Some(taken) = take(state, &about.format)
            {
                let outgoing = taken.map_err(|fault| Error::unsendable(&about.name, &fault))?;
                letter.clear();
                glance.write(&mut letter);
                varint::push(&mut letter, kind as u64);
                outgoing.value.write(&mut letter, &catalog.schema, &servers);
                self.events.post(&letter, outgoing.is_reliable, EVENT_ROOM);
            }
        }
        Ok(())
    }

    /// How many inputs the server is not known to have applied.
    pub(super) fn ahead(&self) -> u64 {
        self.given - self.applied
    }

    pub(super) fn confirmation(&self, tick: u32) -> Confirmation {
        Confirmation { tick, applied: self.applied, owes_arrivals: self.owes_arrivals }
    }

    pub(super) fn give(&mut self, input: &[u8]) {
        self.inputs.push(input);
        self.given += 1;
    }

    /// Appends a [`Reply`](crate::replicate::trailer::Reply) to a receipt.
    pub(super) fn write(&mut self, out: &mut Vec<u8>) {
        self.replies += 1;
        varint::push(out, self.mirror);
        varint::push(out, self.replies);
        self.inputs.write(out, INPUT_ROOM);
        self.events.write(out, MAX_REPLY - CHECKSUM - SECTION_HEAD - out.len());
    }
}

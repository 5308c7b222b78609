//! All that enters a server's world from outside, tick by tick. A journal is a list of these ticks.

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Mutex, Weak};

use serde::{Deserialize, Serialize};

use super::client::Client;
use super::space::Spot;
use crate::AnyId;
use crate::replicate::events::{Connected, Disconnected, Origin};
use crate::replicate::letter::Glance;
use crate::replicate::values::Encoded;
use crate::world::lock;

// Journals hold these types. `docs/format.md` has their layout, which changes only with its version.

#[derive(Clone, Serialize, Deserialize)]
pub enum Entry {
    Connected(Connected),
    Disconnected(Disconnected),
    /// A value for each input field of an entity.
    Input {
        glance: Glance,
        entity: AnyId,
        values: Vec<Encoded>,
    },
    Event {
        origin: Origin,
        kind: usize,
        value: Encoded,
    },
    Submitted {
        kind: usize,
        value: Encoded,
    },
}

/// What a system can ask the `Server` about a client.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Grants {
    pub followed: Option<AnyId>,
    pub owned: Vec<AnyId>,
}

/// An entity that a rewound search came upon, and where.
pub type Sighting = (Glance, AnyId, Spot);

#[derive(Default, Serialize, Deserialize)]
pub struct TickRecord {
    /// The server's tick at the start.
    pub tick: u32,
    /// The clients whose grants are others than a tick before, and those that have gone.
    pub roll: Vec<(u64, Option<Grants>)>,
    pub entries: Vec<Entry>,
    /// Sorted.
    pub sightings: Vec<Sighting>,
}

#[derive(Serialize, Deserialize)]
pub enum Record {
    Tick(TickRecord),
    /// A value that was written by name, between two ticks.
    Edit {
        entity: Option<AnyId>,
        name: String,
        json: String,
    },
}

impl Record {
    pub fn tick_mut(&mut self) -> Option<&mut TickRecord> {
        let Self::Tick(tick) = self else { return None };
        Some(tick)
    }
}

/// What a journal has yet to write.
#[derive(Default)]
pub struct Recording {
    pub records: Vec<Record>,
    roll: BTreeMap<u64, Grants>,
}

impl Recording {
    fn add(&mut self, tick: u32, clients: &[Client], entries: &[Entry]) {
        let grants = |it: &Client| {
            (it.id, Grants { followed: it.followed(), owned: it.all_owned().collect() })
        };
        let before = mem::replace(&mut self.roll, clients.iter().map(grants).collect());
        let gone = before.keys().filter(|it| !self.roll.contains_key(it)).map(|&it| (it, None));
        let changed = self.roll.iter().filter(|(client, now)| before.get(client) != Some(now));
        let roll = gone.chain(changed.map(|(&client, now)| (client, Some(now.clone())))).collect();
        let (entries, sightings) = (entries.to_vec(), Vec::new());
        self.records.push(Record::Tick(TickRecord { tick, roll, entries, sightings }));
    }
}

#[derive(Default)]
pub struct Intake {
    /// What has come since the last tick, other than over the network.
    pub(super) waiting: Vec<Entry>,
    /// The server's tick when the latest tick of the simulation began.
    began_at: Option<u32>,
    /// For each entity that has an input in this tick, what its client was looking at. It is sorted.
    pub(super) glances: Vec<(AnyId, Glance)>,
    /// It ends when the journal is dropped.
    pub recording: Weak<Mutex<Recording>>,
    /// During a tick of a replay: its entries until they are taken, and its sightings.
    pub script: Option<(Option<Vec<Entry>>, Vec<Sighting>)>,
}

impl Intake {
    pub(super) fn is_replaying(&self) -> bool {
        self.script.is_some()
    }

    /// Returns whether nothing has ever read what waits, which is then dropped.
    pub(super) fn forget_if_unread(&mut self) -> bool {
        if self.began_at.is_none() {
            self.waiting.clear();
        }
        self.began_at.is_none()
    }

    /// Whether the last tick of the simulation has ended without a packet. `now` is the server's tick.
    pub(super) fn has_had_no_packet(&self, now: u32) -> bool {
        self.began_at == Some(now) && !self.is_replaying()
    }

    /// Begins a tick with these entries.
    pub(super) fn begin(&mut self, tick: u32, clients: &[Client], entries: &[Entry]) {
        self.began_at = Some(tick);
        self.glances.clear();
        self.glances.extend(entries.iter().rev().filter_map(|entry| match *entry {
            Entry::Input { glance, entity, .. } => Some((entity, glance)),
            _ => None,
        }));
        // Of two inputs for one entity, the last stands.
        self.glances.sort_by_key(|it| it.0);
        self.glances.dedup_by_key(|it| it.0);
        if let Some(recording) = self.recording.upgrade() {
            lock(&recording).add(tick, clients, entries);
        }
    }

    pub(super) fn note_sightings(&self, sightings: impl Iterator<Item = Sighting>) {
        if let Some(recording) = self.recording.upgrade()
            && let Some(tick) = lock(&recording).records.iter_mut().rev().find_map(Record::tick_mut)
        {
            tick.sightings.extend(sightings);
        }
    }
}

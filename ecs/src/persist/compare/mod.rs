//! Explaining why two checksums differ.
//!
//! The comparison reads what the two worlds would save. So it sees all that a checksum sees, bit
//! for bit, and needs only the traits that saving needs.

mod file;
mod text;

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::io::Read;

use self::file::{File, Part};
use super::bookkeeping::Numbering;
use super::catalog::Catalog;
use super::save::write_world;
use super::section::{Address, Topic};
use super::write::Purpose;
use super::{CanSave, Error};
use crate::codec::{Archetypes, Node};

/// One way in which two worlds differ. It prints as a line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The entity, as its id prints. Nothing for a resource, an event or the library's own records.
    pub entity: Option<String>,
    /// The field, subscription, pair, resource or event, and the path into its value: `pos[1]`. It is
    /// empty if only one world has the entity.
    pub part: String,
    /// What the world that was asked has there.
    pub ours: String,
    /// What the other has.
    pub theirs: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { entity, part, ours, theirs } = self;
        let place = format!("{} {part}", entity.as_deref().unwrap_or_default());
        write!(f, "{}: {ours} here, {theirs} there", place.trim())
    }
}

fn saved<W: CanSave>(world: &W, purpose: Purpose) -> Result<File, Error> {
    let mut bytes = Vec::new();
    write_world(world, purpose, &mut bytes)?;
    File::read(&mut &bytes[..])
}

/// What `Inspect::differences` returns.
///
/// # Errors
/// As for [`checksum`](super::Persist::checksum).
pub fn compare_worlds<W: CanSave>(
    ours: &W,
    theirs: &W,
    limit: usize,
) -> Result<Vec<Difference>, Error> {
    compare(ours, [&saved(ours, Purpose::Comparison)?, &saved(theirs, Purpose::Comparison)?], limit)
}

/// What `Inspect::differences_from_save` returns.
///
/// # Errors
/// As for [`save`](super::Persist::save), and if the reader fails or its data is foreign, newer or damaged.
pub fn compare_with_save<W: CanSave>(
    ours: &W,
    theirs: &mut dyn Read,
    limit: usize,
) -> Result<Vec<Difference>, Error> {
    compare(ours, [&saved(ours, Purpose::File)?, &File::read(theirs)?], limit)
}

fn compare<W: CanSave>(
    world: &W,
    files: [&File; 2],
    limit: usize,
) -> Result<Vec<Difference>, Error> {
    let registry = &W::state(world).registry;
    let archetypes = &Catalog::of::<W::Parts>()?.archetypes;
    let mut comparison = Comparison { files, archetypes, limit, found: Vec::new() };
    let parts = comparison.parts();
    for (_, table) in parts.iter().filter(|(topic, _)| *topic == Topic::Ids) {
        comparison.table(&table.table, &parts)?;
    }
    for &(topic, address) in &parts {
        match topic {
            Topic::Payloads => {
                let known = registry.relations.iter().find(|it| it.names[0] == address.name);
                comparison.relation(address, known.is_some_and(|it| it.is_symmetric))?;
            }
            Topic::Resource | Topic::Events => comparison.list(topic, address, &address.name)?,
            _ => {}
        }
    }
    if comparison.found.is_empty() {
        parts.iter().try_for_each(|&(topic, address)| comparison.record(topic, address))?;
    }
    comparison.found.truncate(limit);
    Ok(comparison.found)
}

/// Everything comes in pairs: ours, and then theirs.
struct Comparison<'a> {
    files: [&'a File; 2],
    archetypes: &'a Archetypes,
    limit: usize,
    found: Vec<Difference>,
}

fn both<T>([ours, theirs]: [Result<T, Error>; 2]) -> Result<[T; 2], Error> {
    Ok([ours?, theirs?])
}

fn difference(entity: Option<String>, part: String, [ours, theirs]: [String; 2]) -> Difference {
    Difference { entity, part, ours, theirs }
}

fn presence(is_there: [bool; 2], [yes, no]: [&str; 2]) -> [String; 2] {
    is_there.map(|is_there| if is_there { yes } else { no }.to_owned())
}

/// A path into a value, and what each world has there.
type Contrast = (String, [String; 2]);

/// An entity that both worlds have: its id, and its row in each world.
type Shared = (u64, [usize; 2]);

impl<'a> Comparison<'a> {
    /// The sections that either file has, each once.
    fn parts(&self) -> Vec<(Topic, &'a Address<'static>)> {
        let [ours, theirs] = self.files;
        let only_theirs =
            theirs.parts.iter().filter(|it| ours.part(it.topic, &it.address).is_none());
        ours.parts.iter().chain(only_theirs).map(|part| (part.topic, &part.address)).collect()
    }

    fn find(&self, topic: Topic, address: &Address) -> [Option<&'a Part>; 2] {
        self.files.map(|file| file.part(topic, address))
    }

    fn are_equal(&self, topic: Topic, address: &Address) -> bool {
        let [ours, theirs] = self
            .find(topic, address)
            .map(|part| part.map(|it| (&it.address, it.count, &it.blocks)));
        ours == theirs
    }

    /// The path to where two values differ, and what is there.
    fn contrast(&self, values: [Option<Node>; 2]) -> Option<Contrast> {
        match values {
            [ours, theirs] if ours == theirs => None,
            [Some(ours), Some(theirs)] => {
                Some(text::first_difference(&ours, &theirs, self.archetypes))
            }
            _ => Some((
                String::new(),
                values.map(|it| {
                    it.map_or("nothing".to_owned(), |it| text::value(&it, self.archetypes))
                }),
            )),
        }
    }

    fn table(&mut self, table: &str, parts: &[(Topic, &Address)]) -> Result<(), Error> {
        let [ours, theirs] = self.files.map(|file| file.ids(table));
        let live = |ids: &'a [u64]| ids.iter().copied().enumerate().filter(|it| it.1 != 0);
        let mut unmatched: HashMap<_, _> = live(theirs).map(|(row, id)| (id, row)).collect();
        // Each difference comes with the row that it is sorted by, and the entity's id.
        let (mut shared, mut found) = (Vec::new(), Vec::new());
        let lone =
            |is_ours: bool| (String::new(), presence([is_ours, !is_ours], ["alive", "absent"]));
        for (row, id) in live(ours) {
            match unmatched.remove(&id) {
                Some(their_row) => shared.push((id, [row, their_row])),
                None => found.push(((row, id), lone(true))),
            }
        }
        found.extend(
            live(theirs).filter(|it| unmatched.contains_key(&it.1)).map(|it| (it, lone(false))),
        );
        for &(topic, address) in parts.iter().filter(|it| it.1.table == table) {
            if matches!(topic, Topic::Members | Topic::Values | Topic::Links) {
                let column = self.column(topic, address, &shared)?;
                found.extend(column.into_iter().map(|((id, [row, _]), what)| ((row, id), what)));
            }
        }
        found.sort_by_key(|it| it.0);
        let found = found.into_iter().take(self.limit);
        self.found.extend(found.map(|((_, id), (part, values))| {
            difference(Some(text::entity(table, id)), part, values)
        }));
        Ok(())
    }

    /// The first entities that differ in a membership or a column.
    fn column(
        &self,
        topic: Topic,
        address: &Address,
        shared: &[Shared],
    ) -> Result<Vec<(Shared, Contrast)>, Error> {
        let positions = both(self.files.map(|file| file.positions(address)))?;
        let at = |rows: [usize; 2]| [0, 1].map(|side| positions[side][rows[side]]);
        let name = [&*address.subscription, &address.name].join(".").trim_matches('.').to_owned();
        let first = |contrast: &dyn Fn([Option<usize>; 2]) -> Option<Contrast>| {
            let all = shared.iter().filter_map(|&entity| Some((entity, contrast(at(entity.1))?)));
            Ok(all
                .take(self.limit)
                .map(|(entity, (path, values))| (entity, (format!("{name}{path}"), values)))
                .collect())
        };
        if topic == Topic::Members {
            return first(&|at| {
                let is_in = at.map(|it| it.is_some());
                (is_in[0] != is_in[1]).then(|| (String::new(), presence(is_in, ["in", "not in"])))
            });
        }
        let parts = self.find(topic, address);
        for (side, (part, positions)) in parts.iter().zip(&positions).enumerate() {
            let has_live_rows = self.files[side].ids(&address.table).iter().any(|&id| id != 0);
            if has_live_rows
                && part.is_some_and(|part| part.count != positions.iter().flatten().count())
            {
                return Err(Error::damaged("it has not one value for each row").about(address));
            }
        }
        // If the entity is a member in only one world, the membership is the difference.
        let in_both = |[ours, theirs]: [Option<usize>; 2]| Some([ours?, theirs?]);
        if topic == Topic::Links {
            let targets = |side: usize| {
                parts[side]
                    .map(|it| Ok(self.files[side].targets(it, it.own()?.into_iter())))
                    .transpose()
            };
            let targets = both([0, 1].map(targets))?;
            return first(&|at| {
                let at = in_both(at)?;
                let [ours, theirs] =
                    [0, 1].map(|side| targets[side].as_ref().map_or("nothing", |it| &it[at[side]]));
                (ours != theirs).then(|| (String::new(), [ours, theirs].map(str::to_owned)))
            });
        }
        if self.are_equal(topic, address)
            && shared.iter().all(|it| in_both(at(it.1)).is_none_or(|[a, b]| a == b))
        {
            return Ok(Vec::new());
        }
        let values = both(parts.map(|part| part.map(Part::values).transpose()))?;
        first(&|at| {
            let at = in_both(at)?;
            self.contrast([0, 1].map(|side| values[side].as_ref().map(|it| it.get(at[side]))))
        })
    }

    fn relation(&mut self, address: &Address, is_symmetric: bool) -> Result<(), Error> {
        let parts = self.find(Topic::Payloads, address);
        let mut pairs: BTreeMap<_, [Option<usize>; 2]> = BTreeMap::new();
        for (side, file) in self.files.into_iter().enumerate() {
            let ends = |topic| match file.part(topic, address) {
                Some(part) => {
                    Ok(file.targets(part, part.own::<[u32; 2]>()?.into_iter().map(|[row, _]| row)))
                }
                None => Ok(Vec::new()),
            };
            let [starts, targets] = both([Topic::Starts, Topic::Targets].map(ends))?;
            for (nth, (from, to)) in
                (0..parts[side].map_or(0, |it| it.count)).zip(starts.into_iter().zip(targets))
            {
                let pair = if is_symmetric && from > to { (to, from) } else { (from, to) };
                pairs.entry(pair).or_default()[side] = Some(nth);
            }
        }
        let values = both(parts.map(|part| part.map(Part::values).transpose()))?;
        let found = pairs.into_iter().filter_map(|((from, to), at)| {
            let (path, values) =
                self.contrast([0, 1].map(|side| Some(values[side].as_ref()?.get(at[side]?))))?;
            Some(difference(Some(from), format!("{}({to}){path}", address.name), values))
        });
        let found: Vec<_> = found.take(self.limit).collect();
        self.found.extend(found);
        Ok(())
    }

    /// Compares two sections value by value.
    fn list(&mut self, topic: Topic, address: &Address, name: &str) -> Result<(), Error> {
        let parts = self.find(topic, address);
        let values = both(parts.map(|part| part.map(Part::values).transpose()))?;
        // Older events are only there for a reader that lags.
        let skipped = |file: &File| {
            let queue = file.part(Topic::Queue, address).filter(|_| topic == Topic::Events);
            let counts =
                queue.map(Part::own::<Numbering>).transpose()?.and_then(|mut all| all.pop());
            Ok(counts.map_or(0, |it| it.first_recent.saturating_sub(it.first) as usize))
        };
        let skipped = both(self.files.map(skipped))?;
        let lens =
            [0, 1].map(|side| parts[side].map_or(0, |it| it.count).saturating_sub(skipped[side]));
        let found = (0..lens[0].max(lens[1])).filter_map(|nth| {
            let value = |side: usize| {
                Some(values[side].as_ref().filter(|_| nth < lens[side])?.get(skipped[side] + nth))
            };
            let (path, values) = self.contrast([0, 1].map(value))?;
            let is_single = matches!(topic, Topic::Resource | Topic::Regrouping | Topic::Writes);
            let nth = if is_single { String::new() } else { format!("[{nth}]") };
            Some(difference(None, format!("{name}{nth}{path}"), values))
        });
        let found: Vec<_> = found.take(self.limit).collect();
        self.found.extend(found);
        Ok(())
    }

    /// Compares the library's own records. It is called only if no entity, pair, resource or event
    /// differs.
    fn record(&mut self, topic: Topic, address: &Address) -> Result<(), Error> {
        let what = match topic {
            Topic::Ids => "the rows of",
            Topic::Vacant => "the ids to reuse of",
            Topic::Regrouping => "the upkeep of",
            Topic::Members | Topic::Values | Topic::Links => "the order of the rows of",
            Topic::Unreported => "the unsent events of",
            Topic::Ticks | Topic::Writes => "the changes of",
            Topic::Children => "the order of the children of",
            Topic::Starts | Topic::Targets | Topic::Payloads => "the order of the pairs of",
            Topic::Resource | Topic::Events | Topic::Queue | Topic::End => return Ok(()),
            Topic::Readers | Topic::Cursors | Topic::Entries | Topic::EntryValues => return Ok(()),
        };
        if self.are_equal(topic, address) {
            Ok(())
        } else {
            self.list(topic, address, &format!("{what} {address}"))
        }
    }
}

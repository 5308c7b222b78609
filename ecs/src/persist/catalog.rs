//! Every part of a world type, with the names that a file has for it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::marker::PhantomData;

use super::formats::{ColumnFormat, Formats, RelationFormat, ValueFormat};
use super::section::Address;
use super::{Error, ErrorKind};
use crate::codec::{Archetypes, KnownArchetype};
use crate::names::label::without_paths;
use crate::table::{Binding, FieldInfo};
use crate::world::{Layout, Parts, RecordEntry, Registry};

/// The name that is written, and then its aliases.
type Names = Vec<String>;

pub(super) struct SavedColumn<W: Layout> {
    pub(super) at: Binding,
    pub(super) info: FieldInfo,
    pub(super) format: ColumnFormat<W>,
    pub(super) address: Address<'static>,
}

pub(super) struct SavedValue<W: Layout> {
    /// The position among the queues, or `None` for a resource.
    pub(super) queue: Option<usize>,
    pub(super) format: ValueFormat<W>,
    pub(super) address: Address<'static>,
    names: Names,
}

pub(super) struct SavedRelation<W: Layout> {
    /// The name that is written, and then its aliases.
    pub(super) names: &'static [&'static str],
    pub(super) format: RelationFormat<W>,
}

impl<W: Layout> SavedRelation<W> {
    pub(super) fn address(&self) -> Address<'static> {
        Address { name: self.names[0].into(), ..Address::default() }
    }
}

pub(super) struct Catalog<W: Layout> {
    pub(super) archetypes: Archetypes,
    /// By table: the names of each subscription.
    subscriptions: Vec<Vec<Names>>,
    pub(super) columns: Vec<SavedColumn<W>>,
    pub(super) values: Vec<SavedValue<W>>,
    pub(super) relations: Vec<SavedRelation<W>>,
}

/// Separates the names of a family's tables in a heading's target.
const SEPARATOR: &str = " | ";

/// Splits a heading's target into names of tables. A single table's name may contain the separator.
pub(super) fn target_tables(target: &str, is_table: impl Fn(&str) -> bool) -> Vec<&str> {
    if is_table(target) { vec![target] } else { target.split(SEPARATOR).collect() }
}

fn record_names(record: &RecordEntry) -> Names {
    [record.saved_name()]
        .into_iter()
        .chain(record.aliases.iter().map(|&alias| alias.to_owned()))
        .collect()
}

/// Neither spacing nor paths count in the name of an event.
fn plain_spelling(name: &str) -> String {
    without_paths(&name.replace(char::is_whitespace, "")).into_owned()
}

fn has(names: &Names, name: &str) -> bool {
    names.iter().any(|known| known == name)
}

impl<W: Layout> Catalog<W> {
    /// `P` lists the world's columns, and may list its resources and events too.
    pub(super) fn of<P: Parts<Formats<W>> + 'static>() -> Result<&'static Self, Error> {
        let (catalog, clash, _) = W::registry().memo.get(|| {
            let mut formats =
                Formats { columns: Vec::new(), values: Vec::new(), relations: Vec::new() };
            P::visit(&mut formats);
            let catalog = Self::new(W::registry(), formats);
            let clash = catalog.shared_name();
            (catalog, clash, PhantomData::<fn() -> P>)
        });
        let Some((name, message)) = clash else { return Ok(catalog) };
        Err(Error::new(ErrorKind::Unsupported, message).about(name))
    }

    fn new(registry: &Registry<W>, formats: Formats<W>) -> Self {
        let archetypes = registry.tables.iter().map(|table| KnownArchetype {
            path: (table.record.label.full_name)(),
            tag: table.tag,
            names: record_names(&table.record),
        });
        let subscriptions = (registry.tables.iter())
            .map(|table| table.subscriptions.iter().map(|it| record_names(&it.record)).collect());
        let resources = registry.resources.iter().map(|resource| (resource, None));
        let queues = registry.queues.iter().enumerate().map(|(at, it)| (&it.value, Some(at)));
        let values = resources.chain(queues).zip(formats.values).map(|((value, queue), format)| {
            let names: Names = value.info.names.iter().map(|name| plain_spelling(name)).collect();
            let address = Address { name: names[0].clone().into(), ..Address::default() };
            SavedValue { queue, format, address, names }
        });
        let relations = registry.relations.iter().zip(formats.relations);
        let mut catalog = Self {
            relations: relations
                .map(|(entry, format)| SavedRelation { names: entry.names, format })
                .collect(),
            archetypes: Archetypes(archetypes.collect()),
            subscriptions: subscriptions.collect(),
            columns: Vec::new(),
            values: values.collect(),
        };
        for (entry, format) in registry.columns.iter().zip(formats.columns) {
            let (at, info) = (entry.at, entry.info);
            let address = Address {
                name: info.name.into(),
                target: catalog.target_name(at.targets),
                ..catalog.address(at.table, at.subscription)
            };
            let address = address.into_owned();
            catalog.columns.push(SavedColumn { at, info, format, address });
        }
        catalog
    }

    pub(super) fn address(&self, table: usize, subscription: Option<usize>) -> Address<'_> {
        let subscription = subscription.map(|at| self.subscriptions[table][at][0].as_str().into());
        let table = self.archetypes.0[table].names[0].as_str().into();
        Address { table, subscription: subscription.unwrap_or_default(), ..Address::default() }
    }

    pub(super) fn target_name(&self, targets: &[usize]) -> Cow<'_, str> {
        if let [table] = *targets {
            return self.address(table, None).table;
        }
        let names: Vec<_> = targets.iter().map(|&table| self.address(table, None).table).collect();
        names.join(SEPARATOR).into()
    }

    pub(super) fn table(&self, name: &str) -> Option<usize> {
        self.archetypes.0.iter().position(|known| has(&known.names, name))
    }

    pub(super) fn subscription(&self, table: usize, name: &str) -> Option<usize> {
        self.subscriptions[table].iter().position(|names| has(names, name))
    }

    /// The table and the subscription of an address, if the world has them.
    pub(super) fn record(&self, address: &Address) -> Option<(usize, Option<usize>)> {
        let table = self.table(&address.table)?;
        match &*address.subscription {
            "" => Some((table, None)),
            name => Some((table, Some(self.subscription(table, name)?))),
        }
    }

    pub(super) fn column(&self, address: &Address) -> Option<usize> {
        let (record, name) = (self.record(address)?, &*address.name);
        self.columns.iter().position(|SavedColumn { at, info, .. }| {
            (at.table, at.subscription) == record
                && (info.name == name || info.aliases.contains(&name))
        })
    }

    /// The addresses by which a migration may name a part: with the file's names for its table and
    /// subscription, and then with the program's.
    pub(super) fn names<'a>(&'a self, address: &Address<'a>) -> Vec<Address<'a>> {
        let mut names = vec![address.clone()];
        if let Some(table) = self.table(&address.table) {
            let part = self.record(address).map(|(table, at)| self.address(table, at));
            let subscription = part.map_or(address.subscription.clone(), |it| it.subscription);
            let table = self.address(table, None).table;
            names.push(Address { table, subscription, ..address.clone() });
        }
        names
    }

    pub(super) fn relation(&self, name: &str) -> Option<usize> {
        self.relations.iter().position(|relation| relation.names.contains(&name))
    }

    pub(super) fn value(&self, name: &str, is_queue: bool) -> Option<usize> {
        let is_it =
            |entry: &SavedValue<W>| entry.queue.is_some() == is_queue && has(&entry.names, name);
        self.values.iter().position(is_it)
    }

    /// A name that two parts have, and what to say about it.
    fn shared_name(&self) -> Option<(String, String)> {
        let mut all = Vec::new();
        for (table, known) in self.archetypes.0.iter().enumerate() {
            all.extend(known.names.iter().map(|name| ("archetypes", name.clone())));
            let names = self.subscriptions[table].iter().flatten();
            all.extend(names.map(|name| ("subscriptions", format!("{}({name})", known.names[0]))));
        }
        for SavedColumn { at, info, address, .. } in &self.columns {
            let aliases = info.aliases.iter();
            all.push(("fields", address.to_string()));
            all.extend(
                aliases.map(|it| {
                    ("fields", format!("{}.{it}", self.address(at.table, at.subscription)))
                }),
            );
        }
        for SavedValue { queue, names, .. } in &self.values {
            let what = if queue.is_some() { "events" } else { "resources" };
            all.extend(names.iter().map(|name| (what, name.clone())));
        }
        all.extend(
            self.relations
                .iter()
                .flat_map(|it| it.names)
                .map(|&name| ("relations", name.to_owned())),
        );
        let mut seen = HashSet::new();
        let (what, name) = all.iter().find(|&entry| !seen.insert(entry))?;
        let advice = match *what {
            "archetypes" | "subscriptions" | "relations" => {
                "give one another with `#[ecs(name = \"..\")]`"
            }
            "events" => "list one under a type alias",
            _ => "remove the alias",
        };
        let message = format!(
            "two {what} have this name or alias, so a file cannot tell them apart; {advice}"
        );
        Some((name.clone(), message))
    }
}

//! Every part of a world type, with the names that a file has for it.

use std::any::{Any, TypeId};
use std::collections::HashSet;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::codec::{Archetypes, KnownArchetype, TypeNames};
use super::columns::{ErasedColumn, Format};
use super::section::{Address, Section};
use super::values::ErasedValue;
use super::{Error, ErrorKind};
use crate::label::without_paths;
use crate::world::{Inventory, Layout, RecordEntry, State};

#[diagnostic::on_unimplemented(
    message = "saving this world would write a `{Self}`, which lacks serde's traits",
    label = "this needs `Serialize` and `Deserialize` on what it writes or reads",
    note = "derive both for it, or mark what holds it `#[ecs(transient)]`"
)]
pub trait Serde: Serialize + DeserializeOwned + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + 'static> Serde for T {}

/// A part of the world `W` that a file can hold, or a tree of them.
pub trait Saved<W: Layout> {
    fn list(listing: &mut Listing<W>);
}

impl<W: Layout> Saved<W> for () {
    fn list(_: &mut Listing<W>) {}
}

impl<W: Layout, A: Saved<W>, B: Saved<W>> Saved<W> for (A, B) {
    fn list(listing: &mut Listing<W>) {
        A::list(listing);
        B::list(listing);
    }
}

type ListedColumn<W> = (Box<dyn ErasedColumn<W>>, Option<Format<W>>);

pub struct Listing<W: Layout> {
    pub(super) columns: Vec<ListedColumn<W>>,
    pub(super) values: Vec<ErasedValue<W>>,
}

/// How to read a section into a boxed `Vec` of one type.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) type_id: TypeId,
    pub(super) read: fn(&mut Section) -> Result<Box<dyn Any>, Error>,
}

impl Reading {
    pub(super) fn of<T: Serde>() -> Self {
        let read =
            |section: &mut Section| Ok(Box::new(section.values::<T>(TypeNames::Checked)?) as _);
        Self { type_id: TypeId::of::<T>(), read }
    }
}

/// The name that is written, and then its aliases.
type Names = Vec<String>;

pub(super) struct ColumnEntry<W: Layout> {
    pub(super) column: Box<dyn ErasedColumn<W>>,
    pub(super) format: Option<Format<W>>,
    pub(super) table: usize,
    pub(super) subscription: Option<usize>,
    /// For a link: the table that it points into.
    pub(super) target: Option<usize>,
    /// For an indexed link: its place among the world's indexes.
    pub(super) index: Option<usize>,
    pub(super) address: Address,
}

pub(super) struct ValueEntry<W: Layout> {
    pub(super) value: ErasedValue<W>,
    pub(super) address: Address,
    names: Names,
}

pub(super) struct Catalog<W: Layout> {
    pub(super) archetypes: Archetypes,
    /// By table.
    subscriptions: Vec<Vec<Names>>,
    pub(super) columns: Vec<ColumnEntry<W>>,
    pub(super) values: Vec<ValueEntry<W>>,
}

fn record_names<W: Layout>(record: &RecordEntry<W>) -> Names {
    let (name, aliases) = record.names;
    let name = name.map_or_else(|| record.label.name(), str::to_owned);
    [name].into_iter().chain(aliases.iter().map(|&alias| alias.to_owned())).collect()
}

/// Neither spacing nor paths count in the name of an event.
fn plain_spelling(name: &str) -> String {
    without_paths(&name.replace(char::is_whitespace, ""))
}

impl<W: Inventory> Catalog<W> {
    pub(super) fn of<Parts: Saved<W>>(state: &State<W>) -> Result<Self, Error> {
        let mut listing = Listing { columns: Vec::new(), values: Vec::new() };
        Parts::list(&mut listing);
        let tables = &state.registry.tables;
        let archetypes = tables.iter().map(|table| KnownArchetype {
            path: (table.record.label.full_name)(),
            tag: table.tag,
            names: record_names(&table.record),
        });
        let subscriptions =
            tables.iter().map(|table| table.records().skip(1).map(record_names).collect());
        let values = listing.values.into_iter().zip(W::NAMES).map(|(value, names)| {
            let names: Names = names.iter().map(|name| plain_spelling(name)).collect();
            ValueEntry {
                value,
                address: Address { name: names[0].clone(), ..Address::default() },
                names,
            }
        });
        let mut catalog = Self {
            archetypes: Archetypes(archetypes.collect()),
            subscriptions: subscriptions.collect(),
            columns: Vec::new(),
            values: values.collect(),
        };
        for (column, format) in listing.columns {
            let ((table, subscription), (target, index)) =
                (column.place(), column.link(state).unzip());
            let subscription = subscription.map(|label| tables[table].position(label));
            let address = Address {
                name: column.info().name.to_owned(),
                target: target
                    .map(|target| catalog.address(target, None).table)
                    .unwrap_or_default(),
                ..catalog.address(table, subscription)
            };
            let index = index.flatten();
            catalog.columns.push(ColumnEntry {
                column,
                format,
                table,
                subscription,
                target,
                index,
                address,
            });
        }
        catalog.refuse_shared_names()?;
        Ok(catalog)
    }
}

fn has(names: &Names, name: &str) -> bool {
    names.iter().any(|known| known == name)
}

impl<W: Layout> Catalog<W> {
    pub(super) fn address(&self, table: usize, subscription: Option<usize>) -> Address {
        let subscription = subscription.map(|at| self.subscriptions[table][at][0].clone());
        let table = self.archetypes.0[table].names[0].clone();
        Address { table, subscription: subscription.unwrap_or_default(), ..Address::default() }
    }

    pub(super) fn table(&self, name: &str) -> Option<usize> {
        self.archetypes.0.iter().position(|known| has(&known.names, name))
    }

    pub(super) fn subscription(&self, table: usize, name: &str) -> Option<usize> {
        self.subscriptions[table].iter().position(|names| has(names, name))
    }

    /// The table and the subscription of an address, if the world has them.
    pub(super) fn place(&self, address: &Address) -> Option<(usize, Option<usize>)> {
        let table = self.table(&address.table)?;
        match address.subscription.as_str() {
            "" => Some((table, None)),
            name => Some((table, Some(self.subscription(table, name)?))),
        }
    }

    pub(super) fn column(&self, address: &Address) -> Option<usize> {
        let (place, name) = (self.place(address)?, address.name.as_str());
        self.columns.iter().position(|entry| {
            let info = entry.column.info();
            (entry.table, entry.subscription) == place
                && (info.name == name || info.aliases.contains(&name))
        })
    }

    pub(super) fn value(&self, name: &str, is_queue: bool) -> Option<usize> {
        let is_it = |entry: &ValueEntry<W>| {
            entry.value.queue.is_some() == is_queue && has(&entry.names, name)
        };
        self.values.iter().position(is_it)
    }

    fn refuse_shared_names(&self) -> Result<(), Error> {
        let mut all = Vec::new();
        for (table, known) in self.archetypes.0.iter().enumerate() {
            all.extend(known.names.iter().map(|name| ("archetypes", name.clone())));
            let names = self.subscriptions[table].iter().flatten();
            all.extend(names.map(|name| ("subscriptions", format!("{}({name})", known.names[0]))));
        }
        for ColumnEntry { column, address, table, subscription, .. } in &self.columns {
            let aliases = column.info().aliases.iter();
            all.push(("fields", address.to_string()));
            all.extend(
                aliases
                    .map(|it| ("fields", format!("{}.{it}", self.address(*table, *subscription)))),
            );
        }
        for ValueEntry { value, names, .. } in &self.values {
            let what = if value.queue.is_some() { "events" } else { "resources" };
            all.extend(names.iter().map(|name| (what, name.clone())));
        }
        let mut seen = HashSet::new();
        let Some((what, name)) = all.iter().find(|&entry| !seen.insert(entry)) else {
            return Ok(());
        };
        let advice = match *what {
            "archetypes" | "subscriptions" => "give one another with `#[ecs(name = \"..\")]`",
            "events" => "list one under a type alias",
            _ => "remove the alias",
        };
        let message = format!(
            "two {what} have this name or alias, so a file cannot tell them apart; {advice}"
        );
        Err(Error::new(ErrorKind::Unsupported, message).about(name))
    }
}

//! A listing of a world's tables, for people and tools.

use std::fmt;

use super::{Layout, RecordEntry, State};

/// What a world holds right now, from [`World::schema`](crate::World::schema). It prints as a table.
///
/// Byte counts are of allocated storage, and leave out what the values themselves point to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Schema {
    /// The archetypes, in the order of `world!`.
    pub tables: Vec<TableSchema>,
    /// The event queues, in the order of `world!`.
    pub events: Vec<QueueSchema>,
    /// The relations, in the order of `world!`.
    pub relations: Vec<RelationSchema>,
}

/// One relation in a [`Schema`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RelationSchema {
    /// The relation's name.
    pub name: String,
    /// The number of pairs.
    pub len: usize,
    /// The bytes of the pairs, their payloads and each entity's list.
    pub bytes: usize,
}

/// One archetype in a [`Schema`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TableSchema {
    /// The archetype's name.
    pub name: String,
    /// The number of live entities.
    pub len: usize,
    /// The number of dead rows that wait for cleanup.
    pub dead: usize,
    /// The bytes of its ids, columns and subscriptions together.
    pub bytes: usize,
    /// Its own columns.
    pub columns: Vec<ColumnSchema>,
    /// The subscriptions listed under it.
    pub subscriptions: Vec<SubscriptionSchema>,
    /// Its groups.
    pub groups: Vec<GroupSchema>,
}

/// One column in a [`Schema`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ColumnSchema {
    /// The field's name.
    pub name: &'static str,
    /// The field's type.
    pub type_name: String,
    /// The bytes of its values, and of its change ticks and reverse index if it has them. A value
    /// index is counted once it has been read.
    pub bytes: usize,
}

/// One subscription in a [`Schema`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SubscriptionSchema {
    /// The subscription's name.
    pub name: String,
    /// Whether it is one of an enum's exclusive states.
    pub is_state: bool,
    /// The number of live members.
    pub len: usize,
    /// The bytes of its member set and payload columns together.
    pub bytes: usize,
    /// Its payload columns.
    pub columns: Vec<ColumnSchema>,
}

/// One group in a [`Schema`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GroupSchema {
    /// Its subscriptions, joined by ` + `.
    pub name: String,
    /// The number of live entities that are in all of the group's subscriptions.
    pub len: usize,
    /// The number of unbroken runs of slots that those entities lie in. A regroup makes this number
    /// small.
    pub runs: usize,
}

/// One event queue in a [`Schema`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct QueueSchema {
    /// The event's type.
    pub name: String,
    /// The number of events kept.
    pub len: usize,
    /// The bytes of the queue.
    pub bytes: usize,
}

impl<W: Layout> State<W> {
    pub(super) fn schema(&self) -> Schema {
        let events = self.registry.queues.iter().map(|entry| {
            let queue = (entry.get)(&self.store);
            QueueSchema { name: entry.value.label.name(), len: queue.len(), bytes: queue.bytes() }
        });
        let relations = self.registry.relations.iter().map(|entry| {
            let relation = (entry.get)(&self.store);
            RelationSchema {
                name: entry.label.name(),
                len: relation.pairs().len(),
                bytes: relation.bytes(),
            }
        });
        Schema {
            relations: relations.collect(),
            tables: (0..self.tables.len()).map(|table| self.table_schema(table)).collect(),
            events: events.collect(),
        }
    }

    fn table_schema(&self, number: usize) -> TableSchema {
        let (table, rows) = (&self.registry.tables[number], &self.tables[number].rows);
        let column_bytes =
            |columns: &[ColumnSchema]| columns.iter().map(|c| c.bytes).sum::<usize>();
        let columns = self.column_schemas(&table.record);
        let subscriptions: Vec<_> = (table.subscriptions.iter().enumerate())
            .map(|(position, entry)| {
                let GroupSchema { name, len, .. } = self.group_schema(number, &[position]);
                let columns = self.column_schemas(&entry.record);
                let bytes = self.tables[number].members[position].bytes() + column_bytes(&columns);
                SubscriptionSchema { name, is_state: !entry.states.is_empty(), len, bytes, columns }
            })
            .collect();
        let subscription_bytes: usize = subscriptions.iter().map(|s| s.bytes).sum();
        TableSchema {
            name: table.record.label.name(),
            len: rows.live_count(),
            dead: rows.dead_count(),
            bytes: rows.bytes() + column_bytes(&columns) + subscription_bytes,
            columns,
            subscriptions,
            groups: table.groups.iter().map(|group| self.group_schema(number, group)).collect(),
        }
    }

    fn column_schemas(&self, record: &RecordEntry) -> Vec<ColumnSchema> {
        let columns = self.registry.columns[record.columns.clone()].iter().map(|entry| {
            let watched = entry.at.watch.map_or(0, |_| entry.at.watch(&self.tables).bytes());
            let bytes = (entry.get)(&self.store).bytes() + watched;
            let bytes = bytes + self.followers.bytes(entry.at.number);
            ColumnSchema { name: entry.info.name, type_name: (entry.type_name)(), bytes }
        });
        columns.collect()
    }

    fn group_schema(&self, table: usize, group: &[usize]) -> GroupSchema {
        let (len, runs) = self.tables[table].count_runs(group, &[]);
        GroupSchema { name: self.registry.tables[table].group_name(group), len, runs }
    }
}

/// Prints the number of live entities of each archetype, so that a world can derive `Debug`.
impl<W: Layout> fmt::Debug for State<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut map = f.debug_map();
        for (entry, table) in self.registry.tables.iter().zip(&self.tables) {
            map.entry(&format_args!("{}", entry.record.label.name()), &table.rows.live_count());
        }
        map.finish()
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = vec![[String::new(), "len".to_owned(), "bytes".to_owned()]];
        let mut line = |what: String, len: Option<usize>, bytes: Option<usize>| {
            let [len, bytes] = [len, bytes].map(|n| n.map(|n| n.to_string()).unwrap_or_default());
            lines.push([what, len, bytes]);
        };
        for table in &self.tables {
            line(table.name.clone(), Some(table.len), Some(table.bytes));
            for column in &table.columns {
                line(format!("  {}: {}", column.name, column.type_name), None, Some(column.bytes));
            }
            for member in &table.subscriptions {
                line(
                    format!(
                        "  {} {}",
                        if member.is_state { "state" } else { "subscription" },
                        member.name
                    ),
                    Some(member.len),
                    Some(member.bytes),
                );
                for column in &member.columns {
                    let what = format!("    {}: {}", column.name, column.type_name);
                    line(what, None, Some(column.bytes));
                }
            }
            for group in &table.groups {
                line(
                    format!("  group {} (runs: {})", group.name, group.runs),
                    Some(group.len),
                    None,
                );
            }
        }
        for relation in &self.relations {
            line(format!("relation {}", relation.name), Some(relation.len), Some(relation.bytes));
        }
        for queue in &self.events {
            line(format!("event {}", queue.name), Some(queue.len), Some(queue.bytes));
        }
        let width = lines.iter().map(|line| line[0].chars().count()).max().unwrap_or(0);
        for [what, len, bytes] in lines {
            writeln!(f, "{}", format!("{what:width$} {len:>10} {bytes:>12}").trim_end())?;
        }
        Ok(())
    }
}

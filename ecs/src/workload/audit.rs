//! Which systems touch which columns, and what to change about it.

use std::fmt;

/// What a workload does with a world's columns, from [`Workload::audit`](crate::Workload::audit).
/// It prints as tables.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Audit {
    /// Every column of the world.
    pub columns: Vec<ColumnAudit>,
    /// Every system that touches a column.
    pub systems: Vec<SystemAudit>,
    /// The exclusive steps. What they touch cannot be seen.
    pub unseen: Vec<String>,
    /// What to change. A test can assert that it is empty.
    pub findings: Vec<Finding>,
}

/// One column in an [`Audit`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ColumnAudit {
    /// `Creature.pos`, or for a payload `Creature(Asleep).wake_at`.
    pub name: String,
    /// Whether it is marked `#[ecs(cold)]`.
    pub cold: bool,
    /// The bytes of one value.
    pub bytes: usize,
    /// The systems that only read it.
    pub readers: Vec<String>,
    /// The systems that have it as `mut`, or through an `entry`.
    pub writers: Vec<String>,
}

/// One system in an [`Audit`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SystemAudit {
    /// Its name, as in the plan.
    pub name: String,
    /// Whether it runs in every tick: it has no `run_if`, and no `every` above one.
    pub every_tick: bool,
    /// The bytes of one value of each column that it touches.
    pub bytes_per_row: usize,
}

/// Something to change. It prints as a sentence that says how.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finding {
    /// A system that runs in every tick touches a column that is marked cold.
    ColdColumnIsHot {
        /// The column.
        column: String,
        /// The system.
        system: String,
    },
    /// No system touches a column that is not marked cold.
    HotColumnIsUnread {
        /// The column.
        column: String,
    },
    /// A subscription holds at least 95% of an archetype of 100 entities or more.
    NearlyEveryone {
        /// The subscription, as `Creature(Alive)`.
        subscription: String,
    },
    /// A query in a system that runs in every tick matches 1,000 rows or more, in runs that average
    /// under 8, and no group is declared for it.
    ScatteredLoop {
        /// The system.
        system: String,
        /// The group to declare, as `Creature: Hungry + Asleep`.
        group: String,
    },
    /// No query filters by a group.
    UnusedGroup {
        /// The group, as it is declared.
        group: String,
    },
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ColdColumnIsHot { column, system } => write!(
                f,
                "`{system}` touches the cold column `{column}` in every tick: remove `#[ecs(cold)]`, or \
                 move that work to a step with `every`"
            ),
            Self::HotColumnIsUnread { column } => {
                write!(f, "no system touches `{column}`: mark it `#[ecs(cold)]`, or remove it")
            }
            Self::NearlyEveryone { subscription } => write!(
                f,
                "nearly everyone is in `{subscription}`: subscribe the exceptions instead, and make any \
                 payload a column"
            ),
            Self::ScatteredLoop { system, group } => write!(
                f,
                "`{system}` loops over scattered rows: add `{group}` to `groups`, unless over 1% of \
                 the rows join or leave it in a tick"
            ),
            Self::UnusedGroup { group } => {
                write!(
                    f,
                    "no system filters by the group `{group}`: remove it, since it costs moves"
                )
            }
        }
    }
}

fn table<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    titles: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> fmt::Result {
    let rows: Vec<_> = [titles.map(str::to_owned)].into_iter().chain(rows).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    for row in &rows {
        let cells: Vec<_> =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        writeln!(f, "{}", cells.join("  ").trim_end())?;
    }
    writeln!(f)
}

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list =
            |names: &[String]| if names.is_empty() { "-".to_owned() } else { names.join("; ") };
        let columns =
            self.columns.iter().map(|ColumnAudit { name, cold, bytes, readers, writers }| {
                [
                    format!("{name}{}", if *cold { " [cold]" } else { "" }),
                    bytes.to_string(),
                    list(writers),
                    list(readers),
                ]
            });
        table(f, ["column", "bytes", "writers", "readers"], columns)?;
        let systems = self.systems.iter().map(|SystemAudit { name, every_tick, bytes_per_row }| {
            [
                name.clone(),
                bytes_per_row.to_string(),
                if *every_tick { "every tick" } else { "sometimes" }.to_owned(),
            ]
        });
        table(f, ["system", "bytes/row", "runs"], systems)?;
        if !self.unseen.is_empty() {
            writeln!(f, "not seen, since they are exclusive: {}", list(&self.unseen))?;
        }
        if self.findings.is_empty() {
            return writeln!(f, "no findings");
        }
        self.findings.iter().try_for_each(|finding| writeln!(f, "finding: {finding}"))
    }
}

//! Recording all of a world's columns, of a lattice or of a field at one call.

use std::sync::Arc;

use serde::Serialize;

use super::source::Source;
use super::table::Subject;
use super::{Recorded, Recorder};
use crate::bounds::ArchetypeOrFamily;
use crate::reflect::Reflection;
use crate::sim::{Field, Lattice};
use crate::{AnyId, World};

const AXES: [&str; 3] = ["x", "y", "z"];

impl<W: World> Recorder<W> {
    /// Adds a table for each archetype of a world like this one, with every subscription, and every column whose
    /// type has serde's traits. A column whose name is taken, as `id` and `tick` are, gets a `_` after it.
    #[must_use]
    #[track_caller]
    pub fn all_columns(self, world: &W) -> Self {
        for archetype in Reflection::of(world).archetypes() {
            let table = archetype.name();
            self.lock().table(Subject::Archetype(table.to_owned()));
            for column in archetype.all_columns().filter(|it| it.has_serde()) {
                self.add_as_free(table, column.path(), Source::reflected(table, column));
            }
            for name in archetype.subscriptions().map(|it| it.name()) {
                let source =
                    Source::membership(move |world| world.archetype(table)?.subscription(name));
                self.add_as_free(table, name, source);
            }
        }
        self
    }

    /// Adds each entity's cell in a lattice to its archetype's table, as the columns `name.x` and `name.y`, and
    /// what it carries as `name.value`. They are null for an entity outside the lattice.
    #[must_use]
    #[track_caller]
    pub fn cells<A: ArchetypeOrFamily, T: Copy + Recorded + 'static, const N: usize>(
        self,
        world: &W,
        name: &str,
        lattice: fn(&W) -> &Lattice<A, T, N>,
    ) -> Self {
        for archetype in Reflection::of(world).archetypes() {
            let any = AnyId::from_bits(u128::from(archetype.name_hash()) << 64 | 1 << 32);
            if any.and_then(A::from_any).is_none() {
                continue;
            }
            for (axis, letter) in AXES[..N].iter().enumerate() {
                let at = move |world: &W, id| Some(lattice(world).cell_of(A::from_any(id)?)?[axis]);
                self.add_as_free(archetype.name(), &format!("{name}.{letter}"), Source::each(at));
            }
            if size_of::<T>() > 0 {
                let value = move |world: &W, id| lattice(world).value_of(A::from_any(id)?);
                self.add_as_free(archetype.name(), &format!("{name}.value"), Source::each(value));
            }
        }
        self
    }

    /// Adds a table for a field, with a row for each cell and tick: `tick`, `x`, `y`, any `z`, and `value`.
    #[must_use]
    #[track_caller]
    pub fn field<T: Recorded + 'static, Name: 'static, const N: usize>(
        self,
        name: &str,
        field: fn(&W) -> &Field<T, Name, N>,
    ) -> Self {
        let mut recording = self.lock();
        let cells = Arc::new(move |world: &W| field(world).values().len());
        let table = recording.table(Subject::Field(name.to_owned(), cells));
        for (axis, letter) in AXES[..N].iter().enumerate() {
            let source = Source::rows::<u32>(move |world, rows, column| {
                let area = field(world).area();
                rows.into_iter()
                    .try_for_each(|index| area.cell(index)[axis].serialize(&mut *column))
            });
            recording.add(table, (*letter).to_owned(), source);
        }
        let source = Source::rows::<T>(move |world, rows, column| {
            field(world).values()[rows].iter().try_for_each(|value| value.serialize(&mut *column))
        });
        recording.add(table, "value".to_owned(), source);
        drop(recording);
        self
    }

    #[track_caller]
    fn add_as_free(&self, archetype: &str, name: &str, source: Source<W>) {
        let (mut recording, mut name) = (self.lock(), name.to_owned());
        let table = recording.table(Subject::Archetype(archetype.to_owned()));
        while recording.is_taken(table, &name) {
            name.push('_');
        }
        recording.add(table, name, source);
    }
}

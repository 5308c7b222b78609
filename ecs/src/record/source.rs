//! Where a recorded column gets its values.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde::de::value::Error;

use super::column::Column;
use crate::codec::shape;
use crate::names::id::RawId;
use crate::table::{Identifier, Kind, Link, LinkValue, Pinned, Plain, Tracked};
use crate::world::{ColumnIn, Layout, Registry};

/// A value with serde's traits.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be recorded",
    label = "this needs `Serialize`, and `Deserialize` to learn the column's type",
    note = "add `#[derive(Serialize, Deserialize)]` to it"
)]
pub trait Recorded: Serialize + DeserializeOwned {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned> Recorded for T {}

/// Makes values that show all of a type. What they miss, a column learns from its real values.
fn samples_of<T: Recorded>(archetypes: &[u64], mut each: impl FnMut(T)) {
    // A family accepts only the ids of its members, so each archetype has a turn.
    for &tag in archetypes {
        shape::sample_with_ids_of(tag, &mut each);
    }
    _ = shape::trace(each);
}

fn tags<W: Layout>() -> Vec<u64> {
    Registry::<W>::new().tables.iter().map(|table| table.tag).collect()
}

/// A kind of column whose values can be recorded.
pub trait RecordedKind: Kind {
    #[doc(hidden)]
    type Shown<'a>: Serialize;

    #[doc(hidden)]
    fn shown<'a>(stored: &'a Self::Stored, target: Self::Target<'_>) -> Self::Shown<'a>;

    #[doc(hidden)]
    fn samples(archetypes: &[u64], each: &mut dyn FnMut(Self::Shown<'_>));
}

macro_rules! value_kinds {
    ($([$($generics:tt)*] $kind:ty),*) => {$(
        impl<T: Recorded + 'static, $($generics)*> RecordedKind for $kind {
            type Shown<'a> = &'a T;

            #[inline]
            fn shown(stored: &Self::Stored, (): ()) -> &T {
                stored
            }

            fn samples(archetypes: &[u64], each: &mut dyn FnMut(&T)) {
                samples_of(archetypes, |sample| each(&sample));
            }
        }
    )*};
}

value_kinds!([] Plain<T>, [] Tracked<T>, [const TRACKED: bool] Pinned<T, TRACKED>);

impl<V: LinkValue + Serialize, const WATCHED: bool> RecordedKind for Link<V, WATCHED> {
    type Shown<'a> = V;

    #[inline]
    fn shown(stored: &u32, target: Self::Target<'_>) -> V {
        Self::show(stored, target)
    }

    fn samples(_: &[u64], each: &mut dyn FnMut(V)) {
        each(V::from_id(RawId::from_bits(1 << 32).map(|id| V::Id::from_parts(0, id))));
    }
}

/// Adds a row for each slot. Those that it leaves out at the end are null.
type Fill<W> = Box<dyn Fn(&W, &[u32], &mut Column) -> Result<(), Error> + Send>;

pub(super) struct Source<W> {
    pub(super) column: Column,
    pub(super) fill: Fill<W>,
}

impl<W: Layout> Source<W> {
    pub(super) fn by_slot<T: Recorded>(value: impl Fn(&W, usize) -> T + Send + 'static) -> Self {
        let mut column = Column::default();
        samples_of(&tags::<W>(), |sample: T| _ = sample.serialize(&mut column));
        column.finish_learning(false);
        let fill = move |world: &W, slots: &[u32], column: &mut Column| {
            slots.iter().try_for_each(|&slot| value(world, slot as usize).serialize(&mut *column))
        };
        Self { column, fill: Box::new(fill) }
    }

    pub(super) fn field<F: ColumnIn<W, Kind: RecordedKind>>() -> Self {
        let mut column = Column::default();
        F::Kind::samples(&tags::<W>(), &mut |sample| _ = sample.serialize(&mut column));
        column.is_optional |= F::SUBSCRIPTION.is_some();
        column.finish_learning(false);
        let fill = |world: &W, slots: &[u32], column: &mut Column| {
            let (tables, source) = (&W::state(world).tables, F::column(&W::state(world).store));
            let (values, target) = (source.read(tables), F::Kind::target(&source.binding, tables));
            let members = source.binding.subscription.map(|at| &tables[F::TABLE].members[at].set);
            for (row, &slot) in slots.iter().enumerate() {
                match members {
                    Some(members) if !members.contains(slot as usize) => continue,
                    Some(_) => column.pad(row),
                    None => {}
                }
                F::Kind::shown(values.stored(slot as usize), target).serialize(&mut *column)?;
            }
            Ok(())
        };
        Self { column, fill: Box::new(fill) }
    }
}

//! Moving entities from one world to another.

use std::fmt;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::catalog::Catalog;
use super::formats::Formats;
use super::frames::{Content, FrameReader};
use super::selection::Selection;
use super::write::{Purpose, write};
use super::{Error, Migration};
use crate::names::id::RawId;
use crate::runtime::unwind::HeldPanic;
use crate::world::Prune;
use crate::world::{ColumnsOf, Expand, Inventory, Parts, State};
use crate::{AnyId, Archetype, Id};

/// The bound for "each of this world's fields and relations has serde's `Serialize` and `Deserialize`, or is marked
/// `#[ecs(transient)]`". Its resources and events need nothing.
pub trait CanTransfer: Inventory {
    #[doc(hidden)]
    type Columns: Parts<Formats<Self>> + 'static;
}

impl<W: Inventory<Records: Expand>> CanTransfer for W
where
    (ColumnsOf<W>, W::Relations): Parts<Formats<W>> + 'static,
{
    type Columns = (ColumnsOf<W>, W::Relations);
}

pub(super) fn pack<W: CanTransfer>(
    state: &State<W>,
    roots: &[(usize, RawId)],
) -> Result<Parcel, Error> {
    let (catalog, mut bytes) = (Catalog::of::<W::Columns>()?, Vec::new());
    write(state, catalog, &Selection::with_cascades(state, roots), Purpose::Parcel, &mut bytes)?;
    Ok(Parcel(bytes))
}

impl Migration {
    /// Like [`adopt`](super::Persist::adopt), with these rules.
    ///
    /// # Errors
    /// As for that.
    pub fn adopt<W: CanTransfer>(&self, world: &mut W, parcel: &Parcel) -> Result<IdMap, Error> {
        let (state, mut bytes) = (W::state_mut(world), parcel.as_bytes());
        state.prune_rosters(Prune::OutOfStep).resume();
        let (catalog, mut frames) =
            (Catalog::of::<W::Columns>()?, FrameReader::new(&mut bytes, Content::Parcel)?);
        let mut staged = super::read::read(state, catalog, self, Content::Parcel, &mut frames)?;
        frames.expect_end()?;
        let (bases, mut pairs) = (staged.append(state, catalog), Vec::new());
        for (table, staged) in staged.tables.iter().enumerate() {
            let any = |raw| AnyId { archetype: state.registry.tables[table].tag, raw };
            let old = staged.ids.iter().filter_map(|&bits| RawId::from_bits(bits));
            pairs.extend(
                old.zip(bases[table]..)
                    .map(|(old, slot)| (any(old), any(state.tables[table].rows.id_at(slot)))),
            );
        }
        pairs.sort_unstable();
        let mut panic = HeldPanic::default();
        state.drop_broken_pairs(&mut panic);
        panic.resume();
        Ok(IdMap(pairs))
    }
}

/// Entities outside any world, as bytes in the format of a file. It is checked when it is adopted.
///
/// ```
/// # use ecs::prelude::*;
/// # use ecs::persist::Parcel;
/// #[derive(Archetype)]
/// struct Hero { gold: u32 }
/// world! { struct Zone { archetypes: [Hero] } }
///
/// let (mut town, mut cave) = (Zone::new(), Zone::new());
/// let hero = town.spawn(Hero { gold: 5 });
/// let bytes = town.take([hero])?.as_bytes().to_vec();
///
/// let arrived = cave.adopt(&Parcel::from_bytes(bytes))?.get(hero).unwrap();
/// assert_eq!(*cave.get(arrived).unwrap().gold, 5);
/// # Ok::<(), ecs::persist::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
#[must_use = "a parcel that is dropped loses its entities"]
pub struct Parcel(Vec<u8>);

impl Parcel {
    /// The parcel that had these bytes.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    /// The bytes to store or send.
    #[must_use]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Parcel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Parcel({} bytes)", self.0.len())
    }
}

impl Serialize for Parcel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Parcel {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_byte_buf(ParcelVisitor)
    }
}

struct ParcelVisitor;

impl<'de> Visitor<'de> for ParcelVisitor {
    type Value = Parcel;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the bytes of a parcel")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Parcel, E> {
        Ok(Parcel(bytes.to_vec()))
    }

    /// A text format has bytes as a sequence.
    fn visit_seq<A: SeqAccess<'de>>(self, mut bytes: A) -> Result<Parcel, A::Error> {
        std::iter::from_fn(|| bytes.next_element::<u8>().transpose())
            .collect::<Result<_, _>>()
            .map(Parcel)
    }
}

/// The ids that a parcel's entities had, and those that they have in the world that adopted it.
#[derive(Clone, Debug)]
pub struct IdMap(Vec<(AnyId, AnyId)>);

impl IdMap {
    /// The new id of an entity, if it was in the parcel.
    #[must_use]
    pub fn get<A: Archetype>(&self, old: Id<A>) -> Option<Id<A>> {
        self.get_any(old.into())?.downcast()
    }

    /// Like [`get`](Self::get), for an [`AnyId`].
    #[must_use]
    pub fn get_any(&self, old: AnyId) -> Option<AnyId> {
        self.0.binary_search_by_key(&old, |pair| pair.0).ok().map(|at| self.0[at].1)
    }

    /// Every old id with its new one, in the order of the old.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (AnyId, AnyId)> {
        self.0.iter().copied()
    }
}

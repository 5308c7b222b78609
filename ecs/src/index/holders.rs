//! Who holds each value. An entity is a packed id index, so a remap changes nothing here.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::num::NonZeroU32;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use crate::names::id::RawId;

/// A packed id index, and the generation of its id.
pub(super) type Holder = (u32, NonZeroU32);

/// A value's only holder, as the bits of an id; or, if the generation is zero, a position in `crowds`.
/// So a unique index is as small as a map to ids, and a look-up has little to unpack.
#[derive(Clone, Copy)]
struct Held(u64);

impl Held {
    fn by((index, generation): Holder) -> Self {
        Self(RawId { index, generation }.to_bits())
    }

    /// The only holder, or else the crowd.
    #[inline(always)]
    fn only(self) -> Result<Holder, u32> {
        RawId::from_bits(self.0).map(|id| (id.index, id.generation)).ok_or(self.0 as u32)
    }
}

pub(super) struct Holders<T> {
    /// Never iterated, so its order reaches no result.
    by_value: HashMap<T, Held>,
    /// The holders of values that have several. They are sorted, so their order does not depend on
    /// history.
    crowds: Vec<BTreeMap<u32, NonZeroU32>>,
    vacant_crowds: Vec<u32>,
    /// By entity: the value that the entity is listed under.
    values: Vec<Option<T>>,
    in_crowds: usize,
}

impl<T> Default for Holders<T> {
    fn default() -> Self {
        let (by_value, crowds, vacant_crowds, values) = Default::default();
        Self { by_value, crowds, vacant_crowds, values, in_crowds: 0 }
    }
}

impl<T: Clone + Eq + Hash> Holders<T> {
    /// The only holder, or else all holders.
    #[inline]
    pub(super) fn find<Q: Eq + Hash + ?Sized>(
        &self,
        value: &Q,
    ) -> Result<Option<Holder>, &BTreeMap<u32, NonZeroU32>>
    where
        T: Borrow<Q>,
    {
        let found = self.by_value.get(value).map(|held| held.only()).transpose();
        found.map_err(|crowd| &self.crowds[crowd as usize])
    }

    pub(super) fn crowds(&self) -> impl Iterator<Item = &BTreeMap<u32, NonZeroU32>> {
        self.crowds.iter().filter(|crowd| !crowd.is_empty())
    }

    pub(super) fn clear(&mut self) {
        self.by_value.clear();
        self.values.clear();
        self.crowds.clear();
        self.vacant_crowds.clear();
        self.in_crowds = 0;
    }

    /// The entity must not be listed yet.
    pub(super) fn insert(&mut self, (entity, generation): Holder, value: &T) {
        if self.values.len() <= entity as usize {
            self.values.resize_with(entity as usize + 1, || None);
        }
        self.values[entity as usize] = Some(value.clone());
        let held = match self.by_value.entry(value.clone()) {
            Entry::Vacant(place) => {
                place.insert(Held::by((entity, generation)));
                return;
            }
            Entry::Occupied(place) => place.into_mut(),
        };
        let crowd = match held.only() {
            Err(crowd) => crowd,
            Ok((first, its_generation)) => {
                let crowd = self.vacant_crowds.pop().unwrap_or(self.crowds.len() as u32);
                self.crowds.resize_with(self.crowds.len().max(crowd as usize + 1), BTreeMap::new);
                self.crowds[crowd as usize].insert(first, its_generation);
                (*held, self.in_crowds) = (Held(crowd.into()), self.in_crowds + 1);
                crowd
            }
        };
        self.crowds[crowd as usize].insert(entity, generation);
        self.in_crowds += 1;
    }

    pub(super) fn remove(&mut self, entity: u32) {
        let Some(value) = self.values.get_mut(entity as usize).and_then(Option::take) else {
            return;
        };
        let Entry::Occupied(mut place) = self.by_value.entry(value) else { return };
        let Err(at) = place.get().only() else {
            place.remove();
            return;
        };
        let crowd = &mut self.crowds[at as usize];
        self.in_crowds -= usize::from(crowd.remove(&entity).is_some());
        if crowd.len() == 1
            && let Some(last) = crowd.pop_first()
        {
            place.insert(Held::by(last));
            self.vacant_crowds.push(at);
            self.in_crowds -= 1;
        }
    }

    /// A tree does not tell its size, so its nodes are taken to be half full.
    pub(super) fn bytes(&self) -> usize {
        self.by_value.allocation_size()
            + self.values.capacity() * size_of::<Option<T>>()
            + self.in_crowds * 2 * size_of::<Holder>()
    }
}

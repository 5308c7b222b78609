//! Who holds each value. An entity is a packed id index, so a remap changes nothing here.

use std::borrow::Borrow;
use std::hash::Hash;
use std::hint::black_box;
use std::mem;
use std::num::NonZeroU32;

use hashbrown::HashMap;

use super::crowd::Crowd;
use crate::names::id::RawId;
use crate::runtime::simd::prefetch;

/// About how many values a map can have and stay in the cache.
const FITS_THE_CACHE: usize = 1 << 16;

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
    /// The holders of values that have several.
    crowds: Vec<Crowd>,
    vacant_crowds: Vec<u32>,
    crowd_bytes: usize,
    /// By entity: the value that the entity is listed under, and its generation.
    listed: Vec<Option<(T, NonZeroU32)>>,
    /// Set while a user's `Hash`, `Eq` or `Clone` may panic.
    pub(super) is_torn: bool,
}

impl<T> Default for Holders<T> {
    fn default() -> Self {
        let (by_value, crowds, vacant_crowds, listed) = Default::default();
        Self { by_value, crowds, vacant_crowds, crowd_bytes: 0, listed, is_torn: false }
    }
}

impl<T: Clone + Eq + Hash> Holders<T> {
    /// The only holder, or else all holders.
    #[inline]
    pub(super) fn find<Q: Eq + Hash + ?Sized>(&self, value: &Q) -> Result<Option<Holder>, &Crowd>
    where
        T: Borrow<Q>,
    {
        let found = self.by_value.get(value).map(|held| held.only()).transpose();
        found.map_err(|crowd| &self.crowds[crowd as usize])
    }

    pub(super) fn crowds(&self) -> impl Iterator<Item = &Crowd> {
        self.crowds.iter().filter(|crowd| crowd.len() > 0)
    }

    /// A listed entity with its generation. It cannot panic, so that it costs nothing where the
    /// generation goes unused.
    #[inline]
    pub(super) fn holder(&self, entity: u32) -> Holder {
        let listed = self.listed.get(entity as usize).and_then(Option::as_ref);
        (entity, listed.map_or(NonZeroU32::MAX, |it| it.1))
    }

    /// No entity from this one on is listed.
    pub(super) fn reach(&self) -> usize {
        self.listed.len()
    }

    /// Lists an entity under its present value and generation, or not at all.
    #[inline(always)]
    pub(super) fn update(&mut self, entity: u32, now: Option<(&T, NonZeroU32)>) {
        let before = self.listed.get(entity as usize).and_then(Option::as_ref);
        if before.map(|(value, generation)| (value, *generation)) != now {
            self.relist(entity, now);
        }
    }

    /// Looks up the old and the new values of some entities, if the map is too large for the cache.
    /// These misses overlap, which those of an update do not.
    #[inline]
    pub(super) fn fetch<'v>(&self, entities: &[u32], now: impl Fn(u32) -> Option<&'v T>)
    where
        T: 'v,
    {
        if self.by_value.len() < FITS_THE_CACHE {
            return;
        }
        let before = |entity: u32| Some(&self.listed.get(entity as usize)?.as_ref()?.0);
        let values = entities.iter().flat_map(|&it| [before(it), now(it)]).flatten();
        values.clone().for_each(prefetch);
        black_box(values.filter(|&value| self.by_value.contains_key(value)).count());
    }

    fn relist(&mut self, entity: u32, now: Option<(&T, NonZeroU32)>) {
        if self.listed.len() <= entity as usize {
            self.listed.resize_with(entity as usize + 1, || None);
        }
        let now_listed = now.map(|(value, generation)| (value.clone(), generation));
        if let Some((before, _)) = mem::replace(&mut self.listed[entity as usize], now_listed) {
            self.remove(entity, &before);
        }
        if let Some((value, generation)) = now {
            self.insert((entity, generation), value);
        }
    }

    #[inline]
    fn insert(&mut self, holder: Holder, value: &T) {
        let Some(held) = self.by_value.get_mut(value) else {
            self.by_value.insert(value.clone(), Held::by(holder));
            return;
        };
        let (crowd, first) = match held.only() {
            Err(crowd) => (crowd, None),
            Ok((first, _)) => {
                let crowd = self.vacant_crowds.pop().unwrap_or(self.crowds.len() as u32);
                self.crowds.resize_with(self.crowds.len().max(crowd as usize + 1), Crowd::default);
                *held = Held(crowd.into());
                (crowd, Some(first))
            }
        };
        let crowd = &mut self.crowds[crowd as usize];
        self.crowd_bytes -= crowd.bytes();
        first.inspect(|&first| crowd.insert(first));
        crowd.insert(holder.0);
        self.crowd_bytes += crowd.bytes();
    }

    #[inline]
    fn remove(&mut self, entity: u32, value: &T) {
        let Some(held) = self.by_value.get_mut(value) else { return };
        let Err(at) = held.only() else {
            self.by_value.remove(value);
            return;
        };
        let crowd = &mut self.crowds[at as usize];
        self.crowd_bytes -= crowd.bytes();
        crowd.remove(entity);
        if crowd.len() == 1 {
            let last = mem::take(crowd).iter().next().expect("one is left");
            let (_, generation) = self.listed[last as usize].as_ref().expect("a member is listed");
            *held = Held::by((last, *generation));
            self.vacant_crowds.push(at);
        }
        self.crowd_bytes += crowd.bytes();
    }

    pub(super) fn bytes(&self) -> usize {
        self.by_value.allocation_size()
            + self.listed.capacity() * size_of::<Option<(T, NonZeroU32)>>()
            + self.crowds.capacity() * size_of::<Crowd>()
            + self.crowd_bytes
    }
}

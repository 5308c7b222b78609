//! Pages of 64 places that may each be empty.
//!
//! Soundness rests on this file alone. Each page records for itself which places are filled, and
//! each view which slots it may touch; every access checks both.

use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};
use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU64};

use crate::bits::{WORD, bit, bits_within, is_oversized, low_bits, ones, run_len};
use crate::unwind::HeldPanic;

/// Atomic because views of different slots of one page may be on different threads. Only a slot's
/// own view touches its bit and its place, so the bits need no ordering.
struct Page<T> {
    /// A set bit means that `places` is not null and that the place holds a value.
    filled: AtomicU64,
    /// Null, or from `allocate`.
    places: AtomicPtr<T>,
}

fn allocate<T>() -> *mut T {
    Box::into_raw(Box::<[T]>::new_uninit_slice(WORD)).cast()
}

/// # Safety
/// `places` came from `allocate` and is not used again.
unsafe fn deallocate<T>(places: *mut T) {
    let places = ptr::slice_from_raw_parts_mut(places.cast::<MaybeUninit<T>>(), WORD);
    // SAFETY: this is the box that `allocate` leaked, with the same type and length.
    drop(unsafe { Box::from_raw(places) });
}

impl<T> Page<T> {
    fn empty() -> Self {
        Self { filled: AtomicU64::new(0), places: AtomicPtr::default() }
    }

    /// Where `slot`'s value belongs: valid for writes.
    #[inline(always)]
    fn place(&self, slot: usize) -> *mut T {
        let places = self.places.load(Acquire);
        let places = if places.is_null() { self.make_places() } else { places };
        places.wrapping_add(slot % WORD)
    }

    #[cold]
    fn make_places(&self) -> *mut T {
        let ours = allocate();
        let exchange = self.places.compare_exchange(ptr::null_mut(), ours, AcqRel, Acquire);
        exchange.map_or_else(
            |theirs| {
                // SAFETY: the exchange failed, so nothing else has seen `ours`.
                unsafe { deallocate(ours) };
                theirs
            },
            |_| ours,
        )
    }

    #[inline(always)]
    fn take(&mut self, slot: usize) -> Option<T> {
        let filled = self.filled.get_mut();
        if *filled & bit(slot) == 0 {
            return None;
        }
        *filled &= !bit(slot);
        // SAFETY: the bit was set, so the place holds a value; it is clear now, so that value is
        // not read again.
        Some(unsafe { self.places.get_mut().add(slot % WORD).read() })
    }
}

impl<T> Drop for Page<T> {
    fn drop(&mut self) {
        let mut panic = HeldPanic::default();
        if mem::needs_drop::<T>() {
            for slot in ones(0, *self.filled.get_mut()) {
                panic.attempt(|| drop(self.take(slot)));
            }
        }
        let places = *self.places.get_mut();
        if !places.is_null() {
            // SAFETY: not null, so from `allocate`; the page ends here.
            unsafe { deallocate(places) };
        }
        panic.resume();
    }
}

pub struct Pages<T> {
    pages: Vec<Page<T>>,
    /// `AtomicPtr` is `Send` and `Sync` whatever it points to.
    owns: PhantomData<T>,
}

impl<T> Default for Pages<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), owns: PhantomData }
    }
}

impl<T: Clone> Clone for Pages<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.copy_with(source, T::clone);
    }
}

impl<T> Pages<T> {
    /// Lets views reach the first `slots` slots. It allocates no places.
    #[inline]
    pub(crate) fn grow(&mut self, slots: usize) {
        if slots > self.pages.len() * WORD {
            self.pages.resize_with(slots.div_ceil(WORD), Page::empty);
        }
    }

    #[inline(always)]
    pub(crate) fn put(&mut self, slot: usize, value: T) {
        self.grow(slot + 1);
        let page = &mut self.pages[slot / WORD];
        assert!(*page.filled.get_mut() & bit(slot) == 0, "the slot already has a payload");
        // SAFETY: `place` is valid for writes, and `&mut self` excludes every view.
        unsafe { page.place(slot).write(value) };
        *page.filled.get_mut() |= bit(slot);
    }

    #[inline(always)]
    pub(crate) fn take(&mut self, slot: usize) -> Option<T> {
        self.pages.get_mut(slot / WORD)?.take(slot)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, slot: usize) -> Option<&mut T> {
        self.as_ref().get(slot)?;
        self.as_mut().slice_mut(slot..slot + 1).first_mut()
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        for (word, page) in self.pages.iter_mut().enumerate().skip(len / WORD) {
            let beyond = *page.filled.get_mut() & !bits_within(&(0..len), word * WORD);
            ones(word, beyond).for_each(|slot| drop(page.take(slot)));
        }
        if is_oversized(self.pages.len() * WORD, len) {
            self.pages.truncate(len.div_ceil(WORD));
        }
    }

    pub(crate) fn for_each_mut(&mut self, mut visit: impl FnMut(&mut T)) {
        for page in &mut self.pages {
            for place in ones(0, *page.filled.get_mut()) {
                // SAFETY: the bit is set, and `&mut self` excludes every view.
                visit(unsafe { &mut *page.places.get_mut().add(place) });
            }
        }
    }

    /// Replaces every value with what `clone` makes of those of `source`.
    pub(crate) fn copy_with(&mut self, source: &Self, clone: impl Fn(&T) -> T) {
        if mem::needs_drop::<T>() {
            self.truncate(0);
        }
        self.grow(source.pages.len() * WORD);
        for (word, page) in self.pages.iter_mut().enumerate() {
            *page.filled.get_mut() = 0;
            let Some(from) = source.pages.get(word) else { continue };
            let (filled, values) = (from.filled.load(Relaxed), from.places.load(Acquire));
            if filled == 0 {
                continue;
            }
            let places = page.place(0);
            // SAFETY: it is only called for set bits of `filled`, whose values `&Self` shares. The
            // places are a whole page, which `&mut self` has to itself.
            let copy =
                |place: usize| unsafe { places.add(place).write(clone(&*values.add(place))) };
            if mem::needs_drop::<T>() {
                for place in ones(0, filled) {
                    copy(place);
                    *page.filled.get_mut() |= bit(place);
                }
                continue;
            }
            if filled == u64::MAX {
                (0..WORD).for_each(copy)
            } else {
                ones(0, filled).for_each(copy)
            }
            *page.filled.get_mut() = filled;
        }
    }

    pub(crate) fn release_empty(&mut self) {
        for page in &mut self.pages {
            if *page.filled.get_mut() == 0 {
                *page = Page::empty();
            }
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.release_empty();
        while self.pages.pop_if(|page| *page.filled.get_mut() == 0).is_some() {}
        self.pages.shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        let made = self.pages.iter().filter(|page| !page.places.load(Relaxed).is_null()).count();
        self.pages.capacity() * size_of::<Page<T>>() + made * WORD * size_of::<T>()
    }

    #[inline(always)]
    fn whole(&self) -> Window<'_, T> {
        Window { pages: &self.pages, start: 0, end: usize::MAX, focus: None }
    }

    #[inline(always)]
    pub(crate) fn as_ref(&self) -> PagesRef<'_, T> {
        PagesRef(self.whole(), PhantomData)
    }

    #[inline(always)]
    pub(crate) fn as_mut(&mut self) -> PagesMut<'_, T> {
        PagesMut(self.whole(), PhantomData)
    }
}

/// The slots `start..end` of some pages.
struct Window<'q, T> {
    pages: &'q [Page<T>],
    start: usize,
    end: usize,
    focus: Option<Focus<T>>,
}

/// One page's `filled` and `places`, as they were read once. They stay true for the window's slots,
/// since only it and what is borrowed from it can reach those, and with a focus they refuse to put
/// and take.
struct Focus<T> {
    word: usize,
    filled: u64,
    places: *mut T,
}

// SAFETY: `places` is a copy of an `AtomicPtr` in `Window::pages`, and is only used as that is.
unsafe impl<T> Send for Focus<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Focus<T> {}

impl<T> Clone for Focus<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Focus<T> {}

impl<T> Clone for Window<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Window<'_, T> {}

impl<'q, T> Window<'q, T> {
    #[inline(always)]
    fn page(self, slot: usize) -> &'q Page<T> {
        assert!(self.start <= slot && slot < self.end, "the slot is outside this view");
        assert!(self.focus.is_none(), "a view with a focus cannot put or take");
        &self.pages[slot / WORD]
    }

    #[inline(always)]
    fn read_page(self, word: usize) -> Option<Focus<T>> {
        let page = self.pages.get(word)?;
        Some(Focus { word, filled: page.filled.load(Relaxed), places: page.places.load(Acquire) })
    }

    /// From here on the window reaches only one page, and need not read it for each slot.
    #[inline(always)]
    fn focus(&mut self, word: usize) {
        self.focus = Some(self.read_page(word).expect("a member has a payload"));
    }

    /// The values of `slots`, if those are inside the window, in one page, all filled and not none.
    #[inline(always)]
    fn values(self, slots: Range<usize>) -> Option<*mut [T]> {
        let (first, len) = (slots.start % WORD, run_len(&slots));
        if slots.start < self.start
            || slots.end > self.end
            || slots.is_empty()
            || len > WORD - first
        {
            return None;
        }
        let word = slots.start / WORD;
        let page = self.focus.or_else(|| self.read_page(word))?;
        let filled = page.word == word && !page.filled >> first & low_bits(len) == 0;
        filled.then_some(ptr::slice_from_raw_parts_mut(page.places.wrapping_add(first), len))
    }
}

/// Shared access to a window: nothing writes its slots during `'q`.
pub struct PagesRef<'q, T>(Window<'q, T>, PhantomData<&'q T>);

impl<T> Clone for PagesRef<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for PagesRef<'_, T> {}

impl<'q, T> PagesRef<'q, T> {
    #[inline(always)]
    fn try_slice(self, slots: Range<usize>) -> Option<&'q [T]> {
        // SAFETY: `values` found them filled and inside the window, which is shared for `'q`.
        self.0.values(slots).map(|values| unsafe { &*values })
    }

    #[inline(always)]
    pub(crate) fn focus(&mut self, word: usize) {
        self.0.focus(word);
    }

    #[inline(always)]
    pub(crate) fn get(self, slot: usize) -> Option<&'q T> {
        self.try_slice(slot..slot + 1)?.first()
    }

    #[inline(always)]
    pub(crate) fn slice(self, slots: Range<usize>) -> &'q [T] {
        self.try_slice(slots).expect("a member has a payload")
    }
}

/// Exclusive access to a window: no other usable view or reference covers any of its slots.
pub struct PagesMut<'q, T>(Window<'q, T>, PhantomData<&'q mut T>);

impl<'q, T> PagesMut<'q, T> {
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> PagesMut<'_, T> {
        PagesMut(self.0, PhantomData)
    }

    #[inline(always)]
    pub(crate) fn focus(&mut self, word: usize) {
        self.0.focus(word);
    }

    #[inline(always)]
    pub(crate) fn share(&self) -> PagesRef<'_, T> {
        PagesRef(self.0, PhantomData)
    }

    #[inline(always)]
    pub(crate) fn split(&mut self, end: usize) -> Self {
        assert!(self.0.start <= end && end <= self.0.end, "the slot is outside this view");
        let front = Window { end, ..self.0 };
        self.0.start = end;
        Self(front, PhantomData)
    }

    #[inline(always)]
    pub(crate) fn slice_mut(&mut self, slots: Range<usize>) -> &'q mut [T] {
        let end = slots.end;
        let values = self.0.values(slots).expect("a member has a payload");
        self.0.start = end;
        // SAFETY: `values` found them filled and inside the window, which has now moved past them.
        unsafe { &mut *values }
    }

    #[inline]
    pub(crate) fn put(&mut self, slot: usize, value: T) {
        let page = self.0.page(slot);
        assert!(page.filled.load(Relaxed) & bit(slot) == 0, "the slot already has a payload");
        // SAFETY: `place` is valid for writes, and the slot is inside this exclusive window.
        unsafe { page.place(slot).write(value) };
        page.filled.fetch_or(bit(slot), Relaxed);
    }

    #[inline]
    pub(crate) fn take(&mut self, slot: usize) -> Option<T> {
        let value = self.0.values(slot..slot + 1)?;
        self.0.page(slot).filled.fetch_and(!bit(slot), Relaxed);
        // SAFETY: the place was filled and is inside this exclusive window. Its bit is clear now,
        // so the value is not read again.
        Some(unsafe { value.cast::<T>().read() })
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;
    use std::thread;

    use super::*;
    use crate::unwind::catch;

    #[test]
    fn every_value_is_dropped_once() {
        let token = Rc::new(());
        let mut pages = Pages::default();
        (0..200).step_by(3).for_each(|slot| pages.put(slot, Rc::clone(&token)));
        assert!(pages.take(3).is_some() && pages.take(3).is_none() && pages.take(999).is_none());
        pages.truncate(100);
        assert_eq!(Rc::strong_count(&token), 1 + 33);
        drop(pages);
        assert_eq!(Rc::strong_count(&token), 1);
    }

    #[test]
    fn a_copy_replaces_all_values_and_keeps_those_made_before_a_panic() {
        let token = Rc::new(());
        let (mut from, mut to) = (Pages::default(), Pages::default());
        (0..70).for_each(|slot| from.put(slot, (slot, Rc::clone(&token))));
        to.put(500, (0, Rc::clone(&token)));
        let failing = |value: &(usize, Rc<()>)| value.0.lt(&9).then(|| value.clone()).unwrap();
        assert!(catch(|| to.copy_with(&from, failing)).is_err());
        assert_eq!(Rc::strong_count(&token), 1 + 70 + 9);
        to.copy_with(&from, Clone::clone);
        assert_eq!((Rc::strong_count(&token), to.as_ref().get(69).unwrap().0), (1 + 140, 69));

        let (mut from, mut to) = (Pages::default(), Pages::default());
        (0..65).for_each(|slot| from.put(slot, slot));
        to.put(66, 0);
        to.copy_with(&from, Clone::clone);
        assert_eq!([63, 64, 66].map(|slot| to.take(slot)), [Some(63), Some(64), None]);
    }

    #[test]
    fn views_refuse_what_is_empty_given_away_or_in_another_page() {
        let mut pages = Pages::default();
        (0..100).filter(|&slot| slot != 20).for_each(|slot| pages.put(slot, slot));
        let mut view = pages.as_mut();
        assert_eq!(view.slice_mut(4..7), [4, 5, 6]);
        for slots in [6..8, 19..21, 63..65, 99..101, 30..30] {
            assert!(catch(|| view.slice_mut(slots).len()).is_err());
        }
        assert_eq!((view.share().get(6), view.share().get(7)), (None, Some(&7)));
        let mut front = view.split(20);
        assert!(catch(|| front.put(20, 0)).is_err());
        assert_eq!((front.take(21), view.take(21)), (None, Some(21)));
    }

    #[test]
    fn a_focused_view_keeps_to_its_page_and_its_values() {
        let mut pages = Pages::default();
        [1, 2, 65].into_iter().for_each(|slot| pages.put(slot, slot));
        let mut view = pages.as_mut();
        view.focus(0);
        assert_eq!([0, 1, 65].map(|slot| view.share().get(slot).copied()), [None, Some(1), None]);
        assert!(catch(|| view.reborrow().take(1)).is_err() && catch(|| view.put(0, 0)).is_err());
        assert_eq!(view.slice_mut(1..3), [1, 2]);
    }

    #[test]
    fn two_threads_fill_one_page() {
        let mut pages = Pages::default();
        pages.grow(WORD);
        let mut back = pages.as_mut();
        let mut front = back.split(32);
        thread::scope(|scope| {
            scope.spawn(|| (0..32).for_each(|slot| front.put(slot, Box::new(slot))));
            scope.spawn(|| (32..64).for_each(|slot| back.put(slot, Box::new(slot))));
        });
        assert!(pages.as_ref().slice(0..64).iter().map(|value| **value).eq(0..64));
    }

    #[test]
    fn empty_pages_are_given_back() {
        let mut pages = Pages::default();
        pages.put(1000, 1_u64);
        pages.take(1000);
        assert!(pages.bytes() >= WORD * 8);
        pages.shrink_to_fit();
        assert_eq!(pages.bytes(), 0);
    }
}

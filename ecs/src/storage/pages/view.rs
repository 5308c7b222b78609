//! Borrowing some slots of [`Pages`](super::Pages). No view moves a value.

use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::ptr::NonNull;

use super::block::Block;
use super::places::{Common, Stretch};
use crate::storage::bits::{BLOCK, WORD, bit};

const OUTSIDE: &str = "the slot is outside this view";
const SHARED: &str = "views that share a word put and take on one thread";
const MISSING: &str = "a member has a payload";

/// The slots `start..end` of some blocks.
pub(super) struct Window<'q, T> {
    blocks: &'q [Block<T>],
    common: &'q Common<T>,
    start: usize,
    end: usize,
    /// The stretch stays true for the window's slots: only the window and views borrowed from it can
    /// reach those slots, and a view with a focus refuses to put and take.
    focus: Option<Stretch<T>>,
    /// The only thread that may put and take, once the window shares a word with another.
    thread: Option<Thread>,
}

/// Tells the threads that are alive apart, faster than a `ThreadId` does.
#[derive(Clone, Copy, PartialEq)]
struct Thread(NonZeroUsize);

impl Thread {
    #[inline(always)]
    fn current() -> Self {
        thread_local!(static OWN: u8 = const { 0 });
        Self(OWN.with(|own| NonNull::from_ref(own).addr()))
    }
}

impl<T> Clone for Window<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Window<'_, T> {}

impl<'q, T> Window<'q, T> {
    #[inline(always)]
    pub(super) fn new(blocks: &'q [Block<T>], common: &'q Common<T>) -> Self {
        Self { blocks, common, start: 0, end: usize::MAX, focus: None, thread: None }
    }

    #[inline(always)]
    pub(super) fn within(self, Range { start, end }: Range<usize>) -> Self {
        let thread = (!(start | end).is_multiple_of(WORD)).then(Thread::current);
        Self { start, end, thread, ..self }
    }

    #[inline(always)]
    fn covers(self, slots: &Range<usize>) -> bool {
        self.start <= slots.start && slots.end <= self.end
    }

    /// From here on the window reaches only the rest of a word, and need not look the word up for
    /// each slot.
    #[inline(always)]
    fn focus(&mut self, first: usize) {
        let (word, block) = (first / WORD, self.blocks.get(first / BLOCK).expect(MISSING));
        let rest = first..word * WORD + WORD;
        assert!(self.covers(&rest), "{OUTSIDE}");
        (self.start, self.end) = (rest.start, rest.end);
        self.focus = Some(block.stretch(word, block.filled(word)));
    }

    /// The values of `slots`, if the slots are inside the window, all filled, and adjacent in one word.
    #[inline(always)]
    fn values(self, slots: Range<usize>) -> Option<*mut [T]> {
        let first = slots.start;
        let stretch = match self.focus {
            Some(stretch) => stretch,
            None => self.blocks.get(first / BLOCK)?.stretch(first / WORD, bit(first)),
        };
        if self.covers(&slots) { stretch.values(slots) } else { None }
    }

    /// All values of some words of one block, if the words are inside the window and packed.
    #[inline(always)]
    fn packed(self, words: Range<usize>) -> Option<*mut [T]> {
        let (block, first) = (self.blocks.get(words.start / WORD)?, words.start % WORD);
        let is_inside = (1..=WORD - first).contains(&words.len())
            && self.covers(&(words.start * WORD..words.end * WORD));
        if is_inside { block.packed(first..first + words.len()) } else { None }
    }

    /// The block of a slot that is about to gain or lose its value.
    #[inline(always)]
    fn edit(self, slot: usize) -> &'q Block<T> {
        assert!(self.start <= slot && slot < self.end, "{OUTSIDE}");
        assert!(self.focus.is_none(), "a view with a focus cannot put or take");
        assert!(self.thread.is_none_or(|it| it == Thread::current()), "{SHARED}");
        &self.blocks[slot / BLOCK]
    }
}

/// Shared access to a window: nothing writes its slots during `'q`.
pub struct PagesRef<'q, T>(pub(super) Window<'q, T>, pub(super) PhantomData<&'q T>);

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
    pub(crate) fn focus(&mut self, first: usize) {
        self.0.focus(first);
    }

    #[inline(always)]
    pub(crate) fn get(self, slot: usize) -> Option<&'q T> {
        self.try_slice(slot..slot + 1)?.first()
    }

    #[inline(always)]
    pub(crate) fn slice(self, slots: Range<usize>) -> &'q [T] {
        self.try_slice(slots).expect(MISSING)
    }

    /// All values of some words of one block, if they lie side by side.
    #[inline(always)]
    pub(crate) fn packed(self, words: Range<usize>) -> Option<&'q [T]> {
        // SAFETY: `packed` found them filled and inside the window, which is shared for `'q`.
        self.0.packed(words).map(|values| unsafe { &*values })
    }
}

/// Exclusive access to a window: no other usable view or reference covers any of its slots.
pub struct PagesMut<'q, T>(pub(super) Window<'q, T>, pub(super) PhantomData<&'q mut T>);

impl<'q, T> PagesMut<'q, T> {
    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> PagesMut<'_, T> {
        PagesMut(self.0, PhantomData)
    }

    #[inline(always)]
    pub(crate) fn focus(&mut self, first: usize) {
        self.0.focus(first);
    }

    #[inline(always)]
    pub(crate) fn share(&self) -> PagesRef<'_, T> {
        PagesRef(self.0, PhantomData)
    }

    #[inline(always)]
    pub(crate) fn into_shared(self) -> PagesRef<'q, T> {
        PagesRef(self.0, PhantomData)
    }

    #[inline(always)]
    pub(crate) fn split(&mut self, end: usize) -> Self {
        assert!(self.0.start <= end && end <= self.0.end, "{OUTSIDE}");
        if !end.is_multiple_of(WORD) {
            self.0.thread = self.0.thread.or(Some(Thread::current()));
        }
        let front = Window { end, ..self.0 };
        self.0.start = end;
        Self(front, PhantomData)
    }

    #[inline(always)]
    pub(crate) fn slice_mut(&mut self, slots: Range<usize>) -> &'q mut [T] {
        let end = slots.end;
        let values = self.0.values(slots).expect(MISSING);
        self.0.start = end;
        // SAFETY: `values` found them filled and inside the window, which has now moved past them.
        unsafe { &mut *values }
    }

    /// Like [`PagesRef::packed`], for writing.
    #[inline(always)]
    pub(crate) fn packed_mut(&mut self, words: Range<usize>) -> Option<&'q mut [T]> {
        let end = words.end;
        let values = self.0.packed(words)?;
        self.0.start = end * WORD;
        // SAFETY: `packed` found them filled and inside the window, which has now moved past them.
        Some(unsafe { &mut *values })
    }

    #[inline(always)]
    pub(crate) fn put(&mut self, slot: usize, value: T) {
        // SAFETY: `edit` checks that the slot is inside this exclusive window, and that its word
        // is this thread's.
        unsafe { self.0.edit(slot).put_shared(slot, value, self.0.common) }
    }

    #[inline(always)]
    pub(crate) fn take(&mut self, slot: usize) -> Option<T> {
        if slot / BLOCK >= self.0.blocks.len() || !self.0.covers(&(slot..slot + 1)) {
            return None;
        }
        // SAFETY: as in `put`.
        unsafe { self.0.edit(slot).take_shared(slot, self.0.common) }
    }
}

//! The loops of a build with debug assertions, written so that there is little to compile.
//!
//! They have one vector width, buffer no flags, and serve all archetypes of a query with one copy.

use std::ops::Range;

use super::{Gait, Select, Source, Term};
use crate::Archetype;
use crate::storage::FlagBuffers;
use crate::storage::bits::{Ones, WORD, bits_within, ones, words_of};
use crate::table::Rows;

/// Stands in for a vector width.
pub trait Width: Copy {}

impl Width for () {}

#[cfg(debug_assertions)]
#[inline]
pub(crate) fn enter(kernel: impl super::Kernel) {
    kernel.run(());
}

#[inline]
pub(super) fn for_each_in<'w, 'q, A: Archetype, T: Term>(
    (_, gait): (impl Width, &Gait),
    view: (&'w Rows, T::View<'w, 'q>),
    slots: Range<usize>,
    f: impl FnMut(T::Item<'w, 'q>),
) {
    for_each::<Select<A, T>>(gait, view, slots, f);
}

#[inline]
pub(super) fn fold_all<'w, S: Source, B>(
    _: &Gait,
    view: &mut S::View<'w, '_>,
    init: B,
    f: impl FnMut(B, S::Item<'w, '_>) -> B,
) -> B {
    let end = S::end(view);
    fold::<S, B>(S::reborrow(view), 0..end, init, f)
}

#[inline]
pub(super) fn for_all<'w, S: Source>(
    gait: &Gait,
    view: &mut S::View<'w, '_>,
    f: impl FnMut(S::Item<'w, '_>),
) {
    let end = S::end(view);
    for_each::<S>(gait, S::reborrow(view), 0..end, f);
}

#[inline]
pub(super) fn for_each<'w, 'q, S: Source>(
    _: &Gait,
    view: S::View<'w, 'q>,
    slots: Range<usize>,
    f: impl FnMut(S::Item<'w, 'q>),
) {
    for_each_shared::<S>(view, slots, f);
}

#[inline]
pub(super) fn for_each_shared<'w, 'q, S: Source>(
    view: S::View<'w, 'q>,
    slots: Range<usize>,
    mut f: impl FnMut(S::Item<'w, 'q>),
) {
    fold::<S, ()>(view, slots, (), |(), item| f(item));
}

#[inline]
pub(super) fn fold<'w, 'q, S: Source, B>(
    mut view: S::View<'w, 'q>,
    slots: Range<usize>,
    mut folded: B,
    mut f: impl FnMut(B, S::Item<'w, 'q>) -> B,
) -> B {
    let mut words = Words::new(slots);
    while let Some(block) = words.next_block() {
        words.keep(S::summary(&view, block));
        if const { S::SHAPE.packs }
            && words.current.mask != 0
            && let Some(len) = S::packed_len(&view, words.within(block))
        {
            if len > 0 {
                let mut run = S::packed_run(&mut view, words.within(block), len);
                for _ in 0..len {
                    folded = f(folded, S::pop(&mut run));
                }
            }
            continue;
        }
        while let Some(word) = words.next_word() {
            let [mask] = S::words(&view, word);
            if mask == u64::MAX {
                let mut run = S::run(&mut view, slots_of(word), &mut FlagBuffers::default());
                let mut left = WORD;
                while left > 0 {
                    folded = f(folded, S::pop(&mut run));
                    left -= 1;
                }
            } else {
                for slot in ones(word, mask) {
                    folded = f(folded, S::item(&mut view, slot));
                }
            }
        }
    }
    folded
}

#[inline]
pub(super) fn fold_after_run<'w, 'q, S: Source, B>(
    (mut run, len): (S::Run<'w, 'q>, usize),
    view: S::View<'w, 'q>,
    slots: Range<usize>,
    mut folded: B,
    mut f: impl FnMut(B, S::Item<'w, 'q>) -> B,
) -> B {
    for _ in 0..len {
        folded = f(folded, S::pop(&mut run));
    }
    fold::<S, B>(view, slots, folded, f)
}

#[inline]
fn slots_of(word: usize) -> Range<usize> {
    word * WORD..(word + 1) * WORD
}

/// The words that hold some slots, block by block. It is not generic, so it is compiled once.
struct Words {
    wanted: Range<usize>,
    blocks: Range<usize>,
    /// The words left in the current block.
    current: Ones,
}

impl Words {
    fn new(slots: Range<usize>) -> Self {
        let wanted = words_of(slots);
        Self { blocks: words_of(wanted.clone()), wanted, current: Ones::default() }
    }

    fn next_block(&mut self) -> Option<usize> {
        let block = self.blocks.next()?;
        self.current = ones(block, bits_within(&self.wanted, block * WORD));
        Some(block)
    }

    fn within(&self, block: usize) -> Range<usize> {
        self.wanted.start.max(block * WORD)..self.wanted.end.min((block + 1) * WORD)
    }

    #[inline]
    fn keep(&mut self, summary: u64) {
        self.current.mask &= summary;
    }

    #[inline]
    fn next_word(&mut self) -> Option<usize> {
        self.current.next()
    }
}

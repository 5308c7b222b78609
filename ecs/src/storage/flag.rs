//! One row's bit of a slot set, for a loop to change.

use std::marker::PhantomData;
use std::mem;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64};

use crate::storage::bits::{SlotSet, WORD, bit, run_len};

enum Cell<'q> {
    Bit(&'q SlotSet, usize),
    Byte(&'q mut u8),
}

/// Not `Send`: the flags of one word must be written from one thread.
pub struct Flag<'q>(Cell<'q>, PhantomData<*const ()>);

impl<'q> Flag<'q> {
    #[inline(always)]
    pub(crate) fn new(set: &'q SlotSet, slot: usize) -> Self {
        Self(Cell::Bit(set, slot), PhantomData)
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> bool {
        match &self.0 {
            Cell::Bit(set, slot) => set.contains(*slot),
            Cell::Byte(byte) => **byte != 0,
        }
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn set(&mut self, on: bool) {
        match &mut self.0 {
            Cell::Bit(set, slot) => {
                let others = set.word(*slot / WORD) & !bit(*slot);
                set.store_word(*slot / WORD, others | u64::from(on) << (*slot % WORD));
            }
            Cell::Byte(byte) => **byte = u8::from(on),
        }
    }
}

/// One word of a set with a byte per bit. A loop that writes bytes can be vectorised; one that
/// writes bits cannot.
pub(crate) type FlagBytes = [u8; WORD];

#[inline(always)]
pub(crate) fn to_bytes<V: Simd>(simd: V, word: u64, bytes: &mut FlagBytes) {
    let (one, zero) = (u8x64::splat(simd, 1), u8x64::splat(simd, 0));
    mask8x64::from_bitmask(simd, word).select(one, zero).store_slice(bytes);
}

#[inline(always)]
pub(crate) fn from_bytes<V: Simd>(simd: V, bytes: &FlagBytes) -> u64 {
    !u8x64::from_slice(simd, bytes).simd_eq(u8x64::splat(simd, 0)).to_bitmask()
}

/// Bytes for each set that a query writes, in the order of its terms, or none at all.
#[derive(Default)]
pub struct FlagBuffers<'q> {
    bytes: &'q mut [u8],
    /// The bytes for a set: a word's, a single row's, or none.
    each: usize,
}

impl<'q> FlagBuffers<'q> {
    #[inline(always)]
    pub(crate) fn new<const N: usize>(buffers: &'q mut [[u8; N]]) -> Self {
        Self { bytes: buffers.as_flattened_mut(), each: N }
    }
}

/// The flags of consecutive slots.
pub struct FlagRun<'q> {
    set: &'q SlotSet,
    next: usize,
    /// Not an `Option`, whose null check would keep a loop from being vectorised in full.
    bytes: &'q mut [u8],
    buffered: bool,
}

impl<'q> FlagRun<'q> {
    /// Takes the first buffer, if there is one. `slots` must then be among the buffer's slots.
    #[inline(always)]
    pub(crate) fn new(
        set: &'q SlotSet,
        slots: Range<usize>,
        buffers: &mut FlagBuffers<'q>,
    ) -> Self {
        let buffered = buffers.each > 0;
        let bytes = match buffers.bytes.split_off_mut(..buffers.each) {
            Some(bytes) if buffered => &mut bytes[slots.start % buffers.each..][..run_len(&slots)],
            _ => &mut [],
        };
        Self { set, next: slots.start, bytes, buffered }
    }

    /// The flag of any slot, in the first of some buffers for single rows if there is one.
    #[inline(always)]
    pub(crate) fn row<'s>(&'s self, nth: usize, buffers: &mut FlagBuffers<'s>) -> Flag<'s> {
        match buffers.bytes.split_off_first_mut() {
            Some(byte) => Flag(Cell::Byte(byte), PhantomData),
            None => Flag::new(self.set, self.next + nth),
        }
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn pop(&mut self) -> Flag<'q> {
        self.next += 1;
        if self.buffered {
            Flag(Cell::Byte(pop_mut(&mut self.bytes)), PhantomData)
        } else {
            Flag::new(self.set, self.next - 1)
        }
    }
}

#[inline(always)]
pub(crate) fn pop_mut<'q, T>(values: &mut &'q mut [T]) -> &'q mut T {
    let [first, rest @ ..] = mem::take(values) else { unreachable!("the run has ended") };
    *values = rest;
    first
}

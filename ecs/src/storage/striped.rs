//! Lending a column to several borrowers at once: to systems that take turns on its rows, tile by tile and on
//! any thread, or to an agent and to what shows it the others.
//!
//! Soundness rests on this file and `Pages::window`. A [`Stretch`] is the sole right to some rows of all
//! the columns of one [`Rota`], and a [`Turn`] borrows it. A turn claims the stripes of one [`Share`], each
//! once, and a share has at most one stripe of a column.
//!
//! A [`Deal`] is such a right too, but gives a turn to all shares of one [`Side`] at once. So the shares of
//! a side have either one stripe of a column, or only stripes that read.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::bits::{WORD, run_len};
use super::dense::DenseMut;
use super::{Dense, Paged, Pages, Storage, aliased};
use crate::names::access::Side;

const OUT_OF_TURN: &str = "a stripe was claimed out of turn";
/// The tickets that a rota has to itself.
const TICKETS: u64 = 1 << 16;

/// Marks the ticket of a stripe that only reads.
const READS: u64 = 1 << 63;

/// The borrowers of some columns.
pub struct Rota {
    /// The share that is being lent.
    share: Share,
    /// No other stripe or share, of any rota, has this number.
    next_ticket: u64,
}

/// The stripes that one borrower has of one table. Their tickets follow the share's own.
#[derive(Clone, Copy)]
pub struct Share {
    /// The rota's first ticket.
    rota: u64,
    ticket: u64,
    /// The table's rows are numbered from here on, so that a run can visit several tables. With a side,
    /// it is the number of the table.
    offset: usize,
    len: usize,
    side: Option<Side>,
}

impl Share {
    /// Only for a share with a side.
    #[inline(always)]
    pub(crate) fn table(&self) -> usize {
        self.offset
    }
}

impl Rota {
    pub(crate) fn new() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        // No ticket has the bit `READS`.
        let rota = COUNT.fetch_add(1, Relaxed).strict_mul(2 * TICKETS) / 2;
        let share = Share { rota, ticket: rota, offset: 0, len: 0, side: None };
        Self { share, next_ticket: rota + 1 }
    }

    #[inline]
    fn take_ticket(&mut self) -> u64 {
        assert!(self.next_ticket - self.share.rota < TICKETS - 1, "a run has too many columns");
        self.next_ticket += 1;
        self.next_ticket - 1
    }

    /// Numbers the rows from zero again, for another borrower.
    #[inline]
    pub(crate) fn next_borrower(&mut self) {
        self.share = Share { ticket: self.take_ticket(), offset: 0, len: 0, ..self.share };
    }

    /// Starts the borrower's share of its next table, whose rows start a word of their own.
    #[inline]
    pub(crate) fn next_table(&mut self, len: usize) -> Share {
        let offset = self.end().next_multiple_of(WORD);
        self.share = Share { ticket: self.take_ticket(), offset, len, ..self.share };
        self.share
    }

    /// Starts a share of a table in a system of turns.
    #[inline]
    pub(crate) fn next_side(&mut self, side: Side, table: usize, len: usize) -> Share {
        let (ticket, side) = (self.take_ticket(), Some(side));
        self.share = Share { ticket, offset: table, len, side, ..self.share };
        self.share
    }

    /// The rights to the rows before one row, to that row, and to the rows after it. Rows are ordered by
    /// table, and then by slot.
    #[inline(always)]
    pub(crate) fn around(&mut self, table: usize, slot: usize) -> [Deal<'_>; 3] {
        let (own, next) = ((table, slot), (table, slot.saturating_add(1)));
        [
            self.deal(Side::Rest, (0, 0)..own),
            self.deal(Side::Own, own..next),
            self.deal(Side::Rest, next..END),
        ]
    }

    /// The right to all rows, for one side.
    #[inline(always)]
    pub(crate) fn whole(&mut self, side: Side) -> Deal<'_> {
        self.deal(side, (0, 0)..END)
    }

    /// The caller borrows the rota for `'t`.
    #[inline(always)]
    fn deal<'t>(&self, side: Side, rows: Range<(usize, usize)>) -> Deal<'t> {
        let rota = self.share.rota;
        Deal { rota, dealt: rota, side, rows, whole: PhantomData }
    }

    #[inline]
    fn end(&self) -> usize {
        self.share.offset.strict_add(self.share.len)
    }

    /// The right to all rows of the last borrower.
    #[inline]
    pub(crate) fn all_rows(&mut self) -> Stretch<'_> {
        Stretch { rota: self.share.rota, start: 0, len: self.end(), whole: PhantomData }
    }
}

/// The sole right to some rows.
pub struct Stretch<'r> {
    rota: u64,
    start: usize,
    len: usize,
    whole: PhantomData<&'r mut Rota>,
}

impl Stretch<'_> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn start(&self) -> usize {
        self.start
    }

    #[inline]
    pub(crate) fn reborrow(&mut self) -> Stretch<'_> {
        Stretch { ..*self }
    }

    /// Splits off the first `len` rows, or all that are left. No two stretches share a word.
    #[inline]
    pub(crate) fn take(&mut self, len: usize) -> Self {
        assert!(len.is_multiple_of(WORD) || len >= self.len, "a stretch has whole words");
        let front = Self { len: len.min(self.len), ..*self };
        (self.start, self.len) = (self.start + front.len, self.len - front.len);
        front
    }

    /// A turn on those of the rows that are in the share's table, if there are any.
    #[inline(always)]
    pub(crate) fn turn(&mut self, share: &Share) -> Option<Turn<'_>> {
        assert!(self.rota == share.rota, "{OUT_OF_TURN}");
        let first = self.start.saturating_sub(share.offset);
        let in_stretch = (self.start + self.len).saturating_sub(share.offset + first);
        let len = in_stretch.min(share.len.saturating_sub(first));
        (len > 0).then_some(Turn { first, len, ticket: share.ticket, stretch: PhantomData })
    }
}

/// A table and a slot past all rows.
const END: (usize, usize) = (usize::MAX, 0);

/// The sole right to some rows, for all shares of one side. It stays on its thread, since two deals can
/// share a word.
pub struct Deal<'t> {
    rota: u64,
    /// The ticket of the share that had its turn last.
    dealt: u64,
    side: Side,
    rows: Range<(usize, usize)>,
    whole: PhantomData<(&'t mut Rota, *const ())>,
}

impl<'t> Deal<'t> {
    /// A turn on those of the rows that are in the share's table. Shares come in the order of their lending.
    #[inline(always)]
    pub(crate) fn turn(&mut self, share: &Share) -> Turn<'t> {
        let is_ours = (share.rota, share.side) == (self.rota, Some(self.side));
        assert!(is_ours && share.ticket > self.dealt, "{OUT_OF_TURN}");
        self.dealt = share.ticket;
        let slot = |(table, slot): (usize, usize)| match table.cmp(&share.offset) {
            Ordering::Less => 0,
            Ordering::Equal if slot <= share.len => slot,
            Ordering::Equal => panic!("{OUT_OF_TURN}"),
            Ordering::Greater => share.len,
        };
        let (first, end) = (slot(self.rows.start), slot(self.rows.end));
        Turn { first, len: end - first, ticket: share.ticket, stretch: PhantomData }
    }
}

/// One share's turn on a stretch or a deal.
pub struct Turn<'t> {
    first: usize,
    len: usize,
    /// That of the stripe that was claimed last, or of the share.
    ticket: u64,
    stretch: PhantomData<&'t mut ()>,
}

impl Turn<'_> {
    #[inline(always)]
    pub(crate) fn slots(&self) -> Range<usize> {
        self.first..self.first + self.len
    }
}

/// A storage whose values can be reached through several handles.
pub trait Stripes: Sized + 'static {
    type Raw<'w, T: 'static>: Copy;

    /// The handle, and the number of slots that it reaches. A payload can then be put into the first `room`.
    fn raw<T>(cells: &mut Self::Cells<T>, room: usize) -> (Self::Raw<'_, T>, usize)
    where
        Self: Storage;

    /// # Safety
    /// The handle reaches `slots`. During `'t` nothing else uses them, and no other thread their words.
    unsafe fn window<'t, 'w: 't, T>(raw: Self::Raw<'w, T>, slots: Range<usize>) -> Self::Mut<'t, T>
    where
        Self: Storage;

    /// Where the value of a slot lies, if that takes no look-up.
    #[inline(always)]
    fn address<T: 'static>(_raw: Self::Raw<'_, T>, _slot: usize) -> Option<usize> {
        None
    }

    /// A window for reading, and the slot that it numbers zero.
    ///
    /// # Safety
    /// As for `window`, but others may read the slots too.
    unsafe fn shared_window<'t, 'w: 't, T>(
        raw: Self::Raw<'w, T>,
        slots: Range<usize>,
    ) -> (Self::Ref<'t, T>, usize)
    where
        Self: Storage;
}

impl Stripes for Dense {
    type Raw<'w, T: 'static> = NonNull<T>;

    #[inline(always)]
    fn raw<T: 'static>(cells: &mut Vec<T>, _: usize) -> (NonNull<T>, usize) {
        let values = NonNull::from_mut(cells.as_mut_slice());
        (values.cast(), values.len())
    }

    #[inline(always)]
    fn address<T: 'static>(first: NonNull<T>, slot: usize) -> Option<usize> {
        Some(first.as_ptr().wrapping_add(slot).addr())
    }

    #[inline(always)]
    unsafe fn window<'t, 'w: 't, T: 'static>(
        first: Self::Raw<'w, T>,
        slots: Range<usize>,
    ) -> <Self as Storage>::Mut<'t, T> {
        let len = run_len(&slots);
        // SAFETY: the caller has these slots of the slice to itself.
        let rest = unsafe { NonNull::slice_from_raw_parts(first.add(slots.start), len).as_mut() };
        DenseMut { rest, base: slots.start }
    }

    #[inline(always)]
    unsafe fn shared_window<'t, 'w: 't, T: 'static>(
        first: Self::Raw<'w, T>,
        slots: Range<usize>,
    ) -> (&'t [T], usize) {
        let len = run_len(&slots);
        // SAFETY: nothing writes these slots of the slice.
        let values = unsafe { NonNull::slice_from_raw_parts(first.add(slots.start), len).as_ref() };
        (values, slots.start)
    }
}

impl Stripes for Paged {
    type Raw<'w, T: 'static> = &'w Pages<T>;

    #[inline(always)]
    fn raw<T: 'static>(cells: &mut Pages<T>, room: usize) -> (&Pages<T>, usize) {
        cells.grow(room);
        (cells, usize::MAX)
    }

    #[inline(always)]
    unsafe fn window<'t, 'w: 't, T: 'static>(
        pages: Self::Raw<'w, T>,
        slots: Range<usize>,
    ) -> <Self as Storage>::Mut<'t, T> {
        // SAFETY: the caller has these slots to itself, and their words on this thread.
        unsafe { pages.window(slots) }
    }

    #[inline(always)]
    unsafe fn shared_window<'t, 'w: 't, T: 'static>(
        pages: Self::Raw<'w, T>,
        slots: Range<usize>,
    ) -> (<Self as Storage>::Ref<'t, T>, usize) {
        // SAFETY: nothing writes these slots, and the window has touched none before it is shared.
        (unsafe { pages.window(slots) }.into_shared(), 0)
    }
}

/// A column that has been given over to a rota.
pub(crate) struct Striped<'w, S: Storage, T: 'static> {
    raw: S::Raw<'w, T>,
    len: usize,
    /// The share that had the latest stripe, or a share before the first that had one.
    latest: Share,
    /// By side: whether it has a stripe, and if so whether that writes.
    sides: [Option<bool>; 4],
    values: PhantomData<&'w mut T>,
}

/// One share's handle to a striped column.
pub struct Stripe<'w, S: Storage, T: 'static> {
    raw: S::Raw<'w, T>,
    ticket: u64,
    values: PhantomData<&'w mut T>,
}

// SAFETY: a row is reached only through its stretch, so by one thread at a time, as in a mutex.
unsafe impl<S: Storage, T: Send> Sync for Stripe<'_, S, T> {}

// SAFETY: a stripe stands for a `&mut` to its values.
unsafe impl<S: Storage, T: Send> Send for Stripe<'_, S, T> {}

impl<'w, S: Storage, T> Striped<'w, S, T> {
    #[inline]
    pub(crate) fn new(cells: &'w mut S::Cells<T>, rota: &Rota) -> Self {
        // A later side may add payloads, and can no longer make room for them.
        let (raw, len) = S::raw(cells, rota.share.side.map_or(0, |_| rota.share.len));
        let latest = Share { ticket: rota.share.rota, ..rota.share };
        Self { raw, len, latest, sides: [None; 4], values: PhantomData }
    }

    /// Adds the column to the rota's current share, which must not have it yet.
    #[inline]
    pub(crate) fn lend(&mut self, rota: &mut Rota, writes: bool) -> Stripe<'w, S, T> {
        let (latest, share) = (self.latest, rota.share);
        let is_alike = (latest.rota, latest.offset) == (share.rota, share.offset);
        let earlier = share.side.and_then(|side| self.sides[side as usize].replace(writes));
        let is_taken = earlier.is_some_and(|wrote| wrote || writes);
        if !is_alike || is_taken || share.ticket <= latest.ticket || share.len > self.len {
            aliased();
        }
        self.latest = share;
        let ticket = rota.take_ticket() | if writes { 0 } else { READS };
        Stripe { raw: self.raw, ticket, values: PhantomData }
    }
}

impl<S: Storage, T> Stripe<'_, S, T> {
    /// Borrows the turn's rows. A turn claims its share's stripes in the order in which they were lent.
    #[inline(always)]
    pub(crate) fn claim<'t>(&'t self, turn: &mut Turn<'t>) -> S::Mut<'t, T> {
        turn.ticket += 1;
        assert!(self.ticket == turn.ticket, "{OUT_OF_TURN}");
        // SAFETY: by its ticket the stripe writes, is of the turn's share, and has not been claimed in this
        // turn. So the column reaches the slots. All its shares have one offset, so other stretches have
        // other words, and other deals other slots on this thread. This one is borrowed for `'t`, and a deal
        // has no other stripe of the column.
        unsafe { S::window(self.raw, turn.slots()) }
    }

    /// `claim`, for a stripe that reads. It also returns the slot that the view numbers zero.
    #[inline(always)]
    pub(crate) fn claim_shared<'t>(&'t self, turn: &mut Turn<'t>) -> (S::Ref<'t, T>, usize) {
        turn.ticket += 1;
        assert!(self.ticket == turn.ticket | READS, "{OUT_OF_TURN}");
        // SAFETY: as in `claim`, but a deal's other stripes of the column read too.
        unsafe { S::shared_window(self.raw, turn.slots()) }
    }

    /// Where the value of a slot lies, for prefetching.
    #[inline(always)]
    pub(crate) fn address(&self, slot: usize) -> Option<usize> {
        S::address(self.raw, slot)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::unwind::catch;

    fn two_stripes<'w>(
        cells: &'w mut Vec<u32>,
        rota: &mut Rota,
    ) -> [(Share, Stripe<'w, Dense, u32>); 2] {
        let len = cells.len();
        let mut striped = Striped::new(cells, rota);
        [(); 2].map(|()| {
            rota.next_borrower();
            (rota.next_table(len), striped.lend(rota, true))
        })
    }

    #[test]
    fn borrowers_take_turns_on_each_stretch() {
        let (mut cells, mut rota) = (Vec::from_iter(1..=67), Rota::new());
        let stripes = &two_stripes(&mut cells, &mut rota);
        let mut back = rota.all_rows();
        assert!(catch(|| back.reborrow().take(2).len()).is_err());
        let front = back.take(WORD);
        std::thread::scope(|scope| {
            for (mut stretch, factor) in [(front, 2), (back, 10)] {
                scope.spawn(move || {
                    for (share, stripe) in stripes {
                        let rows = stripe.claim(&mut stretch.turn(share).unwrap()).rest;
                        rows.iter_mut().for_each(|it| *it *= factor);
                    }
                });
            }
        });
        assert_eq!(cells[..WORD], Vec::from_iter((4..=256).step_by(4)));
        assert_eq!(cells[WORD..], [6500, 6600, 6700]);
    }

    #[test]
    fn no_row_is_handed_out_twice() {
        let (mut cells, mut rota) = (vec![0; 4], Rota::new());
        let [(share, first), (_, second)] = two_stripes(&mut cells, &mut rota);
        let mut stretch = rota.all_rows();
        for again in [&first, &second] {
            let mut turn = stretch.turn(&share).unwrap();
            first.claim(&mut turn);
            assert!(catch(|| again.claim(&mut turn)).is_err());
        }
        assert!(catch(|| _ = Rota::new().all_rows().turn(&share)).is_err());

        let mut striped = Striped::<Dense, _>::new(&mut cells, &rota);
        striped.lend(&mut rota, true);
        assert!(catch(|| striped.lend(&mut rota, true)).is_err());
        rota.next_borrower();
        rota.next_table(5);
        assert!(catch(|| striped.lend(&mut rota, true)).is_err());
    }

    #[test]
    fn a_side_has_one_writer_or_only_readers_and_never_the_rows_of_another() {
        let (mut cells, mut rota) = (vec![1, 2, 3, 4], Rota::new());
        let own = rota.next_side(Side::Own, 7, 4);
        let mut striped = Striped::<Dense, _>::new(&mut cells, &rota);
        let writer = striped.lend(&mut rota, true);
        let readers =
            [(); 2].map(|()| (rota.next_side(Side::Rest, 7, 4), striped.lend(&mut rota, false)));
        rota.next_side(Side::Rest, 7, 4);
        assert!(catch(|| striped.lend(&mut rota, true)).is_err());

        let [mut before, mut row, mut after] = rota.around(7, 1);
        assert!(catch(|| before.turn(&own)).is_err());
        assert_eq!(writer.claim(&mut row.turn(&own)).rest, [2]);
        assert!(catch(|| row.turn(&own)).is_err());
        for (share, reader) in &readers {
            assert_eq!(reader.claim_shared(&mut after.turn(share)), (&[3, 4][..], 2));
        }
        assert_eq!(readers[0].1.claim_shared(&mut before.turn(&readers[0].0)), (&[1][..], 0));
        assert!(catch(|| readers[1].1.claim(&mut before.turn(&readers[1].0))).is_err());
    }
}

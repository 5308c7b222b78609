//! Lending a column to several systems that take turns on its rows, tile by tile and on any thread.
//!
//! Soundness rests on this file and `Pages::window`. A [`Stretch`] is the sole right to some rows of all
//! the columns of one [`Rota`], and a [`Turn`] borrows it. A turn claims the stripes of one [`Share`], each
//! once, and a share has at most one stripe of a column.

use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::bits::{WORD, run_len};
use super::dense::DenseMut;
use super::{Dense, Paged, Pages, Storage, aliased};

const OUT_OF_TURN: &str = "a stripe was claimed out of turn";
/// The tickets that a rota has to itself.
const TICKETS: u64 = 1 << 16;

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
    /// The table's rows are numbered from here on, so that a run can visit several tables.
    offset: usize,
    len: usize,
}

impl Rota {
    pub(crate) fn new() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let rota = COUNT.fetch_add(1, Relaxed).strict_mul(TICKETS);
        let share = Share { rota, ticket: rota, offset: 0, len: 0 };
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

/// One share's turn on a stretch.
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

    /// The handle, and the number of slots that it reaches.
    fn raw<T>(cells: &mut Self::Cells<T>) -> (Self::Raw<'_, T>, usize)
    where
        Self: Storage;

    /// # Safety
    /// The handle reaches `slots`, and nothing else uses their words during `'t`.
    unsafe fn window<'t, 'w: 't, T>(raw: Self::Raw<'w, T>, slots: Range<usize>) -> Self::Mut<'t, T>
    where
        Self: Storage;

    /// The same values for reading, and the slot that is then numbered zero.
    fn freeze<'t, T>(window: Self::Mut<'t, T>) -> (Self::Ref<'t, T>, usize)
    where
        Self: Storage;
}

impl Stripes for Dense {
    type Raw<'w, T: 'static> = NonNull<T>;

    #[inline(always)]
    fn raw<T: 'static>(cells: &mut Vec<T>) -> (NonNull<T>, usize) {
        let values = NonNull::from_mut(cells.as_mut_slice());
        (values.cast(), values.len())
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
    fn freeze<'t, T: 'static>(window: <Self as Storage>::Mut<'t, T>) -> (&'t [T], usize) {
        (window.rest, window.base)
    }
}

impl Stripes for Paged {
    type Raw<'w, T: 'static> = &'w Pages<T>;

    #[inline(always)]
    fn raw<T: 'static>(cells: &mut Pages<T>) -> (&Pages<T>, usize) {
        (cells, usize::MAX)
    }

    #[inline(always)]
    unsafe fn window<'t, 'w: 't, T: 'static>(
        pages: Self::Raw<'w, T>,
        slots: Range<usize>,
    ) -> <Self as Storage>::Mut<'t, T> {
        // SAFETY: the caller has these words to itself.
        unsafe { pages.window(slots) }
    }

    #[inline(always)]
    fn freeze<'t, T: 'static>(
        window: <Self as Storage>::Mut<'t, T>,
    ) -> (<Self as Storage>::Ref<'t, T>, usize) {
        (window.into_shared(), 0)
    }
}

/// A column that has been given over to a rota.
pub(crate) struct Striped<'w, S: Storage, T: 'static> {
    raw: S::Raw<'w, T>,
    len: usize,
    /// The share that had the latest stripe, or a share before the first that had one.
    latest: Share,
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

impl<'w, S: Storage, T> Striped<'w, S, T> {
    #[inline]
    pub(crate) fn new(cells: &'w mut S::Cells<T>, rota: &Rota) -> Self {
        let ((raw, len), latest) = (S::raw(cells), Share { ticket: rota.share.rota, ..rota.share });
        Self { raw, len, latest, values: PhantomData }
    }

    /// Adds the column to the rota's current share, which must not have it yet.
    #[inline]
    pub(crate) fn lend(&mut self, rota: &mut Rota) -> Stripe<'w, S, T> {
        let (latest, share) = (self.latest, rota.share);
        let is_alike = (latest.rota, latest.offset) == (share.rota, share.offset);
        if !is_alike || share.ticket <= latest.ticket || share.len > self.len {
            aliased();
        }
        self.latest = share;
        Stripe { raw: self.raw, ticket: rota.take_ticket(), values: PhantomData }
    }
}

impl<S: Storage, T> Stripe<'_, S, T> {
    /// Borrows the turn's rows. A turn claims its share's stripes in the order in which they were lent.
    #[inline(always)]
    pub(crate) fn claim<'t>(&'t self, turn: &mut Turn<'t>) -> S::Mut<'t, T> {
        assert!(self.ticket == turn.ticket + 1, "{OUT_OF_TURN}");
        turn.ticket += 1;
        // SAFETY: by its ticket the stripe is of the turn's share, and has not been claimed in this turn. So
        // the column reaches the slots. All its shares have one offset, so other stretches have other words,
        // and this one is borrowed for `'t`.
        unsafe { S::window(self.raw, turn.slots()) }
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
            (rota.next_table(len), striped.lend(rota))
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
        striped.lend(&mut rota);
        assert!(catch(|| striped.lend(&mut rota)).is_err());
        rota.next_borrower();
        rota.next_table(5);
        assert!(catch(|| striped.lend(&mut rota)).is_err());
    }
}

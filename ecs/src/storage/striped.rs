//! Lending a column to several systems that take turns on its rows, tile by tile and on any thread.
//!
//! Soundness rests on this file and `Pages::window`. A [`Stretch`] is the sole right to some rows
//! of all the columns of one [`Rota`], and a [`Turn`] borrows it. Within a turn, only the stripes of
//! one borrower can be claimed, each once, and a borrower has at most one stripe of a column.

use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::dense::DenseMut;
use super::{Dense, Paged, Pages, Storage, aliased};

const OUT_OF_TURN: &str = "a stripe was claimed out of turn";

/// The borrowers of some columns. It numbers the rows of several tables end to end.
pub struct Rota {
    id: u64,
    next: Ticket,
    /// The number of the first row of the table that is being lent.
    offset: usize,
    is_closed: bool,
}

#[derive(Clone, Copy)]
struct Ticket {
    borrower: u32,
    /// The position among the borrower's stripes.
    place: u32,
}

impl Rota {
    pub(crate) fn new() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let next = Ticket { borrower: 0, place: 0 };
        Self { id: COUNT.fetch_add(1, Relaxed), next, offset: 0, is_closed: false }
    }

    #[inline]
    pub(crate) fn next_borrower(&mut self) {
        self.next = Ticket { borrower: self.next.borrower.strict_add(1), place: 0 };
    }

    /// Sets the offset of the columns that are striped from now on.
    #[inline]
    pub(crate) fn set_offset(&mut self, offset: usize) {
        self.offset = offset;
    }

    /// The right to the rows below `end`. A rota gives it out once.
    #[inline]
    pub(crate) fn close(&mut self, end: usize) -> Stretch {
        assert!(!std::mem::replace(&mut self.is_closed, true), "{OUT_OF_TURN}");
        Stretch { rota: self.id, rows: 0..end }
    }
}

/// The sole right to some rows.
pub(crate) struct Stretch {
    rota: u64,
    rows: Range<usize>,
}

impl Stretch {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    /// Splits off the first `len` rows, or all that are left.
    #[inline]
    pub(crate) fn take(&mut self, len: usize) -> Self {
        let front = self.rows.start..self.rows.start + len.min(self.len());
        self.rows.start = front.end;
        Self { rota: self.rota, rows: front }
    }

    #[inline]
    pub(crate) fn turn(&mut self) -> Turn<'_> {
        Turn { stretch: self, last: None }
    }
}

/// One borrower's turn on a stretch.
pub struct Turn<'t> {
    stretch: &'t Stretch,
    last: Option<Ticket>,
}

impl Turn<'_> {
    /// The slots that the turn has of a table with this offset and length.
    #[inline(always)]
    pub(crate) fn slots(&self, offset: usize, len: usize) -> Range<usize> {
        let slot = |row: usize| row.saturating_sub(offset).min(len);
        slot(self.stretch.rows.start)..slot(self.stretch.rows.end)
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
    /// The handle reaches `slots`, and nothing else uses them during `'t`.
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
        let len = super::bits::run_len(&slots);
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
        // SAFETY: the caller has these slots to itself.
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
pub(crate) struct Striped<'w, S: Storage, T: 'static>(Stripe<'w, S, T>);

/// One borrower's handle to a striped column.
pub struct Stripe<'w, S: Storage, T: 'static> {
    raw: S::Raw<'w, T>,
    len: usize,
    offset: usize,
    rota: u64,
    ticket: Ticket,
    values: PhantomData<&'w mut T>,
}

// SAFETY: a row is reached only through its stretch, so by one thread at a time, as in a mutex.
unsafe impl<S: Storage, T: Send> Sync for Stripe<'_, S, T> {}

impl<'w, S: Storage, T> Striped<'w, S, T> {
    #[inline]
    pub(crate) fn new(cells: &'w mut S::Cells<T>, rota: &Rota) -> Self {
        let ((raw, len), ticket) = (S::raw(cells), Ticket { borrower: 0, place: 0 });
        Self(Stripe { raw, len, offset: rota.offset, rota: rota.id, ticket, values: PhantomData })
    }

    /// Lends the column to the rota's current borrower, which must not have it yet.
    #[inline]
    pub(crate) fn lend(&mut self, rota: &mut Rota) -> Stripe<'w, S, T> {
        let Self(latest) = self;
        if rota.id != latest.rota || rota.next.borrower <= latest.ticket.borrower {
            aliased();
        }
        latest.ticket = rota.next;
        rota.next.place = rota.next.place.strict_add(1);
        Stripe { ..*latest }
    }
}

impl<S: Storage, T> Stripe<'_, S, T> {
    /// Borrows the turn's rows. A borrower claims its stripes in the order in which they were lent.
    #[inline(always)]
    pub(crate) fn claim<'t>(&'t self, turn: &mut Turn<'t>) -> S::Mut<'t, T> {
        let Ticket { borrower, place } = self.ticket;
        let is_next = turn.last.is_none_or(|last| last.borrower == borrower && last.place < place);
        assert!(is_next && turn.stretch.rota == self.rota, "{OUT_OF_TURN}");
        turn.last = Some(self.ticket);
        // SAFETY: `slots` stays below `len`. All stripes of the column have one offset, so other stretches
        // have other slots. This one is borrowed for `'t` by the turn, which has not had the column yet.
        unsafe { S::window(self.raw, turn.slots(self.offset, self.len)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::unwind::catch;

    fn two_stripes<'w>(cells: &'w mut Vec<u32>, rota: &mut Rota) -> [Stripe<'w, Dense, u32>; 2] {
        let mut striped = Striped::new(cells, rota);
        [(); 2].map(|()| {
            rota.next_borrower();
            striped.lend(rota)
        })
    }

    #[test]
    fn borrowers_take_turns_on_each_stretch() {
        let (mut cells, mut rota) = (vec![1, 2, 3, 4, 5], Rota::new());
        let [double, add] = two_stripes(&mut cells, &mut rota);
        let mut back = rota.close(8);
        let front = back.take(2);
        std::thread::scope(|scope| {
            for (mut stretch, more) in [(front, 1), (back, 100)] {
                let (double, add) = (&double, &add);
                scope.spawn(move || {
                    double.claim(&mut stretch.turn()).rest.iter_mut().for_each(|it| *it *= 2);
                    add.claim(&mut stretch.turn()).rest.iter_mut().for_each(|it| *it += more);
                });
            }
        });
        assert_eq!(cells, [3, 5, 106, 108, 110]);
    }

    #[test]
    fn no_row_is_handed_out_twice() {
        let (mut cells, mut rota) = (vec![0; 4], Rota::new());
        let [first, second] = two_stripes(&mut cells, &mut rota);
        let mut stretch = rota.close(4);
        for again in [&first, &second] {
            let mut turn = stretch.turn();
            first.claim(&mut turn);
            assert!(catch(|| again.claim(&mut turn)).is_err());
        }
        assert!(catch(|| rota.close(4)).is_err());
        assert!(catch(|| _ = first.claim(&mut Rota::new().close(4).turn())).is_err());

        let mut striped = Striped::<Dense, _>::new(&mut cells, &rota);
        striped.lend(&mut rota);
        assert!(catch(|| striped.lend(&mut rota)).is_err());
    }
}

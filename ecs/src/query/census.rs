//! What a system's read-only query matches, for a system that asks again and again, as for each entity.
//! Without it each call would search the whole table.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::walk::Walk;
use super::{Gait, Source};

/// Up to this many matches are listed.
const FEW: usize = 32;

/// What a system keeps for a query.
#[derive(Default)]
pub struct Memo {
    pub(super) gait: Gait,
    /// Whether the running system has searched for matches.
    has_searched: AtomicBool,
    census: OnceLock<Census>,
}

pub(super) struct Census {
    pub(super) len: usize,
    first: [usize; FEW],
}

impl Memo {
    #[inline]
    pub(crate) fn next_run(&mut self) -> &Self {
        self.gait.next_run();
        *self.has_searched.get_mut() = false;
        self.census.take();
        self
    }

    #[inline]
    pub(super) fn census<S: Source>(&self, view: &S::View<'_, '_>) -> &Census {
        self.census.get_or_init(|| {
            let (all, mut first) = (0..S::end(view), [0; FEW]);
            let (len, mut walk) = (S::count(view, all.clone()), Walk::new(all));
            if len <= FEW {
                first[..len].fill_with(|| walk.next_slot::<S>(view).expect("it was counted"));
            }
            Census { len, first }
        })
    }

    /// Notes a search, and returns whether there has been one before. The first needs no census.
    #[inline]
    pub(super) fn repeats(&self) -> bool {
        self.has_searched.load(Relaxed) || {
            self.has_searched.store(true, Relaxed);
            false
        }
    }

    /// The matching slots, if the system searches again and they are few.
    #[inline]
    pub(super) fn few<S: Source>(&self, view: &S::View<'_, '_>) -> Option<&[usize]> {
        let Census { len, first } = self.repeats().then(|| self.census::<S>(view))?;
        first.get(..*len)
    }
}

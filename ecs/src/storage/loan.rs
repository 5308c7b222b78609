//! Lending the parts of one `&mut` borrow to several borrowers, in safe code and without locks.

use std::mem;

#[cold]
pub(crate) fn aliased() -> ! {
    panic!("a query borrows a column or subscription twice, and at least once mutably")
}

/// A part that can be lent to one writer or to any number of readers.
#[doc(hidden)]
pub enum Loan<'w, T> {
    Free(&'w mut T),
    Shared(&'w T),
    Taken,
}

impl<'w, T> Loan<'w, T> {
    #[inline(always)]
    pub fn new(part: &'w mut T) -> Self {
        Self::Free(part)
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn share(&mut self) -> &'w T {
        let part = match mem::replace(self, Self::Taken) {
            Self::Free(part) => part,
            Self::Shared(part) => part,
            Self::Taken => aliased(),
        };
        *self = Self::Shared(part);
        part
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn take(&mut self) -> &'w mut T {
        let Self::Free(part) = mem::replace(self, Self::Taken) else { aliased() };
        part
    }
}

/// A table that is only split into the loans `L` once something asks for a loan.
#[doc(hidden)]
pub struct LazyLoan<'w, T, L> {
    whole: Loan<'w, T>,
    parts: Option<L>,
}

impl<'w, T, L> LazyLoan<'w, T, L> {
    #[inline(always)]
    pub fn new(table: &'w mut T) -> Self {
        Self { whole: Loan::new(table), parts: None }
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn parts(&mut self, split: impl FnOnce(&'w mut T) -> L) -> &mut L {
        match &mut self.parts {
            Some(parts) => parts,
            parts => parts.insert(split(self.whole.take())),
        }
    }
}

//! Values whose drops are counted, and panics on cue.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, MutexGuard};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A kind of user code that the library calls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Site {
    Drop,
    Clone,
    /// A system, a loop's body, a sort key or a batch's iterator.
    Closure,
}

/// One panic, after `skip` calls at its site have passed.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub site: Site,
    pub skip: u32,
}

pub const INJECTED: &str = "an injected panic";

#[derive(Default)]
struct Books {
    /// How often each token has been dropped.
    drops: Vec<u8>,
    armed: Option<Fault>,
    fired: Option<Site>,
}

#[derive(Clone, Default)]
pub struct Ledger(Arc<Mutex<Books>>);

thread_local! {
    /// `Deserialize` has no other way to one.
    static LEDGER: Ledger = Ledger::default();
}

impl Ledger {
    /// This thread's, with its books cleared. No token from before may be left.
    pub fn open() -> Self {
        let ledger = LEDGER.with(Self::clone);
        *ledger.books() = Books::default();
        ledger
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.0.lock().unwrap()
    }

    pub fn token(&self) -> Token {
        let mut books = self.books();
        books.drops.push(0);
        Token { serial: books.drops.len() - 1, ledger: self.clone() }
    }

    pub fn arm(&self, fault: Option<Fault>) {
        let mut books = self.books();
        (books.armed, books.fired) = (fault, None);
    }

    pub fn fired(&self) -> Option<Site> {
        self.books().fired
    }

    /// Panics if a fault is due here.
    pub fn pass(&self, site: Site) {
        // On top of a failed assertion it would abort the process, and the case would be lost.
        if std::thread::panicking() {
            return;
        }
        let mut books = self.books();
        let Some(fault) = books.armed.as_mut().filter(|fault| fault.site == site) else { return };
        match fault.skip.checked_sub(1) {
            Some(skip) => fault.skip = skip,
            None => {
                (books.armed, books.fired) = (None, Some(site));
                drop(books);
                // Unlike `panic!`, this prints nothing.
                resume_unwind(Box::new(INJECTED));
            }
        }
    }

    /// Does `work`, out of which an injected panic must come, and no other.
    pub fn attempt<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let before = self.fired();
        match catch_unwind(AssertUnwindSafe(work)) {
            Ok(value) => {
                assert_eq!(self.fired(), before, "a panic was swallowed");
                Some(value)
            }
            Err(panic) if panic.downcast_ref() == Some(&INJECTED) => None,
            Err(panic) => resume_unwind(panic),
        }
    }

    pub fn assert_each_dropped_once(&self) {
        let wrong = self.books().drops.iter().copied().find(|&drops| drops != 1);
        assert_eq!(wrong, None, "a token was dropped that many times");
    }
}

pub struct Token {
    pub serial: usize,
    pub ledger: Ledger,
}

impl Token {
    pub fn is_dropped(&self) -> bool {
        self.ledger.books().drops[self.serial] > 0
    }
}

impl Default for Token {
    fn default() -> Self {
        LEDGER.with(Ledger::token)
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        self.ledger.pass(Site::Clone);
        self.ledger.token()
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.ledger.books().drops[self.serial] += 1;
        self.ledger.pass(Site::Drop);
    }
}

impl Serialize for Token {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_unit()
    }
}

impl<'de> Deserialize<'de> for Token {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <()>::deserialize(deserializer).map(|()| Self::default())
    }
}

mod book;
mod changed;
mod gather;
mod iter;
mod layout;
mod parallel;
mod subset;
mod tick;
mod toggle;

use crate::creature::MILLION;
use crate::race::Race;

type Setup = fn() -> Race;

pub const ALL: &[(&str, Setup)] = &[
    ("iter_10k", || iter::race(10_000)),
    ("iter_1m", || iter::race(MILLION)),
    ("subset_1m", subset::race),
    ("toggle_1m", toggle::race),
    ("tick_1m", tick::race),
    ("changed_1m", changed::race),
    ("parallel_loop", parallel::race),
    ("gather_uniform", gather::uniform),
    ("gather_town", gather::town),
    ("nearest_town", gather::nearest_town),
    ("book_insert", book::insert),
    ("book_remove", book::remove),
    ("book_iter_100", || book::iterate(100, 20)),
    ("book_iter_50", || book::iterate(50, 20)),
    ("book_iter_10", || book::iterate(10, 20)),
    ("book_thinned_50", || book::iterate(50, 0)),
    ("book_thinned_10", || book::iterate(10, 0)),
    ("layout_1m", layout::race),
];

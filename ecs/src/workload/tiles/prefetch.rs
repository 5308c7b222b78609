//! Loading the next tile while the systems work on this one.
//!
//! A column is read in a burst by the first system that needs it, and then lies idle while the others run. The
//! processor takes each burst for a new stream, and waits for its first lines.

use std::ops::Range;

use crate::runtime::simd::prefetch_address;
use crate::storage::bits::WORD;
use crate::world::{Layout, State};

const LINE: usize = 64;
/// Less than this stays in a core's own caches from run to run.
const MIN_BYTES: usize = 1 << 20;
/// A system may well look at only a part of a larger value.
pub(super) const MAX_VALUE: usize = 16;

/// The columns of which a run of tiles visits every row.
pub(super) struct Prefetcher {
    columns: Vec<usize>,
    /// Empty if they are in the caches anyway.
    streams: Vec<Stream>,
}

struct Stream {
    address: usize,
    /// Of one value.
    bytes: usize,
    /// Its table's rows among those of the run.
    rows: Range<usize>,
}

impl Prefetcher {
    pub(super) fn new(columns: Vec<usize>) -> Self {
        Self { streams: Vec::with_capacity(columns.len()), columns }
    }

    /// Finds the columns for one run, which visits `rows` rows of `tables`.
    pub(super) fn aim<W: Layout>(&mut self, state: &State<W>, tables: &[usize], rows: usize) {
        self.streams.clear();
        if rows * self.columns.len() * MAX_VALUE < MIN_BYTES {
            return;
        }
        let mut rows = 0..0_usize;
        for &table in tables {
            let start = rows.end.next_multiple_of(WORD);
            rows = start..start + state.tables[table].rows.len();
            let columns = self.columns.iter().map(|&at| &state.registry.columns[at]);
            self.streams.extend(columns.filter(|it| it.at.table == table).filter_map(|column| {
                let address = (column.get)(&state.store).address()?;
                Some(Stream { address, bytes: column.bytes, rows: rows.clone() })
            }));
        }
        if self.streams.iter().map(|it| it.bytes * it.rows.len()).sum::<usize>() < MIN_BYTES {
            self.streams.clear();
        }
    }

    #[inline]
    pub(super) fn fetch(&self, wanted: Range<usize>) {
        for Stream { address, bytes, rows } in &self.streams {
            let at = |row: usize| address + (row.clamp(rows.start, rows.end) - rows.start) * bytes;
            let (mut line, end) = (at(wanted.start).next_multiple_of(LINE), at(wanted.end));
            while line < end {
                prefetch_address(line);
                line += LINE;
            }
        }
    }
}

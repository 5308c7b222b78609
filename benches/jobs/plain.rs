//! What plain code needs in several jobs: ids that go stale, checked bytes, and a cell list.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// An index and a generation.
pub type Key = [u32; 2];

/// The ids of rows that are kept without holes.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Keys {
    /// By index: the row and the generation.
    pub places: Vec<[u32; 2]>,
    /// By row: the index.
    pub indices: Vec<u32>,
    spare: Vec<u32>,
}

impl Keys {
    pub fn with_rows(rows: usize) -> Self {
        let mut keys = Self::default();
        (0..rows).for_each(|_| _ = keys.add());
        keys
    }

    #[inline]
    pub fn add(&mut self) -> Key {
        let index = self.spare.pop().unwrap_or_else(|| {
            self.places.push([0; 2]);
            self.places.len() as u32 - 1
        });
        let [row, generation] = &mut self.places[index as usize];
        *row = self.indices.len() as u32;
        self.indices.push(index);
        [index, *generation]
    }

    /// The last row takes the place of the removed one.
    #[inline]
    pub fn remove(&mut self, row: usize) {
        let index = self.indices.swap_remove(row);
        self.places[index as usize][1] += 1;
        self.spare.push(index);
        if let Some(&moved) = self.indices.get(row) {
            self.places[moved as usize][0] = row as u32;
        }
    }

    #[inline]
    pub fn key(&self, row: usize) -> Key {
        [self.indices[row], self.places[self.indices[row] as usize][1]]
    }

    #[inline]
    pub fn row(&self, [index, generation]: Key) -> Option<usize> {
        let &[row, present] = self.places.get(index as usize)?;
        (present == generation).then_some(row as usize)
    }

    pub fn copy(&mut self, from: &Self) {
        self.places.clone_from(&from.places);
        self.indices.clone_from(&from.indices);
        self.spare.clone_from(&from.spare);
    }
}

/// Replaces `out` with a value in postcard's format, after its CRC.
pub fn pack(value: &impl Serialize, out: &mut Vec<u8>) {
    out.clear();
    out.extend([0; 4]);
    postcard::to_io(value, &mut *out).unwrap();
    let crc = crc32fast::hash(&out[4..]);
    out[..4].copy_from_slice(&crc.to_le_bytes());
}

pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> T {
    assert_eq!(bytes[..4], crc32fast::hash(&bytes[4..]).to_le_bytes());
    postcard::from_bytes(&bytes[4..]).unwrap()
}

/// The points of a square, filed by cell with their rows.
pub struct CellList<C> {
    columns: usize,
    per_length: f64,
    /// Where each cell's entries end, after a zero.
    ends: Vec<u32>,
    pub entries: Vec<([C; 2], u32)>,
}

impl<C: Copy + Default + Into<f64>> CellList<C> {
    pub fn new(side: f32, cell: f32, points: &[[C; 2]]) -> Self {
        let (columns, per_length) = ((side / cell) as usize + 1, f64::from(cell).recip());
        let mut list = Self { columns, per_length, ends: Vec::new(), entries: Vec::new() };
        list.refile(points);
        list
    }

    #[inline]
    fn line(&self, at: f64) -> usize {
        ((at * self.per_length) as u32 as usize).min(self.columns - 1)
    }

    #[inline]
    fn cell(&self, [x, y]: [C; 2]) -> usize {
        self.line(y.into()) * self.columns + self.line(x.into())
    }

    pub fn refile(&mut self, points: &[[C; 2]]) {
        let mut ends = std::mem::take(&mut self.ends);
        ends.clear();
        ends.resize(self.columns.pow(2) + 2, 0);
        points.iter().for_each(|&point| ends[self.cell(point) + 2] += 1);
        ends.iter_mut().fold(0, |before, end| {
            *end += before;
            *end
        });
        self.entries.resize(points.len(), Default::default());
        for (&point, row) in points.iter().zip(0..) {
            let end = &mut ends[self.cell(point) + 1];
            self.entries[*end as usize] = (point, row);
            *end += 1;
        }
        self.ends = ends;
    }

    /// The entries of the cells that a square touches, a row of cells at a time.
    #[inline]
    pub fn near(&self, centre: [C; 2], reach: f64) -> impl Iterator<Item = &([C; 2], u32)> {
        let [[left, right], [top, bottom]] =
            centre.map(|at| [-reach, reach].map(|step| self.line(at.into() + step)));
        (top..bottom + 1).flat_map(move |row| {
            let ends = &self.ends[row * self.columns..];
            &self.entries[ends[left] as usize..ends[right + 1] as usize]
        })
    }
}

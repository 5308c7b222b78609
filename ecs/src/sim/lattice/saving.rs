//! Saving a lattice: its shape and occupants in a file, and its entries in a parcel.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Lattice;
use super::vacancies::{WORD, bit};
use crate::bounds::{ArchetypeOrFamily, Identifier};
use crate::persist::{ParcelRoster, can_exist, claim_capacity};
use crate::sim::Area;
use crate::sim::area::{from_xyz, xyz};
use crate::sim::live::{IdOf, make_room};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Lattice")]
struct Saved<I, T, const N: usize> {
    area: Area<N>,
    is_shared: bool,
    /// In the order of `iter`, each with the number of its cell.
    occupants: Vec<(I, u32, T)>,
    /// A bit for each cell, so that the memory which a load allocates is bounded by the file's
    /// size. Files of version 1 have no bits.
    #[serde(default)]
    occupied: Vec<u64>,
}

impl<A: ArchetypeOrFamily<Id: Serialize>, T: Copy + Serialize, const N: usize> Serialize
    for Lattice<A, T, N>
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let occupants = self
            .iter()
            .filter_map(|(id, cell)| Some((id, self.area.index(cell) as u32, self.value_of(id)?)));
        let (occupants, mut occupied) =
            (Vec::from_iter(occupants), vec![0; self.area.len().div_ceil(WORD)]);
        occupants
            .iter()
            .for_each(|&(_, cell, _)| occupied[cell as usize / WORD] |= bit(cell as usize));
        Saved { area: self.area, is_shared: self.is_shared, occupants, occupied }
            .serialize(serializer)
    }
}

impl<'de, A: ArchetypeOrFamily<Id: Deserialize<'de>>, T: Copy + Deserialize<'de>, const N: usize>
    Deserialize<'de> for Lattice<A, T, N>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved { area, is_shared, mut occupants, occupied } =
            Saved::<IdOf<A>, T, N>::deserialize(deserializer)?;
        if occupied.is_empty() && !claim_capacity(area.len().saturating_sub(WORD * occupants.len()))
        {
            return Err(D::Error::custom(format_args!(
                "a lattice of {area} takes far more memory than this file accounts for: if \
                 that is its size, load it into a world whose lattice is as large"
            )));
        }
        if !occupied.is_empty() && occupied.len() != area.len().div_ceil(WORD) {
            return Err(D::Error::custom(format_args!("a lattice has other cells than {area}")));
        }
        occupants.retain(|it| can_exist::<A>(it.0));
        let mut lattice = if is_shared { Self::shared(area) } else { Self::single(area) };

        make_room(&mut lattice.seats, occupants.iter().map(|it| it.0.to_index().0))?;
        let fit = occupants.iter().rev().all(|&(id, cell, value)| {
            (cell as usize) < area.len() && lattice.put(id, cell as usize, value)
        });
        if !fit || lattice.len != occupants.len() {
            return Err(D::Error::custom(
                "a lattice has an entity twice, outside it, or in a cell that is taken",
            ));
        }
        Ok(lattice)
    }
}

impl<A: ArchetypeOrFamily, T: Copy + 'static, const N: usize> ParcelRoster for Lattice<A, T, N> {
    type Value = T;

    fn entry(&self, entity: IdOf<A>) -> Option<(u64, u32, &T)> {
        let (position, cell) = (self.position(entity)?, self.cell_of(entity)?);
        let [x, y, z] = xyz(cell, 0).map(u64::from);
        Some((z << 48 | y << 32 | x, 0, &self.values[position]))
    }

    fn refusal(&self, positions: &[u64]) -> Option<String> {
        let (area, mut taken) = (self.area, std::collections::BTreeSet::new());
        positions.iter().map(|&position| cell_at(position)).find_map(|cell| {
            if !area.contains(cell) {
                return Some(format!("an entity's cell {cell:?} is outside an area of {area}"));
            }
            let is_free = self.is_shared
                || self.vacancies.contains(self.area.index(cell)) && taken.insert(cell);
            (!is_free).then(|| format!("an entity's cell {cell:?} is taken"))
        })
    }

    fn enter(&mut self, entity: IdOf<A>, position: u64, value: T) {
        self.put(entity, self.area.index(cell_at(position)), value);
    }

    fn capacity(&self) -> usize {
        self.area.len()
    }
}

/// A parcel has a cell's `x` in the low half, and `y` in the high one. In a box, `z` has the top quarter.
fn cell_at<const N: usize>(position: u64) -> [u32; N] {
    let high = (position >> 32) as u32;
    from_xyz(if N == 3 {
        [position as u32, high & 0xffff, high >> 16]
    } else {
        [position as u32, high, 0]
    })
}

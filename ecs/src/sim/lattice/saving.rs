//! Saving a lattice: its shape and occupants in a file, and its entries in a parcel.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Lattice;
use super::vacancies::{WORD, bit};
use crate::bounds::{ArchetypeOrFamily, Identifier};
use crate::persist::{ParcelRoster, can_exist, claim_capacity};
use crate::sim::Area;
use crate::sim::live::{IdOf, make_room};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Lattice")]
struct Saved<I, T> {
    area: Area,
    is_shared: bool,
    /// In the order of `iter`, each with the number of its cell.
    occupants: Vec<(I, u32, T)>,
    /// A bit for each cell, so that the memory which a load allocates is bounded by the file's
    /// size. Files of version 1 have no bits.
    #[serde(default)]
    occupied: Vec<u64>,
}

impl<A: ArchetypeOrFamily<Id: Serialize>, T: Copy + Serialize> Serialize for Lattice<A, T> {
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

impl<'de, A: ArchetypeOrFamily<Id: Deserialize<'de>>, T: Copy + Deserialize<'de>> Deserialize<'de>
    for Lattice<A, T>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved { area, is_shared, mut occupants, occupied } =
            Saved::<IdOf<A>, T>::deserialize(deserializer)?;
        let [width, height] = area.size();
        if occupied.is_empty() && !claim_capacity(area.len().saturating_sub(WORD * occupants.len()))
        {
            return Err(D::Error::custom(format_args!(
                "a lattice of {width} by {height} takes far more memory than this file accounts for: if \
                 that is its size, load it into a world whose lattice is as large"
            )));
        }
        if !occupied.is_empty() && occupied.len() != area.len().div_ceil(WORD) {
            return Err(D::Error::custom(format_args!(
                "a lattice has other cells than {width} by {height}"
            )));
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

impl<A: ArchetypeOrFamily, T: Copy + 'static> ParcelRoster for Lattice<A, T> {
    type Value = T;

    fn entry(&self, entity: IdOf<A>) -> Option<(u64, u32, &T)> {
        let (position, [x, y]) = (self.position(entity)?, self.cell_of(entity)?);
        Some((u64::from(y) << 32 | u64::from(x), 0, self.values[position].as_ref()?))
    }

    fn refusal(&self, positions: &[u64]) -> Option<String> {
        let ([width, height], mut taken) = (self.area.size(), std::collections::BTreeSet::new());
        positions.iter().map(|&position| cell_at(position)).find_map(|cell @ [x, y]| {
            if x >= width || y >= height {
                return Some(format!(
                    "an entity's cell {cell:?} is outside an area of {width} by {height}"
                ));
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

fn cell_at(position: u64) -> [u32; 2] {
    [position as u32, (position >> 32) as u32]
}

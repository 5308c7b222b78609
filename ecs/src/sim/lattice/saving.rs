//! A lattice in a file: its shape and its occupants, from which the rest follows.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Lattice;
use crate::persist::loading;
use crate::sim::Area;
use crate::sim::live::{IdOf, can_exist, make_room, pack};
use crate::storage::bits::{WORD, bit};
use crate::table::ArchetypeOrFamily;
use crate::world::DeathWatch;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Lattice")]
struct Saved<I, T> {
    area: Area,
    is_shared: bool,
    /// In the order of `iter`, each with the number of its cell.
    occupants: Vec<(I, u32, T)>,
    /// A bit for each cell, so that the memory which a file asks for follows from its size. Version 1 has none.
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
        if occupied.is_empty()
            && !loading::grant_cells(area.len().saturating_sub(WORD * occupants.len()))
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
        lattice.deaths = DeathWatch::out_of_step();
        make_room(&mut lattice.seats, occupants.iter().map(|it| pack(it.0).0))?;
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

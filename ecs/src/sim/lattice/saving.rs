//! A lattice in a file: its shape and its occupants, from which the rest follows.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Lattice;
use crate::sim::Area;
use crate::sim::live::{IdOf, make_room, pack};
use crate::table::ArchetypeOrFamily;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Lattice")]
struct Saved<I, T> {
    area: Area,
    is_shared: bool,
    /// In the order of `iter`, each with the number of its cell.
    occupants: Vec<(I, u32, T)>,
}

impl<A: ArchetypeOrFamily<Id: Serialize>, T: Copy + Serialize> Serialize for Lattice<A, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let occupants = self
            .iter()
            .filter_map(|(id, cell)| Some((id, self.area.index(cell) as u32, self.value_of(id)?)));
        Saved { area: self.area, is_shared: self.is_shared, occupants: occupants.collect() }
            .serialize(serializer)
    }
}

impl<'de, A: ArchetypeOrFamily<Id: Deserialize<'de>>, T: Copy + Deserialize<'de>> Deserialize<'de>
    for Lattice<A, T>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved { area, is_shared, occupants } = Saved::<IdOf<A>, T>::deserialize(deserializer)?;
        let mut lattice = if is_shared { Self::shared(area) } else { Self::single(area) };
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

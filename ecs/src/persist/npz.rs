//! Export to numpy.

use std::io::{self, Write};

use zip::ZipWriter;
use zip::write::{SimpleFileOptions, StreamWriter};

use super::Error;
use super::catalog::{Catalog, SavedColumn};
use super::selection::with_values;
use super::slots::Slots;
use crate::codec::{Numbers, Tag};
use crate::names::id::RawId;
use crate::table::Table;
use crate::world::{Layout, State};

struct Archive<'a>(ZipWriter<StreamWriter<io::BufWriter<&'a mut dyn Write>>>);

impl Archive<'_> {
    /// Returns whether numpy has a type for the numbers.
    fn add(
        &mut self,
        name: &str,
        len: usize,
        Numbers { tag, width, data }: Numbers,
    ) -> io::Result<bool> {
        let dtype = match tag {
            Tag::Bool => "|b1",
            Tag::I8 => "|i1",
            Tag::I16 => "<i2",
            Tag::I32 => "<i4",
            Tag::I64 => "<i8",
            Tag::U8 => "|u1",
            Tag::U16 => "<u2",
            Tag::U32 => "<u4",
            Tag::U64 => "<u8",
            Tag::F32 => "<f4",
            Tag::F64 => "<f8",
            _ => return Ok(false),
        };
        let shape = if width == 1 { format!("({len},)") } else { format!("({len}, {width})") };
        let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}}}");
        let options = SimpleFileOptions::default().large_file(data.len() > u32::MAX as usize / 2);
        self.0.start_file(format!("{name}.npy"), options)?;
        // Version 1.0, and a header padded so that the data starts at byte 128.
        self.0.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
        writeln!(self.0, "{header:117}")?;
        self.0.write_all(&data)?;
        Ok(true)
    }
}

fn id_numbers(ids: impl Iterator<Item = Option<RawId>>) -> Numbers {
    let data = ids.flat_map(|id| id.map_or(0, RawId::to_bits).to_le_bytes()).collect();
    Numbers { tag: Tag::U64, width: 1, data }
}

fn numbers<W: Layout>(entry: &SavedColumn<W>, state: &State<W>, slots: &Slots) -> Option<Numbers> {
    if !entry.at.is_link() {
        return (entry.format.codec.as_ref()?.numbers)(state, slots);
    }
    let (links, targets) = (state.links(entry.at.number), entry.at.target(&state.tables));
    let parts = slots.iter().map(|slot| targets.parts_at(targets.packing(), links.get(slot)?));
    if entry.at.targets.len() == 1 {
        return Some(id_numbers(parts.map(|parts| Some(parts?.1))));
    }
    let pairs =
        parts.flat_map(|parts| parts.map_or([0, 0], |(member, id)| [member as u64, id.to_bits()]));
    Some(Numbers { tag: Tag::U64, width: 2, data: pairs.flat_map(u64::to_le_bytes).collect() })
}

pub(super) fn export<W: Layout>(
    state: &State<W>,
    catalog: &Catalog<W>,
    out: &mut dyn Write,
) -> Result<Vec<String>, Error> {
    let (mut archive, mut skipped) =
        (Archive(ZipWriter::new_stream(io::BufWriter::new(out))), Vec::new());
    for (table, Table { rows, members, .. }) in state.tables.iter().enumerate() {
        let live = Slots::list((0..rows.len()).filter(|&slot| rows.is_live(slot)));
        let ids = id_numbers(live.iter().map(|slot| Some(rows.id_at(slot))));
        archive.add(&format!("{}@id", catalog.address(table, None)), live.len(), ids)?;
        for (at, members) in members.iter().enumerate() {
            let data = live.iter().map(|slot| members.set.contains(slot).into()).collect();
            let mask = Numbers { tag: Tag::Bool, width: 1, data };
            archive.add(&catalog.address(table, Some(at)).to_string(), live.len(), mask)?;
        }
        for entry in catalog.columns.iter().filter(|entry| entry.at.table == table) {
            let (name, slots) =
                (entry.address.to_string(), with_values(&live, &entry.at, &state.tables));
            let added = numbers(entry, state, &slots).map(|it| archive.add(&name, slots.len(), it));
            if added.transpose()? != Some(true) {
                skipped.push(name);
            }
        }
    }
    archive.0.finish().map_err(io::Error::from)?.flush()?;
    Ok(skipped)
}

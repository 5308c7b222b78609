//! Export to numpy.

use std::io::{self, Write};
use std::iter;

use zip::ZipWriter;
use zip::write::{SimpleFileOptions, StreamWriter};

use super::Error;
use super::catalog::Catalog;
use super::slots::Slots;
use crate::AnyId;
use crate::codec::{Numbers, Tag};
use crate::reflect::{ColumnRef, EntityRef, Reflection};
use crate::world::Layout;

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

fn u64s(width: usize, numbers: impl Iterator<Item = u64>) -> Numbers {
    Numbers {
        tag: Tag::U64,
        width,
        data: Vec::from_iter(numbers.map(u64::to_le_bytes)).into_flattened(),
    }
}

fn links<'w>(column: ColumnRef<'w>, entities: impl Iterator<Item = EntityRef<'w>>) -> Numbers {
    let targets = entities.map(column.link_reader());
    if column.link_targets().len() == 1 {
        return u64s(1, targets.map(|target| target.map_or(0, |id| id.raw.to_bits())));
    }
    let with_member = |id: AnyId| {
        let member = column.link_targets().position(|it| it.name_hash() == id.archetype)?;
        Some([member as u64, id.raw.to_bits()])
    };
    u64s(2, targets.flat_map(|target| target.and_then(with_member).unwrap_or_default()))
}

pub(super) fn export<W: Layout>(
    world: &W,
    catalog: &Catalog<W>,
    out: &mut dyn Write,
) -> Result<Vec<String>, Error> {
    let (mut archive, mut skipped) =
        (Archive(ZipWriter::new_stream(io::BufWriter::new(out))), Vec::new());
    for archetype in Reflection::of(world).archetypes() {
        let (name, len, all) = (archetype.name(), archetype.len(), archetype.entities());
        archive.add(
            &format!("{name}@id"),
            len,
            u64s(1, all.clone().map(|it| it.id().raw.to_bits())),
        )?;
        for subscription in archetype.subscriptions() {
            let data = all.clone().map(|it| subscription.contains(it).into()).collect();
            let mask = Numbers { tag: Tag::Bool, width: 1, data };
            archive.add(&format!("{name}({})", subscription.name()), len, mask)?;
        }
        for owner in iter::once(None).chain(archetype.subscriptions().map(Some)) {
            let members = all.clone().filter(|&entity| owner.is_none_or(|it| it.contains(entity)));
            let slots = Slots::list(members.clone().map(|entity| entity.slot));
            for column in owner
                .map_or_else(|| Vec::from_iter(archetype.columns()), |it| it.columns().collect())
            {
                // The saves' typed encoder copies plain numbers far faster than a call for each could.
                let saved = &catalog.columns[column.number()];
                let numbers = match saved.at.is_link() {
                    true => Some(links(column, members.clone())),
                    false => saved
                        .format
                        .codec
                        .as_ref()
                        .and_then(|it| (it.numbers)(W::state(world), &slots)),
                };
                let name = saved.address.to_string();
                if numbers.map(|it| archive.add(&name, slots.len(), it)).transpose()? != Some(true)
                {
                    skipped.push(name);
                }
            }
        }
    }
    archive.0.finish().map_err(io::Error::from)?.flush()?;
    Ok(skipped)
}

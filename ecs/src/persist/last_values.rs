//! The rows in saved `Despawned` events.
//!
//! Such an event is written with serde's traits on the whole struct, which know nothing of
//! `#[ecs(default)]`, `transient`, aliases or a migration. So a load takes the row apart, and
//! treats each field as it treats that field's column.

use std::any::Any;
use std::collections::BTreeMap;

use super::catalog::Catalog;
use super::formats::SavedLink;
use super::section::{Address, BLOCK, Section};
use super::{Error, Migration};
use crate::codec::{Node, RawBlock, Tag};
use crate::names::id::RawId;
use crate::world::{LastValues, Layout};

/// An entity's table, if the world has one, and its id.
type SavedId = (Option<usize>, RawId);

/// One field of all the events.
enum Field {
    Blocks(Vec<Vec<u8>>),
    Links(Vec<SavedLink>),
}

type Fields = Vec<(Address<'static>, Field)>;

fn id<W: Layout>(value: &Node, catalog: &Catalog<W>) -> Option<SavedId> {
    let (table, bits) = value.bare().as_id(&catalog.archetypes)?;
    Some((table, RawId::from_bits(u64::from_le_bytes(*bits))?))
}

/// A link's member and id. A link to an archetype that the field can no longer point at is cleared.
fn link<W: Layout>(value: &Node, targets: &[usize], catalog: &Catalog<W>) -> Option<SavedLink> {
    let value = value.bare();
    if value.tag == Tag::None {
        return Some(None);
    }
    let (table, id) = id(value.children.first().filter(|_| value.tag == Tag::Some)?, catalog)?;
    Some(targets.iter().position(|&it| Some(it) == table).map(|member| (member, id)))
}

/// The events' ids and fields.
fn take_apart<W: Layout>(
    events: Vec<Node>,
    table: usize,
    catalog: &Catalog<W>,
) -> Option<(Vec<RawId>, Fields)> {
    let (mut ids, mut fields, mut table_name) = (Vec::new(), BTreeMap::<_, Vec<_>>::new(), "");
    for event in events {
        let [(_, entity), (_, row)] = event.into_fields()?.try_into().ok()?;
        ids.push(id(&entity, catalog).filter(|it| it.0 == Some(table))?.1);
        table_name = entity.bare().names[0].strip_prefix("Id<")?.strip_suffix('>')?;
        row.into_fields()?
            .into_iter()
            .for_each(|(name, value)| fields.entry(name).or_default().push(value));
    }
    let fields = fields.into_iter().map(|(name, values)| {
        let address = Address { table: table_name.into(), name: name.into(), ..Address::default() };
        let targets =
            catalog.column(&address).map_or(&[][..], |nth| catalog.columns[nth].at.targets);
        let field = match targets {
            _ if values.len() != ids.len() => return None,
            [] => Field::Blocks(values.chunks(BLOCK).map(RawBlock::write).collect()),
            _ => Field::Links(
                values.iter().map(|it| link(it, targets, catalog)).collect::<Option<_>>()?,
            ),
        };
        Some((address.into_owned(), field))
    });
    let fields = fields.collect::<Option<_>>()?;
    Some((ids, fields))
}

/// Reads a held section of such events. Returns `None` if the struct's serde attributes hide its
/// fields.
pub(super) fn read<W: Layout>(
    section: &mut Section,
    LastValues { table, assemble }: LastValues,
    catalog: &Catalog<W>,
    migration: &Migration,
) -> Result<Option<Box<dyn Any>>, Error> {
    let Some((ids, fields)) = take_apart(section.raw_values()?, table, catalog) else {
        return Ok(None);
    };
    let mut read = BTreeMap::new();
    for (address, field) in fields {
        let mut names = catalog.names(&address);
        let Some(nth) = catalog.column(&address) else {
            if migration.drops(&names) {
                continue;
            }
            return Ok(None);
        };
        let column = &catalog.columns[nth];
        names.push(column.address.clone());
        let values = match (field, &column.format.codec) {
            (Field::Links(links), _) => Some((column.format.from_links)(links)),
            (Field::Blocks(blocks), Some(codec)) => {
                migration.read(&mut section.with_blocks(address, blocks), codec.reading, &names)?
            }
            (Field::Blocks(_), None) => None,
        };
        read.extend(values.map(|values| (nth, values)));
    }
    let own = catalog
        .columns
        .iter()
        .enumerate()
        .filter(|(_, it)| (it.at.table, it.at.subscription) == (table, None));
    let columns = own.map(|(nth, column)| {
        let cleared = || (column.format.from_links)(vec![None; ids.len()]);
        let default = || {
            (column.format.defaults)(ids.len())
                .map(|it| if column.at.is_link() { cleared() } else { it })
        };
        read.remove(&nth).or_else(default)
    });
    Ok(columns.collect::<Option<_>>().map(|columns| assemble(ids, columns)))
}

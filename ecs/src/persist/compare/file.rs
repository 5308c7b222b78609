//! A save in memory, read by the names in it and without a schema.

use std::io::Read;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::text;
use crate::codec::{Archetypes, Node, RawBlock, TypeNames, read_block};
use crate::persist::Error;
use crate::persist::catalog::target_tables;
use crate::persist::frames::{Content, FrameReader};
use crate::persist::section::{Address, BLOCK, Section, Topic};
use crate::storage::bits::ones;
use crate::table::{NONE, Packing};

pub(super) struct Part {
    pub(super) topic: Topic,
    pub(super) address: Address<'static>,
    pub(super) count: usize,
    pub(super) blocks: Vec<Vec<u8>>,
}

impl Part {
    /// Whether this section has this topic and address. The target of links does not count.
    pub(super) fn is(&self, topic: Topic, address: &Address) -> bool {
        let Address { table, subscription, name, .. } = address;
        (self.topic, &self.address.table, &self.address.subscription, &self.address.name)
            == (topic, table, subscription, name)
    }

    fn blocks(&self) -> impl Iterator<Item = (&[u8], usize)> {
        self.blocks
            .iter()
            .enumerate()
            .map(|(nth, block)| (&block[..], BLOCK.min(self.count - nth * BLOCK)))
    }

    /// Values that the library itself wrote.
    pub(super) fn own<T: Serialize + DeserializeOwned>(&self) -> Result<Vec<T>, Error> {
        let mut values = Vec::new();
        for (block, count) in self.blocks() {
            read_block(block, count, &Archetypes::default(), TypeNames::Checked, &mut values)
                .map_err(|fault| Error::damaged(Error::from(fault)).about(&self.address))?;
        }
        Ok(values)
    }

    pub(super) fn values(&self) -> Result<Values<'_>, Error> {
        let blocks = self
            .blocks()
            .map(|(block, count)| RawBlock::open(block, count))
            .collect::<Result<_, _>>();
        Ok(Values(blocks.map_err(|fault| Error::from(fault).about(&self.address))?))
    }
}

pub(super) struct Values<'a>(Vec<RawBlock<'a>>);

impl<'a> Values<'a> {
    pub(super) fn get(&self, nth: usize) -> Node<'a> {
        self.0[nth / BLOCK].value(nth % BLOCK)
    }
}

pub(super) struct File {
    pub(super) parts: Vec<Part>,
    /// Each table's name, and the id of each of its rows.
    pub(super) tables: Vec<(String, Vec<u64>)>,
}

impl File {
    pub(super) fn read(input: &mut dyn Read) -> Result<Self, Error> {
        let (mut frames, archetypes) =
            (FrameReader::new(input, Content::World)?, Archetypes::default());
        let (mut file, mut heading) = (Self { parts: Vec::new(), tables: Vec::new() }, Vec::new());
        loop {
            let mut section = Section::next(&mut frames, &mut heading, &archetypes)?;
            if section.topic == Topic::End {
                return Ok(file);
            }
            section.hold()?;
            let part = Part {
                topic: section.topic,
                address: section.address.into_owned(),
                count: section.count,
                blocks: section.held,
            };
            if part.topic == Topic::Ids {
                file.tables.push((part.address.table.to_string(), part.own()?));
            }
            file.parts.push(part);
        }
    }

    pub(super) fn part(&self, topic: Topic, address: &Address) -> Option<&Part> {
        self.parts.iter().find(|part| part.is(topic, address))
    }

    pub(super) fn ids(&self, table: &str) -> &[u64] {
        self.tables.iter().find(|it| it.0 == table).map_or(&[], |it| &it.1)
    }

    /// For each row: its position among the members of the address's subscription, or among all
    /// rows.
    pub(super) fn positions(&self, address: &Address) -> Result<Vec<Option<usize>>, Error> {
        let rows = self.ids(&address.table).len();
        if address.subscription.is_empty() {
            return Ok((0..rows).map(Some).collect());
        }
        let set = self.part(Topic::Members, &Address { name: "".into(), ..address.clone() });
        let words: Vec<u64> = set.map(Part::own).transpose()?.unwrap_or_default();
        let mut positions = vec![None; rows];
        for (position, row) in
            words.iter().enumerate().flat_map(|(word, &mask)| ones(word, mask)).enumerate()
        {
            *positions
                .get_mut(row)
                .ok_or_else(|| Error::damaged("a member is beyond the last row"))? = Some(position);
        }
        Ok(positions)
    }

    /// The entity that each link of a part names, as text.
    pub(super) fn targets(&self, part: &Part, links: impl Iterator<Item = u32>) -> Vec<String> {
        let names =
            target_tables(&part.address.target, |name| self.tables.iter().any(|it| it.0 == name));
        let tables: Vec<_> = names.iter().map(|&name| (name, self.ids(name))).collect();
        let target = |link| {
            let (member, row) = Packing::of(tables.len()).unpack(link);
            let &(name, ids) = tables.get(member).filter(|_| link != NONE)?;
            Some(text::entity(name, *ids.get(row)?))
        };
        links.map(|link| target(link).unwrap_or_else(|| "None".to_owned())).collect()
    }
}

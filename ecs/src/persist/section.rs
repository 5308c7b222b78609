//! Sections: a heading that names a part of a world, and then its values in blocks.

use std::borrow::Cow;
use std::ops::Range;
use std::{fmt, mem};

use serde::{Deserialize, Serialize};

use super::Error;
use super::frames::{FrameReader, FrameWriter};
use super::redaction::Redaction;
use crate::codec::{
    Archetypes, BlockWriter, Bytes, Fault, Node, RawBlock, TypeNames, Values, push_length,
    push_text, read_block,
};

/// Writes a range of a section's values as one block.
type WriteBlock<'a> = dyn Fn(&mut BlockWriter, Range<usize>) -> Result<(), Fault> + 'a;

/// How many values are in each block of a section but the last.
pub(super) const BLOCK: usize = 1 << 14;

/// What a section holds. The numbers are part of the file format.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Topic {
    End = 0,
    Ids = 1,
    Vacant = 2,
    Regrouping = 3,
    Members = 4,
    Unreported = 5,
    Values = 6,
    Links = 7,
    Ticks = 8,
    Children = 9,
    Resource = 10,
    Events = 11,
    Queue = 12,
    /// Format version 1 has this in place of `Cursors`.
    Readers = 13,
    Starts = 14,
    Targets = 15,
    Payloads = 16,
    Writes = 17,
    Cursors = 18,
    Entries = 19,
    EntryValues = 20,
}

const TOPICS: [Topic; 21] = {
    use Topic::*;
    [
        End,
        Ids,
        Vacant,
        Regrouping,
        Members,
        Unreported,
        Values,
        Links,
        Ticks,
        Children,
        Resource,
        Events,
        Queue,
        Readers,
        Starts,
        Targets,
        Payloads,
        Writes,
        Cursors,
        Entries,
        EntryValues,
    ]
};

/// Names a part of a world. A name that does not apply is empty.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Address<'a> {
    pub(super) table: Cow<'a, str>,
    pub(super) subscription: Cow<'a, str>,
    /// The name of a column, a resource or an event.
    pub(super) name: Cow<'a, str>,
    /// The table that links point into.
    pub(super) target: Cow<'a, str>,
}

impl Address<'_> {
    pub(super) fn into_owned(self) -> Address<'static> {
        let own = |text: Cow<str>| Cow::Owned(text.into_owned());
        let Self { table, subscription, name, target } = self;
        Address {
            table: own(table),
            subscription: own(subscription),
            name: own(name),
            target: own(target),
        }
    }
}

impl fmt::Display for Address<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.table)?;
        if !self.subscription.is_empty() {
            write!(f, "({})", self.subscription)?;
        }
        if !self.table.is_empty() && !self.name.is_empty() {
            f.write_str(".")?;
        }
        f.write_str(&self.name)
    }
}

pub struct SectionWriter<'a> {
    frames: FrameWriter<'a>,
    blocks: BlockWriter<'a>,
    reads_back: bool,
    /// What to leave out of the section that is being written.
    pub(super) redaction: Option<Redaction>,
}

impl<'a> SectionWriter<'a> {
    pub(super) fn new(frames: FrameWriter<'a>, archetypes: &'a Archetypes) -> Self {
        Self { frames, blocks: BlockWriter::new(archetypes), reads_back: true, redaction: None }
    }

    /// Nothing will load the output, so it need not be read back, and must not depend on a map's order.
    pub(super) fn only_for_comparing(&mut self) {
        self.reads_back = false;
        self.blocks.sort_open_maps();
    }

    fn heading(&mut self, topic: Topic, address: &Address, count: usize) -> Result<(), Error> {
        let Address { table, subscription, name, target } = address;
        let frame = self.frames.begin();
        frame.push(topic as u8);
        [table, subscription, name, target].iter().for_each(|text| push_text(frame, text));
        push_length(frame, count);
        Ok(self.frames.end(&[])?)
    }

    fn section(
        &mut self,
        topic: Topic,
        address: &Address,
        count: usize,
        write_block: &WriteBlock<'_>,
    ) -> Result<(), Error> {
        self.heading(topic, address, count)?;
        for start in (0..count).step_by(BLOCK) {
            let len = BLOCK.min(count - start);
            write_block(&mut self.blocks, start..start + len)
                .map_err(|fault| Error::from(fault).about(address))?;
            match &self.redaction {
                Some(redaction) => {
                    let block =
                        redaction.apply(&self.blocks.bytes().concat(), len, self.reads_back);
                    self.frames.frame([&block.map_err(|error| error.about(address))?, &[]])?
                }
                None => self.frames.frame(self.blocks.bytes())?,
            }
        }
        Ok(())
    }

    /// Writes `get(0)` to `get(count - 1)`, and refuses a value that would not load as it is.
    pub(super) fn write<'v, T: Serialize + Deserialize<'static> + 'v>(
        &mut self,
        topic: Topic,
        address: &Address,
        count: usize,
        get: impl Fn(usize) -> &'v T,
    ) -> Result<(), Error> {
        self.write_runs(topic, address, count, false, |run| run.map(&get))
    }

    /// Like `write`, from a function that yields a run of the values. Those of a standard type are not
    /// read back.
    pub(super) fn write_runs<
        'v,
        T: Serialize + Deserialize<'static> + 'v,
        I: Values<Item = &'v T>,
    >(
        &mut self,
        topic: Topic,
        address: &Address,
        count: usize,
        is_standard: bool,
        values: impl Fn(Range<usize>) -> I,
    ) -> Result<(), Error> {
        let reads_back = self.reads_back && !is_standard;
        self.section(topic, address, count, &|block, run| {
            block.write(values(run.clone()))?;
            if reads_back { block.ensure_loads(values(run)) } else { Ok(()) }
        })
    }

    /// For the library's own values, which are known to load.
    pub(super) fn write_own<I: Values>(
        &mut self,
        topic: Topic,
        address: &Address,
        count: usize,
        values: impl Fn(Range<usize>) -> I,
    ) -> Result<(), Error> {
        self.section(topic, address, count, &|block, run| block.write(values(run)))
    }

    /// Like [`write_own`](Self::write_own), for a slice.
    pub(super) fn write_all<T: Serialize>(
        &mut self,
        topic: Topic,
        address: &Address,
        values: &[T],
    ) -> Result<(), Error> {
        self.write_own(topic, address, values.len(), |run| values[run].iter())
    }

    pub(super) fn finish(mut self) -> Result<(), Error> {
        self.heading(Topic::End, &Address::default(), 0)?;
        Ok(self.frames.flush()?)
    }
}

/// A section whose heading has been read.
pub struct Section<'s, 'a> {
    pub(super) topic: Topic,
    pub(super) address: Address<'s>,
    pub(super) count: usize,
    frames: &'s mut FrameReader<'a>,
    pub(super) archetypes: &'s Archetypes,
    blocks_left: usize,
    pub(super) held: Vec<Vec<u8>>,
}

impl<'s, 'a> Section<'s, 'a> {
    pub(super) fn next(
        frames: &'s mut FrameReader<'a>,
        heading: &'s mut Vec<u8>,
        archetypes: &'s Archetypes,
    ) -> Result<Self, Error> {
        frames.frame()?.clone_into(heading);
        let mut heading = Bytes(heading);
        let [topic] = heading.array()?;
        let topic = *TOPICS
            .get(usize::from(topic))
            .ok_or_else(|| Error::damaged("a section is of an unknown kind"))?;
        let mut text = || heading.text().map(Cow::Borrowed);
        let address =
            Address { table: text()?, subscription: text()?, name: text()?, target: text()? };
        let count = heading.length()?;
        let blocks_left = count.div_ceil(BLOCK);
        Ok(Self { topic, address, count, frames, archetypes, blocks_left, held: Vec::new() })
    }

    /// Keeps the blocks in memory, so that they can be read more than once.
    pub(super) fn hold(&mut self) -> Result<(), Error> {
        while self.blocks_left > 0 {
            self.blocks_left -= 1;
            self.held.push(self.frames.frame()?.to_vec());
        }
        Ok(())
    }

    /// The values of the blocks that are held, whatever their types.
    pub(super) fn raw_values(&self) -> Result<Vec<Node<'_>>, Error> {
        let mut values = Vec::new();
        for bytes in &self.held {
            let count = BLOCK.min(self.count - values.len());
            let block = RawBlock::open(bytes, count)?;
            values.extend((0..count).map(|nth| block.value(nth)));
        }
        Ok(values)
    }

    /// A section of the same file with other blocks, which hold as many values.
    pub(super) fn with_blocks<'t>(
        &'t mut self,
        address: Address<'t>,
        held: Vec<Vec<u8>>,
    ) -> Section<'t, 'a> {
        let Self { topic, count, archetypes, .. } = *self;
        Section { topic, address, count, frames: self.frames, archetypes, blocks_left: 0, held }
    }

    /// Passes over the blocks that nothing has read.
    pub(super) fn finish(&mut self) -> Result<(), Error> {
        (0..mem::take(&mut self.blocks_left)).try_for_each(|_| self.frames.frame().map(drop))
    }

    pub(super) fn expect_count(&self, count: usize) -> Result<(), Error> {
        if self.count == count {
            return Ok(());
        }
        Err(Error::damaged(format_args!(
            "it has {} values where there must be {count}",
            self.count
        )))
    }

    pub(super) fn values<T: Serialize + Deserialize<'static>>(
        &mut self,
        type_names: TypeNames,
    ) -> Result<Vec<T>, Error> {
        let mut values = Vec::new();
        for nth in 0..self.count.div_ceil(BLOCK) {
            let block = match self.held.get(nth) {
                Some(held) => held,
                None => {
                    self.blocks_left -= 1;
                    self.frames.frame()?
                }
            };
            // The file's count is not trusted, so the capacity grows only with the values really
            // read.
            let left = self.count - values.len();
            if values.capacity() - values.len() < BLOCK.min(left) {
                values.reserve_exact(
                    left.min((7 * values.len()).max(block.len() / size_of::<T>().max(1)).max(1)),
                );
            }
            read_block(block, BLOCK.min(left), self.archetypes, type_names, &mut values)?;
        }
        values.shrink_to_fit();
        Ok(values)
    }

    /// Reads values that the library itself wrote. A wrong type then means damage, and not another
    /// schema.
    pub(super) fn own_values<T: Serialize + Deserialize<'static>>(
        &mut self,
    ) -> Result<Vec<T>, Error> {
        self.values(TypeNames::Checked).map_err(|error| match error.kind() {
            super::ErrorKind::Mismatch => Error::damaged(error),
            _ => error,
        })
    }

    pub(super) fn own_value<T: Serialize + Deserialize<'static>>(&mut self) -> Result<T, Error> {
        self.expect_count(1)?;
        Ok(self.own_values()?.remove(0))
    }
}

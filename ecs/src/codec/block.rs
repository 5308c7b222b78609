//! One block: its names, tags and data.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::decoder::{Decoder, SavedName, TypeNames};
use super::encoder::Streams;
use super::fault::ErrorKind;
use super::flat::{read_flat, write_flat};
use super::read_back::needing_readable_form;
use super::{Archetypes, Bytes, Fault, Form, MAX_NAME, push_number, push_text};

/// Whether `count` values may share their tags. The bound keeps a few bytes of a file from standing
/// for any amount of memory.
pub(super) fn may_share(tags: usize, count: usize, data: usize) -> bool {
    count > 1 && tags.saturating_mul(count) <= data.saturating_mul(64)
}

fn check_name(name: &str, kind: ErrorKind) -> Result<&str, Fault> {
    if name.len() > MAX_NAME {
        return Err(Fault::new(kind, format_args!("a name is longer than {MAX_NAME} bytes")));
    }
    Ok(name)
}

pub(crate) struct BlockWriter<'a> {
    streams: Streams<'a>,
    head: Vec<u8>,
    /// Only ever grows, so that it is not zeroed for each block.
    flat: Vec<u8>,
    /// The length of the block's data, if that is in `flat` and not in `streams`.
    flat_len: Option<usize>,
}

impl<'a> BlockWriter<'a> {
    pub(crate) fn new(archetypes: &'a Archetypes) -> Self {
        Self {
            streams: Streams::new(archetypes),
            head: Vec::new(),
            flat: Vec::new(),
            flat_len: None,
        }
    }

    /// For a checksum.
    pub(crate) fn sort_open_maps(&mut self) {
        self.streams.sorts_open_maps = true;
    }

    fn restart(&mut self) {
        self.streams.names.clear();
        self.streams.tags.clear();
        self.streams.data.clear();
        self.flat_len = None;
    }

    /// The length of the data in `flat`, if all values are like the one that is in `streams`.
    #[inline]
    fn try_flat<T: Serialize>(&mut self, count: usize, get: impl Fn(usize) -> T) -> Option<usize> {
        let stride = self.streams.data.len();
        // Trying one value first spares a long string the room for `count` of its length.
        let is_flat = stride > 0 && write_flat(&mut self.streams.data.clone(), stride, &get);
        let len = is_flat.then_some(stride * count)?;
        self.flat.resize(self.flat.len().max(len), 0);
        write_flat(&mut self.flat[..len], stride, get).then_some(len)
    }

    /// Makes a block of at least one value.
    pub(crate) fn write<T: Serialize>(
        &mut self,
        count: usize,
        get: impl Fn(usize) -> T,
    ) -> Result<(), Fault> {
        self.restart();
        self.streams.push(&get(0), Form::Compact)?;
        let first = self.streams.tags.len();
        let flat = may_share(first, count, self.streams.data.len().saturating_mul(count));
        self.flat_len = flat.then(|| self.try_flat(count, &get)).flatten();
        if self.flat_len.is_some() {
            return write_head(&mut self.head, &self.streams, true);
        }
        (1..count).try_for_each(|nth| self.streams.push(&get(nth), Form::Compact))?;
        let tags = &mut self.streams.tags;
        let shared = may_share(first, count, self.streams.data.len())
            && tags.chunks(first).all(|chunk| *chunk == tags[..first]);
        if shared {
            tags.truncate(first);
        }
        write_head(&mut self.head, &self.streams, shared)
    }

    /// Makes sure that the block just written from these values will load, and writes it anew if
    /// some need the readable form for that.
    pub(crate) fn ensure_loads<'v, T: Serialize + DeserializeOwned + 'v>(
        &mut self,
        count: usize,
        get: impl Fn(usize) -> &'v T,
    ) -> Result<(), Fault> {
        let is_flat = self.flat_len.is_some();
        let readable = needing_readable_form(self.bytes(), &self.streams, is_flat, count, &get)?;
        if readable.is_empty() {
            return Ok(());
        }
        self.restart();
        for nth in 0..count {
            let form = readable.binary_search(&nth).map_or(Form::Compact, |_| Form::Readable);
            self.streams.push(get(nth), form)?;
        }
        write_head(&mut self.head, &self.streams, false)
    }

    /// The block's head and its data.
    pub(crate) fn bytes(&self) -> [&[u8]; 2] {
        [&self.head, self.flat_len.map_or(&self.streams.data, |len| &self.flat[..len])]
    }
}

pub(super) fn write_head(head: &mut Vec<u8>, streams: &Streams, shared: bool) -> Result<(), Fault> {
    let Streams { archetypes, names, tags, .. } = streams;
    head.clear();
    head.push(shared.into());
    push_number(head, names.len());
    for name in names {
        let spellings = archetypes.spellings(name);
        push_text(head, check_name(&spellings[0], ErrorKind::Unsupported)?);
    }
    push_number(head, tags.len());
    head.extend_from_slice(tags);
    Ok(())
}

/// Appends the `count` values of a block.
pub(crate) fn read_block<T: Serialize + DeserializeOwned>(
    block: &[u8],
    count: usize,
    archetypes: &Archetypes,
    type_names: TypeNames,
    out: &mut Vec<T>,
) -> Result<(), Fault> {
    let (mut decoder, shared) = open(block, archetypes, type_names)?;
    let (tags, data) = (decoder.tags, decoder.data.0);
    if shared && !may_share(tags.0.len(), count, data.len()) {
        return Err(Fault::damaged("a block has too little data for its values"));
    }
    for nth in 0..count {
        if shared {
            decoder.tags = tags;
        }
        let value = decoder.value()?;
        if shared && !decoder.tags.0.is_empty() {
            break;
        }
        let is_unchanged =
            nth == 0 && shared && has_head(&value, &block[..block.len() - data.len()], archetypes);
        out.push(value);
        let (stride, len) = (data.len() - decoder.data.0.len(), out.len());
        if is_unchanged && stride.checked_mul(count) == Some(data.len()) {
            if read_flat(decoder.data.0, stride, |value| out.push(value)) {
                return Ok(());
            }
            out.truncate(len);
        }
    }
    if decoder.tags.0.is_empty() && decoder.data.0.is_empty() {
        return Ok(());
    }
    Err(Fault::damaged("a block holds more than its values"))
}

/// Whether the program would write the same head for values like this one.
fn has_head(value: &impl Serialize, head: &[u8], archetypes: &Archetypes) -> bool {
    let (mut streams, mut own) = (Streams::new(archetypes), Vec::new());
    let written = streams.push(value, Form::Compact);
    written.and_then(|()| write_head(&mut own, &streams, true)).is_ok() && own == head
}

/// Reads a block's head, and tells whether its values share their tags.
pub(super) fn open<'a>(
    block: &'a [u8],
    archetypes: &'a Archetypes,
    type_names: TypeNames,
) -> Result<(Decoder<'a>, bool), Fault> {
    let mut data = Bytes(block);
    let [shared] = data.array()?;
    let names = (0..data.number()?)
        .map(|_| Ok(SavedName { text: check_name(data.text()?, ErrorKind::Damaged)?, passed: "" }));
    let names = names.collect::<Result<_, Fault>>()?;
    let tags = Bytes(data.slice()?);
    if shared > 1 {
        return Err(Fault::damaged("a block is of an unknown kind"));
    }
    Ok((Decoder::new(archetypes, type_names, names, tags, data), shared == 1))
}

/// Values that each consist of `width` numbers of one type.
#[cfg(feature = "npz")]
pub(crate) struct Numbers {
    pub(crate) tag: super::Tag,
    pub(crate) width: usize,
    pub(crate) data: Vec<u8>,
}

#[cfg(feature = "npz")]
impl Numbers {
    pub(crate) fn of<'v, T: Serialize + DeserializeOwned + 'v>(
        count: usize,
        get: impl Fn(usize) -> &'v T,
    ) -> Option<Self> {
        use super::Tag;

        let archetypes = Archetypes::default();
        let mut writer = BlockWriter::new(&archetypes);
        let sample = if count == 0 { Some(super::flat::sample::<T>()?) } else { None };
        let get = |nth| sample.as_ref().unwrap_or_else(|| get(nth));
        writer.streams.push(get(0), Form::Compact).ok()?;
        writer.try_flat(count, get)?;

        let (mut tags, mut numbers) = (Bytes(&writer.streams.tags), Vec::new());
        while let Ok([byte]) = tags.array() {
            match Tag::from_byte(byte)? {
                Tag::End | Tag::Unit | Tag::Tuple => {}
                Tag::UnitStruct | Tag::Newtype | Tag::TupleStruct | Tag::Struct | Tag::Field => {
                    tags.number().ok()?;
                }
                number => numbers.push(number),
            }
        }
        let (tag, width) = (*numbers.first()?, numbers.len());
        numbers.iter().all(|&other| other == tag).then_some(Self { tag, width, data: writer.flat })
    }
}

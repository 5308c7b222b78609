//! The container: a header, and frames that each end with a checksum of all that came before.

use std::io::{self, BufWriter, Read, Write};

use crc32fast::Hasher;

use super::{Error, ErrorKind};

const MAGIC: &[u8; 8] = b"SLOTWISE";
const VERSION: u32 = 2;
/// A frame's length is not trusted: its buffer starts at this size, and grows as the bytes arrive.
const FIRST_READ: usize = 1 << 12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    World = 1,
    Parcel = 2,
}

fn header(version: u32, content: Content) -> Vec<u8> {
    [&MAGIC[..], &version.to_le_bytes(), &(content as u32).to_le_bytes()].concat()
}

pub(super) struct FrameWriter<'a> {
    out: BufWriter<&'a mut dyn Write>,
    crc: Hasher,
}

impl<'a> FrameWriter<'a> {
    pub(super) fn new(out: &'a mut dyn Write, content: Content) -> io::Result<Self> {
        let mut writer = Self { out: BufWriter::new(out), crc: Hasher::new() };
        writer.checked(&header(VERSION, content))?;
        Ok(writer)
    }

    fn checked(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.crc.update(bytes);
        self.out.write_all(bytes)
    }

    pub(super) fn frame(&mut self, pieces: &[&[u8]]) -> io::Result<()> {
        let len: usize = pieces.iter().map(|piece| piece.len()).sum();
        self.checked(&(len as u64).to_le_bytes())?;
        pieces.iter().try_for_each(|piece| self.checked(piece))?;
        self.out.write_all(&self.crc.clone().finalize().to_le_bytes())
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Reads no byte beyond the last frame that is asked for.
pub(super) struct FrameReader<'a> {
    input: &'a mut dyn Read,
    crc: Hasher,
    buffer: Vec<u8>,
}

fn cut_short() -> Error {
    Error::damaged("it ends too early")
}

fn fill(input: &mut dyn Read, bytes: &mut [u8]) -> Result<(), Error> {
    input.read_exact(bytes).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => cut_short(),
        _ => error.into(),
    })
}

impl<'a> FrameReader<'a> {
    pub(super) fn new(input: &'a mut dyn Read, content: Content) -> Result<Self, Error> {
        let mut found = Vec::new();
        input.take(header(VERSION, content).len() as u64).read_to_end(&mut found)?;
        // One reader serves all versions, since each version only adds sections and self-describing
        // forms.
        if !(1..=VERSION).any(|version| found == header(version, content)) {
            return Err(refuse_header(&found));
        }
        let mut crc = Hasher::new();
        crc.update(&found);
        Ok(Self { input, crc, buffer: Vec::new() })
    }

    pub(super) fn frame(&mut self) -> Result<&[u8], Error> {
        let (mut len, mut crc) = ([0; 8], [0; 4]);
        fill(self.input, &mut len)?;
        self.crc.update(&len);
        let (len, mut read) =
            (usize::try_from(u64::from_le_bytes(len)).map_err(|_| cut_short())?, 0);
        while read < len {
            let end = len.min(self.buffer.len().max(2 * read).max(FIRST_READ));
            self.buffer.resize(self.buffer.len().max(end), 0);
            fill(self.input, &mut self.buffer[read..end])?;
            read = end;
        }
        self.crc.update(&self.buffer[..len]);
        fill(self.input, &mut crc)?;
        if u32::from_le_bytes(crc) != self.crc.clone().finalize() {
            return Err(Error::damaged("a checksum does not match"));
        }
        Ok(&self.buffer[..len])
    }

    pub(super) fn expect_end(&mut self) -> Result<(), Error> {
        match self.input.take(1).read_to_end(&mut self.buffer)? {
            0 => Ok(()),
            _ => Err(Error::damaged("there are bytes after its end")),
        }
    }
}

fn refuse_header(found: &[u8]) -> Error {
    let foreign = |message| Error::new(ErrorKind::Foreign, message);
    let number = |at: usize| Some(u32::from_le_bytes(*found.get(at..)?.first_chunk()?));
    match (number(8), number(12)) {
        _ if found.is_empty() => foreign("it is empty"),
        _ if !MAGIC.starts_with(&found[..found.len().min(8)]) => {
            foreign("it was not written by Slotwise")
        }
        (Some(version), _) if version > VERSION => Error::new(
            ErrorKind::Newer,
            format!("it has format version {version}, and this release reads up to {VERSION}"),
        ),
        (_, None) => cut_short(),
        (Some(1..=VERSION), Some(1)) => foreign("it is a saved world, not a parcel"),
        (Some(1..=VERSION), Some(2)) => foreign("it is a parcel, not a saved world"),
        _ => Error::damaged("its header is not valid"),
    }
}

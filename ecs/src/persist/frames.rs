//! The container: a header, and frames that each end with a checksum of all that came before.

use std::io::{self, Read, Write};
use std::mem;

use crc32fast::Hasher;

use super::{Error, ErrorKind};

const MAGIC: &[u8; 8] = b"SLOTWISE";
const VERSION: u32 = 2;
/// The bytes of a frame's length, and of its checksum.
const LENGTH: usize = 8;
const CRC: usize = 4;
/// Buffers start at this size. A frame's length is not trusted, so a reader's grows as the bytes arrive.
const SMALL: usize = 1000;
/// A writer gathers this much before it writes.
const BUFFER: usize = 1 << 13;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    World = 1,
    Parcel = 2,
}

fn header(version: u32, content: Content) -> [u8; 16] {
    let mut header = [0; 16];
    header[..8].copy_from_slice(MAGIC);
    header[8..].copy_from_slice([version, content as u32].map(u32::to_le_bytes).as_flattened());
    header
}

pub(super) struct FrameWriter<'a> {
    out: &'a mut dyn Write,
    /// What has not gone to `out` yet.
    buffer: Vec<u8>,
    /// Where the frame that is being written starts in the buffer.
    start: usize,
    crc: Option<Hasher>,
}

impl<'a> FrameWriter<'a> {
    pub(super) fn new(out: &'a mut dyn Write, content: Content) -> Self {
        let (mut buffer, mut crc) = (Vec::with_capacity(SMALL), Hasher::new());
        buffer.extend(header(VERSION, content));
        crc.update(&buffer);
        Self { out, buffer, start: 0, crc: Some(crc) }
    }

    /// Leaves the frames' checksums out, for bytes that are only hashed.
    pub(super) fn unchecked(self) -> Self {
        Self { crc: None, ..self }
    }

    /// Starts a frame, and lends the buffer to append its first bytes to.
    pub(super) fn begin(&mut self) -> &mut Vec<u8> {
        self.start = self.buffer.len();
        self.buffer.extend([0; LENGTH]);
        &mut self.buffer
    }

    /// Ends the frame with these bytes, which are not copied if they are many.
    pub(super) fn end(&mut self, mut rest: &[u8]) -> io::Result<()> {
        if rest.len() < BUFFER {
            self.buffer.extend_from_slice(mem::take(&mut rest));
        }
        let frame = &mut self.buffer[self.start..];
        let len = frame.len() - LENGTH + rest.len();
        frame[..LENGTH].copy_from_slice(&(len as u64).to_le_bytes());
        self.crc.iter_mut().for_each(|crc| crc.update(frame));
        if !rest.is_empty() || self.buffer.len() >= BUFFER {
            self.crc.iter_mut().for_each(|crc| crc.update(rest));
            self.out.write_all(&self.buffer)?;
            self.out.write_all(rest)?;
            self.buffer.clear();
        }
        if let Some(crc) = self.crc.clone() {
            self.buffer.extend(crc.finalize().to_le_bytes());
        }
        Ok(())
    }

    pub(super) fn frame(&mut self, [head, data]: [&[u8]; 2]) -> io::Result<()> {
        self.begin().extend_from_slice(head);
        self.end(data)
    }

    pub(super) fn flush(self) -> io::Result<()> {
        self.out.write_all(&self.buffer)?;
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
        let mut found = Vec::with_capacity(SMALL);
        input.take(header(VERSION, content).len() as u64).read_to_end(&mut found)?;
        // One reader serves all versions, since each version only adds sections and self-describing
        // forms.
        if !(1..=VERSION).any(|version| found == header(version, content)) {
            return Err(refuse_header(&found));
        }
        let mut crc = Hasher::new();
        crc.update(&found);
        Ok(Self { input, crc, buffer: found })
    }

    pub(super) fn frame(&mut self) -> Result<&[u8], Error> {
        let mut len = [0; LENGTH];
        fill(self.input, &mut len)?;
        let body = usize::try_from(u64::from_le_bytes(len)).ok();
        let whole = body.and_then(|it| it.checked_add(LENGTH + CRC)).ok_or_else(cut_short)?;
        self.buffer[..LENGTH].copy_from_slice(&len);
        let mut read = LENGTH;
        while read < whole {
            let end = whole.min(self.buffer.len().max(2 * read).max(SMALL));
            self.buffer.resize(self.buffer.len().max(end), 0);
            fill(self.input, &mut self.buffer[read..end])?;
            read = end;
        }
        let (frame, crc) = self.buffer[..whole].split_at(whole - CRC);
        self.crc.update(frame);
        if *crc != self.crc.clone().finalize().to_le_bytes() {
            return Err(Error::damaged("a checksum does not match"));
        }
        Ok(&frame[LENGTH..])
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

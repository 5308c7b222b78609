//! Writing lengths and strings, and reading them from bytes that cannot be trusted.

use super::fault::Fault;
use super::varint;

/// Also for counts and indices.
#[inline]
pub(crate) fn push_length(out: &mut Vec<u8>, len: usize) {
    varint::push(out, len as u64);
}

#[inline]
pub(crate) fn push_text(out: &mut Vec<u8>, text: &str) {
    push_length(out, text.len());
    out.extend_from_slice(text.as_bytes());
}

/// What is left to read.
#[derive(Clone, Copy)]
pub(crate) struct Bytes<'a>(pub(crate) &'a [u8]);

#[cold]
fn overrun() -> Fault {
    Fault::damaged("a length reaches past the end of its frame")
}

impl<'a> Bytes<'a> {
    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(overrun)?;
        self.0 = rest;
        Ok(*first)
    }

    #[inline]
    pub(crate) fn length(&mut self) -> Result<usize, Fault> {
        let number = varint::read(&mut self.0, 63).map_err(|_| overrun())?;
        usize::try_from(number as u64).map_err(|_| overrun())
    }

    /// A length, and that many bytes.
    #[inline]
    pub(crate) fn slice(&mut self) -> Result<&'a [u8], Fault> {
        let len = self.length()?;
        self.take(len)
    }

    #[inline]
    pub(crate) fn take(&mut self, len: usize) -> Result<&'a [u8], Fault> {
        self.0.split_off(..len).ok_or_else(overrun)
    }

    #[inline]
    pub(crate) fn text(&mut self) -> Result<&'a str, Fault> {
        match self.slice()? {
            [] => Ok(""),
            bytes => str::from_utf8(bytes).map_err(|_| Fault::damaged("a string is not UTF-8")),
        }
    }
}

//! Lengths as LEB128, strings, and reading them without trust.

use super::Fault;

/// The bytes of a number, and how many of them count.
#[inline]
pub(super) fn leb128(mut number: u64) -> ([u8; 10], usize) {
    let (mut bytes, mut len) = ([0; 10], 0);
    while number >= 0x80 {
        bytes[len] = number as u8 | 0x80;
        (number, len) = (number >> 7, len + 1);
    }
    bytes[len] = number as u8;
    (bytes, len + 1)
}

#[inline]
pub(crate) fn push_number(out: &mut Vec<u8>, number: usize) {
    let (bytes, len) = leb128(number as u64);
    out.extend(bytes.into_iter().take(len));
}

pub(crate) fn push_text(out: &mut Vec<u8>, text: &str) {
    push_number(out, text.len());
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
    pub(crate) fn number(&mut self) -> Result<usize, Fault> {
        let mut number = 0_u64;
        for shift in (0..63).step_by(7) {
            let [byte] = self.array()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return usize::try_from(number).map_err(|_| overrun());
            }
        }
        Err(overrun())
    }

    /// A length, and that many bytes.
    pub(crate) fn slice(&mut self) -> Result<&'a [u8], Fault> {
        let len = self.number()?;
        self.take(len)
    }

    pub(crate) fn take(&mut self, len: usize) -> Result<&'a [u8], Fault> {
        self.0.split_off(..len).ok_or_else(overrun)
    }

    pub(crate) fn text(&mut self) -> Result<&'a str, Fault> {
        str::from_utf8(self.slice()?).map_err(|_| Fault::damaged("a string is not UTF-8"))
    }
}

//! Unsigned LEB128: seven bits a byte, lowest first. The top bit says that another byte follows.

/// Why a varint cannot be read.
pub(crate) enum Malformed {
    CutShort,
    TooLong,
}

/// Hands the bytes of a number to `put`.
#[inline(always)]
pub(crate) fn write(number: impl Into<u128>, mut put: impl FnMut(u8)) {
    let mut number = number.into();
    while number >= 0x80 {
        put(number as u8 | 0x80);
        number >>= 7;
    }
    put(number as u8);
}

#[inline]
pub(crate) fn push(out: &mut Vec<u8>, number: impl Into<u128>) {
    write(number, |byte| out.push(byte));
}

/// The bytes of a number, padded with zeros, and the length without the padding.
#[inline]
pub(super) fn to_array(number: usize) -> ([u8; 10], usize) {
    let (mut bytes, mut len) = ([0; 10], 0);
    write(number as u64, |byte| (bytes[len], len) = (byte, len + 1));
    (bytes, len)
}

/// Takes a number off the front of `bytes`. It may have as many bytes as `max_bits` bits need.
#[inline(always)]
pub(crate) fn read(bytes: &mut &[u8], max_bits: u32) -> Result<u128, Malformed> {
    match **bytes {
        [byte @ ..0x80, ..] => {
            *bytes = &bytes[1..];
            Ok(byte.into())
        }
        _ => read_long(bytes, max_bits),
    }
}

fn read_long(bytes: &mut &[u8], max_bits: u32) -> Result<u128, Malformed> {
    let mut number = 0;
    for shift in (0..max_bits).step_by(7) {
        let &byte = bytes.split_off_first().ok_or(Malformed::CutShort)?;
        number |= u128::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err(Malformed::TooLong)
}

//! A value's bytes, kept in place if they are few.

const SHORT: usize = size_of::<u128>();

/// Up to 16 bytes as a number. Two loads that overlap need neither a loop nor a call.
#[inline(always)]
pub(super) fn little_endian(bytes: &[u8]) -> u128 {
    let len = bytes.len();
    if let Some((&low, &high)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        return u128::from(u64::from_le_bytes(low))
            | u128::from(u64::from_le_bytes(high)) << (8 * (len - 8));
    }
    let word = match (bytes.first_chunk().zip(bytes.last_chunk()), bytes) {
        (Some((&low, &high)), _) => {
            u64::from(u32::from_le_bytes(low))
                | u64::from(u32::from_le_bytes(high)) << (8 * (len - 4))
        }
        (_, []) => 0,
        _ => [0, len / 2, len - 1]
            .iter()
            .fold(0, |word, &at| word | u64::from(bytes[at]) << (8 * at)),
    };
    word.into()
}

#[derive(Clone)]
pub enum ValueBytes {
    /// A length, and that many bytes followed by zeros.
    Short(u8, [u8; SHORT]),
    Long(Box<[u8]>),
}

impl Default for ValueBytes {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl ValueBytes {
    pub const EMPTY: Self = Self::Short(0, [0; SHORT]);

    #[inline]
    pub fn get(&self) -> &[u8] {
        match self {
            Self::Short(len, bytes) => &bytes[..usize::from(*len)],
            Self::Long(bytes) => bytes,
        }
    }

    /// The bytes as a number, if they are few.
    #[inline]
    pub fn as_number(&self) -> Option<u128> {
        if let Self::Short(_, bytes) = self { Some(u128::from_le_bytes(*bytes)) } else { None }
    }

    /// Returns whether the bytes differ from the old ones.
    #[inline(always)]
    pub fn set(&mut self, new: &[u8]) -> bool {
        match self {
            Self::Short(len, old) if new.len() <= SHORT => {
                let padded = little_endian(new);
                let differ = (usize::from(*len), u128::from_le_bytes(*old)) != (new.len(), padded);
                (*len, *old) = (new.len() as u8, padded.to_le_bytes());
                differ
            }
            _ => self.set_long(new),
        }
    }

    fn set_long(&mut self, new: &[u8]) -> bool {
        match self {
            Self::Long(old) if **old == *new => return false,
            Self::Long(old) if old.len() == new.len() => old.copy_from_slice(new),
            _ if new.len() <= SHORT => {
                *self = Self::Short(new.len() as u8, little_endian(new).to_le_bytes())
            }
            _ => *self = Self::Long(new.into()),
        }
        true
    }

    /// Appends the bytes. A copy of fixed length needs no call to `memcpy`.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Short(len, bytes) => {
                out.extend_from_slice(bytes);
                out.truncate(out.len() - SHORT + usize::from(*len));
            }
            Self::Long(bytes) => out.extend_from_slice(bytes),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_comes_back_and_is_told_from_the_others() {
        let (all, mut kept) = (Vec::from_iter((0..40).map(|it| it * 5)), ValueBytes::EMPTY);
        for len in (1..40).chain((0..39).rev()) {
            assert!(kept.set(&all[..len]) && !kept.set(&all[..len]));
            let mut written = vec![7];
            kept.write(&mut written);
            assert_eq!((kept.get(), &written[1..]), (&all[..len], &all[..len]));
        }
    }
}

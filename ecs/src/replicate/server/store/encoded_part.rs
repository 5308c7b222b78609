//! The bytes of one part of one entity, and when they last changed.

/// The most bytes that are kept inline. With their length, they take no more room than a `Vec`.
const SHORT: usize = 22;

#[derive(Clone)]
enum Bytes {
    Short(u8, [u8; SHORT]),
    Long(Box<[u8]>),
}

#[derive(Clone)]
#[repr(align(32))]
pub struct EncodedPart {
    bytes: Bytes,
    /// The tick of the last change, or zero if the part has no value.
    pub changed: u32,
}

impl EncodedPart {
    pub(super) const EMPTY: Self = Self { bytes: Bytes::Short(0, [0; SHORT]), changed: 0 };

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Short(len, bytes) => &bytes[..usize::from(*len)],
            Bytes::Long(bytes) => bytes,
        }
    }

    /// Appends the bytes. A copy of fixed length needs no call to `memcpy`.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        match &self.bytes {
            Bytes::Short(len, bytes) => {
                out.extend_from_slice(bytes);
                out.truncate(out.len() - SHORT + usize::from(*len));
            }
            Bytes::Long(bytes) => out.extend_from_slice(bytes),
        }
    }

    /// Stores the value in `buffer`, and returns whether it differs from the old value.
    #[inline(always)]
    pub(super) fn take_over(&mut self, buffer: &mut Vec<u8>, now: u32) -> bool {
        let len = buffer.len();
        if len <= SHORT {
            buffer.extend_from_slice(&[0; SHORT]);
            let new = *buffer.first_chunk().expect("it is padded");
            buffer.truncate(len);
            if self.changed != 0
                && matches!(&self.bytes, Bytes::Short(old_len, old) if usize::from(*old_len) == len && *old == new)
            {
                return false;
            }
            self.bytes = Bytes::Short(len as u8, new);
        } else {
            match &mut self.bytes {
                Bytes::Long(old) if **old == **buffer => return false,
                Bytes::Long(old) if old.len() == len => old.copy_from_slice(buffer),
                other => *other = Bytes::Long(buffer.as_slice().into()),
            }
        }
        self.changed = now;
        true
    }
}

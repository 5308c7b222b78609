//! One part of one entity.

/// What fits beside a length where a `Vec` would be.
const SHORT: usize = 22;

#[derive(Clone)]
enum Bytes {
    Short(u8, [u8; SHORT]),
    Long(Box<[u8]>),
}

#[derive(Clone)]
#[repr(align(32))]
pub struct Cell {
    bytes: Bytes,
    /// Zero if it has no value.
    pub changed: u32,
}

impl Cell {
    pub(super) const EMPTY: Self = Self { bytes: Bytes::Short(0, [0; SHORT]), changed: 0 };

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Short(len, bytes) => &bytes[..usize::from(*len)],
            Bytes::Long(bytes) => bytes,
        }
    }

    /// Appends its bytes. A copy of fixed length is no call.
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

    /// Takes the value in `buffer`, and returns whether that is another.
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

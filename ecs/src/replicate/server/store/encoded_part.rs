//! The bytes of one part of one entity, and when they last changed.

use crate::replicate::values::ValueBytes;

#[derive(Clone)]
#[repr(align(32))]
pub struct EncodedPart {
    pub bytes: ValueBytes,
    /// The tick of the last change, or zero if the part has no value.
    pub changed: u32,
}

impl EncodedPart {
    pub(super) const EMPTY: Self = Self { bytes: ValueBytes::EMPTY, changed: 0 };

    /// Stores a value, and returns whether it differs from the old value.
    #[inline(always)]
    pub(super) fn take_over(&mut self, bytes: &[u8], now: u32) -> bool {
        let is_another = self.bytes.set(bytes) || self.changed == 0;
        if is_another {
            self.changed = now;
        }
        is_another
    }
}

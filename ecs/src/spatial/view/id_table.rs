//! Finding an id among the entities that a viewer knew.

use std::hash::{Hash, Hasher};

/// Open addressing, so sparse that a probe rarely takes a second step.
#[derive(Default)]
pub(super) struct IdTable(Vec<u16>);

impl IdTable {
    const VACANT: u16 = u16::MAX;

    /// Returns whether the ids all differ.
    pub(super) fn fill<T, Id: Hash + Eq>(
        &mut self,
        entries: &[T],
        id_of: impl Fn(&T) -> Id,
    ) -> bool {
        self.0.clear();
        self.0.resize((16 * entries.len()).next_power_of_two(), Self::VACANT);
        let mut all_differ = true;
        for (id, at) in entries.iter().map(&id_of).zip(0..Self::VACANT) {
            let mut bucket = self.home(&id);
            while let Some(other) = entries.get(usize::from(self.0[bucket])) {
                all_differ &= id_of(other) != id;
                bucket = (bucket + 1) & (self.0.len() - 1);
            }
            self.0[bucket] = at;
        }
        all_differ
    }

    #[inline(always)]
    pub(super) fn find<'a, T, Id: Hash + Eq>(
        &self,
        entries: &'a mut [T],
        id_of: impl Fn(&T) -> Id,
        id: Id,
    ) -> Option<&'a mut T> {
        let mut bucket = self.home(&id);
        loop {
            let at = usize::from(self.0[bucket]);
            if id_of(entries.get(at)?) == id {
                return Some(&mut entries[at]);
            }
            bucket = (bucket + 1) & (self.0.len() - 1);
        }
    }

    #[inline(always)]
    fn home(&self, id: &impl Hash) -> usize {
        let mut hasher = IdHasher(0);
        id.hash(&mut hasher);
        hasher.finish() as usize & (self.0.len() - 1)
    }
}

/// Ids are a few integers that no stranger chooses, so one multiplication mixes them well enough.
struct IdHasher(u64);

impl Hasher for IdHasher {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline(always)]
    fn write_u32(&mut self, value: u32) {
        self.write_u64(value.into());
    }

    #[inline(always)]
    fn write_u64(&mut self, value: u64) {
        self.0 = self.0.rotate_left(20) ^ value;
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 43
    }
}

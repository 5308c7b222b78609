//! What a stream can be named by. `Hash` would differ between platforms.

use xxhash_rust::xxh3::xxh3_128;

use crate::family::Family;
use crate::{AnyId, Archetype, Id};

/// An id, an integer, a string, or an array or tuple of those.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot name a stream of dice",
    label = "expected an id, an integer, a string, or an array or tuple of those",
    note = "a slot changes as rows move: ask the query for `@id`"
)]
pub trait DiceKey {
    /// The origin of this key's stream, given the origin of the parent stream.
    #[doc(hidden)]
    fn fork(self, parent: u128) -> u128;
}

#[inline]
fn mix(parent: u128, key: u128) -> u128 {
    xxh3_128([parent.to_le_bytes(), key.to_le_bytes()].as_flattened())
}

macro_rules! key {
    ($(<$param:ident: $bound:ident>)? for $key:ty = |$it:ident| $bits:expr) => {
        #[diagnostic::do_not_recommend]
        impl$(<$param: $bound>)? DiceKey for $key {
            #[inline]
            fn fork(self, parent: u128) -> u128 {
                let $it = self;
                mix(parent, $bits)
            }
        }
    };
    ($($integer:ident)*) => {$(key!(for $integer = |number| number as i128 as u128);)*};
}

key!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
key!(for &str = |text| xxh3_128(text.as_bytes()));
key!(for AnyId = |id| id.to_bits());
key!(<A: Archetype> for Id<A> = |id| AnyId::from(id).to_bits());
key!(<F: Family> for F = |id| AnyId::from(id).to_bits());

#[diagnostic::do_not_recommend]
impl<K: DiceKey, const N: usize> DiceKey for [K; N] {
    #[inline]
    fn fork(self, parent: u128) -> u128 {
        self.into_iter().fold(parent, |parent, key| key.fork(parent))
    }
}

macro_rules! tuple {
    ($($part:ident $at:tt)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($part: DiceKey),*> DiceKey for ($($part,)*) {
            #[inline]
            fn fork(self, mut parent: u128) -> u128 {
                $(parent = self.$at.fork(parent);)*
                parent
            }
        }
    };
}

tuple!(A 0 B 1);
tuple!(A 0 B 1 C 2);
tuple!(A 0 B 1 C 2 D 3);

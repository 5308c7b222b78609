//! The copies that reading back makes, which a program should notice as little as can be.

use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::de::value::Error;
use serde::de::{DeserializeOwned, Deserializer, Error as _, Visitor};
use serde::forward_to_deserialize_any;

/// A value may object to being dropped unused. That is no reason to lose a save.
pub(super) struct Scratch<T>(Option<T>);

impl<T> Scratch<T> {
    #[inline(always)]
    pub(super) fn new(copy: T) -> Self {
        Self(Some(copy))
    }
}

impl<T> Deref for Scratch<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is there until the drop")
    }
}

impl<T> Drop for Scratch<T> {
    #[inline(always)]
    fn drop(&mut self) {
        if std::mem::needs_drop::<T>() {
            let _ = catch_unwind(AssertUnwindSafe(|| self.0 = None));
        }
    }
}

/// Whether a type asks for nothing but `()`, as a token or a permit does. No value is made.
pub(super) fn reads_unit<T: DeserializeOwned>() -> bool {
    let mut asked = false;
    let _ = T::deserialize(UnitProbe(&mut asked)).map(Scratch::new);
    asked
}

struct UnitProbe<'a>(&'a mut bool);

impl<'de> Deserializer<'de> for UnitProbe<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom("this is only a probe"))
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        *self.0 = true;
        self.deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

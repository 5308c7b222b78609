//! The name that `#[system(name = "..")]` gives to a function. Only the function's signature can
//! carry the name.

use std::marker::PhantomData;
use std::ops::Deref;

use super::{Outcome, SystemError};

/// Up to sixteen bytes of a name, the first one lowest.
#[doc(hidden)]
pub struct Letters<const BYTES: u128>;

/// A tree of pairs of [`Letters`].
pub trait Text {
    fn write(out: &mut Vec<u8>);
}

impl<const BYTES: u128> Text for Letters<BYTES> {
    fn write(out: &mut Vec<u8>) {
        out.extend(BYTES.to_le_bytes().into_iter().filter(|&byte| byte != 0));
    }
}

impl<A: Text, B: Text> Text for (A, B) {
    fn write(out: &mut Vec<u8>) {
        A::write(out);
        B::write(out);
    }
}

/// What a system with a name returns. It dereferences to what the function's body returned.
#[doc(hidden)]
pub struct WithName<N, T>(T, PhantomData<fn() -> N>);

impl<N, T> WithName<N, T> {
    #[inline(always)]
    pub fn call(body: impl FnOnce() -> T) -> Self {
        Self(body(), PhantomData)
    }
}

impl<N, T> Deref for WithName<N, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<N: Text, T: Outcome> Outcome for WithName<N, T> {
    const FALLIBLE: bool = T::FALLIBLE;

    fn system_name() -> Option<String> {
        let mut bytes = Vec::new();
        N::write(&mut bytes);
        String::from_utf8(bytes).ok()
    }

    #[inline(always)]
    fn into_result(self) -> Result<bool, SystemError> {
        self.0.into_result()
    }
}

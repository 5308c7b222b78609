//! The shape of a type, found by noting what its `Deserialize` asks for.
//!
//! The shape tells two replicated schemas apart, and shows which types a packet could make take any
//! time or stack. The samples give a recorded column its whole type before the first row.

use serde::Deserialize;

#[cfg(feature = "replicate")]
pub(crate) use super::probe::Holder;
use super::probe::Probe;
pub(crate) use super::probe::Shape;

/// Finds a type's shape, and hands the samples to `sample`. Between them the samples have every
/// variant, and an item in each option and collection.
pub(crate) fn trace<T: Deserialize<'static>>(
    mut sample: impl FnMut(T),
) -> Result<Shape, &'static str> {
    let mut probe = Probe::<true>::default();
    loop {
        probe.has_more = false;
        T::deserialize(&mut probe).into_iter().for_each(&mut sample);
        if let Some(refusal) = probe.refusal {
            return Err(refusal);
        }
        if !probe.has_more {
            return Ok(probe.shape);
        }
    }
}

/// Makes values that show all of a type, for learning its schema before any real value is seen: every variant,
/// and something in each option and collection. It makes none that the type's `Deserialize` rejects.
pub fn for_each_sample<T: Deserialize<'static>>(sample: impl FnMut(T)) {
    _ = trace(sample);
}

//! The shape of a type, found by noting what its `Deserialize` asks for.
//!
//! The shape tells two replicated schemas apart, and shows which types a packet could make take any
//! time or stack. The samples give a recorded column its whole type before the first row.

use serde::de::DeserializeOwned;

use super::ids::NO_ARCHETYPE;
#[cfg(feature = "replicate")]
pub(crate) use super::probe::Holder;
use super::probe::Probe;
pub(crate) use super::probe::Shape;

/// Finds a type's shape, and hands the samples to `sample`. Between them the samples have every
/// variant, and an item in each option and collection.
pub(crate) fn trace<T: DeserializeOwned>(sample: impl FnMut(T)) -> Result<Shape, &'static str> {
    run(NO_ARCHETYPE, sample)
}

/// Makes the samples of [`trace`], with this archetype's tag in each `AnyId` and each family's id.
#[cfg(feature = "record")]
pub(crate) fn sample_with_ids_of<T: DeserializeOwned>(tag: u64, sample: impl FnMut(T)) {
    _ = run(tag, sample);
}

fn run<T: DeserializeOwned>(tag: u64, mut sample: impl FnMut(T)) -> Result<Shape, &'static str> {
    let mut probe = Probe::<true>::new(tag);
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

//! What the explorer needs of a world beyond reflection, found by asking the compiler about its types.

use std::marker::PhantomData;

use super::map::Layer;
use crate::reflect::{self, Edit};
use crate::{CanRestore, Rollback, Snapshot, World};

/// A world that an [`Explorer`](super::Explorer) can show. `world!` and `model!` make each of theirs one, so only
/// generic code names this.
pub trait Explorable: World {
    #[doc(hidden)]
    fn find_parts() -> Parts<Self>;
}

pub(super) type Restore<W> = Box<dyn Fn(&mut W) + Send>;
type LayerOf<W> = for<'w> fn(&'w W) -> Box<dyn Layer + 'w>;

#[doc(hidden)]
pub struct Parts<W> {
    /// The grids, lattices and fields, with the names of their resources.
    pub(super) layers: Vec<(&'static str, LayerOf<W>)>,
    pub(super) clock: Option<fn(&W) -> u64>,
    pub(super) snapshot: Option<fn(&W) -> Restore<W>>,
    pub(super) host: Option<Host<W>>,
}

/// For a world that serves clients.
pub(super) struct Host<W> {
    pub(super) clients: fn(&W) -> serde_json::Value,
    pub(super) has_journal: fn(&W) -> bool,
    pub(super) edit: fn(&mut W, Edit) -> Result<(), reflect::Error>,
}

impl<W> Default for Parts<W> {
    fn default() -> Self {
        Self { layers: Vec::new(), clock: None, snapshot: None, host: None }
    }
}

impl<W> Parts<W> {
    /// The first way that is found to show a resource stands.
    #[cfg(any(feature = "sim", feature = "spatial"))]
    pub(super) fn add_layer(&mut self, name: &'static str, layer: LayerOf<W>) {
        if self.layers.iter().all(|it| it.0 != name) {
            self.layers.push((name, layer));
        }
    }
}

/// `world!` asks `Probe::<T>` about the world and each resource. The inherent functions answer where their bounds
/// hold, and [`NoPart`]'s for the rest.
#[doc(hidden)]
pub struct Probe<T>(PhantomData<T>);

#[doc(hidden)]
pub trait NoPart {
    fn snapshots<W>(_: &mut Parts<W>) {}
    fn by_serde<W>(_: &mut Parts<W>, _: &'static str) {}
    fn by_debug<W>(_: &mut Parts<W>, _: &'static str) {}
    fn plain<W>(_: &mut Parts<W>, _: &'static str) {}
}

impl<T> NoPart for Probe<T> {}

impl<W: CanRestore + Rollback> Probe<W>
where
    Snapshot<W>: Send,
{
    pub fn snapshots(parts: &mut Parts<W>) {
        parts.snapshot = Some(|world| {
            let snapshot = world.snapshot();
            Box::new(move |world| world.restore(&snapshot))
        });
    }
}

#[cfg(feature = "sim")]
impl Probe<crate::sim::Clock> {
    pub fn plain<W: crate::HasResource<crate::sim::Clock>>(parts: &mut Parts<W>, _: &'static str) {
        parts.clock = Some(|world| world.resource::<crate::sim::Clock>().tick());
    }
}

#[cfg(feature = "replicate")]
impl Probe<crate::replicate::Server> {
    pub fn plain<W: crate::HasResource<crate::replicate::Server>>(
        parts: &mut Parts<W>,
        _: &'static str,
    ) {
        use crate::replicate::Server;
        parts.host = Some(Host {
            clients: |world| super::systems::clients(world.resource()),
            has_journal: |world| world.resource::<Server>().has_journal(),
            edit: Server::edit,
        });
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __explored {
    ($world:ident, $($name:literal: $resource:ty),*) => {
        impl $crate::explore::Explorable for $world {
            // So that it is compiled only where it is called.
            #[inline]
            fn find_parts() -> $crate::explore::expanded::Parts<Self> {
                #[allow(unused_imports)]
                use $crate::explore::expanded::{NoPart as _, Probe as __Probe};
                let mut parts = $crate::explore::expanded::Parts::<Self>::default();
                __Probe::<Self>::snapshots(&mut parts);
                $(
                    __Probe::<$resource>::by_serde::<Self>(&mut parts, $name);
                    __Probe::<$resource>::by_debug::<Self>(&mut parts, $name);
                    __Probe::<$resource>::plain::<Self>(&mut parts, $name);
                )*
                parts
            }
        }
    };
}

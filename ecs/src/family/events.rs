//! The lifecycle events of a whole family.

use super::Family;
use crate::HasEvent;
use crate::world::{EventProbe, ListedIn, Registry, ValueInfo, event, id_at};

/// Like [`ecs::Spawned`](crate::Spawned), for every member of `F`.
pub type Spawned<F> = crate::Spawned<F, F>;
/// Like [`ecs::Departed`](crate::Departed), for every member of `F`.
pub type Departed<F> = crate::Departed<F, F>;
/// Like [`ecs::Subscribed`](crate::Subscribed), for every member of `F`.
pub type Subscribed<F, S> = crate::Subscribed<F, S, F>;
/// Like [`ecs::Unsubscribed`](crate::Unsubscribed), for every member of `F`.
pub type Unsubscribed<F, S> = crate::Unsubscribed<F, S, F>;

event! {
    /// Like [`ecs::Despawned`](crate::Despawned), for every member of `F`. It has no row.
    #[derive(Clone, Copy, Debug)]
    []
    pub struct Despawned<F> {
        /// The id that the entity had.
        pub id: F,
    }
}

impl<F> EventProbe<Despawned<F>> {
    pub fn register<W: HasEvent<Despawned<F>>>(registry: &mut Registry<W>, info: ValueInfo)
    where
        F: Family + ListedIn<W>,
    {
        registry.lifecycle_event::<_, F>(info, None, |entry| {
            entry.on_despawn.push(|store, tables, table, slot| {
                W::queue_mut(store).send(Despawned { id: id_at::<W, F>(tables, table, slot) });
            });
        });
    }
}

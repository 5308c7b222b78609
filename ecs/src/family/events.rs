//! The lifecycle events of a whole family.

use std::fmt;
use std::marker::PhantomData;

use super::Family;
use crate::table::Table;
use crate::world::{EventProbe, Layout, ListedIn, MemberIn, Registry, Subject, ValueInfo, id_in};
use crate::{HasEvent, Subscription};

fn id_at<W: Layout, F: ListedIn<W>>(tables: &[Table], table: usize, slot: usize) -> F::Id {
    id_in::<W, F>(table, tables[table].rows.id_at(slot))
}

macro_rules! of_entities {
    ($($(#[$doc:meta])* $event:ident { $($(#[$about:meta])* $flag:ident)? } => $hooks:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize))]
        #[non_exhaustive]
        pub struct $event<F> {
            /// The entity.
            pub id: F,
            $(
                $(#[$about])*
                #[cfg_attr(feature = "persist", serde(default))]
                pub $flag: bool,
            )?
        }

        impl<F> EventProbe<$event<F>> {
            pub fn register<W: HasEvent<$event<F>>>(registry: &mut Registry<W>, info: ValueInfo)
            where
                F: Family + ListedIn<W>,
            {
                registry.event(info, Some(Subject { tables: F::TABLES, subscription: None }));
                for &table in F::TABLES {
                    registry.tables[table].$hooks.push(|store, tables, table, slot $(, $flag)?| {
                        let id = id_at::<W, F>(tables, table, slot);
                        W::queue_mut(store).send($event { id $(, $flag)? });
                    });
                }
            }
        }
    )*};
}

of_entities! {
    /// Like [`ecs::Spawned`](crate::Spawned), for every member of `F`.
    Spawned {
        /// Whether it came in a parcel, and so has lived before.
        is_adopted
    } => on_spawn,
    /// Like [`ecs::Despawned`](crate::Despawned), for every member of `F`. It has no row.
    Despawned {} => on_despawn,
    /// Like [`ecs::Departed`](crate::Departed), for every member of `F`.
    Departed {} => on_depart,
}

macro_rules! of_members {
    ($($(#[$doc:meta])* $event:ident => $hooks:ident,)*) => {$(
        $(#[$doc])*
        #[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize))]
        #[non_exhaustive]
        pub struct $event<F, S> {
            /// The entity.
            pub id: F,
            #[cfg_attr(feature = "persist", serde(skip))]
            subscription: PhantomData<fn() -> S>,
        }

        impl<F: Copy, S> Clone for $event<F, S> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<F: Copy, S> Copy for $event<F, S> {}

        impl<F: fmt::Debug, S> fmt::Debug for $event<F, S> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($event)).field("id", &self.id).finish()
            }
        }

        impl<F, S> EventProbe<$event<F, S>> {
            pub fn register<W: HasEvent<$event<F, S>>>(registry: &mut Registry<W>, info: ValueInfo)
            where
                F: Family + ListedIn<W> + MemberIn<W, S>,
                S: Subscription,
            {
                registry.event(info, Some(Subject { tables: F::TABLES, subscription: Some(S::LABEL) }));
                for &table in F::TABLES {
                    let position = registry.tables[table].position(S::LABEL);
                    let entry = &mut registry.tables[table].subscriptions[position];
                    entry.$hooks.push(|store, tables, table, slot| {
                        let id = id_at::<W, F>(tables, table, slot);
                        W::queue_mut(store).send($event { id, subscription: PhantomData });
                    });
                }
            }
        }
    )*};
}

of_members! {
    /// Like [`ecs::Subscribed`](crate::Subscribed), for every member of `F`.
    Subscribed => on_join,
    /// Like [`ecs::Unsubscribed`](crate::Unsubscribed), for every member of `F`.
    Unsubscribed => on_leave,
}

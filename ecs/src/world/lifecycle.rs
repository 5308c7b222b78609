//! Events that the world sends by itself, once `world!` lists them.

use std::fmt;
use std::marker::PhantomData;

use super::registry::TableEntry;
use super::{
    ColumnsIn, HasArchetype, HasEvent, IndexedLink, LastValues, Layout, ListedIn, MemberIn,
    Registry, Subject, Target, ValueInfo,
};
use crate::names::id::RawId;
use crate::names::label::TypeLabel;
use crate::table::{ArchetypeOrFamily, CloneFields, Identifier, Table};
use crate::{Archetype, Id, Subscription};

/// Declares an event, which has serde's traits where files need them. `[..]` holds serde's options.
macro_rules! event {
    (
        $(#[$attr:meta])* [$($options:tt)*]
        pub struct $name:ident<$($param:ident $(: $bound:ident)? $(= $default:ty)?),*> {
            $($(#[$doc:meta])* $vis:vis $field:ident: $ty:ty $([$option:ident])?,)*
        }
    ) => {
        $(#[$attr])*
        #[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize), serde($($options)*))]
        #[non_exhaustive]
        pub struct $name<$($param $(: $bound)? $(= $default)?),*> {
            $($(#[$doc])* $(#[cfg_attr(feature = "persist", serde($option))])? $vis $field: $ty,)*
        }
    };
}

pub(crate) use event;

event! {
    /// An entity of `A` was spawned. `I` is only given by [a family's form](crate::family::Spawned).
    ///
    /// As with the other lifecycle events, a world sends this event only if `world!` lists it:
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Archetype)]
    /// struct Orc;
    /// world! { struct Cave { archetypes: [Orc], events: [Spawned<Orc>] } }
    ///
    /// let mut cave = Cave::new();
    /// let orc = cave.spawn(Orc);
    /// assert!(cave.read_events::<Spawned<Orc>>().map(|born| born.id).eq([orc]));
    /// ```
    []
    pub struct Spawned<A, I = Id<A>> {
        /// The new entity. It may have died since.
        pub id: I,
        /// Whether the entity came in a parcel, and so has lived before.
        pub is_adopted: bool [default],
        of: PhantomData<fn() -> A> [skip],
    }
}

event! {
    /// An entity of `A` was despawned: directly, by a cascade, or by `clear`. An entity that leaves
    /// in a parcel has not died, and is [`Departed`].
    ///
    /// Listing this event needs every field of `A` to be `Clone`. Unless the event is transient, a
    /// snapshot needs `A` itself to be `Clone`, and a file needs serde's traits on it.
    #[derive(Clone, Debug)]
    []
    pub struct Despawned<A> {
        /// The id that the entity had.
        pub id: Id<A>,
        /// The entity's last values. A link still names a target that died along with the entity.
        pub row: A,
    }
}

event! {
    /// An entity of `A` left the world in a parcel, by `take`.
    []
    pub struct Departed<A, I = Id<A>> {
        /// The id that the entity had.
        pub id: I,
        of: PhantomData<fn() -> A> [skip],
    }
}

event! {
    /// An entity of `A` joined the subscription `S`, also by being spawned with it.
    ///
    /// Replacing a payload sends nothing, nor does leaving and joining again within one system.
    []
    pub struct Subscribed<A, S, I = Id<A>> {
        /// The new member.
        pub id: I,
        of: PhantomData<fn() -> (A, S)> [skip],
    }
}

event! {
    /// An entity of `A` left the subscription `S`, also by being despawned.
    []
    pub struct Unsubscribed<A, S, I = Id<A>> {
        /// The former member.
        pub id: I,
        of: PhantomData<fn() -> (A, S)> [skip],
    }
}

event! {
    /// The target of the link `F` died, and the entity that holds the link lives on.
    ///
    /// `F` is a [`field!`](crate::field), and the link must be `#[ecs(link(index))]`.
    [bound = "<F::Holder as ArchetypeOrFamily>::Id: crate::persist::Serde, <Target<F> as ArchetypeOrFamily>::Id: crate::persist::Serde"]
    pub struct LinkBroken<F: IndexedLink> {
        /// The entity whose link now reads `None`.
        pub id: <F::Holder as ArchetypeOrFamily>::Id,
        /// The id that the link had.
        pub target: <Target<F> as ArchetypeOrFamily>::Id,
    }
}

/// A derive would demand `Clone` and `Debug` of the archetypes too.
macro_rules! copy_and_debug {
    ($($name:ident<$($param:ident $(: $bound:ident)?),*> { $($field:ident),* })*) => {$(
        impl<$($param $(: $bound)?),*> Clone for $name<$($param),*> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($param $(: $bound)?),*> Copy for $name<$($param),*> {}

        impl<$($param $(: $bound)?),*> fmt::Debug for $name<$($param),*> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name))$(.field(stringify!($field), &self.$field))*.finish()
            }
        }
    )*};
}

copy_and_debug! {
    Spawned<A, I: Identifier> { id, is_adopted }
    Departed<A, I: Identifier> { id }
    Subscribed<A, S, I: Identifier> { id }
    Unsubscribed<A, S, I: Identifier> { id }
    LinkBroken<F: IndexedLink> { id, target }
}

/// `world!` calls `EventProbe::<E>::register`. For a lifecycle event an inherent function answers,
/// and for any other type [`PlainEvent`] does.
#[doc(hidden)]
pub struct EventProbe<E>(PhantomData<E>);

/// Registers an event that only the user sends.
#[doc(hidden)]
pub trait PlainEvent<E: 'static> {
    fn register<W: HasEvent<E>>(registry: &mut Registry<W>, info: ValueInfo) {
        registry.event::<E>(info, None);
    }
}

impl<E: 'static> PlainEvent<E> for EventProbe<E> {}

impl<W: Layout> Registry<W> {
    /// Adds the queue of an event about the entities of `X`, and calls `add_hook` for each of their tables.
    pub(crate) fn lifecycle_event<E: 'static, X: ListedIn<W>>(
        &mut self,
        info: ValueInfo,
        subscription: Option<TypeLabel>,
        add_hook: fn(&mut TableEntry<W>),
    ) where
        W: HasEvent<E>,
    {
        self.event::<E>(info, Some(Subject { tables: X::TABLES, subscription }));
        X::TABLES.iter().for_each(|&table| add_hook(&mut self.tables[table]));
    }
}

impl<X, I: 'static> EventProbe<Spawned<X, I>> {
    pub fn register<W: HasEvent<Spawned<X, I>>>(registry: &mut Registry<W>, info: ValueInfo)
    where
        X: ListedIn<W, Id = I>,
    {
        registry.lifecycle_event::<_, X>(info, None, |entry| {
            entry.on_spawn.push(|store, tables, table, slots, is_adopted| {
                let ids = slots.map(|slot| id_at::<W, X>(tables, table, slot));
                W::queue_mut(store).extend(ids.map(|id| Spawned {
                    id,
                    is_adopted,
                    of: PhantomData,
                }));
            });
        });
    }
}

impl<X, I: 'static> EventProbe<Departed<X, I>> {
    pub fn register<W: HasEvent<Departed<X, I>>>(registry: &mut Registry<W>, info: ValueInfo)
    where
        X: ListedIn<W, Id = I>,
    {
        registry.lifecycle_event::<_, X>(info, None, |entry| {
            entry.on_depart.push(|store, tables, table, slot| {
                let id = id_at::<W, X>(tables, table, slot);
                W::queue_mut(store).send(Departed { id, of: PhantomData });
            });
        });
    }
}

impl<A> EventProbe<Despawned<A>> {
    pub fn register<W: HasEvent<Despawned<A>> + HasArchetype<A>>(
        registry: &mut Registry<W>,
        info: ValueInfo,
    ) where
        A: Archetype<Fields: CloneFields<A>>,
    {
        registry
            .event(info, Some(Subject { tables: <A as ListedIn<W>>::TABLES, subscription: None }));
        registry.queues.last_mut().expect("it was just added").last_values = Some(LastValues {
            table: W::TABLE,
            assemble: |ids, mut columns| {
                let events = ids.into_iter().rev().map(|id| {
                    let values =
                        A::Fields::pop(&mut columns.iter_mut()).expect("each field was read");
                    Despawned { id: Id::new(id), row: A::from_values(values) }
                });
                let mut events = Vec::from_iter(events);
                events.reverse();
                Box::new(events)
            },
        });
        registry.tables[W::TABLE].on_despawn.push(|store, tables, _, slot| {
            let row = A::from_values(A::Fields::cloned(W::columns(store), slot, tables));
            W::queue_mut(store)
                .send(Despawned { id: Id::new(tables[W::TABLE].rows.id_at(slot)), row });
        });
    }
}

macro_rules! membership_events {
    ($($event:ident => $hook:ident),*) => {$(
        impl<X, S, I> EventProbe<$event<X, S, I>> {
            pub fn register<W>(registry: &mut Registry<W>, info: ValueInfo)
            where
                X: ListedIn<W, Id = I>,
                S: Subscription,
                I: MemberIn<W, S> + 'static,
                W: HasEvent<$event<X, S, I>>,
            {
                registry.lifecycle_event::<_, X>(info, Some(S::LABEL), |entry| {
                    let position = entry.position(S::LABEL);
                    entry.subscriptions[position].$hook.push(|store, tables, table, slot| {
                        let id = id_at::<W, X>(tables, table, slot);
                        W::queue_mut(store).send($event { id, of: PhantomData });
                    });
                });
            }
        }
    )*};
}

membership_events!(Subscribed => on_join, Unsubscribed => on_leave);

impl<F: IndexedLink> EventProbe<LinkBroken<F>> {
    pub fn register<W: HasEvent<LinkBroken<F>>>(registry: &mut Registry<W>, info: ValueInfo)
    where
        F: ColumnsIn<W>,
    {
        let tables = <F::Holder as ListedIn<W>>::TABLES;
        registry.event(info, Some(Subject { tables, subscription: None }));
        for &table in tables {
            let columns = registry.columns_of(registry.tables[table].record.label, F::SUBSCRIPTION);
            let link = registry.columns[columns].iter_mut().find(|it| it.info.name == F::NAME);
            link.expect("the world lists the link's table").on_break.push(
                |store, (table, holder), (member, target)| {
                    let id = id_in::<W, F::Holder>(table, holder).expect("it holds the link");
                    W::queue_mut(store)
                        .send(LinkBroken { id, target: Identifier::from_parts(member, target) });
                },
            );
        }
    }
}

/// The id of an entity, if its table is one of the tables of `X`.
#[doc(hidden)]
#[inline]
pub fn id_in<W: Layout, X: ListedIn<W>>(table: usize, id: RawId) -> Option<X::Id> {
    Some(X::Id::from_parts(X::TABLES.iter().position(|&it| it == table)?, id))
}

#[inline]
pub(crate) fn id_at<W: Layout, X: ListedIn<W>>(
    tables: &[Table],
    table: usize,
    slot: usize,
) -> X::Id {
    id_in::<W, X>(table, tables[table].rows.id_at(slot)).expect("the table is a member's")
}

//! Events that the world sends by itself, once `world!` lists them.

use std::fmt;
use std::marker::PhantomData;

use super::{
    ColumnsIn, HasArchetype, HasEvent, HasSubscription, IndexedLink, LastValues, Layout, ListedIn,
    Registry, Subject, Target, ValueInfo,
};
use crate::names::id::RawId;
use crate::table::{ArchetypeOrFamily, CloneFields, Identifier};
use crate::{Archetype, Id, Subscription};

/// An entity of `A` was spawned.
///
/// As with the other lifecycle events, a world sends it if it lists it:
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
#[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
#[non_exhaustive]
pub struct Spawned<A> {
    /// The new entity. It may have died since.
    pub id: Id<A>,
    /// Whether it came in a parcel, and so has lived before.
    #[cfg_attr(feature = "persist", serde(default))]
    pub is_adopted: bool,
}

/// An entity of `A` was despawned: directly, by a cascade, or by `clear`. One that leaves in a parcel
/// has not died, and is [`Departed`].
///
/// Listing it needs every field of `A` to be `Clone`. Unless it is transient, a snapshot needs `A`
/// itself to be `Clone`, and a file needs serde's traits on it.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Despawned<A> {
    /// The id that it had.
    pub id: Id<A>,
    /// Its last values. A link still names a target that died along with it.
    pub row: A,
}

/// An entity of `A` left the world in a parcel, by `take`.
#[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
#[non_exhaustive]
pub struct Departed<A> {
    /// The id that it had.
    pub id: Id<A>,
}

/// An entity of `A` joined the subscription `S`, also by being spawned with it.
///
/// Replacing a payload sends nothing, nor does leaving and joining again within one system.
#[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
#[non_exhaustive]
pub struct Subscribed<A, S> {
    /// The new member.
    pub id: Id<A>,
    #[cfg_attr(feature = "persist", serde(skip))]
    subscription: PhantomData<fn() -> S>,
}

/// An entity of `A` left the subscription `S`, also by being despawned.
#[cfg_attr(feature = "persist", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
#[non_exhaustive]
pub struct Unsubscribed<A, S> {
    /// The former member.
    pub id: Id<A>,
    #[cfg_attr(feature = "persist", serde(skip))]
    subscription: PhantomData<fn() -> S>,
}

/// The target of the link `F` died, and the entity that holds the link lives on.
///
/// `F` is a [`field!`](crate::field), and the link must be `#[ecs(link(index))]`.
#[cfg_attr(
    feature = "persist",
    derive(serde::Serialize, serde::Deserialize),
    serde(
        bound = "<F::Holder as ArchetypeOrFamily>::Id: crate::persist::Serde, <Target<F> as ArchetypeOrFamily>::Id: crate::persist::Serde"
    )
)]
#[non_exhaustive]
pub struct LinkBroken<F: IndexedLink> {
    /// The entity whose link now reads `None`.
    pub id: <F::Holder as ArchetypeOrFamily>::Id,
    /// The id that the link had.
    pub target: <Target<F> as ArchetypeOrFamily>::Id,
}

/// Deriving these would demand them of the parameters.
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
    Spawned<A> { id, is_adopted }
    Departed<A> { id }
    Subscribed<A, S> { id }
    Unsubscribed<A, S> { id }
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

impl<A> EventProbe<Spawned<A>> {
    pub fn register<W: HasEvent<Spawned<A>> + HasArchetype<A>>(
        registry: &mut Registry<W>,
        info: ValueInfo,
    ) where
        A: Archetype,
    {
        registry
            .event(info, Some(Subject { tables: <A as ListedIn<W>>::TABLES, subscription: None }));
        registry.tables[W::TABLE].on_spawn.push(|store, tables, _, slot, is_adopted| {
            let id = Id::new(tables[W::TABLE].rows.id_at(slot));
            W::queue_mut(store).send(Spawned { id, is_adopted });
        });
    }
}

impl<A> EventProbe<Departed<A>> {
    pub fn register<W: HasEvent<Departed<A>> + HasArchetype<A>>(
        registry: &mut Registry<W>,
        info: ValueInfo,
    ) where
        A: Archetype,
    {
        registry
            .event(info, Some(Subject { tables: <A as ListedIn<W>>::TABLES, subscription: None }));
        registry.tables[W::TABLE].on_depart.push(|store, tables, _, slot| {
            W::queue_mut(store).send(Departed { id: Id::new(tables[W::TABLE].rows.id_at(slot)) });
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
        impl<A, S> EventProbe<$event<A, S>> {
            pub fn register<W>(registry: &mut Registry<W>, info: ValueInfo)
            where
                A: Archetype,
                S: Subscription,
                W: HasEvent<$event<A, S>> + HasSubscription<A, S>,
            {
                registry.event(info, Some(Subject { tables: <A as ListedIn<W>>::TABLES, subscription: Some(S::LABEL) }));
                let entry = &mut registry.tables[W::TABLE].subscriptions[W::POSITION];
                entry.$hook.push(|store, tables, _, slot| {
                    let id = Id::new(tables[W::TABLE].rows.id_at(slot));
                    W::queue_mut(store).send($event { id, subscription: PhantomData });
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
                    let id = id_in::<W, F::Holder>(table, holder);
                    W::queue_mut(store)
                        .send(LinkBroken { id, target: Identifier::from_parts(member, target) });
                },
            );
        }
    }
}

/// The id of an entity in one of the tables of `X`.
pub(crate) fn id_in<W: Layout, X: ListedIn<W>>(table: usize, id: RawId) -> X::Id {
    let member = X::TABLES.iter().position(|&it| it == table);
    X::Id::from_parts(member.expect("the table is a member's"), id)
}

//! Reading a link's reverse index in a system.

use std::fmt;
use std::marker::PhantomData;

use super::{Param, ParamIn};
use crate::access::{Access, Accesses, Mode, Part};
use crate::table::{LinkIndex, Record, Rows};
use crate::world::{ColumnIn, IndexedLink, Layout, Lender, Target, column_access};
use crate::{Key, Slot};

/// Finds the entities whose link `F` points at a given one.
///
/// `F` is a [`field!`](crate::field) that is `#[ecs(link(index))]` or `#[ecs(link(cascade))]`.
/// The index shows the links as they were when the system started.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Archetype)]
/// struct Player { load: f32 }
///
/// #[derive(Archetype)]
/// struct Item { weight: f32, #[ecs(link(cascade))] owner: Option<Id<Player>> }
///
/// #[system]
/// fn weigh(
///     mut players: query!(Player { @slot, mut load }),
///     items: query!(Item { weight }),
///     carried: Children<field!(Item.owner)>,
/// ) {
///     players.for_each(|(slot, load)| {
///         *load = carried.of(slot).filter_map(|item| items.get(item)).sum();
///     });
/// }
/// ```
pub struct Children<'w, F> {
    index: &'w LinkIndex,
    holders: &'w Rows,
    targets: &'w Rows,
    link: PhantomData<fn() -> F>,
}

impl<'w, F: IndexedLink> Children<'w, F> {
    /// The children of `parent`, in the order in which they were linked. Those that one system or one
    /// loop linked come in the order that their rows had then. A dead parent has none.
    pub fn of<K: Key<Target<F>>>(
        &self,
        parent: K,
    ) -> impl Iterator<Item = Slot<'w, F::Table>> + use<'w, F, K> {
        let Self { index, holders, targets, .. } = *self;
        let parent = parent.live_slot(targets).map(|slot| targets.id_at(slot).index);
        let children = parent.into_iter().flat_map(|parent| index.children(parent));
        children.map(|child| Slot::new(holders.slot_with_index(child)))
    }
}

impl<F> fmt::Debug for Children<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Children").finish_non_exhaustive()
    }
}

impl<F: IndexedLink> Param for Children<'_, F> {
    type Item<'w> = Children<'w, F>;
    type Kept = ();
    const ACCESSES: &'static Accesses = &Accesses::All(&[
        &Accesses::One(Access::new(Mode::Read, Part::Rows, F::Table::LABEL)),
        &Accesses::One(column_access::<F>(Mode::Read, Part::Watch)),
    ]);
}

impl<W: Layout, C, F: IndexedLink + ColumnIn<W>> ParamIn<W, C> for Children<'_, F> {
    fn lend<'w>((): &'w mut (), _: &'w C, lender: &mut Lender<'_, 'w, W>) -> Children<'w, F> {
        let (link, tables) = (lender.binding::<F>(), lender.shared.tables);
        Children {
            index: link.watch(tables).index.as_ref().expect("the link is indexed"),
            holders: &tables[F::TABLE].rows,
            targets: link.target(tables),
            link: PhantomData,
        }
    }
}

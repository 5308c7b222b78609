//! Reading a link's reverse index in a system.

use std::fmt;
use std::marker::PhantomData;

use super::descent::Descent;
use super::links::Links;
use super::{EachParam, Param, ParamIn};
use crate::Key;
use crate::names::access::Accesses;
use crate::query::EntityKey;
use crate::table::{ArchetypeOrFamily, Binding, Identifier, LinkKind, NONE, SlotIn};
use crate::world::{ColumnsIn, IndexedLink, Layout, Lender, Target};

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
    links: Links<'w>,
    descent: &'w mut Descent,
    link: PhantomData<fn() -> F>,
}

impl<'w, F: IndexedLink> Children<'w, F> {
    /// The children of `parent`, in the order in which they were linked. Children that were linked
    /// by one system or one loop come in the order that their rows had at that time. A family's
    /// children come member by member. A dead parent has no children.
    #[inline(always)]
    pub fn of<K: Key<Target<F>>>(
        &self,
        parent: K,
    ) -> impl Iterator<Item = SlotIn<'w, F::Holder>> + use<'w, F, K> {
        let packing = <Target<F> as ArchetypeOrFamily>::Id::PACKING;
        // No link has `NONE` for its parent.
        self.links.children::<F::Holder>(
            self.links.targets.find(packing, parent.handle()).unwrap_or(NONE),
        )
    }

    /// Walks the given entities and all their descendants, once each and parents first. It yields
    /// each entity's slot and its parent's slot.
    ///
    /// The link must point at the archetype or family that holds it. The cost follows the entities
    /// that are yielded and their ancestors. A cycle is entered at one of the given entities.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Archetype)]
    /// struct Bone {
    ///     #[ecs(link(cascade))]
    ///     parent: Option<Id<Bone>>,
    ///     #[ecs(tracked)]
    ///     local: f32,
    ///     global: f32,
    /// }
    ///
    /// #[system]
    /// fn pose(
    ///     moved: query!(Bone { @slot }, changed local),
    ///     mut skeleton: Children<field!(Bone.parent)>,
    ///     mut bones: query!(Bone { local, mut global }),
    /// ) {
    ///     for (bone, parent) in skeleton.parents_first(&moved) {
    ///         let origin = bones.get(parent).map_or(0.0, |(_, global)| *global);
    ///         let (local, global) = bones.get_mut(bone).unwrap();
    ///         *global = origin + local;
    ///     }
    /// }
    /// # world! { struct Rig { archetypes: [Bone] } }
    /// # let mut rig = Rig::new();
    /// # let [hand, arm] = [1.0, 2.0].map(|local| rig.spawn(Bone { parent: None, local, global: 0.0 }));
    /// # rig.get_mut(hand).unwrap().parent.set(arm);
    /// # workload![pose].run(&mut rig);
    /// # assert_eq!(*rig.get(hand).unwrap().global, 3.0);
    /// ```
    #[inline]
    pub fn parents_first<T: IntoIterator<Item: Key<F::Holder>>>(
        &mut self,
        tops: T,
    ) -> impl Iterator<Item = (SlotIn<'w, F::Holder>, Option<SlotIn<'w, F::Holder>>)> + use<'_, 'w, F, T>
    where
        F::Kind: LinkKind<Of = F::Holder>,
    {
        let (links, packing) = (self.links, || <F::Holder as ArchetypeOrFamily>::Id::PACKING);
        let tops =
            tops.into_iter().filter_map(move |top| links.targets.find(packing(), top.handle()));
        let slot = move |packed| {
            let (member, slot) = packing().unpack(packed);
            <F::Holder as ArchetypeOrFamily>::Id::slot(member, slot)
        };
        self.descent
            .walk(links, packing, tops)
            .map(move |(node, parent)| (slot(node), parent.map(slot)))
    }
}

impl<F> fmt::Debug for Children<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Children").finish_non_exhaustive()
    }
}

impl<F: IndexedLink> Param for Children<'_, F> {
    type Item<'w> = Children<'w, F>;
    type Kept = (Vec<Binding>, Descent);

    const ACCESSES: &'static Accesses = F::WATCHES;
}

impl<W: Layout, C, F: IndexedLink + ColumnsIn<W>> ParamIn<W, C> for Children<'_, F> {
    fn lend<'w>(
        (columns, descent): &'w mut Self::Kept,
        _: &'w C,
        lender: &mut Lender<'_, 'w, W>,
    ) -> Children<'w, F> {
        let members = columns.len()..F::LEN;
        columns.extend(members.map(|member| *F::binding(lender, member)));
        Children { links: Links::new(columns, lender.shared.tables), descent, link: PhantomData }
    }
}

impl<W: Layout, C, F: IndexedLink + ColumnsIn<W>> EachParam<W, C> for Children<'_, F> {
    type Lent<'w> = Links<'w>;
    type Lane = Descent;

    fn lend_to_all<'w>(
        kept: &'w mut Self::Kept,
        config: &'w C,
        lender: &mut Lender<'_, 'w, W>,
        _: bool,
    ) -> Links<'w> {
        Self::lend(kept, config, lender).links
    }

    #[inline(always)]
    fn for_entity<'w: 'r, 'r>(
        &links: &'r Self::Lent<'w>,
        descent: &'r mut Descent,
        _: EntityKey,
    ) -> Children<'r, F> {
        Children { links, descent, link: PhantomData }
    }
}

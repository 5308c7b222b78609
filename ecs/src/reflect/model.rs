//! A world type as names and functions, with the type erased so that all else is compiled once.

use std::any::{Any, TypeId};
use std::ops::Range;

use crate::names::id::RawId;
use crate::names::label::TypeLabel;
use crate::table::{Abilities, AnyColumn, Binding, Fields, Kind, Record, Table};
use crate::world::{
    AnyRelation, ColumnIn, ColumnOf, ColumnsOf, Inventory, Layout, Own, Parts, PayloadOf, Prune,
    QueueOf, RecordEntry, Registry, ResourceOf, State,
};
use crate::{
    AnyId, Archetype, HasArchetype, HasResource, HasSubscription, Id, Subscription, World,
};

/// A member of a link's target, and an id.
pub(super) type Target = Option<(usize, RawId)>;
/// A boxed value for each field, in order.
type Row = Vec<Box<dyn Any>>;

/// In all of its functions, the first `Any` is the world.
#[doc(hidden)]
pub struct Model {
    pub(super) archetypes: Vec<ArchetypeModel>,
    /// In the order of the registry, as are the next two.
    pub(super) columns: Vec<ColumnModel>,
    pub(super) relations: Vec<RelationModel>,
    pub(super) resources: Vec<ResourceModel>,
    /// The tables, and the serial of the contents.
    pub(super) tables: fn(&dyn Any) -> (&[Table], u64),
    pub(super) column: fn(&dyn Any, usize) -> &dyn AnyColumn,
    pub(super) relation: fn(&dyn Any, usize) -> &dyn AnyRelation,
    pub(super) despawn: fn(&mut dyn Any, AnyId) -> bool,
}

pub(super) struct Names {
    pub(super) saved: String,
    pub(super) of_type: String,
    pub(super) id: TypeId,
}

pub(super) struct ArchetypeModel {
    pub(super) names: Names,
    pub(super) tag: u64,
    pub(super) columns: Range<usize>,
    pub(super) subscriptions: Vec<SubscriptionModel>,
    pub(super) spawn: fn(&mut dyn Any, Row) -> AnyId,
}

pub(super) struct SubscriptionModel {
    pub(super) names: Names,
    pub(super) columns: Range<usize>,
    pub(super) is_state: bool,
    pub(super) subscribe: fn(&mut dyn Any, RawId, Row),
    pub(super) discard: fn(&mut dyn Any, RawId) -> bool,
}

/// The type of a column, a resource or a pair's payload.
pub(super) struct TypeModel {
    pub(super) name: String,
    pub(super) id: TypeId,
    pub(super) is_link: bool,
    pub(super) abilities: Abilities,
}

pub(super) struct ColumnModel {
    pub(super) name: &'static str,
    pub(super) path: String,
    pub(super) ty: TypeModel,
    pub(super) at: Binding,
    /// The value in a slot, unless the column is a link.
    pub(super) value: fn(&dyn Any, usize) -> Option<&dyn Any>,
    pub(super) assign: fn(&mut dyn Any, RawId, Box<dyn Any>),
    pub(super) default: fn() -> Option<Box<dyn Any>>,
    /// For a link: puts the field's value into an `Option` of its type.
    pub(super) write_link: fn(Target, &mut dyn Any),
    /// The target in a value of the field's type.
    pub(super) read_link: fn(&dyn Any) -> Option<Target>,
    pub(super) box_link: fn(Target) -> Option<Box<dyn Any>>,
}

pub(super) struct RelationModel {
    pub(super) names: Names,
    pub(super) ty: TypeModel,
    pub(super) ends: [&'static [usize]; 2],
    pub(super) is_symmetric: bool,
}

pub(super) struct ResourceModel {
    pub(super) name: &'static str,
    pub(super) ty: TypeModel,
    pub(super) value: fn(&dyn Any) -> &dyn Any,
    pub(super) assign: fn(&mut dyn Any, Box<dyn Any>),
}

impl Names {
    fn of(label: TypeLabel) -> Self {
        Self { saved: label.saved_name(), of_type: label.name(), id: label.id }
    }

    /// The position of the one with a saved name, or else of the only one whose type has that name.
    pub(super) fn find<'a>(
        all: impl Iterator<Item = &'a Self> + Clone,
        name: &str,
    ) -> Option<usize> {
        let only = |is_it: &dyn Fn(&Self) -> bool| {
            let mut found = all.clone().enumerate().filter(|it| is_it(it.1));
            found.next().filter(|_| found.next().is_none()).map(|it| it.0)
        };
        only(&|it| it.saved == name).or_else(|| only(&|it| it.of_type == name))
    }
}

impl TypeModel {
    fn of<T: 'static>(abilities: Abilities) -> Self {
        Self { name: TypeLabel::of::<T>().name(), id: TypeId::of::<T>(), is_link: false, abilities }
    }
}

pub(super) fn path(subscription: Option<TypeLabel>, field: &str) -> String {
    subscription.map_or_else(|| field.to_owned(), |it| format!("{}.{field}", it.name()))
}

fn state<W: Layout>(world: &dyn Any) -> &State<W> {
    W::state(world.downcast_ref().expect("the model is this world's"))
}

fn typed<W: Layout>(world: &mut dyn Any) -> &mut W {
    world.downcast_mut().expect("the model is this world's")
}

fn unbox<T: 'static>(value: Box<dyn Any>) -> T {
    *value.downcast().expect("the editor has checked the type")
}

fn assemble<R: Record>(row: Row) -> R {
    R::from_values(R::Fields::unbox(&mut row.into_iter()).expect("the editor has checked the row"))
}

/// Visits a world's parts in the order of its registry.
pub struct Builder<W: Layout> {
    model: Model,
    registry: Registry<W>,
    resource_abilities: Vec<Abilities>,
}

#[doc(hidden)]
impl Model {
    #[must_use]
    pub fn new<W: Inventory<Records: crate::world::Expand>>(resources: &[Abilities]) -> Self
    where
        ((W::Records, ColumnsOf<W>), (W::Relations, W::Values)): Parts<Builder<W>>,
    {
        let model = Self {
            archetypes: Vec::new(),
            columns: Vec::new(),
            relations: Vec::new(),
            resources: Vec::new(),
            tables: |world| (&state::<W>(world).tables, state::<W>(world).serial),
            column: |world, at| {
                let State { registry, store, .. } = state::<W>(world);
                (registry.columns[at].get)(store)
            },
            relation: |world, at| {
                let State { registry, store, .. } = state::<W>(world);
                (registry.relations[at].get)(store)
            },
            despawn: |world, id| typed::<W>(world).despawn(id),
        };
        let (registry, resource_abilities) = (Registry::new(), resources.to_vec());
        let mut builder = Builder { model, registry, resource_abilities };
        <((W::Records, ColumnsOf<W>), (W::Relations, W::Values))>::visit(&mut builder);
        builder.model
    }

    pub(super) fn of<W: Layout>() -> &'static Self {
        W::reflection().downcast_ref().expect("`world!` makes a model")
    }

    pub(super) fn table_with(&self, tag: u64) -> Option<usize> {
        self.archetypes.iter().position(|it| it.tag == tag)
    }
}

impl<W: HasArchetype<A>, A: Archetype> Parts<Builder<W>> for Own<A> {
    fn visit(builder: &mut Builder<W>) {
        builder.model.archetypes.push(ArchetypeModel {
            names: Names::of(A::LABEL),
            tag: A::LABEL.tag(),
            columns: builder.registry.tables[W::TABLE].record.columns.clone(),
            subscriptions: Vec::new(),
            spawn: |world, row| typed::<W>(world).spawn(assemble::<A>(row)).into(),
        });
    }
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> Parts<Builder<W>>
    for PayloadOf<A, S>
{
    fn visit(builder: &mut Builder<W>) {
        let entry = &builder.registry.tables[W::TABLE].subscriptions[W::POSITION];
        let RecordEntry { label, ref columns, .. } = entry.record;
        builder.model.archetypes[W::TABLE].subscriptions.push(SubscriptionModel {
            names: Names::of(label),
            columns: columns.clone(),
            is_state: !entry.states.is_empty(),
            subscribe: |world, id, row| {
                _ = typed::<W>(world).subscribe(Id::<A>::new(id), assemble::<S>(row))
            },
            discard: |world, id| typed::<W>(world).discard::<S>(Id::<A>::new(id)),
        });
    }
}

impl<W: Layout, F: ColumnIn<W>, Persistence> Parts<Builder<W>> for ColumnOf<F, Persistence> {
    fn visit(Builder { model, registry, .. }: &mut Builder<W>) {
        let at = registry.columns[model.columns.len()].at;
        model.columns.push(ColumnModel {
            name: F::INFO.name,
            path: path(F::SUBSCRIPTION, F::INFO.name),
            ty: TypeModel {
                is_link: at.is_link(),
                ..TypeModel::of::<<F::Kind as Kind>::Value>(F::ABILITIES)
            },
            at,
            value: |world, slot| F::column(&state::<W>(world).store).get(slot).map(F::Kind::value),
            assign: |world, id, value| W::state_mut(typed(world)).assign::<F>(id, unbox(value)),
            default: || Some(Box::new(F::DEFAULT?())),
            write_link: |target, out| {
                if let Some(out) = out.downcast_mut() {
                    *out = F::Kind::from_link(target);
                }
            },
            read_link: |value| value.downcast_ref().map(F::Kind::linked),
            box_link: |target| Some(Box::new(F::Kind::from_link(target)?)),
        });
    }
}

#[cfg(feature = "relation")]
impl<W: Layout, R: crate::relation::Relation> Parts<Builder<W>> for crate::relation::RelationOf<R> {
    fn visit(Builder { model, registry, .. }: &mut Builder<W>) {
        let entry = &registry.relations[model.relations.len()];
        model.relations.push(RelationModel {
            names: Names { saved: entry.names[0].to_owned(), ..Names::of(R::LABEL) },
            ty: TypeModel::of::<R>(R::ABILITIES),
            ends: entry.ends,
            is_symmetric: entry.is_symmetric,
        });
    }
}

impl<W: HasResource<R>, R: 'static, Persistence> Parts<Builder<W>> for ResourceOf<R, Persistence> {
    fn visit(builder: &mut Builder<W>) {
        let at = builder.model.resources.len();
        builder.model.resources.push(ResourceModel {
            name: builder.registry.resources[at].info.names[0],
            ty: TypeModel::of::<R>(builder.resource_abilities[at]),
            value: |world| W::stored(&state::<W>(world).store),
            assign: |world, value| {
                let world = typed::<W>(world);
                *world.resource_mut::<R>() = unbox(value);
                W::state_mut(world).prune_rosters(Prune::With(TypeLabel::of::<R>())).resume();
            },
        });
    }
}

impl<W: Layout, E, Persistence> Parts<Builder<W>> for QueueOf<E, Persistence> {
    fn visit(_: &mut Builder<W>) {}
}

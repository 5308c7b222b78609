//! From a world's marked types to the functions that put received values into it.

use std::any::Any;

use crate::names::id::RawId;
use crate::replicate::catalog::{Addressed, ByPart, Catalog, Side, WireOf, by_part};
use crate::replicate::schema::{Mask, Schema, Set, parts_in, twin_key};
use crate::replicate::supply::{Assign, Given, Supplies, value};
use crate::replicate::{CanServe, Error};
use crate::table::replication::{Exact, Marked, Replicated, Required};
use crate::table::{Field, Fields, Kind, Record};
use crate::world::{ColumnIn, FieldOf, Layout, Own, Parts, PayloadOf, Registry, ResourceOf};
use crate::{Archetype, HasArchetype, HasResource, HasSubscription, Id, Subscription};

/// The bound for "all that this world marks `#[ecs(replicate)]` can be received, and each field
/// beside it has a default".
pub trait CanMirror: CanServe {
    #[doc(hidden)]
    fn gather(gathering: &mut Gathering<Self>);
}

impl<W: CanServe> CanMirror for W
where
    (W::Records, W::Replicated): Parts<Gathering<W>>,
{
    fn gather(gathering: &mut Gathering<W>) {
        <(W::Records, W::Replicated)>::visit(gathering);
    }
}

/// What a packet has for each field of a record, by the field's key.
type Row<'r, 'a> = &'r dyn Fn(u64) -> Given<'a>;

type Spawn<W> = fn(&mut W, Row) -> RawId;
/// Joins a subscription with a payload, or leaves it.
type Membership<W> = fn(&mut W, RawId, Option<Row>);

pub(super) struct Writers<W: Layout> {
    pub(super) catalog: Catalog<W>,
    /// By net type.
    spawn: Vec<Option<Spawn<W>>>,
    memberships: ByPart<Membership<W>>,
    /// For each field: how to assign it, and whether it is a link that cascades.
    fields: ByPart<(Assign<W>, bool)>,
}

impl<W: CanMirror> Writers<W> {
    pub(super) fn of(registry: &Registry<W>) -> Result<Self, Error> {
        let catalog = Catalog::of(registry, Side::Mirror)?;
        let schema = &catalog.schema;
        let (spawn, memberships, fields) = (vec![None; schema.types.len()], Vec::new(), Vec::new());
        let mut all = Gathering {
            spawn,
            memberships,
            fields,
            under: None,
            next_resource: registry.tables.len(),
        };
        W::gather(&mut all);
        let pairs =
            catalog.relations.iter().map(|it| ((it.net_type, None, None), (it.insert, false)));
        all.fields.extend(pairs);
        let (memberships, fields) = (by_part(schema, all.memberships), by_part(schema, all.fields));
        Ok(Self { catalog, spawn: all.spawn, memberships, fields })
    }
}

impl<W: Layout> Writers<W> {
    /// Spawns an entity with what is `given` for its own parts, unless the net type has no table.
    pub(super) fn spawn<'a>(
        &self,
        world: &mut W,
        net_type: usize,
        given: impl Fn(usize) -> Given<'a>,
    ) -> Option<RawId> {
        let about = &self.catalog.schema.types[net_type];
        Some(self.spawn[net_type]?(world, &|key| {
            about.part(None, Some(key)).map_or(Given::Nothing, &given)
        }))
    }

    /// Writes the parts of an entity that have `changed`. A membership among those has come or gone.
    #[inline(always)]
    pub(super) fn write<'a>(
        &self,
        world: &mut W,
        (net_type, id): (usize, RawId),
        [present, mut changed]: [Mask; 2],
        given: impl Fn(usize) -> Given<'a>,
    ) {
        let about = &self.catalog.schema.types[net_type];
        let turned = changed & about.memberships;
        // Leaving comes first, so that one state can follow another.
        for joins in [false, true].into_iter().filter(|_| turned != 0) {
            let is_due = |set: &&Set| {
                turned & set.membership != 0 && (present & set.membership != 0) == joins
            };
            for set in about.sets.iter().filter(is_due) {
                let fields =
                    |key| about.part(Some(set.position), Some(key)).map_or(Given::Nothing, &given);
                self.membership(net_type, set)(world, id, joins.then_some(&fields));
                changed &= !(set.membership | set.payload);
            }
        }
        parts_in(changed).for_each(|part| self.assign(net_type, part)(world, id, given(part)));
    }

    fn membership(&self, net_type: usize, set: &Set) -> Membership<W> {
        self.memberships[net_type][set.membership.trailing_zeros() as usize]
            .expect("each set has one")
    }

    #[inline]
    pub(super) fn assign(&self, net_type: usize, part: usize) -> Assign<W> {
        // A jump is no field.
        self.fields[net_type][part].map_or(|_, _, _| {}, |it| it.0)
    }

    pub(super) fn cascades(&self, net_type: usize, part: usize) -> bool {
        self.fields[net_type][part].is_some_and(|it| it.1)
    }
}

pub struct Gathering<W> {
    spawn: Vec<Option<Spawn<W>>>,
    memberships: Addressed<Membership<W>>,
    fields: Addressed<(Assign<W>, bool)>,
    /// The subscription whose fields are being gathered.
    under: Option<usize>,
    next_resource: usize,
}

/// Some marked fields of the record `R`, whose owner is `O`.
pub trait Builds<W, O, R> {
    type Values;

    fn build(row: Row) -> Self::Values;

    fn gather(gathering: &mut Gathering<W>);
}

impl<W, O, R> Builds<W, O, R> for () {
    type Values = ();

    fn build(_: Row) {}

    fn gather(_: &mut Gathering<W>) {}
}

impl<W, O, R, A: Builds<W, O, R>, B: Builds<W, O, R>> Builds<W, O, R> for (A, B) {
    type Values = (A::Values, B::Values);

    fn build(row: Row) -> Self::Values {
        (A::build(row), B::build(row))
    }

    fn gather(gathering: &mut Gathering<W>) {
        A::gather(gathering);
        B::gather(gathering);
    }
}

type ValueOf<R, const KEY: u64> = <<R as Field<KEY>>::Kind as Kind>::Value;

impl<W: Layout, O, R: Field<KEY>, const KEY: u64, C, F, const OWNER: bool, Roles> Builds<W, O, R>
    for Marked<KEY, C, F, OWNER, Roles>
where
    FieldOf<O, KEY, R::Kind>: ColumnIn<W, Kind = R::Kind>,
    C: Supplies<ValueOf<R, KEY>>,
    F: Supplies<ValueOf<R, KEY>>,
{
    type Values = ValueOf<R, KEY>;

    fn build(row: Row) -> Self::Values {
        value::<_, C, F>(row(KEY), R::DEFAULT)
    }

    fn gather(gathering: &mut Gathering<W>) {
        let assign: Assign<W> = |world, id, given| {
            W::state_mut(world)
                .assign::<FieldOf<O, KEY, R::Kind>>(id, value::<_, C, F>(given, R::DEFAULT));
        };
        for key in [KEY, twin_key(KEY)] {
            let address = (<FieldOf<O, KEY, R::Kind>>::TABLE, gathering.under, Some(key));
            gathering.fields.push((address, (assign, R::INFO.cascade)));
        }
    }
}

type ValuesOf<R> = <<R as Record>::Fields as Fields<R>>::Values;

impl<W: HasArchetype<A>, A: Archetype, T, const ALWAYS: bool, const OWNER: bool, const PRIORITY: u8>
    Parts<Gathering<W>> for WireOf<Own<A>, A, Replicated<T, ALWAYS, OWNER, PRIORITY>>
where
    T: Builds<W, Own<A>, A, Values = ValuesOf<A>>,
{
    fn visit(gathering: &mut Gathering<W>) {
        gathering.spawn[W::TABLE] =
            Some(|world, row| world.spawn(A::from_values(T::build(row))).raw);
        gathering.under = None;
        T::gather(gathering);
    }
}

impl<W, A: Archetype, S: Subscription, T, const ALWAYS: bool, const OWNER: bool, const PRIORITY: u8>
    Parts<Gathering<W>> for WireOf<PayloadOf<A, S>, S, Replicated<T, ALWAYS, OWNER, PRIORITY>>
where
    W: HasSubscription<A, S>,
    T: Builds<W, PayloadOf<A, S>, S, Values = ValuesOf<S>>,
{
    fn visit(gathering: &mut Gathering<W>) {
        gathering.under = Some(W::POSITION);
        gathering.memberships.push(((W::TABLE, gathering.under, None), |world, id, row| {
            _ = match row {
                Some(row) => world.subscribe(Id::<A>::new(id), S::from_values(T::build(row))),
                None => world.discard::<S>(Id::<A>::new(id)),
            }
        }));
        T::gather(gathering);
    }
}

impl<W, A: Archetype> Parts<Gathering<W>> for Own<A>
where
    WireOf<Self, A, A::Wire>: Parts<Gathering<W>>,
{
    fn visit(gathering: &mut Gathering<W>) {
        WireOf::<Self, A, A::Wire>::visit(gathering);
    }
}

impl<W, A, S: Subscription> Parts<Gathering<W>> for PayloadOf<A, S>
where
    WireOf<Self, S, S::Wire>: Parts<Gathering<W>>,
{
    fn visit(gathering: &mut Gathering<W>) {
        WireOf::<Self, S, S::Wire>::visit(gathering);
    }
}

impl<W: HasResource<R>, R: 'static> Parts<Gathering<W>> for ResourceOf<R, Exact>
where
    Exact: Supplies<R>,
{
    fn visit(gathering: &mut Gathering<W>) {
        let assign: Assign<W> = |world, _, given| {
            *world.resource_mut::<R>() = value::<R, Exact, Required>(given, None);
        };
        gathering.fields.push(((gathering.next_resource, None, None), (assign, false)));
        gathering.next_resource += 1;
    }
}

/// `Writers` without their world's type.
pub(super) trait HasSchema: Any + Send + Sync {
    fn schema(&self) -> &Schema;
}

impl<W: Layout> HasSchema for Writers<W> {
    fn schema(&self) -> &Schema {
        &self.catalog.schema
    }
}

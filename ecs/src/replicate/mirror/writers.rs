//! From a world's marked types to the functions that put received values into it.

use crate::names::id::RawId;
use crate::replicate::catalog::{Addressed, ByPart, Catalog, WireOf, by_part};
use crate::replicate::schema::{Schema, Set};
use crate::replicate::values::{Codec, Format, Ids};
use crate::replicate::{CanServe, Error};
use crate::table::replication::{
    Declared, Exact, Linked, Marked, OfType, Replicated, Required, Stepped, Withheld,
};
use crate::table::{Field, Fields, Identifier, Kind, LinkValue, Record};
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

/// What a packet has for a field.
pub enum Given<'a> {
    /// Bytes that were checked by decoding them once.
    Bytes(&'a [u8], &'a Format, Ids<'a>),
    /// The target's position in the link's family, and its id.
    Link(usize, RawId),
    Nothing,
}

/// What a packet has for each field of a record, by the field's key.
type Row<'a> = &'a dyn Fn(u64) -> Given<'a>;

type Spawn<W> = fn(&mut W, Row) -> RawId;
/// Joins a subscription with a payload, or leaves it.
type Membership<W> = fn(&mut W, RawId, Option<Row>);
type Assign<W> = fn(&mut W, RawId, Given);

pub(super) struct Writers<W> {
    pub(super) schema: Schema,
    /// By net type.
    pub(super) spawn: Vec<Option<Spawn<W>>>,
    memberships: ByPart<Membership<W>>,
    /// For each field: how to assign it, and whether it is a link that cascades.
    fields: ByPart<(Assign<W>, bool)>,
}

impl<W: CanMirror> Writers<W> {
    pub(super) fn of(registry: &Registry<W>) -> Result<Self, Error> {
        let schema = Catalog::of(registry)?.schema;
        let (spawn, memberships, fields) = (vec![None; schema.types.len()], Vec::new(), Vec::new());
        let mut all = Gathering {
            spawn,
            memberships,
            fields,
            under: None,
            next_resource: registry.tables.len(),
        };
        W::gather(&mut all);
        let (memberships, fields) =
            (by_part(&schema, all.memberships), by_part(&schema, all.fields));
        Ok(Self { schema, spawn: all.spawn, memberships, fields })
    }
}

impl<W> Writers<W> {
    pub(super) fn membership(&self, net_type: usize, set: &Set) -> Membership<W> {
        self.memberships[net_type][set.membership.trailing_zeros() as usize]
            .expect("each set has one")
    }

    pub(super) fn assign(&self, net_type: usize, part: usize) -> Assign<W> {
        self.fields[net_type][part].expect("the part is no membership").0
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

/// `Default`, with an error that says why it is needed.
#[diagnostic::on_unimplemented(
    message = "a mirror has no value for a field of type `{Self}`",
    label = "this needs a default for each field that is not replicated, or only to its owner",
    note = "implement `Default` for it, give the field `#[ecs(default = value)]`, or leave the field \
            out of the client's struct"
)]
pub trait HasDefault: Default {}

#[diagnostic::do_not_recommend]
impl<T: Default> HasDefault for T {}

/// Where a field of a mirror gets its value: from the packet by the field's codec, or from its fallback.
pub trait Supplies<T> {
    /// `declared` is the field's `#[ecs(default)]`.
    fn supply(given: Given, declared: Option<fn() -> T>) -> Option<T>;
}

impl<T> Supplies<T> for Required {
    fn supply(_: Given, _: Option<fn() -> T>) -> Option<T> {
        None
    }
}

impl<T: HasDefault> Supplies<T> for OfType {
    fn supply(_: Given, _: Option<fn() -> T>) -> Option<T> {
        Some(T::default())
    }
}

impl<T> Supplies<T> for Declared {
    fn supply(_: Given, declared: Option<fn() -> T>) -> Option<T> {
        declared.map(|default| default())
    }
}

impl<T> Supplies<T> for Withheld {
    fn supply(_: Given, _: Option<fn() -> T>) -> Option<T> {
        None
    }
}

impl<V: LinkValue> Supplies<V> for Linked {
    fn supply(given: Given, _: Option<fn() -> V>) -> Option<V> {
        let Given::Link(member, id) = given else { return Some(V::from_id(None)) };
        Some(V::from_id(Some(V::Id::from_parts(member, id))))
    }
}

macro_rules! by_value {
    ($([$($generics:tt)*] $codec:ty),*) => {$(
        impl<T, $($generics)*> Supplies<T> for $codec
        where
            Self: Codec<T>,
        {
            #[inline(always)]
            fn supply(given: Given, _: Option<fn() -> T>) -> Option<T> {
                let Given::Bytes(bytes, format, ids) = given else { return None };
                // A type may refuse some ids, but the check has shown that it accepts ids that name
                // nothing.
                match Self::decode(bytes, format, ids) {
                    Ok((value, _)) => Some(value),
                    Err(_) => Some(Self::decode(bytes, format, Ids::unseen(ids.limit)).ok()?.0),
                }
            }
        }
    )*};
}

by_value!([] Exact, [const STEP: u64] Stepped<STEP>);

/// A field's value, from the codec `C` or else from the fallback `F`.
#[inline(always)]
fn value<T, C: Supplies<T>, F: Supplies<T>>(given: Given, declared: Option<fn() -> T>) -> T {
    let value = C::supply(given, declared).or_else(|| F::supply(Given::Nothing, declared));
    value.expect("the record was whole, and its values decode as they did before")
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

impl<W: Layout, O, R: Field<KEY>, const KEY: u64, C, F, const OWNER: bool> Builds<W, O, R>
    for Marked<KEY, C, F, OWNER>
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
        let address = (<FieldOf<O, KEY, R::Kind>>::TABLE, gathering.under, Some(KEY));
        gathering.fields.push((address, (assign, R::INFO.cascade)));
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

//! From a world's marked types to its schema, and to the functions that read its values.

use std::marker::PhantomData;

use super::Error;
use super::schema::{Form, NetType, Part, Schema};
use super::values::{Codec, Encoded, Format};
use crate::codec::Fault;
use crate::names::label::TypeLabel;
use crate::persist::SavedKind;
use crate::table::replication::{Exact, Linked, Marked, Replicated, Stepped, Withheld};
use crate::table::{self, Field, Identifier, Journal, Link, LinkValue};
use crate::world::{
    ColumnIn, ColumnName, FieldOf, Inventory, Layout, Own, Parts, PayloadOf, RecordEntry, Registry,
    ResourceOf, State,
};
use crate::{AnyId, Archetype, HasArchetype, HasResource, HasSubscription, Subscription};

/// The bound for "all that this world marks `#[ecs(replicate)]` can be sent".
pub trait CanServe: Inventory {
    #[doc(hidden)]
    fn list(listing: &mut Listing<Self>);
}

impl<W: Inventory> CanServe for W
where
    (W::Records, W::Replicated): for<'a> Parts<Listing<'a, W>>,
{
    fn list(listing: &mut Listing<W>) {
        <(W::Records, W::Replicated)>::visit(listing);
    }
}

/// [`Codec::encode`] and [`Codec::check`] for the value in a slot. A link has no bytes, and one id.
pub struct Reading<W: Layout> {
    pub(super) encode: fn(&State<W>, usize, &Format, &mut Encoded) -> Result<(), Fault>,
    pub(super) check: Option<Check<W>>,
    /// The column's journal, if a value changes only when it is borrowed for writing.
    pub(super) journal: Option<fn(&State<W>) -> &Journal>,
}

type Check<W> = fn(&State<W>, usize, &Format, &Encoded, &mut Encoded) -> Result<(), Fault>;

/// A `T` for some parts, each with the part's net type, subscription and key.
pub(super) type Addressed<T> = Vec<((usize, Option<usize>, Option<u64>), T)>;

/// A `T` for some parts, indexed by net type and part.
pub(super) type ByPart<T> = Vec<Vec<Option<T>>>;

pub(super) fn by_part<T>(schema: &Schema, all: Addressed<T>) -> ByPart<T> {
    let empty = |net_type: &NetType| Vec::from_iter(net_type.parts.iter().map(|_| None));
    let mut parts: Vec<_> = schema.types.iter().map(empty).collect();
    for ((net_type, under, key), value) in all {
        if let Some(part) = schema.types[net_type].part(under, key) {
            parts[net_type][part] = Some(value);
        }
    }
    parts
}

pub(super) struct Catalog<W: Layout> {
    pub(super) schema: Schema,
    pub(super) readings: ByPart<Reading<W>>,
}

impl<W: CanServe> Catalog<W> {
    pub(super) fn of(registry: &Registry<W>) -> Result<Self, Error> {
        let net_type = |record, tag| NetType {
            name: RecordEntry::saved_name(record),
            tag: Some(tag),
            ..NetType::default()
        };
        let types =
            registry.tables.iter().map(|table| net_type(&table.record, table.tag)).collect();
        let paths = registry.tables.iter().map(|it| ((it.record.label.full_name)(), it.tag));
        let (archetypes, record, readings) = (paths.collect(), Current::default(), Vec::new());
        let mut listing = Listing { registry, archetypes, types, record, readings };
        W::list(&mut listing);
        let schema = Schema::new(listing.types)?;
        Ok(Self { readings: by_part(&schema, listing.readings), schema })
    }
}

pub struct Listing<'a, W: Layout> {
    registry: &'a Registry<W>,
    archetypes: Vec<(&'static str, u64)>,
    types: Vec<NetType>,
    record: Current,
    readings: Addressed<Reading<W>>,
}

/// The archetype, subscription or resource whose fields are being listed.
#[derive(Default)]
struct Current {
    net_type: usize,
    under: Option<usize>,
    name: String,
    is_private: bool,
}

impl<W: Layout> Listing<'_, W> {
    fn add(&mut self, field: Option<(&str, u64)>, is_private: bool, form: Form, format: Format) {
        let Current { net_type, under, ref name, .. } = self.record;
        let name = field.map_or(name.clone(), |(field, _)| format!("{name}.{field}"));
        let (key, is_private) = (field.map(|it| it.1), is_private || self.record.is_private);
        self.types[net_type].parts.push(Part { name, under, key, is_private, form, format });
    }

    fn add_reading(&mut self, key: Option<u64>, reading: Reading<W>) {
        self.readings.push(((self.record.net_type, self.record.under, key), reading));
    }

    /// Lists the column `F`, whose values are sent by the codec `C`.
    fn add_values<F, C>(&mut self, key: u64, is_private: bool, is_inert: bool)
    where
        F: ColumnIn<W, Kind: SavedKind>,
        C: Codec<ValueOf<F>>,
    {
        let check: Check<W> = |state, slot, format, sent, echo| {
            let column = F::column(&state.store).read(&state.tables);
            C::check(F::Kind::wire(column.stored(slot)), format, sent, echo)
        };
        let reading = Reading {
            encode: |state, slot, format, out| {
                let column = F::column(&state.store).read(&state.tables);
                C::encode(F::Kind::wire(column.stored(slot)), format, out)
            },
            check: (!C::IS_STEPPED).then_some(check),
            journal: is_inert.then_some(|state| F::column(&state.store).journal()),
        };
        let format = C::format(&self.archetypes);
        self.add(Some((F::INFO.name, key)), is_private, form::<C, ValueOf<F>>(), format);
        self.add_reading(Some(key), reading);
    }

    fn add_links<F, V: LinkValue, const WATCHED: bool>(&mut self, key: u64, is_private: bool)
    where
        F: ColumnIn<W, Kind = Link<V, WATCHED>>,
    {
        let columns = self.registry.columns_of(<F::Table as table::Record>::LABEL, F::SUBSCRIPTION);
        let entry = self.registry.columns[columns].iter().find(|it| it.info.name == F::INFO.name);
        let form = Form::Link(entry.expect("the registry lists every column").at.targets);
        let encode = |state: &State<W>, slot, _: &Format, out: &mut Encoded| {
            let column = F::column(&state.store);
            let target = column.read(&state.tables).show(slot).into_id().map(V::Id::parts);
            let tag = |member: usize| state.registry.tables[column.binding.targets[member]].tag;
            out.ids.push(target.map(|(member, raw)| AnyId { archetype: tag(member), raw }));
            Ok(())
        };
        self.add(Some((F::INFO.name, key)), is_private, form, Format::plain("link"));
        self.add_reading(Some(key), Reading { encode, check: None, journal: None });
    }
}

type ValueOf<F> = <<F as ColumnName>::Kind as SavedKind>::Wire;

fn form<C: Codec<T>, T>() -> Form {
    if C::IS_STEPPED { Form::Stepped(C::measure) } else { Form::Exact(C::measure) }
}

/// A node `T` of the [`Record::Wire`](table::Record::Wire) tree of the record `R`, whose owner is `O`.
pub struct WireOf<O, R, T>(PhantomData<(O, R, T)>);

impl<V, O, R> Parts<V> for WireOf<O, R, ()> {
    fn visit(_: &mut V) {}
}

impl<V, O, R, A, B> Parts<V> for WireOf<O, R, (A, B)>
where
    WireOf<O, R, A>: Parts<V>,
    WireOf<O, R, B>: Parts<V>,
{
    fn visit(visitor: &mut V) {
        <(WireOf<O, R, A>, WireOf<O, R, B>)>::visit(visitor);
    }
}

impl<'a, W: Layout, O, R, T, const ALWAYS: bool, const OWNER: bool, const PRIORITY: u8>
    Parts<Listing<'a, W>> for WireOf<O, R, Replicated<T, ALWAYS, OWNER, PRIORITY>>
where
    WireOf<O, R, T>: Parts<Listing<'a, W>>,
{
    fn visit(listing: &mut Listing<'a, W>) {
        let net_type = &mut listing.types[listing.record.net_type];
        match listing.record.under {
            None => {
                (net_type.is_replicated, net_type.priority) = (true, PRIORITY);
                (net_type.is_always_relevant, net_type.is_private) = (ALWAYS, OWNER);
            }
            Some(_) if !net_type.is_replicated => return,
            Some(position) => {
                net_type.always_relevant.extend(ALWAYS.then_some(position));
                listing.record.is_private = OWNER;
                listing.add(None, false, Form::Membership, Format::plain("subscription"));
            }
        }
        WireOf::<O, R, T>::visit(listing);
    }
}

impl<W: Layout, O, R, const KEY: u64, Fallback, const OWNER: bool> Parts<Listing<'_, W>>
    for WireOf<O, R, Marked<KEY, Withheld, Fallback, OWNER>>
{
    fn visit(_: &mut Listing<W>) {}
}

macro_rules! by_value {
    ($([$($generics:tt)*] $codec:ty),*) => {$(
        impl<W: Layout, O, R: Field<KEY>, const KEY: u64, Fallback, const OWNER: bool, $($generics)*>
            Parts<Listing<'_, W>> for WireOf<O, R, Marked<KEY, $codec, Fallback, OWNER>>
        where
            FieldOf<O, KEY, R::Kind>: ColumnIn<W, Kind: SavedKind>,
            $codec: Codec<ValueOf<FieldOf<O, KEY, R::Kind>>>,
        {
            fn visit(listing: &mut Listing<W>) {
                listing.add_values::<FieldOf<O, KEY, R::Kind>, $codec>(KEY, OWNER, R::ABILITIES.is_inert);
            }
        }
    )*};
}

by_value!([] Exact, [const STEP: u64] Stepped<STEP>);

impl<
    W: Layout,
    O,
    R,
    const KEY: u64,
    Fallback,
    const OWNER: bool,
    V: LinkValue,
    const WATCHED: bool,
> Parts<Listing<'_, W>> for WireOf<O, R, Marked<KEY, Linked, Fallback, OWNER>>
where
    R: Field<KEY, Kind = Link<V, WATCHED>>,
    FieldOf<O, KEY, R::Kind>: ColumnIn<W, Kind = R::Kind>,
{
    fn visit(listing: &mut Listing<W>) {
        listing.add_links::<FieldOf<O, KEY, R::Kind>, V, WATCHED>(KEY, OWNER);
    }
}

impl<'a, W: HasArchetype<A>, A: Archetype> Parts<Listing<'a, W>> for Own<A>
where
    WireOf<Self, A, A::Wire>: Parts<Listing<'a, W>>,
{
    fn visit(listing: &mut Listing<'a, W>) {
        let name = listing.types[W::TABLE].name.clone();
        listing.record = Current { net_type: W::TABLE, name, ..Current::default() };
        WireOf::<Self, A, A::Wire>::visit(listing);
    }
}

impl<'a, W: HasSubscription<A, S>, A: Archetype, S: Subscription> Parts<Listing<'a, W>>
    for PayloadOf<A, S>
where
    WireOf<Self, S, S::Wire>: Parts<Listing<'a, W>>,
{
    fn visit(listing: &mut Listing<'a, W>) {
        let record = listing.registry.tables[W::TABLE].record(Some(W::POSITION));
        let name = format!("{}({})", listing.types[W::TABLE].name, RecordEntry::saved_name(record));
        listing.record =
            Current { net_type: W::TABLE, under: Some(W::POSITION), name, is_private: false };
        WireOf::<Self, S, S::Wire>::visit(listing);
    }
}

impl<W: HasResource<R>, R: 'static> Parts<Listing<'_, W>> for ResourceOf<R, Exact>
where
    Exact: Codec<R>,
{
    fn visit(listing: &mut Listing<W>) {
        let entry = listing.registry.resources.iter().find(|it| it.label == TypeLabel::of::<R>());
        let name = entry.expect("the world lists the resource").info.names[0].to_owned();
        listing.record =
            Current { net_type: listing.types.len(), name: name.clone(), ..Current::default() };
        let (is_replicated, is_always_relevant) = (true, true);
        listing.types.push(NetType {
            name,
            is_replicated,
            is_always_relevant,
            priority: 1,
            ..NetType::default()
        });
        let format = <Exact as Codec<R>>::format(&listing.archetypes);
        listing.add(None, false, form::<Exact, R>(), format);
        let reading = Reading {
            encode: |state, _, format, out| Exact::encode(W::stored(&state.store), format, out),
            check: Some(|state, _, format, sent, echo| {
                Exact::check(W::stored(&state.store), format, sent, echo)
            }),
            journal: None,
        };
        listing.add_reading(None, reading);
    }
}

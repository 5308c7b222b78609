//! From a world's marked types to its schema, and to the functions that read its values.

#[cfg(feature = "relation")]
mod relations;
mod roles;

use std::marker::PhantomData;

use self::roles::Role;
use super::Error;
use super::events::Post;
use super::schema::{Form, NetType, Part, Schema, twin_key};
use super::supply::{Assign, Given};
use super::values::{Codec, Encoded, Format};
use crate::codec::Fault;
use crate::names::id::RawId;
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
    (W::Records, (W::Replicated, W::Relations)): for<'a> Parts<Listing<'a, W>>,
{
    fn list(listing: &mut Listing<W>) {
        <(W::Records, (W::Replicated, W::Relations))>::visit(listing);
    }
}

/// [`Codec::encode`] and [`Codec::check`] for the value in a slot. A link has no bytes, and one id.
pub struct Reading<W: Layout> {
    pub(super) encode: fn(&State<W>, usize, &Format, &mut Encoded) -> Result<(), Fault>,
    pub(super) check: Option<Check<W>>,
    /// The column's journal, if a value changes only when it is borrowed for writing.
    pub(super) journal: Option<fn(&State<W>) -> &Journal>,
}

impl<W: Layout> Reading<W> {
    /// For the column `F`, whose values are sent by the codec `C`.
    fn of<F: ColumnIn<W, Kind: SavedKind>, C: Codec<ValueOf<F>>>(is_inert: bool) -> Self {
        let check: Check<W> = |state, slot, format, sent, echo| {
            let column = F::column(&state.store).read(&state.tables);
            C::check(F::Kind::wire(column.stored(slot)), format, sent, echo)
        };
        Self {
            encode: |state, slot, format, out| {
                let column = F::column(&state.store).read(&state.tables);
                C::encode(F::Kind::wire(column.stored(slot)), format, out)
            },
            check: C::STEP.is_none().then_some(check),
            journal: is_inert.then_some(|state| F::column(&state.store).journal()),
        }
    }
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

/// How to read and to write an input field.
pub(super) struct InputField<W: Layout> {
    pub(super) reading: Reading<W>,
    pub(super) assign: Assign<W>,
}

/// A replicated relation. A pair's value is its two ids and its payload, and its slot is its position.
pub(super) struct Related<W> {
    pub(super) net_type: usize,
    /// Its position in the registry.
    pub(super) relation: usize,
    /// These ignore the id that they are given.
    pub(super) insert: Assign<W>,
    pub(super) remove: fn(&mut W, Given),
}

pub(super) type LayerOf<W> = fn(&State<W>, usize) -> u64;

/// Which end of the link a world is at. A world may list the events of both.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Server,
    Mirror,
}

pub(super) struct Catalog<W: Layout> {
    pub(super) schema: Schema,
    pub(super) readings: ByPart<Reading<W>>,
    /// By table, in the order of the net type's inputs.
    pub(super) inputs: Vec<Vec<InputField<W>>>,
    /// By table.
    pub(super) layers: Vec<Option<LayerOf<W>>>,
    pub(super) relations: Vec<Related<W>>,
    pub(super) post: Post<W>,
}

impl<W: CanServe> Catalog<W> {
    /// The server's catalog, which is made once for a type of world.
    pub(super) fn served() -> Result<&'static Self, Error> {
        let registry = W::registry();
        registry.memo.get(|| Self::of(registry, Side::Server)).as_ref().map_err(Error::clone)
    }

    pub(super) fn of(registry: &Registry<W>, side: Side) -> Result<Self, Error> {
        let net_type = |record, tag| NetType {
            name: RecordEntry::saved_name(record),
            tag: Some(tag),
            ..NetType::default()
        };
        let tables = registry.tables.iter();
        let mut listing = Listing {
            registry,
            archetypes: tables.clone().map(|it| ((it.record.label.full_name)(), it.tag)).collect(),
            types: tables.clone().map(|table| net_type(&table.record, table.tag)).collect(),
            record: Current::default(),
            readings: Vec::new(),
            inputs: tables.clone().map(|_| Vec::new()).collect(),
            layers: vec![None; tables.len()],
            relations: Vec::new(),
        };
        W::list(&mut listing);
        let Listing { archetypes, types, readings, inputs, layers, relations, .. } = listing;
        let (post, events) = Post::of(registry, side == Side::Server, &archetypes);
        let schema = Schema::new(types, events)?;
        Ok(Self { readings: by_part(&schema, readings), schema, inputs, layers, relations, post })
    }
}

impl<W: Layout> Catalog<W> {
    /// Gives every input field its default, since an input lasts for one tick.
    pub(super) fn clear_inputs(&self, world: &mut W) {
        for (table, fields) in self.inputs.iter().enumerate().filter(|it| !it.1.is_empty()) {
            for slot in 0..W::state(world).tables[table].rows.len() {
                if let Some(id) = W::state(world).tables[table].rows.link_id_at(slot) {
                    fields.iter().for_each(|field| (field.assign)(world, id, Given::Nothing));
                }
            }
        }
    }

    /// Adds to some entities all that they hold, at any depth. An entity can then be listed twice
    /// only if it was before.
    pub(super) fn add_held(&self, state: &State<W>, entities: &mut Vec<(usize, RawId)>) {
        let links = self.schema.types.iter().flat_map(|net_type| &net_type.holders);
        // Links can go round in a circle.
        let mut seen = hashbrown::HashSet::new();
        let (roots, mut next) = (entities.len(), 0);
        while let Some(&(table, id)) = entities.get(next) {
            next += 1;
            let Some(slot) = state.tables[table].rows.slot_of(id) else { continue };
            for link in links.clone().map(|&column| &state.registry.columns[column].at) {
                let Some(member) = link.member(table) else { continue };
                let holder = table::Packing::of(link.targets.len()).pack(member, slot);
                for held in state.children(link, holder) {
                    if seen.is_empty() {
                        seen.extend(entities[..roots].iter().copied());
                    }
                    let held = (link.table, state.tables[link.table].rows.id_at(held));
                    entities.extend(seen.insert(held).then_some(held));
                }
            }
        }
    }
}

pub struct Listing<'a, W: Layout> {
    registry: &'a Registry<W>,
    archetypes: Vec<(&'static str, u64)>,
    types: Vec<NetType>,
    record: Current,
    readings: Addressed<Reading<W>>,
    inputs: Vec<Vec<InputField<W>>>,
    layers: Vec<Option<LayerOf<W>>>,
    relations: Vec<Related<W>>,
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
    fn add(
        &mut self,
        field: Option<(&'static str, u64)>,
        is_private: bool,
        form: Form,
        format: Format,
    ) -> &mut Part {
        let Current { net_type, under, ref name, .. } = self.record;
        let name = field.map_or(name.clone(), |(field, _)| format!("{name}.{field}"));
        let (key, is_private) = (field.map(|it| it.1), is_private || self.record.is_private);
        let (field, parts) = (field.map_or("", |it| it.0), &mut self.types[net_type].parts);
        parts.push(Part { under, key, is_private, field, ..Part::new(name, form, format) });
        parts.last_mut().expect("it was just added")
    }

    /// Begins a net type that has no table and one part.
    fn add_single(&mut self, net_type: NetType, form: Form, format: Format, reading: Reading<W>) {
        let name = net_type.name.clone();
        self.record = Current { net_type: self.types.len(), name, ..Current::default() };
        self.types.push(NetType { is_replicated: true, priority: 1, ..net_type });
        self.add(None, false, form, format);
        self.add_reading(None, reading);
    }

    /// The number of the column `F` in the registry.
    fn column_of<F: ColumnIn<W>>(&self) -> usize {
        let mut columns =
            self.registry.columns_of(<F::Table as table::Record>::LABEL, F::SUBSCRIPTION);
        let number = columns.find(|&at| self.registry.columns[at].info.name == F::INFO.name);
        number.expect("the registry lists every column")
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
        let format = C::format(&self.archetypes);
        self.add(Some((F::INFO.name, key)), is_private, form::<C, ValueOf<F>>(), format).step =
            C::STEP;
        let reading = Reading::of::<F, C>(is_inert);
        if C::STEP.is_some() {
            let encode = |state: &State<W>, slot, _: &Format, out: &mut Encoded| {
                let column = F::column(&state.store).read(&state.tables);
                C::ENCODE_EXACTLY.inspect(|encode| encode(F::Kind::wire(column.stored(slot)), out));
                Ok(())
            };
            self.add_reading(Some(twin_key(key)), Reading { encode, ..reading });
        }
        self.add_reading(Some(key), reading);
    }

    fn add_links<F, V: LinkValue, const WATCHED: bool>(&mut self, key: u64, is_private: bool)
    where
        F: ColumnIn<W, Kind = Link<V, WATCHED>>,
    {
        let form = Form::Link(self.registry.columns[self.column_of::<F>()].at.targets);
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
    if C::STEP.is_some() { Form::Stepped(C::measure) } else { Form::Exact(C::measure) }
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

impl<W: Layout, O, R: Field<KEY>, const KEY: u64, Fallback, const OWNER: bool, Roles>
    Parts<Listing<'_, W>> for WireOf<O, R, Marked<KEY, Withheld, Fallback, OWNER, Roles>>
where
    Roles: Role<W, FieldOf<O, KEY, R::Kind>>,
{
    fn visit(listing: &mut Listing<W>) {
        Roles::list(listing);
    }
}

macro_rules! by_value {
    ($([$($generics:tt)*] $codec:ty),*) => {$(
        impl<W: Layout, O, R: Field<KEY>, const KEY: u64, Fallback, const OWNER: bool, Roles, $($generics)*>
            Parts<Listing<'_, W>> for WireOf<O, R, Marked<KEY, $codec, Fallback, OWNER, Roles>>
        where
            FieldOf<O, KEY, R::Kind>: ColumnIn<W, Kind: SavedKind>,
            $codec: Codec<ValueOf<FieldOf<O, KEY, R::Kind>>>,
            Roles: Role<W, FieldOf<O, KEY, R::Kind>>,
        {
            fn visit(listing: &mut Listing<W>) {
                listing.add_values::<FieldOf<O, KEY, R::Kind>, $codec>(KEY, OWNER, R::ABILITIES.is_inert);
                Roles::list(listing);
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
    Roles,
> Parts<Listing<'_, W>> for WireOf<O, R, Marked<KEY, Linked, Fallback, OWNER, Roles>>
where
    R: Field<KEY, Kind = Link<V, WATCHED>>,
    FieldOf<O, KEY, R::Kind>: ColumnIn<W, Kind = R::Kind>,
    Roles: Role<W, FieldOf<O, KEY, R::Kind>>,
{
    fn visit(listing: &mut Listing<W>) {
        listing.add_links::<FieldOf<O, KEY, R::Kind>, V, WATCHED>(KEY, OWNER);
        Roles::list(listing);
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
        let format = <Exact as Codec<R>>::format(&listing.archetypes);
        let reading = Reading {
            encode: |state, _, format, out| Exact::encode(W::stored(&state.store), format, out),
            check: Some(|state, _, format, sent, echo| {
                Exact::check(W::stored(&state.store), format, sent, echo)
            }),
            journal: None,
        };
        let net_type = NetType { name, is_always_relevant: true, ..NetType::default() };
        listing.add_single(net_type, form::<Exact, R>(), format, reading);
    }
}

//! From a world's marked types to its schema, and to the functions that read its values.

use super::Error;
use super::schema::{Form, Kind, Part, Schema};
use super::values::{Codec, Encoded, Format};
use crate::codec::Fault;
use crate::names::label::TypeLabel;
use crate::persist::SavedKind;
use crate::table::replication::{Exact, Linked, Marked, Replicated, Withheld};
use crate::table::{self, Field, Identifier, Link, LinkValue};
use crate::world::{
    ColumnIn, FieldOf, Inventory, Layout, Own, Parts, PayloadOf, RecordEntry, Registry, ResourceOf,
    State,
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
}

type Check<W> = fn(&State<W>, usize, &Format, &Encoded, &mut Encoded) -> Result<(), Fault>;

/// Something for each part that is a field or a resource, by its kind, subscription and key.
pub(super) type Addressed<T> = Vec<((usize, Option<usize>, Option<u64>), T)>;

/// The same by kind and part.
pub(super) type ByPart<T> = Vec<Vec<Option<T>>>;

pub(super) fn by_part<T>(schema: &Schema, all: Addressed<T>) -> ByPart<T> {
    let empty = |kind: &Kind| Vec::from_iter(kind.parts.iter().map(|_| None));
    let mut parts: Vec<_> = schema.kinds.iter().map(empty).collect();
    for ((kind, under, key), value) in all {
        if let Some(part) = schema.kinds[kind].part(under, key) {
            parts[kind][part] = Some(value);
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
        let kind = |record, tag| Kind {
            name: RecordEntry::saved_name(record),
            tag: Some(tag),
            ..Kind::default()
        };
        let kinds = registry.tables.iter().map(|table| kind(&table.record, table.tag)).collect();
        let paths = registry.tables.iter().map(|it| ((it.record.label.full_name)(), it.tag));
        let (archetypes, record, readings) = (paths.collect(), Current::default(), Vec::new());
        let mut listing = Listing { registry, archetypes, kinds, record, readings };
        W::list(&mut listing);
        let schema = Schema::new(listing.kinds)?;
        Ok(Self { readings: by_part(&schema, listing.readings), schema })
    }
}

pub struct Listing<'a, W: Layout> {
    registry: &'a Registry<W>,
    archetypes: Vec<(&'static str, u64)>,
    kinds: Vec<Kind>,
    record: Current,
    readings: Addressed<Reading<W>>,
}

/// Whose fields are being listed.
#[derive(Default)]
struct Current {
    kind: usize,
    under: Option<usize>,
    name: String,
    is_private: bool,
}

impl<W: Layout> Listing<'_, W> {
    fn add(&mut self, field: Option<(&str, u64)>, is_private: bool, form: Form, format: Format) {
        let Current { kind, under, ref name, .. } = self.record;
        let name = field.map_or(name.clone(), |(field, _)| format!("{name}.{field}"));
        let (key, is_private) = (field.map(|it| it.1), is_private || self.record.is_private);
        self.kinds[kind].parts.push(Part { name, under, key, is_private, form, format });
    }

    fn add_reading(&mut self, key: Option<u64>, reading: Reading<W>) {
        self.readings.push(((self.record.kind, self.record.under, key), reading));
    }
}

fn form<C: Codec<T>, T>() -> Form {
    if C::IS_STEPPED { Form::Stepped(C::measure) } else { Form::Exact(C::measure) }
}

/// The [`Record::Wire`](table::Record::Wire) of the record `R` with the owner `O`, or some of its fields.
pub trait Lists<W: Layout, O, R> {
    fn list(listing: &mut Listing<W>);
}

impl<W: Layout, O, R> Lists<W, O, R> for () {
    fn list(_: &mut Listing<W>) {}
}

impl<W: Layout, O, R, A: Lists<W, O, R>, B: Lists<W, O, R>> Lists<W, O, R> for (A, B) {
    fn list(listing: &mut Listing<W>) {
        A::list(listing);
        B::list(listing);
    }
}

impl<W: Layout, O, R, T: Lists<W, O, R>, const ALWAYS: bool, const OWNER: bool, const PRIORITY: u8>
    Lists<W, O, R> for Replicated<T, ALWAYS, OWNER, PRIORITY>
{
    fn list(listing: &mut Listing<W>) {
        let kind = &mut listing.kinds[listing.record.kind];
        match listing.record.under {
            None => {
                (kind.is_replicated, kind.priority) = (true, PRIORITY);
                (kind.is_always_relevant, kind.is_private) = (ALWAYS, OWNER);
            }
            Some(_) if !kind.is_replicated => return,
            Some(position) => {
                kind.always_relevant.extend(ALWAYS.then_some(position));
                listing.record.is_private = OWNER;
                listing.add(None, false, Form::Membership, Format::plain("subscription"));
            }
        }
        T::list(listing);
    }
}

impl<W: Layout, O, R: Field<KEY>, const KEY: u64, C, Fallback, const OWNER: bool> Lists<W, O, R>
    for Marked<KEY, C, Fallback, OWNER>
where
    C: Sends<W, FieldOf<O, KEY, R::Kind>>,
{
    fn list(listing: &mut Listing<W>) {
        if let Some((form, format, reading)) = C::sending(listing) {
            listing.add(Some((R::INFO.name, KEY)), OWNER, form, format);
            listing.add_reading(Some(KEY), reading);
        }
    }
}

type Sending<W> = (Form, Format, Reading<W>);

/// How the column `F` is sent, if it is.
pub trait Sends<W: Layout, F> {
    fn sending(listing: &Listing<W>) -> Option<Sending<W>>;
}

impl<W: Layout, F> Sends<W, F> for Withheld {
    fn sending(_: &Listing<W>) -> Option<Sending<W>> {
        None
    }
}

macro_rules! by_value {
    ($([$($generics:tt)*] $codec:ty),*) => {$(
        impl<W: Layout, F: ColumnIn<W, Kind: SavedKind>, $($generics)*> Sends<W, F> for $codec
        where
            Self: Codec<<F::Kind as SavedKind>::Wire>,
        {
            fn sending(listing: &Listing<W>) -> Option<Sending<W>> {
                let check: Check<W> = |state, slot, format, sent, echo| {
                    let column = F::column(&state.store).read(&state.tables);
                    Self::check(F::Kind::wire(column.stored(slot)), format, sent, echo)
                };
                let reading = Reading {
                    encode: |state, slot, format, out| {
                        let column = F::column(&state.store).read(&state.tables);
                        Self::encode(F::Kind::wire(column.stored(slot)), format, out)
                    },
                    check: (!Self::IS_STEPPED).then_some(check),
                };
                Some((form::<Self, <F::Kind as SavedKind>::Wire>(), Self::format(&listing.archetypes), reading))
            }
        }
    )*};
}

by_value!([] Exact, [const STEP: u64] table::replication::Stepped<STEP>);

impl<W: Layout, F: ColumnIn<W, Kind = Link<V, WATCHED>>, V: LinkValue, const WATCHED: bool>
    Sends<W, F> for Linked
{
    fn sending(Listing { registry, .. }: &Listing<W>) -> Option<Sending<W>> {
        let columns = &registry.columns
            [registry.columns_of(<F::Table as table::Record>::LABEL, F::SUBSCRIPTION)];
        let targets = columns.iter().find(|column| column.info.name == F::INFO.name)?.at.targets;
        let encode = |state: &State<W>, slot, _: &Format, out: &mut Encoded| {
            let column = F::column(&state.store);
            let target = column.read(&state.tables).show(slot).into_id().map(V::Id::parts);
            let tag = |member: usize| state.registry.tables[column.binding.targets[member]].tag;
            out.ids.push(target.map(|(member, raw)| AnyId { archetype: tag(member), raw }));
            Ok(())
        };
        Some((Form::Link(targets), Format::plain("link"), Reading { encode, check: None }))
    }
}

impl<W: HasArchetype<A>, A: Archetype<Wire: Lists<W, Self, A>>> Parts<Listing<'_, W>> for Own<A> {
    fn visit(listing: &mut Listing<W>) {
        let name = listing.kinds[W::TABLE].name.clone();
        listing.record = Current { kind: W::TABLE, name, ..Current::default() };
        A::Wire::list(listing);
    }
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription<Wire: Lists<W, Self, S>>>
    Parts<Listing<'_, W>> for PayloadOf<A, S>
{
    fn visit(listing: &mut Listing<W>) {
        let record = listing.registry.tables[W::TABLE].record(Some(W::POSITION));
        let name = format!("{}({})", listing.kinds[W::TABLE].name, RecordEntry::saved_name(record));
        listing.record =
            Current { kind: W::TABLE, under: Some(W::POSITION), name, is_private: false };
        S::Wire::list(listing);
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
            Current { kind: listing.kinds.len(), name: name.clone(), ..Current::default() };
        let (is_replicated, is_always_relevant) = (true, true);
        listing.kinds.push(Kind {
            name,
            is_replicated,
            is_always_relevant,
            priority: 1,
            ..Kind::default()
        });
        let format = <Exact as Codec<R>>::format(&listing.archetypes);
        listing.add(None, false, form::<Exact, R>(), format);
        let reading = Reading {
            encode: |state, _, format, out| Exact::encode(W::stored(&state.store), format, out),
            check: Some(|state, _, format, sent, echo| {
                Exact::check(W::stored(&state.store), format, sent, echo)
            }),
        };
        listing.add_reading(None, reading);
    }
}

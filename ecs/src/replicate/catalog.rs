//! From a world's marked types to its schema, and to the functions that read its values.

use super::schema::{Form, Kind, Measure, Part, Schema};
use super::values::{Codec, Fault};
use super::{Error, ErrorKind};
use crate::label::TypeLabel;
use crate::persist::SavedKind;
use crate::table::sharing::{Exact, Linked, Marked, Replicated, Withheld};
use crate::table::{self, Field, Identifier, Link, LinkValue};
use crate::world::{
    ColumnIn, FieldOf, Inventory, Layout, Own, Parts, PayloadOf, RecordEntry, Registry, ResourceOf,
    State,
};
use crate::{Archetype, HasArchetype, HasResource, HasSubscription, Subscription};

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

/// Writes the value in a slot to an empty buffer. A link is its target's table and id, if it has one.
pub(super) type Encode<W> = fn(&State<W>, usize, &mut Vec<u8>) -> Result<(), Fault>;

/// Something for each part that is a field or a resource, by its kind, subscription and key.
pub(super) type Addressed<T> = Vec<((usize, Option<usize>, Option<u64>), T)>;

/// The same by kind and part.
pub(super) type ByPart<T> = Vec<Vec<Option<T>>>;

pub(super) fn by_part<T: Clone>(schema: &Schema, all: Addressed<T>) -> ByPart<T> {
    let mut parts: Vec<_> = schema.kinds.iter().map(|kind| vec![None; kind.parts.len()]).collect();
    for ((kind, under, key), value) in all {
        if let Some(part) = schema.kinds[kind].part(under, key) {
            parts[kind][part] = Some(value);
        }
    }
    parts
}

pub(super) struct Catalog<W: Layout> {
    pub(super) schema: Schema,
    pub(super) encoders: ByPart<Encode<W>>,
}

impl<W: CanServe> Catalog<W> {
    pub(super) fn of(registry: &Registry<W>) -> Result<Self, Error> {
        let kind = |record, tag| Kind {
            name: RecordEntry::saved_name(record),
            tag: Some(tag),
            ..Kind::default()
        };
        let kinds = registry.tables.iter().map(|table| kind(&table.record, table.tag)).collect();
        let (record, encoders, error) = Default::default();
        let mut listing = Listing { registry, kinds, record, encoders, error };
        W::list(&mut listing);
        let schema = listing.error.map_or(Schema::new(listing.kinds), Err)?;
        Ok(Self { encoders: by_part(&schema, listing.encoders), schema })
    }
}

pub struct Listing<'a, W: Layout> {
    registry: &'a Registry<W>,
    kinds: Vec<Kind>,
    record: Current,
    encoders: Addressed<Encode<W>>,
    error: Option<Error>,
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
    fn add(
        &mut self,
        field: Option<(&str, u64)>,
        is_private: bool,
        form: Form,
        shape: Result<String, &str>,
    ) {
        let Current { kind, under, ref name, .. } = self.record;
        let name = field.map_or(name.clone(), |(field, _)| format!("{name}.{field}"));
        let shape = shape.unwrap_or_else(|why| {
            let message = format_args!("`{name}` cannot be replicated: {why}");
            self.error.get_or_insert(Error::new(ErrorKind::Unsupported, message));
            String::new()
        });
        let (key, is_private) = (field.map(|it| it.1), is_private || self.record.is_private);
        self.kinds[kind].parts.push(Part { name, under, key, is_private, form, shape });
    }

    fn add_encoder(&mut self, key: Option<u64>, encode: Encode<W>) {
        self.encoders.push(((self.record.kind, self.record.under, key), encode));
    }
}

fn form<C: Codec<T>, T>() -> Form {
    let measure: Measure = |bytes| Some(C::decode(bytes)?.1);
    if C::IS_STEPPED { Form::Stepped(measure) } else { Form::Exact(measure) }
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
                kind.beacons.extend(ALWAYS.then_some(position));
                listing.record.is_private = OWNER;
                listing.add(None, false, Form::Membership, Ok("subscription".to_owned()));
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
        if let Some((form, shape, encode)) = C::sending(listing.registry) {
            listing.add(Some((R::INFO.name, KEY)), OWNER, form, shape);
            listing.add_encoder(Some(KEY), encode);
        }
    }
}

type Sending<W> = (Form, Result<String, &'static str>, Encode<W>);

/// How the column `F` is sent, if it is.
pub trait Sends<W: Layout, F> {
    fn sending(registry: &Registry<W>) -> Option<Sending<W>>;
}

impl<W: Layout, F> Sends<W, F> for Withheld {
    fn sending(_: &Registry<W>) -> Option<Sending<W>> {
        None
    }
}

macro_rules! by_value {
    ($([$($generics:tt)*] $codec:ty),*) => {$(
        impl<W: Layout, F: ColumnIn<W, Kind: SavedKind>, $($generics)*> Sends<W, F> for $codec
        where
            Self: Codec<<F::Kind as SavedKind>::Wire>,
        {
            fn sending(_: &Registry<W>) -> Option<Sending<W>> {
                Some((form::<Self, <F::Kind as SavedKind>::Wire>(), Self::shape(), |state, slot, out| {
                    let column = F::column(&state.store).read(&state.tables);
                    Self::encode(F::Kind::wire(column.stored(slot)), out)
                }))
            }
        }
    )*};
}

by_value!([] Exact, [const STEP: u64] table::sharing::Stepped<STEP>);

impl<W: Layout, F: ColumnIn<W, Kind = Link<V, WATCHED>>, V: LinkValue, const WATCHED: bool>
    Sends<W, F> for Linked
{
    fn sending(registry: &Registry<W>) -> Option<Sending<W>> {
        let columns = &registry.columns
            [registry.columns_of(<F::Table as table::Record>::LABEL, F::SUBSCRIPTION)];
        let targets = columns.iter().find(|column| column.info.name == F::INFO.name)?.at.targets;
        Some((Form::Link(targets), Ok("link".to_owned()), |state, slot, out| {
            let column = F::column(&state.store);
            if let Some((member, id)) =
                column.read(&state.tables).show(slot).into_id().map(V::Id::parts)
            {
                let table = column.binding.targets[member] as u128;
                out.extend((table << 64 | u128::from(id.to_bits())).to_le_bytes());
            }
            Ok(())
        }))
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
        listing.add(None, false, form::<Exact, R>(), <Exact as Codec<R>>::shape());
        listing.add_encoder(None, |state, _, out| Exact::encode(W::stored(&state.store), out));
    }
}

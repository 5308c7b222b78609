//! The marks that give a field a job besides being sent.

use super::{InputField, Listing, Reading, ValueOf};
use crate::codec::discard;
use crate::persist::SavedKind;
use crate::replicate::schema::{Message, Part};
use crate::replicate::supply::{Supplies, value};
use crate::replicate::values::{Codec, Ids, Quantise, numbers_of};
use crate::table::Kind;
use crate::table::replication::{Holder, Input, Interpolated, Layer};
use crate::world::{ColumnIn, Layout};

/// A job of the column `F`, or a tree of them. The column's part, if it has one, was the last to be listed.
pub trait Role<W: Layout, F> {
    fn list(listing: &mut Listing<W>);
}

impl<W: Layout> Listing<'_, W> {
    fn last_part(&mut self) -> &mut Part {
        self.types[self.record.net_type].parts.last_mut().expect("the field is sent")
    }
}

impl<W: Layout, F> Role<W, F> for () {
    fn list(_: &mut Listing<W>) {}
}

impl<W: Layout, F, A: Role<W, F>, B: Role<W, F>> Role<W, F> for (A, B) {
    fn list(listing: &mut Listing<W>) {
        A::list(listing);
        B::list(listing);
    }
}

impl<W: Layout, F: ColumnIn<W, Kind: SavedKind<Wire: Quantise>>, C: Codec<ValueOf<F>>> Role<W, F>
    for Interpolated<C>
{
    fn list(listing: &mut Listing<W>) {
        listing.last_part().numbers = Some(|bytes, format| {
            let (value, _) =
                C::decode(bytes, format, Ids::unseen(bytes.len())).expect("it was checked");
            let numbers = numbers_of(&value);
            discard(value);
            numbers
        });
    }
}

impl<W: Layout, F: ColumnIn<W, Kind: SavedKind>, C, Fallback> Role<W, F> for Input<C, Fallback>
where
    C: Codec<ValueOf<F>> + Supplies<<F::Kind as Kind>::Value>,
    Fallback: Supplies<<F::Kind as Kind>::Value>,
{
    fn list(listing: &mut Listing<W>) {
        let name = format!("{}.{}", listing.record.name, F::INFO.name);
        let inputs = &mut listing.types[F::TABLE].inputs;
        let at = inputs.partition_point(|it| it.name < name);
        inputs.insert(
            at,
            Message { name, format: C::format(&listing.archetypes), measure: C::measure },
        );
        let field = InputField {
            reading: Reading::of::<F, C>(false),
            assign: |world, id, given| {
                W::state_mut(world).assign::<F>(id, value::<_, C, Fallback>(given, F::DEFAULT));
            },
        };
        listing.inputs[F::TABLE].insert(at, field);
    }
}

/// A value that names a layer.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be a `layer`",
    label = "a layer is `Copy` and `Into<u64>`, as `u8`, `u16`, `u32` and `u64` are"
)]
pub trait LayerName: Copy + Into<u64> {}

#[diagnostic::do_not_recommend]
impl<T: Copy + Into<u64>> LayerName for T {}

impl<W: Layout, F: ColumnIn<W, Kind: SavedKind<Wire: LayerName>>> Role<W, F> for Layer {
    fn list(listing: &mut Listing<W>) {
        (listing.types[F::TABLE].is_layered, listing.last_part().is_layer) = (true, true);
        listing.layers[F::TABLE] = Some(|state, slot| {
            (*F::Kind::wire(F::column(&state.store).read(&state.tables).stored(slot))).into()
        });
    }
}

impl<W: Layout, F: ColumnIn<W>> Role<W, F> for Holder {
    fn list(listing: &mut Listing<W>) {
        let column = listing.column_of::<F>();
        listing.types[F::TABLE].holders.push(column);
        listing.last_part().is_holder = true;
    }
}

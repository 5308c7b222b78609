//! Values as serde writes them. The server decodes each new value, so that no client is sent bytes
//! that it would reject or misread.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::decoder::decode;
use super::encoder::{Style, encode};
use super::{Archetypes, Codec, Encoded, Extent, Format, Ids};
use crate::codec::shape::trace;
use crate::codec::{Fault, discard};
use crate::table::replication::Exact;

/// serde's traits, with an error that says why they are needed.
#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be sent over the network",
    label = "this needs every replicated field, resource, relation and event to have serde's traits",
    note = "add `#[derive(Serialize, Deserialize)]` to it"
)]
pub trait Sendable: Serialize + DeserializeOwned {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned> Sendable for T {}

impl<T: Sendable> Codec<T> for Exact {
    fn format(archetypes: &Archetypes) -> Format {
        Format::new(trace::<T>(discard), archetypes)
    }

    #[inline]
    fn encode(value: &T, format: &Format, out: &mut Encoded) -> Result<(), Fault> {
        format.refusal.map_or(Ok(()), |why| Err(Fault::unsupported(why)))?;
        encode(value, format, Style::Wire, out)
    }

    fn check(value: &T, format: &Format, sent: &Encoded, echo: &mut Encoded) -> Result<(), Fault> {
        let rejected = |fault| Fault::unsupported(format_args!("it cannot be read back: {fault}"));
        if !sent.ids.is_empty() {
            if !format.may_hold_ids() {
                return Err(Fault::unsupported("it has an id where its type showed none"));
            }
            // A client that sees none of the ids' entities must be able to read the value too.
            discard(
                decode::<T>(&sent.bytes, format, Ids::unseen(sent.ids.len())).map_err(rejected)?,
            );
        }
        let (copy, extent) =
            decode::<T>(&sent.bytes, format, Ids::of(&sent.ids)).map_err(rejected)?;
        let is_same = (extent.bytes, extent.ids) == (sent.bytes.len(), sent.ids.len())
            && (writes(&copy, format, Style::Wire, sent, echo)
                || are_alike(value, &copy, format, Style::Sorted)
                    && has_random_order(&copy, format, sent, echo))
            && (!sent.has_two_forms || are_alike(value, &copy, format, Style::Readable));
        discard(copy);
        if is_same { Ok(()) } else { Err(Fault::unsupported("it would arrive as another value")) }
    }

    #[inline]
    fn decode(bytes: &[u8], format: &Format, ids: Ids) -> Result<(T, Extent), Fault> {
        format.refusal.map_or(Ok(()), |why| Err(Fault::unsupported(why)))?;
        decode(bytes, format, ids)
    }
}

#[inline]
fn writes(
    value: &impl Serialize,
    format: &Format,
    style: Style,
    expected: &Encoded,
    echo: &mut Encoded,
) -> bool {
    echo.clear();
    encode(value, format, style, echo).is_ok()
        && (&echo.bytes, &echo.ids) == (&expected.bytes, &expected.ids)
}

/// Whether decoded copies of a value differ from each other, as they do for a hash map that is
/// written as a list. If they do not, the type's `Deserialize` has changed the order.
#[cold]
fn has_random_order<T: Sendable>(
    copy: &T,
    format: &Format,
    sent: &Encoded,
    echo: &mut Encoded,
) -> bool {
    // The odds that even two items come in the same order this often are under one in 2⁴⁰.
    const TRIES: usize = 64;
    let mut first = Encoded::default();
    if encode(copy, format, Style::Wire, &mut first).is_err() {
        return false;
    }
    let differs = |_| {
        decode::<T>(&sent.bytes, format, Ids::of(&sent.ids)).is_ok_and(|(other, _)| {
            let is_same = writes(&other, format, Style::Wire, &first, echo);
            discard(other);
            !is_same
        })
    };
    (0..TRIES).any(differs)
}

/// Whether a value and its copy are written alike in a style. If the readable form fails or is too
/// long, it shows no difference.
fn are_alike<T: Serialize>(value: &T, copy: &T, format: &Format, style: Style) -> bool {
    let (mut original, mut echo) = Default::default();
    match encode(value, format, style, &mut original) {
        Ok(()) => writes(copy, format, style, &original, &mut echo),
        Err(_) => style == Style::Readable,
    }
}

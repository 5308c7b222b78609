//! An event or an input as bytes. One from a client names entities by the server's ids, and one for a
//! client by its net ids. `docs/wire.md` has the layout.

use serde::{Deserialize, Serialize};

use super::Error;
use super::schema::{Message, Schema};
use super::supply::Given;
use super::values::{Encoded, Format, Ids};
use super::wire::Reader;
use crate::AnyId;
use crate::codec::varint;
use crate::names::id::RawId;

/// The most bytes of one event.
pub(super) const MAX_EVENT: usize = 16 << 10;
/// The most bytes of a client's inputs for one tick.
pub(super) const MAX_INPUT: usize = 512;
/// The most bytes that an id adds to a letter.
const MAX_ID: usize = 16;

/// How finely a moment between two ticks is told.
pub(super) const PARTS_OF_A_TICK: f64 = 256.0;

/// What a client was looking at when it acted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Glance {
    pub(super) client: u64,
    /// The tick of its latest packet.
    pub(super) tick: u32,
    /// How far before that it drew other entities, in parts of a tick.
    pub(super) lag: u32,
}

impl Glance {
    pub(super) fn write(self, out: &mut Vec<u8>) {
        varint::push(out, self.tick);
        varint::push(out, self.lag);
    }

    pub(super) fn read(reader: &mut Reader, client: u64) -> Result<Self, Error> {
        Ok(Self { client, tick: reader.number()?, lag: reader.number()? })
    }

    pub(super) fn moment(self) -> f64 {
        f64::from(self.tick) - f64::from(self.lag) / PARTS_OF_A_TICK
    }
}

/// Writes an id of the server's, or that it names nothing.
pub(super) fn write_id(out: &mut Vec<u8>, id: Option<AnyId>, schema: &Schema) {
    let net_type = id.and_then(|id| schema.table_with(id.archetype)).map(|at| &schema.types[at]);
    match id.zip(net_type.filter(|it| it.is_replicated)) {
        Some((AnyId { raw, .. }, net_type)) => {
            for number in [net_type.number + 1, raw.index, raw.generation.get()] {
                varint::push(out, number);
            }
        }
        None => out.push(0),
    }
}

pub(super) fn read_id(reader: &mut Reader, schema: &Schema) -> Result<Option<AnyId>, Error> {
    let Some(number) = reader.number::<usize>()?.checked_sub(1) else { return Ok(None) };
    let (index, generation): (u32, u32) = (reader.number()?, reader.number()?);
    let archetype = schema.numbered.get(number).and_then(|&at| schema.types[at].tag);
    let id = archetype
        .zip(generation.try_into().ok())
        .map(|(archetype, generation)| AnyId { archetype, raw: RawId { index, generation } });
    id.map(Some).ok_or_else(|| Error::damaged("an entity has no valid id"))
}

impl Encoded {
    pub(super) fn size_in_a_letter(&self) -> usize {
        self.bytes.len() + MAX_ID * self.ids.len()
    }

    /// Writes the bytes, and then the server's id for each id.
    pub(super) fn write(
        &self,
        out: &mut Vec<u8>,
        schema: &Schema,
        servers: impl Fn(AnyId) -> Option<AnyId>,
    ) {
        out.extend(&self.bytes);
        self.ids.iter().for_each(|id| write_id(out, id.and_then(&servers), schema));
    }

    /// Reads and checks a value, and then each of its ids.
    pub(super) fn read(
        reader: &mut Reader,
        about: &Message,
        mut read_id: impl FnMut(&mut Reader) -> Result<Option<AnyId>, Error>,
    ) -> Result<Self, Error> {
        let extent = (about.measure)(reader.0, &about.format)
            .map_err(|_| Error::damaged(format_args!("it has no valid `{}`", about.name)))?;
        let bytes = reader.take(extent.bytes)?.to_vec();
        let ids = (0..extent.ids).map(|_| read_id(reader)).collect::<Result<_, _>>()?;
        Ok(Self { bytes, ids, has_two_forms: false })
    }

    pub(super) fn given<'a>(&'a self, format: &'a Format) -> Given<'a> {
        Given::Bytes(&self.bytes, format, Ids::of(&self.ids))
    }
}

/// Reads which of some events a letter holds.
pub(super) fn read_kind(reader: &mut Reader, events: &[Message]) -> Result<usize, Error> {
    let kind = Some(reader.number()?).filter(|&kind| kind < events.len());
    kind.ok_or_else(|| Error::damaged("it has an unknown event"))
}

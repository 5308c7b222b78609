//! What follows a packet's records, and an acknowledgement's receipt, in a game with events, inputs or
//! interpolation. `docs/wire.md` has the bytes.

use super::Error;
use super::stream::{Piece, Progress, Section};
use super::wire::Reader;
use crate::codec::varint;
use crate::storage::bits::{WORD, bit};

/// The most bytes of a [`Staleness`] without its words.
pub(super) const STALENESS_HEAD: usize = 6;
/// The most bytes of a [`Report`].
pub(super) const MAX_REPORT: usize = 56;
/// The most words of net ids.
const MAX_WORDS: usize = (1 << u16::BITS) / WORD;

/// The net ids that may have news which a packet does not bring. All others are as of the packet's tick.
#[derive(Clone, Default)]
pub(super) struct Staleness(pub(super) Vec<u64>);

impl Staleness {
    #[inline]
    pub(super) fn contains(&self, net_id: usize) -> bool {
        self.0.get(net_id / WORD).is_some_and(|word| word & bit(net_id) != 0)
    }

    /// Writes at most `room` words, and afterwards is what the client will read. The words that are
    /// left out, which differ from tick to tick, count as all stale.
    pub(super) fn write(&mut self, out: &mut Vec<u8>, room: usize, tick: u32) {
        while self.0.pop_if(|word| *word == 0).is_some() {}
        let len = self.0.len();
        varint::push(out, len as u64);
        if len == 0 {
            return;
        }
        // By the golden ratio, so that no regular pattern of loss always hits the same words.
        let window = (u64::from(tick.wrapping_mul(0x9e37_79b9)) * len.div_ceil(room) as u64) >> 32;
        let told = window as usize * room..len.min((window as usize + 1) * room);
        varint::push(out, told.start as u64);
        varint::push(out, told.len() as u64);
        for (nth, word) in self.0.iter_mut().enumerate() {
            if told.contains(&nth) { out.extend(word.to_le_bytes()) } else { *word = u64::MAX }
        }
    }

    pub(super) fn read(reader: &mut Reader) -> Result<Self, Error> {
        let len: usize = reader.number()?;
        let (first, told): (usize, usize) =
            if len == 0 { (0, 0) } else { (reader.number()?, reader.number()?) };
        if len > MAX_WORDS || first.saturating_add(told) > len {
            return Err(Error::damaged("it tells of net ids that cannot exist"));
        }
        let mut words = vec![u64::MAX; len];
        for word in &mut words[first..][..told] {
            *word = u64::from_le_bytes(reader.array()?);
        }
        Ok(Self(words))
    }
}

/// What the server tells a client about their exchange of events and inputs.
#[derive(Clone, Copy)]
pub(super) struct Report {
    /// The first tick of the connection. Events and inputs belong to that, and outlast a session.
    pub(super) line: u32,
    /// Which mirror the rest is for: the tick at which that began on this connection, or zero.
    pub(super) mirror: u32,
    /// How many bytes of events that mirror has acknowledged.
    pub(super) acknowledged: u64,
    pub(super) inputs: Progress,
    /// How many ticks' inputs have been applied.
    pub(super) applied: u64,
    /// The fewest inputs that waited when a tick took its one, since the last packet.
    pub(super) waiting: u16,
    /// How many ticks of the simulation there were since the last packet.
    pub(super) stride: u32,
    /// Whether an entity that the client owns has yet to arrive, and is not in this packet.
    pub(super) owes_arrivals: bool,
    /// In a greeting: the longest move in a tick that is no teleport.
    pub(super) longest_walk: Option<f32>,
}

impl Report {
    pub(super) fn write(&self, out: &mut Vec<u8>, now: u32) {
        varint::push(out, now - self.line);
        varint::push(out, self.mirror);
        varint::push(out, self.acknowledged);
        self.inputs.write(out);
        let flags = u64::from(self.longest_walk.is_some()) << 1 | u64::from(self.owes_arrivals);
        for number in [self.applied, self.waiting.into(), u64::from(self.stride) << 2 | flags] {
            varint::push(out, number);
        }
        out.extend(self.longest_walk.iter().flat_map(|it| it.to_le_bytes()));
    }

    pub(super) fn read(reader: &mut Reader, now: u32) -> Result<Self, Error> {
        let (line, mirror, acknowledged) =
            (reader.tick_before(now)?, reader.number()?, reader.number()?);
        let (inputs, applied, waiting) =
            (Progress::read(reader)?, reader.number()?, reader.number()?);
        let last: u64 = reader.number()?;
        let (stride, owes_arrivals) = ((last >> 2) as u32, last & 1 != 0);
        let longest_walk =
            (last & 2 != 0).then(|| reader.array().map(f32::from_le_bytes)).transpose()?;
        Ok(Self {
            line,
            mirror,
            acknowledged,
            inputs,
            applied,
            waiting,
            stride,
            owes_arrivals,
            longest_walk,
        })
    }
}

/// What a client sends after its receipt.
pub(super) struct Reply<'a> {
    /// As in a [`Report`].
    pub(super) mirror: u32,
    /// Counts that mirror's replies, so that a repeated one brings no event twice.
    pub(super) number: u64,
    pub(super) inputs: Piece<'a>,
    pub(super) events: Section<'a>,
}

impl<'a> Reply<'a> {
    pub(super) fn read(mut reader: Reader<'a>) -> Result<Self, Error> {
        Ok(Self {
            mirror: reader.number()?,
            number: reader.number()?,
            inputs: Piece::read(&mut reader)?,
            events: Section::read(reader)?,
        })
    }
}

//! The frames of packets and acknowledgements. `docs/wire.md` has the bytes.

use super::{Error, ErrorKind};
use crate::codec::varint::{self, Malformed};
use crate::storage::bits::low_bits;

const VERSION: u8 = 3;
/// Set in the first byte of an acknowledgement.
const FROM_CLIENT: u8 = 0x80;

pub(super) const CHECKSUM: usize = 4;
/// The longest header, which is a greeting.
pub(super) const MAX_HEADER: usize = 44;
pub(super) const MAX_PACKET: usize = u16::MAX as usize;
/// The most bytes of one entity's values.
pub(super) const MAX_ENTITY: usize = 256 << 10;
/// The most bytes that name the target of a link or an id.
pub(super) const MAX_TARGET: usize = 3;
/// An entity's values, with a record's tag, id and mask.
pub(super) const MAX_RECORD: usize = MAX_ENTITY + 64;
/// How many ticks before its newest an acknowledgement reports on.
pub(super) const HISTORY: u32 = u64::BITS;

/// The first number of a record. Any even tag but zero is an update, with the mask in the other
/// bits.
pub(super) mod tag {
    pub const LEAVE: u128 = 0;
    pub const ARRIVAL: u128 = 1;
    pub const FRAGMENT: u128 = 3;
    pub const DEATH: u128 = 5;
    /// The records end here, and the trailer follows.
    pub const TRAILER: u128 = 7;
}

/// Numbers near zero, of either sign, become small.
#[inline]
pub(super) fn zigzag(number: i32) -> u32 {
    (number << 1 ^ number >> 31) as u32
}

#[inline]
pub(super) fn unzigzag(number: u32) -> i32 {
    (number >> 1) as i32 ^ -((number & 1) as i32)
}

/// The bytes that are left.
pub(super) struct Reader<'a>(pub(super) &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn take(&mut self, len: usize) -> Result<&'a [u8], Error> {
        self.0.split_off(..len).ok_or_else(|| Error::damaged("it ends too early"))
    }

    #[inline]
    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        Ok(self.take(N)?.try_into().expect("it has that length"))
    }

    #[inline]
    pub(super) fn number<T: TryFrom<u128>>(&mut self) -> Result<T, Error> {
        let number = varint::read(&mut self.0, u128::BITS).map_err(|why| match why {
            Malformed::CutShort => Error::damaged("it ends too early"),
            Malformed::TooLong => Error::damaged("a number has no end"),
        })?;
        T::try_from(number).map_err(|_| Error::damaged("a number is out of range"))
    }

    /// Reads a tick that is written as the number of ticks before `now`.
    pub(super) fn tick_before(&mut self, now: u32) -> Result<u32, Error> {
        let tick = now.checked_sub(self.number()?).filter(|&tick| tick != 0);
        tick.ok_or_else(|| Error::damaged("it tells of a tick before the first"))
    }

    /// Checks a message's checksum and first byte, and reads its session and tick.
    fn open(message: &'a [u8], sender: u8) -> Result<(Self, Session, u32), Error> {
        let Some(([first, rest @ ..], sum)) = message.split_last_chunk::<CHECKSUM>() else {
            return Err(Error::damaged("it ends too early"));
        };
        if message.len() > MAX_PACKET || *sum != checksum(&message[..=rest.len()]) {
            return Err(Error::damaged("its checksum is wrong"));
        }
        if first & FROM_CLIENT != sender {
            return Err(Error::damaged("it was meant for the other side"));
        }
        if first & !FROM_CLIENT != VERSION {
            let theirs = first & !FROM_CLIENT;
            let message =
                format_args!("the other side has wire format {theirs}, and this one {VERSION}");
            return Err(Error::new(ErrorKind::Mismatch, message));
        }
        let mut reader = Self(rest);
        let (epoch, tick) = (u32::from_le_bytes(reader.array()?), reader.number()?);
        let session = Session { epoch, start: reader.tick_before(tick)? };
        Ok((reader, session, tick))
    }
}

pub(super) fn checksum(bytes: &[u8]) -> [u8; CHECKSUM] {
    crc32fast::hash(bytes).to_le_bytes()
}

/// What a packet adds to a [proof](Stage::Joined).
pub(super) fn checksum_in(packet: &[u8]) -> u32 {
    packet.last_chunk().copied().map_or(0, u32::from_le_bytes)
}

/// One attempt to keep one mirror.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Session {
    pub(super) epoch: u32,
    /// The tick of the session's first packet.
    pub(super) start: u32,
}

impl Session {
    fn begin(self, out: &mut Vec<u8>, sender: u8, tick: u32) {
        out.push(sender | VERSION);
        out.extend(self.epoch.to_le_bytes());
        varint::push(out, tick);
        varint::push(out, tick - self.start);
    }

    /// The `nth` tick of the session, which must not be after `now`.
    fn nth_tick(self, nth: u32, now: u32) -> Result<u32, Error> {
        let tick = self.start.checked_add(nth).filter(|&tick| tick <= now);
        tick.ok_or_else(|| Error::damaged("its client joined after it was sent"))
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Fingerprint {
    pub(super) whole: [u8; 8],
    /// The names are hashed into 16 shares. With a hash for each share, a client can say which
    /// names may differ.
    pub(super) shares: [u8; 16],
}

pub(super) enum Stage {
    /// The server has not heard from the mirror.
    Greeting {
        schema: Fingerprint,
        /// The [digest](Receipt::digest) of a mirror that must accept this greeting, even if its
        /// tick seems late.
        ousts: Option<u32>,
    },
    /// The server has heard from one mirror, and writes for that mirror only.
    Joined {
        /// The tick of that mirror's first packet.
        at: u32,
        /// The sum of the checksums of the greetings that the mirror first acknowledged. It shows
        /// the mirror that those greetings came from this server, and not from an earlier run.
        proof: Option<u32>,
    },
}

pub(super) struct Header {
    pub(super) session: Session,
    pub(super) tick: u32,
    pub(super) stage: Stage,
}

impl Header {
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        self.session.begin(out, 0, self.tick);
        let (joined, check) = match self.stage {
            Stage::Greeting { ousts, .. } => (0, ousts),
            Stage::Joined { at, proof } => (at - self.session.start + 1, proof),
        };
        varint::push(out, u64::from(joined) << 1 | u64::from(check.is_some()));
        if let Some(check) = check {
            out.extend(check.to_le_bytes());
        }
        if let Stage::Greeting { schema, .. } = &self.stage {
            out.extend(schema.whole.iter().chain(&schema.shares));
        }
    }

    /// The header of a packet, and its records.
    pub(super) fn read(packet: &[u8]) -> Result<(Self, Reader<'_>), Error> {
        let (mut reader, session, tick) = Reader::open(packet, 0)?;
        let number: u64 = reader.number()?;
        let check =
            (number & 1 != 0).then(|| reader.array().map(u32::from_le_bytes)).transpose()?;
        let stage = match u32::try_from(number >> 1).unwrap_or(u32::MAX).checked_sub(1) {
            Some(nth) => Stage::Joined { at: session.nth_tick(nth, tick)?, proof: check },
            None => {
                let schema = Fingerprint { whole: reader.array()?, shares: reader.array()? };
                Stage::Greeting { schema, ousts: check }
            }
        };
        Ok((Self { session, tick, stage }, reader))
    }
}

/// Which packets a mirror has applied. A mirror never applies a packet older than its newest, so a
/// gap is a loss.
#[derive(Clone, Copy)]
pub(super) struct Receipt {
    pub(super) session: Session,
    /// The tick of the first packet applied.
    pub(super) joined: u32,
    pub(super) newest: u32,
    /// Bit `n` stands for the tick `n + 1` before the newest.
    history: u64,
    /// How many packets were applied in all.
    count: u32,
    /// The session of a packet that the mirror has dropped since. The packet was late, or its
    /// server has started again, and only that server can tell which.
    pub(super) dropped: Option<Session>,
}

impl Receipt {
    pub(super) fn first(session: Session, tick: u32) -> Self {
        Self { session, joined: tick, newest: tick, history: 0, count: 1, dropped: None }
    }

    pub(super) fn and(self, later: u32) -> Self {
        let history = (self.history << 1 | 1).unbounded_shl(later - self.newest - 1);
        Self { newest: later, history, count: self.count + 1, dropped: None, ..self }
    }

    /// Whether the packet of a tick up to the newest was applied. A tick before the history counts
    /// as lost.
    pub(super) fn has(&self, tick: u32) -> bool {
        tick == self.newest || self.history.unbounded_shr(self.newest - tick - 1) & 1 != 0
    }

    /// The share of the packets that are not in the history, as far as that reaches.
    pub(super) fn loss(&self) -> f32 {
        let known = self.newest.saturating_sub(self.joined).min(HISTORY);
        known.saturating_sub(self.history.count_ones()) as f32 / known.max(1) as f32
    }

    /// The ticks of all applied packets, if the history reaches back to the first.
    pub(super) fn all(&self) -> Option<impl Iterator<Item = u32>> {
        let ticks = self.newest.saturating_sub(HISTORY).max(self.joined)..=self.newest;
        (self.count == self.history.count_ones() + 1).then(|| ticks.filter(|&tick| self.has(tick)))
    }

    /// A number by which a server can address the mirror that made this receipt.
    pub(super) fn digest(self) -> u32 {
        checksum_in(&Self { dropped: None, ..self }.to_bytes())
    }

    /// Whether one mirror can have made both receipts. A second mirror may have begun with a copy
    /// of the same packet.
    pub(super) fn agrees_with(&self, earlier: &Self) -> bool {
        let counts_up = self.newest.checked_sub(earlier.newest + 1).is_none_or(|between| {
            let since = (self.history & low_bits(between as usize)).count_ones();
            self.count.saturating_sub(since) > earlier.count
        });
        self.joined == earlier.joined && counts_up
    }

    pub(super) fn to_bytes(self) -> Vec<u8> {
        self.followed_by(|_| {})
    }

    /// An acknowledgement, with what `write` appends.
    pub(super) fn followed_by(self, write: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        let mut out = Vec::with_capacity(32);
        self.session.begin(&mut out, FROM_CLIENT, self.newest);
        varint::push(&mut out, self.joined - self.session.start);
        varint::push(&mut out, self.count);
        varint::push(&mut out, self.dropped.map_or(0, |it| it.start));
        out.extend(self.dropped.iter().flat_map(|it| it.epoch.to_le_bytes()));
        out.extend(self.history.to_le_bytes());
        write(&mut out);
        out.extend(checksum(&out));
        out
    }

    /// Also returns what follows the receipt.
    #[inline]
    pub(super) fn read(bytes: &[u8]) -> Result<(Self, Reader<'_>), Error> {
        let (mut reader, session, newest) = Reader::open(bytes, FROM_CLIENT)?;
        let joined = session.nth_tick(reader.number()?, newest)?;
        let (count, start) = (reader.number()?, reader.number()?);
        let epoch = (start != 0).then(|| reader.array().map(u32::from_le_bytes)).transpose()?;
        let dropped = epoch.map(|epoch| Session { epoch, start });
        let history = u64::from_le_bytes(reader.array()?);
        if history.unbounded_shr(newest - joined) != 0 {
            return Err(Error::damaged("it acknowledges a packet from before its first"));
        }
        Ok((Self { session, joined, newest, history, count, dropped }, reader))
    }
}

//! A letter is one tick's parcel for one neighbour. A frame is the part of it in one message.
//!
//! A frame is `SWR1`, four little-endian `u64` (tick, history, the letter's length, this part's
//! offset in it), and the part.

use bytes::{Buf, BufMut, Bytes};

const MAGIC: [u8; 4] = *b"SWR1";
pub(super) const HEADER: usize = MAGIC.len() + 4 * size_of::<u64>();

/// Where a letter stands among those from one region to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Postmark {
    pub(super) tick: u64,
    /// A hash of the settings and of all earlier letters.
    pub(super) history: u64,
}

pub(super) struct Frame<'a> {
    pub(super) postmark: Postmark,
    pub(super) letter_len: usize,
    pub(super) offset: usize,
    pub(super) part: &'a [u8],
}

impl<'a> Frame<'a> {
    pub(super) fn decode(message: &'a [u8]) -> Result<Self, &'static str> {
        let rest = message.strip_prefix(&MAGIC).ok_or("it does not begin with `SWR1`")?;
        let (mut header, part) =
            rest.split_at_checked(HEADER - MAGIC.len()).ok_or("its header is cut short")?;
        let postmark = Postmark { tick: header.get_u64_le(), history: header.get_u64_le() };
        let mut size = || usize::try_from(header.get_u64_le()).or(Err("its letter is too long"));
        let (letter_len, offset) = (size()?, size()?);
        if offset.checked_add(part.len()).is_none_or(|end| end > letter_len) {
            return Err("it runs past the end of its letter");
        }
        Ok(Self { postmark, letter_len, offset, part })
    }

    fn encode(&self) -> Bytes {
        let mut message = Vec::with_capacity(HEADER + self.part.len());
        message.put_slice(&MAGIC);
        message.put_u64_le(self.postmark.tick);
        message.put_u64_le(self.postmark.history);
        message.put_u64_le(self.letter_len as u64);
        message.put_u64_le(self.offset as u64);
        message.put_slice(self.part);
        message.into()
    }
}

/// Cuts a letter into messages of at most `max_payload` bytes.
pub(super) fn split(
    postmark: Postmark,
    letter: &[u8],
    max_payload: usize,
) -> impl ExactSizeIterator<Item = Bytes> {
    let room = max_payload.saturating_sub(HEADER).max(1);
    letter.chunks(room).enumerate().map(move |(nth, part)| {
        Frame { postmark, letter_len: letter.len(), offset: nth * room, part }.encode()
    })
}

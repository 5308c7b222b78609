//! The head of a block: all that comes before its data.

use super::MAX_NAME;
use super::bytes::{Bytes, push_length, push_text};
use super::fault::{Fault, FaultKind};
use super::sink::Streams;

pub(super) struct Head<'a> {
    /// Whether the tags are written once, for all the values.
    pub(super) shares_tags: bool,
    pub(super) names: Vec<&'a str>,
    pub(super) tags: Bytes<'a>,
}

impl<'a> Head<'a> {
    /// Splits a block into its head and its data.
    pub(super) fn read(block: &'a [u8]) -> Result<(Self, Bytes<'a>), Fault> {
        let mut rest = Bytes(block);
        let [shares_tags] = rest.array()?;
        let names = (0..rest.length()?).map(|_| check_name(rest.text()?, FaultKind::Damaged));
        let names = names.collect::<Result<_, _>>()?;
        let tags = Bytes(rest.slice()?);
        if shares_tags > 1 {
            return Err(Fault::damaged("a block is of an unknown kind"));
        }
        Ok((Self { shares_tags: shares_tags == 1, names, tags }, rest))
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.push(self.shares_tags.into());
        push_length(out, self.names.len());
        self.names.iter().for_each(|name| push_text(out, name));
        push_length(out, self.tags.0.len());
        out.extend_from_slice(self.tags.0);
    }

    /// Refuses a block that shares its tags among more values than its data can account for.
    pub(super) fn check_count(&self, count: usize, data: Bytes) -> Result<(), Fault> {
        if self.shares_tags && !may_share(self.tags.0.len(), count, data.0.len()) {
            return Err(Fault::damaged("a block has too little data for its values"));
        }
        Ok(())
    }
}

/// Replaces `out` with the head for the values in `streams`.
pub(super) fn write_head(
    out: &mut Vec<u8>,
    streams: &Streams,
    shares_tags: bool,
) -> Result<(), Fault> {
    let spellings = Vec::from_iter(streams.names.iter().map(|it| streams.archetypes.spellings(it)));
    let names = spellings.iter().map(|it| check_name(&it[0], FaultKind::Unsupported));
    let names = names.collect::<Result<_, _>>()?;
    out.clear();
    Head { shares_tags, names, tags: Bytes(&streams.tags) }.write(out);
    Ok(())
}

/// Whether `count` values may share their tags. The bound keeps a few bytes of a file from standing
/// for any amount of memory.
pub(super) fn may_share(tags: usize, count: usize, data: usize) -> bool {
    count > 1 && tags.saturating_mul(count) <= data.saturating_mul(64)
}

fn check_name(name: &str, kind: FaultKind) -> Result<&str, Fault> {
    if name.len() > MAX_NAME {
        return Err(Fault::new(kind, format_args!("a name is longer than {MAX_NAME} bytes")));
    }
    Ok(name)
}

//! Reading and checking a packet's records. Nothing here changes the mirror.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use super::known::Known;
use crate::codec::{Fault, FaultKind};
use crate::names::id::RawId;
use crate::replicate::schema::{Form, Mask, Part, Schema, parts_in};
use crate::replicate::wire::{MAX_RECORD, Reader, tag, unzigzag};
use crate::replicate::{Error, ErrorKind};
use crate::storage::bits::{insert_growing, ones};

/// An arrival or an update.
pub(super) struct Update {
    pub(super) net_id: u16,
    /// The tick whose values the record holds.
    pub(super) as_of: u32,
    pub(super) net_type: usize,
    pub(super) servers: RawId,
    pub(super) is_arrival: bool,
    pub(super) is_owned: bool,
    /// The parts that the entity has after this record.
    pub(super) present: Mask,
    /// Where its parts are in [`Records::values`].
    pub(super) values: Range<u32>,
}

/// One part of a record.
pub(super) struct Sent<'a> {
    pub(super) part: usize,
    pub(super) bytes: &'a [u8],
    /// A [target](target_in) for each id.
    pub(super) targets: &'a [u8],
}

/// A new value for a plain part, from an update that has only such parts. Most updates do, and they
/// leave an entity whole.
pub(super) struct Change<'a> {
    pub(super) net_id: u16,
    pub(super) part: u8,
    pub(super) bytes: &'a [u8],
}

/// What the fragments of one record share.
#[derive(Clone, Copy, PartialEq)]
struct Outline {
    net_id: u16,
    as_of: u32,
    len: usize,
    fragment_len: usize,
}

/// A record of which some fragments have come. Once all have come, it is kept only to recognise
/// repeats.
#[derive(Clone)]
pub(super) struct Assembly {
    outline: Outline,
    bytes: Vec<u8>,
    has: FixedBitSet,
}

impl Assembly {
    fn new(outline: Outline) -> Self {
        let has = FixedBitSet::with_capacity(outline.len.div_ceil(outline.fragment_len));
        Self { outline, bytes: vec![0; outline.len], has }
    }

    fn add(&mut self, fragments: &[(usize, &[u8])]) {
        for &(nth, bytes) in fragments {
            self.bytes[nth * self.outline.fragment_len..][..bytes.len()].copy_from_slice(bytes);
            self.has.insert(nth);
        }
    }
}

#[derive(Default)]
pub(super) struct Records<'a> {
    pub(super) leaves: Vec<u16>,
    /// Those of the leaves that are deaths.
    pub(super) deaths: FixedBitSet,
    /// All that follows the records.
    pub(super) trailer: &'a [u8],
    pub(super) changes: Vec<Change<'a>>,
    pub(super) updates: Vec<Update>,
    values: Vec<Sent<'a>>,
    /// The record that `fragments` belong to. A packet has fragments of at most one record.
    outline: Option<Outline>,
    fragments: Vec<(usize, &'a [u8])>,
}

/// `whole` is room for a record that this packet completes.
pub(super) fn records<'a>(
    mut reader: Reader<'a>,
    now: u32,
    (schema, known, assembly): (&Schema, &Known, Option<&Assembly>),
    whole: &'a mut Vec<u8>,
) -> Result<Records<'a>, Error> {
    let (mut records, mut net_id) = (Records::default(), 0_u16);
    // Few records are shorter.
    records.changes.reserve(reader.0.len() / 5);
    let (mut seen, mut has_twins) = (FixedBitSet::new(), false);
    while !reader.0.is_empty() {
        let next = i64::from(net_id) + i64::from(unzigzag(reader.number()?));
        net_id = next.try_into().map_err(|_| Error::damaged("a net id is out of range"))?;
        let net_type = known.at(net_id).map(|it| &schema.types[it.net_type]);
        match (reader.number()?, net_type) {
            (tag::LEAVE, _) => records.leaves.push(net_id),
            (tag::DEATH, _) => {
                records.leaves.push(net_id);
                records.deaths.grow_and_insert(net_id.into());
            }
            (tag::TRAILER, _) if schema.is_timed => {
                records.trailer = reader.0;
                break;
            }
            (tag::FRAGMENT, _) => {
                records.read_fragment(&mut reader, net_id, now)?;
                continue;
            }
            (tag, Some(it)) if tag & !(u128::from(it.plain) << 1) == 0 => {
                for part in ones(0, (tag >> 1) as u64) {
                    let about = &it.parts[part];
                    let sent = value(&mut reader, part, about).map_err(|it| invalid(about, &it))?;
                    records.changes.push(Change { net_id, part: part as u8, bytes: sent.bytes });
                }
            }
            (tag, _) => records.read_update(&mut reader, (net_id, tag, now), schema, known)?,
        }
        has_twins |= !insert_growing(&mut seen, net_id.into());
    }
    // Beside fragments, an entity can have an update of fields that it always has.
    let overtakes = |it: &Update| {
        let own = schema.types[it.net_type].own;
        !it.is_arrival && records.values_of(it).iter().all(|value| own >> value.part & 1 != 0)
    };
    has_twins |= records.outline.is_some_and(|Outline { net_id, .. }| {
        records.leaves.contains(&net_id)
            || records.updates.iter().any(|it| it.net_id == net_id && !overtakes(it))
    });
    records.fragments.sort_unstable_by_key(|it| it.0);
    if has_twins || records.fragments.array_windows().any(|[a, b]| a.0 == b.0) {
        return Err(Error::damaged("it has two records for one net id"));
    }
    let Some(outline) = records.outline else { return Ok(records) };
    let so_far = assembly.filter(|it| it.outline == outline);
    records.fragments.retain(|(nth, _)| so_far.is_none_or(|it| !it.has[*nth]));
    let new = records.fragments.len();
    if new != 0
        && new + so_far.map_or(0, |it| it.has.count_ones(..))
            == outline.len.div_ceil(outline.fragment_len)
    {
        let mut assembly = so_far.cloned().unwrap_or_else(|| Assembly::new(outline));
        assembly.add(&records.fragments);
        *whole = assembly.bytes;
        let mut reader = Reader(whole);
        let tag = reader.number()?;
        records.read_update(&mut reader, (outline.net_id, tag, outline.as_of), schema, known)?;
        if !reader.0.is_empty() {
            return Err(Error::damaged("a record goes on past its end"));
        }
    }
    Ok(records)
}

impl<'a> Records<'a> {
    #[inline]
    pub(super) fn values_of(&self, update: &Update) -> &[Sent<'a>] {
        &self.values[update.values.start as usize..update.values.end as usize]
    }

    #[inline(never)]
    fn read_update(
        &mut self,
        reader: &mut Reader<'a>,
        head: (u16, u128, u32),
        schema: &Schema,
        known: &Known,
    ) -> Result<(), Error> {
        self.updates.push(update(reader, head, schema, known, &mut self.values)?);
        Ok(())
    }

    fn read_fragment(
        &mut self,
        reader: &mut Reader<'a>,
        net_id: u16,
        now: u32,
    ) -> Result<(), Error> {
        let outline = Outline {
            net_id,
            as_of: reader.tick_before(now)?,
            len: reader.number()?,
            fragment_len: reader.number()?,
        };
        let nth: usize = reader.number()?;
        let left = outline
            .len
            .saturating_sub(nth.saturating_mul(outline.fragment_len))
            .min(outline.fragment_len);
        let is_alike = *self.outline.get_or_insert(outline) == outline;
        if outline.len > MAX_RECORD || left == 0 || !is_alike {
            return Err(Error::damaged("a fragment does not fit its record"));
        }
        self.fragments.push((nth, reader.take(left)?));
        Ok(())
    }

    pub(super) fn update_assembly(&self, assembly: &mut Option<Assembly>) {
        let is_over = |it: &mut Assembly| {
            self.leaves.contains(&it.outline.net_id)
                || self.outline.is_some_and(|new| new != it.outline)
        };
        assembly.take_if(is_over);
        if let Some(outline) = self.outline {
            let assembly = assembly.get_or_insert_with(|| Assembly::new(outline));
            assembly.add(&self.fragments);
            if assembly.has.is_full() {
                assembly.bytes = Vec::new();
            }
        }
    }
}

/// Reads the net id that a link or an id names.
pub(super) fn target_in(reader: &mut Reader) -> Result<Option<u16>, Error> {
    Ok(reader.number::<u16>()?.checked_sub(1))
}

#[inline(always)]
fn value<'a>(reader: &mut Reader<'a>, part: usize, about: &Part) -> Result<Sent<'a>, Fault> {
    let (len, ids) = match about.form {
        Form::Stepped(measure) | Form::Exact(measure) => {
            measure(reader.0, &about.format).map(|extent| (extent.bytes, extent.ids))?
        }
        Form::Membership if reader.0.first() > Some(&1) => {
            return Err(Fault::damaged("a flag is neither 0 nor 1"));
        }
        Form::Membership => (1, 0),
        Form::Link(_) => (0, 1),
        Form::Jump => {
            let mut rest = Reader(reader.0);
            rest.number::<u32>()?;
            (reader.0.len() - rest.0.len(), 0)
        }
    };
    let (bytes, rest) = (reader.take(len)?, reader.0);
    (0..ids).try_for_each(|_| target_in(reader).map(drop))?;
    Ok(Sent { part, bytes, targets: &rest[..rest.len() - reader.0.len()] })
}

#[cold]
fn invalid(Part { name, .. }: &Part, fault: &Fault) -> Error {
    if fault.kind() != FaultKind::Mismatch {
        return Error::damaged(format_args!("it has no valid `{name}`"));
    }
    let message = "the server replicates another schema than this client has";
    Error::new(ErrorKind::Mismatch, format_args!("{message}: look at `{name}`: {fault}"))
}

#[inline(always)]
fn update<'a>(
    reader: &mut Reader<'a>,
    (net_id, tag, as_of): (u16, u128, u32),
    schema: &Schema,
    known: &Known,
    all_values: &mut Vec<Sent<'a>>,
) -> Result<Update, Error> {
    let (there, values) = (known.at(net_id), all_values.len() as u32..0);
    let (mut update, mask) = match there {
        _ if tag == tag::ARRIVAL => {
            let (number, index, generation): (usize, u32, u32) =
                (reader.number()?, reader.number()?, reader.number()?);
            let ids = schema
                .numbered
                .get(number >> 1)
                .zip(RawId::from_bits(u64::from(generation) << 32 | u64::from(index)));
            let (&net_type, servers) =
                ids.ok_or_else(|| Error::damaged("an entity has no valid id"))?;
            let is_owned = number & 1 != 0;
            (
                Update {
                    net_id,
                    as_of,
                    net_type,
                    servers,
                    is_arrival: true,
                    is_owned,
                    present: 0,
                    values,
                },
                reader.number()?,
            )
        }
        Some(it) if tag % 2 == 0 => {
            let (net_type, servers, is_owned, present) =
                (it.net_type, it.servers, it.is_owned, it.present);
            (
                Update {
                    net_id,
                    as_of,
                    net_type,
                    servers,
                    is_arrival: false,
                    is_owned,
                    present,
                    values,
                },
                tag >> 1,
            )
        }
        _ => return Err(Error::damaged("it updates an entity that has not arrived")),
    };
    if there.is_some_and(|it| (it.net_type, it.servers) != (update.net_type, update.servers)) {
        return Err(Error::damaged("a record is for another entity than its net id names"));
    }
    let net_type = &schema.types[update.net_type];
    let mut memberships = update.present & !mask;
    for part in parts_in(mask) {
        let about = net_type
            .parts
            .get(part)
            .ok_or_else(|| Error::damaged("a record has too many parts"))?;
        let sent = value(reader, part, about).map_err(|fault| invalid(about, &fault))?;
        if let Form::Membership = about.form {
            memberships |= Mask::from(sent.bytes[0]) << part;
        }
        all_values.push(sent);
    }
    update.values.end = all_values.len() as u32;
    let (visible, before) = (net_type.visible(update.is_owned), update.present);
    update.present = net_type.present(memberships) & visible;
    if update.present & !(before | mask) != 0
        || mask & !(update.present | net_type.memberships & visible) != 0
    {
        return Err(Error::damaged(format_args!("a `{}` is not whole", net_type.name)));
    }
    Ok(update)
}

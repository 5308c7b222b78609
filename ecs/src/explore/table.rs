//! A page of an archetype's entities, filtered and sorted.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::RawValue;

use super::call::{Answer, Named, Refusal, Rows, answer};
use super::scalar::{Reader, Scalar, reader_of, split};
use super::shown::{IN_A_TABLE, shown};
use crate::AnyId;
use crate::reflect::{ArchetypeRef, EntityRef, Reflection, SubscriptionRef};

const MAX_ROWS: usize = 1000;
const MAX_TESTS: usize = 16;
/// Of two that begin alike, the longer comes first.
const OPERATORS: [&str; 8] = ["<=", ">=", "!=", "==", "<", ">", "=", "~"];

#[derive(Serialize)]
struct Page {
    total: usize,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    id: Named,
    subscriptions: Vec<&'static str>,
    fields: BTreeMap<&'static str, Box<RawValue>>,
}

/// Also returns the first few values that are not `None`, since only they tell what kind a field is.
fn checked_reader<'w>(
    archetype: ArchetypeRef<'w>,
    path: &str,
    needs_order: bool,
) -> Result<(Reader<'w>, Vec<Scalar>), Refusal> {
    let (read, (name, part)) = (reader_of(archetype, path)?, split(path));
    let present = || archetype.entities().map(&read).filter(|it| !matches!(it, Scalar::Absent));
    let first = Vec::from_iter(present().filter(|it| !matches!(it, Scalar::Missing)).take(64));
    let is_held = || {
        archetype
            .column(name)
            .is_some_and(|column| archetype.entities().any(|it| column.get(it).is_some()))
    };
    if let Some(part) = part.filter(|_| present().next().is_none() && is_held()) {
        return Err(Refusal::bad(format_args!("no `{name}` has a part `{part}`")));
    }
    if needs_order && first.iter().any(|it| matches!(it, Scalar::Compound(_))) {
        return Err(Refusal::bad(format_args!(
            "`{path}` has several parts, and no order; name one, as in `{name}[0]` or `{name}[size]`"
        )));
    }
    Ok((read, first))
}

/// Such as `energy > 5`.
struct Test<'w> {
    read: Reader<'w>,
    operator: &'static str,
    operand: Scalar,
    /// For comparing with text, which may look like a number.
    operand_as_text: Scalar,
}

impl<'w> Test<'w> {
    fn parse(archetype: ArchetypeRef<'w>, text: &str) -> Result<Self, Refusal> {
        let at = text.find(['<', '>', '!', '=', '~']).unwrap_or(text.len());
        let found =
            OPERATORS.into_iter().find_map(|it| Some((it, text[at..].strip_prefix(it)?.trim())));
        let Some((operator, operand)) = found.filter(|it| !it.1.is_empty()) else {
            return Err(Refusal::bad(format_args!(
                "`{text}` is not a field, one of = != < <= > >= ~, and a value"
            )));
        };
        let (path, is_ordering) = (text[..at].trim(), operator.starts_with(['<', '>']));
        let (read, first) = checked_reader(archetype, path, is_ordering)?;
        let bare = serde_json::from_str(operand).unwrap_or_else(|_| operand.to_owned());
        let bare = if operator == "~" { bare.to_lowercase() } else { bare };
        let (operand, operand_as_text) = (Scalar::typed(operand), Scalar::Text(bare));
        let is_number = |it: &Scalar| it.number().is_some();
        if operator != "~" && first.iter().any(is_number) && matches!(operand, Scalar::Text(_)) {
            return Err(Refusal::bad(format_args!(
                "`{operand}` is not a number; a filter is one comparison, and you can add more"
            )));
        }
        if is_ordering && is_number(&operand) && !first.is_empty() && !first.iter().any(is_number) {
            return Err(Refusal::bad(format_args!(
                "`{path}` is not a number; to compare it as text, write \"{operand}\""
            )));
        }
        Ok(Self { read, operator, operand, operand_as_text })
    }

    fn passes(&self, entity: EntityRef) -> bool {
        let value = (self.read)(entity);
        let is_text = matches!(value, Scalar::Text(_) | Scalar::Compound(_));
        let order = value.compare(if is_text { &self.operand_as_text } else { &self.operand });
        let is_same = || order.map_or_else(|| value.rank() == self.operand.rank(), Ordering::is_eq);
        match (self.operator, &self.operand_as_text) {
            _ if matches!(value, Scalar::Absent) => false,
            ("~", Scalar::Text(part)) => value.to_string().to_lowercase().contains(part),
            ("<", _) => order.is_some_and(Ordering::is_lt),
            ("<=", _) => order.is_some_and(Ordering::is_le),
            (">", _) => order.is_some_and(Ordering::is_gt),
            (">=", _) => order.is_some_and(Ordering::is_ge),
            (operator, _) => is_same() != (operator == "!="),
        }
    }
}

/// The least `len` of the items, in order. It keeps no more than twice as many at a time.
fn least<T>(
    items: impl Iterator<Item = T>,
    len: usize,
    order: impl Fn(&T, &T) -> Ordering,
) -> Vec<T> {
    let (mut kept, mut has_bar) = (Vec::new(), false);
    items.for_each(|item| {
        if has_bar && order(&item, &kept[len]).is_ge() {
            return;
        }
        kept.push(item);
        if kept.len() > len.saturating_mul(2).max(64) {
            kept.select_nth_unstable_by(len, &order);
            kept.truncate(len + 1);
            has_bar = true;
        }
    });
    kept.sort_unstable_by(order);
    kept.truncate(len);
    kept
}

pub(super) fn page(world: Reflection, asked: &Rows) -> Answer {
    let unknown = || {
        Refusal::unknown("archetype", &asked.archetype, world.archetypes().map(ArchetypeRef::name))
    };
    let archetype = world.archetype(&asked.archetype).ok_or_else(unknown)?;
    let limit = asked.limit.unwrap_or(50);
    if limit > MAX_ROWS || asked.tests.len() + asked.with.len() + asked.without.len() > MAX_TESTS {
        return Err(Refusal::bad(format_args!(
            "a page has a `limit` of at most {MAX_ROWS}, and at most {MAX_TESTS} filters"
        )));
    }
    let set = |(name, is_in): (&String, bool)| {
        let known = archetype.subscriptions().map(SubscriptionRef::name);
        Ok((
            archetype
                .subscription(name)
                .ok_or_else(|| Refusal::unknown("subscription", name, known))?,
            is_in,
        ))
    };
    let sets =
        asked.with.iter().map(|it| (it, true)).chain(asked.without.iter().map(|it| (it, false)));
    let sets = sets.map(set).collect::<Result<Vec<_>, Refusal>>()?;
    let tests =
        asked.tests.iter().map(|it| Test::parse(archetype, it)).collect::<Result<Vec<_>, _>>()?;
    let key = asked
        .sort
        .as_ref()
        .map(|path| checked_reader(archetype, path, true).map(|it| it.0))
        .transpose()?;

    let mut total = 0;
    let matching = archetype.entities().filter(|&entity| {
        sets.iter().all(|(set, is_in)| set.contains(entity) == *is_in)
            && tests.iter().all(|it| it.passes(entity))
    });
    let matching = matching.inspect(|_| total += 1);
    let turned = |order: Ordering| if asked.descending { order.reverse() } else { order };
    // Rows move, so it is the ids that keep a page the same from one look to the next.
    let index = |id: &AnyId| id.to_bits() as u32;
    let end = asked.offset.saturating_add(limit);
    let ids = match key {
        None => least(matching.map(EntityRef::id), end, |a, b| turned(index(a).cmp(&index(b)))),
        Some(key) => {
            let keyed =
                least(matching.map(|it| (key(it), it.id())), end, |(a, first), (b, second)| {
                    let order = a.compare(b).map_or_else(|| a.rank().cmp(&b.rank()), turned);
                    order.then_with(|| index(first).cmp(&index(second)))
                });
            keyed.into_iter().map(|it| it.1).collect()
        }
    };
    let row = |entity: EntityRef| Row {
        id: Named(entity.id()),
        subscriptions: entity.subscriptions().map(SubscriptionRef::name).collect(),
        fields: entity
            .fields()
            .map(|(column, value)| (column.path(), shown(value, IN_A_TABLE)))
            .collect(),
    };
    answer(Page {
        total,
        rows: ids
            .into_iter()
            .skip(asked.offset)
            .filter_map(|id| world.entity(id))
            .map(row)
            .collect(),
    })
}

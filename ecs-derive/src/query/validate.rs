//! The mistakes that show in a query's own tokens.

use super::parse::AXES;
use super::{Column, Query, Term};
use crate::errors::Errors;
use crate::tokens::{MAX_TUPLE, text};

pub fn query(query: &Query) -> Option<syn::Error> {
    let mut errors = Errors::default();
    grid_only_reads(query, &mut errors);
    axes_come_first(query, &mut errors);
    archetypes_differ(query, &mut errors);
    columns_differ(query, &mut errors);
    identity_is_in_place(query, &mut errors);
    terms_agree(query, &mut errors);
    items_fit_a_tuple(query, &mut errors);
    errors.into_first()
}

fn grid_only_reads(query: &Query, errors: &mut Errors) {
    let mut columns = query.column_lists().flat_map(|(_, columns)| columns);
    if let Some(written) =
        columns.find(|it| query.is_grid && matches!(it, Column::Field { mutable: true, .. }))
    {
        errors.at(
            written.ident(),
            "a grid only reads: leave out the `mut`, and write the column in a `query!`",
        );
    }
}

fn axes_come_first(query: &Query, errors: &mut Errors) {
    let allowed = if query.is_grid { query.axes().min(3) } else { 0 };
    if let Some((_, stray)) = query.all_columns().skip(allowed).find(|(_, it)| it.is_axis()) {
        errors.at(stray.ident(), AXES);
    }
}

fn archetypes_differ(query: &Query, errors: &mut Errors) {
    for (i, path) in query.archetypes.iter().enumerate() {
        if query.archetypes[..i].iter().any(|earlier| text(earlier) == text(path)) {
            errors.at(path, format!("`{}` is already in this query", text(path)));
        }
    }
}

fn columns_differ(query: &Query, errors: &mut Errors) {
    let mut seen = Vec::new();
    for (owner, columns) in query.column_lists() {
        for column in columns {
            let Column::Field { name, .. } = column else { continue };
            let owner = owner.map(text);
            if seen.iter().any(|(other, it): &(_, &Column)| *other == owner && it.is_field(name)) {
                errors.at(
                    name,
                    format!("`{name}` is already in this query; `mut {name}` can be read too"),
                );
            }
            seen.push((owner, column));
        }
    }
}

fn identity_is_in_place(query: &Query, errors: &mut Errors) {
    for (owner, columns) in query.column_lists() {
        for column in columns {
            match column {
                Column::Slot(name) | Column::Id(name) if owner.is_some() => {
                    errors.at(name, format!("`@{name}` belongs among the archetype's columns"));
                }
                Column::Slot(name) if query.archetypes.len() > 1 => {
                    errors.at(name, "a slot belongs to one archetype; over several, ask for `@id`");
                }
                _ => {}
            }
        }
    }
}

fn terms_agree(query: &Query, errors: &mut Errors) {
    use Term::{Changed, Entry, Maybe, Payload, With, Without};

    for (i, term) in query.terms.iter().enumerate() {
        let Some(path) = term.subscription() else { continue };
        let name = text(path);
        let same = |other: &&Term| other.subscription().map(text).as_ref() == Some(&name);
        for earlier in query.terms[..i].iter().filter(same) {
            let problem = match (earlier, term) {
                (Without(_), With(_) | Payload(..) | Changed(..))
                | (With(_) | Payload(..) | Changed(..), Without(_)) => {
                    format!("no row is both in and not in `{name}`, so this query is always empty")
                }
                (Entry(_), Entry(_) | Payload(..) | Maybe(..))
                | (Payload(..) | Maybe(..), Entry(_)) => {
                    format!(
                        "`entry {name}` already borrows all of `{name}`: reach the payload with the \
                         entry's `get` and `get_mut`, and add `with {name}` to visit only members"
                    )
                }
                _ => continue,
            };
            errors.at(path, problem);
        }
    }
}

fn items_fit_a_tuple(query: &Query, errors: &mut Errors) {
    let widest = query.column_lists().map(|(_, columns)| columns.len());
    let count = widest.fold(query.item_names().len(), usize::max);
    if count > MAX_TUPLE {
        let advice = "split it in two, and join them with `@slot` and `get`";
        errors.at(
            &query.archetypes[0],
            format!("a query yields at most {MAX_TUPLE} items, not {count}: {advice}"),
        );
    }
}

//! A query as a type.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Ident, Path};

use super::owner::Owner;
use super::parse::Declaration;
use super::{Column, Query, Term, checks};
use crate::tokens::{Library, text, tree, tuple_tree};

pub fn query(library: &Library, query: &Query) -> TokenStream {
    let path = &library.0;
    let lifetime = query.lifetime.as_ref().map_or(quote!('_), ToTokens::to_token_stream);
    let source = source(library, query);
    let mut columns = query.column_lists().flat_map(|(_, columns)| columns);
    let writes = columns.any(|column| matches!(column, Column::Field { mutable: true, .. }))
        || query.terms.iter().any(|term| matches!(term, Term::Entry(_)));
    quote!(#path::Query<#lifetime, #source, #writes>)
}

pub fn each(library: &Library, query: &Query) -> TokenStream {
    let (private, source) = (library.private(), source(library, query));
    quote!(#private::Each<'_, '_, #source>)
}

pub fn source(library: &Library, query: &Query) -> TokenStream {
    let private = library.private();
    let selects: Vec<_> = query.archetypes.iter().map(|it| select(library, query, it)).collect();
    tree(&selects, &|left, right| quote!(#private::Either<#left, #right>))
}

fn select(library: &Library, query: &Query, archetype: &Path) -> TokenStream {
    let private = library.private();
    let owner = |subscription| Owner { library, archetype, subscription };
    let has = |wanted: &Path, pick: fn(&Term) -> Option<&Path>| {
        query.terms.iter().filter_map(pick).any(|path| text(path) == text(wanted))
    };
    // An entry borrows the set for writing, so it does the filtering by that set too.
    let is_fused =
        |path| has(path, |term| if let Term::Entry(it) = term { Some(it) } else { None });

    // The filters by a state need to know of an entry of its enum.
    let entries = query.terms.iter().filter_map(|term| {
        if let Term::Entry(it) = term { Some(quote!(#private::Set<#it>)) } else { None }
    });
    let entries = tuple_tree(entries);

    let mut items = owner(None).columns(query, &query.columns);
    let mut filters = Vec::new();
    for term in &query.terms {
        match term {
            Term::With(path) | Term::Without(path) if is_fused(path) => {}
            Term::With(path) => filters.push(quote!(#private::With<#archetype, #path, #entries>)),
            Term::Without(path) => {
                filters.push(quote!(#private::Without<#archetype, #path, #entries>))
            }
            Term::Payload(path, columns) => {
                items.extend(owner(Some(path)).columns(query, columns));
                filters.push(quote!(#private::With<#archetype, #path>));
            }
            Term::Maybe(path, columns) if columns.is_empty() => {
                items.push(quote!(#private::Has<#archetype, #path, #entries>));
            }
            Term::Maybe(path, columns) => {
                let columns = owner(Some(path)).columns(query, columns);
                items.push(quote!(#private::Maybe<#archetype, #path, (#(#columns,)*)>));
            }
            Term::Entry(path) => {
                let present = has(path, |term| match term {
                    Term::With(it) | Term::Changed(Some(it), _) => Some(it),
                    _ => None,
                });
                let absent =
                    has(path, |term| if let Term::Without(it) = term { Some(it) } else { None });
                let filter = match (present, absent) {
                    (true, _) => quote!(With),
                    (_, true) => quote!(Without),
                    _ => quote!(Has),
                };
                let filter = quote!(#private::#filter<#archetype, #path>);
                items.push(quote!(#private::Entered<#archetype, #path, #filter>));
            }
            Term::Changed(named, name) => {
                let payload = query.owner_of(named.as_ref(), name);
                let field = owner(payload).tracked(name, declaration(query, payload, name));
                filters.push(quote!(#private::Changed<#field>));
                if let Some(path) = payload.filter(|path| !is_fused(path)) {
                    filters.push(quote!(#private::With<#archetype, #path>));
                }
            }
        }
    }
    if query.axes() > 0 {
        let axes: Vec<_> = items.drain(..query.axes()).collect();
        items.insert(0, quote!((#(#axes,)*)));
    }
    let mut terms = quote!((#(#items,)*));
    if !filters.is_empty() {
        let filters = tuple_tree(filters);
        terms = quote!(#private::Filtered<#terms, #filters>);
    }
    let checked = checks::checked_archetype(library, query, archetype);
    quote!(#private::SelectOver<#archetype, #terms, #checked>)
}

/// The column's attributes and type, if the query gives them, as generic code must.
fn declaration<'a>(
    query: &'a Query,
    owner: Option<&Path>,
    name: &Ident,
) -> Option<&'a Declaration> {
    let lists = query.column_lists().filter(|(other, _)| other.map(text) == owner.map(text));
    lists.flat_map(|(_, columns)| columns).find_map(|column| match column {
        Column::Field { declared, .. } if column.is_field(name) => declared.as_deref(),
        _ => None,
    })
}

impl Owner<'_> {
    fn columns(&self, query: &Query, columns: &[Column]) -> Vec<TokenStream> {
        let (private, archetype) = (self.library.private(), self.archetype);
        let field = |name| self.field(name, declaration(query, self.subscription, name));
        let term = |column| match column {
            &Column::Slot(_) => quote!(#private::SlotOf<#archetype>),
            Column::Id(_) => {
                let term = if query.archetypes.len() > 1 { "AnyIdOf" } else { "IdOf" };
                let term = wrap(&private, term, &archetype.to_token_stream());
                if query.has_late_id { wrap(&private, "Late", &term) } else { term }
            }
            Column::Tick(name) => {
                let field = self.tracked(name, declaration(query, self.subscription, name));
                wrap(&private, "Tick", &field)
            }
            Column::Field { mutable: true, name, .. } => wrap(&private, "Write", &field(name)),
            Column::Field { name, .. } => wrap(&private, "Read", &field(name)),
        };
        columns.iter().map(term).collect()
    }
}

fn wrap(private: &TokenStream, term: &str, field: &TokenStream) -> TokenStream {
    let term = quote::format_ident!("{term}");
    quote!(#private::#term<#field>)
}

//! What a constant in a query's type can check, so that one mistake gives one error.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Ident, Path};

use super::owner::Owner;
use super::{Column, Query, Term};
use crate::tokens::{Library, generated, refuse};

/// The archetype, behind the checks. A constant cannot name a type parameter, so there may be none.
pub fn checked_archetype(
    library: &Library,
    query: &Query,
    archetype: &Path,
) -> Option<TokenStream> {
    // A column without a type shows that the archetype is no parameter.
    let is_untyped = |it: &&Column| matches!(it, Column::Field { declared: None, .. });
    let untyped: Vec<_> = query.columns.iter().filter(is_untyped).map(Column::ident).collect();
    let mut checks = TokenStream::from_iter(presence(library, archetype, &untyped));
    if query.is_grid || query.archetypes.len() > 1 {
        checks.extend(untyped.iter().map(|name| agreement(library, query, archetype, name)));
    }
    if query.is_grid {
        checks.extend(position(library, query, archetype));
    }
    if query.is_concrete {
        checks.extend(query.terms.iter().filter_map(|term| subscription(library, term)));
    }
    let private = library.private();
    (!checks.is_empty()).then(|| quote!(#private::Checked<{ #checks 0 }, #archetype, #archetype>))
}

fn key(library: &Library, archetype: &Path, column: &Ident) -> TokenStream {
    Owner { library, archetype, subscription: None }.key(column)
}

/// That every member of a family has the columns.
fn presence(library: &Library, archetype: &Path, columns: &[&Ident]) -> Option<TokenStream> {
    let (private, key) = (library.private(), key(library, archetype, columns.first()?));
    let names = columns.iter().map(|it| it.unraw().to_string());
    let archetype_if_any = quote!(#private::Checked<{ #key }, #archetype, #archetype>);
    Some(refuse(&quote!(#private::lacking::<#archetype_if_any>(&[#(#names),*])), archetype.span()))
}

/// That a column has the type that it has in the first archetype.
fn agreement(library: &Library, query: &Query, archetype: &Path, column: &Ident) -> TokenStream {
    let (private, first) = (library.private_at(column.span()), &query.archetypes[0]);
    let [own_key, first_key] = [archetype, first].map(|it| key(library, it, column));
    quote_spanned! {generated(column.span())=>
        let _ = <#private::CommonValue<#archetype, { #own_key }>
            as #private::SameType<#private::ValueOf<#first, { #first_key }>>>::CHECK;
    }
}

/// That a grid starts with a position, and that no column could be either an axis or carried.
fn position(library: &Library, query: &Query, archetype: &Path) -> Option<TokenStream> {
    let columns: Vec<_> = query.all_columns().collect();
    let span = columns.first()?.1.ident().span();
    let private = library.private_at(span);
    let value = |&(subscription, column): &(Option<&Path>, &Column)| {
        let Column::Field { name, declared: None, .. } = column else { return None };
        let key = Owner { library, archetype, subscription }.key(name);
        Some(match subscription {
            Some(path) => quote_spanned!(generated(span)=> #private::PayloadValue<#path, { #key }>),
            None => quote_spanned!(generated(span)=> #private::ValueOf<#archetype, { #key }>),
        })
    };
    let axes = columns[..query.axes()].iter().map(value).collect::<Option<Vec<_>>>()?;
    let position = match axes[..] {
        [] => value(&columns[0])?,
        _ => quote_spanned!(generated(span)=> (#(&#axes,)*)),
    };
    let path = library.at(span);
    let is_axis =
        quote_spanned!(generated(span)=> <#position as #path::spatial::GridColumn>::IS_AXIS);
    let names: Vec<_> = columns.iter().map(|(_, column)| column.ident()).collect();
    let [x, y, third, ..] = names[..] else { return Some(quote!(let _ = #is_axis;)) };
    let message = format!(
        "is `{third}` an axis? Write `[{x}, {y}], {third}` to carry it, or `[{x}, {y}, {third}]` if it is the height"
    );
    let refusal = quote_spanned!(third.span()=> ::core::panic!("{}", #message));
    Some(quote!(if #is_axis { #refusal }))
}

fn subscription(library: &Library, term: &Term) -> Option<TokenStream> {
    let path = term.subscription()?;
    let (private, span) = (library.private_at(path.span()), generated(path.span()));
    Some(match term {
        Term::Entry(_) => {
            refuse(&quote_spanned!(span=> <#path as #private::Enterable>::REFUSAL), path.span())
        }
        _ => quote_spanned!(span=> let _ = <#path as #private::QueriedSubscription>::CHECK;),
    })
}

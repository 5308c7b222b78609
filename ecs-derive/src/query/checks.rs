//! What a constant in a query's type can check, so that one mistake gives one error.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::Path;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::expand::Owner;
use super::{Column, Query, Term};
use crate::tokens::{Library, generated, refuse};

/// The archetype, behind the checks. A constant cannot name a type parameter, so there may be none.
pub fn checked_archetype(
    library: &Library,
    query: &Query,
    archetype: &Path,
) -> Option<TokenStream> {
    let terms = query.terms.iter().filter(|_| query.is_concrete);
    let subscriptions = terms.filter_map(|term| subscription(library, term));
    let checks: TokenStream =
        columns(library, query, archetype).into_iter().chain(subscriptions).collect();
    let private = library.private();
    (!checks.is_empty()).then(|| quote!(#private::Checked<{ #checks 0 }, #archetype, #archetype>))
}

/// That every member of a family has them. A column without a type shows that the archetype is no parameter.
fn columns(library: &Library, query: &Query, archetype: &Path) -> Option<TokenStream> {
    let is_untyped = |it: &&Column| matches!(it, Column::Field { declared: None, .. });
    let untyped: Vec<_> = query.columns.iter().filter(is_untyped).map(Column::ident).collect();
    let key = Owner { library, archetype, subscription: None }.key(untyped.first()?);
    let (private, names) = (library.private(), untyped.iter().map(|it| it.unraw().to_string()));
    let archetype_if_any = quote!(#private::Checked<{ #key }, #archetype, #archetype>);
    Some(refuse(&quote!(#private::lacking::<#archetype_if_any>(&[#(#names),*])), archetype.span()))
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

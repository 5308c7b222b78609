//! `query!` and `field!`.

mod expand;
mod parse;
mod validate;

use proc_macro2::TokenStream;
use syn::parse::{ParseStream, Parser};
use syn::{Ident, Path, Token, parenthesized, token};

pub use self::parse::{Column, Query, Term};
use crate::tokens::Library;

pub fn expand(input: TokenStream) -> TokenStream {
    let parse = |input: ParseStream| {
        let (library, query): (Library, Query) = (input.parse()?, input.parse()?);
        validate::query(&query).map_or_else(|| Ok(expand::query(&library, &query)), Err)
    };
    parse.parse2(input).unwrap_or_else(syn::Error::into_compile_error)
}

pub fn expand_field(input: TokenStream) -> TokenStream {
    let parse = |input: ParseStream| {
        let (library, archetype): (Library, Path) = (input.parse()?, input.parse()?);
        let mut subscription = None;
        if input.peek(token::Paren) {
            let content;
            parenthesized!(content in input);
            subscription = Some(content.parse()?);
        }
        if input.parse::<Option<Token![.]>>()?.is_none() {
            return Err(input.error("expected a column, as in `field!(Item.owner)`"));
        }
        let owner = expand::Owner {
            library: &library,
            archetype: &archetype,
            subscription: subscription.as_ref(),
        };
        Ok(owner.field_over(&input.parse::<Ident>()?))
    };
    parse.parse2(input).unwrap_or_else(syn::Error::into_compile_error)
}

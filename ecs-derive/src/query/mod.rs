//! `query!`, `field!` and the inside of `grid!`.

mod checks;
mod expand;
mod parse;
mod validate;

use proc_macro2::TokenStream;
use syn::parse::{ParseStream, Parser};
use syn::{Path, Token, parenthesized, token};

pub use self::parse::{Column, Query, Term};
use crate::errors::as_type;
use crate::tokens::Library;

pub fn expand(input: TokenStream) -> TokenStream {
    expand_checked(input, validate::query)
}

pub fn expand_grid_source(input: TokenStream) -> TokenStream {
    expand_checked(input, validate::grid_source)
}

fn expand_checked(input: TokenStream, validate: fn(&Query) -> Option<syn::Error>) -> TokenStream {
    let parse = |input: ParseStream| {
        let (library, query): (Library, Query) = (input.parse()?, input.parse()?);
        validate(&query).map_or_else(|| Ok(expand::query(&library, &query)), Err)
    };
    parse.parse2(input).unwrap_or_else(as_type)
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
        Ok(owner.field_over(&parse::column_name(input)?))
    };
    parse.parse2(input).unwrap_or_else(as_type)
}

//! `query!`, `each!`, `field!` and the inside of `grid!`.

mod checks;
mod expand;
mod owner;
mod parse;
mod validate;

use proc_macro2::TokenStream;
use syn::parse::{ParseStream, Parser};
use syn::{Path, Token, parenthesized, token};

use self::owner::{Mark, Owner};
pub use self::parse::{Column, Query, Term, marker, snake_case};
use crate::errors::as_type;
use crate::tokens::Library;

pub fn expand(input: TokenStream) -> TokenStream {
    expand_checked(input, false)
}

pub fn expand_grid_source(input: TokenStream) -> TokenStream {
    expand_checked(input, true)
}

fn expand_checked(input: TokenStream, is_grid: bool) -> TokenStream {
    let parse = |input: ParseStream| {
        let (library, query): (Library, Query) = (input.parse()?, input.parse()?);
        let query = if is_grid { query.into_grid() } else { query };
        validate::query(&query).map_or_else(|| Ok(expand::query(&library, &query)), Err)
    };
    parse.parse2(input).unwrap_or_else(as_type)
}

pub fn expand_each(input: TokenStream) -> TokenStream {
    let parse = |input: ParseStream| {
        let library: Library = input.parse()?;
        let expand = if parse::marker(input, "source") { expand::source } else { expand::each };
        if !parse::marker(input, "system") {
            let message = "`each!` is the type of a parameter of a function that has `#[system]`";
            input.parse::<TokenStream>()?;
            return Err(syn::Error::new(proc_macro2::Span::call_site(), message));
        }
        let query: Query = input.parse()?;
        validate::query(&query).map_or_else(|| Ok(expand(&library, &query)), Err)
    };
    parse.parse2(input).unwrap_or_else(as_type)
}

pub fn expand_field(input: TokenStream) -> TokenStream {
    let parse = |input: ParseStream| {
        let library: Library = input.parse()?;
        let (needs_index, archetype): (_, Path) = (parse::marker(input, "indexed"), input.parse()?);
        let mut subscription = None;
        if input.peek(token::Paren) {
            let content;
            parenthesized!(content in input);
            subscription = Some(content.parse()?);
        }
        if input.parse::<Option<Token![.]>>()?.is_none() {
            return Err(input.error("expected a column, as in `field!(Item.owner)`"));
        }
        let owner =
            Owner { library: &library, archetype: &archetype, subscription: subscription.as_ref() };
        let name = parse::column_name(input)?;
        let field = owner.field_over(&name);
        Ok(if needs_index { owner.marked(&name, Mark::Index, &field) } else { field })
    };
    parse.parse2(input).unwrap_or_else(as_type)
}

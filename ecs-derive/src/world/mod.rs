//! `world!`.

mod expand;
mod inventory;
mod parse;
mod validate;

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{LitBool, Token, bracketed};

use self::parse::{Cfg, World};
use crate::errors::Errors;
use crate::tokens::Library;

pub fn expand(input: TokenStream) -> TokenStream {
    parse_and_expand.parse2(input).unwrap_or_else(syn::Error::into_compile_error)
}

/// A macro cannot evaluate `cfg`. So for the first predicate that it has no answer to, this one
/// calls itself twice, under the predicate and under its negation, and rustc keeps one call.
fn parse_and_expand(input: ParseStream) -> syn::Result<TokenStream> {
    let library: Library = input.parse()?;
    let answers;
    bracketed!(answers in input);
    let answers = answers.parse_terminated(LitBool::parse, Token![,])?;
    let answers: Vec<bool> = answers.iter().map(LitBool::value).collect();
    let body: TokenStream = input.fork().parse()?;

    let mut cfg = Cfg::new(&answers);
    let mut world = World::parse(input, &mut cfg)?;
    if let Some(predicate) = cfg.unanswered() {
        let (path, private) = (&library.0, library.private());
        return Ok(quote! {
            #[cfg(#predicate)] #private::world! { [#path] [#(#answers,)* true] #body }
            #[cfg(not(#predicate))] #private::world! { [#path] [#(#answers,)* false] #body }
        });
    }
    let mut errors = Errors::default();
    validate::world(&mut world, &mut errors);
    let aliases = validate::check_roles(&library, &mut world);
    let expansion = expand::world(&library, &world, &aliases);
    Ok(quote!(#errors #expansion))
}

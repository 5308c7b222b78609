//! `world!`.

mod expand;
mod inventory;
mod kit;
mod model;
mod parse;
mod validate;

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{LitBool, Token, braced, bracketed};

use self::parse::{Cfg, World};
use crate::errors::Errors;
use crate::tokens::Library;

pub fn expand(input: TokenStream) -> TokenStream {
    parse_and_expand.parse2(input).unwrap_or_else(syn::Error::into_compile_error)
}

pub fn declare_kit(input: TokenStream) -> TokenStream {
    kit::declare.parse2(input).unwrap_or_else(syn::Error::into_compile_error)
}

/// A macro cannot evaluate `cfg`. So at the first predicate that has no answer yet, `world!` calls
/// itself twice: under the predicate and under its negation. rustc keeps one of the calls.
/// Likewise, `world!` has each kit's macro call it again with that kit's text.
fn parse_and_expand(input: ParseStream) -> syn::Result<TokenStream> {
    let library: Library = input.parse()?;
    let answers;
    bracketed!(answers in input);
    let answers = answers.parse_terminated(LitBool::parse, Token![,])?;
    let answers: Vec<bool> = answers.iter().map(LitBool::value).collect();
    let kits;
    bracketed!(kits in input);
    let kit_texts: TokenStream = kits.fork().parse()?;
    let body: TokenStream = input.fork().parse()?;

    let mut cfg = Cfg::new(&answers);
    let mut world = World::parse(input, &mut cfg, false)?;
    if let Some(predicate) = cfg.unanswered() {
        let (path, private) = (&library.0, library.private());
        return Ok(quote! {
            #[cfg(#predicate)] #private::world! { [#path] [#(#answers,)* true] [] #body }
            #[cfg(not(#predicate))] #private::world! { [#path] [#(#answers,)* false] [] #body }
        });
    }
    if world.is_model {
        model::add_clock(&library, &mut world)?;
    }
    for listing in std::mem::take(&mut world.kits) {
        if kits.is_empty() {
            let (path, kit) = (&library.0, &listing.path);
            return Ok(quote!(#kit! { [#path] [#(#answers),*] [#kit_texts] #body }));
        }
        let text;
        braced!(text in kits);
        text.parse::<kit::Kit>()?.add_to(&mut world, &listing)?;
    }
    kit::add_shared_resources(&mut world);
    let mut errors = Errors::default();
    validate::world(&mut world, &mut errors);
    let aliases = validate::check_roles(&library, &mut world);
    let expansion = expand::world(&library, &world, &aliases);
    Ok(quote!(#errors #expansion))
}

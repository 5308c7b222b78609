//! `#[derive(Archetype)]`, and the derive behind `subscription!`.

mod expand;
mod parse;

use proc_macro2::TokenStream;
use quote::quote;

use crate::errors::Errors;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Archetype,
    Subscription,
}

/// With errors it still expands what it understood, so that one mistake gives one message.
pub fn derive(input: TokenStream, role: Role) -> TokenStream {
    let mut errors = Errors::default();
    let input = errors.keep(syn::parse2(input));
    let record = input.and_then(|input| parse::Record::new(input, role, &mut errors));
    let expansion = record.as_ref().map(expand::record);
    quote!(#errors #expansion)
}

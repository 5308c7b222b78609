//! `#[derive(Archetype)]`, and the derive behind `subscription!`.

mod expand;
mod parse;
mod states;

use proc_macro2::TokenStream;
use quote::quote;

use crate::errors::Errors;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Archetype,
    Subscription,
}

/// After an error, the derive still expands what it understood, so that one mistake gives one
/// message.
pub fn derive(input: TokenStream, role: Role) -> TokenStream {
    let mut errors = Errors::default();
    if let (Role::Subscription, Ok(states)) = (role, syn::parse2(input.clone())) {
        let expansion = states::derive(&states, &mut errors);
        return quote!(#errors #expansion);
    }
    let input = errors.keep(syn::parse2(input));
    let record = input.and_then(|input| parse::Record::new(input, role, &mut errors));
    let expansion = record.as_ref().map(expand::record);
    quote!(#errors #expansion)
}

//! Collecting every mistake in an input, not only the first.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn at(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For a macro in type position, which can only expand to one error.
    pub fn into_first(self) -> Option<syn::Error> {
        self.0.into_iter().next()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(syn::Error::to_compile_error));
    }
}

/// An error where a type is expected. rustc would take a bare `compile_error!` for `()`, and then
/// complain about that type too.
pub fn as_type(error: syn::Error) -> TokenStream {
    let error = error.into_compile_error();
    quote!([(); { #error }])
}

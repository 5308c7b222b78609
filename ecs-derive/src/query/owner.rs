//! The types and the constants that name a column of an archetype or a subscription.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Path};

use super::parse::Declaration;
use crate::tokens::{Library, field_key, generated, text};

pub enum Mark {
    Tracked,
    Index,
}

pub struct Owner<'a> {
    pub library: &'a Library,
    pub archetype: &'a Path,
    pub subscription: Option<&'a Path>,
}

impl Owner<'_> {
    pub fn field(&self, name: &Ident, declared: Option<&Declaration>) -> TokenStream {
        let (private, arguments) = (self.library.private(), self.field_arguments(name, declared));
        quote!(#private::FieldOf<#arguments>)
    }

    pub fn tracked(&self, name: &Ident, declared: Option<&Declaration>) -> TokenStream {
        let field = self.field(name, declared);
        if declared.is_some() { field } else { self.marked(name, Mark::Tracked, &field) }
    }

    /// The field, if it has a mark. Unlike the bound that says so too, this can name it.
    pub fn marked(&self, name: &Ident, mark: Mark, field: &TokenStream) -> TokenStream {
        let (private, record, key) = (self.library.private(), self.record(), self.key(name));
        let (test, lack, attribute) = match mark {
            Mark::Tracked => (quote!(__info.tracked), "is not tracked", "tracked"),
            Mark::Index => (quote!(__info.keyed || __info.indexed), "has no index", "index"),
        };
        let owner = text(self.subscription.unwrap_or(self.archetype));
        let message =
            format!("`{name}` {lack}: put `#[ecs({attribute})]` on that field of `{owner}`");
        let refusal = quote_spanned!(name.span()=> ::core::panic!("{}", #message));
        let info = quote!(let __info = <#record as #private::Field<{ #key }>>::INFO;);
        quote!(#private::Checked<{ #info if #test { 0 } else { #refusal } }, #field, #record>)
    }

    /// For `field!`, where the archetype may be a family.
    pub fn field_over(&self, name: &Ident) -> TokenStream {
        let (private, archetype, arguments) =
            (self.library.private(), self.archetype, self.field_arguments(name, None));
        quote!(#private::FieldOver<#archetype, #arguments>)
    }

    /// rustc looks the name up in the record's `INDEX`, which gives its did-you-mean and respects
    /// privacy. A constant cannot depend on type parameters, so generic code declares it.
    fn field_arguments(&self, name: &Ident, declared: Option<&Declaration>) -> TokenStream {
        let Self { library, archetype, subscription } = self;
        let private = library.private();
        let owner = match subscription {
            Some(path) => quote!(#private::PayloadOf<#archetype, #path>),
            None => quote!(#private::Own<#archetype>),
        };
        if let Some((options, ty)) = declared {
            let (key, kind) = (field_key(name), options.kind(library, ty, ty.span()));
            return quote!(#owner, #key, #kind);
        }
        let key = self.key(name);
        let kind = match subscription {
            Some(path) => quote!(<#path as #private::Field<{ #key }>>::Kind),
            None => quote!(#private::KindOf<#archetype, { #key }>),
        };
        quote!(#owner, { #key }, #kind)
    }

    fn record(&self) -> TokenStream {
        let Self { library, archetype, subscription } = self;
        let (here, span) = (library.private_at(archetype.span()), generated(archetype.span()));
        subscription
            .map_or_else(|| quote_spanned!(span=> #here::First<#archetype>), Path::to_token_stream)
    }

    pub fn key(&self, name: &Ident) -> TokenStream {
        let (span, record) = (self.subscription.unwrap_or(self.archetype).span(), self.record());
        let here = self.library.private_at(span);
        quote_spanned!(generated(span)=> <#record as #here::Record>::INDEX.#name)
    }
}

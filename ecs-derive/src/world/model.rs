//! What `model!` adds to a world.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Ident, parse_quote};

use super::parse::{Resource, World};
use crate::tokens::Library;

/// The parameter of `new`.
pub fn seed() -> Ident {
    Ident::new("seed", Span::mixed_site())
}

pub fn add_clock(library: &Library, world: &mut World) -> syn::Result<()> {
    let (path, seed, resources) = (&library.0, seed(), world.resources.get_or_insert_default());
    if let Some(own) = resources.iter().find(|it| it.name == "clock" || it.written == "Clock") {
        let message = "a model has a `clock` already, whose seed `new` takes: leave this out";
        return Err(syn::Error::new(own.name.span(), message));
    }
    let clock = Resource {
        docs: Vec::new(),
        name: parse_quote!(clock),
        ty: parse_quote!(#path::sim::Clock),
        written: "Clock".to_owned(),
        initial: Some(parse_quote!(#path::sim::Clock::new(#seed))),
        options: Default::default(),
    };
    resources.insert(0, clock);
    Ok(())
}

/// The function of `Layout` that advances the clock, and the impl that shows a study the resources.
pub fn items(library: &Library, world: &World) -> (TokenStream, TokenStream) {
    let (path, ident) = (&library.0, &world.ident);
    let begin_run = quote! {
        #[inline]
        fn begin_run(__world: &mut Self) {
            #path::World::resource_mut::<#path::sim::Clock>(__world).begin_run();
        }
    };
    let resources =
        world.resources.iter().flatten().map(|Resource { name, ty, options, .. }| {
            let (name, is_transient) = (name.unraw().to_string(), options.transient);
            quote!(#name #is_transient: #ty)
        });
    (begin_run, quote!(#path::__studied! { #ident, #(#resources),* }))
}

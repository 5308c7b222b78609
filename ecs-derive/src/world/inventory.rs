//! A world's parts as types, over which snapshots and files are written once.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;

use super::parse::{Event, Resource, World};
use crate::attr::Keeping;
use crate::tokens::{Library, text, tuple_tree};

pub fn inventory(library: &Library, world: &World) -> TokenStream {
    let (private, ident) = (library.private(), &world.ident);
    let places = tuple_tree(world.archetypes.iter().flat_map(|entry| {
        let (private, archetype) = (&private, &entry.path);
        let payloads = (entry.subscriptions.iter())
            .map(move |subscription| quote!(#private::PayloadOf<#archetype, #subscription>));
        [quote!(#private::Own<#archetype>)].into_iter().chain(payloads)
    }));

    let value = |part: TokenStream, name: String, keeping: &Keeping| {
        let (marker, aliases) = (keeping.marker(library), &keeping.aliases);
        (quote!(#private::#part #marker>), quote!(&[#name #(, #aliases)*]))
    };
    let resources =
        world.resources.iter().flatten().map(|Resource { name, ty, keeping, .. }| {
            value(quote!(ResourceOf<#ty,), name.unraw().to_string(), keeping)
        });
    let events = (world.events.iter())
        .map(|Event { ty, keeping }| value(quote!(QueueOf<#ty,), text(ty), keeping));
    let (values, names): (Vec<_>, Vec<_>) = resources.chain(events).unzip();
    let values = tuple_tree(values);
    quote! {
        #[automatically_derived]
        impl<__P, __V> #private::Inventory for #ident
        where
            (#places, #values): #private::Identity<Same = (__P, __V)>,
        {
            type Places = __P;
            type Values = __V;
            const NAMES: &'static [&'static [&'static ::core::primitive::str]] = &[#(#names),*];
        }
    }
}

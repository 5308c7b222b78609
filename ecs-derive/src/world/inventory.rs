//! A world's parts as types, over which snapshots and files are written once.

use proc_macro2::TokenStream;
use quote::quote;

use super::parse::{Event, Resource, World};
use crate::tokens::{Library, tuple_tree};

pub fn inventory(library: &Library, world: &World) -> TokenStream {
    let (private, ident) = (library.private(), &world.ident);
    let records = tuple_tree(world.archetypes.iter().flat_map(|entry| {
        let (private, archetype) = (&private, &entry.path);
        let payloads = (entry.subscriptions.iter())
            .map(move |subscription| quote!(#private::PayloadOf<#archetype, #subscription>));
        [quote!(#private::Own<#archetype>)].into_iter().chain(payloads)
    }));

    let resources = world.resources.iter().flatten().map(|Resource { ty, keeping, .. }| {
        let marker = keeping.marker(library);
        quote!(#private::ResourceOf<#ty, #marker>)
    });
    let events = world.events.iter().map(|Event { ty, keeping }| {
        let marker = keeping.marker(library);
        quote!(#private::QueueOf<#ty, #marker>)
    });
    let values = tuple_tree(resources.chain(events));
    quote! {
        #[automatically_derived]
        impl<__R, __V> #private::Inventory for #ident
        where
            (#records, #values): #private::Identity<Same = (__R, __V)>,
        {
            type Records = __R;
            type Values = __V;
        }
    }
}

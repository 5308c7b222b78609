//! A world's parts as types, over which snapshots and files are written once.

use proc_macro2::TokenStream;
use quote::quote;

use super::parse::{Archetype, Event, Listed, Resource, World};
use crate::tokens::{Library, tuple_tree};

/// The record, or the tree of records, of each entry under an archetype.
pub fn payloads(library: &Library, entry: &Archetype) -> Vec<TokenStream> {
    let (private, archetype) = (library.private(), &entry.path);
    let records = entry.subscriptions.iter().map(|Listed { is_enum, path }| match is_enum {
        true => quote!(#private::RecordsOf<#archetype, #path>),
        false => quote!(#private::PayloadOf<#archetype, #path>),
    });
    records.collect()
}

pub fn inventory(library: &Library, world: &World) -> TokenStream {
    let (path, private, ident) = (&library.0, library.private(), &world.ident);
    let records = tuple_tree(world.archetypes.iter().flat_map(|entry| {
        let archetype = &entry.path;
        [quote!(#private::Own<#archetype>)].into_iter().chain(payloads(library, entry))
    }));

    let resources = world.resources.iter().flatten().map(|Resource { ty, options, .. }| {
        let marker = options.marker(library);
        quote!(#private::ResourceOf<#ty, #marker>)
    });
    let events = world.events.iter().map(|Event { ty, options, .. }| {
        let marker = options.marker(library);
        quote!(#private::QueueOf<#ty, #marker>)
    });
    let values = tuple_tree(resources.chain(events));
    let replicated = world.resources.iter().flatten().filter(|it| it.options.replicated);
    let replicated = tuple_tree(replicated.map(
        |Resource { ty, .. }| quote!(#private::ResourceOf<#ty, #private::replication::Exact>),
    ));
    let relations =
        tuple_tree(world.relations.iter().map(|it| quote!(#path::relation::RelationOf<#it>)));
    quote! {
        #[automatically_derived]
        impl<__R, __V, __P, __S> #private::Inventory for #ident
        where
            (#records, #values, #relations, #replicated): #private::Identity<Same = (__R, __V, __P, __S)>,
        {
            type Records = __R;
            type Values = __V;
            type Relations = __P;
            type Replicated = __S;
        }
    }
}

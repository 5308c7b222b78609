//! An enum in `subscription!`: a subscription for each variant, and what ties them together.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Fields, ItemEnum, Variant};

use super::parse::{Record, State};
use super::{Role, expand};
use crate::attr::StructOptions;
use crate::errors::Errors;
use crate::tokens::{allowances, tuple_tree};

pub fn derive(states: &ItemEnum, errors: &mut Errors) -> Option<TokenStream> {
    let ItemEnum { ident, variants, .. } = states;
    let options = StructOptions::parse(&states.attrs, errors);
    if let Some(name) = options.name.as_ref().or(options.aliases.first()) {
        errors.at(name, "a file names each state and not their enum: put this on a variant");
    }
    if let Some(priority) = options.replication.iter().find_map(|it| it.priority.as_ref()) {
        errors.at(priority, "a priority is for a whole entity: put it on the archetype");
    }
    if !states.generics.params.is_empty() {
        errors.at(&states.generics, "an enum of states cannot be generic");
        return None;
    }
    if variants.is_empty() {
        errors.at(ident, "an enum of states needs at least one");
        return None;
    }

    let (library, private) = (&options.library.0, options.library.private());
    let name = ident.unraw().to_string();
    let key = quote!(::core::option::Option::Some(
        #library::field_key(::core::concat!(::core::module_path!(), "::", #name))
    ));
    let records: Vec<_> = (variants.iter().enumerate())
        .filter_map(|(position, variant)| {
            let declared = declaration(states, variant, |_| true);
            let input = syn::parse2(quote!(#[ecs(crate = #library)] #declared));
            let mut record = Record::new(errors.keep(input)?, Role::Subscription, errors)?;
            if let Some(outer) = &options.replication {
                record.options.replication.get_or_insert_default().inherit(outer);
            }
            let path = path(&private, position, variants.len());
            record.state = Some(State { of: ident.clone(), path, key: key.clone() });
            Some(expand::record(&record))
        })
        .collect();
    let structs =
        variants.iter().map(|it| declaration(states, it, |attr| !attr.path().is_ident("ecs")));

    let names: Vec<_> = variants.iter().map(|variant| &variant.ident).collect();
    let fields: Vec<_> = (variants.iter())
        .map(|variant| {
            let members = variant.fields.members();
            let locals = (0..variant.fields.len()).map(|i| format_ident!("__{i}"));
            quote!({ #(#members: #locals),* })
        })
        .collect();
    let sets = tuple_tree(names.iter().map(|name| quote!(#private::Set<#name>)));
    let allowances = allowances(&states.attrs);
    Some(quote! {
        #(#structs)*
        #(#records)*

        #allowances
        #[allow(private_bounds)]
        const _: () = {
            impl #library::States for #ident {}

            impl #private::Listed for #ident {
                type Sets = #sets;
                type Form = #private::OfStates;

                const KEY: ::core::option::Option<::core::primitive::u64> = #key;

                #[inline(always)]
                fn into_choice(self) -> <Self::Sets as #private::Sets>::Choice {
                    match self {#(
                        Self::#names #fields => <Self::Sets as #private::Holds<
                            #names, <#names as #library::Subscription>::Path
                        >>::choose(#names #fields),
                    )*}
                }
            }

            impl<__W: #library::World, __A> #library::Bundle<__W, __A> for #ident
            where Self: #private::Listed<Sets: #private::Attach<__W, __A>>
            {
                #[inline]
                fn attach(self, __state: &mut #private::State<__W>, __slot: ::core::primitive::usize) {
                    let __choice = #private::Listed::into_choice(self);
                    <#private::SetsOf<Self> as #private::Attach<__W, __A>>::attach(__choice, __state, __slot);
                }
            }

            #(impl ::core::convert::From<#names> for #ident {
                #[inline(always)]
                fn from(#names #fields: #names) -> Self { Self::#names #fields }
            })*
        };
    })
}

/// A variant as a struct, with its docs and those of its `#[ecs(..)]` that `keep` lets through.
fn declaration(states: &ItemEnum, variant: &Variant, keep: fn(&Attribute) -> bool) -> TokenStream {
    let kept = |attrs: &[Attribute]| {
        let is_ours = |attr: &&Attribute| ["doc", "ecs"].iter().any(|it| attr.path().is_ident(it));
        let (attrs, allowances) =
            (attrs.iter().filter(is_ours).filter(|it| keep(it)), allowances(attrs));
        quote!(#(#attrs)* #allowances)
    };
    let (vis, name, attrs) = (&states.vis, &variant.ident, kept(&variant.attrs));
    let fields =
        variant.fields.iter().map(|syn::Field { attrs, ident, colon_token, ty, .. }| {
            let attrs = kept(attrs);
            quote!(#attrs #vis #ident #colon_token #ty)
        });
    let body = match variant.fields {
        Fields::Named(_) => quote!({ #(#fields,)* }),
        Fields::Unnamed(_) => quote!((#(#fields,)*);),
        Fields::Unit => quote!(;),
    };
    let allowances = allowances(&states.attrs);
    quote!(#attrs #allowances #vis struct #name #body)
}

/// The path to a leaf of the tree that `tuple_tree` builds.
fn path(private: &TokenStream, position: usize, len: usize) -> TokenStream {
    let (step, rest) = match position.checked_sub(len / 2) {
        _ if len == 1 => return quote!(()),
        None => (quote!(Left), path(private, position, len / 2)),
        Some(position) => (quote!(Right), path(private, position, len - len / 2)),
    };
    quote!(#private::#step<#rest>)
}

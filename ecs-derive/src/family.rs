//! The derive behind `family!`, which has already spelt out the enum.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Fields, GenericArgument, ItemEnum, PathArguments, Type, Variant};

use crate::attr::StructOptions;
use crate::errors::Errors;
use crate::tokens::{Library, tuple_tree};

pub fn derive(input: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Some(family) = errors.keep(syn::parse2::<ItemEnum>(input)) else { return quote!(#errors) };
    let StructOptions { library, replication, .. } =
        StructOptions::parse(&family.attrs, &mut errors);
    if replication.is_some() {
        errors.at(&family.ident, "a family is not replicated as one: mark each of its members");
    }
    if family.variants.is_empty() {
        errors.at(&family.ident, "a family needs at least one member");
        return quote!(#errors);
    }
    let expansion = expand(&library, &family);
    quote!(#errors #expansion)
}

/// The `A` of `Variant(Id<A>)`.
fn archetype(variant: &Variant) -> Option<&GenericArgument> {
    let Fields::Unnamed(fields) = &variant.fields else { return None };
    let Type::Path(id) = &fields.unnamed.first()?.ty else { return None };
    let PathArguments::AngleBracketed(list) = &id.path.segments.last()?.arguments else {
        return None;
    };
    list.args.first()
}

fn expand(library: &Library, family: &ItemEnum) -> TokenStream {
    let (path, private, name) = (&library.0, library.private(), &family.ident);
    let variants: Vec<_> = family.variants.iter().map(|variant| &variant.ident).collect();
    let members: Vec<_> =
        family.variants.iter().map(|it| archetype(it).to_token_stream()).collect();
    let positions: Vec<_> = (0..variants.len()).collect();
    let mut patterns: Vec<_> = positions.iter().map(ToTokens::to_token_stream).collect();
    patterns[variants.len() - 1] = quote!(_);
    let tree = tuple_tree(members.iter().map(|member| quote!(#private::Member<#member>)));
    let (usize, option) = (quote!(::core::primitive::usize), quote!(::core::option::Option));
    quote! {
        #[allow(private_bounds, private_interfaces)]
        const _: () = {
            impl<__M: #private::Archetypes> #path::bounds::ArchetypeOrFamily for #name
            where #tree: #private::Identity<Same = __M>
            {
                type Id = Self;
                type Members = __M;
                type Form = #private::Across<__M>;
            }

            impl<__W: #(#path::HasArchetype<#members>)+*> #path::bounds::ListedIn<__W> for #name {
                const TABLES: &'static [#usize] = &[#(<__W as #path::HasArchetype<#members>>::TABLE),*];
            }

            // A blanket impl of `EntityIn` and `MemberIn` would keep rustc from saying what a world
            // lacks for an `Id`.
            impl<__W: #path::World> #path::bounds::EntityIn<__W> for #name
            where Self: #path::bounds::ListedIn<__W>
            {
                type Of = Self;

                #[inline]
                fn split(self, _: &#private::State<__W>) -> #option<(#usize, #private::RawId)> {
                    let (__member, __id) = #path::family::Family::to_parts(self);
                    #option::Some((<Self as #path::bounds::ListedIn<__W>>::TABLES[__member], __id))
                }

                fn tables(_: &#private::Registry<__W>) -> ::std::vec::Vec<#usize> {
                    <Self as #path::bounds::ListedIn<__W>>::TABLES.to_vec()
                }

                #[inline]
                fn in_table(_: &#private::Registry<__W>, __table: #usize, __id: #private::RawId) -> #option<Self> {
                    #private::id_in::<__W, Self>(__table, __id)
                }
            }

            impl<__W: #path::World, __S: #path::Subscription> #path::bounds::MemberIn<__W, __S> for #name
            where Self: #path::bounds::ListedIn<__W>, #tree: #private::AllList<__W, __S>
            {
                #[inline]
                fn subscription_at(self, _: &#private::State<__W>) -> #option<#private::SubscriptionAt<__W, __S>> {
                    let (__member, _) = #path::family::Family::to_parts(self);
                    #option::Some(<#tree as #private::AllList<__W, __S>>::subscription_at(__member))
                }
            }

            impl #path::family::Family for #name {
                #[inline(always)]
                fn join(__member: #usize, __id: #private::RawId) -> Self {
                    match __member { #(#patterns => Self::#variants(#private::typed(__id)),)* }
                }
                #[inline(always)]
                fn to_parts(self) -> (#usize, #private::RawId) {
                    match self { #(Self::#variants(__id) => (#positions, #private::raw(__id)),)* }
                }
            }

            impl ::core::fmt::Debug for #name {
                fn fmt(&self, __f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    match self { #(Self::#variants(__id) => ::core::fmt::Debug::fmt(__id, __f),)* }
                }
            }

            #(
                impl ::core::convert::From<#path::Id<#members>> for #name {
                    #[inline(always)]
                    fn from(__id: #path::Id<#members>) -> Self { Self::#variants(__id) }
                }

                impl #private::Overlaps<#members> for #name {
                    #[inline(always)]
                    fn member(_: #usize) -> #option<#usize> { #option::Some(#positions) }
                }

                impl #private::Overlaps<#name> for #members {
                    #[inline(always)]
                    fn member(__theirs: #usize) -> #option<#usize> { (__theirs == #positions).then_some(0) }
                }
            )*

            impl ::core::str::FromStr for #name {
                type Err = #path::ParseIdError;

                fn from_str(__text: &::core::primitive::str) -> ::core::result::Result<Self, #path::ParseIdError> {
                    #private::parse_family(__text)
                }
            }

            #path::__family_serde!(#name);
        };
    }
}

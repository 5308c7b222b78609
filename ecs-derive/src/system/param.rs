//! `#[derive(SystemParam)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{GenericParam, ItemStruct, Signature, Type, parse_quote};

use super::{aliasing, bounds, is_generic};
use crate::attr;
use crate::errors::Errors;
use crate::tokens::{Library, generated, positional, replace_idents, tuple_tree};

pub fn derive(input: TokenStream) -> TokenStream {
    let Ok(item) = syn::parse2::<ItemStruct>(input.clone()) else {
        let message = "`SystemParam` is derived for a struct, whose fields are system parameters";
        return syn::Error::new_spanned(input, message).into_compile_error();
    };
    let mut errors = Errors::default();
    let (mut library, mut source, mut takes_turns) = (Library::default(), None::<Type>, false);
    attr::each_option(&item.attrs, &mut errors, |option| {
        if option.path.is_ident("crate") {
            library = attr::library(&option)?;
        } else if option.path.is_ident("from") {
            source = Some(option.value()?.parse()?);
        } else if option.path.is_ident("turns") {
            takes_turns = true;
        } else {
            return Err(
                option.error("a system parameter takes `from = Type`, `turns` and `crate = path`")
            );
        }
        Ok(())
    });
    if let Some(second) = item.generics.lifetimes().nth(1) {
        errors.at(second, "a system parameter has one lifetime: use it for every field");
        return quote!(#errors);
    }

    // The fields are checked as the parameters of a function would be.
    let (ident, generics, clause) = (&item.ident, &item.generics, &item.generics.where_clause);
    let fields = item.fields.iter().enumerate().map(|(position, field)| {
        (field.ident.clone().unwrap_or_else(|| positional(position, field.span())), &field.ty)
    });
    let (names, types): (Vec<_>, Vec<_>) = match &source {
        Some(source) => (vec![format_ident!("from")], vec![source]),
        None => fields.unzip(),
    };
    let mut signature: Signature = parse_quote!(fn #ident #generics (#(#names: #types),*) #clause);
    bounds::add(&library, &mut signature, &mut errors);
    let checks = aliasing::resource_checks(&library, &signature);

    let with_lifetime = |tokens: TokenStream, name: &str| {
        replace_idents(tokens, &|found, is_lifetime| {
            let is_own = generics.lifetimes().any(|param| param.lifetime.ident == *found);
            (is_lifetime && is_own)
                .then(|| format_ident!("{name}", span = found.span()).into_token_stream())
        })
    };
    let (params, _, clause) = signature.generics.split_for_impl();
    let arguments = generics.params.iter().map(|param| match param {
        GenericParam::Lifetime(it) => it.lifetime.to_token_stream(),
        GenericParam::Type(it) => it.ident.to_token_stream(),
        GenericParam::Const(it) => it.ident.to_token_stream(),
    });
    let own_type = quote!(#ident<#(#arguments),*>);
    let item_type = with_lifetime(own_type.clone(), "__w");
    let parts = with_lifetime(tuple_tree(types.iter().map(ToTokens::to_token_stream)), "static");
    // If this constant fails, rustc says no more about the tuple. It cannot name a type parameter.
    let are_params = types.iter().filter(|ty| !is_generic(ty, &signature)).map(|ty| {
        let (private, field) =
            (library.private_at(ty.span()), with_lifetime(ty.to_token_stream(), "static"));
        quote_spanned!(generated(ty.span())=> let _ = <#field as #private::Param>::ACCESSES;)
    });
    let private = library.private();
    let parts = quote!(#private::Checked<{ __FIELDS }, #parts>);
    let locals = Vec::from_iter((0..types.len()).map(|position| format_ident!("__{position}")));
    let pattern = tuple_tree(locals.iter().map(ToTokens::to_token_stream));
    let members = item.fields.members();
    let told = source.is_none().then(|| members.clone()).into_iter().flatten();
    let path = &library.0;
    let own_turn =
        takes_turns.then(|| quote!(#path::extend::TakesTurns::begin_turn(self, __acting);));
    let assembled = match source {
        Some(_) => quote!(::core::convert::From::from(#pattern)),
        None => quote!(#ident { #(#members: #locals,)* }),
    };

    let mut in_world = signature.generics.clone();
    in_world
        .params
        .extend::<[GenericParam; 2]>([parse_quote!(__W: #private::Layout), parse_quote!(__C)]);
    in_world.make_where_clause().predicates.push(parse_quote!(#parts: #private::ParamIn<__W, __C>));
    let (params_in_world, _, clause_in_world) = in_world.split_for_impl();
    let mut per_entity = in_world.clone();
    per_entity.make_where_clause().predicates.pop();
    per_entity
        .make_where_clause()
        .predicates
        .push(parse_quote!(#parts: #private::EachParam<__W, __C>));
    let (clause_per_entity, as_each) =
        (&per_entity.where_clause, quote!(<#parts as #private::EachParam<__W, __C>>));
    let (as_param, as_served) =
        (quote!(<#parts as #private::Param>), quote!(<#parts as #private::ParamIn<__W, __C>>));
    let impls = quote_spanned! {generated(ident.span())=>

        impl #params #own_type #clause {
            #[doc(hidden)]
            #[inline(always)]
            fn __from_parts<'__w>(#pattern: #as_param::Item<'__w>, _: &'__w ()) -> #item_type {
                #assembled
            }
        }

        #[automatically_derived]
        impl #params #private::Param for #own_type #clause {
            type Item<'__w> = #item_type;
            type Kept = #as_param::Kept;
            const ACCESSES: &'static #private::Accesses = #as_param::ACCESSES;

            #[inline(always)]
            fn begin_turn(&mut self, __acting: &impl #path::extend::Acting) {
                #(#private::Param::begin_turn(&mut self.#told as &mut #private::Checked<{ __FIELDS }, _>, __acting);)*
                #own_turn
            }
        }

        #[automatically_derived]
        impl #params_in_world #private::ParamIn<__W, __C> for #own_type #clause_in_world {
            #[inline(always)]
            fn lend<'__w>(
                __kept: &'__w mut Self::Kept,
                __config: &'__w __C,
                __lender: &mut #private::Lender<'_, '__w, __W>,
            ) -> Self::Item<'__w> {
                Self::__from_parts(#as_served::lend(__kept, __config, __lender), &())
            }

            #[inline(always)]
            fn commit(__kept: &mut Self::Kept, __state: &mut #private::State<__W>, __commit: &mut #private::Commit) {
                #as_served::commit(__kept, __state, __commit);
            }

            fn prerequisites(__list: &mut ::std::vec::Vec<#private::Prerequisite<__W>>) {
                #as_served::prerequisites(__list);
            }
        }

        #[automatically_derived]
        impl #params_in_world #private::EachParam<__W, __C> for #own_type #clause_per_entity {
            type Lent<'__w> = #as_each::Lent<'__w>;
            type Lane = #as_each::Lane;
            const ANSWERS: ::core::primitive::bool = #as_each::ANSWERS;
            const IS_KEYED: ::core::primitive::bool = #as_each::IS_KEYED;
            const ONLY_ADDS: ::core::primitive::bool = #as_each::ONLY_ADDS;

            #[inline]
            fn lend_to_all<'__w>(
                __kept: &'__w mut Self::Kept,
                __config: &'__w __C,
                __lender: &mut #private::Lender<'_, '__w, __W>,
                __in_order: ::core::primitive::bool,
            ) -> Self::Lent<'__w> {
                #as_each::lend_to_all(__kept, __config, __lender, __in_order)
            }

            #[inline(always)]
            fn for_entity<'__w: '__r, '__r>(
                __lent: &'__r Self::Lent<'__w>,
                __lane: &'__r mut Self::Lane,
                __key: #private::EntityKey,
            ) -> Self::Item<'__r> {
                Self::__from_parts(#as_each::for_entity(__lent, __lane, __key), &())
            }

            #[inline]
            fn gather(__lent: &mut Self::Lent<'_>, __lane: &mut Self::Lane) {
                #as_each::gather(__lent, __lane);
            }
        }
    };
    quote! {
        #errors
        #checks
        const _: () = {
            const __FIELDS: ::core::primitive::u64 = { #(#are_params)* 0 };
            #impls
        };
    }
}

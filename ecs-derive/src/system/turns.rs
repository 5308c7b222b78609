//! `#[system(turns)]`: a system for one entity at a time, which becomes a system with a loop.

use proc_macro2::Span;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    FnArg, GenericArgument, Ident, ItemFn, Pat, PatType, PathArguments, Signature, Type,
    parse_quote,
};

use super::each::Entity;
use super::{as_terms, bare, is_each, params, type_name};
use crate::query::Term;
use crate::tokens::{Library, generated};

/// Whether a parameter shares columns with the entity, and so is lent together with it.
fn is_beside(ty: &Type) -> bool {
    matches!(type_name(ty).as_str(), "Others" | "Around")
}

/// The `query!(..)` in `Others<query!(..)>`, and any other type itself.
fn terms_of(ty: &Type) -> &Type {
    if let Type::Path(path) = bare(ty)
        && let Some(last) = path.path.segments.last().filter(|it| it.ident == "Others")
        && let PathArguments::AngleBracketed(list) = &last.arguments
        && let Some(GenericArgument::Type(inner)) = list.args.last()
    {
        return inner;
    }
    ty
}

/// Why a system of turns cannot take a parameter, as far as its tokens tell.
pub fn objection(param: &PatType) -> Option<String> {
    fn is_plain(pat: &Pat) -> bool {
        match pat {
            Pat::Tuple(tuple) => tuple.elems.iter().all(is_plain),
            Pat::Ident(binding) => binding.by_ref.is_none() && binding.subpat.is_none(),
            other => matches!(other, Pat::Wild(_)),
        }
    }
    let lasting = "a parameter of a system of turns lasts from turn to turn: give it a plain name";
    objection_to(&param.ty, false).or_else(|| (!is_plain(&param.pat)).then(|| lasting.to_owned()))
}

fn objection_to(ty: &Type, is_in_tuple: bool) -> Option<String> {
    if let Type::Tuple(tuple) = bare(ty) {
        return tuple.elems.iter().find_map(|ty| objection_to(ty, true));
    }
    let is_changed = |term: &Term| matches!(term, Term::Changed(..));
    let name = type_name(ty);
    let why = match name.as_str() {
        _ if as_terms(terms_of(ty)).is_some_and(|it| it.terms.iter().any(is_changed)) => {
            "turns cannot filter by `changed`: let an earlier system put those entities in a subscription"
        }
        _ if is_in_tuple && is_beside(ty) => {
            return Some(format!(
                "`{name}` is lent with the `each!`: make it a parameter of its own"
            ));
        }
        "Near" => {
            "`Near` shows a grid as it was before the first turn: take `Around`, which shows it as it is now"
        }
        "EventReader" => {
            "the first turn would use up the events: read them into a resource in an earlier system"
        }
        _ => return None,
    };
    Some(why.to_owned())
}

/// The signature as the aliasing checks want it: with the `each!` first, and marked as the entity's own row.
pub fn for_checks(library: &Library, signature: &Signature) -> Signature {
    let (mut own, others): (Vec<_>, Vec<_>) =
        params(signature).cloned().partition(|param| is_each(&param.ty));
    for PatType { ty, .. } in &mut own {
        let private = library.private_at(ty.span());
        **ty = Type::Verbatim(quote_spanned!(generated(ty.span())=> #private::OwnRow<#ty>));
    }
    let inputs = own.into_iter().chain(others).map(FnArg::Typed).collect();
    Signature { inputs, ..signature.clone() }
}

/// Makes each variable of a pattern mutable, and lists it.
fn variables(pat: &mut Pat, list: &mut Vec<Ident>) {
    match pat {
        Pat::Tuple(tuple) => tuple.elems.iter_mut().for_each(|pat| variables(pat, list)),
        Pat::Ident(binding) => {
            binding.mutability.get_or_insert_default();
            list.push(binding.ident.clone());
        }
        _ => {}
    }
}

/// After a mistake the system is left empty, so that rustc does not report the mistake again.
pub fn rewrite(library: &Library, entity: &Entity, function: &mut ItemFn, is_mistaken: bool) {
    if is_mistaken {
        function.sig.inputs.clear();
        return *function.block = parse_quote!({ ::core::unreachable!() });
    }
    let (path, private) = (&library.0, library.private());
    let mut others = Vec::from_iter(params(&function.sig).cloned());
    let mut own = others.remove(entity.at);
    let (beside, mut lasting): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|it| is_beside(&it.ty));
    let mut told = Vec::new();
    for param in &mut lasting {
        variables(&mut param.pat, &mut told);
        param.attrs.push(parse_quote!(#[allow(unused_mut)]));
    }
    if let Type::Macro(each) = super::types::bare_mut(&mut own.ty) {
        let tokens = &each.mac.tokens;
        each.mac.tokens = quote!(@source #tokens);
    }

    let [turns, item, acting] =
        ["turns", "entity", "acting"].map(|it| Ident::new(it, Span::mixed_site()));
    let (source, binding) = (&own.ty, entity.binding(&own, &item, false));
    let (patterns, types) = (beside.iter().map(|it| &it.pat), beside.iter().map(|it| &it.ty));
    let (attrs, output) = (beside.iter().flat_map(|it| &it.attrs), &function.sig.output);
    let body = &function.block.stmts;
    let closure = quote_spanned! {generated(function.block.span())=>
        #[cfg_attr(not(debug_assertions), inline(always))]
        move |#item, #(#attrs)* (#(#patterns,)*), #acting| #output {
            #(#private::Param::begin_turn(&mut #told, #acting);)*
            #binding
            #(#body)*
        }
    };
    function.block = parse_quote!({ #turns.run(#closure) });
    function.sig.inputs = parse_quote! {
        #turns: #private::Turns<'_, #source, (#(#types,)*), #path::sim::Dice>, #(#lasting),*
    };
}

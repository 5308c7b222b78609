//! A system for one entity: a function with an `each!` parameter.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{FnArg, GenericParam, Ident, ItemFn, Macro, Pat, PatType, Type, TypeMacro, parse_quote};

use super::fields::{self, Field};
use super::{
    answers, as_query, as_terms, bare, inlining, is_each, late_id, params, turns, type_name,
};
use crate::errors::Errors;
use crate::query::{Column, Term};
use crate::tokens::{Library, cfgs, generated, replace_idents};

const ONE_ENTITY: &str = "a system is for one entity: read the others through a `query!`";

pub struct Entity {
    /// The position of the `each!` among the parameters.
    pub at: usize,
    archetype: Ident,
    /// `None` if the `each!` is malformed, which it says itself.
    fields: Option<Vec<Field>>,
    drops_answers: bool,
}

fn variable(param: &PatType) -> Option<&Ident> {
    if let Pat::Ident(binding) = &*param.pat { Some(&binding.ident) } else { None }
}

impl Entity {
    pub fn find(function: &ItemFn, is_in_turns: bool, errors: &mut Errors) -> Option<Self> {
        let all = Vec::from_iter(params(&function.sig));
        let at = all.iter().position(|param| is_each(&param.ty))?;
        let objection = |(nth, param): (usize, &&PatType)| {
            let why = match nth == at {
                false if is_each(&param.ty) => Some(ONE_ENTITY.to_owned()),
                _ if is_in_turns => turns::objection(param),
                false => objection(&param.ty),
                true => None,
            };
            Some((param.ty.clone(), why?))
        };
        let objections = all.iter().enumerate().filter_map(objection);
        objections.for_each(|(ty, message)| errors.at(ty, message));
        for cfg in all.iter().flat_map(|param| cfgs(&param.attrs)) {
            errors.at(
                cfg,
                "a system for one entity takes no `cfg` on a parameter: put it on the function",
            );
        }
        if !matches!(&*all[at].pat, Pat::Ident(_) | Pat::Wild(_)) {
            errors.at(
                &all[at].pat,
                "an `each!` has named fields: give it a name, and write `name.column`",
            );
        }
        let query = as_terms(&all[at].ty);
        let fields = query.as_ref().map(|query| fields::of(query, errors));
        if let Some((entity, fields)) = variable(all[at]).zip(fields.as_ref()) {
            fields::check_uses(entity, fields, &function.block, errors);
        }
        let archetype = query.and_then(|it| Some(it.archetypes[0].segments.last()?.ident.unraw()));
        let archetype =
            format_ident!("Each{}", archetype.map(|it| it.to_string()).unwrap_or_default());
        let drops_answers =
            all.iter().all(|it| answers::are_unseen(&it.pat, &it.ty, &function.block));
        Some(Self { at, archetype, fields, drops_answers })
    }

    pub fn delay_id(&self, function: &mut ItemFn) {
        if let Some(FnArg::Typed(param)) = function.sig.inputs.iter_mut().nth(self.at)
            && as_terms(&param.ty)
                .is_some_and(|it| it.columns.iter().any(|it| matches!(it, Column::Id(_))))
            && let Some(body) = variable(param)
                .and_then(|it| late_id::looked_up(function.block.to_token_stream(), it))
            && let Ok(body) = syn::parse2(body)
            && let Type::Macro(TypeMacro { mac: Macro { tokens, .. }, .. }) = &mut *param.ty
        {
            (*function.block, *tokens) = (body, quote!(@late_id #tokens));
        }
    }

    /// The statement that gives the entity its name and its fields.
    pub fn binding(&self, param: &PatType, item: &Ident, is_mistaken: bool) -> TokenStream {
        let value = self.fields.as_ref().map_or(quote!(#item), |fields| {
            fields::into_struct(&self.archetype, fields, &quote!(#item.0))
        });
        let name =
            variable(param).filter(|_| !is_mistaken).map_or(quote!(_), |name| quote!(mut #name));
        let attrs = &param.attrs;
        quote_spanned!(generated(param.pat.span())=> #[allow(unused_mut)] #(#attrs)* let #name = #value;)
    }

    /// Makes the function return its body as a closure of the entity and a tuple of the other parameters.
    ///
    /// After a mistake only the entity is kept, so that rustc does not report the mistake again.
    pub fn rewrite(self, library: &Library, function: &mut ItemFn, is_mistaken: bool) {
        let private = library.private();
        let generics = function.sig.generics.clone();
        let elided = |ty: &Type| {
            replace_idents(ty.to_token_stream(), &|ident, is_lifetime| {
                let is_ours = generics.lifetimes().any(|param| param.lifetime.ident == *ident);
                (is_lifetime && is_ours).then(|| Ident::new("_", ident.span()).into_token_stream())
            })
        };
        let mut others = Vec::from_iter(params(&function.sig).cloned());
        let mut entity = others.remove(self.at);
        if is_mistaken {
            entity.attrs.clear();
            (others, *function.block) = (Vec::new(), parse_quote!({ ::core::unreachable!() }));
        } else if self.drops_answers {
            others
                .iter_mut()
                .for_each(|it| answers::mark_unanswered(library, &mut it.pat, &mut it.ty));
        }
        let patterns = others.iter().map(|it| &it.pat);
        let (types, attrs) =
            (others.iter().map(|it| elided(&it.ty)), others.iter().flat_map(|it| &it.attrs));

        let item = Ident::new("entity", Span::mixed_site());
        let binding = self.binding(&entity, &item, is_mistaken);
        let (entity_type, output) = (elided(&entity.ty), function.sig.output.clone());
        let inline = inlining::attribute(&function.block);
        let body = &function.block.stmts;
        let bound = quote!(::core::ops::Fn(#entity_type, (#(#types,)*)) #output);
        let closure = quote_spanned! {generated(function.block.span())=>
            #inline |#item, #(#attrs)* (#(#patterns,)*)| #output {
                #binding
                #(#body)*
            }
        };
        function.block = parse_quote!({ #closure });
        function.sig.inputs = parse_quote!(_: #private::ForEachEntity);
        function.sig.output =
            parse_quote!(-> impl #bound + ::core::marker::Send + ::core::marker::Sync);
        let params =
            generics.params.into_iter().filter(|it| !matches!(it, GenericParam::Lifetime(_)));
        function.sig.generics.params = params.collect();
    }
}

/// Why a system for one entity cannot take a parameter, as far as its name tells.
fn objection(ty: &Type) -> Option<String> {
    let runs_at_once = "a system for one entity runs for many at once";
    if is_each(ty) {
        return Some(ONE_ENTITY.to_owned());
    }
    if let Some(query) = as_query(ty) {
        let writes =
            query.all_columns().any(|(_, it)| matches!(it, Column::Field { mutable: true, .. }))
                || query.terms.iter().any(|term| matches!(term, Term::Entry(_)));
        let advice = "send an event to the other entity, or write `#[system(turns)]` and take `Others<query!(..)>`";
        return writes.then(|| format!("{runs_at_once}, so it writes only its own: {advice}"));
    }
    if let Type::Tuple(tuple) = bare(ty) {
        return tuple.elems.iter().find_map(objection);
    }
    let name = type_name(ty);
    let advice = match name.as_str() {
        "ResMut" => {
            "add to the resource with a `Total`, send an event, or write `#[system(turns)]`"
        }
        "Local" => "keep state in a column, and a buffer in a `Scratch`",
        "EventReader" => "read the events into a resource first, or loop over a `query!`",
        "PairsMut" | "Live" | "Here" | "Others" | "Around" => {
            "write `#[system(turns)]`, which runs for one at a time"
        }
        _ => return None,
    };
    Some(format!("{runs_at_once}, so it cannot take `{name}`: {advice}"))
}

//! `#[system]`.

mod aliasing;
mod answers;
mod body;
mod bounds;
mod each;
mod fields;
mod inlining;
mod known;
mod late_id;
mod loops;
mod name;
pub mod param;
mod turns;
mod types;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::{FnArg, ItemFn, Macro, PatType, Signature, Stmt, Type};

use crate::errors::Errors;
use crate::query::Query;
use crate::tokens::{Library, MAX_TUPLE};

pub fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let (mut library, mut name, mut is_in_turns) = (Library::default(), None, false);
    let options = syn::meta::parser(|option| {
        if option.path.is_ident("crate") {
            library = crate::attr::library(&option)?;
        } else if option.path.is_ident("name") {
            name = Some(name::parse(&option)?);
        } else if option.path.is_ident("turns") {
            is_in_turns = true;
        } else {
            return Err(
                option.error("`#[system]` takes `turns`, `name = \"..\"` and `crate = path`")
            );
        }
        Ok(())
    });
    errors.keep(options.parse2(arguments));
    let Ok(mut function) = syn::parse2::<ItemFn>(item.clone()) else {
        // If the item is a function with a syntax error, rustc says so better.
        if let Ok(other) = syn::parse2::<syn::Item>(item.clone()) {
            errors.at(other, "`#[system]` belongs on a function");
        }
        return quote!(#errors #item);
    };

    validate(&function.sig, &mut errors);
    types::refuse_foreign(&mut function.sig);
    aliasing::check_generic_records(&function.sig, &mut errors);
    bounds::add(&library, &mut function.sig, &mut errors);
    let is_well_formed = errors.is_empty();
    body::check(&function, &mut errors);
    let mut entity = each::Entity::find(&function, is_in_turns, &mut errors);
    if is_in_turns && entity.is_none() {
        let advice = "`turns` needs an `each!` parameter: the entity whose turn it is";
        errors.at(&function.sig.ident, advice);
    }
    match &entity {
        _ if !errors.is_empty() => {}
        Some(entity) => entity.delay_id(&mut function),
        None => loops::speed_up(&mut function),
    }
    types::inform_macros(&mut function.sig);
    let is_well_formed = is_well_formed && (entity.is_none() && !is_in_turns || errors.is_empty());
    let checks = is_well_formed.then(|| match (is_in_turns, &entity) {
        (true, _) => {
            aliasing::checks(&library, &turns::for_checks(&library, &function.sig), "InTurns")
        }
        (_, Some(_)) => aliasing::checks(&library, &function.sig, "InTiles"),
        (_, None) => aliasing::checks(&library, &function.sig, "Once"),
    });
    types::check_observed(&library, &mut function.sig);
    inlining::mark_loop_closures(&mut function.block);
    if let Some(entity) = entity.take_if(|_| is_in_turns) {
        turns::rewrite(&library, &entity, &mut function, !errors.is_empty());
    }
    if let Some(name) = name {
        name::pin(&library, &mut function, &name);
    }
    let extra_lints = entity.as_ref().map(|_| quote!(clippy::must_use_candidate,));
    if let Some(entity) = entity {
        entity.rewrite(&library, &mut function, !errors.is_empty());
    }
    // Inside the body, the checks share the function's `cfg`, and work in an `impl` block too.
    let checks = checks.map(|checks| Stmt::Item(syn::Item::Verbatim(checks)));
    function.block.stmts.splice(..0, checks);
    // Allow the lints that any system sets off: parameters come by value, queries spell long types,
    // and the added bounds stand apart from the user's own.
    let lints = quote!(
        #extra_lints
        clippy::needless_pass_by_value,
        clippy::too_many_arguments,
        clippy::type_complexity,
        clippy::multiple_bound_locations
    );
    let function = function.into_token_stream();
    quote!(#errors #[allow(#lints)] #function)
}

fn validate(signature: &Signature, errors: &mut Errors) {
    if let Some(keyword) = signature.asyncness {
        errors.at(keyword, "a system cannot be `async`: it borrows the world for one call");
    }
    if let Some(receiver) = signature.receiver() {
        errors.at(receiver, "a system cannot take `self`; keep its state in a resource");
    }
    if let Some(extra) = signature.inputs.iter().nth(MAX_TUPLE) {
        errors.at(
            extra,
            format!("a system has at most {MAX_TUPLE} parameters; a tuple of them counts as one"),
        );
    }
}

fn params(signature: &Signature) -> impl Iterator<Item = &PatType> {
    signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(param) => Some(param),
        FnArg::Receiver(_) => None,
    })
}

/// Looks through the invisible groups that `macro_rules!` leaves, and through parentheses.
fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

/// If the macro's body is malformed, `query!` itself says so.
fn parse_query(call: &Macro, names: &[&str]) -> Option<Query> {
    let name = &call.path.segments.last()?.ident;
    names.iter().find(|wanted| name == wanted).and_then(|_| call.parse_body().ok())
}

fn as_query(ty: &Type) -> Option<Query> {
    let Type::Macro(ty) = bare(ty) else { return None };
    parse_query(&ty.mac, &["query"])
}

/// A `query!` or an `each!`.
fn as_terms(ty: &Type) -> Option<Query> {
    let Type::Macro(ty) = bare(ty) else { return None };
    parse_query(&ty.mac, &["query", "each"])
}

fn is_each(ty: &Type) -> bool {
    matches!(bare(ty), Type::Macro(it) if it.mac.path.segments.last().is_some_and(|it| it.ident == "each"))
}

/// The last name in a type's path.
fn type_name(ty: &Type) -> String {
    let Type::Path(ty) = bare(ty) else { return String::new() };
    ty.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

fn is_generic(tokens: impl ToTokens, signature: &Signature) -> bool {
    let generics = &signature.generics;
    crate::tokens::mentions(tokens.into_token_stream(), &|ident| {
        ident == "Self"
            || ident == "impl"
            || generics.type_params().any(|param| param.ident == *ident)
            || generics.const_params().any(|param| param.ident == *ident)
    })
}

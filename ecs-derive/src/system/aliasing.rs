//! The constant that refuses aliased parameters under `cargo check`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{GenericArgument, Pat, PatType, PathArguments, PathSegment, Signature, Type};

use super::{as_terms, bare, is_generic, params};
use crate::errors::Errors;
use crate::query::Column;
use crate::tokens::{Library, cfgs, generated, refuse, replace_idents, text};

/// `manner` is a variant of the library's `Manner`.
pub fn checks(library: &Library, signature: &Signature, manner: &str) -> TokenStream {
    let all: Vec<_> = params(signature).collect();
    if let [only] = all[..]
        && matches!(bare(&only.ty), Type::Reference(_))
    {
        return TokenStream::new();
    }
    // Generic parameters are checked for each instance, by `workload!`.
    let known: Vec<_> = all.into_iter().filter(|param| !is_generic(&param.ty, signature)).collect();
    let system = signature.ident.unraw().to_string();
    let manner = format_ident!("{manner}");
    let constant = |i: usize| format_ident!("__PARAM_{i}");

    let mut checks = TokenStream::new();
    for (i, param) in known.iter().enumerate() {
        let (cfg, own, name) = (cfgs(&param.attrs), constant(i), name(param));
        let (private, ty) =
            (library.private_at(param.ty.span()), with_static_lifetimes(&param.ty, signature));
        let earlier = known[..i].iter().enumerate().map(|(i, earlier)| {
            let (cfg, earlier) = (cfgs(&earlier.attrs), constant(i));
            quote!(#(#cfg)* #earlier)
        });
        let cfg = quote!(#(#cfg)*);
        let found =
            quote!(#private::aliasing(#system, #private::Manner::#manner, &[#(#earlier),*], #own));
        let refusal = refuse(&found, param.pat.span());
        checks.extend(quote_spanned! {generated(param.ty.span())=>
            #cfg const #own: #private::Named = (#name, <#ty as #private::Param>::ACCESSES);
            #cfg #refusal
        });
    }
    let resources = resource_checks(library, signature);
    quote!(const _: () = { #checks }; #resources)
}

/// The parameters, with each tuple taken apart.
fn leaves(param: &PatType) -> Vec<PatType> {
    let Type::Tuple(tuple) = bare(&param.ty) else { return vec![param.clone()] };
    let part = |(nth, ty): (usize, &Type)| {
        let pat = match &*param.pat {
            Pat::Tuple(pats) if pats.elems.len() == tuple.elems.len() => &pats.elems[nth],
            whole => whole,
        };
        leaves(&PatType { pat: pat.clone().into(), ty: ty.clone().into(), ..param.clone() })
    };
    tuple.elems.iter().enumerate().flat_map(part).collect()
}

/// Checks the resources among the parameters of a system, or the fields of a derived parameter.
pub fn resource_checks(library: &Library, signature: &Signature) -> TokenStream {
    let leaves = params(signature).flat_map(leaves);
    let known: Vec<_> = leaves.filter(|it| !is_generic(&it.ty, signature)).collect();
    let pairs = known
        .iter()
        .enumerate()
        .flat_map(|(i, second)| known[..i].iter().map(move |first| (first, second)));
    let checks =
        pairs.filter_map(|(first, second)| resource_check(library, signature, first, second));
    quote!(const _: () = { #(#checks)* };)
}

/// `Particle<f32>` has no key for the constant to compare, but the same tokens are the same type.
pub fn check_generic_records(signature: &Signature, errors: &mut Errors) {
    let mut seen: Vec<(String, bool, String)> = Vec::new();
    for param in params(signature).filter(|param| cfgs(&param.attrs).next().is_none()) {
        let Some(query) = as_terms(&param.ty) else { continue };
        let earlier = seen.len();
        for (owner, columns) in query.column_lists() {
            let owner = owner.map_or(String::new(), |owner| format!("({})", text(owner)));
            for record in query.archetypes.iter().map(|archetype| text(archetype) + &owner) {
                for column in columns.iter().filter(|_| record.contains('<')) {
                    let &Column::Field { mutable, name: ref field, .. } = column else { continue };
                    let column = format!("{record}.{}", field.unraw());
                    let clashes =
                        |other: &&(String, bool, _)| other.0 == column && (other.1 || mutable);
                    if let Some((_, _, other)) = seen[..earlier].iter().find(clashes) {
                        let advice =
                            "keep it in one query, and reach other rows with `get` or `get_mut`";
                        errors.at(field, format!("`{other}` borrows `{column}` too, and one of the two writes it: {advice}"));
                    }
                    seen.push((column, mutable, name(param)));
                }
            }
        }
    }
}

/// Resources are of any type, so they have no key to compare; the type checker compares them
/// instead.
fn resource_check(
    library: &Library,
    signature: &Signature,
    first: &PatType,
    second: &PatType,
) -> Option<TokenStream> {
    let ((a, a_writes), (b, b_writes)) = (resource(&first.ty)?, resource(&second.ty)?);
    if !a_writes && !b_writes {
        return None;
    }
    let (private, system) = (library.private(), signature.ident.unraw().to_string());
    let (names, resource) = ([name(first), name(second)], text(b));
    let (a, b) = (with_static_lifetimes(a, signature), with_static_lifetimes(b, signature));
    let message = quote!(#private::resource_aliasing(#system, #resource, #(#names),*));
    let refusal = refuse(&quote!(::core::option::Option::Some(#message)), second.pat.span());
    let cfg = cfgs(&first.attrs).chain(cfgs(&second.attrs));
    Some(quote! {
        #(#cfg)* {
            use #private::Differ as _;
            if <#private::Same<#a, #b>>::TYPE { #refusal }
        }
    })
}

/// The `R` of a parameter such as `Res<R>`, and whether the parameter writes it.
fn resource(ty: &Type) -> Option<(&Type, bool)> {
    let Type::Path(ty) = bare(ty) else { return None };
    let is_known =
        |last: &&PathSegment| ["Res", "ResMut", "Live", "Here"].iter().any(|it| last.ident == it);
    let last = ty.path.segments.last().filter(is_known)?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    let GenericArgument::Type(resource) = arguments.args.last()? else { return None };
    Some((resource, last.ident != "Res"))
}

fn name(param: &PatType) -> String {
    match &*param.pat {
        Pat::Ident(pat) => pat.ident.unraw().to_string(),
        other => text(other),
    }
}

/// A constant cannot name the function's lifetimes.
fn with_static_lifetimes(ty: &Type, signature: &Signature) -> TokenStream {
    replace_idents(ty.to_token_stream(), &|ident, is_lifetime| {
        let is_ours = signature.generics.lifetimes().any(|param| param.lifetime.ident == *ident);
        (is_lifetime && is_ours).then(|| quote_spanned!(ident.span()=> static))
    })
}

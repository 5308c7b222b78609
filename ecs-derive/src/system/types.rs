//! Mistakes in a parameter's type. Each error becomes part of that type, which keeps rustc from
//! adding its own wherever the system is used.

use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    FnArg, GenericArgument, Macro, PathArguments, PathSegment, Signature, Type, TypeMacro,
    TypeReference,
};

use super::known::Known;
use super::{as_terms, bare, is_each, is_generic};
use crate::tokens::{Library, text};

/// Refuses parameter types that are written as other ECS libraries have them.
pub fn refuse_foreign(signature: &mut Signature) {
    let is_alone = signature.inputs.len() == 1;
    for ty in types(signature) {
        if let Some(message) = objection(bare(ty), is_alone) {
            *ty = Type::Verbatim(syn::Error::new_spanned(&ty, message).into_compile_error());
        }
    }
}

/// Checks that a lone `&T` is a world, since a newcomer may mean a resource by it.
pub fn check_observed(library: &Library, signature: &mut Signature) {
    let generics = signature.clone();
    if generics.inputs.len() == 1
        && let Some(ty) = types(signature).next()
        && let Type::Reference(TypeReference { mutability: None, elem, .. }) = bare(ty)
        && !is_generic(elem, &generics)
    {
        let (private, message) = (library.private(), refusal(&shared_advice(&text(elem))));
        let panic = quote_spanned!(elem.span()=> ::core::panic!("{}", #message));
        let check = quote! {
            #[allow(unused_imports)]
            use #private::Differ as _;
            if <#private::AnyWorld<#elem>>::TYPE { 0 } else { #panic }
        };
        *ty = Type::Verbatim(quote!(#private::Checked<{ #check }, #ty>));
    }
}

fn shared_advice(ty: &str) -> String {
    format!(
        "a resource is `Res<{ty}>`, columns are a `query!`, and the world must be the only parameter"
    )
}

fn refusal(advice: &str) -> String {
    format!("a system cannot take this reference: {advice}")
}

fn objection(ty: &Type, is_alone: bool) -> Option<String> {
    let Type::Reference(reference) = ty else {
        let advice = "a query names an archetype and its columns: \
                      write `query!(Wolf { mut pos, vel }, without Asleep)`";
        return is_query_of_references(ty).then(|| advice.to_owned());
    };
    let ty = text(&reference.elem);
    let advice = match reference.mutability {
        Some(_) if is_alone => return None,
        _ if Known::of_param(&reference.elem).is_some() => {
            "leave out the `&`, and to write through the parameter put `mut` before its name"
                .to_owned()
        }
        None if is_alone => return None,
        Some(_) => {
            format!("a resource is `ResMut<{ty}>`, and the world must be the only parameter")
        }
        None => shared_advice(&ty),
    };
    Some(refusal(&advice))
}

/// `Query<&T>` or `Query<(Entity, &mut T), ..>`.
fn is_query_of_references(ty: &Type) -> bool {
    let Type::Path(ty) = ty else { return false };
    let Some(last) = ty.path.segments.last().filter(|it| it.ident == "Query") else { return false };
    let PathArguments::AngleBracketed(list) = &last.arguments else { return false };
    let is_reference = |ty: &Type| matches!(ty, Type::Reference(_));
    match list.args.first() {
        Some(GenericArgument::Type(Type::Tuple(items))) => items.elems.iter().any(is_reference),
        Some(GenericArgument::Type(item)) => is_reference(item),
        _ => false,
    }
}

/// Tells the macros in the parameters what only the signature shows, so that they can check it in a
/// constant: that a `query!` names no type parameter, that an `each!` is in a system, and that a `field!` needs an index.
pub fn inform_macros(signature: &mut Signature) {
    let generics = signature.clone();
    for ty in types(signature) {
        let (is_concrete, has_terms) = (!is_generic(&ty, &generics), as_terms(ty).is_some());
        let is_each = is_each(ty);
        match bare_mut(ty) {
            Type::Macro(TypeMacro { mac: Macro { tokens, .. }, .. }) => {
                let concrete = (is_concrete && has_terms).then(|| quote!(@concrete));
                let system = is_each.then(|| quote!(@system));
                *tokens = quote!(#system #concrete #tokens);
            }
            Type::Path(ty) if is_concrete => {
                ty.path.segments.last_mut().into_iter().for_each(inform_argument)
            }
            _ => {}
        }
    }
}

pub fn bare_mut(ty: &mut Type) -> &mut Type {
    match ty {
        Type::Group(group) => bare_mut(&mut group.elem),
        Type::Paren(paren) => bare_mut(&mut paren.elem),
        _ => ty,
    }
}

fn inform_argument(param: &mut PathSegment) {
    if let PathArguments::AngleBracketed(list) = &mut param.arguments
        && let Some(GenericArgument::Type(Type::Macro(TypeMacro { mac, .. }))) =
            list.args.last_mut()
    {
        let tokens = &mac.tokens;
        if param.ident == "Index" && mac.path.is_ident("field") {
            mac.tokens = quote!(@indexed #tokens);
        } else if param.ident == "Others" && mac.path.is_ident("query") {
            mac.tokens = quote!(@concrete #tokens);
        }
    }
}

fn types(signature: &mut Signature) -> impl Iterator<Item = &mut Type> {
    signature.inputs.iter_mut().filter_map(|input| match input {
        FnArg::Typed(param) => Some(&mut *param.ty),
        FnArg::Receiver(_) => None,
    })
}

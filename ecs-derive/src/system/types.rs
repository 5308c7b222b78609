//! Mistakes in a parameter's type. Each error becomes part of that type, which keeps rustc from
//! adding its own wherever the system is used.

use quote::quote;
use syn::{FnArg, GenericArgument, Macro, PathArguments, Signature, Type, TypeMacro};

use super::{as_query, bare, is_generic};
use crate::tokens::text;

/// Refuses what other libraries would take.
pub fn refuse_foreign(signature: &mut Signature) {
    let is_alone = signature.inputs.len() == 1;
    for ty in types(signature) {
        if let Some(message) = objection(bare(ty), is_alone) {
            *ty = Type::Verbatim(syn::Error::new_spanned(&ty, message).into_compile_error());
        }
    }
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
        Some(_) => {
            format!("for a resource write `ResMut<{ty}>`; the world must be the only parameter")
        }
        None => format!("for a resource write `Res<{ty}>`, and for columns a `query!`"),
    };
    Some(format!("a system cannot take this reference: {advice}"))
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

/// Tells each `query!` that names no type parameter so, which lets it check its subscriptions in a constant.
pub fn mark_concrete_queries(signature: &mut Signature) {
    let generics = signature.clone();
    for ty in types(signature).filter(|ty| as_query(ty).is_some() && !is_generic(ty, &generics)) {
        if let Type::Macro(TypeMacro { mac: Macro { tokens, .. }, .. }) = ty {
            *tokens = quote!(@concrete #tokens);
        }
    }
}

fn types(signature: &mut Signature) -> impl Iterator<Item = &mut Type> {
    signature.inputs.iter_mut().filter_map(|input| match input {
        FnArg::Typed(param) => Some(&mut *param.ty),
        FnArg::Receiver(_) => None,
    })
}

//! `#[system(name = "..")]`. A function's type cannot be given an impl, so its return type carries the name.

use proc_macro2::Literal;
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::{ItemFn, LitStr, ReturnType, parse_quote};

use crate::tokens::{Library, tuple_tree};

pub fn parse(option: &ParseNestedMeta) -> syn::Result<String> {
    let name: LitStr = option.value()?.parse()?;
    if name.value().is_empty() || name.value().contains(char::is_control) {
        return Err(syn::Error::new(
            name.span(),
            "a name cannot be empty, or have control characters",
        ));
    }
    Ok(name.value())
}

pub fn pin(library: &Library, function: &mut ItemFn, name: &str) {
    let private = library.private();
    let letters = tuple_tree(name.as_bytes().chunks(16).map(|bytes| {
        let number = bytes.iter().rfold(0, |number, &byte| number << 8 | u128::from(byte));
        let number = Literal::u128_unsuffixed(number);
        quote!(#private::Letters<#number>)
    }));
    let output = match &function.sig.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, ty) => quote!(#ty),
    };
    let body = &function.block;
    function.block =
        parse_quote!({ #private::WithName::call(#[inline(always)] || -> #output #body) });
    function.sig.output = parse_quote!(-> #private::WithName<#letters, #output>);
}

//! `relation!`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, FieldsNamed, Ident, Path, Token, Visibility, parenthesized, token};

use crate::attr::StructOptions;
use crate::errors::Errors;
use crate::tokens::{Library, abilities, allowances, cfgs, generated, text};

const SHAPE: &str =
    "expected the two ends, as in `struct Knows(Person -> Person)` or `(Person <-> Person)`";

struct Relation {
    attrs: Vec<Attribute>,
    vis: Visibility,
    ident: Ident,
    ends: [Path; 2],
    is_symmetric: bool,
    fields: Option<FieldsNamed>,
}

impl Parse for Relation {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (attrs, vis) = (input.call(Attribute::parse_outer)?, input.parse()?);
        input.parse::<Token![struct]>()?;
        let ident = input.parse()?;
        if !input.peek(token::Paren) {
            return Err(input.error(SHAPE));
        }
        let ends;
        parenthesized!(ends in input);
        // A path would take the `<` of `<->` for the start of its arguments.
        let mut from = TokenStream::new();
        while !(ends.peek(Token![->]) || ends.peek(Token![<-])) {
            from.extend([ends
                .parse::<TokenTree>()
                .map_err(|error| syn::Error::new(error.span(), SHAPE))?]);
        }
        let is_symmetric = ends.parse::<Option<Token![<]>>()?.is_some();
        ends.parse::<Token![->]>().map_err(|error| syn::Error::new(error.span(), SHAPE))?;
        let ends = [syn::parse2(from)?, ends.parse()?];
        let fields = match input.parse::<Option<Token![;]>>()? {
            Some(_) => None,
            None => Some(input.parse()?),
        };
        Ok(Self { attrs, vis, ident, ends, is_symmetric, fields })
    }
}

pub fn expand(input: TokenStream) -> TokenStream {
    let parse = |input: ParseStream| {
        let (library, mut all) = (input.parse()?, TokenStream::new());
        while !input.is_empty() {
            all.extend(relation(&library, input.parse()?));
        }
        Ok(all)
    };
    parse.parse2(input).unwrap_or_else(syn::Error::into_compile_error)
}

fn relation(library: &Library, relation: Relation) -> TokenStream {
    let Relation { mut attrs, vis, ident, ends: [from, to], is_symmetric, mut fields } = relation;
    let mut errors = Errors::default();
    let StructOptions { name, aliases, replication, .. } =
        StructOptions::parse(&attrs, &mut errors);
    if replication.as_ref().is_some_and(|it| it.always || it.owner || it.priority.is_some()) {
        errors.at(
            &ident,
            "a pair goes to each client that sees both its ends, so a relation's `replicate` takes nothing",
        );
    }
    let wire = if replication.is_some() { quote!(Exact) } else { quote!(Withheld) };
    attrs.retain(|attr| !attr.path().is_ident("ecs"));
    for field in fields.iter_mut().flat_map(|fields| &mut fields.named) {
        for attr in field.attrs.extract_if(.., |attr| attr.path().is_ident("ecs")) {
            errors.at(
                attr,
                "a relation's payload is stored whole, so its fields take no `#[ecs(..)]`",
            );
        }
    }
    if is_symmetric && text(&from) != text(&to) {
        errors.at(
            &to,
            "both ends of a symmetric relation are one archetype or family; otherwise write `->`",
        );
    }

    let (path, private, own_name) = (&library.0, library.private(), ident.unraw().to_string());
    let name = name.map_or(own_name.clone(), |name| name.value());
    let body = fields.map_or(quote!(;), |fields| quote!(#fields));
    let (cfgs, allowances, abilities) =
        (cfgs(&attrs), allowances(&attrs), abilities(library, quote!(Self)));
    let ends = quote_spanned!(generated(from.span())=> (#from, #to): #private::Identity<Same = (__From, __To)>);
    quote! {
        #errors
        #(#attrs)* #vis struct #ident #body

        #(#cfgs)* #allowances
        impl<__From: #path::bounds::ArchetypeOrFamily, __To: #path::bounds::ArchetypeOrFamily>
            #path::relation::Relation for #ident
        where #ends
        {
            type From = __From;
            type To = __To;
            type Wire = #private::replication::#wire;

            const IS_SYMMETRIC: ::core::primitive::bool = #is_symmetric;
            const LABEL: #private::TypeLabel = #private::TypeLabel(&#private::TypeFacts::declared::<Self>(
                #own_name,
                ::core::option::Option::Some(::core::concat!(::core::module_path!(), "::", #own_name)),
            ));
            const NAMES: &'static [&'static ::core::primitive::str] = &[#name #(, #aliases)*];
            const ABILITIES: #private::Abilities = #abilities;
        }
    }
}

//! Small pieces of syntax that several macros share.

use std::collections::BTreeMap;

use proc_macro2::{Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Meta, bracketed};

/// The most items in a query, and parameters in a system: the library's largest tuple.
pub const MAX_TUPLE: usize = 16;

/// The path of the library.
#[derive(Clone)]
pub struct Library(pub TokenStream);

impl Default for Library {
    fn default() -> Self {
        Self(quote!(::ecs))
    }
}

/// `[$crate]`, which the `macro_rules!` wrappers put first.
impl Parse for Library {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let path;
        bracketed!(path in input);
        path.parse().map(Self)
    }
}

impl Library {
    /// The path, placed so that an error about what follows it points at `span`.
    pub fn at(&self, span: Span) -> TokenStream {
        relocated(&self.0, span)
    }

    pub fn private_at(&self, span: Span) -> TokenStream {
        let library = self.at(span);
        quote_spanned!(generated(span)=> #library::__private)
    }

    pub fn private(&self) -> TokenStream {
        self.private_at(Span::call_site())
    }
}

/// The same tokens, shown at `span` in an error.
pub fn relocated(tokens: impl ToTokens, span: Span) -> TokenStream {
    let relocate = |mut token: TokenTree| {
        token.set_span(token.span().located_at(span));
        token
    };
    tokens.into_token_stream().into_iter().map(relocate).collect()
}

/// A span that errors show at the user's token, but that lints know to be generated.
pub fn generated(at: Span) -> Span {
    Span::call_site().located_at(at)
}

/// The same FNV-1a as the library's `field_key`.
pub fn field_key(name: &Ident) -> Literal {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    Literal::u64_unsuffixed(name.unraw().to_string().bytes().fold(0xcbf2_9ce4_8422_2325, step))
}

/// What a tuple struct's field is called wherever it needs a name.
pub fn positional(position: usize, span: Span) -> Ident {
    Ident::new(&format!("_{position}"), span)
}

/// Pairs up `leaves` into a balanced tree, which stays far below rustc's recursion limit.
pub fn tree(
    leaves: &[TokenStream],
    pair: &impl Fn(TokenStream, TokenStream) -> TokenStream,
) -> TokenStream {
    match leaves {
        [] => quote!(()),
        [leaf] => leaf.clone(),
        _ => {
            let (left, right) = leaves.split_at(leaves.len() / 2);
            pair(tree(left, pair), tree(right, pair))
        }
    }
}

pub fn tuple_tree(leaves: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    tree(&leaves.into_iter().collect::<Vec<_>>(), &|left, right| quote!((#left, #right)))
}

/// Tokens as a user would write them, for messages and for comparing.
pub fn text(tokens: impl ToTokens) -> String {
    let tight = [" ::", ":: ", " <", "< ", " >", " ,", " ;", "& "];
    tight
        .iter()
        .fold(tokens.to_token_stream().to_string(), |text, gap| text.replace(gap, gap.trim()))
}

pub fn mentions(tokens: TokenStream, is_it: &impl Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => is_it(&ident),
        TokenTree::Group(group) => mentions(group.stream(), is_it),
        _ => false,
    })
}

/// Replaces each identifier for which `replace` has something. `replace` is told if a `'` comes
/// before.
pub fn replace_idents(
    tokens: TokenStream,
    replace: &impl Fn(&Ident, bool) -> Option<TokenStream>,
) -> TokenStream {
    let mut replaced = TokenStream::new();
    let mut is_lifetime = false;
    for token in tokens {
        match &token {
            TokenTree::Ident(ident) => {
                replaced.extend(replace(ident, is_lifetime).unwrap_or_else(|| quote!(#ident)));
            }
            TokenTree::Group(group) => {
                let mut new =
                    Group::new(group.delimiter(), replace_idents(group.stream(), replace));
                new.set_span(group.span());
                new.to_tokens(&mut replaced);
            }
            other => other.to_tokens(&mut replaced),
        }
        is_lifetime = matches!(token, TokenTree::Punct(punct) if punct.as_char() == '\'');
    }
    replaced
}

pub fn cfgs(attrs: &[Attribute]) -> impl Iterator<Item = &Attribute> + Clone {
    attrs.iter().filter(|attr| attr.path().is_ident("cfg"))
}

/// A statement that panics at `span` if `found` is `Some(message)`.
pub fn refuse(found: &TokenStream, span: Span) -> TokenStream {
    let panic = quote_spanned!(span=> ::core::panic!("{}", __message.as_str()));
    quote_spanned! {span=>
        if let ::core::option::Option::Some(__message) = #found { #panic }
    }
}

/// Generated code repeats the user's names and types, so it needs the same `allow` attributes. Nor
/// should a deprecated item warn at its own declaration.
pub fn allowances<'a>(attrs: impl IntoIterator<Item = &'a Attribute>) -> TokenStream {
    let allowed = attrs.into_iter().filter_map(|attr| match &attr.meta {
        Meta::List(list) if list.path.is_ident("allow") || list.path.is_ident("expect") => {
            Some(list.tokens.clone())
        }
        meta => meta.path().is_ident("deprecated").then(|| quote!(deprecated)),
    });
    let allowed: BTreeMap<_, _> = allowed.map(|lints| (lints.to_string(), lints)).collect();
    let allowed = allowed.values();
    quote!(#(#[allow(#allowed)])*)
}

/// A constant with what reflection can do with the type.
pub fn abilities(library: &Library, ty: impl ToTokens) -> TokenStream {
    let private = library.private();
    quote!({
        #[allow(unused_imports)]
        use #private::NoAbilities as _;
        #private::Abilities {
            debug: <#private::AbilityProbe<#ty>>::DEBUG,
            serde: <#private::AbilityProbe<#ty>>::SERDE,
            is_inert: <#private::AbilityProbe<#ty>>::IS_INERT,
            is_standard: <#private::AbilityProbe<#ty>>::IS_STANDARD,
        }
    })
}

/// How often a name is written.
pub fn occurrences(tokens: TokenStream, name: &Ident) -> usize {
    let count = |token| match token {
        TokenTree::Group(group) => occurrences(group.stream(), name),
        TokenTree::Ident(ident) => usize::from(ident == *name),
        _ => 0,
    };
    tokens.into_iter().map(count).sum()
}

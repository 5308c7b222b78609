//! `workload!`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, Expr, GenericArgument, Ident, PathArguments, Token};

use crate::tokens::{Library, generated, mentions, refuse, text};

struct Step {
    attrs: Vec<Attribute>,
    expr: Expr,
}

impl Parse for Step {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        Ok(Self { attrs: input.call(Attribute::parse_outer)?, expr: input.parse()? })
    }
}

pub fn expand(input: TokenStream) -> TokenStream {
    let parse = |input: ParseStream| {
        let library: Library = input.parse()?;
        let steps = input.parse_terminated(Step::parse, Token![,])?;
        let (private, list) = (library.private(), Ident::new("steps", Span::mixed_site()));
        let steps = steps.iter().map(|Step { attrs, expr }| {
            let listing = listing(&library, expr);
            let add = match instance(expr).map(|instance| check(&library, instance)) {
                Some(check) => quote!(#private::Steps::checked::<{ #check 0 }>(&mut #list)),
                None => quote!(#list),
            };
            // The parentheses that mark a generic instance would be linted as unused.
            let expr = if let Expr::Paren(inner) = expr { &inner.expr } else { expr };
            // With the step's own span, an error has no second label for this call.
            let method = Ident::new("add", expr.span());
            let add = quote_spanned!(generated(expr.span())=> #add.#method(#expr););
            quote!(#(#attrs)* { #add #list.spelled(&#listing); })
        });
        Ok(quote!({
            let mut #list = #private::Steps::new();
            #(#steps)*
            #list.finish()
        }))
    };
    parse.parse2(input).unwrap_or_else(syn::Error::into_compile_error)
}

/// The names in a step, which stay the same whichever compiler builds it.
fn listing(library: &Library, mut step: &Expr) -> TokenStream {
    let (mut conditions, mut config) = (Vec::new(), String::new());
    let (mut is_open, mut is_constant) = (false, false);
    loop {
        step = match step {
            Expr::MethodCall(call) => {
                let condition = call.args.first().filter(|_| call.method == "run_if");
                conditions.extend(condition.map(|it| spelling(library, it, true)));
                if call.method == "with" {
                    config = text(&call.args).split_whitespace().collect();
                    is_constant = call.args.iter().all(has_one_value);
                }
                &call.receiver
            }
            Expr::Group(group) => &group.expr,
            Expr::Paren(inner) => {
                is_open = true;
                &inner.expr
            }
            _ => break,
        };
    }
    let (private, step) = (library.private(), spelling(library, step, is_open));
    quote!(#private::Listing {
        step: #step,
        conditions: &[#(#conditions),*],
        config: #config,
        is_constant: #is_constant,
        module: ::core::module_path!(),
    })
}

/// Whether the text alone gives the value: it has only literals, and names that are spelled as
/// constants, variants and types are.
fn has_one_value(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) => true,
        Expr::Path(it) => it
            .path
            .segments
            .last()
            .is_some_and(|last| last.ident.to_string().starts_with(char::is_uppercase)),
        Expr::Group(it) => has_one_value(&it.expr),
        Expr::Unary(it) => has_one_value(&it.expr),
        Expr::Tuple(it) => it.elems.iter().all(has_one_value),
        Expr::Array(it) => it.elems.iter().all(has_one_value),
        Expr::Call(it) => has_one_value(&it.func) && it.args.iter().all(has_one_value),
        Expr::Struct(it) => it.rest.is_none() && it.fields.iter().all(|it| has_one_value(&it.expr)),
        _ => false,
    }
}

fn spelling(library: &Library, function: &Expr, is_open: bool) -> TokenStream {
    let segments: Vec<_> = match function {
        Expr::Group(group) => return spelling(library, &group.expr, is_open),
        Expr::Paren(inner) => return spelling(library, &inner.expr, true),
        Expr::Call(call) => return spelling(library, &call.func, true),
        Expr::Path(path) => path.path.segments.iter().collect(),
        _ => Vec::new(),
    };
    let idents: Vec<_> = segments.iter().map(|it| it.ident.unraw().to_string()).collect();
    // The type in `Sheep::graze` is part of the name, and the module in `herd::graze` is not.
    let first = idents.iter().rposition(|it| it.starts_with(char::is_uppercase));
    let first = first.unwrap_or(idents.len().saturating_sub(1));
    let (name, path) = (idents[first..].join("::"), idents.join("::"));
    let arguments = segments.iter().flat_map(|segment| match &segment.arguments {
        PathArguments::AngleBracketed(list) => Vec::from_iter(&list.args),
        _ => Vec::new(),
    });
    let arguments = arguments.filter(|it| !matches!(it, GenericArgument::Lifetime(_))).map(text);
    let private = library.private();
    quote!(#private::Spelling { name: #name, path: #path, arguments: &[#(#arguments),*], is_open: #is_open })
}

/// The `forage::<Wolf, Sheep>` in `forage::<Wolf, Sheep>.with(config)`.
fn instance(step: &Expr) -> Option<&Expr> {
    match step {
        Expr::MethodCall(call)
            if ["with", "every", "run_if", "named"].iter().any(|it| call.method == it) =>
        {
            instance(&call.receiver)
        }
        Expr::Group(group) => instance(&group.expr),
        Expr::Path(path) => {
            let has_arguments = !path.path.segments.last()?.arguments.is_none();
            let is_open =
                mentions(step.to_token_stream(), &|ident| ident == "_" || ident == "Self");
            (has_arguments && !is_open).then_some(step)
        }
        _ => None,
    }
}

/// It goes in a generic argument, because `cargo check` does not evaluate an inline `const` block.
fn check(library: &Library, instance: &Expr) -> TokenStream {
    let (private, name) = (library.private_at(instance.span()), text(instance));
    let found =
        quote_spanned!(generated(instance.span())=> #private::step_aliasing(#name, &#instance));
    refuse(&found, instance.span())
}

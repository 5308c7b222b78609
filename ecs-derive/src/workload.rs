//! `workload!`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Ident, Token};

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
            let add = match instance(expr).map(|instance| check(&library, instance)) {
                Some(check) => quote!(#private::Steps::checked::<{ #check 0 }>(&mut #list)),
                None => quote!(#list),
            };
            // The parentheses that mark a generic instance would be linted as unused.
            let expr = if let Expr::Paren(inner) = expr { &inner.expr } else { expr };
            // With the step's own span, an error has no second label for this call.
            let method = Ident::new("add", expr.span());
            let add = quote_spanned!(generated(expr.span())=> #add.#method(#expr););
            quote!(#(#attrs)* { #add })
        });
        Ok(quote!({
            let mut #list = #private::Steps::new();
            #(#steps)*
            #list.finish()
        }))
    };
    parse.parse2(input).unwrap_or_else(syn::Error::into_compile_error)
}

/// The `forage::<Wolf, Sheep>` in `forage::<Wolf, Sheep>.with(config)`.
fn instance(step: &Expr) -> Option<&Expr> {
    match step {
        Expr::MethodCall(call)
            if ["with", "every", "run_if"].iter().any(|it| call.method == it) =>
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

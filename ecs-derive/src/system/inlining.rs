//! Making the closure of a loop a part of it.
//!
//! A loop calls its closure in several places, once for each way in which rows can lie and each
//! vector width. Left to itself LLVM then inlines only the very smallest, and a call for each row
//! costs more than most loops' work.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprMethodCall, parse_quote};

const LOOPS: &[&str] = &["for_each", "par_for_each", "par_fold", "par_collect", "par_neighbours"];
/// A longer body that has a loop of its own cannot be vectorised and outweighs its call, so its copies would
/// only slow the build.
const MAX_TOKENS_WITH_A_LOOP: usize = 150;

/// The attribute for a closure with this body, if it gains by one.
pub fn attribute(body: impl ToTokens) -> Option<TokenStream> {
    let body = body.to_token_stream();
    let is_loop = |word: &syn::Ident| word == "for" || word == "while" || word == "loop";
    (count(body.clone()) <= MAX_TOKENS_WITH_A_LOOP || !crate::tokens::mentions(body, &is_loop))
        .then(|| quote!(#[cfg_attr(not(debug_assertions), inline(always))]))
}

pub fn mark_loop_closures(body: &mut Block) {
    Marker { is_in_neighbour_loop: false }.visit_block_mut(body);
}

struct Marker {
    /// There, `map` is a loop too.
    is_in_neighbour_loop: bool,
}

impl VisitMut for Marker {
    fn visit_expr_method_call_mut(&mut self, call: &mut ExprMethodCall) {
        let was_inside = self.is_in_neighbour_loop;
        if LOOPS.iter().any(|name| call.method == name) || was_inside && call.method == "map" {
            for argument in &mut call.args {
                if let Expr::Closure(closure) = argument
                    && closure.attrs.is_empty()
                    && let Some(inline) = attribute(&closure.body)
                {
                    closure.attrs.push(parse_quote!(#inline));
                }
            }
        }
        self.is_in_neighbour_loop |= call.method == "par_neighbours";
        visit_mut::visit_expr_method_call_mut(self, call);
        self.is_in_neighbour_loop = was_inside;
    }
}

fn count(tokens: TokenStream) -> usize {
    let size =
        |tree| if let TokenTree::Group(group) = tree { 1 + count(group.stream()) } else { 1 };
    tokens.into_iter().map(size).sum()
}

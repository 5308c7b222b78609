//! Looking an entity's id up where the body uses it, which is often in a branch that few entities take.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::quote_spanned;

use crate::tokens::generated;

/// The body with a look-up after each `entity.id`. `None` if the entity is used as a whole, or its name is
/// bound again, or its id is borrowed or given to a macro, which may read the tokens.
pub fn looked_up(body: TokenStream, entity: &Ident) -> Option<TokenStream> {
    let tokens = Vec::from_iter(body);
    let is = |at: Option<usize>, sign: char| matches!(at.and_then(|at| tokens.get(at)), Some(TokenTree::Punct(it)) if it.as_char() == sign);
    let is_entity = |at: usize| {
        let is_field = is(at.checked_sub(1), '.') && !is(at.checked_sub(2), '.');
        matches!(&tokens[at], TokenTree::Ident(name) if name == entity) && !is_field
    };
    let mut out = TokenStream::new();
    for (at, token) in tokens.iter().enumerate() {
        let has_field =
            is(Some(at + 1), '.') && matches!(tokens.get(at + 2), Some(TokenTree::Ident(_)));
        if is_entity(at) && !has_field {
            return None;
        }
        match token {
            TokenTree::Group(group) => {
                let inner = looked_up(group.stream(), entity)?;
                let is_rules = at >= 3 && tokens[at - 3].to_string() == "macro_rules";
                let is_macro = is_rules || is(at.checked_sub(1), '!');
                if is_macro && inner.to_string() != group.stream().to_string() {
                    return None;
                }
                let mut copy = Group::new(group.delimiter(), inner);
                copy.set_span(group.span());
                out.extend([TokenTree::Group(copy)]);
            }
            TokenTree::Ident(id) if id == "id" && at >= 2 && is_entity(at - 2) => {
                if is(at.checked_sub(3), '&') && !is(at.checked_sub(4), '&') {
                    return None;
                }
                out.extend(quote_spanned!(generated(id.span())=> #id.look_up()));
            }
            other => out.extend([other.clone()]),
        }
    }
    Some(out)
}

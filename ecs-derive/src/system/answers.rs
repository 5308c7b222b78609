//! Whether a system for one entity can tell what it has spawned and despawned for earlier entities. If not,
//! its entities can run in any order. A doubt only costs the threads.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Ident, Local, Pat, Stmt, Type, parse_quote};

use super::{as_query, bare, is_each, type_name};
use crate::tokens::{Library, occurrences, text};

/// Parameters that show no newborn and no death. The planner sees to a resource that is a roster.
const BLIND: &[&str] = &[
    "Res",
    "ResChanged",
    "Config",
    "Near",
    "Index",
    "Children",
    "Dice",
    "Total",
    "Scratch",
    "EventWriter",
];

fn is_structural(ty: &Type) -> bool {
    matches!(&*type_name(ty), "Spawner" | "Despawner")
}

/// Whether the body learns nothing of spawns and despawns through this parameter.
pub fn are_unseen(pat: &Pat, ty: &Type, body: &Block) -> bool {
    let is_only_used = |is_harmless| {
        let Pat::Ident(binding) = pat else { return matches!(pat, Pat::Wild(_)) };
        let mut calls = Calls { name: &binding.ident, is_harmless, count: 0 };
        calls.visit_block(body);
        calls.count == occurrences(body.to_token_stream(), &binding.ident)
    };
    match (pat, bare(ty)) {
        (Pat::Tuple(pats), Type::Tuple(types)) if pats.elems.len() == types.elems.len() => {
            pats.elems.iter().zip(&types.elems).all(|(pat, ty)| are_unseen(pat, ty, body))
        }
        _ if is_structural(ty) => is_only_used(|method, is_dropped| {
            is_dropped && matches!(method, "spawn" | "spawn_with" | "despawn")
        }),
        // Only these loops skip the dead.
        _ if as_query(ty).is_some() => {
            is_only_used(|method, _| !matches!(method, "shuffled" | "turns"))
        }
        _ => is_each(ty) || BLIND.contains(&&*type_name(ty)),
    }
}

/// Wraps the spawners and despawners in a parameter, and unwraps them in its pattern.
pub fn mark_unanswered(library: &Library, pat: &mut Pat, ty: &mut Type) {
    let private = library.private();
    if is_structural(ty) {
        (*pat, *ty) =
            (parse_quote!(#private::Unanswered(#pat)), parse_quote!(#private::Unanswered<#ty>));
    } else if let (Pat::Tuple(pats), Type::Tuple(types)) = (pat, ty) {
        let parts = pats.elems.iter_mut().zip(&mut types.elems);
        parts.for_each(|(pat, ty)| mark_unanswered(library, pat, ty));
    }
}

/// Counts the harmless calls on a variable.
struct Calls<'a> {
    name: &'a Ident,
    /// Given the method, and whether its result is dropped.
    is_harmless: fn(&str, bool) -> bool,
    count: usize,
}

impl Calls<'_> {
    fn note(&mut self, receiver: &Expr, method: &str, is_dropped: bool) {
        self.count +=
            usize::from(*self.name == text(receiver) && (self.is_harmless)(method, is_dropped));
    }

    fn visit_value(&mut self, expr: &Expr, is_dropped: bool) {
        match expr {
            Expr::Assign(it) if matches!(*it.left, Expr::Infer(_)) => {
                return self.visit_value(&it.right, true);
            }
            Expr::MethodCall(call) => {
                self.note(&call.receiver, &call.method.to_string(), is_dropped)
            }
            Expr::ForLoop(each) => match &*each.expr {
                Expr::Reference(it) => self.note(&it.expr, "iter", false),
                other => self.note(other, "iter", false),
            },
            _ => {}
        }
        visit::visit_expr(self, expr);
    }
}

impl Visit<'_> for Calls<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        self.visit_value(expr, false);
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Expr(expr, Some(_)) => self.visit_value(expr, true),
            Stmt::Local(Local { pat: Pat::Wild(_), init: Some(init), .. }) => {
                self.visit_value(&init.expr, true)
            }
            _ => visit::visit_stmt(self, statement),
        }
    }
}

//! Catching `|(vel, pos)|` over `query!(Creature { pos, vel })`, which would often compile.

use std::rc::Rc;

use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Expr, GenericArgument, Ident, ItemFn, Pat};

use super::{as_query, params};
use crate::errors::Errors;

pub fn check(function: &ItemFn, errors: &mut Errors) {
    let mut checker = Checker { scope: Vec::new(), errors };
    for param in params(&function.sig) {
        let items = as_query(&param.ty).map(|query| query.item_names().into());
        checker.bind(&param.pat, items);
    }
    checker.visit_block(&function.block);
}

/// The names of a query's items, in order.
type Items = Rc<[String]>;

struct Checker<'a> {
    /// The variables in scope, innermost last. Those that yield a query's items have its names.
    scope: Vec<(Ident, Option<Items>)>,
    errors: &'a mut Errors,
}

/// Methods whose result yields the same items as their receiver.
const KEEPS_ITEMS: &[&str] = &[
    "iter",
    "iter_mut",
    "into_iter",
    "runs",
    "filter",
    "take",
    "skip",
    "take_while",
    "skip_while",
    "step_by",
    "inspect",
    "by_ref",
    "peekable",
    "get",
    "get_mut",
    "next",
    "find",
    "last",
];

/// Which parameter of the closure in which argument receives the item.
fn item_parameter(method: &str) -> Option<(usize, usize)> {
    match method {
        "fold" | "try_fold" | "par_fold" => Some((1, 1)),
        "par_collect" | "map_or" => Some((1, 0)),
        "for_each" | "par_for_each" | "try_for_each" | "map" | "filter" | "filter_map"
        | "flat_map" | "find" | "find_map" | "any" | "all" | "position" | "inspect"
        | "take_while" | "skip_while" | "min_by_key" | "max_by_key" | "and_then"
        | "is_some_and" => Some((0, 0)),
        _ => None,
    }
}

impl Checker<'_> {
    /// The query whose items an expression yields: by iteration, or as an `Option`.
    fn source(&self, expr: &Expr) -> Option<Items> {
        match expr {
            Expr::Path(path) => {
                let name = path.path.get_ident()?;
                self.scope.iter().rfind(|(bound, _)| bound == name)?.1.clone()
            }
            Expr::Reference(inner) => self.source(&inner.expr),
            Expr::Paren(inner) => self.source(&inner.expr),
            Expr::Group(inner) => self.source(&inner.expr),
            Expr::MethodCall(call) if call.method == "query" || call.method == "query_mut" => {
                let GenericArgument::Type(ty) = call.turbofish.as_ref()?.args.first()? else {
                    return None;
                };
                Some(as_query(ty)?.item_names().into())
            }
            Expr::MethodCall(call) if KEEPS_ITEMS.iter().any(|name| call.method == name) => {
                self.source(&call.receiver)
            }
            _ => None,
        }
    }

    /// Checks `Some((a, b)) = query.get(..)` and `(a, b) = query.get(..)?`.
    fn check_binding(&mut self, pat: &Pat, value: &Expr) {
        let (pat, option) = match (pat, value) {
            (Pat::TupleStruct(some), _) if some.elems.len() == 1 => (&some.elems[0], value),
            (_, Expr::Try(value)) => (pat, &*value.expr),
            (_, Expr::MethodCall(call)) if call.method == "unwrap" || call.method == "expect" => {
                (pat, &*call.receiver)
            }
            _ => return,
        };
        self.check(pat, option);
    }

    fn check(&mut self, pat: &Pat, source: &Expr) {
        let (Some(items), Pat::Tuple(tuple)) = (self.source(source), peel(pat)) else { return };
        if items.len() < 2 {
            return;
        }
        let rest = tuple.elems.iter().position(|pat| matches!(pat, Pat::Rest(_)));
        for (i, pat) in tuple.elems.iter().enumerate() {
            let Pat::Ident(binding) = peel(pat) else { continue };
            let from_end = rest.is_some_and(|rest| i > rest);
            let position =
                if from_end { (items.len() + i).checked_sub(tuple.elems.len()) } else { Some(i) };
            let Some(actual) = position.and_then(|position| items.get(position)) else { return };
            let name = binding.ident.unraw().to_string();
            let is_name =
                |item: &String| item.trim_start_matches('_') == name.trim_start_matches('_');
            // An entity is often named for its role, and that may well be a term's name too.
            let is_entity = actual == "id" || actual == "slot";
            if !is_entity && !is_name(actual) && items.iter().any(is_name) {
                let order = items.join(", ");
                let message = format!(
                    "`{name}` would hold the query's `{actual}`: write the pattern in the query's \
                     order, `({order})`, or rename the binding"
                );
                return self.errors.at(&binding.ident, message);
            }
        }
    }

    fn bind(&mut self, pat: &Pat, items: Option<Items>) {
        match peel(pat) {
            Pat::Ident(binding) => self.scope.push((binding.ident.clone(), items)),
            _ => self.visit_pat(pat),
        }
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let depth = self.scope.len();
        visit(self);
        self.scope.truncate(depth);
    }
}

fn peel(pat: &Pat) -> &Pat {
    match pat {
        Pat::Type(inner) => peel(&inner.pat),
        Pat::Reference(inner) => peel(&inner.pat),
        Pat::Paren(inner) => peel(&inner.pat),
        _ => pat,
    }
}

impl<'ast> Visit<'ast> for Checker<'_> {
    fn visit_pat_ident(&mut self, binding: &'ast syn::PatIdent) {
        self.scope.push((binding.ident.clone(), None));
        visit::visit_pat_ident(self, binding);
    }

    fn visit_local(&mut self, local: &'ast syn::Local) {
        let mut items = None;
        if let Some(init) = &local.init {
            self.visit_local_init(init);
            self.check_binding(&local.pat, &init.expr);
            items = self.source(&init.expr);
        }
        self.bind(&local.pat, items);
    }

    fn visit_expr_let(&mut self, binding: &'ast syn::ExprLet) {
        self.visit_expr(&binding.expr);
        self.check_binding(&binding.pat, &binding.expr);
        self.visit_pat(&binding.pat);
    }

    fn visit_expr_for_loop(&mut self, each: &'ast syn::ExprForLoop) {
        self.visit_expr(&each.expr);
        self.check(&each.pat, &each.expr);
        self.scoped(|checker| {
            checker.visit_pat(&each.pat);
            checker.visit_block(&each.body);
        });
    }

    fn visit_expr_method_call(&mut self, call: &'ast syn::ExprMethodCall) {
        if let Some((argument, parameter)) = item_parameter(&call.method.to_string())
            && let Some(Expr::Closure(closure)) = call.args.iter().nth(argument)
            && let Some(pat) = closure.inputs.iter().nth(parameter)
        {
            self.check(pat, &call.receiver);
        }
        visit::visit_expr_method_call(self, call);
    }

    fn visit_expr(&mut self, expr: &'ast Expr) {
        match expr {
            Expr::Closure(_) | Expr::If(_) | Expr::While(_) => {
                self.scoped(|checker| visit::visit_expr(checker, expr));
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_block(&mut self, block: &'ast syn::Block) {
        self.scoped(|checker| visit::visit_block(checker, block));
    }

    fn visit_arm(&mut self, arm: &'ast syn::Arm) {
        self.scoped(|checker| visit::visit_arm(checker, arm));
    }

    /// An inner item cannot see the function's variables.
    fn visit_item(&mut self, _: &'ast syn::Item) {}
}

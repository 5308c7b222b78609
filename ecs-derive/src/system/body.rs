//! The mistakes that show in a system's body: `|(vel, pos)|` over `query!(Creature { pos, vel })`,
//! which would often compile, and mistakes for which rustc knows no remedy.

use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Expr, GenericArgument, Ident, ItemFn, Pat, PatIdent};

use super::known::{Items, Known, bundle_type, written_variable};
use super::{as_query, params};
use crate::errors::Errors;
use crate::tokens::{cfgs, mentions, text};

pub fn check(function: &ItemFn, errors: &mut Errors) {
    let mut checker =
        Checker { scope: Vec::new(), read_only: Vec::new(), is_parallel: false, errors };
    for param in params(&function.sig) {
        let known = match Known::of_param(&param.ty) {
            known if cfgs(&param.attrs).next().is_none() => known,
            // Under another `cfg` a parameter of that name may write, so only the order is checked.
            Some(Known::Yields(items)) => {
                Some(Known::Yields(Items { remedies: Vec::new(), ..items }))
            }
            _ => None,
        };
        checker.bind(&param.pat, known);
    }
    checker.visit_block(&function.block);
}

struct Checker<'a> {
    /// The variables in scope, innermost last.
    scope: Vec<(Ident, Option<Known>)>,
    /// The bindings that will hold a column that cannot be written, each with the remedy.
    read_only: Vec<(*const PatIdent, String)>,
    /// Whether the visitor is in the closure of a query's `par_` loop.
    is_parallel: bool,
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
            Expr::Path(_) => match self.known(expr)? {
                Known::Yields(items) => Some(items.clone()),
                _ => None,
            },
            Expr::Reference(inner) if inner.mutability.is_none() => {
                Some(self.source(&inner.expr)?.shared("`&`", "`&mut`"))
            }
            Expr::Reference(inner) => self.source(&inner.expr),
            Expr::Paren(inner) => self.source(&inner.expr),
            Expr::Group(inner) => self.source(&inner.expr),
            Expr::MethodCall(call) if call.method == "query" || call.method == "query_mut" => {
                let GenericArgument::Type(ty) = call.turbofish.as_ref()?.args.first()? else {
                    return None;
                };
                Some(Items::of(&as_query(ty)?))
            }
            Expr::MethodCall(call) if KEEPS_ITEMS.iter().any(|name| call.method == name) => {
                let items = self.source(&call.receiver)?;
                Some(match call.method.to_string().as_str() {
                    "iter" => items.shared("`iter`", "`iter_mut`"),
                    "get" => items.shared("`get`", "`get_mut`"),
                    _ => items,
                })
            }
            _ => None,
        }
    }

    fn known(&self, variable: &Expr) -> Option<&Known> {
        let Expr::Path(path) = variable else { return None };
        let name = path.path.get_ident()?;
        self.scope.iter().rfind(|(bound, _)| bound == name)?.1.as_ref()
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
        let Some(Items { names: items, remedies }) = self.source(source) else { return };
        let mut note = |pat: &Pat, position: usize| {
            if let (Pat::Ident(binding), Some(Some(remedy))) = (pat, remedies.get(position)) {
                self.read_only.push((binding, remedy.clone()));
            }
        };
        if items.len() < 2 {
            return note(pat, 0);
        }
        let Pat::Tuple(tuple) = peel(pat) else { return };
        if tuple.elems.len() == items.len() {
            tuple.elems.iter().enumerate().for_each(|(position, pat)| note(pat, position));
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

    fn bind(&mut self, pat: &Pat, known: Option<Known>) {
        match peel(pat) {
            Pat::Ident(binding) => self.scope.push((binding.ident.clone(), known)),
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
    fn visit_pat_ident(&mut self, binding: &'ast PatIdent) {
        let remedy = self.read_only.iter().find(|(noted, _)| std::ptr::eq(*noted, binding));
        self.scope.push((binding.ident.clone(), remedy.map(|(_, it)| Known::ReadOnly(it.clone()))));
        visit::visit_pat_ident(self, binding);
    }

    fn visit_local(&mut self, local: &'ast syn::Local) {
        let mut items = None;
        if let Some(init) = &local.init {
            self.visit_local_init(init);
            self.check_binding(&local.pat, &init.expr);
            items = self.source(&init.expr);
        }
        match items {
            Some(items) => self.bind(&local.pat, Some(Known::Yields(items))),
            None => self.visit_pat(&local.pat),
        }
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
        if call.method == "spawn_with"
            && let Some(Known::Spawner(Some(archetype))) = self.known(&call.receiver)
            && let Some(bundle) = call.args.iter().nth(1)
            && let Some(name) = bundle_type(bundle)
        {
            let message = format!(
                "a spawner names what it subscribes to: take a `Spawner<{archetype}, {name}>`"
            );
            self.errors.at(bundle, message);
        }
        let method = call.method.to_string();
        if self.is_parallel
            && let Some(known) = self.known(&call.receiver)
            && let Some(remedy) = known.remedy_in_parallel(&text(&call.receiver), &method)
        {
            self.errors.at(&call.receiver, remedy);
        }
        self.visit_expr(&call.receiver);
        let is_parallel = method.starts_with("par_") && self.source(&call.receiver).is_some();
        for argument in &call.args {
            let outer = self.is_parallel;
            self.is_parallel |= is_parallel && matches!(argument, Expr::Closure(_));
            self.visit_expr(argument);
            self.is_parallel = outer;
        }
    }

    fn visit_expr(&mut self, expr: &'ast Expr) {
        if let Some(variable) = written_variable(expr)
            && let Some(Known::ReadOnly(remedy)) = self.known(variable)
        {
            self.errors.at(variable, remedy.clone());
        }
        match expr {
            Expr::If(branch) => {
                self.scoped(|checker| {
                    checker.visit_expr(&branch.cond);
                    checker.visit_block(&branch.then_branch);
                });
                branch.else_branch.iter().for_each(|(_, other)| self.visit_expr(other));
            }
            Expr::Closure(_) | Expr::While(_) => {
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

    /// A macro may declare a variable under any name that it is given.
    fn visit_stmt_macro(&mut self, call: &'ast syn::StmtMacro) {
        for (name, known) in &mut self.scope {
            if !matches!(known, Some(Known::Yields(_)))
                && mentions(call.mac.tokens.clone(), &|it| it == name)
            {
                *known = None;
            }
        }
    }

    /// An inner item cannot see the function's variables.
    fn visit_item(&mut self, _: &'ast syn::Item) {}
}

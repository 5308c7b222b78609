//! Giving a loop over a query the form that LLVM vectorises, where that surely means the same.
//!
//! A `for` loop asks for one row at a time, so it becomes a call that takes runs of rows. A closure reaches
//! a counter through a pointer, and under a filter LLVM may not keep that in a register. So the variables
//! that a loop assigns to move into it, and come back when it ends.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprForLoop, ExprMethodCall, Ident, ItemFn, Local, Macro, Pat, PatIdent};

use super::known::assigned;
use super::{as_query, inlining, params};
use crate::tokens::{generated, mentions};

pub fn speed_up(function: &mut ItemFn) {
    let mut rewriter = Rewriter { scope: Vec::new(), uses: Vec::new(), is_nested: false };
    for param in params(&function.sig) {
        let first = rewriter.scope.len();
        rewriter.visit_pat_mut(&mut param.pat.clone());
        let is_query = as_query(&param.ty).is_some() && param.attrs.is_empty();
        for variable in &mut rewriter.scope[first..] {
            (variable.is_query, variable.is_plain) = (is_query, true);
        }
    }
    rewriter.visit_block_mut(&mut function.block);
}

struct Variable {
    name: Ident,
    is_query: bool,
    /// Whether it surely cannot keep a borrow of a row.
    is_plain: bool,
    /// Whether it is a `let mut` with a value.
    can_move: bool,
}

/// A position in the scope, and whether the variable is assigned to.
type Use = (usize, bool);

struct Rewriter {
    /// Innermost last.
    scope: Vec<Variable>,
    uses: Vec<Use>,
    /// Whether the visitor is in a closure or a query's loop, where a further loop is often short.
    is_nested: bool,
}

impl Rewriter {
    fn find(&self, expr: &Expr) -> Option<usize> {
        let Expr::Path(path) = expr else { return None };
        let name = path.path.get_ident()?;
        self.scope.iter().rposition(|variable| variable.name == *name)
    }

    fn is_query(&self, expr: &Expr) -> bool {
        self.find(expr).is_some_and(|at| self.scope[at].is_query)
    }

    /// Whether a value is made of numbers, constants and plain variables.
    fn is_plain(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Lit(it) => {
                !matches!(it.lit, syn::Lit::Str(_) | syn::Lit::ByteStr(_) | syn::Lit::CStr(_))
            }
            Expr::Cast(it) => matches!(*it.ty, syn::Type::Path(_)),
            Expr::Unary(it) => self.is_plain(&it.expr),
            Expr::Paren(it) => self.is_plain(&it.expr),
            Expr::Field(it) => self.is_plain(&it.base),
            Expr::Binary(it) => self.is_plain(&it.left) && self.is_plain(&it.right),
            _ => self
                .find(expr)
                .is_some_and(|at| self.scope[at].is_plain && !self.scope[at].is_query),
        }
    }

    /// Returns the uses of the variables that were in scope before.
    fn scoped(&mut self, is_nested: bool, visit: impl FnOnce(&mut Self)) -> Vec<Use> {
        let (depth, first, was_nested) = (self.scope.len(), self.uses.len(), self.is_nested);
        self.is_nested |= is_nested;
        visit(self);
        self.is_nested = was_nested;
        self.scope.truncate(depth);
        self.uses.retain(|&(at, _)| at < depth);
        self.uses[first..].to_vec()
    }

    /// The variables that move into a loop.
    fn moving(&self, uses: &[Use]) -> Vec<&Ident> {
        let moves =
            |&(at, variable): &(usize, &Variable)| variable.can_move && uses.contains(&(at, true));
        self.scope.iter().enumerate().filter(moves).map(|(_, variable)| &variable.name).collect()
    }

    fn for_each(&mut self, call: &mut ExprMethodCall) -> Option<TokenStream> {
        let uses = self.scoped(false, |this| visit_mut::visit_expr_method_call_mut(this, call));
        let (Some(Expr::Closure(closure)), 1) = (call.args.first(), call.args.len()) else {
            return None;
        };
        let is_simple =
            closure.attrs.is_empty() && closure.capture.is_none() && closure.inputs.len() == 1;
        let (variables, inline) = (self.moving(&uses), inlining::attribute(&closure.body)?);
        let (query, pattern, output, body) =
            (&call.receiver, &closure.inputs, &closure.output, &closure.body);
        // The inner closure is what a `return` leaves.
        let step = quote!(::core::convert::identity(#inline || #output #body)(););
        let callee = quote!(#query.for_each_with);
        (is_simple && !variables.is_empty() && !self.is_nested)
            .then(|| folded(&callee, None, &variables, pattern, (&inline, &step), call.span()))
    }

    fn for_loop(&mut self, each: &mut ExprForLoop) -> Option<TokenStream> {
        self.visit_expr_mut(&mut each.expr);
        let source = match &*each.expr {
            Expr::Reference(it) => Some((&*it.expr, it.mutability.is_some())),
            Expr::MethodCall(it) if it.method == "iter" || it.method == "iter_mut" => {
                Some((&*it.receiver, it.method == "iter_mut"))
            }
            _ => None,
        };
        let source = source.filter(|(query, _)| self.is_query(query));
        let uses = self.scoped(source.is_some(), |this| {
            this.visit_pat_mut(&mut each.pat);
            this.visit_block_mut(&mut each.body);
        });
        let ((query, writes), inline) = (source?, inlining::attribute(&each.body)?);
        let is_safe =
            uses.iter().all(|&(at, _)| self.scope[at].is_plain) && !Exits::any(&each.body);
        let (callee, receiver) = match writes {
            true => (quote!((&mut #query).for_each_with), None),
            false => (quote!(::core::iter::Iterator::fold), Some(quote!(#query.iter(),))),
        };
        // A loop of one turn is what a `continue` leaves.
        let (item, ExprForLoop { pat, body, .. }) =
            (Ident::new("item", Span::mixed_site()), &*each);
        let step = quote!(for #pat in ::core::iter::once(#item) #body);
        (is_safe && each.attrs.is_empty() && each.label.is_none() && !self.is_nested).then(|| {
            folded(&callee, receiver, &self.moving(&uses), item, (&inline, &step), each.span())
        })
    }
}

fn folded(
    callee: &TokenStream,
    receiver: Option<TokenStream>,
    variables: &[&Ident],
    item: impl ToTokens,
    (inline, step): (&TokenStream, &TokenStream),
    span: Span,
) -> TokenStream {
    quote_spanned! {generated(span)=> {
        #[allow(unused_assignments, clippy::unit_arg, clippy::unused_unit)]
        {
            (#(#variables,)*) = #callee(#receiver (#(#variables,)*), #inline |(#(mut #variables,)*), #item| {
                #step
                (#(#variables,)*)
            });
        }
    }}
}

impl VisitMut for Rewriter {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.uses.extend(self.find(expr).map(|at| (at, false)));
        self.uses.extend(assigned(expr).and_then(|place| self.find(place)).map(|at| (at, true)));
        let faster = match expr {
            Expr::ForLoop(each) => self.for_loop(each),
            Expr::MethodCall(call)
                if call.method == "for_each" && self.is_query(&call.receiver) =>
            {
                self.for_each(call).filter(|_| call.attrs.is_empty())
            }
            Expr::If(branch) => {
                self.scoped(false, |this| {
                    this.visit_expr_mut(&mut branch.cond);
                    this.visit_block_mut(&mut branch.then_branch);
                });
                return branch
                    .else_branch
                    .iter_mut()
                    .for_each(|(_, other)| self.visit_expr_mut(other));
            }
            Expr::Let(binding) => {
                self.visit_expr_mut(&mut binding.expr);
                return self.visit_pat_mut(&mut binding.pat);
            }
            Expr::Closure(_) | Expr::Async(_) => {
                return drop(self.scoped(true, |this| visit_mut::visit_expr_mut(this, expr)));
            }
            Expr::While(_) => {
                return drop(self.scoped(false, |this| visit_mut::visit_expr_mut(this, expr)));
            }
            _ => return visit_mut::visit_expr_mut(self, expr),
        };
        if let Some(faster) = faster {
            *expr = Expr::Verbatim(faster);
        }
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        let is_plain = local.init.as_ref().map(|init| self.is_plain(&init.expr));
        self.visit_pat_mut(&mut local.pat);
        let pat = if let Pat::Type(typed) = &local.pat { &*typed.pat } else { &local.pat };
        if let (Pat::Ident(PatIdent { by_ref: None, mutability, subpat: None, .. }), Some(is_plain)) =
            (pat, is_plain)
            && local.attrs.is_empty()
            && let Some(variable) = self.scope.last_mut()
        {
            (variable.is_plain, variable.can_move) = (is_plain, mutability.is_some());
        }
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        visit_mut::visit_pat_ident_mut(self, binding);
        self.scope.push(Variable {
            name: binding.ident.clone(),
            is_query: false,
            is_plain: false,
            can_move: false,
        });
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.scoped(false, |this| visit_mut::visit_block_mut(this, block));
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(false, |this| visit_mut::visit_arm_mut(this, arm));
    }

    /// A macro may use any variable that it is given.
    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let is_given =
            |at: &usize| mentions(call.tokens.clone(), &|it| *it == self.scope[*at].name);
        let given = Vec::from_iter((0..self.scope.len()).filter(is_given));
        self.uses.extend(given.into_iter().map(|at| (at, false)));
    }

    /// One that is a statement may also declare a variable under any name that it is given.
    fn visit_stmt_macro_mut(&mut self, call: &mut syn::StmtMacro) {
        self.visit_macro_mut(&mut call.mac);
        if !is_harmless(&call.mac) {
            let names = names_in(call.mac.tokens.clone()).into_iter();
            self.scope.extend(names.map(|name| Variable {
                name,
                is_query: false,
                is_plain: false,
                can_move: false,
            }));
        }
    }

    /// Of inner items, only a macro can see the function's variables, and it would miss one that has moved.
    fn visit_item_mut(&mut self, item: &mut syn::Item) {
        if let syn::Item::Macro(_) = item {
            self.scope.iter_mut().for_each(|variable| variable.can_move = false);
        }
    }
}

fn names_in(tokens: TokenStream) -> Vec<Ident> {
    let names = |token| match token {
        TokenTree::Group(group) => names_in(group.stream()),
        TokenTree::Ident(name) => vec![name],
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(names).collect()
}

/// Whether a macro surely declares nothing and leaves no loop.
fn is_harmless(call: &Macro) -> bool {
    const KNOWN: &[&str] = &[
        "assert",
        "assert_eq",
        "assert_ne",
        "debug_assert",
        "debug_assert_eq",
        "matches",
        "panic",
        "println",
        "unreachable",
    ];
    let jumps = |word: &Ident| word == "return" || word == "break" || word == "continue";
    KNOWN.iter().any(|name| call.path.is_ident(name))
        && !mentions(call.tokens.clone(), &jumps)
        && !call.tokens.to_string().contains('?')
}

/// Finds what may leave a loop's body other than by its end or a plain `continue`.
struct Exits(bool);

impl Exits {
    fn any(body: &syn::Block) -> bool {
        let mut exits = Self(false);
        exits.visit_block(body);
        exits.0
    }
}

impl Visit<'_> for Exits {
    fn visit_expr(&mut self, expr: &Expr) {
        self.0 |= match expr {
            Expr::Continue(it) => it.label.is_some(),
            other => {
                matches!(other, Expr::Return(_) | Expr::Break(_) | Expr::Try(_) | Expr::Verbatim(_))
            }
        };
        visit::visit_expr(self, expr);
    }

    fn visit_macro(&mut self, call: &Macro) {
        self.0 |= !is_harmless(call);
    }
}

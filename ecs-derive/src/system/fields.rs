//! The named fields of an `each!`.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Expr, ExprField, Ident, Member, PatIdent, Path};

use super::known::written_place;
use crate::errors::Errors;
use crate::query::{Column, Query, Term, snake_case};

pub struct Field {
    name: Ident,
    /// Whether it is a column that the system only reads.
    is_read: bool,
    /// For a `maybe` with several columns: those.
    parts: Vec<Field>,
}

/// One for each item, in order.
pub fn of(query: &Query, errors: &mut Errors) -> Vec<Field> {
    let all = || query.all_columns().map(|(_, column)| plain_name(column));
    let in_payload = |path: &Path, column: &Column| {
        let is_taken = all().filter(|name| *name == plain_name(column)).count() > 1;
        field(column, is_taken.then(|| snake_case(path)))
    };
    let whole = |path: &Path, parts| Field {
        name: ident(&snake_case(path), path.span()),
        is_read: false,
        parts,
    };
    let mut fields = Vec::from_iter(query.columns.iter().map(|column| field(column, None)));
    for term in &query.terms {
        match term {
            Term::Payload(path, columns) => {
                fields.extend(columns.iter().map(|it| in_payload(path, it)))
            }
            Term::Maybe(path, columns) if columns.len() == 1 => {
                fields.push(Field { is_read: false, ..in_payload(path, &columns[0]) })
            }
            Term::Maybe(path, columns) => {
                fields.push(whole(path, columns.iter().map(|column| field(column, None)).collect()))
            }
            Term::Entry(path) => fields.push(whole(path, Vec::new())),
            Term::With(_) | Term::Without(_) | Term::Changed(..) => {}
        }
    }
    for at in 0..fields.len() {
        let name = fields[at].name.clone();
        if fields[..at].iter().any(|earlier| earlier.name.unraw() == name.unraw()) {
            errors.at(
                &name,
                format!(
                    "two fields would be named `{}`: rename the column, or take a `query!`",
                    name.unraw()
                ),
            );
            fields[at].name = format_ident!("__{at}");
        }
    }
    fields
}

fn plain_name(column: &Column) -> String {
    let name = column.ident().unraw();
    if let Column::Tick(_) = column { format!("{name}_tick") } else { name.to_string() }
}

fn field(column: &Column, owner: Option<String>) -> Field {
    let name = plain_name(column);
    let name =
        owner.map_or(name.clone(), |owner| format!("{owner}_{}", name.trim_start_matches('_')));
    let is_read = matches!(column, Column::Field { mutable: false, .. });
    Field { name: ident(&name, column.ident().span()), is_read, parts: Vec::new() }
}

/// A subscription's name may well be a keyword in lower case.
fn ident(name: &str, span: Span) -> Ident {
    match name {
        "crate" | "self" | "super" => Ident::new(&format!("{name}_"), span),
        _ => Ident::new_raw(name, span),
    }
}

/// A block that turns an item into a struct of its own, whose fields have the item's types.
pub fn into_struct(name: &Ident, fields: &[Field], item: &TokenStream) -> TokenStream {
    let types = Vec::from_iter((0..fields.len()).map(|at| format_ident!("T{at}")));
    let parts = Vec::from_iter(
        (0..fields.len()).map(|at| format_ident!("part_{at}", span = Span::mixed_site())),
    );
    let names = Vec::from_iter(fields.iter().map(|field| &field.name));
    let values = fields.iter().zip(&parts).map(|(field, part)| {
        if field.parts.is_empty() {
            return quote!(#part);
        }
        let inner = into_struct(&format_ident!("Payload"), &field.parts, &quote!(#part));
        quote!(::core::option::Option::map(#part, |#part| #inner))
    });
    quote!({
        #[allow(dead_code, non_snake_case)]
        #[derive(::core::fmt::Debug)]
        struct #name<#(#types),*> { #(#names: #types),* }
        #[allow(unused_parens, clippy::let_unit_value)]
        let (#(#parts),*) = #item;
        #name { #(#names: #values),* }
    })
}

/// Refuses the uses of an entity's fields for which rustc knows no remedy.
pub fn check_uses(entity: &Ident, fields: &[Field], body: &Block, errors: &mut Errors) {
    let mut uses = Uses { entity, fields, mistakes: Vec::new(), is_shadowed: false };
    uses.visit_block(body);
    if !uses.is_shadowed {
        uses.mistakes.into_iter().for_each(|(name, message)| errors.at(name, message));
    }
}

struct Uses<'a> {
    entity: &'a Ident,
    fields: &'a [Field],
    mistakes: Vec<(Ident, String)>,
    /// Whether the entity's name may stand for something else somewhere.
    is_shadowed: bool,
}

impl Uses<'_> {
    fn field(&self, name: &Ident) -> Option<&Field> {
        self.fields.iter().find(|field| field.name.unraw() == name.unraw())
    }
}

impl Visit<'_> for Uses<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        if let Some((variable, name, is_bare)) = written_place(expr)
            && variable == self.entity
            && let Some(field) = self.field(name)
        {
            let message = if field.is_read {
                Some(format!("the system only reads `{name}`: write `mut {name}` in its `each!`"))
            } else {
                is_bare.then(|| format!("a field borrows the value: write `*{variable}.{name}`"))
            };
            self.mistakes.extend(message.map(|message| (name.clone(), message)));
        }
        visit::visit_expr(self, expr);
    }

    fn visit_expr_field(&mut self, access: &ExprField) {
        if let (Expr::Path(base), Member::Named(name)) = (&*access.base, &access.member)
            && base.path.is_ident(self.entity)
            && self.field(name).is_none()
        {
            let sign = if name == "id" || name == "slot" { "@" } else { "" };
            let known =
                Vec::from_iter(self.fields.iter().map(|it| format!("`{}`", it.name.unraw())));
            let known = if known.is_empty() { "no fields".to_owned() } else { known.join(", ") };
            let message =
                format!("the `each!` has {known}: for `{name}`, add `{sign}{name}` to it");
            self.mistakes.push((name.clone(), message));
        }
        visit::visit_expr_field(self, access);
    }

    fn visit_pat_ident(&mut self, binding: &PatIdent) {
        self.is_shadowed |= binding.ident == *self.entity;
        visit::visit_pat_ident(self, binding);
    }
}

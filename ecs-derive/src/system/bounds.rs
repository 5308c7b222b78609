//! The bounds that a generic system's queries need.

use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Macro, Path, Signature};

use super::{is_generic, params, parse_query};
use crate::errors::Errors;
use crate::query::{Column, Query, Term};
use crate::tokens::{Library, field_key, generated, text};

pub fn add(library: &Library, signature: &mut Signature, errors: &mut Errors) {
    let mut finder = Finder { library, signature, errors, bounds: Vec::new() };
    params(signature).for_each(|param| finder.visit_type(&param.ty));
    for bound in finder.bounds {
        if let Some(bound) = errors.keep(syn::parse2(bound)) {
            signature.generics.make_where_clause().predicates.push(bound);
        }
    }
}

struct Finder<'a> {
    library: &'a Library,
    signature: &'a Signature,
    errors: &'a mut Errors,
    bounds: Vec<TokenStream>,
}

impl Visit<'_> for Finder<'_> {
    fn visit_macro(&mut self, call: &Macro) {
        let Some(query) = parse_query(call, &["query", "each", "grid"]) else { return };
        for archetype in &query.archetypes {
            self.require(archetype, "Archetype");
        }
        for term in &query.terms {
            match term {
                Term::With(path) | Term::Without(path) | Term::Entry(path) => {
                    self.require(path, "Subscription")
                }
                Term::Payload(path, _) | Term::Maybe(path, _) => self.require(path, "Subscription"),
                Term::Changed(..) => {}
            }
        }
        for (owner, columns) in query.column_lists() {
            for record in records(&query, owner) {
                columns.iter().for_each(|column| self.column(record, column));
            }
        }
    }
}

fn records<'a>(query: &'a Query, owner: Option<&'a Path>) -> &'a [Path] {
    owner.map_or(&query.archetypes, std::slice::from_ref)
}

impl Finder<'_> {
    /// A bare type parameter gets the bound. On `Particle<T>` the bound would hide the derived
    /// impl.
    fn require(&mut self, record: &Path, role: &str) {
        if record.get_ident().is_some() && is_generic(record, self.signature) {
            let (library, span) = (self.library.at(record.span()), generated(record.span()));
            let role = syn::Ident::new(role, span);
            self.bounds.push(quote_spanned!(span=> #record: #library::#role));
        }
    }

    fn column(&mut self, record: &Path, column: &Column) {
        let Column::Field { name, declared, .. } = column else { return };
        let Some((options, ty)) = declared.as_deref() else {
            if is_generic(record, self.signature) {
                let record = text(record);
                let advice = format!("give the column's type, as in `{name}: f32`");
                self.errors
                    .at(name, format!("`{record}` depends on a type parameter, so {advice}"));
            }
            return;
        };
        let (private, span) = (self.library.private_at(name.span()), generated(name.span()));
        let (key, kind) = (field_key(name), options.kind(self.library, ty, ty.span()));
        self.bounds.push(quote_spanned!(span=> #record: #private::HasColumn<#key, #kind>));
        if options.tracked {
            self.bounds.push(quote_spanned!(span=> #record: #private::TrackedField<#key>));
        }
    }
}

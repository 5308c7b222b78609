//! Reading and validating an archetype's or subscription's struct.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Fields, Generics, Ident, Type, Visibility};

use super::Role;
use crate::attr::{FieldOptions, StructOptions};
use crate::errors::Errors;
use crate::tokens::{allowances, positional, replace_idents, text};

pub struct Record {
    pub role: Role,
    pub options: StructOptions,
    /// The lints to allow in generated code.
    pub allowances: TokenStream,
    pub vis: Visibility,
    pub ident: Ident,
    pub generics: Generics,
    pub is_tuple: bool,
    pub fields: Vec<Field>,
    pub state: Option<State>,
}

/// What a variant of an enum of states knows about its enum.
pub struct State {
    pub of: Ident,
    pub path: TokenStream,
    pub key: TokenStream,
}

pub struct Field {
    pub vis: Visibility,
    pub ident: Ident,
    pub options: FieldOptions,
    pub ty: TokenStream,
    /// The column's kind, as a type.
    pub kind: TokenStream,
}

impl Record {
    pub fn new(input: DeriveInput, role: Role, errors: &mut Errors) -> Option<Self> {
        let DeriveInput { attrs, vis, ident, mut generics, data } = input;
        let options = StructOptions::parse(&attrs, errors);
        let what = if role == Role::Archetype { "an archetype" } else { "a subscription" };
        let Data::Struct(data) = data else {
            errors
                .at(&ident, format!("{what} must be a struct, since each field becomes a column"));
            return None;
        };
        if let Some(lifetime) = generics.lifetimes().next() {
            errors.at(lifetime, format!("{what} cannot borrow, since the world owns its values"));
            return None;
        }
        if let Some(name) = options.name.as_ref().filter(|_| !generics.params.is_empty()) {
            errors.at(
                name,
                "a generic struct cannot have a `name`: all its instances would share it",
            );
        }

        if let Some(priority) = options
            .replication
            .iter()
            .find_map(|it| it.priority.as_ref())
            .filter(|_| role == Role::Subscription)
        {
            errors.at(priority, "a priority is for a whole entity: put it on the archetype");
        }
        let allowances =
            allowances(attrs.iter().chain(data.fields.iter().flat_map(|it| &it.attrs)));
        let (_, arguments, _) = generics.split_for_impl();
        let own_type = quote!(#ident #arguments);
        let without_self = |tokens: TokenStream| {
            replace_idents(tokens, &|ident, _| (ident == "Self").then(|| own_type.clone()))
        };
        let is_tuple = matches!(data.fields, Fields::Unnamed(_));
        let fields: Vec<_> = (data.fields.into_iter().enumerate())
            .map(|(position, field)| Field::new(field, position, &options, &without_self, errors))
            .collect();
        check_roles(&fields, role, errors);
        if let Some(clause) = &mut generics.where_clause {
            *clause = errors.keep(syn::parse2(without_self(clause.to_token_stream())))?;
        }
        let params: Vec<_> = generics.type_params().map(|param| param.ident.clone()).collect();
        for param in params {
            generics.make_where_clause().predicates.push(syn::parse_quote!(#param: 'static));
        }
        Some(Self {
            role,
            options,
            allowances,
            vis,
            ident,
            generics,
            is_tuple,
            fields,
            state: None,
        })
    }
}

impl Field {
    fn new(
        field: syn::Field,
        position: usize,
        record: &StructOptions,
        without_self: &impl Fn(TokenStream) -> TokenStream,
        errors: &mut Errors,
    ) -> Self {
        let mut options = FieldOptions::parse(&field.attrs, errors);
        errors.keep(field.modifiers.require_empty());
        if options.link && is_surely_no_link(&field.ty) {
            let found = text(&field.ty);
            let wanted = if found.starts_with("Id<") { &found } else { "Id<YourArchetype>" };
            let why = "it reads `None` once its target is dead";
            errors.at(&field.ty, format!("a link must be an `Option<{wanted}>`: {why}"));
            options = FieldOptions::default();
        }
        let ty = without_self(field.ty.to_token_stream());
        let kind = options.kind(&record.library, &ty, field.ty.span());
        let ident = field.ident.unwrap_or_else(|| positional(position, field.ty.span()));
        Self { vis: field.vis, ident, options, ty, kind }
    }
}

/// Any other name may be an alias, which the type checker sees through.
fn is_surely_no_link(ty: &Type) -> bool {
    let ty = text(ty);
    let primitive = |ty: &str| ty.starts_with(|c: char| c.is_lowercase()) && !ty.contains("::");
    let content = ty.strip_prefix("Option<").unwrap_or(&ty);
    ty.starts_with("Id<")
        || ty.starts_with("Vec<")
        || primitive(content)
        || content.starts_with("AnyId")
}

/// Refuses the options of `replicate` that do not suit their field.
fn check_roles(fields: &[Field], role: Role, errors: &mut Errors) {
    let mut has_layer = false;
    for Field { ident, options, .. } in fields {
        let Some(marks) = &options.replication else { continue };
        if let Some(why) = marks.misfit(options.link, role == Role::Subscription) {
            errors.at(ident, why);
        } else if marks.layer && std::mem::replace(&mut has_layer, true) {
            errors.at(ident, "an entity is in one layer, and another field is the `layer` already");
        }
    }
}

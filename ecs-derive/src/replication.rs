//! `#[ecs(replicate)]`, on a struct and on a field.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{Expr, LitInt, token};

use crate::attr::FieldOptions;
use crate::tokens::{Library, generated};

const MAX_PRIORITY: u8 = 16;

#[derive(Clone, Default)]
pub struct RecordReplication {
    pub always: bool,
    pub owner: bool,
    pub priority: Option<LitInt>,
}

impl RecordReplication {
    /// Reads one more `replicate` option.
    pub fn add(&mut self, option: &ParseNestedMeta) -> syn::Result<()> {
        if option.input.peek(token::Paren) {
            option.parse_nested_meta(|detail| self.read(&detail))?;
        }
        Ok(())
    }

    /// Adds the `replicate` options of a state's enum. An `owner` on the state or the enum
    /// outweighs an `always`.
    pub fn inherit(&mut self, outer: &Self) {
        self.owner |= outer.owner;
        self.always = (self.always || outer.always) && !self.owner;
    }

    fn read(&mut self, detail: &ParseNestedMeta) -> syn::Result<()> {
        if detail.path.is_ident("always") {
            self.always = true;
        } else if detail.path.is_ident("owner") {
            self.owner = true;
        } else if detail.path.is_ident("priority") {
            let priority: LitInt = detail.value()?.parse()?;
            if !matches!(priority.base10_parse(), Ok(1..=MAX_PRIORITY)) {
                return Err(detail.error(format!("a priority is from 1 to {MAX_PRIORITY}")));
            }
            if self.priority.replace(priority).is_some() {
                return Err(detail.error("it has a `priority` already"));
            }
        } else {
            return Err(
                detail.error("on a struct, `replicate` takes `always`, `owner` and `priority = n`")
            );
        }
        match self.always && self.owner {
            true => Err(detail.error(
                "`always` is for every client and `owner` for one: an owner always knows its own",
            )),
            false => Ok(()),
        }
    }

    /// The options of a record that has no `replicate` of its own. The record goes to each client
    /// that gets one of its fields.
    pub fn implied_by<'a>(fields: impl Iterator<Item = &'a FieldReplication>) -> Option<Self> {
        let owner = fields.map(|field| field.owner).reduce(|all, next| all && next)?;
        Some(Self { owner, ..Self::default() })
    }

    /// The record's `Wire`, given the tree of its fields.
    pub fn marker(&self, library: &Library, fields: &TokenStream) -> TokenStream {
        let (private, Self { always, owner, priority }) = (library.private(), self);
        let priority: u8 = priority.as_ref().and_then(|it| it.base10_parse().ok()).unwrap_or(1);
        quote!(#private::replication::Replicated<#fields, #always, #owner, #priority>)
    }
}

#[derive(Clone, Default)]
pub struct FieldReplication {
    pub step: Option<Expr>,
    pub owner: bool,
}

impl FieldReplication {
    /// Reads one more `replicate` option.
    pub fn add(&mut self, option: &ParseNestedMeta) -> syn::Result<()> {
        if option.input.peek(token::Paren) {
            option.parse_nested_meta(|detail| {
                if detail.path.is_ident("step") {
                    if self.step.replace(detail.value()?.parse()?).is_some() {
                        return Err(detail.error("it has a `step` already"));
                    }
                } else if detail.path.is_ident("owner") {
                    self.owner = true;
                } else {
                    return Err(
                        detail.error("on a field, `replicate` takes `step = size` and `owner`")
                    );
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// A leaf of the record's `Wire`.
    pub fn marker(
        library: &Library,
        key: &impl quote::ToTokens,
        options: &FieldOptions,
    ) -> TokenStream {
        let private = library.private();
        let coding = match &options.replication {
            None => quote!(Withheld),
            Some(_) if options.link => quote!(Linked),
            Some(Self { step: None, .. }) => quote!(Exact),
            Some(Self { step: Some(step), .. }) => {
                let private = library.private_at(step.span());
                quote_spanned!(generated(step.span())=> Stepped<{ #private::replication::step((#step) as ::core::primitive::f64) }>)
            }
        };
        let owner = options.replication.as_ref().is_some_and(|it| it.owner);
        let fallback = match options.default {
            _ if options.replication.is_some() && !owner => quote!(Required),
            Some(_) => quote!(Declared),
            None => quote!(OfType),
        };
        quote!(#private::replication::Marked<#key, #private::replication::#coding, #private::replication::#fallback, #owner>)
    }
}

//! `#[ecs(replicate)]`, on a struct and on a field.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{Expr, LitInt, token};

use crate::attr::FieldOptions;
use crate::tokens::{Library, generated, tuple_tree};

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
        let owner =
            fields.map(|field| field.owner || field.input).reduce(|all, next| all && next)?;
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
    pub interpolate: bool,
    pub input: bool,
    pub layer: bool,
    pub holder: bool,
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
                } else if detail.path.is_ident("interpolate") {
                    self.interpolate = true;
                } else if detail.path.is_ident("input") {
                    self.input = true;
                } else if detail.path.is_ident("layer") {
                    self.layer = true;
                } else if detail.path.is_ident("holder") {
                    self.holder = true;
                } else {
                    return Err(detail.error(
                        "on a field, `replicate` takes `step = size`, `owner`, `interpolate`, `input`, \
                         `layer` and `holder`",
                    ));
                }
                if self.input && (self.owner || self.interpolate || self.layer || self.holder) {
                    return Err(detail.error(
                        "an `input` goes from its owner to the server, and takes only a `step` besides",
                    ));
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Why these options do not suit a field, if they do not.
    pub fn misfit(&self, is_link: bool, is_payload: bool) -> Option<&'static str> {
        let Self { interpolate, input, layer, holder, .. } = *self;
        if is_payload && (interpolate || input || layer || holder) {
            Some("`interpolate`, `input`, `layer` and `holder` are for a field of an archetype")
        } else if holder && !is_link {
            Some("a `holder` is a link: write `#[ecs(link, replicate(holder))]`")
        } else if is_link && input {
            Some(
                "an `input` cannot be a link: leave out `link`, and the id is translated all the same",
            )
        } else if is_link && (interpolate || layer) {
            Some("a link is no number, so it cannot be a `layer` or be interpolated")
        } else {
            None
        }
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
        let Self { owner, interpolate, input, layer, holder, .. } =
            options.replication.clone().unwrap_or_default();
        let fallback = match options.default {
            _ if options.replication.is_some() && !owner && !input => quote!(Required),
            Some(_) => quote!(Declared),
            None => quote!(OfType),
        };
        let marks = quote!(#private::replication);
        let roles = [
            (interpolate, quote!(Interpolated<#marks::#coding>)),
            (input, quote!(Input<#marks::#coding, #marks::#fallback>)),
            (layer, quote!(Layer)),
            (holder, quote!(Holder)),
        ];
        let roles = tuple_tree(roles.iter().filter(|it| it.0).map(|(_, it)| quote!(#marks::#it)));
        let coding = if input { quote!(Withheld) } else { coding };
        quote!(#marks::Marked<#key, #marks::#coding, #marks::#fallback, #owner, #roles>)
    }
}

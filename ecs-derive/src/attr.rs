//! The `#[ecs(..)]` attributes.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::meta::ParseNestedMeta;
use syn::{Attribute, LitStr, Path, token};

use crate::errors::Errors;
use crate::tokens::{Library, generated};

fn each_option(
    attrs: &[Attribute],
    errors: &mut Errors,
    mut read: impl FnMut(ParseNestedMeta) -> syn::Result<()>,
) {
    for attr in attrs.iter().filter(|attr| attr.path().is_ident("ecs")) {
        errors.keep(attr.parse_nested_meta(&mut read));
    }
}

pub fn library(option: &ParseNestedMeta) -> syn::Result<Library> {
    Ok(Library(option.value()?.call(Path::parse_mod_style)?.into_token_stream()))
}

#[derive(Default)]
pub struct StructOptions {
    pub library: Library,
    pub name: Option<LitStr>,
}

impl StructOptions {
    pub fn parse(attrs: &[Attribute], errors: &mut Errors) -> Self {
        let mut options = Self::default();
        each_option(attrs, errors, |option| {
            if option.path.is_ident("crate") {
                options.library = library(&option)?;
            } else if option.path.is_ident("name") {
                options.name = Some(option.value()?.parse()?);
            } else {
                return Err(option
                    .error("a struct takes `#[ecs(name = \"..\")]` and `#[ecs(crate = path)]`"));
            }
            Ok(())
        });
        options
    }
}

#[derive(Clone, Copy, Default)]
pub struct FieldOptions {
    pub link: bool,
    pub indexed: bool,
    pub cascade: bool,
    pub tracked: bool,
    pub stable: bool,
    pub cold: bool,
}

impl FieldOptions {
    pub fn parse(attrs: &[Attribute], errors: &mut Errors) -> Self {
        let mut options = Self::default();
        each_option(attrs, errors, |option| {
            if option.path.is_ident("link") {
                options.link = true;
                if option.input.peek(token::Paren) {
                    option.parse_nested_meta(|detail| options.read_link_detail(&detail))?;
                }
            } else if option.path.is_ident("tracked") {
                options.tracked = true;
            } else if option.path.is_ident("stable") {
                options.stable = true;
            } else if option.path.is_ident("cold") {
                options.cold = true;
            } else {
                return Err(option
                    .error("a field takes `link`, `link(index)`, `link(cascade)`, `tracked`, `stable` and `cold`"));
            }
            if options.link && options.stable {
                return Err(option.error(
                    "a link cannot be `stable`: it is rewritten whenever its target moves",
                ));
            }
            Ok(())
        });
        options
    }

    fn read_link_detail(&mut self, detail: &ParseNestedMeta) -> syn::Result<()> {
        if detail.path.is_ident("cascade") {
            self.cascade = true;
        } else if !detail.path.is_ident("index") {
            return Err(detail.error("expected `link(index)` or `link(cascade)`"));
        }
        self.indexed = true;
        Ok(())
    }

    /// The kind of column for a field of type `ty`, which is at `span`.
    pub fn kind(self, library: &Library, ty: impl ToTokens, span: Span) -> TokenStream {
        let (private, span) = (library.private_at(span), generated(span));
        let watched = self.tracked || self.indexed;
        match self {
            Self { link: true, .. } => quote_spanned!(span=> #private::Link<#ty, #watched>),
            Self { stable: true, .. } => quote_spanned!(span=> #private::Pinned<#ty, #watched>),
            Self { tracked: true, .. } => quote_spanned!(span=> #private::Tracked<#ty>),
            _ => quote_spanned!(span=> #private::Plain<#ty>),
        }
    }
}

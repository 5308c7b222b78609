//! The `#[ecs(..)]` attributes.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{Attribute, LitStr, Path, Token, token};

use crate::errors::Errors;
use crate::replication::{FieldReplication, RecordReplication};
use crate::tokens::{Library, generated};

pub fn each_option(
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
    pub replication: Option<RecordReplication>,
    pub name: Option<LitStr>,
    pub aliases: Vec<LitStr>,
}

impl StructOptions {
    pub fn parse(attrs: &[Attribute], errors: &mut Errors) -> Self {
        let mut options = Self::default();
        each_option(attrs, errors, |option| {
            if option.path.is_ident("crate") {
                options.library = library(&option)?;
            } else if option.path.is_ident("name") {
                options.name = Some(option.value()?.parse()?);
            } else if option.path.is_ident("alias") {
                options.aliases.push(option.value()?.parse()?);
            } else if option.path.is_ident("replicate") {
                options.replication.get_or_insert_default().add(&option)?;
            } else {
                return Err(option
                    .error("a struct takes `name = \"..\"`, `alias = \"..\"`, `replicate` and `crate = path`"));
            }
            Ok(())
        });
        options
    }
}

/// What snapshots and files do with a field, a resource or an event.
#[derive(Clone, Default)]
pub struct ValueOptions {
    pub transient: bool,
    /// This option and the next two are only for a resource.
    pub tracked: bool,
    pub sorts_rows: bool,
    pub replicated: bool,
    pub aliases: Vec<LitStr>,
}

impl ValueOptions {
    /// The options of a resource or an event.
    pub fn parse(attrs: &[Attribute], is_resource: bool) -> syn::Result<Self> {
        let (mut options, mut errors) = (Self::default(), Errors::default());
        each_option(attrs, &mut errors, |option| {
            if is_resource && option.path.is_ident("tracked") {
                options.tracked = true;
            } else if is_resource && option.path.is_ident("sorts_rows") {
                options.sorts_rows = true;
            } else if is_resource && option.path.is_ident("replicate") {
                if option.input.peek(token::Paren) {
                    return Err(option.error(
                        "a resource goes whole to every client, so its `replicate` takes nothing",
                    ));
                }
                options.replicated = true;
            } else if !options.read(&option)? {
                return Err(option.error("a resource or event takes `transient` and `alias = \"..\"`, and a resource `tracked`, `replicate` and `sorts_rows`"));
            }
            if (options.tracked || options.sorts_rows) && options.transient {
                let kind =
                    if options.tracked { "tracked resource" } else { "grid that sorts rows" };
                return Err(option.error(format!(
                    "a {kind} cannot be `transient`: what the world does next depends on it"
                )));
            }
            Ok(())
        });
        errors.into_first().map_or(Ok(options), Err)
    }

    /// Reads `transient` or `alias`, and returns whether the option was one of them.
    fn read(&mut self, option: &ParseNestedMeta) -> syn::Result<bool> {
        if option.path.is_ident("transient") {
            self.transient = true;
        } else if option.path.is_ident("alias") {
            self.aliases.push(option.value()?.parse()?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub fn marker(&self, library: &Library) -> TokenStream {
        let (private, span) = (library.private(), Span::call_site());
        match self.transient {
            true => quote_spanned!(span=> #private::Transient),
            false => quote_spanned!(span=> #private::Persistent),
        }
    }
}

#[derive(Clone, Default)]
pub struct FieldOptions {
    pub link: bool,
    pub indexed: bool,
    pub cascade: bool,
    pub tracked: bool,
    pub stable: bool,
    pub cold: bool,
    /// Whether the field has a value index.
    pub keyed: bool,
    pub unique: bool,
    /// From `rewrite_ids = false`.
    pub keeps_ids: bool,
    pub replication: Option<FieldReplication>,
    pub value: ValueOptions,
    /// An expression for the value that a file or a snapshot lacks.
    pub default: Option<TokenStream>,
}

fn type_default(option: &ParseNestedMeta) -> TokenStream {
    quote_spanned!(generated(option.path.span())=> ::core::default::Default::default())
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
            } else if option.path.is_ident("index") {
                options.keyed = true;
                if option.input.peek(token::Paren) {
                    options.unique = true;
                    option.parse_nested_meta(|detail| match detail.path.is_ident("unique") {
                        true => Ok(()),
                        false => Err(detail.error("expected `index` or `index(unique)`")),
                    })?;
                }
            } else if option.path.is_ident("rewrite_ids") {
                options.keeps_ids =
                    option.input.peek(Token![=]) && !option.value()?.parse::<syn::LitBool>()?.value;
            } else if option.path.is_ident("replicate") {
                let replication = options.replication.get_or_insert_default();
                replication.add(&option)?;
                // The server finds what a client holds through the link's reverse index.
                options.indexed |= replication.holder;
            } else if option.path.is_ident("default") {
                options.default = Some(match option.input.peek(Token![=]) {
                    true => option.value()?.parse::<syn::Expr>()?.into_token_stream(),
                    false => type_default(&option),
                });
            } else if !options.value.read(&option)? {
                return Err(option.error(
                    "a field takes `link`, `link(index)`, `link(cascade)`, `tracked`, `index`, \
                     `index(unique)`, `stable`, `cold`, `transient`, `rewrite_ids = false`, `replicate`, \
                     `default`, `default = value` and `alias = \"..\"`",
                ));
            }
            if options.value.transient {
                options.default.get_or_insert_with(|| type_default(&option));
                if options.link || options.tracked {
                    return Err(option.error(
                        "a link or a tracked field cannot be `transient`: what the world does \
                         next depends on it",
                    ));
                }
            }
            if options.keyed && options.link {
                return Err(
                    option.error("a link has an index of its own kind: write `link(index)`")
                );
            }
            if options.keyed && options.stable {
                return Err(option.error(
                    "a `stable` field cannot have an `index`, which keeps copies of the values",
                ));
            }
            if options.keeps_ids && options.link {
                return Err(option.error("a link is always rewritten: leave out `rewrite_ids`"));
            }
            if options.link && options.replication.as_ref().is_some_and(|it| it.step.is_some()) {
                return Err(option.error("a link is no number, so it has no `step`"));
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
    pub fn kind(&self, library: &Library, ty: impl ToTokens, span: Span) -> TokenStream {
        let (private, span) = (library.private_at(span), generated(span));
        let watched = self.tracked || self.indexed;
        match self {
            Self { link: true, .. } => quote_spanned!(span=> #private::Link<#ty, #watched>),
            Self { stable: true, .. } => quote_spanned!(span=> #private::Pinned<#ty, #watched>),
            Self { tracked: true, .. } | Self { keyed: true, .. } => {
                quote_spanned!(span=> #private::Tracked<#ty>)
            }
            _ => quote_spanned!(span=> #private::Plain<#ty>),
        }
    }
}

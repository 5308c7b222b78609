//! `kit!`, and adding a kit's parts to a world.
//!
//! A kit becomes a module with an alias for each of its types, and a macro of the same name. `world!` calls
//! that macro, which calls `world!` back with the kit's text. So the kit's author need write no paths.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Ident, Path, Token, Visibility, parse_quote};

use super::parse::{Cfg, World};
use crate::tokens::{Library, cfgs, mentions, replace_idents, text};

/// A kit that a world lists, and the position of the archetype that it is listed under.
pub struct Listing {
    pub path: Path,
    pub under: Option<usize>,
}

/// A kit has the grammar of a world, with a parameter and a section `subscriptions`.
pub struct Kit(World);

impl Parse for Kit {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut cfg = Cfg::new(&[]);
        let kit = World::parse(input, &mut cfg, true)?;
        let refusal = |at: &dyn ToTokens, why| Err(syn::Error::new_spanned(at, why));
        if let Some(predicate) = cfg.unanswered() {
            return refusal(predicate, "a kit's entries take no `cfg`: put it on the whole kit");
        }
        if let Some(nested) = kit.kits.first() {
            return refusal(&nested.path, "a kit cannot list another: let the world list both");
        }
        if let (None, Some(first)) = (&kit.parameter, kit.subscriptions.first()) {
            return refusal(
                &first.path,
                "a kit with subscriptions is for an archetype: write `struct Name<A>`",
            );
        }
        Ok(Self(kit))
    }
}

impl Kit {
    /// Replaces each type with `replace(position, old)`. `replace` is also told whether the type
    /// names the parameter.
    fn replace_types(&mut self, mut replace: impl FnMut(usize, TokenStream, bool) -> Path) {
        let World {
            parameter,
            archetypes,
            subscriptions,
            groups,
            relations,
            resources,
            events,
            ..
        } = &mut self.0;
        let mut count = 0;
        let mut next = |old: TokenStream| {
            count += 1;
            let is_generic = mentions(old.clone(), &|ident| Some(ident) == parameter.as_ref());
            replace(count, old, is_generic)
        };
        let archetypes = archetypes.iter_mut().flat_map(|it| {
            it.subscriptions.iter_mut().map(|listed| &mut listed.path).chain([&mut it.path])
        });
        let grouped =
            groups.iter_mut().flat_map(|it| it.members.iter_mut().chain([&mut it.archetype]));
        let subscriptions = subscriptions.iter_mut().map(|it| &mut it.path);
        for path in archetypes.chain(subscriptions).chain(grouped).chain(relations) {
            *path = next(path.to_token_stream());
        }
        let resources = resources.iter_mut().flatten().map(|it| &mut it.ty);
        for ty in resources.chain(events.iter_mut().map(|it| &mut it.ty)) {
            let path = next(ty.to_token_stream());
            *ty = parse_quote!(#path);
        }
    }

    /// Adds the kit's parts. Parts that are not for an archetype are added once, however often the
    /// kit is listed.
    pub fn add_to(
        mut self,
        world: &mut World,
        Listing { path, under }: &Listing,
    ) -> syn::Result<()> {
        let (name, parameter) = (text(path), self.0.parameter.clone());
        let archetype = match (under, &parameter) {
            (&Some(at), Some(_)) => Some(world.archetypes[at].path.clone()),
            (None, None) => None,
            (Some(_), None) => {
                return Err(syn::Error::new_spanned(
                    path,
                    format!("`{name}` is for no archetype: list it in `kits: [..]`"),
                ));
            }
            (None, Some(_)) => {
                return Err(syn::Error::new_spanned(
                    path,
                    format!("`{name}` is for an archetype: list it as `Wolf(..{name})`"),
                ));
            }
        };
        let applied = |tokens: TokenStream| {
            text(replace_idents(tokens, &|ident, _| {
                (Some(ident) == parameter.as_ref()).then(|| archetype.to_token_stream())
            }))
        };
        for event in &mut self.0.events {
            event.name = applied(event.ty.to_token_stream());
        }
        for resource in self.0.resources.iter_mut().flatten() {
            let (own, written) = (&resource.name, resource.ty.to_token_stream());
            let owner = archetype
                .as_ref()
                .filter(|_| mentions(written.clone(), &|it| Some(it) == parameter.as_ref()));
            let arguments = owner.map(|it| quote!(::<#it>));
            resource.initial =
                resource.initial.take().map(|_| parse_quote!(#path::#own #arguments()));
            resource.written = applied(written);
            let kit = resource.initial.is_some().then(|| text(&self.0.ident));
            let archetype = owner.and_then(|it| it.segments.last()).map(text);
            resource.name = prefixed(kit.into_iter().chain(archetype), own);
        }
        self.replace_types(|position, _, is_generic| {
            let (alias, arguments) = (alias(position), is_generic.then(|| quote!(<#archetype>)));
            parse_quote!(#path::#alias #arguments)
        });

        let is_first = !world.added_kits.contains(&name);
        world.added_kits.push(name);
        let Self(kit) = self;
        if let &Some(at) = under {
            world.archetypes[at].subscriptions.extend(kit.subscriptions);
        }
        world.groups.extend(kit.groups);
        if is_first {
            world.archetypes.extend(kit.archetypes);
            world.relations.extend(kit.relations);
        }
        for event in kit.events {
            if world.events.iter().all(|it| it.name != event.name) {
                world.events.push(event);
            }
        }
        for resource in kit.resources.into_iter().flatten() {
            let known = world.resources.get_or_insert_default();
            if resource.initial.is_none() {
                world.shared_resources.push(resource);
            } else if known
                .iter()
                .all(|it| it.name != resource.name || it.written != resource.written)
            {
                known.push(resource);
            }
        }
        Ok(())
    }
}

/// Adds each resource that a kit needs and does not own, unless the world has one that is spelled alike.
pub fn add_shared_resources(world: &mut World) {
    for resource in std::mem::take(&mut world.shared_resources) {
        let known = world.resources.get_or_insert_default();
        if known.iter().all(|it| it.written != resource.written) {
            known.push(resource);
        }
    }
}

fn alias(position: usize) -> Ident {
    format_ident!("Part{position}")
}

/// `fire_grey_wolf_timers`, so that the resources of different kits and archetypes have different names.
fn prefixed(owners: impl Iterator<Item = String>, name: &Ident) -> Ident {
    let mut prefix = String::new();
    for letter in owners.flat_map(|owner| Vec::from_iter(owner.chars().chain(['_']))) {
        let starts_word = letter.is_uppercase() || !letter.is_alphanumeric();
        if starts_word && !prefix.is_empty() && !prefix.ends_with('_') {
            prefix.push('_');
        }
        prefix.extend(letter.to_lowercase().filter(|it| it.is_alphanumeric()));
    }
    if prefix.is_empty() {
        name.clone()
    } else {
        format_ident!("{prefix}{}", name.unraw(), span = name.span())
    }
}

pub fn declare(input: ParseStream) -> syn::Result<TokenStream> {
    let library: Library = input.parse()?;
    let body: TokenStream = input.fork().parse()?;
    let mut kit: Kit = input.parse()?;
    let (path, private, parameter) = (&library.0, library.private(), kit.0.parameter.clone());

    let initials = kit.0.resources.iter().flatten().filter_map(|resource| {
        let (name, ty, value) = (&resource.name, &resource.ty, resource.initial.as_ref()?);
        let is_generic = mentions(ty.to_token_stream(), &|it| Some(it) == parameter.as_ref());
        let generics = is_generic.then(|| quote!(<#parameter: #path::Archetype>));
        Some(quote!(#[doc(hidden)] #[must_use] pub fn #name #generics() -> #ty { #value }))
    });
    let mut items = Vec::from_iter(initials);
    kit.replace_types(|position, ty, is_generic| {
        let (alias, generics) = (alias(position), is_generic.then(|| quote!(<#parameter>)));
        items.push(quote!(#[doc(hidden)] pub type #alias #generics = #ty;));
        alias.into()
    });

    // Exported macros all lie at the root of their crate.
    let World { attrs, vis, ident, .. } = &kit.0;
    let mut hasher = DefaultHasher::new();
    body.to_string().hash(&mut hasher);
    let callback = format_ident!("__kit_{}_{:x}", ident.unraw(), hasher.finish());
    let export = matches!(vis, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    let (cfgs, dollar) = (Vec::from_iter(cfgs(attrs)), <Token![$]>::default());
    Ok(quote! {
        #(#attrs)*
        #[allow(non_snake_case, private_interfaces, unused_imports, clippy::wildcard_imports)]
        #vis mod #ident {
            use super::*;
            #(#items)*
        }

        #(#cfgs)*
        #[doc(hidden)]
        #export
        macro_rules! #callback {
            (#dollar library:tt #dollar answers:tt [#dollar(#dollar kits:tt)*] #dollar(#dollar world:tt)*) => {
                #private::world! { #dollar library #dollar answers [#dollar(#dollar kits)* { #body }] #dollar(#dollar world)* }
            };
        }

        #(#cfgs)*
        #[doc(hidden)]
        #[allow(unused_imports)]
        #vis use #callback as #ident;
    })
}

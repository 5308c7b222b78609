//! The mistakes that show in a world's own tokens. An entry that is at fault is left out of the
//! expansion.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Path};

use super::parse::{Group, World};
use crate::errors::Errors;
use crate::tokens::{Library, generated, text};

/// The most groups in one archetype. The library has the same limit.
const MAX_GROUPS: usize = 16;

pub fn world(world: &mut World, errors: &mut Errors) {
    let twice = |name: &str| format!("`{name}` is listed twice");
    drop_repeats(&mut world.archetypes, |it| it.path.to_token_stream(), twice, errors);
    drop_repeats(&mut world.events, |it| it.ty.to_token_stream(), twice, errors);
    drop_repeats(&mut world.relations, ToTokens::to_token_stream, twice, errors);
    for archetype in &mut world.archetypes {
        drop_repeats(&mut archetype.subscriptions, |it| it.path.to_token_stream(), twice, errors);
    }
    if let Some(resources) = &mut world.resources {
        let one_per_type = |ty: &str| {
            let advice = match ty.starts_with("Field<") || ty.starts_with("Field3<") {
                true => "give each a name, which is any type, as in `Field<f32, Rain>`",
                false => "wrap one of them in a type of its own",
            };
            format!("there is already a resource of type `{ty}`; {advice}")
        };
        drop_repeats(resources, |it| it.name.to_token_stream(), twice, errors);
        drop_repeats(resources, |it| it.ty.to_token_stream(), one_per_type, errors);
    }
    for group in &mut world.groups {
        drop_repeats(&mut group.members, ToTokens::to_token_stream, twice, errors);
    }
    groups(&mut world.groups, errors);
}

/// Replaces each listed archetype and subscription with an alias that checks its role, and returns
/// those aliases.
pub fn check_roles(library: &Library, world: &mut World) -> TokenStream {
    let (mut aliases, local) = (Vec::new(), &world.ident);
    let mut check = |path: &mut Path, role| {
        let (private, span) = (library.private_at(path.span()), generated(path.span()));
        let (alias, role) =
            (format_ident!("__Listed{}", aliases.len(), span = span), Ident::new(role, span));
        aliases.push(quote_spanned! {span=>
            type #alias = #private::Checked<{ <#path as #private::#role>::CHECK }, #path, #local>;
        });
        *path = alias.into();
    };
    for entry in &mut world.archetypes {
        check(&mut entry.path, "DerivesArchetype");
        for listed in &mut entry.subscriptions {
            check(
                &mut listed.path,
                if listed.is_enum { "DeclaredStates" } else { "DeclaredSubscription" },
            );
        }
    }
    aliases.into_iter().collect()
}

fn drop_repeats<T>(
    list: &mut Vec<T>,
    key: impl Fn(&T) -> TokenStream,
    message: impl Fn(&str) -> String,
    errors: &mut Errors,
) {
    let mut seen = Vec::new();
    list.retain(|entry| {
        let name = text(key(entry));
        let is_new = !seen.contains(&name);
        if !is_new {
            errors.at(key(entry), message(&name));
        }
        seen.push(name);
        is_new
    });
}

fn groups(groups: &mut Vec<Group>, errors: &mut Errors) {
    let mut seen: Vec<(String, Vec<String>)> = Vec::new();
    groups.retain(|group| {
        let mut key = (text(&group.archetype), group.members.iter().map(text).collect::<Vec<_>>());
        key.1.sort();
        if seen.contains(&key) {
            errors.at(&group.archetype, "this group is already declared");
        } else if seen.iter().filter(|other| other.0 == key.0).count() == MAX_GROUPS {
            let why = "each one can double the pieces that its rows fall into";
            errors.at(
                &group.archetype,
                format!("an archetype has at most {MAX_GROUPS} groups: {why}"),
            );
        } else {
            seen.push(key);
            return true;
        }
        false
    });
}

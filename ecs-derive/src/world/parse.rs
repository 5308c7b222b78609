//! The grammar of `world!`.

use proc_macro2::TokenStream;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Ident, Path, Token, Type, Visibility, braced, bracketed, parenthesized, token,
};

use crate::attr::Keeping;
use crate::tokens::text;

pub struct World {
    pub attrs: Vec<Attribute>,
    pub vis: Visibility,
    pub ident: Ident,
    pub archetypes: Vec<Archetype>,
    pub groups: Vec<Group>,
    pub relations: Vec<Path>,
    /// `None` without the section, in which case `new` takes no argument.
    pub resources: Option<Vec<Resource>>,
    pub events: Vec<Event>,
}

pub struct Archetype {
    pub path: Path,
    pub subscriptions: Vec<Listed>,
}

/// A subscription, or with `enum` all the states of one.
pub struct Listed {
    pub is_enum: bool,
    pub path: Path,
}

pub struct Group {
    pub archetype: Path,
    pub members: Vec<Path>,
}

pub struct Resource {
    pub docs: Vec<Attribute>,
    pub name: Ident,
    pub ty: Type,
    pub keeping: Keeping,
}

pub struct Event {
    pub ty: Type,
    pub keeping: Keeping,
}

/// The distinct `cfg` predicates met so far, and the answers to the first of them.
pub struct Cfg<'a> {
    predicates: Vec<TokenStream>,
    answers: &'a [bool],
}

impl<'a> Cfg<'a> {
    pub fn new(answers: &'a [bool]) -> Self {
        Self { predicates: Vec::new(), answers }
    }

    pub fn unanswered(&self) -> Option<&TokenStream> {
        self.predicates.get(self.answers.len())
    }

    fn holds(&mut self, predicate: &TokenStream) -> bool {
        let known = self.predicates.iter().position(|other| text(other) == text(predicate));
        let position = known.unwrap_or_else(|| {
            self.predicates.push(predicate.clone());
            self.predicates.len() - 1
        });
        self.answers.get(position).copied().unwrap_or(true)
    }

    /// The entries of a list that are switched on. `entry` is given their other attributes.
    fn list<T>(
        &mut self,
        input: ParseStream,
        entry: impl Fn(ParseStream, &mut Self, Vec<Attribute>) -> syn::Result<T>,
    ) -> syn::Result<Vec<T>> {
        let mut entries = Vec::new();
        while !input.is_empty() {
            let (mut others, mut enabled) = (Vec::new(), true);
            for attr in input.call(Attribute::parse_outer)? {
                if attr.path().is_ident("cfg") {
                    enabled &= self.holds(&attr.meta.require_list()?.tokens);
                } else if attr.path().is_ident("doc") || attr.path().is_ident("ecs") {
                    others.push(attr);
                } else {
                    let allowed = "an entry only takes `#[cfg(..)]` and `#[ecs(..)]`";
                    return Err(syn::Error::new_spanned(attr, allowed));
                }
            }
            let entry = entry(input, self, others)?;
            entries.extend(enabled.then_some(entry));
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(entries)
    }

    fn bracketed_list<T>(
        &mut self,
        input: ParseStream,
        entry: fn(ParseStream, &mut Self, Vec<Attribute>) -> syn::Result<T>,
    ) -> syn::Result<Vec<T>> {
        let content;
        bracketed!(content in input);
        self.list(&content, entry)
    }
}

impl World {
    pub fn parse(input: ParseStream, cfg: &mut Cfg) -> syn::Result<Self> {
        let (attrs, vis) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let shape = "expected `struct Name { archetypes: [..], .. }`";
        input.parse::<Token![struct]>().map_err(|error| syn::Error::new(error.span(), shape))?;
        let ident = input.parse()?;
        if input.peek(Token![<]) {
            return Err(
                input.error("a world cannot be generic; it can list `Particle<f32>`, though")
            );
        }
        let (archetypes, groups, relations, events) = Default::default();
        let mut world =
            Self { attrs, vis, ident, archetypes, groups, relations, resources: None, events };

        let body;
        braced!(body in input);
        let mut seen = Vec::new();
        while !body.is_empty() {
            let section: Ident = body.parse()?;
            if seen.contains(&section) {
                return Err(syn::Error::new(
                    section.span(),
                    format!("`{section}` is given twice; join the lists"),
                ));
            }
            body.parse::<Token![:]>()?;
            world.parse_section(&section, &body, cfg)?;
            seen.push(section);
            if !body.is_empty() {
                body.parse::<Token![,]>()?;
            }
        }
        Ok(world)
    }

    fn parse_section(
        &mut self,
        section: &Ident,
        input: ParseStream,
        cfg: &mut Cfg,
    ) -> syn::Result<()> {
        match section.to_string().as_str() {
            "archetypes" => self.archetypes = cfg.bracketed_list(input, Archetype::parse)?,
            "groups" => self.groups = cfg.bracketed_list(input, without_options)?,
            "relations" => self.relations = cfg.bracketed_list(input, without_options)?,
            "events" => self.events = cfg.bracketed_list(input, Event::parse)?,
            "resources" if !input.peek(token::Brace) => {
                return Err(input
                    .error("resources have names, and go in braces: `resources: { time: Time }`"));
            }
            "resources" => {
                let content;
                braced!(content in input);
                self.resources = Some(cfg.list(&content, Resource::parse)?);
            }
            _ => {
                let sections =
                    "expected `archetypes`, `groups`, `relations`, `resources` or `events`";
                return Err(syn::Error::new(section.span(), sections));
            }
        }
        Ok(())
    }
}

fn without_options<T: Parse>(
    input: ParseStream,
    _: &mut Cfg,
    attrs: Vec<Attribute>,
) -> syn::Result<T> {
    match attrs.iter().find(|attr| attr.path().is_ident("ecs")) {
        Some(attr) => Err(syn::Error::new_spanned(
            attr,
            "here `#[ecs(..)]` is for resources and events; a struct has it on its declaration",
        )),
        None => input.parse(),
    }
}

impl Archetype {
    fn parse(input: ParseStream, cfg: &mut Cfg, attrs: Vec<Attribute>) -> syn::Result<Self> {
        let (path, mut subscriptions) = (without_options(input, cfg, attrs)?, Vec::new());
        if input.peek(token::Paren) {
            let content;
            parenthesized!(content in input);
            subscriptions = cfg.list(&content, without_options)?;
        }
        Ok(Self { path, subscriptions })
    }
}

impl Parse for Listed {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        Ok(Self { is_enum: input.parse::<Option<Token![enum]>>()?.is_some(), path: input.parse()? })
    }
}

impl Parse for Group {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let archetype = input.parse()?;
        if input.parse::<Option<Token![:]>>()?.is_none() {
            return Err(syn::Error::new_spanned(
                archetype,
                "a group is written `Creature: Hungry + Asleep`",
            ));
        }
        let members = Punctuated::<Path, Token![+]>::parse_separated_nonempty(input)?;
        Ok(Self { archetype, members: members.into_iter().collect() })
    }
}

impl Resource {
    fn parse(input: ParseStream, _: &mut Cfg, mut docs: Vec<Attribute>) -> syn::Result<Self> {
        let keeping = Keeping::parse(&docs, true)?;
        docs.retain(|attr| attr.path().is_ident("doc"));
        let name: Ident = input.parse()?;
        if input.parse::<Option<Token![:]>>()?.is_none() {
            return Err(syn::Error::new(name.span(), "a resource is written `name: Type`"));
        }
        Ok(Self { docs, name, ty: input.parse()?, keeping })
    }
}

impl Event {
    fn parse(input: ParseStream, _: &mut Cfg, attrs: Vec<Attribute>) -> syn::Result<Self> {
        Ok(Self { keeping: Keeping::parse(&attrs, false)?, ty: input.parse()? })
    }
}

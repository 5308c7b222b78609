//! The grammar of `world!` and `kit!`.

use proc_macro2::TokenStream;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Expr, Ident, Path, Token, Type, Visibility, braced, bracketed, parenthesized, token,
};

use super::kit::Listing;
use crate::attr::ValueOptions;
use crate::tokens::text;

pub struct World {
    pub attrs: Vec<Attribute>,
    pub vis: Visibility,
    pub ident: Ident,
    pub archetypes: Vec<Archetype>,
    pub groups: Vec<Group>,
    pub relations: Vec<Path>,
    /// `None` without the section, in which case `new` takes no argument, unless a kit needs one.
    pub resources: Option<Vec<Resource>>,
    pub events: Vec<Event>,
    /// The kits that the world lists, and the paths of the kits whose parts have been added.
    pub kits: Vec<Listing>,
    pub added_kits: Vec<String>,
    /// The resources that those kits need, and do not own.
    pub shared_resources: Vec<Resource>,
    /// For a kit: the archetype that it is for, and the subscriptions that the kit adds to that
    /// archetype.
    pub parameter: Option<Ident>,
    pub subscriptions: Vec<Listed>,
    /// Whether `model!` declares it.
    pub is_model: bool,
}

pub struct Archetype {
    pub path: Path,
    pub subscriptions: Vec<Listed>,
    kits: Vec<Path>,
}

/// A subscription, or with `enum` all the states of an enum.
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
    /// The type as it was written, here or in a kit.
    pub written: String,
    /// The resource's first value, if a kit gives one.
    pub initial: Option<Expr>,
    pub options: ValueOptions,
}

pub struct Event {
    /// The type as it was written, which is what a file calls it.
    pub name: String,
    pub ty: Type,
    pub options: ValueOptions,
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

    /// The entries of a list that are switched on. `entry` is given each entry's other attributes.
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
    pub fn parse(input: ParseStream, cfg: &mut Cfg, is_kit: bool) -> syn::Result<Self> {
        let is_model = crate::query::marker(input, "model");
        let (attrs, vis) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let shape = "expected `struct Name { archetypes: [..], .. }`";
        input.parse::<Token![struct]>().map_err(|error| syn::Error::new(error.span(), shape))?;
        let ident = input.parse()?;
        let mut parameter = None;
        if input.peek(Token![<]) {
            if !is_kit {
                return Err(
                    input.error("a world cannot be generic; it can list `Particle<f32>`, though")
                );
            }
            input.parse::<Token![<]>()?;
            parameter = Some(input.parse()?);
            input.parse::<Token![>]>()?;
        }
        let (archetypes, groups, relations, resources, events) = Default::default();
        let (kits, added_kits, shared_resources, subscriptions) = Default::default();
        let mut world = Self {
            attrs,
            vis,
            ident,
            archetypes,
            groups,
            relations,
            resources,
            events,
            kits,
            added_kits,
            shared_resources,
            parameter,
            subscriptions,
            is_model,
        };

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
            world.parse_section(&section, &body, cfg, is_kit)?;
            seen.push(section);
            if !body.is_empty() {
                body.parse::<Token![,]>()?;
            }
        }
        for (at, archetype) in world.archetypes.iter_mut().enumerate() {
            world
                .kits
                .extend(archetype.kits.drain(..).map(|path| Listing { path, under: Some(at) }));
        }
        let mut initials = world.resources.iter().flatten().filter_map(|it| it.initial.as_ref());
        if let Some(value) = initials.next().filter(|_| !is_kit) {
            return Err(syn::Error::new_spanned(
                value,
                "a world's resources get their values from its `new`",
            ));
        }
        Ok(world)
    }

    fn parse_section(
        &mut self,
        section: &Ident,
        input: ParseStream,
        cfg: &mut Cfg,
        is_kit: bool,
    ) -> syn::Result<()> {
        match section.to_string().as_str() {
            "archetypes" => self.archetypes = cfg.bracketed_list(input, Archetype::parse)?,
            "groups" => self.groups = cfg.bracketed_list(input, without_options)?,
            "relations" => self.relations = cfg.bracketed_list(input, without_options)?,
            "events" => self.events = cfg.bracketed_list(input, Event::parse)?,
            "subscriptions" if is_kit => {
                self.subscriptions = cfg.bracketed_list(input, without_options)?
            }
            "kits" => {
                let paths = cfg.bracketed_list(input, without_options)?;
                self.kits = paths.into_iter().map(|path| Listing { path, under: None }).collect();
            }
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
                    "expected `archetypes`, `groups`, `relations`, `resources`, `events` or `kits`";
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
        let path = without_options(input, cfg, attrs)?;
        let mut archetype = Self { path, subscriptions: Vec::new(), kits: Vec::new() };
        if input.peek(token::Paren) {
            let content;
            parenthesized!(content in input);
            let entries = cfg.list(&content, |input, cfg, attrs| {
                let is_kit = input.parse::<Option<Token![..]>>()?.is_some();
                Ok((is_kit, without_options::<Listed>(input, cfg, attrs)?))
            })?;
            for (is_kit, listed) in entries {
                if is_kit {
                    archetype.kits.push(listed.path)
                } else {
                    archetype.subscriptions.push(listed)
                }
            }
        }
        Ok(archetype)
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
        let options = ValueOptions::parse(&docs, true)?;
        docs.retain(|attr| attr.path().is_ident("doc"));
        let name: Ident = input.parse()?;
        if input.parse::<Option<Token![:]>>()?.is_none() {
            return Err(syn::Error::new(name.span(), "a resource is written `name: Type`"));
        }
        let ty: Type = input.parse()?;
        let initial = input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?;
        Ok(Self { docs, name, written: text(&ty), ty, initial, options })
    }
}

impl Event {
    fn parse(input: ParseStream, _: &mut Cfg, attrs: Vec<Attribute>) -> syn::Result<Self> {
        let (options, ty) = (ValueOptions::parse(&attrs, false)?, input.parse::<Type>()?);
        Ok(Self { name: text(&ty), ty, options })
    }
}

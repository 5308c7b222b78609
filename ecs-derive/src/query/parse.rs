//! The grammar of `query!`.

use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, Lifetime, LitInt, Path, Token, Type};
use syn::{braced, bracketed, parenthesized, token};

use crate::attr::FieldOptions;
use crate::errors::Errors;
use crate::tokens::positional;

pub struct Query {
    /// Whether `#[system]` has seen that it names no type parameter.
    pub is_concrete: bool,
    /// Whether `#[system]` has made the body look `@id` up where it is used.
    pub has_late_id: bool,
    pub is_grid: bool,
    pub lifetime: Option<Lifetime>,
    pub archetypes: Vec<Path>,
    pub columns: Vec<Column>,
    pub terms: Vec<Term>,
}

pub type Declaration = (FieldOptions, Type);

pub enum Column {
    Slot(Ident),
    Id(Ident),
    Tick(Ident),
    Field { mutable: bool, is_axis: bool, name: Ident, declared: Option<Box<Declaration>> },
}

pub enum Term {
    With(Path),
    Without(Path),
    Payload(Path, Vec<Column>),
    Maybe(Path, Vec<Column>),
    Entry(Path),
    Changed(Option<Path>, Ident),
}

/// Takes a `@word` that `#[system]` has put first.
pub fn marker(input: ParseStream, word: &str) -> bool {
    let ahead = input.fork();
    let is_there =
        ahead.parse::<Token![@]>().is_ok() && ahead.parse::<Ident>().is_ok_and(|it| it == word);
    if is_there {
        input.advance_to(&ahead);
    }
    is_there
}

const TERMS: &str = "expected a term: `with X`, `without X`, `X { columns }`, `maybe X { columns }`, \
                     `entry X` or `changed column`";

impl Parse for Query {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (is_concrete, has_late_id) = (marker(input, "concrete"), marker(input, "late_id"));
        let lifetime: Option<Lifetime> = input.parse()?;
        if lifetime.is_some() {
            input.parse::<Token![,]>()?;
        }
        let start = "a query starts with an archetype, as in `query!(Creature { mut pos, vel })`";
        let archetypes = Punctuated::<Path, Token![|]>::parse_separated_nonempty(input)
            .map_err(|error| syn::Error::new(error.span(), start))?;
        let columns = columns(input)?.unwrap_or_default();
        let mut terms = Vec::new();
        while !input.is_empty() {
            input.parse::<Token![,]>()?;
            if !input.is_empty() {
                terms.push(input.parse()?);
            }
        }
        Ok(Self {
            is_concrete,
            has_late_id,
            is_grid: false,
            lifetime,
            archetypes: archetypes.into_iter().collect(),
            columns,
            terms,
        })
    }
}

fn columns(input: ParseStream) -> syn::Result<Option<Vec<Column>>> {
    if input.peek(token::Paren) {
        return Err(input
            .error("columns go in braces, those of a tuple struct by position: `{ mut 0, 1 }`"));
    }
    if !input.peek(token::Brace) {
        return Ok(None);
    }
    let content;
    braced!(content in input);
    Ok(Some(content.parse_terminated(column_or_axes, Token![,])?.into_iter().flatten().collect()))
}

pub const AXES: &str = "brackets hold the two or three axes of a `grid!`, and come first: \
                        `grid!(Fish { [x, y], mass })`";

fn column_or_axes(input: ParseStream) -> syn::Result<Vec<Column>> {
    if !input.peek(token::Bracket) {
        return Ok(vec![input.parse()?]);
    }
    let content;
    let brackets = bracketed!(content in input);
    let mut axes = Vec::from_iter(content.parse_terminated(Column::parse, Token![,])?);
    axes.iter_mut().for_each(Column::make_axis);
    if matches!(axes.len(), 2 | 3) && axes.iter().all(Column::is_axis) {
        Ok(axes)
    } else {
        Err(syn::Error::new(brackets.span.join(), AXES))
    }
}

/// A field's name, or its position in a tuple struct.
pub fn column_name(input: ParseStream) -> syn::Result<Ident> {
    if !input.peek(LitInt) {
        return input.parse();
    }
    let position: syn::Index = input.parse()?;
    Ok(positional(position.index as usize, position.span))
}

impl Parse for Column {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        if input.parse::<Option<Token![@]>>()?.is_some() {
            let name: Ident = input.parse()?;
            return match name.to_string().as_str() {
                "slot" => Ok(Self::Slot(name)),
                "id" => Ok(Self::Id(name)),
                "tick" if input.peek(token::Paren) => {
                    let content;
                    parenthesized!(content in input);
                    column_name(&content).map(Self::Tick)
                }
                _ => {
                    Err(syn::Error::new(name.span(), "expected `@slot`, `@id` or `@tick(column)`"))
                }
            };
        }
        if input.peek(Token![&]) {
            return Err(
                input.error("a column needs no `&`: write `pos` to read it, `mut pos` to write it")
            );
        }
        let attrs = input.call(Attribute::parse_outer)?;
        let mutable = input.parse::<Option<Token![mut]>>()?.is_some();
        let name = column_name(input)?;
        let mut errors = Errors::default();
        let mut declared = None;
        if input.parse::<Option<Token![:]>>()?.is_some() {
            declared = Some(Box::new((FieldOptions::parse(&attrs, &mut errors), input.parse()?)));
        }
        if let Some(stray) =
            attrs.iter().find(|attr| declared.is_none() || !attr.path().is_ident("ecs"))
        {
            errors.at(stray, "a column only takes `#[ecs(..)]`, and only along with its type");
        }
        errors.into_first().map_or(Ok(Self::Field { mutable, is_axis: false, name, declared }), Err)
    }
}

impl Parse for Term {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let first: Path = input.parse().map_err(|error| syn::Error::new(error.span(), TERMS))?;
        if let Some(columns) = columns(input)? {
            return Ok(Self::Payload(first, columns));
        }
        let keyword = first.get_ident().map(Ident::to_string).unwrap_or_default();
        let term = match keyword.as_str() {
            "with" => Self::With(input.parse()?),
            "without" => Self::Without(input.parse()?),
            "entry" => Self::Entry(input.parse()?),
            "maybe" => Self::Maybe(input.parse()?, columns(input)?.unwrap_or_default()),
            "changed" if input.peek(LitInt) => Self::Changed(None, column_name(input)?),
            "changed" => {
                let path: Path = input.parse()?;
                match input.parse::<Option<Token![.]>>()? {
                    Some(_) => Self::Changed(Some(path), column_name(input)?),
                    None => Self::Changed(None, path.require_ident()?.clone()),
                }
            }
            _ => return Err(syn::Error::new_spanned(first, TERMS)),
        };
        if input.peek(Token![+]) || input.peek(Token![|]) {
            let advice =
                "for both write `with A, with B`; for either, test `maybe A, maybe B` in the loop";
            return Err(input.error(format!("a term names one subscription: {advice}")));
        }
        if input.peek(token::Brace) {
            let advice = "for a payload's columns write `X { columns }` or `maybe X { columns }`";
            return Err(input.error(format!("`{keyword}` takes no columns; {advice}")));
        }
        Ok(term)
    }
}

impl Column {
    pub fn ident(&self) -> &Ident {
        let (Self::Slot(name) | Self::Id(name) | Self::Tick(name) | Self::Field { name, .. }) =
            self;
        name
    }

    pub fn is_field(&self, wanted: &Ident) -> bool {
        matches!(self, Self::Field { name, .. } if name.unraw() == wanted.unraw())
    }

    pub fn is_axis(&self) -> bool {
        matches!(self, Self::Field { is_axis: true, .. })
    }

    fn make_axis(&mut self) {
        if let Self::Field { is_axis, .. } = self {
            *is_axis = true;
        }
    }
}

impl Query {
    /// Three columns whose names say that they are axes need no brackets.
    pub fn into_grid(mut self) -> Self {
        if matches!(&*self.item_names().join(" "), "x y z" | "x y height")
            && self.columns.len() == 3
            && !self.columns[0].is_axis()
        {
            self.columns.iter_mut().for_each(Column::make_axis);
        }
        Self { is_grid: true, ..self }
    }

    /// The columns of all lists, each with its subscription if it is not the archetype's own.
    pub fn all_columns(&self) -> impl Iterator<Item = (Option<&Path>, &Column)> {
        self.column_lists().flat_map(|(owner, columns)| columns.iter().map(move |it| (owner, it)))
    }

    /// How many columns at the start are in brackets.
    pub fn axes(&self) -> usize {
        self.all_columns().take_while(|(_, column)| column.is_axis()).count()
    }

    /// Each list of columns, with its subscription if it is not the archetype's own.
    pub fn column_lists(&self) -> impl Iterator<Item = (Option<&Path>, &[Column])> {
        let payloads = self.terms.iter().filter_map(|term| match term {
            Term::Payload(path, columns) | Term::Maybe(path, columns) => {
                Some((Some(path), &columns[..]))
            }
            _ => None,
        });
        [(None, &self.columns[..])].into_iter().chain(payloads)
    }

    /// The subscription that a `changed` term is about: the one it names, or else the one whose
    /// column of that name the query reads, unless it reads the archetype's.
    pub fn owner_of<'a>(&'a self, named: Option<&'a Path>, column: &Ident) -> Option<&'a Path> {
        let reads_it = |(_, columns): &(_, &[Column])| columns.iter().any(|c| c.is_field(column));
        named.or_else(|| self.column_lists().find(reads_it)?.0)
    }

    /// For each item, the name that a pattern would bind it to.
    pub fn item_names(&self) -> Vec<String> {
        let of_column = |column: &Column| match column {
            Column::Tick(_) => "tick".to_owned(),
            _ => column.ident().unraw().to_string(),
        };
        let mut names: Vec<_> = self.columns.iter().map(of_column).collect();
        for term in &self.terms {
            match term {
                Term::Payload(_, columns) => names.extend(columns.iter().map(of_column)),
                Term::Maybe(_, columns) if columns.len() == 1 => names.push(of_column(&columns[0])),
                Term::Maybe(path, _) | Term::Entry(path) => names.push(snake_case(path)),
                Term::With(_) | Term::Without(_) | Term::Changed(..) => {}
            }
        }
        names
    }
}

pub fn snake_case(path: &Path) -> String {
    let name = path.segments.last().map(|last| last.ident.unraw().to_string()).unwrap_or_default();
    let (letters, mut snake) = (Vec::from_iter(name.chars()), String::new());
    for (at, letter) in letters.iter().enumerate() {
        // `HTTPOk` is two words.
        let ends_a_word = || {
            !letters[at - 1].is_uppercase()
                || letters.get(at + 1).is_some_and(|it| it.is_lowercase())
        };
        if letter.is_uppercase() && at > 0 && ends_a_word() {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    snake
}

impl Term {
    pub fn subscription(&self) -> Option<&Path> {
        match self {
            Self::With(path) | Self::Without(path) | Self::Entry(path) => Some(path),
            Self::Payload(path, _) | Self::Maybe(path, _) => Some(path),
            Self::Changed(path, _) => path.as_ref(),
        }
    }
}

//! What an entity's colour stands for.

use super::legend::{Legend, Mark};
use crate::explore::call::Refusal;
use crate::explore::scalar::{self, Reader};
use crate::reflect::{ArchetypeRef, EntityRef, Reflection, SubscriptionRef};

pub(super) enum Colouring {
    Archetype,
    /// What an entity carries in its lattice.
    Value,
    State,
    Subscriptions,
    In(String),
    Field(String),
}

impl Colouring {
    pub(super) fn parse(text: &str, world: Reflection) -> Result<Self, Refusal> {
        let any = |has: &dyn Fn(ArchetypeRef) -> bool| world.archetypes().any(has);
        Ok(match (text, text.split_once(':')) {
            ("archetype", _) => Self::Archetype,
            ("value", _) => Self::Value,
            ("state", _) => Self::State,
            ("subscriptions", _) => Self::Subscriptions,
            (_, Some(("in", name))) if any(&|it| it.subscription(name).is_some()) => {
                Self::In(name.to_owned())
            }
            (_, Some(("field", path))) if any(&|it| it.column(scalar::split(path).0).is_some()) => {
                Self::Field(path.to_owned())
            }
            _ => {
                return Err(Refusal::bad(format_args!(
                    "`{text}` is not among the `colours` that api/world lists"
                )));
            }
        })
    }
}

enum Brush<'w> {
    /// The sets that matter, and the marks of the mixtures that were met so far.
    Sets(Vec<SubscriptionRef<'w>>, Vec<(u64, Mark)>),
    Values(Reader<'w>),
    Blank,
}

/// Marks the entities of one frame.
pub(super) struct Painter<'a, 'w> {
    colouring: &'a Colouring,
    /// By the hash of an archetype's name.
    brushes: Vec<(u64, Brush<'w>)>,
}

impl<'a, 'w> Painter<'a, 'w> {
    pub(super) fn new(colouring: &'a Colouring) -> Self {
        Self { colouring, brushes: Vec::new() }
    }

    #[inline]
    pub(super) fn mark(&mut self, entity: EntityRef<'w>, legend: &mut Legend) -> Mark {
        let (archetype, colouring) = (entity.archetype(), self.colouring);
        let known = self.brushes.iter().position(|it| it.0 == archetype.name_hash());
        let at = known.unwrap_or_else(|| self.add_brush(archetype, legend));
        match &mut self.brushes[at].1 {
            Brush::Blank => Mark::NoValue,
            Brush::Values(read) => legend.mark(read(entity)),
            Brush::Sets(sets, marks) => {
                let mixture =
                    sets.iter().fold(0, |bits, set| bits << 1 | u64::from(set.contains(entity)));
                marks.iter().find(|it| it.0 == mixture).map(|it| it.1).unwrap_or_else(|| {
                    let mark = legend.class(&label(colouring, entity, sets));
                    marks.extend((marks.len() < 64).then_some((mixture, mark)));
                    mark
                })
            }
        }
    }

    #[cold]
    fn add_brush(&mut self, archetype: ArchetypeRef<'w>, legend: &mut Legend) -> usize {
        let sets = |matters: fn(&SubscriptionRef) -> bool| {
            Brush::Sets(archetype.subscriptions().filter(matters).take(64).collect(), Vec::new())
        };
        let brush = match self.colouring {
            Colouring::Archetype => sets(|_| false),
            Colouring::State => sets(|it| it.is_state()),
            Colouring::Subscriptions => sets(|_| true),
            Colouring::In(name) => {
                Brush::Sets(Vec::from_iter(archetype.subscription(name)), Vec::new())
            }
            Colouring::Field(path) => {
                scalar::reader_of(archetype, path).map_or(Brush::Blank, Brush::Values)
            }
            Colouring::Value => Brush::Blank,
        };
        // The colours go by the order of the declarations, and not by that of the rows.
        if let Brush::Sets(sets, _) = &brush
            && legend.has_no_classes()
        {
            for first in sets.iter().filter_map(|it| it.members().next()) {
                legend.class(&label(self.colouring, first, sets));
            }
        }
        self.brushes.push((archetype.name_hash(), brush));
        self.brushes.len() - 1
    }
}

#[cold]
fn label(colouring: &Colouring, entity: EntityRef, sets: &[SubscriptionRef]) -> String {
    let names = Vec::from_iter(sets.iter().filter(|it| it.contains(entity)).map(|it| it.name()));
    match colouring {
        _ if !names.is_empty() => names.join(" + "),
        Colouring::In(name) => format!("not {name}"),
        Colouring::Archetype => entity.archetype().name().to_owned(),
        _ => "in none".to_owned(),
    }
}

//! All that could be drawn of a world, and what is drawn unasked.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::columns;
use super::layer::{About, Kind, Layer};
use super::view::Rect;
use crate::AnyId;
use crate::explore::call::Refusal;
use crate::reflect::Reflection;

pub(super) struct Listed<'w> {
    pub(super) name: String,
    pub(super) about: About,
    pub(super) layer: Box<dyn Layer + 'w>,
}

pub(in crate::explore) struct Scene<'w> {
    pub(super) world: Reflection<'w>,
    /// From the bottom to the top.
    all: Vec<Listed<'w>>,
}

impl<'w> Scene<'w> {
    pub(in crate::explore) fn new(
        world: Reflection<'w>,
        resources: Vec<(&str, Box<dyn Layer + 'w>)>,
    ) -> Self {
        let resources = resources.into_iter().map(|(name, layer)| (name.to_owned(), layer));
        let all = resources.chain(world.archetypes().filter_map(|it| columns::of(world, it)));
        let mut all =
            Vec::from_iter(all.map(|(name, layer)| Listed { name, about: layer.about(), layer }));
        all.sort_by_key(|it| it.about.kind);
        Self { world, all }
    }

    /// Each entity is drawn once, and one field covers the ground. A grid may follow only some of an archetype.
    fn is_shown(&self, Listed { name, about, .. }: &Listed) -> bool {
        let is_in = |kind, archetype| {
            self.all
                .iter()
                .any(|it| it.about.kind == kind && it.about.archetypes.contains(archetype))
        };
        match about.kind {
            Kind::Field => self.all[0].name == *name,
            Kind::Lattice => true,
            Kind::Grid => !about.archetypes.iter().all(|it| is_in(Kind::Points, it)),
            Kind::Points => !about.archetypes.iter().any(|it| is_in(Kind::Lattice, it)),
        }
    }

    pub(super) fn chosen(&self, names: &[String]) -> Result<Vec<&Listed<'w>>, Refusal> {
        let known = || self.all.iter().map(|it| &it.name);
        if let Some(name) = names.iter().find(|name| known().all(|it| it != *name)) {
            return Err(Refusal::unknown("layer", name, known()));
        }
        Ok(self
            .all
            .iter()
            .filter(
                |it| if names.is_empty() { self.is_shown(it) } else { names.contains(&it.name) },
            )
            .collect())
    }

    /// The space that the layers lie in. Positions lie in that of the other layers, if there are any.
    pub(super) fn bounds(&self, layers: &[&Listed]) -> Rect {
        let own = layers.iter().filter_map(|it| it.about.bounds).reduce(Rect::with);
        let any = || self.all.iter().filter_map(|it| it.about.bounds).reduce(Rect::with);
        let found = || {
            layers.iter().filter_map(|it| it.layer.extent()).reduce(Rect::with).map(Rect::rounded)
        };
        let is_sound = |it: &Rect| it.size().iter().all(|side| side.is_normal());
        own.or_else(any).or_else(found).filter(is_sound).unwrap_or(Rect([-1.0; 2], [1.0; 2]))
    }

    pub(in crate::explore) fn seats_of(&self, id: AnyId) -> BTreeMap<String, String> {
        self.all.iter().filter_map(|it| Some((it.name.clone(), it.layer.seat_of(id)?))).collect()
    }

    pub(in crate::explore) fn layers(&self) -> Json {
        let describe = |it: &Listed| {
            let mut about = json!(it.about);
            (about["name"], about["shown"]) = (json!(it.name), json!(self.is_shown(it)));
            about
        };
        self.all.iter().map(describe).collect()
    }

    /// What entities can be coloured by. The first is the likeliest to tell them apart.
    pub(in crate::explore) fn colours(&self) -> Vec<String> {
        let is_drawn =
            |name: &str| self.all.iter().flat_map(|it| &it.about.archetypes).any(|it| it == name);
        let drawn = self.world.archetypes().filter(|it| is_drawn(it.name()));
        let sets = drawn.clone().flat_map(|it| it.subscriptions());
        let general = [
            ("value", self.all.iter().any(|it| it.about.has_values)),
            ("archetype", drawn.clone().count() > 1),
            ("state", sets.clone().any(|it| it.is_state())),
            ("subscriptions", sets.clone().count() > 0),
            ("archetype", true),
        ];
        let general = general.into_iter().filter(|it| it.1).map(|it| it.0.to_owned());
        let fields = drawn.flat_map(|it| it.all_columns()).map(|it| format!("field:{}", it.path()));
        let mut colours = Vec::new();
        for colour in general.chain(sets.map(|it| format!("in:{}", it.name()))).chain(fields) {
            colours.extend((!colours.contains(&colour)).then_some(colour));
        }
        colours
    }
}

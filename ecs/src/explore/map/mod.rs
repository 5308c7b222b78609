//! The map: as much of a world as a screen can show, and as there is time for.

// Each uses only those before it.
mod view;

mod axes;
mod legend;

mod colour;

mod layer;

#[cfg(feature = "sim")]
mod cells;
mod points;

mod columns;
#[cfg(feature = "spatial")]
mod grids;

mod scene;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::json;

use self::colour::Colouring;
pub(super) use self::layer::Layer;
use self::layer::{Job, Kind, Picture};
use self::legend::{Legend, Scale, Shades};
pub(super) use self::scene::Scene;
use self::view::{Point, Rect, View};
use super::call::{self, Answer, Named, Pick, Refusal, answer};

/// How many entities or cells of a layer are drawn: at least, at first, and at most.
const DETAIL: [f64; 3] = [4000.0, 30_000.0, 2_000_000.0];
/// Two pages may ask for different colours, and a script for any number.
const MAX_LEGENDS: usize = 64;

/// What one frame leaves for the next, so that the picture is steady.
pub(super) struct Map {
    detail: f64,
    /// By layer.
    one_in: BTreeMap<String, usize>,
    /// By colour, or by field.
    legends: BTreeMap<(Kind, String), Legend>,
}

impl Default for Map {
    fn default() -> Self {
        Self { detail: DETAIL[1], one_in: BTreeMap::new(), legends: BTreeMap::new() }
    }
}

#[derive(Serialize)]
pub(super) struct Frame {
    tick: u64,
    revision: u64,
    view: View,
    bounds: Rect,
    selected: Option<Point>,
    colour: String,
    /// That of the entities.
    legend: Scale,
    layers: Vec<Drawn>,
}

#[derive(Serialize)]
struct Drawn {
    name: String,
    kind: Kind,
    #[serde(flatten)]
    picture: Picture,
    shades: Shades,
    /// A field has its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    legend: Option<Scale>,
}

impl Map {
    /// `time` is how long a frame should take, if that matters.
    pub(super) fn frame(
        &mut self,
        scene: &Scene,
        asked: &call::Frame,
        (tick, revision): (u64, u64),
        time: Option<Duration>,
    ) -> Result<Frame, Refusal> {
        let (start, layers) = (Instant::now(), scene.chosen(&asked.layer)?);
        let selected =
            asked.selected.and_then(|id| layers.iter().find_map(|it| it.layer.locate(id.0)));
        let bounds = scene.bounds(&layers);
        let view = View::new(asked, bounds, selected.filter(|_| asked.follow))?;
        let colour = asked.colour.clone().unwrap_or_else(|| scene.colours().swap_remove(0));
        let colouring = Colouring::parse(&colour, scene.world)?;
        let detail = time.map_or(DETAIL[2], |_| self.detail) as usize;
        if self.legends.len() > MAX_LEGENDS {
            self.legends.clear();
        }

        let mut drawn = Vec::new();
        for it in layers {
            let (kind, name) = (it.about.kind, it.name.clone());
            let key = if kind == Kind::Field {
                (kind, name.clone())
            } else {
                (Kind::Points, colour.clone())
            };
            let (legend, one_in) = (
                self.legends.entry(key).or_default(),
                self.one_in.entry(name.clone()).or_default(),
            );
            let mut job = Job {
                world: scene.world,
                view,
                z: asked.z,
                detail,
                one_in,
                colouring: &colouring,
                legend,
            };
            let (picture, marks) = it.layer.draw(&mut job);
            let legend = (kind == Kind::Field).then(|| job.legend.settle(false, time.is_none()));
            drawn.push((name, kind, picture, marks, legend));
        }
        let legend = self
            .legends
            .entry((Kind::Points, colour.clone()))
            .or_default()
            .settle(true, time.is_none());
        let layers =
            Vec::from_iter(drawn.into_iter().map(|(name, kind, picture, marks, own)| Drawn {
                name,
                kind,
                picture,
                shades: own.as_ref().unwrap_or(&legend).shades(marks),
                legend: own,
            }));
        if let Some(time) = time {
            self.adapt(
                time.div_duration_f64(start.elapsed()),
                layers.iter().any(|it| it.picture.one_in > 1),
            );
        }
        Ok(Frame { tick, revision, view, bounds, selected, colour, legend, layers })
    }

    /// `room` is the time that a frame may take, over the time that the last one took.
    fn adapt(&mut self, room: f64, is_thinned: bool) {
        if room < 0.9 || room > 1.4 && is_thinned {
            self.detail = (self.detail * room.clamp(0.7, 1.25)).clamp(DETAIL[0], DETAIL[2]);
        }
    }
}

/// The entity that is nearest to a point, and the value of each field there.
pub(super) fn pick(scene: &Scene, &Pick { x, y, radius, z, ref layer }: &Pick) -> Answer {
    let layers = scene.chosen(layer)?;
    let found = layers.iter().rev().filter_map(|it| it.layer.nearest([x, y], z, radius));
    let entity = found.min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| Named(it.1));
    let values =
        layers.iter().filter_map(|it| Some((&it.name, it.layer.value_at([x, y], z)?.to_string())));
    answer(json!({ "entity": entity, "values": BTreeMap::from_iter(values) }))
}

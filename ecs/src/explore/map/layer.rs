//! What all that can be drawn has in common.

use serde::Serialize;

use super::colour::Colouring;
use super::legend::{Legend, Mark, as_base64};
use super::view::{Point, Rect, View};
use crate::AnyId;
use crate::explore::scalar::Scalar;
use crate::reflect::Reflection;

/// From the bottom to the top.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Field,
    Lattice,
    #[cfg_attr(not(feature = "spatial"), expect(dead_code))]
    Grid,
    /// A position among an archetype's fields.
    Points,
}

#[derive(Serialize)]
pub(in crate::explore) struct About {
    pub(super) kind: Kind,
    pub(super) archetypes: Vec<String>,
    pub(super) bounds: Option<Rect>,
    /// The number of cells along the third axis.
    pub(super) depth: u32,
    /// Whether a lattice's entities carry values.
    #[serde(skip)]
    pub(super) has_values: bool,
}

pub(in crate::explore) struct Job<'a, 'w> {
    pub(super) world: Reflection<'w>,
    pub(super) view: View,
    #[cfg_attr(not(feature = "sim"), expect(dead_code))]
    pub(super) z: u32,
    /// About how many entities or cells to draw at most.
    pub(super) detail: usize,
    /// The share that the last frame drew, or zero.
    pub(super) one_in: &'a mut usize,
    pub(super) colouring: &'a Colouring,
    pub(super) legend: &'a mut Legend,
}

/// Where a layer's marks go.
#[derive(Serialize)]
pub(in crate::explore) struct Picture {
    /// Above one, it is a sample.
    pub(super) one_in: usize,
    #[serde(flatten)]
    pub(super) places: Places,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Places {
    Points {
        window: Rect,
        /// Two `u16`s for each mark, which go from one side of the window to the other.
        #[serde(serialize_with = "as_base64")]
        points: Vec<u8>,
    },
    /// Row by row, every `stride`th cell from the `first` on.
    #[cfg(feature = "sim")]
    Cells { first: [u32; 2], size: [u32; 2], stride: u32, hexagonal: bool },
}

pub(in crate::explore) trait Layer {
    fn about(&self) -> About;

    fn draw(&self, job: &mut Job) -> (Picture, Vec<Mark>);

    /// The corners of what it holds, for a layer without bounds.
    fn extent(&self) -> Option<Rect> {
        None
    }

    fn locate(&self, _: AnyId) -> Option<Point> {
        None
    }

    /// For a lattice: an entity's cell, and the value that it carries.
    fn seat_of(&self, _: AnyId) -> Option<String> {
        None
    }

    /// An entity within the radius, and its distance.
    fn nearest(&self, _: Point, _z: u32, _radius: f64) -> Option<(f64, AnyId)> {
        None
    }

    fn value_at(&self, _: Point, _z: u32) -> Option<Scalar> {
        None
    }
}

//! An area in a file. These names are part of the format.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Area, HEXAGONAL, from_xyz, xyz};

/// Squares that wrap along both axes or along neither have only the first three fields.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Area")]
struct Saved {
    width: u32,
    height: u32,
    wraps: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    shape: Option<Shape>,
}

#[derive(Serialize, Deserialize)]
struct Shape {
    depth: Option<u32>,
    wraps: [bool; 3],
    is_hexagonal: bool,
}

impl<const N: usize> Serialize for Area<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (size, wraps, is_hexagonal) = (self.size, self.wrapping_axes(), self.is_hexagonal());
        let is_plain = N == 2 && !is_hexagonal && wraps[0] == wraps[1];
        let shape = Shape { depth: size.get(2).copied(), wraps: xyz(wraps, false), is_hexagonal };
        let shape = (!is_plain).then_some(shape);
        Saved { width: size[0], height: size[1], wraps: self.wraps(), shape }.serialize(serializer)
    }
}

impl<'de, const N: usize> Deserialize<'de> for Area<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved { width, height, wraps, shape } = Saved::deserialize(deserializer)?;
        let Shape { depth, wraps, is_hexagonal } =
            shape.unwrap_or(Shape { depth: None, wraps: [wraps; 3], is_hexagonal: false });
        let axes = 2 + usize::from(depth.is_some());
        if axes != N || is_hexagonal && N != 2 {
            return Err(D::Error::custom(format_args!(
                "an area has {axes} axes where {N} are expected"
            )));
        }
        let flags = if is_hexagonal { HEXAGONAL } else { 0 };
        let area = Self::new(from_xyz([width, height, depth.unwrap_or(1)]));
        area.and_then(|area| Self { flags, ..area }.wrap(from_xyz(wraps))).map_err(D::Error::custom)
    }
}

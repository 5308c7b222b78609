//! From values to shades, and what each shade means.

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use serde::{Serialize, Serializer};

use crate::explore::scalar::Scalar;

/// A shade is a byte: zero for nothing there, one for no value, then the classes, and then the steps of a ramp.
const FIRST_CLASS: u8 = 2;
const FIRST_STEP: u8 = 16;
/// All further values share one more class.
const MAX_CLASSES: usize = 11;
const MAX_LABEL: usize = 60;

/// A value whose shade is not settled until all others are known.
#[derive(Clone, Copy)]
pub(in crate::explore) enum Mark {
    #[cfg_attr(not(feature = "sim"), expect(dead_code))]
    Nothing,
    NoValue,
    Class(u8),
    Level(f64),
}

/// It lasts from frame to frame, so that a value keeps its colour.
pub(super) struct Legend {
    classes: Vec<String>,
    range: Option<[f64; 2]>,
    /// The range of this frame's levels.
    seen: [f64; 2],
    /// It has had fractions, or more than a few whole numbers.
    is_ramp: bool,
}

const NONE_SEEN: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];

impl Default for Legend {
    fn default() -> Self {
        Self { classes: Vec::new(), range: None, seen: NONE_SEEN, is_ramp: false }
    }
}

#[derive(Clone, Serialize)]
pub(super) struct Scale {
    classes: Vec<String>,
    range: Option<[f64; 2]>,
    /// The number that the first class stands for, if a few whole numbers are the classes.
    #[serde(skip)]
    first: Option<f64>,
}

impl Legend {
    pub(super) fn has_no_classes(&self) -> bool {
        self.classes.is_empty()
    }

    pub(super) fn class(&mut self, label: &str) -> Mark {
        let label = &label[..label.floor_char_boundary(MAX_LABEL)];
        let known = self.classes.iter().take(MAX_CLASSES).position(|it| it == label);
        let nth = known.unwrap_or(self.classes.len().min(MAX_CLASSES));
        if nth == self.classes.len() {
            self.classes.push(if nth == MAX_CLASSES { "others" } else { label }.to_owned());
        }
        Mark::Class(nth as u8)
    }

    #[inline]
    pub(super) fn mark(&mut self, value: Scalar) -> Mark {
        match (value.number(), &value) {
            (Some(level), _) if level.is_finite() => {
                self.is_ramp |= !matches!(value, Scalar::Whole(_));
                self.seen = [self.seen[0].min(level), self.seen[1].max(level)];
                Mark::Level(level)
            }
            (_, Scalar::Absent | Scalar::Missing) => Mark::NoValue,
            (_, &Scalar::Truth(truth)) => {
                if self.classes.is_empty() {
                    self.classes = vec!["false".to_owned(), "true".to_owned()];
                }
                self.class(if truth { "true" } else { "false" })
            }
            (_, Scalar::Text(text)) => self.class(text),
            _ => self.class(&value.to_string()),
        }
    }

    /// Ends a frame. `counts_kinds` is whether a few whole numbers are likely to be teams or the like.
    /// Unless it `is_exact`, the range keeps its old ends while they roughly fit, so that the colours are steady.
    pub(super) fn settle(&mut self, counts_kinds: bool, is_exact: bool) -> Scale {
        let [low, high] = std::mem::replace(&mut self.seen, NONE_SEEN);
        if low <= high {
            let both = self.range.map_or([low, high], |old| [old[0].min(low), old[1].max(high)]);
            let fills_it = high - low >= (both[1] - both[0]) / 2.0;
            self.is_ramp |= both[1] - both[0] >= 8.0;
            let stays = fills_it && !is_exact || counts_kinds && !self.is_ramp;
            self.range = Some(if stays { both } else { [low, high] });
        }
        match self.range.filter(|_| counts_kinds && !self.is_ramp && self.classes.is_empty()) {
            Some([low, high]) => {
                let classes =
                    (0..=(high - low) as u8).map(|nth| (low + f64::from(nth)).to_string());
                Scale { classes: classes.collect(), range: None, first: Some(low) }
            }
            None => Scale { classes: self.classes.clone(), range: self.range, first: None },
        }
    }
}

impl Scale {
    pub(super) fn shades(&self, marks: Vec<Mark>) -> Shades {
        let steps = f64::from(u8::MAX - FIRST_STEP);
        let (low, factor, first) = match (self.first, self.range) {
            (Some(first), _) => (first, 1.0, FIRST_CLASS),
            (_, Some([low, high])) if low < high => (low, steps / (high - low), FIRST_STEP),
            _ => (0.0, 0.0, FIRST_STEP + steps as u8 / 2),
        };
        Shades { marks, low, factor, first }
    }
}

/// They are worked out as they are sent, on the server's thread.
pub(super) struct Shades {
    marks: Vec<Mark>,
    low: f64,
    factor: f64,
    first: u8,
}

impl Serialize for Shades {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let shade = |mark: &Mark| match *mark {
            Mark::Nothing => 0,
            Mark::NoValue => 1,
            Mark::Class(nth) => FIRST_CLASS + nth,
            Mark::Level(level) => {
                self.first.saturating_add(((level - self.low) * self.factor + 0.5) as u8)
            }
        };
        as_base64(&Vec::from_iter(self.marks.iter().map(shade)), to)
    }
}

pub(super) fn as_base64<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(&Base64Display::new(bytes, &STANDARD))
}

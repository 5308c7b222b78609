//! Entities in continuous space.

use super::colour::Painter;
use super::layer::{About, Job, Layer, Picture, Places};
use super::legend::Mark;
use super::view::{Point, Rect};
use crate::AnyId;
use crate::reflect::EntityRef;

/// A dot covers about so many pixels each way, so a second one there would not be seen.
const DOT: f64 = 1.5;
/// So many entities give an idea of where all are.
const GLIMPSE: usize = 2048;
/// What [`Positions::scans_per_mark`] is for positions whose type is known.
pub(super) const QUICK_SCAN: usize = 256;

pub(super) trait Positions<'w> {
    fn about(&self) -> About;

    /// How many entities there may be.
    fn len(&self) -> usize;

    /// How many entities outside the screen may be looked at, in place of one that is drawn.
    fn scans_per_mark(&self) -> usize {
        QUICK_SCAN
    }

    /// Visits about one in so many entities, if they are inside.
    fn scan(&self, one_in: usize, inside: Rect, visit: &mut dyn FnMut(EntityRef<'w>, Point));

    fn position_of(&self, id: AnyId) -> Option<Point>;
}

pub(super) struct Scatter<'w>(pub(super) Box<dyn Positions<'w> + 'w>);

impl Scatter<'_> {
    /// The share to draw. It stays the same while it nearly fits, since another share is of other entities.
    fn one_in(&self, job: &Job) -> usize {
        if self.0.len() <= job.detail {
            return 1;
        }
        let (glimpsed, mut inside) = (self.0.len().div_ceil(GLIMPSE), 0);
        self.0.scan(glimpsed, job.view.window(), &mut |_, _| inside += glimpsed);
        let work = inside.max(self.0.len() / self.0.scans_per_mark());
        let (best, last) = (work.div_ceil(job.detail).max(1), *job.one_in);
        if best > 1 && best.abs_diff(last) <= best / 4 { last } else { best }
    }
}

impl Layer for Scatter<'_> {
    fn about(&self) -> About {
        self.0.about()
    }

    fn draw(&self, job: &mut Job) -> (Picture, Vec<Mark>) {
        *job.one_in = self.one_in(job);
        let (window, mut painter) = (job.view.window(), Painter::new(job.colouring));
        let [columns, rows] = job.view.pixels().map(|side| (side / DOT) as usize);
        let mut is_taken = vec![0_u64; (columns * rows).div_ceil(64)];
        let room = (self.0.len() / *job.one_in).min(columns * rows).min(2 * job.detail);
        let (mut points, mut marks) = (Vec::with_capacity(4 * room), Vec::with_capacity(room));
        self.0.scan(*job.one_in, window, &mut |entity, position| {
            let [x, y] = window.place_of(position);
            let dot =
                ((usize::from(y) * rows) >> 16) * columns + ((usize::from(x) * columns) >> 16);
            let (word, bit) = (&mut is_taken[dot / 64], 1 << (dot % 64));
            if *word & bit == 0 {
                *word |= bit;
                points.extend_from_slice([x, y].map(u16::to_le_bytes).as_flattened());
                marks.push(painter.mark(entity, job.legend));
            }
        });
        (Picture { one_in: *job.one_in, places: Places::Points { window, points } }, marks)
    }

    fn extent(&self) -> Option<Rect> {
        let mut extent = None::<Rect>;
        self.0.scan(self.0.len().div_ceil(4 * GLIMPSE), Rect::ALL, &mut |_, at| {
            extent = Some(extent.map_or(Rect(at, at), |it| it.with(Rect(at, at))));
        });
        extent
    }

    fn locate(&self, id: AnyId) -> Option<Point> {
        self.0.position_of(id)
    }

    fn nearest(&self, to: Point, _: u32, radius: f64) -> Option<(f64, AnyId)> {
        let mut nearest = None;
        self.0.scan(1, Rect::around(to, [radius; 2]), &mut |entity, [x, y]| {
            let distance = (x - to[0]).hypot(y - to[1]);
            if distance <= nearest.map_or(radius, |(best, _)| best) {
                nearest = Some((distance, entity.id()));
            }
        });
        nearest
    }
}

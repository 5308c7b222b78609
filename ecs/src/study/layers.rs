//! The fields, lattices and grids among a model's resources, which a study films and records unasked.

use std::any::Any;
use std::marker::PhantomData;

use serde::Serialize;
use serde_json::Value;

use super::Canvas;
use crate::bounds::ArchetypeOrFamily;
#[cfg(feature = "explore")]
use crate::explore::Explorable;
#[cfg(feature = "record")]
use crate::record::{Recorded, Recorder};
use crate::sim::{Area, Clock, Field, Lattice};
use crate::{AnyId, HasResource};

/// Without the explorer, it asks for nothing.
#[cfg(not(feature = "explore"))]
pub trait Explorable {}

#[cfg(not(feature = "explore"))]
impl<M> Explorable for M {}

/// A world that [`model!`](crate::model) declares.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a model",
    label = "declare it with `model!` in place of `world!`"
)]
pub trait Model: HasResource<Clock> + Explorable {
    #[doc(hidden)]
    fn layers() -> Layers<Self>;
}

/// Draws a resource. The list has the kinds of agents that were seen so far, whose positions are their colours.
type Paint<M> = fn(&M, &mut Canvas, &mut Kinds);
#[cfg(feature = "record")]
type Record<M> = fn(Recorder<M>, &M, &str) -> Recorder<M>;

#[doc(hidden)]
pub struct Layers<M: HasResource<Clock>> {
    /// From the bottom to the top.
    pub(super) paints: Vec<Paint<M>>,
    #[cfg(feature = "record")]
    pub(super) records: Vec<(&'static str, Record<M>)>,
    pub saved: Vec<fn(&M) -> &dyn Any>,
    /// The names of the resources that a save leaves out.
    pub transient: Vec<&'static str>,
}

impl<M: HasResource<Clock>> Default for Layers<M> {
    fn default() -> Self {
        Self {
            paints: Vec::new(),
            #[cfg(feature = "record")]
            records: Vec::new(),
            saved: Vec::new(),
            transient: Vec::new(),
        }
    }
}

/// The archetypes and values that a film has shown, in the order of their colours.
#[derive(Default)]
pub struct Kinds(Vec<(u64, Value)>);

impl Kinds {
    /// Colours repeat anyway, so only the first few kinds are told apart.
    fn position(&mut self, kind: (u64, Value)) -> u8 {
        let known = self.0.iter().position(|it| *it == kind).unwrap_or(self.0.len());
        self.0.extend((known == self.0.len() && known < 30).then_some(kind));
        known as u8
    }

    fn of_agent(&mut self, id: AnyId, value: impl Serialize) -> u8 {
        self.position((
            (id.to_bits() >> 64) as u64,
            serde_json::to_value(value).unwrap_or_default(),
        ))
    }
}

/// Sets the scale, and returns where each cell is drawn, if it is. A box is seen from its first layer.
fn view<const N: usize>(
    area: Area<N>,
    canvas: &mut Canvas,
) -> impl Fn([u32; N]) -> Option<[f64; 2]> + use<N> {
    canvas.show(area.size()[0].max(area.size()[1]).into());
    move |cell| {
        Some([area.centre(cell)[0] - 0.5, cell[1].into()]).filter(|&it| Canvas::is_in_view(it))
    }
}

/// `model!` asks `Probe::<R>` about each resource. The inherent functions answer where there are any, and
/// [`NoLayer`]'s for the rest.
#[doc(hidden)]
pub struct Probe<R>(PhantomData<R>);

#[doc(hidden)]
pub trait NoLayer {
    fn paint<M: HasResource<Clock>>(_: &mut Layers<M>) {}
    fn record<M: HasResource<Clock>>(_: &mut Layers<M>, _: &'static str) {}
}

impl<R> NoLayer for Probe<R> {}

impl<T: Serialize + 'static, Name: 'static, const N: usize> Probe<Field<T, Name, N>> {
    /// Only the first field is shown, since it covers the ground.
    pub fn paint<M: HasResource<Clock> + HasResource<Field<T, Name, N>>>(layers: &mut Layers<M>) {
        layers.paints.insert(0, |model, canvas, kinds| {
            let field = model.resource::<Field<T, Name, N>>();
            let corner = view(field.area(), canvas);
            let mut level = |value| match serde_json::to_value(value).unwrap_or_default() {
                Value::Null => f64::NAN,
                Value::Bool(is_so) => u8::from(is_so).into(),
                other => other.as_f64().unwrap_or_else(|| kinds.position((0, other)).into()),
            };
            let top = field.iter().filter(|(cell, _)| cell.get(2).is_none_or(|&z| z == 0));
            let cells =
                Vec::from_iter(top.filter_map(|(cell, value)| Some((corner(cell)?, level(value)))));
            let (low, high) =
                cells.iter().fold((f64::MAX, f64::MIN), |(a, b), it| (a.min(it.1), b.max(it.1)));
            cells
                .into_iter()
                .for_each(|(corner, level)| canvas.shade(corner, (level - low) / (high - low)));
        });
    }
}

impl<A: ArchetypeOrFamily, T: Copy + Serialize + 'static, const N: usize> Probe<Lattice<A, T, N>> {
    pub fn paint<M: HasResource<Clock> + HasResource<Lattice<A, T, N>>>(layers: &mut Layers<M>) {
        layers.paints.push(|model, canvas, kinds| {
            let lattice = model.resource::<Lattice<A, T, N>>();
            let corner = view(lattice.area(), canvas);
            for (id, corner) in lattice.iter().filter_map(|(id, cell)| Some((id, corner(cell)?))) {
                canvas.square(corner, 1.0, kinds.of_agent(A::to_any(id), lattice.value_of(id)));
            }
        });
    }
}

#[cfg(feature = "spatial")]
impl<Q: crate::bounds::GridQuery> Probe<crate::spatial::Grid<Q>> {
    pub fn paint<M>(layers: &mut Layers<M>)
    where
        M: HasResource<Clock> + HasResource<crate::spatial::Grid<Q>>,
        Q: crate::bounds::QueryType<Source: crate::bounds::GridSourceIn<M>>,
    {
        layers.paints.push(|model, canvas, kinds| {
            let layout = model.resource::<crate::spatial::Grid<Q>>().layout();
            let [min, max] = layout.bounds().map(|corner| corner.map(Into::<f64>::into));
            // A grid's unit can be any, so the whole of it is shown.
            let scale = 100.0 / (max[0] - min[0]).max(max[1] - min[1]);
            canvas.show(100.0);
            crate::spatial::Grid::<Q>::for_each_position(model, |id, [x, y, _]| {
                let corner = [(x.into() - min[0]) * scale, (y.into() - min[1]) * scale];
                canvas.square(corner, 1.0, kinds.of_agent(id, ()));
            });
        });
    }
}

#[cfg(feature = "record")]
impl<T: Recorded + 'static, Name: 'static, const N: usize> Probe<Field<T, Name, N>> {
    pub fn record<M>(layers: &mut Layers<M>, name: &'static str)
    where
        M: HasResource<Clock> + HasResource<Field<T, Name, N>>,
    {
        layers.records.push((name, |recorder, _, name| {
            recorder.field(name, M::resource::<Field<T, Name, N>>)
        }));
    }
}

#[cfg(feature = "record")]
impl<A: ArchetypeOrFamily, T: Copy + Recorded + 'static, const N: usize> Probe<Lattice<A, T, N>> {
    pub fn record<M>(layers: &mut Layers<M>, name: &'static str)
    where
        M: HasResource<Clock> + HasResource<Lattice<A, T, N>>,
    {
        let record: Record<M> =
            |recorder, model, name| recorder.cells(model, name, M::resource::<Lattice<A, T, N>>);
        layers.records.push((name, record));
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __studied {
    ($model:ident, $($name:literal $is_transient:literal: $resource:ty),*) => {
        impl $crate::study::Model for $model {
            // So that it is compiled only where it is called.
            #[inline]
            fn layers() -> $crate::study::expanded::Layers<Self> {
                use $crate::study::expanded::{NoLayer as _, Probe as __Probe};
                let mut layers = $crate::study::expanded::Layers::<Self>::default();
                $(
                    __Probe::<$resource>::paint::<Self>(&mut layers);
                    __Probe::<$resource>::record::<Self>(&mut layers, $name);
                    match $is_transient {
                        true => layers.transient.push($name),
                        false => layers.saved.push(|model| $crate::World::resource::<$resource>(model)),
                    }
                )*
                layers
            }
        }
    };
}

//! The mirror's methods for drawing between ticks.

use std::time::Duration;

use super::known::Mirrored;
use super::prediction::Image;
use super::track::between;
use super::{CanMirror, Departure, Mirror};
use crate::replicate::Quantise;
use crate::replicate::schema::{NetType, Part, Schema, parts_in};
use crate::replicate::values::Numbers;
use crate::replicate::wire::Reader;
use crate::table::Kind;
use crate::world::Columns;
use crate::{AnyId, HasResource};

type ValueOf<F> = <<F as Columns>::Kind as Kind>::Value;

impl Mirrored {
    /// Zero if it has not teleported in view.
    fn jumped_at(&self, net_type: &NetType) -> u32 {
        let value = parts_in(net_type.jump).next().map(|part| self.values[part].bytes.get());
        value.and_then(|bytes| Reader(bytes).number().ok()).unwrap_or(0)
    }
}

/// The parts that have a track. A twin shares the track of its field.
fn tracked(net_type: &NetType) -> impl Iterator<Item = usize> {
    parts_in(net_type.interpolated).filter(|&part| !net_type.is_twin(part))
}

/// Which track and which part a field has.
#[track_caller]
fn track_of<F: Columns>(net_type: &NetType) -> (usize, usize) {
    let is_it = |&(_, part): &(_, usize)| {
        net_type.parts[part].field == F::NAME && F::SUBSCRIPTION.is_none()
    };
    let Some(found) = tracked(net_type).enumerate().find(is_it) else {
        panic!("`{}.{}` is not marked `#[ecs(replicate(interpolate))]`", net_type.name, F::NAME);
    };
    found
}

impl Mirror {
    /// Lets time pass on the client. Call it once in each frame, after the frame's packets. `tick` is how long
    /// one of the server's ticks lasts.
    ///
    /// It moves the [`moment`](Self::moment) on, and despawns the entities whose departure has been drawn. It
    /// returns how many ticks are due, for each of which you call [`give_input`](Self::give_input). That is a little
    /// more or less often than the server ticks, so that the inputs arrive just in time. In an outage it is none, after about
    /// ten ticks.
    ///
    /// # Panics
    /// If `tick` is zero.
    #[track_caller]
    pub fn advance<W: CanMirror + HasResource<Self>>(
        world: &mut W,
        elapsed: Duration,
        tick: Duration,
    ) -> u32 {
        assert!(!tick.is_zero(), "a tick lasts longer than zero");
        let ticks = elapsed.div_duration_f64(tick);
        Self::apart(world, |mirror, world| {
            if mirror.tick().is_none() {
                return 0;
            }
            mirror.drawing_clock.advance(ticks / f64::from(mirror.stride.max(1)));
            let mut gone = Vec::new();
            mirror.departed.release_until(mirror.moment().unwrap_or(0.0), &mut gone);
            mirror.known.despawn(&gone, W::state_mut(world));
            let (given, ahead) = mirror.post.as_ref().map_or((0, 0), |it| (it.given, it.ahead()));
            mirror.input_clock.advance(ticks, given, ahead)
        })
    }

    /// The moment at which to draw the entities that are not predicted, in the server's ticks. It is as far
    /// behind the latest packet as the link's losses and jitter call for, and never goes back within a session.
    ///
    /// It is `None` until [`advance`](Self::advance) has been called after a packet.
    pub fn moment(&self) -> Option<f64> {
        self.drawing_clock.moment()
    }

    /// The value to draw for a field that is marked `replicate(interpolate)`, as in
    /// `mirror.interpolated::<field!(Player.pos)>(id)`. That is the value at the [`moment`](Self::moment), and for a
    /// predicted entity the value between its last two ticks. It is `None` for an entity that the mirror does not have.
    ///
    /// # Panics
    /// If the field is not marked so.
    #[track_caller]
    pub fn interpolated<F: Columns<Kind: Kind<Value: Quantise>>>(
        &self,
        entity: impl Into<AnyId>,
    ) -> Option<ValueOf<F>> {
        let (id, schema) = (entity.into(), self.schema()?);
        if let Some(trail) = self.prediction.as_ref().and_then(|it| it.trail(id)) {
            let net_type = &schema.types[trail[1].net_type(schema)];
            return Some(between(
                self.last_step(trail, net_type, track_of::<F>(net_type).1)?,
                self.input_clock.share(),
            ));
        }
        self.interpolated_at::<F>(id, self.moment().unwrap_or(f64::INFINITY))
    }

    /// The server's value of such a field at any moment of the last 32 ticks.
    ///
    /// An entity at rest stays where it is until the tick in which it began to move. One that is starved
    /// of updates waits at its last value, and one that teleports is not drawn on the way.
    ///
    /// # Panics
    /// If the field is not marked `replicate(interpolate)`.
    #[track_caller]
    pub fn interpolated_at<F: Columns<Kind: Kind<Value: Quantise>>>(
        &self,
        entity: impl Into<AnyId>,
        moment: f64,
    ) -> Option<ValueOf<F>> {
        let entity = self.drawn(entity.into())?;
        entity.tracks[track_of::<F>(&self.schema()?.types[entity.net_type]).0].at(moment)
    }

    /// The latest of the server's ticks at which an entity is known to have had the values that were last sent. In a game with
    /// events, inputs or interpolation, that is [`tick`](Self::tick) for an entity at rest, and earlier for one that
    /// is starved because the packets are full. In any other it is [`updated_at`](Self::updated_at).
    pub fn confirmed_at(&self, entity: impl Into<AnyId>) -> Option<u64> {
        let entity = self.known.with_local_id(entity.into())?;
        Some(self.known.current_at(entity.net_id.into()).max(entity.updated_at).into())
    }

    /// The server's tick in which an entity with an interpolated field last teleported, if it has in view.
    pub fn teleported_at(&self, entity: impl Into<AnyId>) -> Option<u64> {
        let entity = self.drawn(entity.into())?;
        Some(entity.jumped_at(&self.schema()?.types[entity.net_type]).into())
            .filter(|&tick| tick != 0)
    }

    /// When and why an entity has left the view, for 256 ticks after that. Ask it about a `Despawned`.
    ///
    /// Once the client calls [`advance`](Self::advance), an entity with an interpolated field stays in its world
    /// until the [`moment`](Self::moment) has reached its departure.
    pub fn departure(&self, entity: impl Into<AnyId>) -> Option<Departure> {
        Some(self.departed.get(entity.into())?.departure)
    }

    /// The numbers of a predicted entity's field before and after its last tick. A teleport has only its end.
    fn last_step(
        &self,
        trail: [&Image; 2],
        net_type: &NetType,
        part: usize,
    ) -> Option<[Numbers; 2]> {
        let part = net_type.bearer(part, trail[1].present)?;
        let Part { numbers, format, .. } = &net_type.parts[part];
        let [from, to] = trail
            .map(|image| numbers.map(|numbers| numbers(image.values[part].bytes.get(), format)));
        let (from, to, longest) =
            (from?, to?, self.post.as_ref()?.longest_walk.unwrap_or(f32::INFINITY));
        let has_jumped = (0..from.len()).map(|it| (to[it] - from[it]).powi(2)).sum::<f64>()
            > f64::from(longest).powi(2)
            || trail[0].differences(trail[1]) & net_type.mask(|part| part.is_layer) != 0;
        Some([if has_jumped { to } else { from }, to])
    }

    fn drawn(&self, id: AnyId) -> Option<&Mirrored> {
        self.known.with_local_id(id).or_else(|| self.departed.get(id)?.lingering.as_deref())
    }

    /// Adds a packet's values to the tracks.
    pub(super) fn note_samples(&mut self, now: u32, schema: &Schema) {
        let mut reached = Vec::new();
        for (entity, current_at) in self.known.all_mut().filter(|it| !it.0.tracks.is_empty()) {
            let about = &schema.types[entity.net_type];
            let jumped_at = entity.jumped_at(about);
            for (track, part) in entity.tracks.iter_mut().zip(tracked(about)) {
                let Some(part) = about.bearer(part, entity.present) else { continue };
                let (value, about) = (&entity.values[part], &about.parts[part]);
                let numbers =
                    || about.numbers.expect("it is interpolated")(value.bytes.get(), &about.format);
                track.note(current_at, (value.as_of, jumped_at), numbers);
            }
            reached.push(current_at);
        }
        // In full packets the farthest entities wait longest, and the others do not wait for those.
        let quarter = reached.len() / 4;
        let horizon =
            if reached.is_empty() { now } else { *reached.select_nth_unstable(quarter).1 };
        self.drawing_clock.note_packet(now, horizon);
    }
}

//! What the client expects of each tick that the server has not confirmed, and what it does when the
//! server says otherwise.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Mutex;

use super::image::{Image, Who, is_simulated};
use super::sandbox::{Images, Inputs, Simulation};
use crate::replicate::Error;
use crate::replicate::mirror::known::{Known, Mirrored};
use crate::replicate::schema::{Mask, Schema};
use crate::world::unshared;

/// How many ticks a predicted spawn waits for the server's, while packets are too full for all arrivals.
const PATIENCE: u64 = 8;

/// One input, and what followed from it.
#[derive(Default)]
struct Frame {
    inputs: Inputs,
    images: Images,
}

/// What the server has said of one tick.
#[derive(Default)]
pub struct Verdict {
    /// The entities that were born in the prediction, each with the server's.
    pub matches: Vec<(Who, Who)>,
    /// The parts that were predicted wrongly. An entity that should or should not be there has none.
    pub mistakes: Vec<(Who, u32, Mask)>,
    is_new: bool,
}

pub struct Forecast {
    /// The lock only lets the mirror be shared among threads.
    simulation: Mutex<Box<dyn Simulation>>,
    /// From the latest confirmed input on. The simulation has a snapshot for each.
    frames: VecDeque<Frame>,
    /// The number of the first frame's input.
    first: u64,
    /// The entities and resources that are predicted, with the numbers of their net types.
    predicted: Vec<(Who, u32)>,
    owned: Vec<Who>,
    /// The tick of the last packet that the simulation has.
    tick: u32,
    /// The first failure since the last input.
    pub error: Option<Error>,
}

impl Forecast {
    pub fn new(simulation: Box<dyn Simulation>, given: u64) -> Self {
        let (frames, predicted, owned, tick, error) = Default::default();
        let mut forecast = Self {
            simulation: Mutex::new(simulation),
            frames,
            first: 0,
            predicted,
            owned,
            tick,
            error,
        };
        forecast.restart(given);
        forecast
    }

    /// Forgets all entities, and goes on after `given` inputs.
    pub fn restart(&mut self, given: u64) {
        let simulation = unshared(&mut self.simulation);
        simulation.go_back();
        simulation.impose(&[], true, &|_| false);
        (self.frames, self.predicted, self.owned, self.tick) = Default::default();
        self.first = given;
        self.keep(Inputs::new());
    }

    /// The present.
    pub fn latest(&self) -> &Images {
        &self.frames.back().expect("one frame always stays").images
    }

    fn note<T: Default>(&mut self, outcome: Result<T, Error>) -> T {
        outcome.map_err(|error| _ = self.error.get_or_insert(error)).unwrap_or_default()
    }

    fn keep(&mut self, inputs: Inputs) {
        let images = unshared(&mut self.simulation).keep(&self.predicted);
        let images = self.note(images);
        self.frames.push_back(Frame { inputs, images });
    }

    /// Runs the tick of the next input.
    pub fn step(&mut self, inputs: Inputs) {
        let nth = self.first + self.frames.len() as u64;
        let outcome = unshared(&mut self.simulation).run(nth, &inputs, &self.owned);
        self.note(outcome);
        self.keep(inputs);
    }

    /// Takes in the packet of the tick `now`, in which the server had applied so many inputs.
    pub fn reconcile(
        &mut self,
        (now, applied): (u32, u64),
        known: &Known,
        schema: &Schema,
    ) -> Verdict {
        let confirmed = (applied.saturating_sub(self.first) as usize).min(self.frames.len() - 1);
        self.frames.drain(..confirmed);
        unshared(&mut self.simulation).forget(confirmed);
        self.first += confirmed as u64;

        let is_predicted = |it: &Mirrored| {
            let about = &schema.types[it.net_type];
            it.is_owned && about.is_predictable || about.tag.is_none() && !about.is_pair
        };
        let image = |entity| {
            (Who::of(entity), Image::sent(entity, known, schema, |it| is_simulated(it, schema)))
        };
        let before = BTreeSet::from_iter(self.predicted.iter().map(|it| it.0));
        // One that had to wait for room keeps what was predicted.
        let has_news = |it: &Mirrored| {
            known.current_at(it.net_id.into()) == now || !before.contains(&Who::of(it))
        };
        let mut images =
            Vec::from_iter(known.all().filter(|it| is_predicted(it) && has_news(it)).map(image));
        self.predicted.clear();
        let predicted = known.all().filter(|it| is_predicted(it));
        self.predicted.extend(predicted.map(|it| (Who::of(it), schema.types[it.net_type].number)));
        self.owned.clear();
        self.owned.extend(known.all().filter(|it| it.is_owned).map(Who::of));

        let patience = if known.awaits_arrivals() { PATIENCE } else { 0 };
        let is_overdue =
            |who| matches!(who, Who::Born { input, .. } if input + patience <= applied);
        let mut verdict = self.judge(&images, &before, known, is_overdue);
        let goes_back = verdict.is_new || !verdict.mistakes.is_empty();
        if applied < self.first {
            // The inputs since were given before the prediction began.
            verdict.mistakes.clear();
        }
        if !goes_back {
            images.clear();
        }
        let since = std::mem::replace(&mut self.tick, now);
        let is_due = |it: &Mirrored| {
            goes_back || it.updated_at > since || schema.types[it.net_type].links != 0
        };
        images.extend(
            known
                .all()
                .filter(|it| !is_predicted(it) && is_simulated(it, schema) && is_due(it))
                .map(image),
        );
        let stays = |who| match who {
            Who::Server(id) => known.with_server_id(id).is_some_and(|it| is_simulated(it, schema)),
            _ => !(goes_back && is_overdue(who)),
        };
        let simulation = unshared(&mut self.simulation);
        if goes_back {
            simulation.go_back();
            verdict.matches.iter().for_each(|&(born, servers)| simulation.rename(born, servers));
        }
        simulation.impose(&images, true, &stays);
        if goes_back {
            let inputs = Vec::from_iter(self.frames.drain(..).skip(1).map(|frame| frame.inputs));
            self.keep(Inputs::new());
            inputs.into_iter().for_each(|inputs| self.step(inputs));
        }
        verdict
    }

    /// Compares the first frame with the server's images. `before` were predicted until this packet.
    fn judge(
        &mut self,
        sent: &[(Who, Image)],
        before: &BTreeSet<Who>,
        known: &Known,
        is_overdue: impl Fn(Who) -> bool,
    ) -> Verdict {
        let (expected, mut verdict) = (&mut self.frames[0].images, Verdict::default());
        let is_unborn = |who| matches!(who, Who::Server(id) if known.with_server_id(id).is_some_and(|it| !it.is_alive));
        for (servers, image) in sent.iter().filter(|it| !before.contains(&it.0)) {
            verdict.is_new = true;
            let born = expected
                .iter()
                .filter(|it| matches!(it.0, Who::Born { .. }) && it.1.number == image.number);
            // The most alike, and of those the oldest.
            let best = born
                .filter(|_| is_unborn(*servers))
                .min_by_key(|it| it.1.differences(image).count_ones());
            if let Some((born, image)) =
                best.map(|it| *it.0).and_then(|born| expected.remove_entry(&born))
            {
                expected.insert(*servers, image);
                verdict.matches.push((born, *servers));
            }
        }
        let renamed =
            |who: Who| verdict.matches.iter().find(|it| it.0 == who).map_or(who, |it| it.1);
        let ids =
            expected.values_mut().flat_map(|image| &mut image.values).flat_map(|it| &mut it.ids);
        ids.flatten().for_each(|who| *who = renamed(*who));
        let later =
            self.frames.iter_mut().flat_map(|frame| &mut frame.inputs).flat_map(|it| &mut it.1);
        later.flat_map(|it| &mut it.ids).flatten().for_each(|who| *who = renamed(*who));

        let expected = &self.frames[0].images;
        for (who, image) in sent {
            let wrong = match expected.get(who) {
                Some(expected) => Some(expected.differences(image)).filter(|&parts| parts != 0),
                None => before.contains(who).then_some(0),
            };
            verdict.mistakes.extend(wrong.map(|parts| (*who, image.number, parts)));
        }
        let still = BTreeSet::from_iter(self.predicted.iter().map(|it| it.0));
        let is_gone = |who| {
            if matches!(who, Who::Born { .. }) { is_overdue(who) } else { !still.contains(&who) }
        };
        let gone = expected.iter().filter(|it| is_gone(*it.0));
        verdict.mistakes.extend(gone.map(|(&who, image)| (who, image.number, 0)));
        verdict
    }
}

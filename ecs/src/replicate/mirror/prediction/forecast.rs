//! What the client expects of each tick that the server has not confirmed, and what it does when the
//! server says otherwise.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;
use std::sync::Mutex;

use super::image::{Image, Who, is_simulated};
use super::sandbox::{Images, Inputs, Simulation};
use super::verdict::{Evidence, Verdict};
use crate::replicate::Error;
use crate::replicate::mirror::known::{Known, Mirrored};
use crate::replicate::mirror::post::Confirmation;
use crate::replicate::schema::Schema;
use crate::world::unshared;

/// For how many packets the unmatched spawns are remembered as they were.
const MAX_WAITING: usize = 64;

/// One input, and what followed from it.
#[derive(Default)]
struct Frame {
    inputs: Inputs,
    images: Images,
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
    /// While the server owes arrivals: each packet's tick, and the unmatched spawns as they were then.
    waiting: VecDeque<(u32, Images)>,
    /// The tick of the last packet that the simulation has, and the pairs of that.
    tick: u32,
    pairs: Images,
    /// The first failure since the last input.
    pub error: Option<Error>,
}

impl Forecast {
    pub fn new(simulation: Box<dyn Simulation>, given: u64) -> Self {
        let (frames, predicted, owned, waiting, tick, pairs, error) = Default::default();
        let mut forecast = Self {
            simulation: Mutex::new(simulation),
            frames,
            first: 0,
            predicted,
            owned,
            waiting,
            tick,
            pairs,
            error,
        };
        forecast.restart(given);
        forecast
    }

    /// Forgets all entities, and goes on after `given` inputs.
    pub fn restart(&mut self, given: u64) {
        let simulation = unshared(&mut self.simulation);
        simulation.go_back();
        simulation.impose(&[], &|_| false);
        (self.frames, self.predicted, self.owned, self.waiting, self.tick, self.pairs) =
            Default::default();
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

    /// Takes in a packet.
    pub fn reconcile(&mut self, packet: Confirmation, known: &Known, schema: &Schema) -> Verdict {
        let confirmed =
            (packet.applied.saturating_sub(self.first) as usize).min(self.frames.len() - 1);
        self.frames.drain(..confirmed);
        unshared(&mut self.simulation).forget(confirmed);
        self.first += confirmed as u64;

        let before = BTreeSet::from_iter(self.predicted.drain(..).map(|it| it.0));
        let predicted = || known.all().filter(|it| is_predicted(it, schema));
        self.predicted
            .extend(predicted().map(|it| (Who::of(it), schema.types[it.net_type].number)));
        self.owned.clear();
        self.owned.extend(known.all().filter(|it| it.is_owned).map(Who::of));
        let sent = predicted().map(|it| (it, image_of(it, known, schema))).collect();
        let evidence = Evidence {
            packet,
            known,
            schema,
            before,
            sent,
            owned: &self.owned,
            waiting: &self.waiting,
        };
        let mut verdict = evidence.judge(&mut self.frames[0].images);
        let inputs = self.frames.iter_mut().flat_map(|frame| &mut frame.inputs);
        inputs.flat_map(|it| &mut it.1).for_each(|value| verdict.rename(value));
        self.remember_the_waiting(packet, &verdict);

        self.follow(packet, &mut verdict, known, schema);
        if packet.applied < self.first {
            // The inputs since were given before the prediction began.
            verdict.mistakes.clear();
        }
        verdict
    }

    fn remember_the_waiting(&mut self, packet: Confirmation, verdict: &Verdict) {
        if !packet.owes_arrivals {
            return self.waiting.clear();
        }
        for (_, images) in &mut self.waiting {
            verdict.matches.iter().for_each(|(born, _)| _ = images.remove(born));
        }
        let born = self.frames[0].images.iter().filter(|it| it.0.is_born());
        self.waiting.drain(..self.waiting.len().saturating_sub(MAX_WAITING - 1));
        self.waiting
            .push_back((packet.tick, born.map(|(&who, image)| (who, image.clone())).collect()));
    }

    /// Gives the simulation a packet's news. If the verdict calls for it, that is at the confirmed tick, and
    /// the later inputs are run again. Otherwise only other entities change, and in the present.
    fn follow(
        &mut self,
        packet: Confirmation,
        verdict: &mut Verdict,
        known: &Known,
        schema: &Schema,
    ) {
        let (goes_back, since) = (verdict.goes_back, mem::replace(&mut self.tick, packet.tick));
        let (mut images, mut pairs) =
            (if goes_back { mem::take(&mut verdict.truths) } else { Vec::new() }, BTreeMap::new());
        for entity in known.all().filter(|it| !is_predicted(it, schema) && is_simulated(it, schema))
        {
            let about = &schema.types[entity.net_type];
            if about.is_pair {
                pairs.insert(Who::of(entity), image_of(entity, known, schema));
            } else if goes_back || entity.updated_at > since || about.links != 0 {
                images.push((Who::of(entity), image_of(entity, known, schema)));
            }
        }
        let stays = |who| match who {
            Who::Server(id) => known.with_server_id(id).is_some_and(|it| is_simulated(it, schema)),
            Who::Born { input, .. } if packet.owes_arrivals || input > packet.applied => true,
            Who::Extra { input, .. } => input > packet.applied,
            _ => false,
        };
        let simulation = unshared(&mut self.simulation);
        if goes_back {
            simulation.go_back();
            verdict.matches.iter().for_each(|&(born, servers)| simulation.rename(born, servers));
        }
        simulation.impose(&images, &stays);
        let before = mem::replace(&mut self.pairs, pairs);
        if goes_back {
            simulation.impose_pairs(None, &Vec::from_iter(self.pairs.values()));
            let inputs = Vec::from_iter(self.frames.drain(..).skip(1).map(|frame| frame.inputs));
            self.keep(Inputs::new());
            inputs.into_iter().for_each(|inputs| self.step(inputs));
        } else if before != self.pairs {
            // One that has gone may be there under another net id too.
            let gone = Vec::from_iter(
                before.iter().filter(|it| self.pairs.get(it.0) != Some(it.1)).map(|it| it.1),
            );
            simulation.impose_pairs(Some(&gone), &Vec::from_iter(self.pairs.values()));
        }
    }
}

/// Resources are, so that a clock runs on. The client's world is not shown that.
fn is_predicted(entity: &Mirrored, schema: &Schema) -> bool {
    let about = &schema.types[entity.net_type];
    entity.is_owned && about.is_predictable || about.tag.is_none() && !about.is_pair
}

fn image_of(entity: &Mirrored, known: &Known, schema: &Schema) -> Image {
    Image::sent(entity, known, schema, |it| is_simulated(it, schema))
}

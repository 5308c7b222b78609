//! The world in which a client runs the server's systems, and its snapshots of the unconfirmed ticks.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use hashbrown::HashMap;

use super::image::{Image, Painter, Value, Who};
use crate::names::id::RawId;
use crate::replicate::mirror::writers::Writers;
use crate::replicate::schema::Mask;
use crate::replicate::supply::Given;
use crate::replicate::values::Ids;
use crate::replicate::{Error, ErrorKind};
use crate::{AnyId, CanRestore, Rollback, Snapshot, Workload, World};

pub type Images = BTreeMap<Who, Image>;
/// One tick's values for the input fields of some entities.
pub type Inputs = Vec<(Who, Vec<Value>)>;

/// A [`Sandbox`] without its world's type.
pub trait Simulation: Send {
    /// Drops the oldest snapshots.
    fn forget(&mut self, snapshots: usize);
    /// Returns to the oldest snapshot, and drops them all. What had died there is forgotten.
    fn go_back(&mut self);
    fn rename(&mut self, from: Who, to: Who);
    /// Gives entities these values, spawns the new ones, and despawns those that do not stay.
    fn impose(&mut self, images: &[(Who, Image)], stays: &dyn Fn(Who) -> bool);
    /// Removes some pairs, or without any all, and then inserts some.
    fn impose_pairs(&mut self, gone: Option<&[&Image]>, new: &[&Image]);
    /// Runs the tick of the `nth` input. What it spawns is born if the `owned` entities hold it.
    fn run(&mut self, nth: u64, inputs: &Inputs, owned: &[Who]) -> Result<(), Error>;
    /// Takes a snapshot, and the images of these entities and resources, and of all that were born.
    fn keep(&mut self, predicted: &[(Who, u32)]) -> Result<Images, Error>;
}

/// Who is who in the world. The dead stay listed, so that they are not spawned again.
#[derive(Clone, Default)]
struct Cast {
    ids: HashMap<Who, AnyId>,
    names: HashMap<AnyId, Who>,
    born: BTreeSet<Who>,
}

impl Cast {
    fn add(&mut self, who: Who, id: AnyId) {
        self.ids.insert(who, id);
        self.names.insert(id, who);
        self.born.extend(who.is_born().then_some(who));
    }

    fn remove(&mut self, who: Who) -> Option<AnyId> {
        self.born.remove(&who);
        self.ids.remove(&who).inspect(|id| _ = self.names.remove(id))
    }

    fn born(&self) -> impl Iterator<Item = Who> {
        self.born.iter().copied()
    }
}

pub struct Sandbox<P: CanRestore> {
    world: P,
    workload: Workload<P>,
    writers: Writers<P>,
    /// It is shared with the snapshots, since it seldom changes.
    cast: Arc<Cast>,
    past: VecDeque<(Snapshot<P>, Arc<Cast>)>,
    spare: Vec<Snapshot<P>>,
    next_unseen: u32,
}

impl<P: CanRestore> Sandbox<P> {
    pub fn new(world: P, workload: Workload<P>, writers: Writers<P>) -> Self {
        let (cast, past, spare, next_unseen) = Default::default();
        let mut sandbox = Self { world, workload, writers, cast, past, spare, next_unseen };
        sandbox.despawn_strangers();
        sandbox
    }

    fn place(&self, who: Who) -> Option<(usize, AnyId, usize)> {
        let id = *self.cast.ids.get(&who)?;
        let table = self.writers.catalog.schema.table_with(id.archetype)?;
        Some((table, id, P::state(&self.world).tables[table].rows.slot_of(id.raw)?))
    }

    fn forget_all(&mut self, is_forgotten: impl Fn(&Self, Who) -> bool) {
        for who in
            Vec::from_iter(self.cast.ids.keys().copied().filter(|&who| is_forgotten(self, who)))
        {
            Arc::make_mut(&mut self.cast).remove(who);
        }
    }

    /// The entities of replicated archetypes that are not in the cast.
    fn strangers(&self) -> Vec<(usize, AnyId)> {
        let mut strangers = Vec::new();
        for (table, about) in self.writers.catalog.schema.types.iter().enumerate() {
            let Some(archetype) = about.tag.filter(|_| about.is_replicated) else { continue };
            let rows = &P::state(&self.world).tables[table].rows;
            let ids = (0..rows.len())
                .filter_map(|slot| Some(AnyId { archetype, raw: rows.link_id_at(slot)? }));
            strangers
                .extend(ids.filter(|id| !self.cast.names.contains_key(id)).map(|id| (table, id)));
        }
        strangers
    }

    fn despawn_strangers(&mut self) {
        let strangers = Vec::from_iter(self.strangers().iter().map(|&(table, id)| (table, id.raw)));
        P::state_mut(&mut self.world).despawn_all(&strangers);
    }

    /// A number that differs once an entity of a replicated archetype has been spawned.
    fn births(&self) -> u64 {
        let tables = P::state(&self.world).tables.iter().zip(&self.writers.catalog.schema.types);
        tables
            .filter(|it| it.1.is_replicated)
            .map(|(it, _)| it.rows.deaths + it.rows.live_count() as u64)
            .sum()
    }

    fn adopt_the_born(&mut self, input: u64, owned: &[Who]) {
        let roots = owned.iter().copied().chain(self.cast.born()).filter_map(|who| self.place(who));
        let mut all = Vec::from_iter(roots.map(|(table, id, _)| (table, id.raw)));
        let (catalog, mut counts) = (&self.writers.catalog, HashMap::<u32, u32>::new());
        catalog.add_held(P::state(&self.world), &mut all);
        for (table, raw) in all {
            let about = &catalog.schema.types[table];
            let id = AnyId { archetype: about.tag.expect("it has a table"), raw };
            if !self.cast.names.contains_key(&id) {
                let count = counts.entry(about.number).or_default();
                Arc::make_mut(&mut self.cast)
                    .add(Who::Born { input, number: about.number, nth: *count }, id);
                *count += 1;
            }
        }
        for (nth, (_, id)) in (0..).zip(self.strangers()) {
            Arc::make_mut(&mut self.cast).add(Who::Extra { input, nth }, id);
        }
    }
}

impl<P: CanRestore + World + Send> Simulation for Sandbox<P>
where
    Snapshot<P>: Send,
{
    fn forget(&mut self, snapshots: usize) {
        self.spare.extend(self.past.drain(..snapshots).map(|it| it.0));
    }

    fn go_back(&mut self) {
        if let Some((snapshot, cast)) = self.past.front() {
            self.world.restore(snapshot);
            self.cast = Arc::clone(cast);
        }
        self.forget(self.past.len());
        self.forget_all(|this, who| this.place(who).is_none());
    }

    fn rename(&mut self, from: Who, to: Who) {
        let cast = Arc::make_mut(&mut self.cast);
        cast.remove(from).into_iter().for_each(|id| cast.add(to, id));
    }

    fn impose(&mut self, images: &[(Who, Image)], stays: &dyn Fn(Who) -> bool) {
        let before = self.cast.ids.len();
        self.forget_all(|_, who| !stays(who));
        let has_strangers = self.cast.ids.len() < before;
        let Self { world, writers, cast, next_unseen, .. } = self;
        let mut painter = Painter { writers, next_unseen };
        let ids = Vec::from_iter(images.iter().map(|(who, image)| {
            cast.ids.get(who).copied().or_else(|| {
                let id = painter.spawn(world, image, |who| cast.ids.get(&who).copied())?;
                Arc::make_mut(cast).add(*who, id);
                Some(id)
            })
        }));
        for (id, (_, image)) in ids.into_iter().zip(images) {
            let id = id.map_or(RawId::FIRST, |id| id.raw);
            painter.paint(world, id, (image, Mask::MAX), |who| cast.ids.get(&who).copied());
        }
        // Only now, since the links to them are cleared, and none cascades.
        if has_strangers {
            self.despawn_strangers();
        }
    }

    fn impose_pairs(&mut self, gone: Option<&[&Image]>, new: &[&Image]) {
        let Self { world, writers, cast, next_unseen, .. } = self;
        for related in writers.catalog.relations.iter().filter(|_| gone.is_none()) {
            let state = P::state_mut(world);
            let pairs = (state.registry.relations[related.relation].get_mut)(&mut state.store);
            pairs.remove_all();
            pairs.drop_removed();
        }
        let (mut painter, local) =
            (Painter { writers, next_unseen }, |who| cast.ids.get(&who).copied());
        gone.into_iter().flatten().for_each(|pair| painter.part(world, pair, local));
        new.iter().for_each(|pair| painter.paint(world, RawId::FIRST, (pair, Mask::MAX), local));
    }

    fn run(&mut self, nth: u64, inputs: &Inputs, owned: &[Who]) -> Result<(), Error> {
        let catalog = &self.writers.catalog;
        catalog.clear_inputs(&mut self.world);
        for (who, values) in inputs {
            let Some((table, id, _)) = self.place(*who) else { continue };
            let fields = catalog.inputs[table].iter().zip(&catalog.schema.types[table].inputs);
            for ((field, about), value) in fields.zip(values) {
                let ids =
                    Vec::from_iter(value.ids.iter().map(|&who| self.cast.ids.get(&who?).copied()));
                let given = Given::Bytes(value.bytes.get(), &about.format, Ids::of(&ids));
                (field.assign)(&mut self.world, id.raw, given);
            }
        }
        let (births, outcome) = (self.births(), self.workload.try_run(&mut self.world));
        if self.births() != births {
            self.adopt_the_born(nth, owned);
        }
        outcome.map_err(|error| {
            Error::new(ErrorKind::Step, format_args!("in the prediction, {error}"))
        })
    }

    fn keep(&mut self, predicted: &[(Who, u32)]) -> Result<Images, Error> {
        let snapshot = match self.spare.pop() {
            Some(mut spare) => {
                self.world.snapshot_into(&mut spare);
                spare
            }
            None => self.world.snapshot(),
        };
        self.past.push_back((snapshot, Arc::clone(&self.cast)));
        let (catalog, state) = (&self.writers.catalog, P::state(&self.world));
        let living =
            |id: AnyId| self.cast.names.get(&id).copied().filter(|&who| self.place(who).is_some());
        let image = |(who, number): (Who, u32)| {
            let row = match who {
                Who::Other(_) => (catalog.schema.numbered[number as usize], 0),
                _ => self.place(who).map(|(table, _, slot)| (table, slot))?,
            };
            Some(Image::taken((catalog, state), row, living).map(|image| (who, image)))
        };
        predicted
            .iter()
            .copied()
            .chain(self.cast.born().map(|who| (who, 0)))
            .filter_map(image)
            .collect()
    }
}

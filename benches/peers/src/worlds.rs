//! The one schema of the workloads about creatures, and its calls by id: plain, and tuned.

use ecs::prelude::*;
use ecs::{Movable, Parallelism};
use rivals::contenders::{Attach, Population};
use rivals::creature::{self as shared, Optional, fingerprint};
use rivals::rng::unordered;

#[derive(Archetype)]
pub struct Creature {
    pub pos: [f32; 2],
    pub vel: [f32; 2],
    pub energy: f32,
    pub birth_t: f64,
}

impl From<&shared::Creature> for Creature {
    fn from(&shared::Creature { pos, vel, energy, birth_t }: &shared::Creature) -> Self {
        Self { pos, vel, energy, birth_t }
    }
}

subscription! {
    pub struct Hungry;
    pub struct Boost { pub amount: f32 }
    pub struct Drift { pub value: [f32; 2] }
    pub struct Wind { pub value: [f32; 2] }
}

world! {
    pub struct Sim { archetypes: [Creature(Hungry, Boost, Drift, Wind)] }
}

world! {
    pub struct Grouped {
        archetypes: [Creature(Hungry, Boost, Drift, Wind)],
        groups: [Creature: Hungry, Creature: Drift + Wind],
    }
}

/// Every rival runs on one thread.
pub fn on_one_thread<W: World>(mut workload: Workload<W>) -> Workload<W> {
    workload.set_parallelism(Parallelism::Never);
    workload
}

/// One thread is the caller's. Otherwise the workload decides when to use rayon's global pool.
pub fn on_threads<W: World>(threads: usize, tick: Workload<W>) -> impl FnMut(&mut W) {
    // Only the first call builds it, and all ask for the same number.
    _ = rayon::ThreadPoolBuilder::new().num_threads(threads.max(2)).build_global();
    let mut tick = if threads == 1 { on_one_thread(tick) } else { tick };
    move |world| tick.run(world)
}

pub fn checksum(sim: &impl HasArchetype<Creature>) -> u64 {
    unordered(sim.query::<query!(Creature { pos, energy, birth_t })>().iter().map(fingerprint))
}

/// A world that is changed by a call for each entity, or if it is tuned by batches.
#[derive(Default)]
pub struct Slotwise<W, const TUNED: bool>(pub W);

pub type Plain<W = Sim> = Slotwise<W, false>;
pub type Tuned<W = Sim> = Slotwise<W, true>;

/// A step that runs a workload.
pub fn running<W: World + 'static>(workload: Workload<W>) -> impl FnMut(&mut Plain<W>) + 'static {
    let mut tick = on_one_thread(workload);
    move |sim| tick.run(&mut sim.0)
}

impl<W: HasArchetype<Creature> + 'static, const TUNED: bool> Population for Slotwise<W, TUNED> {
    type Id = Id<Creature>;

    fn populate(&mut self, creatures: &[shared::Creature]) -> Vec<Self::Id> {
        if TUNED {
            self.0.spawn_batch(creatures.iter().map(Creature::from))
        } else {
            self.spawn_each(creatures)
        }
    }

    fn spawn_each(&mut self, creatures: &[shared::Creature]) -> Vec<Self::Id> {
        if TUNED {
            self.0.reserve::<Creature>(creatures.len());
        }
        creatures.iter().map(|it| self.0.spawn(Creature::from(it))).collect()
    }

    /// Left to itself the cleanup would come every few dozen steps, and the median would miss it.
    fn replace(&mut self, dead: &[Self::Id], born: &[shared::Creature]) -> Vec<Self::Id> {
        if TUNED {
            self.0.despawn_batch(dead.iter().copied());
        } else {
            for &id in dead {
                self.0.despawn(id);
            }
        }
        let ids = self.populate(born);
        self.0.cleanup();
        ids
    }

    fn checksum(&self) -> u64 {
        checksum(&self.0)
    }
}

/// A rival's component, and the subscription that stands for it.
pub trait Subscribable: Optional {
    type Subscription: Movable;

    fn into_subscription(self) -> Self::Subscription;
    fn from_subscription(subscription: Self::Subscription) -> Self;
}

macro_rules! subscribable {
    ($($name:ident $(.$field:ident)?),*) => {$(
        impl Subscribable for shared::$name {
            type Subscription = $name;

            fn into_subscription(self) -> $name {
                $name { $($field: self.0)? }
            }

            fn from_subscription($name { $($field)? }: $name) -> Self {
                Self $(($field))?
            }
        }
    )*};
}

subscribable!(Hungry, Boost.amount, Drift.value, Wind.value);

impl<W, C: Subscribable, const TUNED: bool> Attach<C> for Slotwise<W, TUNED>
where
    W: HasArchetype<Creature> + HasSubscription<Creature, C::Subscription> + 'static,
{
    fn attach(&mut self, values: impl Iterator<Item = (Self::Id, C)> + Clone) {
        if TUNED {
            let mut payloads = values.clone().map(|(_, value)| value.into_subscription());
            let payload = |_| payloads.next().expect("one for each id");
            self.0.subscribe_batch(values.map(|(id, _)| id), payload);
        } else {
            for (id, value) in values {
                self.0.subscribe(id, value.into_subscription());
            }
        }
    }

    fn detach(&mut self, ids: &[Self::Id]) {
        if TUNED {
            self.0.discard_batch::<C::Subscription>(ids.iter().copied());
        } else {
            for &id in ids {
                self.0.unsubscribe::<C::Subscription>(id);
            }
        }
    }

    fn take(&mut self, id: Self::Id) -> Option<C> {
        self.0.unsubscribe::<C::Subscription>(id).map(C::from_subscription)
    }
}

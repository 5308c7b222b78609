//! Slotwise. Each workload declares the world that it needs, and all get these methods.

use ecs::Movable;
use ecs::prelude::*;

use super::{Attach, Population};
use crate::creature::{Creature, fingerprint};
use crate::rng::unordered;

world! {
    pub struct Plain { archetypes: [Creature] }
}

impl<W: HasArchetype<Creature> + 'static> Population for W {
    type Id = Id<Creature>;

    fn populate(&mut self, creatures: &[Creature]) -> Vec<Self::Id> {
        self.spawn_batch(creatures.iter().copied())
    }

    fn replace(&mut self, dead: &[Self::Id], born: &[Creature]) -> Vec<Self::Id> {
        self.despawn_batch(dead.iter().copied());
        let ids = self.populate(born);
        self.cleanup();
        ids
    }

    fn checksum(&self) -> u64 {
        let all = self.query::<query!(Creature { pos, energy, birth_t })>();
        unordered(all.iter().map(fingerprint))
    }
}

impl<W, S: Movable> Attach<S> for W
where
    W: HasArchetype<Creature> + HasSubscription<Creature, S> + 'static,
{
    fn attach(&mut self, values: impl Iterator<Item = (Self::Id, S)> + Clone) {
        let mut payloads = values.clone().map(|(_, payload)| payload);
        self.subscribe_batch(values.map(|(id, _)| id), |_| {
            payloads.next().expect("one for each id")
        });
    }

    fn detach(&mut self, ids: &[Self::Id]) {
        self.discard_batch::<S>(ids.iter().copied());
    }

    fn take(&mut self, id: Self::Id) -> Option<S> {
        self.unsubscribe::<S>(id)
    }
}

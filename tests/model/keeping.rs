//! The operations on snapshots, files and parcels. The model's own copy is a clone.

use ecs::Snapshot;
use ecs::persist::Parcel;
use ecs::prelude::*;

use crate::compare;
use crate::model::{AntModel, Model, NestModel};
use crate::panic_of::panic_of;
use crate::run::Run;
use crate::schema::*;

#[derive(Default)]
pub struct Kept {
    /// Without a model if taking it panicked.
    snapshot: Option<(Snapshot<Colony>, Option<Model>)>,
    file: Option<(Vec<u8>, Model)>,
    parcel: Option<(Parcel, Model)>,
}

/// How a run's state gets into a new world.
#[derive(Clone, Copy, Debug)]
pub enum Carrier {
    Snapshot,
    File,
}

fn saved(world: &Colony) -> Vec<u8> {
    let mut file = Vec::new();
    world.save(&mut file).unwrap();
    file
}

fn skip_events(world: &mut Colony) {
    world.read_events::<Spawned<Ant>>().count();
    world.read_events::<Despawned<Ant>>().count();
    world.read_events::<Subscribed<Ant, Load>>().count();
    world.read_events::<Unsubscribed<Ant, Load>>().count();
    world.read_events::<LinkBroken<field!(Nest.queen)>>().count();
}

impl Run {
    pub fn move_to_a_new_world(&mut self, carrier: Carrier) {
        let mut new = Colony::empty();
        match carrier {
            Carrier::Snapshot => new.restore(&self.world.snapshot()),
            Carrier::File => new.load(&saved(&self.world)[..]).unwrap(),
        }
        self.world = new;
        self.addresses.clear();
    }

    pub fn snapshot(&mut self) {
        let (snapshot, model) =
            self.kept.snapshot.get_or_insert_with(|| (Colony::empty().snapshot(), None));
        let taken = self.ledger.attempt(|| self.world.snapshot_into(snapshot));
        *model = taken.map(|()| self.model.clone());
    }

    pub fn restore(&mut self) {
        let Some((snapshot, model)) = &self.kept.snapshot else { return };
        let Some(model) = model else {
            return assert!(panic_of(|| self.world.restore(snapshot)).contains("incomplete"));
        };
        self.model = model.clone();
        self.addresses.clear();
        if self.ledger.attempt(|| self.world.restore(snapshot)).is_none() {
            // That leaves no entities. Each resource and queue is the old one or the snapshot's.
            let Model { all_ants, all_nests, .. } = model.clone();
            let ticks = *self.world.resource::<u32>();
            self.model = Model { all_ants, all_nests, ticks, ..Model::default() };
            skip_events(&mut self.world);
        }
    }

    pub fn save(&mut self) {
        self.kept.file = Some((saved(&self.world), self.model.clone()));
    }

    pub fn load(&mut self) {
        let Some((file, model)) = &self.kept.file else { return };
        self.ledger.attempt(|| self.world.load(&file[..]).unwrap());
        self.model = model.clone();
        self.addresses.clear();
    }

    pub fn pack(&mut self, every: usize, nest: usize, take: bool) {
        let ants: Vec<_> = self.model.all_ants.iter().copied().step_by(every).collect();
        let nest = self.model.nest(nest);
        let roots = || ants.iter().copied().map(AnyId::from).chain(nest.map(AnyId::from));

        let mut packed = self.model.clone();
        packed.nests.retain(|&id, _| Some(id) == nest);
        packed.ants.retain(|id, ant| ants.contains(id) || ant.nest.is_some() && ant.nest == nest);
        packed.clear_dead_links();
        let parcel = self.world.pack(roots()).unwrap();
        if take {
            self.model.nests.retain(|id, _| !packed.nests.contains_key(id));
            self.model.remove_ants(|id, _| packed.ants.contains_key(&id));
            self.model.unread.despawned.retain(|(id, _)| !packed.ants.contains_key(id));
            self.call(|world| assert_eq!(world.take(roots()).unwrap(), parcel));
        }
        self.kept.parcel = Some((parcel, packed));
    }

    pub fn adopt(&mut self) {
        let Some((parcel, packed)) = &self.kept.parcel else { return };
        let ids = self.world.adopt(parcel).unwrap();
        assert_eq!(ids.iter().len(), packed.ants.len() + packed.nests.len());
        let new_ant = |old| ids.get::<Ant>(old).unwrap();
        let new_nest = |old| ids.get::<Nest>(old).unwrap();

        for (&old, &nest) in &packed.nests {
            self.model
                .add_nest(new_nest(old), NestModel { queen: nest.queen.map(new_ant), ..nest });
        }
        let newcomers = self.new_ants();
        compare::same_set(newcomers.clone(), packed.ants.keys().copied().map(new_ant));
        let mut ants: Vec<_> = packed.ants.iter().map(|(&old, &ant)| (new_ant(old), ant)).collect();
        ants.sort_by_cached_key(|(id, _)| newcomers.iter().position(|new| new == id));
        for (id, ant) in ants {
            let (friend, nest) = (ant.friend.map(new_ant), ant.nest.map(new_nest));
            let load = ant.load.map(|(weight, taker)| (weight, taker.map(new_ant)));
            self.model.add_ant(id, AntModel { friend, nest, load, ..ant });
        }
    }
}

//! What the world should hold, kept in the plainest way.

use std::collections::{BTreeSet, HashMap};

use ecs::Id;

use crate::schema::{Ant, Nest};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AntModel {
    pub value: u32,
    pub friend: Option<Id<Ant>>,
    pub nest: Option<Id<Nest>>,
    pub red: bool,
    pub big: bool,
    /// The weight and the taker.
    pub load: Option<(u32, Option<Id<Ant>>)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NestModel {
    pub value: u32,
    pub queen: Option<Id<Ant>>,
    pub red: bool,
}

#[derive(Clone, Default)]
pub struct Model {
    pub ants: HashMap<Id<Ant>, AntModel>,
    pub nests: HashMap<Id<Nest>, NestModel>,
    /// Every id there has been, so that operations also meet dead ones.
    pub all_ants: Vec<Id<Ant>>,
    pub all_nests: Vec<Id<Nest>>,
    pub ticks: u32,
    /// Since the system that looks for changes last ran: whose value or whose load was written.
    pub changed: BTreeSet<Id<Ant>>,
    pub reloaded: BTreeSet<Id<Ant>>,
    /// The members of `Load` when events were last read.
    pub loaded: BTreeSet<Id<Ant>>,
    pub unread: Unread,
}

/// The events that are due.
#[derive(Clone, Default)]
pub struct Unread {
    pub spawned: Vec<Id<Ant>>,
    pub despawned: BTreeSet<(Id<Ant>, u32)>,
    pub lost_queens: BTreeSet<(Id<Nest>, Id<Ant>)>,
    /// How many of `despawned` were never sent, because cloning their row panicked.
    pub unsent: usize,
}

impl Model {
    pub fn ant(&self, pick: usize) -> Option<Id<Ant>> {
        self.all_ants.get(pick.checked_rem(self.all_ants.len())?).copied()
    }

    pub fn nest(&self, pick: usize) -> Option<Id<Nest>> {
        self.all_nests.get(pick.checked_rem(self.all_nests.len())?).copied()
    }

    pub fn add_ant(&mut self, id: Id<Ant>, ant: AntModel) {
        assert!(!self.all_ants.contains(&id), "{id:?} was given out before");
        self.all_ants.push(id);
        self.unread.spawned.push(id);
        self.changed.insert(id);
        self.reloaded.insert(id);
        self.ants.insert(id, ant);
    }

    pub fn add_nest(&mut self, id: Id<Nest>, nest: NestModel) {
        assert!(!self.all_nests.contains(&id), "{id:?} was given out before");
        self.all_nests.push(id);
        self.nests.insert(id, nest);
    }

    pub fn set_load(&mut self, id: Id<Ant>, load: Option<(u32, Option<Id<Ant>>)>) {
        self.ants.entry(id).and_modify(|ant| ant.load = load);
        self.reloaded.insert(id);
    }

    pub fn ids_with_load(&self) -> BTreeSet<Id<Ant>> {
        self.ants.iter().filter(|(_, ant)| ant.load.is_some()).map(|(&id, _)| id).collect()
    }

    pub fn remove_ants(&mut self, doomed: impl Fn(Id<Ant>, &AntModel) -> bool) {
        for (id, ant) in self.ants.extract_if(|&id, ant| doomed(id, ant)) {
            self.changed.remove(&id);
            self.unread.despawned.insert((id, ant.value));
            let ruled = self.nests.iter().filter(|(_, nest)| nest.queen == Some(id));
            self.unread.lost_queens.extend(ruled.map(|(&nest, _)| (nest, id)));
        }
    }

    pub fn clear_dead_links(&mut self) {
        let ants: BTreeSet<_> = self.ants.keys().copied().collect();
        let keep = |link: &mut Option<Id<Ant>>| *link = link.filter(|id| ants.contains(id));
        for ant in self.ants.values_mut() {
            keep(&mut ant.friend);
            ant.load.iter_mut().for_each(|(_, taker)| keep(taker));
            ant.nest = ant.nest.filter(|id| self.nests.contains_key(id));
        }
        self.nests.values_mut().for_each(|nest| keep(&mut nest.queen));
    }
}

//! The operations that are loops or systems. Each notes which rows it got to before any panic.

use std::mem;
use std::sync::Mutex;

use ecs::Parallelism;
use ecs::prelude::*;

use crate::compare;
use crate::model::AntModel;
use crate::run::Run;
use crate::schema::*;
use crate::token::{INJECTED, Site};

/// One loop body, through each of the ways to loop. It gives the ids that the body began on.
macro_rules! each {
    ($ledger:expr, $style:expr, $query:expr, |$($item:pat_param),*| $body:expr) => {{
        let visited = Mutex::new(Vec::new());
        let begin = |id| {
            $ledger.pass(Site::Closure);
            visited.lock().unwrap().push(id);
        };
        $ledger.attempt(|| match $style {
            0 => $query.for_each(|(id, $($item),*)| { begin(id); $body }),
            1 => $query.par_for_each(|(id, $($item),*)| { begin(id); $body }),
            _ => {
                for (id, $($item),*) in &mut $query {
                    begin(id);
                    $body
                }
            }
        });
        visited.into_inner().unwrap()
    }};
}

#[system]
pub fn find_changed(
    values: query!(Ant { @id }, changed value),
    loads: query!(Ant { @id }, changed Load.weight),
    mut seen: ResMut<Seen>,
) {
    (seen.changed, seen.reloaded) = (values.iter().collect(), loads.iter().collect());
}

#[system]
fn age_nests(mut nests: query!(Nest { mut value }), mut ticks: ResMut<u32>) {
    nests.par_for_each(|mut value| *value += 1);
    *ticks += 1;
}

#[system]
fn breed_and_cull(
    mut ants: query!(Ant { @id, value, token, mut friend }),
    mut born: Spawner<Ant, Inherit<Ant>>,
    mut dead: Despawner<Ant>,
    mut seen: ResMut<Seen>,
    moduli: Config<[u32; 2]>,
) {
    ants.for_each(|(id, value, token, mut friend)| {
        token.ledger.pass(Site::Closure);
        let child = (value % moduli[0] == 0).then(|| {
            let token = token.ledger.token();
            born.spawn_with(
                Ant { value: value + 1, token, friend: Some(id), nest: None },
                Inherit(id),
            )
        });
        assert!(child.is_none() || friend.set(child));
        if value % moduli[1] == 0 {
            assert!(dead.despawn(id) && !dead.despawn(id));
        }
        seen.bred.push((id, child));
    });
}

impl Run {
    /// Unless something panicked, a loop got to all that match.
    fn assert_visited(
        &self,
        ids: impl IntoIterator<Item = Id<Ant>>,
        matches: fn(&AntModel) -> bool,
    ) {
        if self.ledger.fired().is_none() {
            let wanted = self.model.ants.iter().filter(|(_, ant)| matches(ant));
            compare::same_set(ids, wanted.map(|(&id, _)| id));
        }
    }

    pub fn repaint(&mut self, modulus: u32, style: u8) {
        let mut ants =
            self.world.query_mut::<query!(Ant { @id, mut value }, entry Red, without Big)>();
        let visited = each!(self.ledger, style, ants, |mut value, mut red| {
            if red.is_subscribed() {
                *value += 1;
            }
            red.set(value.is_multiple_of(modulus));
        });
        self.assert_visited(visited.clone(), |ant| !ant.big);
        for id in visited {
            let ant = self.model.ants.get_mut(&id).unwrap();
            if ant.red {
                ant.value += 1;
                self.model.changed.insert(id);
            }
            ant.red = ant.value.is_multiple_of(modulus);
        }
    }

    pub fn reload(&mut self, modulus: u32, taker: usize, style: u8) {
        let (taker, ledger) = (self.model.ant(taker), &self.ledger);
        let mut ants = self.world.query_mut::<query!(Ant { @id, value }, entry Load)>();
        let visited = each!(ledger, style, ants, |value, mut load| match value % modulus {
            0 => load.insert(Load { weight: *value, token: ledger.token(), taker }),
            1 => drop(load.remove()),
            2 => _ = load.discard(),
            _ => load.get_mut().into_iter().for_each(|mut load| *load.weight += 1),
        });
        self.assert_visited(visited.clone(), |_| true);
        for id in visited {
            let AntModel { value, load, .. } = self.model.ants[&id];
            let load = match value % modulus {
                0 => Some((value, taker)),
                1 | 2 => None,
                _ => load.map(|(weight, taker)| (weight + 1, taker)),
            };
            self.model.set_load(id, load);
        }
    }

    pub fn find_changed(&mut self) {
        // A panic in the regroup before the system would keep it from running.
        self.ledger.arm(None);
        self.find_changed.run(&mut self.world);
        let (seen, loaded) = (self.world.resource::<Seen>(), self.model.ids_with_load());
        compare::same_set(&seen.changed, &mem::take(&mut self.model.changed));
        compare::same_set(
            &seen.reloaded,
            mem::take(&mut self.model.reloaded).intersection(&loaded),
        );
    }

    /// Two systems on two threads, between the regroups and the cleanup that the planner inserts.
    pub fn tick(&mut self, breed: u32, cull: u32) {
        let mut tick = workload![age_nests, breed_and_cull.with([breed, cull])];
        assert!(tick.plan().stages.iter().any(|stage| stage.len() == 2), "{}", tick.plan());
        tick.set_parallelism(Parallelism::Always);
        let error = tick.try_run(&mut self.world).err().map(|error| error.to_string());
        let fired = self.ledger.fired();
        assert_eq!(
            error.as_ref().map(|it| it.ends_with(INJECTED)),
            fired.map(|_| true),
            "{error:?}"
        );

        // A destructor can stop the run before its systems.
        if fired != Some(Site::Drop) || *self.world.resource::<u32>() > self.model.ticks {
            self.model.ticks += 1;
            self.model.nests.values_mut().for_each(|nest| nest.value += 1);
        }
        let bred = mem::take(&mut self.world.resource_mut::<Seen>().bred);
        self.assert_visited(bred.iter().map(|&(id, _)| id), |_| true);

        // A `Clone` that panics costs either one child its load, or one death its event.
        let mut spoilt_clones = usize::from(fired == Some(Site::Clone));
        for &(parent, child) in &bred {
            let old = self.model.ants[&parent];
            assert_eq!(child.is_some(), old.value.is_multiple_of(breed));
            let Some(child) = child else { continue };
            let mut new =
                AntModel { value: old.value + 1, friend: Some(parent), nest: None, ..old };
            if spoilt_clones > 0 && old.load.is_some() && !self.world.is_subscribed::<Load>(child) {
                (new.load, spoilt_clones) = (None, 0);
            }
            self.model.add_ant(child, new);
            self.model.ants.insert(parent, AntModel { friend: Some(child), ..old });
        }
        self.model.unread.unsent += spoilt_clones;
        self.model.remove_ants(|id, ant| {
            ant.value.is_multiple_of(cull) && bred.iter().any(|&(parent, _)| parent == id)
        });
    }
}

//! Among a million players, 1,000 get a new account number, and then 100,000 numbers are looked up. `hand`
//! keeps a hashbrown map from each number to an id.

use ecs::index::Index;
use ecs::prelude::*;
use hashbrown::HashMap;
use rivals::creature::MILLION;
use rivals::race::{Contender, Race};
use rivals::rng::Rng;

use crate::PLAIN;
use crate::worlds::on_one_thread;

#[derive(Archetype)]
struct Player {
    #[ecs(index(unique))]
    account: u64,
}

world! {
    struct Sim { archetypes: [Player], resources: { scene: Scene } }
}

/// What happens in a step, which is drawn before the clock starts.
struct Scene {
    rng: Rng,
    /// By player.
    accounts: Vec<u64>,
    /// Players by number, each with its new account.
    changes: Vec<(usize, u64)>,
    wanted: Vec<u64>,
    /// The sum of the ids found.
    found: u64,
}

impl Scene {
    fn new() -> Self {
        let accounts = (0..MILLION).map(|nth| account(nth, 0)).collect();
        Self { rng: Rng(18), accounts, changes: Vec::new(), wanted: Vec::new(), found: 0 }
    }

    fn draw(&mut self) {
        let Self { rng, accounts, changes, wanted, .. } = self;
        *changes = (0..1000).map(|_| rng.below(MILLION)).map(|nth| (nth, 0)).collect();
        for (nth, new) in changes {
            *new = account(*nth, rng.below(MILLION));
            accounts[*nth] = *new;
        }
        *wanted = (0..MILLION / 10).map(|_| accounts[rng.below(MILLION)]).collect();
    }
}

/// No two players can have the same.
fn account(player: usize, version: usize) -> u64 {
    ((version * MILLION + player) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[system]
fn look_up(accounts: Index<field!(Player.account)>, mut scene: ResMut<Scene>) {
    let ids =
        scene.wanted.iter().filter_map(|account| accounts.get(account).expect("they are unique"));
    scene.found = ids.map(Id::to_bits).fold(scene.found, u64::wrapping_add);
}

fn plain() -> Contender {
    let mut sim = Sim::new(SimResources { scene: Scene::new() });
    let ids = sim.spawn_batch((0..MILLION).map(|nth| Player { account: account(nth, 0) }));
    let mut tick = on_one_thread(workload![look_up]);
    tick.run(&mut sim);
    let step = move |sim: &mut Sim| {
        for (nth, new) in std::mem::take(&mut sim.resource_mut::<Scene>().changes) {
            *sim.get_mut(ids[nth]).expect("none has died").account = new;
        }
        tick.run(sim);
    };
    Contender::prepared(
        sim,
        |sim| sim.resource_mut::<Scene>().draw(),
        step,
        |sim| sim.resource::<Scene>().found,
    )
}

fn hand() -> Contender {
    let scene = Scene::new();
    let mut column = scene.accounts.clone();
    let mut ids: HashMap<u64, u64> = column.iter().copied().zip(1 << 32..).collect();
    let step = move |scene: &mut Scene| {
        for (nth, new) in std::mem::take(&mut scene.changes) {
            let id = ids.remove(&std::mem::replace(&mut column[nth], new));
            ids.insert(new, id.expect("the map is kept right"));
        }
        let found = scene.wanted.iter().filter_map(|account| ids.get(account).copied());
        scene.found = found.fold(scene.found, u64::wrapping_add);
    };
    Contender::prepared(scene, Scene::draw, step, |scene| scene.found)
}

pub fn race(race: Race) -> Race {
    race.turns(15, 3).enter("hand", hand).enter(PLAIN, plain)
}

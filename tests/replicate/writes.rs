//! The server encodes a value when it may have changed, and not otherwise.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ecs::prelude::*;
use ecs::replicate::{Mirror, Replicate, Server};
use serde::{Deserialize, Serialize};

thread_local!(static ENCODINGS: Cell<usize> = const { Cell::new(0) });

#[derive(Clone, Deserialize)]
#[serde(transparent)]
struct Counted(u32);

impl Serialize for Counted {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        ENCODINGS.set(ENCODINGS.get() + 1);
        self.0.serialize(out)
    }
}

/// Nothing about its type shows that it can change behind a shared borrow.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "u32", into = "u32")]
struct Shared(Arc<AtomicU32>);

impl From<u32> for Shared {
    fn from(number: u32) -> Self {
        Self(Arc::new(number.into()))
    }
}

impl From<Shared> for u32 {
    fn from(shared: Shared) -> Self {
        shared.0.load(Relaxed)
    }
}

#[derive(Archetype)]
#[ecs(replicate(always))]
struct Chest {
    #[ecs(replicate)]
    gold: Counted,
    #[ecs(replicate)]
    age: u32,
    #[ecs(replicate, transient, default)]
    knocks: AtomicU32,
    #[ecs(replicate)]
    shared: Shared,
}

subscription! {
    struct Open;
    #[ecs(replicate)]
    struct Trapped { #[ecs(replicate)] darts: u32 }
}

world! {
    struct Vault {
        archetypes: [Chest(Open, Trapped)],
        resources: { #[ecs(transient)] server: Server, #[ecs(transient)] mirror: Mirror },
    }
}

struct Game {
    host: Vault,
    guest: Vault,
    step: Workload<Vault>,
    ids: Vec<Id<Chest>>,
}

fn contents(vault: &Vault) -> Vec<[u32; 5]> {
    let all = vault.query::<query!(Chest { @id, gold, age, knocks, shared })>();
    let darts = |id| vault.payload::<Trapped>(id).map_or(0, |it| 1 + *it.darts);
    let mut rows = Vec::from_iter(all.iter().map(|(id, gold, age, knocks, shared)| {
        [gold.0, *age, knocks.load(Relaxed), shared.clone().into(), darts(id)]
    }));
    rows.sort_unstable();
    rows
}

impl Game {
    fn new() -> Self {
        let side =
            || Vault::new(VaultResources { server: Server::new(1), mirror: Mirror::default() });
        let (mut host, guest) = (side(), side());
        let chest =
            |nth| Chest { gold: Counted(nth), age: 0, knocks: 0.into(), shared: Shared::default() };
        let ids = host.spawn_batch((0..200).map(chest));
        host.resource_mut::<Server>().connect(1);
        let mut game = Self { host, guest, step: workload![Replicate::new().budget(20_000)], ids };
        (0..3).for_each(|_| _ = game.tick());
        game
    }

    /// Returns whether the mirror is as the server's world.
    fn tick(&mut self) -> bool {
        self.step.run(&mut self.host);
        Mirror::apply(&mut self.guest, self.host.resource::<Server>().packet(1).unwrap()).unwrap();
        let answer = self.guest.resource::<Mirror>().acknowledgement().unwrap();
        self.host.resource_mut::<Server>().acknowledge(1, &answer).unwrap();
        contents(&self.host) == contents(&self.guest)
    }
}

#[test]
fn a_column_that_nobody_borrows_for_writing_is_seldom_encoded() {
    let mut game = Game::new();
    ENCODINGS.set(0);
    for _ in 0..64 {
        game.host.query_mut::<query!(Chest { mut age })>().for_each(|age| *age += 1);
        assert!(game.tick());
    }
    assert_eq!(ENCODINGS.get(), 2 * game.ids.len());
}

#[test]
fn every_way_to_write_arrives_in_the_next_packet() {
    #[system]
    fn loot(chest: each!(Chest { mut gold }, with Open)) {
        chest.gold.0 += 1000;
    }
    #[system]
    fn reload(chest: each!(Chest, entry Trapped, with Open)) {
        chest.trapped.insert(Trapped { darts: 40 });
    }
    #[system]
    fn fire(chest: each!(Chest, Trapped { mut darts })) {
        *chest.darts -= 1;
    }
    type Write = fn(&mut Vault, &[Id<Chest>]);
    let writes: [Write; 11] = [
        |vault, ids| vault.get_mut(ids[7]).unwrap().gold.0 = 900,
        |vault, ids| *vault.query_mut::<query!(Chest { mut age })>().get_mut(ids[70]).unwrap() = 3,
        |vault, ids| _ = vault.subscribe(ids[130], Trapped { darts: 5 }),
        |vault, ids| _ = vault.subscribe(ids[130], Trapped { darts: 6 }),
        |vault, ids| *vault.payload_mut::<Trapped>(ids[130]).unwrap().darts = 9,
        |vault, ids| {
            vault.subscribe(ids[130], Open);
            workload![loot].run(vault);
        },
        |vault, _| workload![reload].run(vault),
        |vault, _| workload![fire].run(vault),
        |vault, ids| {
            *vault.query_mut::<query!(Chest { mut age })>().get_mut(ids[199]).unwrap() = 8;
            vault.despawn(ids[0]);
            vault.cleanup();
        },
        |vault, ids| _ = vault.unsubscribe::<Trapped>(ids[130]),
        |vault, ids| vault.get(ids[50]).unwrap().knocks.store(4, Relaxed),
    ];
    let mut game = Game::new();
    let snapshot = game.host.snapshot();
    for (nth, write) in writes.into_iter().enumerate() {
        write(&mut game.host, &game.ids);
        assert!(contents(&game.host) != contents(&game.guest) && game.tick(), "write {nth}");
    }
    game.host.restore(&snapshot);
    assert!(game.tick());
}

#[test]
fn a_value_that_changes_through_a_shared_pointer_is_caught_and_then_watched() {
    let mut game = Game::new();
    let raise = |game: &Game, nth: usize| {
        game.host.get(game.ids[nth]).unwrap().shared.0.fetch_add(1, Relaxed)
    };
    raise(&game, 100);
    assert!((0..32).any(|_| game.tick()));
    for nth in 0..20 {
        raise(&game, nth);
        assert!(game.tick());
    }
}

//! After a panic in user code the world is whole: nothing is lost, doubled or out of line.

use std::sync::Arc;

use ecs::prelude::*;

use crate::panic_of;

/// Panics in `drop` and `clone` if its number is a multiple of ten, zero aside.
struct Fuse(u32, Arc<()>);

impl Fuse {
    fn check(&self) {
        assert!(self.0 == 0 || !self.0.is_multiple_of(10), "fuse {}", self.0);
    }
}

impl Drop for Fuse {
    fn drop(&mut self) {
        self.check();
    }
}

impl Clone for Fuse {
    fn clone(&self) -> Self {
        self.check();
        Self(self.0, self.1.clone())
    }
}

#[derive(Archetype)]
struct Bomb {
    fuse: Fuse,
    #[ecs(tracked)]
    number: u32,
    #[ecs(link)]
    next: Option<Id<Bomb>>,
}

subscription! {
    struct Armed;
    struct Spare { fuse: Fuse, number: u32 }
}

world! {
    struct Sim { archetypes: [Bomb(Armed, Spare)], groups: [Bomb: Armed] }
}

fn bomb(number: u32, token: &Arc<()>) -> Bomb {
    Bomb { fuse: Fuse(number, token.clone()), number, next: None }
}

fn depot(count: u32) -> (Sim, Vec<Id<Bomb>>, Arc<()>) {
    let (mut sim, token) = (Sim::new(), Arc::new(()));
    let spare = |number| Spare { fuse: Fuse(number, token.clone()), number };
    let ids = sim.spawn_batch_with((0..count).map(|number| (bomb(number, &token), spare(number))));
    (sim, ids, token)
}

/// Checks that columns and payloads line up and that each value has one owner, and defuses them.
fn assert_whole(mut sim: Sim, token: &Arc<()>, len: usize) {
    let mut values = 1;
    let mut all =
        sim.query_mut::<query!(Bomb { mut fuse, number }, maybe Spare { mut fuse, number })>();
    assert_eq!(all.len(), len);
    all.for_each(|(fuse, number, spare)| {
        for (fuse, its_number) in [(fuse, number)].into_iter().chain(spare) {
            assert_eq!((std::mem::take(&mut fuse.0), its_number), (*number, number));
            values += 1;
        }
    });
    assert_eq!(Arc::strong_count(token), values);
    let id = sim.spawn(bomb(1, token));
    assert_eq!(sim.get(id).unwrap().number, &1);
}

#[test]
fn destructors_panic_in_each_kind_of_remap() {
    let remaps: [fn(&mut Sim); 4] =
        [Sim::cleanup, Sim::regroup, Sim::compact::<Bomb>, |sim| workload![].run(sim)];
    for remap in remaps {
        let (mut sim, ids, token) = depot(100);
        sim.get_mut(ids[1]).unwrap().next.set(ids[99]);
        ids.iter().step_by(5).for_each(|&id| assert!(sim.despawn(id)));
        assert!(panic_of(|| remap(&mut sim)).contains("fuse"));
        assert_eq!(sim.get(ids[1]).unwrap().next, Some(ids[99]));
        assert_whole(sim, &token, 80);
    }
}

#[test]
fn destructors_panic_in_clear_and_in_replacing_a_payload() {
    let (mut sim, ids, token) = depot(100);
    let fresh = Spare { fuse: Fuse(0, token.clone()), number: 77 };
    assert_eq!(panic_of(|| sim.subscribe(ids[20], fresh)), "fuse 20");
    assert_eq!(sim.payload::<Spare>(ids[20]).unwrap().number, &77);
    panic_of(|| sim.clear());
    assert_whole(sim, &token, 0);
}

#[test]
fn an_iterator_panics_in_a_batch() {
    let (mut sim, _, token) = depot(3);
    panic_of(|| {
        sim.spawn_batch((3..9).map(|n| if n < 7 { bomb(n, &token) } else { panic!("empty") }))
    });
    assert_whole(sim, &token, 7);
}

#[test]
fn a_clone_panics_in_a_batch_with_payloads() {
    let (mut sim, token) = (Sim::new(), Arc::new(()));
    let mut originals: Vec<_> = (7..13).map(|number| Fuse(number, token.clone())).collect();
    let rows = originals.iter().map(|fuse| {
        let spare = Spare { fuse: fuse.clone(), number: fuse.0 };
        (bomb(fuse.0, &token), spare)
    });
    assert_eq!(panic_of(|| sim.spawn_batch_with(rows)), "fuse 10");
    originals.drain(..).for_each(|mut fuse| fuse.0 = 0);
    assert_eq!(sim.group_len::<Bomb, Spare>(), 3);
    assert_whole(sim, &token, 3);
}

#[test]
fn a_sort_key_panics() {
    let (mut sim, _, token) = depot(50);
    panic_of(|| sim.compact_by_key::<Bomb, _>(|bomb| 100 / (30 - *bomb.number)));
    assert_whole(sim, &token, 50);
}

#[test]
fn a_clone_panics_while_newborns_inherit() {
    let (mut sim, _, token) = depot(30);
    let breed = |all: query!(Bomb { @id, fuse }), mut born: Spawner<Bomb, Inherit<Bomb>>| {
        all.for_each(|(id, fuse)| _ = born.spawn_with(bomb(fuse.0, &fuse.1), Inherit(id)));
    };
    assert!(
        workload![breed].try_run(&mut sim).unwrap_err().to_string().ends_with("panicked: fuse 10")
    );
    assert_eq!(sim.group_len::<Bomb, Spare>(), 30 + 28);
    assert_whole(sim, &token, 60);
}

#[system]
fn tamper(
    mut all: query!(Bomb { @slot, fuse, mut number }, entry Armed),
    mut dead: Despawner<Bomb>,
    mut born: Spawner<Bomb>,
) {
    all.for_each(|(slot, fuse, mut number, mut armed)| {
        assert!(*number != 70, "snapped");
        *number = fuse.0;
        armed.set(true);
        if *number == 3 {
            dead.despawn(slot);
            born.spawn(bomb(1001, &fuse.1));
        }
    });
}

#[test]
fn what_a_system_did_before_it_panicked_stands() {
    let (mut sim, ids, token) = depot(200);
    let error = workload![tamper].try_run(&mut sim).unwrap_err();
    assert_eq!(
        (error.to_string().as_str(), error.error().is_none()),
        ("system `tamper` panicked: snapped", true)
    );
    assert_eq!((sim.group_len::<Bomb, Armed>(), sim.contains(ids[3])), (69, false));
    let ticks = sim.query::<query!(Bomb { @tick(number) })>();
    assert!(ticks.get(ids[69]) > ticks.get(ids[199]) && ticks.get(ids[70]) < ticks.get(ids[199]));
    assert_whole(sim, &token, 200);
}

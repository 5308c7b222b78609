//! System parameters.

use ecs::prelude::*;
use ecs::{HasField, field_key};

use crate::panic_of;

#[derive(Archetype)]
struct Wolf {
    energy: f32,
    #[ecs(link)]
    den: Option<Id<Den>>,
}

#[derive(Archetype)]
struct Den {
    energy: f32,
    #[ecs(link)]
    owner: Option<Id<Wolf>>,
}

subscription! {
    struct Alpha;
    struct Named { name: String }
}

world! {
    struct Sim {
        archetypes: [Wolf(Alpha, Named), Den],
        resources: { log: Vec<bool>, kept: Option<Id<Wolf>>, count: u32 },
    }
}

fn sim() -> (Sim, Id<Wolf>) {
    let mut sim = Sim::new(SimResources { log: Vec::new(), kept: None, count: 0 });
    let wolf = sim.spawn_with(Wolf { energy: 1.0, den: None }, Named { name: "Grey".into() });
    (sim, wolf)
}

#[system]
fn hunt(
    wolves: query!(Wolf { @slot, @id }),
    mut dead: Despawner<Wolf>,
    mut log: ResMut<Vec<bool>>,
) {
    for (slot, id) in &wolves {
        log.extend([dead.is_alive(id), dead.despawn(slot), dead.despawn(id), dead.is_alive(slot)]);
    }
    log.push(wolves.is_empty());
}

#[test]
fn only_the_first_despawn_counts_and_takes_effect_on_return() {
    let (mut sim, wolf) = sim();
    let again = move |mut dead: Despawner<Wolf>| assert!(!dead.despawn(wolf));
    workload![hunt, again, hunt].run(&mut sim);
    assert_eq!(*sim.resource::<Vec<bool>>(), [true, true, false, false, false, true]);
}

#[system]
fn settle(
    mut dens: Spawner<Den>,
    mut wolves: Spawner<Wolf, Alpha>,
    mut kept: ResMut<Option<Id<Wolf>>>,
) {
    let den = dens.spawn(Den { energy: 0.0, owner: None });
    let wolf = wolves.spawn_with(Wolf { energy: 0.0, den: Some(den) }, Alpha);
    dens.spawn(Den { energy: 1.0, owner: Some(wolf) });
    *kept = Some(wolf);
}

#[test]
fn newborns_have_their_ids_at_once_and_can_link_to_each_other() {
    let (mut sim, old) = sim();
    sim.despawn(old);
    workload![settle].run(&mut sim);
    let wolf = sim.resource::<Option<Id<Wolf>>>().unwrap();
    assert!(sim.is_subscribed::<Alpha>(wolf));
    assert_eq!(sim.get(sim.get(wolf).unwrap().den.unwrap()).unwrap().energy, &0.0);
    let owners = sim.query::<query!(Den { owner })>();
    assert!(owners.iter().map(|owner| sim.id_of(owner?)).eq([None, Some(wolf)]));
}

#[test]
fn a_later_system_despawns_what_an_earlier_one_spawned() {
    let (mut sim, _) = sim();
    let undo =
        |kept: Res<Option<Id<Wolf>>>, mut dead: Despawner<Wolf>| assert!(dead.despawn(*kept));
    workload![settle, undo].run(&mut sim);
    assert_eq!((sim.count::<Wolf>(), sim.group_len::<Wolf, Alpha>()), (1, 0));
    assert!(sim.query::<query!(Den { owner })>().iter().all(|owner| owner.is_none()));
}

#[test]
fn a_newborn_inherits_from_a_parent_that_dies_in_the_same_system() {
    let (mut sim, parent) = sim();
    let step = move |mut dead: Despawner<Wolf>, mut born: Spawner<Wolf, (Inherit<Wolf>, Alpha)>| {
        dead.despawn(parent);
        born.spawn_with(Wolf { energy: 0.5, den: None }, (Inherit(parent), Alpha));
    };
    workload![step].run(&mut sim);
    let named = sim.query::<query!(Wolf { energy }, with Alpha, Named { name })>();
    assert!(named.iter().eq([(&0.5, &"Grey".to_owned())]));
}

#[system]
fn feed<E>(mut all: query!(E { mut energy: f32 }), meal: Config<f32>, mut meals: Local<f32>) {
    *meals += 1.0;
    all.for_each(|energy| *energy += *meal * *meals);
}

/// As a library would write it, knowing neither the world nor the archetype.
fn feast<W: HasArchetype<E>, E: Archetype + HasField<{ field_key("energy") }, f32>>() -> Workload<W>
{
    workload![(feed::<E>).with(100.0_f32)]
}

#[test]
fn each_instance_of_a_generic_system_has_its_own_value_and_locals() {
    let (mut sim, wolf) = sim();
    let den = sim.spawn(Den { energy: 0.0, owner: None });
    let mut tick =
        workload![feed::<Wolf>.with(1.0_f32), feed::<Wolf>.with(10.0_f32), feast::<_, Den>()];
    (0..2).for_each(|_| tick.run(&mut sim));
    assert_eq!((sim.get(wolf).unwrap().energy, sim.get(den).unwrap().energy), (&34.0, &300.0));
}

#[test]
fn a_system_is_still_a_plain_function() {
    let (mut sim, wolf) = sim();
    feed::<Wolf>(sim.query_mut::<query!(Wolf { mut energy })>(), (&2.0).into(), (&mut 1.0).into());
    assert_eq!(sim.get(wolf).unwrap().energy, &5.0);
}

#[system]
fn copy<A: Copy + Into<B> + 'static, B: 'static>(from: Res<A>, mut to: ResMut<B>) {
    *to = (*from).into();
}

#[test]
fn what_the_compiler_cannot_see_is_refused_when_the_workload_is_built() {
    let refusal = |build: fn() -> Workload<Sim>| panic_of(build);
    assert!(
        refusal(|| workload![copy::<u32, u32>])
            .starts_with("system `copy<u32, u32>` borrows `u32` twice")
    );
    let closure =
        refusal(|| workload![|_: query!(Wolf { mut energy }), _: query!(Wolf { energy })| {}]);
    assert!(closure.contains("borrows `Wolf.energy` twice"), "{closure}");
    assert!(
        refusal(|| workload![hunt.with(1)])
            .contains("`hunt` was given a value by `with`, but has no `Config`")
    );
    assert!(refusal(|| workload![hunt.every(0)]).contains("`every(0)` would never run"));
}

//! What a system sees of its own births and deaths. The model test has the random cases.

use ecs::Parallelism;

use crate::*;

fn crowded() -> (Garden, Vec<Id<Ant>>) {
    let mut garden = garden(1, Ground::shared(Area::bounded(1, 1).unwrap()));
    let ants = garden.spawn_batch((0..3).map(|load| Ant { load }));
    ants.iter()
        .for_each(|&ant| assert!(Live::<Ground>::of(&mut garden).insert_with(ant, [0, 0], 0)));
    (garden, ants)
}

#[test]
fn a_lattice_that_is_only_read_hides_the_dead_from_that_system_alone() {
    #[system]
    fn census(ground: Res<Ground>, mut draws: ResMut<Draws>) {
        std::thread::sleep(std::time::Duration::from_millis(5));
        draws.push(("before".into(), ground.len() as u64));
    }
    #[system]
    fn feed(mut bees: query!(Bee { mut load }), ground: Res<Ground>, mut dead: Despawner<Ant>) {
        bees.for_each(|meals| {
            if let Some(prey) = ground.occupants([0, 0]).next() {
                assert!(dead.despawn(prey));
                *meals += 1;
            }
        });
    }
    type Draws = Vec<(String, u64)>;

    let ((mut garden, _), mut tick) = (crowded(), workload![census, feed]);
    garden.spawn_batch((0..5).map(|_| Bee { load: 0, host: None }));
    tick.set_parallelism(Parallelism::Always);
    on_threads(2, || tick.run(&mut garden));
    assert_eq!(garden.query::<query!(Bee { load })>().iter().sum::<u64>(), 3);
    assert_eq!(garden.resource::<Draws>()[0].1, 3);
}

#[test]
fn a_plain_loop_is_simultaneous_and_shuffled_slots_are_not() {
    #[system]
    fn duel(
        ants: query!(Ant { @slot }),
        mut dead: Despawner<Ant>,
        mut dice: Dice,
        in_turns: Config<bool>,
    ) {
        let mut shoot = |me| ants.iter().filter(|&it| it != me).for_each(|it| _ = dead.despawn(it));
        if *in_turns { ants.shuffled(&mut dice).for_each(&mut shoot) } else { ants.for_each(shoot) }
    }

    let survivors = [false, true].map(|in_turns| {
        let (mut garden, _) = crowded();
        workload![duel.with(in_turns)].run(&mut garden);
        garden.count::<Ant>()
    });
    assert_eq!(survivors, [0, 1]);
}

#[test]
fn the_children_of_the_dead_can_be_handed_over_by_a_system_that_writes_their_link() {
    let (mut garden, ants) = crowded();
    let bee = garden.spawn(Bee { load: 0, host: Some(ants[0]) });
    assert!(Live::<Ground>::of(&mut garden).insert_with(bee, [0, 0], 0));
    let loot = move |mut bees: query!(Bee { mut host }),
                     mut dead: Despawner<Ant>,
                     mut ground: Live<Ground>| {
        dead.despawn(ants[0]);
        ground.move_to(ants[1], [0, 0]);
        bees.for_each(|mut host| assert!(host.set(ants[1])));
    };
    workload![loot].run(&mut garden);
    assert_eq!(garden.resource::<Ground>().cell_of(bee), Some([0, 0]));
}

#[test]
fn a_cascade_follows_a_link_that_an_earlier_system_has_set() {
    let (mut garden, ants) = crowded();
    let (bee, host) = (garden.spawn(Bee { load: 0, host: None }), ants[0]);
    let board =
        move |mut bees: query!(Bee { mut host })| bees.for_each(|mut link| _ = link.set(host));
    let swat = move |mut dead: Despawner<Bug>| assert!(dead.despawn(host) && !dead.is_alive(bee));
    workload![board, swat].run(&mut garden);
}

#[test]
fn a_child_of_a_dead_owner_dies_however_it_is_spawned() {
    subscription! { struct Rides { #[ecs(link(cascade))] on: Option<Id<Ant>> } }
    world! { struct Park { archetypes: [Ant(Rides), Bee], events: [family::Despawned<Bug>] } }

    let mut park = Park::new();
    let [gone, here] = [0, 1].map(|load| park.spawn(Ant { load }));
    park.despawn(gone);
    let bee = |host| Bee { load: 0, host };
    park.spawn(bee(Some(gone)));
    park.spawn_batch([Some(here), Some(gone), None].map(bee));
    park.spawn_with(Ant { load: 2 }, Rides { on: Some(gone) });
    workload![move |mut born: Spawner<Bee>| _ = born.spawn(bee(Some(gone)))].run(&mut park);
    assert_eq!((park.count::<Ant>(), park.count::<Bee>()), (1, 2));
    assert_eq!(park.read_events::<family::Despawned<Bug>>().len(), 5);
}

#[test]
fn a_newborn_that_is_left_without_a_cell_fails_its_system() {
    #[system]
    fn hatch(
        mut born: Spawner<Ant>,
        mut ground: Live<Ground>,
        mut dice: Dice,
        may_roam: Config<bool>,
    ) {
        for _ in 0..6 {
            let ant = born.spawn(Ant { load: 0 });
            if !ground.insert_with(ant, ground.random_empty(&mut dice), 0) && *may_roam {
                ground.remove(ant);
            }
        }
    }

    let error = workload![hatch.with(false)].try_run(&mut small_garden(1)).unwrap_err().to_string();
    assert!(
        error.starts_with("system `hatch` failed: it has left 2 of its newborns without a cell"),
        "{error}"
    );
    workload![hatch.with(true)].run(&mut small_garden(1));
}

#[test]
fn timers_that_a_system_puts_back_have_no_dead_in_them() {
    let (mut garden, ants) = crowded();
    ants.iter().for_each(|&ant| _ = Live::<Alarms>::of(&mut garden).set(ant, 1, String::new()));
    let mut paused = Some(std::mem::take(garden.resource_mut::<Alarms>()));
    garden.despawn(ants[0]);
    let resume = move |mut alarms: ResMut<Alarms>| *alarms = paused.take().unwrap();
    workload![resume, |alarms: Res<Alarms>| assert_eq!(alarms.len(), 2)].run(&mut garden);
}

#[test]
fn a_newborn_dies_at_once_with_its_owner() {
    #[system]
    fn hatch(mut born: Spawner<Bee>, mut ground: Live<Ground>, gone: Config<Id<Ant>>) {
        let orphan = born.spawn(Bee { load: 0, host: Some(*gone) });
        assert!(!ground.insert_with(orphan, [0, 0], 0));
    }
    #[system]
    fn breed(
        (mut ants, mut bees): (Spawner<Ant>, Spawner<Bee>),
        (mut dead, mut ground): (Despawner<Bug>, Live<Ground>),
        old: Config<Id<Ant>>,
    ) {
        for host in [Some(*old), Some(ants.spawn(Ant { load: 0 }))] {
            let early = [(); 2].map(|()| bees.spawn(Bee { load: 0, host }));
            assert!(early.iter().all(|&bee| ground.insert_with(bee, [0, 0], 0)));
            dead.despawn(host.unwrap());
            let late = bees.spawn(Bee { load: 0, host });
            assert!([early[0], early[1], late].into_iter().all(|bee| !dead.is_alive(bee)));
            assert_eq!(ground.len(), 1);
        }
    }
    let (mut garden, ants) = crowded();
    garden.despawn(ants[0]);
    workload![hatch.with(ants[0]), breed.with(ants[1])].run(&mut garden);
    assert_eq!((garden.count::<Ant>(), garden.count::<Bee>()), (1, 0));
}

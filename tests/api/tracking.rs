//! `changed` and `@tick`.

use ecs::prelude::*;

#[derive(Archetype)]
struct Door {
    #[ecs(tracked)]
    angle: u32,
}

subscription! {
    struct Lock { #[ecs(tracked)] code: u32 }
}

world! {
    struct Sim { archetypes: [Door(Lock)], resources: { seen: Vec<Vec<u32>> } }
}

fn sim() -> (Sim, Vec<Id<Door>>) {
    let mut sim = Sim::new(SimResources { seen: Vec::new() });
    let ids = sim.spawn_batch((0..3).map(|angle| Door { angle }));
    (sim, ids)
}

#[system]
fn watch(doors: query!(Door { angle }, changed angle), mut seen: ResMut<Vec<Vec<u32>>>) {
    seen.push(doors.iter().copied().collect());
}

fn seen(sim: &mut Sim, tick: &mut Workload<Sim>) -> Vec<Vec<u32>> {
    tick.run(sim);
    std::mem::take(sim.resource_mut())
}

#[test]
fn only_a_real_write_is_a_change() {
    let (mut sim, ids) = sim();
    let touch = |mut doors: query!(Door { mut angle })| {
        doors.for_each(|mut angle| angle.set_if_different(*angle % 2))
    };
    let mut tick = workload![watch, touch];
    assert_eq!(seen(&mut sim, &mut tick), [[0, 1, 2]]);
    assert_eq!(seen(&mut sim, &mut tick), [[0]]);
    assert_eq!(*sim.get_mut(ids[0]).unwrap().angle, 0);
    assert_eq!(seen(&mut sim, &mut tick), [[0; 0]]);
}

#[test]
fn each_system_sees_a_change_once_however_rarely_it_runs() {
    let (mut sim, ids) = sim();
    let mut tick = workload![watch, watch.every(3)];
    seen(&mut sim, &mut tick);
    let mut after_writing = |door: usize, angle| {
        *sim.get_mut(ids[door]).unwrap().angle = angle;
        seen(&mut sim, &mut tick)
    };
    assert_eq!(after_writing(0, 10), [[10]]);
    assert_eq!(after_writing(2, 20), [[20]]);
    assert_eq!(after_writing(2, 21), [vec![21], vec![10, 21]]);
}

#[test]
fn a_system_sees_its_own_spawns_but_not_its_own_writes() {
    let (mut sim, _) = sim();
    let step = |mut doors: query!(Door { mut angle }, changed angle),
                mut born: Spawner<Door>,
                mut seen: ResMut<Vec<Vec<u32>>>| {
        seen.push(doors.iter().copied().collect());
        doors.for_each(|mut angle| *angle += 100);
        born.spawn(Door { angle: 7 });
    };
    let mut tick = workload![step];
    assert_eq!(
        [seen(&mut sim, &mut tick), seen(&mut sim, &mut tick)],
        [[vec![0, 1, 2]], [vec![7]]]
    );
}

#[test]
fn a_payload_is_changed_by_subscribing_and_by_writing() {
    let (mut sim, ids) = sim();
    let watch = |locks: query!(Door, Lock { code }, changed code),
                 mut seen: ResMut<Vec<Vec<u32>>>| {
        seen.push(locks.iter().copied().collect());
    };
    let mut tick = workload![watch];
    ids.iter().for_each(|&id| _ = sim.subscribe(id, Lock { code: 1 }));
    sim.unsubscribe::<Lock>(ids[0]);
    assert_eq!(seen(&mut sim, &mut tick), [[1, 1]]);
    *sim.query_mut::<query!(Door, entry Lock)>().get_mut(ids[2]).unwrap().get_mut().unwrap().code =
        5;
    assert_eq!(seen(&mut sim, &mut tick), [[5]]);
}

#[test]
fn ticks_rise_with_each_change_and_follow_their_rows() {
    let (mut sim, ids) = sim();
    let ticks = |sim: &Sim| {
        Vec::from_iter(
            ids.iter().map(|&id| sim.query::<query!(Door { @tick(angle) })>().get(id).unwrap()),
        )
    };
    *sim.get_mut(ids[2]).unwrap().angle = 0;
    assert_eq!(ticks(&sim), [1, 1, 2]);
    *sim.get_mut(ids[0]).unwrap().angle = 9;
    assert_eq!(ticks(&sim), [3, 1, 2]);
    sim.compact_by_key::<Door, _>(|door| *door.angle);
    assert_eq!(ticks(&sim), [3, 1, 2]);
}

#[test]
fn ticks_of_all_columns_compare_and_follow_the_declared_order() {
    let (mut sim, ids) = sim();
    sim.subscribe(ids[0], Lock { code: 0 });
    let swing = |mut doors: query!(Door { mut angle })| doors.for_each(|mut angle| *angle += 1);
    let recode = |mut locks: query!(Door, Lock { mut code })| locks.for_each(|mut it| *it += 1);
    let ticks = |sim: &Sim| {
        sim.query::<query!(Door { @tick(angle) }, Lock { @tick(code) })>().single().unwrap()
    };
    // `recode` conflicts with nothing, and could otherwise go into the first stage.
    workload![swing, watch, swing, recode].run(&mut sim);
    assert_eq!(ticks(&sim), (4, 5));
    *sim.get_mut(ids[0]).unwrap().angle = 0;
    assert_eq!(ticks(&sim), (6, 5));
    sim.cleanup();
    assert_eq!(ticks(&sim), (6, 5));
}

#[test]
fn a_write_through_maybe_outside_a_system_is_a_change() {
    let (mut sim, ids) = sim();
    sim.subscribe(ids[1], Lock { code: 1 });
    let codes = |locks: query!(Door, Lock { code }, changed code),
                 mut seen: ResMut<Vec<Vec<u32>>>| {
        seen.push(locks.iter().copied().collect());
    };
    let mut tick = workload![codes];
    assert_eq!(seen(&mut sim, &mut tick), [[1]]);
    sim.query_mut::<query!(Door, maybe Lock { mut code })>().for_each(|code| {
        code.into_iter().for_each(|mut code| *code = 7);
    });
    assert_eq!(seen(&mut sim, &mut tick), [[7]]);
}

#[test]
fn a_tracked_resource_has_changed_when_another_has_written_it() {
    world! { struct Shop { resources: { #[ecs(tracked)] price: u32, seen: Vec<bool> } } }

    #[system]
    fn haggle(mut price: ResMut<u32>) {
        if *price > 8 {
            *price -= 1;
        }
    }
    #[system]
    fn watch(price: ecs::ResChanged<u32>, mut own: ResMut<u32>, mut seen: ResMut<Vec<bool>>) {
        seen.push(price.is_changed());
        *own += 0;
    }
    let (mut shop, mut tick) =
        (Shop::new(ShopResources { price: 10, seen: Vec::new() }), workload![haggle, watch]);
    (0..4).for_each(|_| tick.run(&mut shop));
    *shop.resource_mut::<u32>() = 1;
    let before = shop.snapshot();
    (0..2).for_each(|_| tick.run(&mut shop));
    shop.restore(&before);
    (0..2).for_each(|_| tick.run(&mut shop));
    assert_eq!(*shop.resource::<Vec<bool>>(), [true, true, false, false, true, false]);

    let plan = workload![haggle, |_: ecs::ResChanged<u32>| {}] as Workload<Shop>;
    assert!(plan.plan().to_string().contains("waits for haggle: it writes u32"));
}

#[test]
fn a_library_can_bound_a_tracked_column_and_reach_a_generic_payload() {
    use ecs::{HasTrackedField, field_key};

    const LEFT: u64 = field_key("left");

    #[derive(Archetype)]
    struct Lamp {
        #[ecs(tracked)]
        oil: u32,
    }
    subscription! { struct Lit { colour: char, #[ecs(tracked)] left: u8 } }
    world! { struct Hall { archetypes: [Lamp(Lit)] } }

    #[system]
    fn burn<E, S: Subscription + HasTrackedField<LEFT, u8>>(
        mut refilled: query!(E { #[ecs(tracked)] oil: u32 }, entry S, changed oil),
    ) {
        refilled.for_each(|(&oil, mut lit)| {
            assert_eq!(lit.field::<LEFT>().is_some(), lit.is_subscribed());
            lit.field_mut::<LEFT>().into_iter().for_each(|mut left| *left += oil as u8);
        });
    }
    fn burning<W: HasSubscription<E, S>, E, S>() -> Workload<W>
    where
        E: Archetype + HasTrackedField<{ field_key("oil") }, u32>,
        S: Subscription + HasTrackedField<LEFT, u8>,
        for<'w> query!('w, E { #[ecs(tracked)] oil: u32 }, entry S, changed oil): Send,
    {
        workload![(burn::<E, S>)]
    }
    let (mut hall, mut tick) = (Hall::new(), burning::<_, Lamp, Lit>());
    let lamp = hall.spawn_with(Lamp { oil: 2 }, Lit { colour: 'y', left: 1 });
    hall.spawn(Lamp { oil: 5 });
    (0..2).for_each(|_| tick.run(&mut hall));
    assert_eq!(*hall.payload::<Lit>(lamp).unwrap().left, 3);
}

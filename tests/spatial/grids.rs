//! Grids in a world: never stale, whatever moved.

use ecs::prelude::*;
use ecs::spatial::{Cell, Grid, GridLayout, Hits, Near, Search, Spatial, grid};
use glam::{DVec3, dvec3};

#[derive(Archetype)]
struct Deer {
    #[ecs(tracked)]
    pos: DVec3,
}

#[derive(Archetype)]
struct Rock {
    pos: DVec3,
    x: i32,
    y: i32,
}

subscription! { struct Hidden; }

type Visible = grid!(Deer { pos }, without Hidden);
type Everything = grid!(Deer | Rock { pos });
type Rocks = grid!(Rock { x, y });

world! {
    struct Sim {
        archetypes: [Deer(Hidden), Rock],
        resources: { visible: Visible, everything: Everything, rocks: Rocks, seen: Vec<Vec<Id<Deer>>> },
    }
}

fn sim() -> Sim {
    let layout = GridLayout::bounded([-50.0; 2], [50.0; 2], 10.0).unwrap();
    let rocks = Grid::new(GridLayout::wrapping([0; 2], [100; 2], 10).unwrap());
    Sim::new(SimResources {
        visible: Grid::new(layout),
        everything: Grid::new(layout),
        rocks,
        seen: Vec::new(),
    })
}

fn deer(x: f64) -> Deer {
    Deer { pos: dvec3(x, 0.0, 0.0) }
}

#[system]
fn look(near: Near<Visible>, ids: query!(Deer { @id }), mut seen: ResMut<Vec<Vec<Id<Deer>>>>) {
    let mut hits = Hits::new();
    let found = near.gather(DVec3::ZERO, 5.0, &mut hits).sorted();
    seen.push(
        found
            .inspect(|hit| assert_eq!(ids.get(hit.slot), Some(hit.id)))
            .map(|hit| hit.id)
            .collect(),
    );
}

#[system]
fn flee(mut all: query!(Deer { mut pos })) {
    all.for_each(|mut pos| pos.x += 3.0);
}

#[system]
fn hide_all(mut all: query!(Deer, entry Hidden)) {
    all.for_each(|mut hidden| hidden.set(true));
}

fn names(workload: &Workload<Sim>) -> Vec<String> {
    workload.plan().stages.concat().into_iter().map(|step| step.name).collect()
}

#[test]
fn the_planner_rebuilds_after_each_writer_and_only_then() {
    let mut sim = sim();
    let ids = sim.spawn_batch([deer(4.0), deer(-7.0), deer(1.0)]);
    let mut tick = workload![look, look, flee, look, hide_all, look];
    tick.run(&mut sim);
    let seen = sim.resource::<Vec<Vec<Id<Deer>>>>();
    assert_eq!(*seen, [vec![ids[2], ids[0]], vec![ids[2], ids[0]], vec![ids[1], ids[2]], vec![]]);
    let rebuild = "rebuild grid of Deer.pos by Deer(Hidden)";
    assert_eq!(names(&tick).iter().filter(|name| *name == rebuild).count(), 3);
    assert!(tick.plan().to_string().contains(&format!("{rebuild} [inserted]")));
}

#[test]
fn a_rebuild_behind_a_closed_gate_does_not_count() {
    let mut sim = sim();
    let id = sim.spawn(deer(0.0));
    workload![look.run_if(|| false), look].run(&mut sim);
    assert_eq!(*sim.resource::<Vec<Vec<Id<Deer>>>>(), [[id]]);
}

#[test]
fn changes_outside_a_workload_are_seen() {
    let mut sim = sim();
    let mut tick = workload![look];
    let ids = sim.spawn_batch([deer(1.0), deer(2.0), deer(30.0)]);
    let mut after = |change: &dyn Fn(&mut Sim)| {
        change(&mut sim);
        tick.run(&mut sim);
        sim.resource_mut::<Vec<Vec<Id<Deer>>>>().pop().unwrap()
    };
    assert_eq!(after(&|_| {}), [ids[0], ids[1]]);
    assert_eq!(after(&|sim| sim.get_mut(ids[2]).unwrap().pos.x = 0.0), [ids[2], ids[0], ids[1]]);
    assert_eq!(after(&|sim| _ = sim.subscribe(ids[1], Hidden)), [ids[2], ids[0]]);
    assert_eq!(after(&|sim| sim.compact::<Deer>()), [ids[2], ids[0]]);
    assert_eq!(after(&|sim| _ = sim.despawn(ids[0])), [ids[2]]);
    assert_eq!(after(&|_| {}), [ids[2]]);
    assert_eq!(
        after(&|sim| sim.query_mut::<query!(Deer { mut pos })>().for_each(|mut pos| pos.y = 9.0)),
        []
    );
}

#[test]
fn a_system_that_moves_things_sees_them_as_of_its_start() {
    let mut sim = sim();
    let id = sim.spawn(deer(0.0));
    let step = move |mut all: query!(Deer { mut pos }), near: Near<Visible>| {
        all.for_each(|mut pos| pos.x = 40.0);
        assert_eq!(near.nearest(DVec3::ZERO, 1.0).map(|hit| hit.id), Some(id));
    };
    workload![step].run(&mut sim);
    assert_eq!(sim.near::<Visible>().nearest(DVec3::ZERO, 1.0), None);
}

#[test]
fn a_grid_over_several_archetypes_tells_them_apart() {
    let mut sim = sim();
    sim.spawn_batch((0..5000).map(|_| deer(40.0)));
    let (doe, rock) =
        (sim.spawn(deer(2.0)), sim.spawn(Rock { pos: dvec3(1.0, 0.0, 1.0), x: 99, y: 0 }));
    let step = move |near: Near<Everything>,
                     rocks: query!(Rock { x }),
                     all: query!(Deer | Rock { @id })| {
        let hits = Vec::from_iter(near.gather(DVec3::ZERO, 3.0, &mut Hits::new()).sorted());
        assert_eq!(
            Vec::from_iter(hits.iter().map(|hit| (hit.id, hit.dist_sq))),
            [(rock.into(), 2.0), (doe.into(), 4.0)]
        );
        assert_eq!([rocks.get(hits[0].slot), rocks.get(hits[1].slot)], [Some(&99), None]);
        assert!(hits.iter().all(|hit| all.get(hit.slot) == Some(hit.id)));
    };
    workload![step].run(&mut sim);

    let rocks = sim.near::<Rocks>();
    assert_eq!(rocks.nearest([1, 0], 2).map(|hit| (hit.id, hit.dist_sq)), Some((rock, 4)));
    assert!(rocks.occupants(Cell { x: 9, y: 0, z: 0 }).entities().map(|(id, _)| id).eq([rock]));
}

#[test]
fn ties_go_to_the_lower_id_whatever_the_row_order() {
    let mut sim = sim();
    let ids = sim.spawn_batch([deer(1.0), deer(-1.0), deer(1.0)]);
    let mut falling = 0;
    sim.compact_by_key::<Deer, _>(|_| {
        falling -= 1;
        falling
    });
    let near = sim.near::<Visible>();
    assert_eq!(near.nearest(DVec3::ZERO, 5.0).unwrap().id, ids[0]);
    assert!(
        near.nearest_k(DVec3::ZERO, 5.0, 2, &mut Hits::new())
            .sorted()
            .map(|hit| hit.id)
            .eq([ids[0], ids[1]])
    );
}

#[test]
fn a_grid_that_moves_to_another_world_is_rebuilt() {
    let (mut old, mut new) = (sim(), sim());
    old.spawn(deer(9.0));
    let id = new.spawn(deer(0.0));
    assert_eq!(old.near::<Visible>().placed(), 1);
    std::mem::swap(old.resource_mut::<Visible>(), new.resource_mut::<Visible>());
    assert_eq!(new.near::<Visible>().nearest(DVec3::ZERO, 1.0).map(|hit| hit.id), Some(id));
}

#[test]
fn a_grid_over_a_family_finds_its_ids_and_slots() {
    #[derive(Archetype)]
    struct Oak {
        pos: [f32; 2],
    }
    #[derive(Archetype)]
    struct Elm {
        pos: [f32; 2],
    }
    ecs::family! { enum Tree { Oak, Elm } }
    type Wood = grid!(Tree { pos });
    world! { struct Park { archetypes: [Elm, Oak], resources: { wood: Wood } } }

    let wood = Grid::new(GridLayout::bounded([0.0; 2], [9.0; 2], 3.0).unwrap());
    let mut park = Park::new(ParkResources { wood });
    let (oak, elm) = (park.spawn(Oak { pos: [1.0; 2] }), park.spawn(Elm { pos: [5.0; 2] }));
    let nearest = |park: &mut Park| {
        let hit = park.near::<Wood>().nearest([4.0; 2], 9.0).unwrap();
        (hit.id, hit.slot.downcast::<Elm>().is_some())
    };
    assert_eq!(nearest(&mut park), (Tree::Elm(elm), true));
    *park.query_mut::<query!(Tree { mut pos })>().get_mut(oak).unwrap() = [4.0; 2];
    assert_eq!(nearest(&mut park), (Tree::Oak(oak), false));
}

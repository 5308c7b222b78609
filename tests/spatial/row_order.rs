//! A grid that keeps its archetypes' rows in its order.

use ecs::prelude::*;
use ecs::sim::{Clock, Dice, next_tick};
use ecs::spatial::{Grid, GridLayout, Search, Spatial, grid};

const SIDE: f32 = 128.0;

#[derive(Archetype)]
struct Gnat {
    pos: [f32; 2],
    /// With the place at which it was born, to show that links follow.
    #[ecs(link)]
    mother: Option<Id<Gnat>>,
    mothers_home: [f32; 2],
    home: [f32; 2],
}

#[derive(Archetype)]
struct Reed {
    pos: [f32; 2],
}

subscription! { struct Biting; }

type Map = grid!(Reed | Gnat { pos }, without Biting);

world! {
    struct Marsh {
        archetypes: [Gnat(Biting), Reed(Biting)],
        groups: [Gnat: Biting],
        resources: { clock: Clock, #[ecs(sorts_rows)] map: Map },
    }
}

fn anywhere(dice: &mut Dice) -> [f32; 2] {
    [dice.range(0.0..SIDE), dice.range(0.0..SIDE)]
}

fn marsh(count: usize) -> Marsh {
    let map = Grid::new(GridLayout::wrapping([0.0; 2], [SIDE; 2], 2.0).unwrap());
    let (mut marsh, mut dice) =
        (Marsh::new(MarshResources { clock: Clock::new(3), map }), Dice::new(1));
    for n in 0..count {
        let pos = anywhere(&mut dice);
        marsh.spawn_with(
            Gnat { pos, mother: None, mothers_home: pos, home: pos },
            (n % 4 == 0).then_some(Biting),
        );
        marsh.spawn(Reed { pos: anywhere(&mut dice) });
    }
    marsh
}

#[system]
fn live(
    gnat: each!(Gnat { @id, mut pos, home }, maybe Biting),
    mut dice: Dice,
    mut born: Spawner<Gnat, Option<Biting>>,
    mut dead: Despawner<Gnat>,
) {
    *gnat.pos = gnat.pos.map(|x| (x + dice.range(-0.3..0.3)).rem_euclid(SIDE));
    if dice.chance(0.002) {
        let pos = anywhere(&mut dice);
        born.spawn_with(
            Gnat { pos, mother: Some(gnat.id), mothers_home: *gnat.home, home: pos },
            gnat.biting.then_some(Biting),
        );
    } else if dice.chance(0.002) {
        dead.despawn(gnat.id);
    }
}

/// The median distance from one row to the next. In no order it is half a side.
fn median_step<'a>(rows: impl Iterator<Item = &'a [f32; 2]>) -> f32 {
    let rows = Vec::from_iter(rows);
    let mut steps =
        Vec::from_iter(rows.array_windows().map(|[a, b]| (a[0] - b[0]).hypot(a[1] - b[1])));
    steps.sort_by(f32::total_cmp);
    steps[steps.len() / 2]
}

#[test]
fn the_order_lasts_through_births_and_moves_and_few_rows_move_in_a_tick() {
    let (mut marsh, mut tick) = (marsh(8000), workload![next_tick, live]);
    tick.run(&mut marsh);
    assert!(median_step(marsh.query::<query!(Reed { pos })>().iter()) < 3.0);
    let ids = |marsh: &Marsh| Vec::from_iter(marsh.query::<query!(Gnat { @id })>().iter());
    let mut before = ids(&marsh);
    for _ in 0..600 {
        tick.run(&mut marsh);
        let after = ids(&marsh);
        assert!(before.iter().zip(&after).filter(|(a, b)| a != b).count() < 600);
        before = after;
    }
    let step = median_step(marsh.query::<query!(Gnat { pos })>().iter());
    assert!(step < SIDE / 8.0, "{step}");

    let (gnats, homes) = (
        marsh.query::<query!(Gnat { mother, mothers_home })>(),
        marsh.query::<query!(Gnat { home })>(),
    );
    let linked =
        Vec::from_iter(gnats.iter().filter_map(|(mother, home)| Some(homes.get(mother)? == home)));
    assert!(linked.len() > 500 && !linked.contains(&false));
    assert!(marsh.query::<query!(Gnat, with Biting)>().runs().count() < 100);

    let places = Vec::from_iter(
        marsh
            .query::<query!(Gnat { @id, pos }, without Biting)>()
            .iter()
            .map(|(id, &pos)| (id, pos)),
    );
    let map = marsh.near::<Map>();
    assert!(places.iter().all(|&(id, pos)| map.within(pos, 0.0).any(|hit| hit.id == id.into())));
}

#[test]
fn rows_that_come_later_find_their_places() {
    let (mut marsh, mut tick, mut dice) = (marsh(1), workload![], Dice::new(2));
    tick.run(&mut marsh);
    marsh.spawn_batch((0..5000).map(|_| Reed { pos: anywhere(&mut dice) }));
    (0..500).for_each(|_| tick.run(&mut marsh));
    assert!(median_step(marsh.query::<query!(Reed { pos })>().iter()) < 4.0);
}

#[test]
fn a_restored_or_loaded_world_sorts_alike() {
    let (mut marsh, mut tick) = (marsh(3000), workload![next_tick, live]);
    (0..17).for_each(|_| tick.run(&mut marsh));
    let (mut loaded, mut restored, mut bytes) = (self::marsh(0), self::marsh(0), Vec::new());
    marsh.save(&mut bytes).unwrap();
    loaded.load(&*bytes).unwrap();
    restored.restore(&marsh.snapshot());
    let [first, others @ ..] = [marsh, loaded, restored].map(|mut marsh| {
        (0..20).for_each(|_| tick.run(&mut marsh));
        marsh.checksum().unwrap()
    });
    assert_eq!(others, [first; 2]);
}

#[test]
#[should_panic(expected = "`Reed` can be in the order of only one grid")]
fn two_grids_cannot_sort_one_archetype() {
    type Reeds = grid!(Reed { pos });
    world! {
        struct Torn {
            archetypes: [Gnat(Biting), Reed(Biting)],
            resources: { #[ecs(sorts_rows)] map: Map, #[ecs(sorts_rows)] reeds: Reeds },
        }
    }
    let layout = GridLayout::bounded([0.0; 2], [SIDE; 2], 2.0).unwrap();
    _ = Torn::new(TornResources { map: Grid::new(layout), reeds: Grid::new(layout) });
}

#[test]
fn searches_that_borrow_the_threads_memory_can_nest() {
    let mut marsh = marsh(500);
    let (map, mut hits) = (marsh.near::<Map>(), ecs::spatial::Hits::new());
    let outer = map.within([50.0, 50.0], 20.0);
    assert!(outer.len() > 10 && outer.iter().eq(map.gather([50.0, 50.0], 20.0, &mut hits)));
    for (nth, hit) in outer.enumerate() {
        let at = [nth as f32, hit.dist_sq.sqrt()];
        assert!(map.nearest_within(at, 30.0, 4).eq(map.nearest_k(at, 30.0, 4, &mut hits)));
        assert!(map.within_box(at, [60.0; 2]).eq(map.gather_box(at, [60.0; 2], &mut hits)));
    }
}

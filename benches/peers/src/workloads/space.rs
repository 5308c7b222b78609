//! A world's grid, from tick to tick.

use ecs::prelude::*;
use ecs::spatial::{Grid, GridLayout, Near, NeighbourScratch, Search, grid};
use rayon::ThreadPoolBuilder;
use rivals::race::{Contender, Race};
use rivals::workloads::circles::{self, add, mean, push};
use rivals::workloads::meadow::{self, Places};

use crate::PLAIN;

#[derive(Archetype)]
struct Tuft {
    pos: meadow::Point,
}

#[derive(Archetype)]
struct Particle {
    pos: circles::Point,
}

type Tufts = grid!(Tuft { pos });
type Particles = grid!(Particle { pos });

world! {
    struct Meadow { archetypes: [Tuft], resources: { tufts: Tufts, places: Places } }
}

world! {
    struct Cube { archetypes: [Particle], resources: { particles: Particles } }
}

#[system]
fn graze(
    tufts: Near<Tufts>,
    mut places: ResMut<Places>,
    mut eaten: Despawner<Tuft>,
    mut born: Spawner<Tuft>,
) {
    let finds =
        (0..meadow::SEARCHES).filter_map(|_| tufts.nearest(places.anywhere(), meadow::RADIUS));
    for _ in 0..finds.filter(|find| eaten.despawn(find.slot)).count() {
        born.spawn(Tuft { pos: places.anywhere() });
    }
}

#[system]
fn jostle(
    mut all: query!(Particle { @slot, mut pos }),
    particles: Near<Particles>,
    mut scratch: Scratch<NeighbourScratch<circles::Point>>,
) {
    let steps = particles.par_neighbours(circles::RADIUS, &mut scratch, |around| {
        mean(
            around.map(|other| push(other.offset, other.dist_sq)).fold([0.0; 3], add),
            around.len(),
        )
    });
    all.par_for_each(|(slot, pos)| *pos = add(*pos, *steps.get(slot).expect("all are placed")));
}

pub fn meadow(race: Race) -> Race {
    meadow::race(race).enter(PLAIN, || {
        let layout = GridLayout::bounded([0.0; 2], [meadow::SIDE; 2], meadow::CELL);
        let (tufts, places) = (Grid::new(layout.expect("a sound layout")), Places::default());
        let mut world = Meadow::new(MeadowResources { tufts, places });
        for _ in 0..meadow::TUFTS {
            let pos = world.resource_mut::<Places>().anywhere();
            world.spawn(Tuft { pos });
        }
        let mut tick = workload![graze];
        let checksum =
            |world: &mut Meadow| meadow::checksum(world.query::<query!(Tuft { pos })>().iter());
        Contender::new(world, move |world| tick.run(world), checksum)
    })
}

pub fn circles(race: Race) -> Race {
    circles::race(race).enter(PLAIN, || {
        let layout = GridLayout::cubic([0.0; 3], [circles::EDGE; 3], circles::RADIUS, [false; 3]);
        let particles = Grid::new(layout.expect("a sound layout"));
        let mut world = Cube::new(CubeResources { particles });
        world.spawn_batch(circles::points().map(|pos| Particle { pos }));
        // The rebuild and the neighbour loop would otherwise use every core.
        let pool = ThreadPoolBuilder::new().num_threads(1).build().expect("a thread");
        let mut tick = workload![jostle];
        let checksum =
            |world: &mut Cube| circles::checksum(world.query::<query!(Particle { pos })>().iter());
        Contender::new(world, move |world| pool.install(|| tick.run(world)), checksum)
    })
}

//! Grids whose positions have a column for each axis.

use ecs::family;
use ecs::prelude::*;
use ecs::spatial::{Grid, GridLayout, Hits, Search, Spatial, grid};

#[derive(Archetype)]
struct Fish {
    x: f32,
    #[ecs(tracked)]
    y: f32,
    z: f32,
    mass: f32,
}

#[derive(Archetype)]
struct Crab {
    x: f32,
    y: f32,
    mass: f32,
}

family! { enum Animal { Fish, Crab } }
subscription! { struct Tagged { east: f32, north: f32, number: u8 } }

type Flat = grid!(Fish { [x, y], mass });
type Named = grid!(Fish { x, y, z });
type Solid = grid!(Fish { [x, y, z], mass });
type Animals = grid!(Animal { [x, y], mass });
type Tags = grid!(Fish, Tagged { [east, north], number });

world! {
    struct Sea {
        archetypes: [Fish(Tagged), Crab],
        resources: { flat: Flat, named: Named, solid: Solid, animals: Animals, tags: Tags },
    }
}

#[test]
fn only_the_axes_count_for_a_distance_and_the_other_columns_are_carried() {
    let layout = GridLayout::bounded([0.0; 2], [100.0; 2], 10.0).unwrap();
    let mut sea = Sea::new(SeaResources {
        flat: Grid::new(layout),
        named: Grid::new(layout),
        solid: Grid::new(layout),
        animals: Grid::new(layout),
        tags: Grid::new(layout),
    });
    let tag = Tagged { east: 6.0, north: 0.0, number: 7 };
    let fish = sea.spawn_with(Fish { x: 3.0, y: 0.0, z: 2.0, mass: 50.0 }, tag);
    sea.spawn(Crab { x: 1.0, y: 1.0, mass: 9.0 });

    macro_rules! assert_finds {
        ($grid:ty, $centre:expr, $dists_sq:expr, $carried:expr) => {
            let (near, mut hits) = (sea.near::<$grid>(), Hits::new());
            let found = near.gather($centre, 20.0, &mut hits).sorted();
            assert_eq!(found.dists_sq(), $dists_sq);
            assert_eq!(found.carried(), $carried);
        };
    }
    for (y, flat) in [(0.0, 9.0), (4.0, 25.0)] {
        *sea.get_mut(fish).unwrap().y = y;
        assert_finds!(Flat, [0.0; 2], [flat], [50.0]);
        assert_finds!(Named, [0.0; 3], [flat + 4.0], ());
        assert_finds!(Solid, [0.0; 3], [flat + 4.0], [50.0]);
        assert_finds!(Animals, [0.0; 2], [2.0, flat], [9.0, 50.0]);
        assert_finds!(Tags, [0.0; 2], [36.0], [7]);
    }
}

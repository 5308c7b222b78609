//! Searches against repeated relaxation, which is too simple to be wrong.

use ecs::paths::{AreaPaths, PairPaths};
use ecs::relation::Relations;

use crate::panic_of::panic_of;
use crate::*;

/// The least cost from each of so many nodes to node 0.
fn relaxed(nodes: usize, steps: &[(usize, usize, f64)]) -> Vec<f64> {
    let mut costs = vec![f64::INFINITY; nodes];
    costs[0] = 0.0;
    for _ in 0..nodes {
        steps.iter().for_each(|&(from, to, cost)| costs[from] = costs[from].min(costs[to] + cost));
    }
    costs
}

fn check<const N: usize>(area: Area<N>, moves: Neighbourhood, dice: &mut Dice) {
    // Zero is a wall, and any other number the cost of stepping there.
    let (mut land, goal) = (Field::from_fn(area, |_| dice.range(0..4_u8)), [0; N]);
    land[goal] = 1;
    let cells = Vec::from_iter(area.cells());
    let is_open = |cell| land[cell] > 0;
    let cost = |_, to| is_open(to).then(|| f64::from(land[to]));
    let number = |cell| cells.iter().position(|&it| it == cell).unwrap();
    let steps = cells.iter().flat_map(|&from| area.around(from, moves).map(move |to| (from, to)));
    let priced = steps.filter_map(|(from, to)| Some((number(from), number(to), cost(from, to)?)));
    let cheapest = relaxed(cells.len(), &Vec::from_iter(priced.clone()));
    let shortest = relaxed(cells.len(), &Vec::from_iter(priced.map(|it| (it.0, it.1, 1.0))));

    let distances = area.distances([goal], moves, is_open);
    assert_eq!(area.costs([goal], moves, cost).values(), cheapest);
    for from in cells.iter().copied().filter(|&it| is_open(it)) {
        let is_walkable = |path: &[[u32; N]]| {
            let mut steps = std::iter::once(&from).chain(path).zip(path);
            steps.all(|(&a, &b)| area.distance(a, b, moves) == 1 && is_open(b))
                && path.last().unwrap_or(&from) == &goal
        };
        let expected = Some(shortest[number(from)]).filter(|it| it.is_finite()).map(|it| it as u32);
        let path = area.path(from, goal, moves, is_open).filter(|it| is_walkable(it));
        assert_eq!((path.map(|it| it.len() as u32), distances[from]), (expected, expected));
        let path = area.cheapest_path(from, goal, moves, cost).filter(|it| is_walkable(&it.0));
        assert_eq!(path.map_or(f64::INFINITY, |it| it.1), cheapest[number(from)]);
    }
}

#[test]
fn paths_go_round_obstacles_in_every_shape() {
    let dice = &mut Dice::new(1);
    for moves in [Moore(1), VonNeumann(1)].repeat(3) {
        check(Area::bounded(9, 7).unwrap(), moves, dice);
        check(Area::wrapping(9, 7).unwrap(), moves, dice);
        check(Area::hexagonal(7, 8).unwrap().wrap([true; 2]).unwrap(), moves, dice);
        check(Area::cubic(4, 4, 4).unwrap().wrap([false, true, false]).unwrap(), moves, dice);
    }
}

#[test]
fn a_negative_cost_is_refused() {
    let area = Area::bounded(2, 2).unwrap();
    assert!(panic_of(|| area.costs([[0, 0]], Moore(1), |_, _| -1.0)).contains("cannot cost -1"));
}

ecs::relation! { struct Trail(Ant <-> Ant) { length: f64 } }
world! { struct Colony { archetypes: [Ant], relations: [Trail] } }

#[test]
fn paths_follow_a_relation_and_avoid_the_dead() {
    let (mut colony, mut dice, mut steps) = (Colony::new(), Dice::new(1), Vec::new());
    let ants = colony.spawn_batch((0..40).map(|load| Ant { load }));
    for (a, b) in (0..40).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let length = f64::from(dice.range(1..9));
        if dice.chance(0.08) {
            colony.pairs_mut().insert(ants[a], ants[b], Trail { length });
            steps.extend([(a, b, length), (b, a, length)]);
        }
    }
    let dead = steps.iter().find(|it| it.0 == 0).unwrap().1;
    colony.despawn(ants[dead]);
    steps.retain(|it| it.0 != dead && it.1 != dead);
    let cheapest = relaxed(40, &steps);
    let shortest = relaxed(40, &Vec::from_iter(steps.iter().map(|it| (it.0, it.1, 1.0))));

    let (trails, loads) = (colony.pairs::<Trail>(), colony.query::<query!(Ant { load })>());
    let (mut costs, mut distances) = (vec![f64::INFINITY; 40], vec![f64::INFINITY; 40]);
    let number = |slot| *loads.get(slot).unwrap() as usize;
    trails.costs(ants[0], |it| it.length).for_each(|(slot, cost)| costs[number(slot)] = cost);
    trails.distances(ants[0]).for_each(|(slot, steps)| distances[number(slot)] = steps.into());
    assert_eq!((&costs, &distances), (&cheapest, &shortest));
    assert!(shortest.iter().filter(|it| it.is_finite()).count() > 20);
    for (nth, &ant) in ants.iter().enumerate() {
        let path = trails.path(ant, ants[0]).map_or(f64::INFINITY, |it| it.len() as f64);
        let cost = trails.cheapest_path(ant, ants[0], |it| it.length);
        assert_eq!((path, cost.map_or(f64::INFINITY, |it| it.1)), (shortest[nth], cheapest[nth]));
    }
}

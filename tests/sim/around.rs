//! `Around` against brute force, while entities creep, jump, push each other, are born and die.

use std::collections::BTreeMap;

use ecs::spatial::{Around, GridLayout, grid};

use crate::*;

const SIDE: i32 = 40;

/// The squared distance, which whole coordinates make exact in every number type.
fn dist_sq<const N: usize>(a: [i32; N], b: [i32; N], wraps: bool) -> i32 {
    let gap = |axis: usize| (a[axis] - b[axis]).abs();
    (0..N).map(|it| if wraps { gap(it).min(SIDE - gap(it)) } else { gap(it) }.pow(2)).sum()
}

macro_rules! against_brute_force {
    ($name:ident, $number:ty, $axes:literal, $layout:expr, $wraps:literal) => {
        mod $name {
            use super::*;

            #[derive(Archetype)]
            struct Gnat {
                pos: [$number; $axes],
                mark: u32,
            }

            type Air = grid!(Gnat { pos, mark });
            type Plain = BTreeMap<Id<Gnat>, ([i32; $axes], u32)>;

            ecs::model! { struct Swarm { archetypes: [Gnat], resources: { air: Air, plain: Plain } } }

            fn anywhere(dice: &mut Dice) -> [i32; $axes] {
                // A bounded grid has to find those outside it too.
                [(); $axes].map(|()| dice.range(if $wraps { 0..SIDE } else { -5..SIDE + 5 }))
            }

            fn typed(point: [i32; $axes]) -> [$number; $axes] {
                point.map(|it| it as $number)
            }

            #[system(turns)]
            fn buzz(
                me: each!(Gnat { @id, mut pos, mut mark }),
                mut air: Around<Air>,
                mut others: Others<query!(Gnat { @id, mut pos })>,
                (mut plain, mut dice): (ResMut<Plain>, Dice),
                (mut born, mut dead): (Spawner<Gnat>, Despawner<Gnat>),
            ) {
                let (centre, radius) = (anywhere(&mut dice), dice.range(0..30));
                let all = plain.iter().map(|(&id, it)| (dist_sq(centre, it.0, $wraps), id, it.1));
                let mut near = Vec::from_iter(all.filter(|it| it.0 <= radius * radius && it.1 != me.id));
                near.sort();
                let within = air.within(typed(centre), radius as $number);
                let mut found = Vec::from_iter(within.map(|it| (it.dist_sq as i32, it.id, it.carried)));
                found.sort();
                assert_eq!(found, near);
                let nearest = air.nearest_k(typed(centre), radius as $number, 3);
                assert!(nearest.map(|it| it.id).eq(near.iter().take(3).map(|it| it.1)));

                let (to, old) = (anywhere(&mut dice), plain[&me.id].0);
                match dice.range(0..10) {
                    0 if plain.len() < 150 => {
                        plain.insert(born.spawn(Gnat { pos: typed(to), mark: 0 }), (to, 0));
                    }
                    1 => {
                        let victim = near.first().map_or(me.id, |it| it.1);
                        dead.despawn(victim);
                        plain.remove(&victim);
                        assert!(air.within(typed(centre), 99 as $number).all(|it| it.id != victim));
                        assert_eq!(others.len(), plain.len() - usize::from(victim != me.id));
                        assert!(!others.contains(victim) && others.iter().all(|it| it.0 != victim));
                        assert_eq!(others.get(victim).is_some(), victim != me.id);
                    }
                    2 => {
                        if let Some((id, pos)) = others.random_mut(&mut dice) {
                            (*pos, plain.get_mut(&id).unwrap().0) = (typed(to), to);
                        }
                    }
                    way => {
                        let to = if way == 3 { to } else { old.map(|it| (it + 1).rem_euclid(SIDE)) };
                        (*me.pos, *me.mark) = (typed(to), way);
                        plain.insert(me.id, (to, way));
                    }
                }
            }

            #[test]
            fn finds_the_others_where_they_are_now() {
                let air = Air::new($layout.unwrap());
                let mut swarm = Swarm::new(1, SwarmResources { air, plain: Plain::new() });
                for at in (0..120).map(|nth| anywhere(&mut Dice::new(nth))) {
                    let id = swarm.spawn(Gnat { pos: typed(at), mark: 0 });
                    swarm.resource_mut::<Plain>().insert(id, (at, 0));
                }
                let mut tick = workload![buzz];
                (0..25).for_each(|_| tick.run(&mut swarm));
                assert_eq!(swarm.count::<Gnat>(), swarm.resource::<Plain>().len());
            }
        }
    };
}

against_brute_force!(torus, f64, 2, GridLayout::wrapping([0.0; 2], [40.0; 2], 6.0), true);
against_brute_force!(sparse, f32, 2, GridLayout::wrapping([0.0; 2], [40.0; 2], 3.2), true);
against_brute_force!(plane, f32, 2, GridLayout::bounded([0.0; 2], [40.0; 2], 3.0), false);
against_brute_force!(whole_numbers, i32, 2, GridLayout::wrapping([0; 2], [40; 2], 8), true);
against_brute_force!(space, f32, 3, GridLayout::cubic([0.0; 3], [40.0; 3], 8.0, [false; 3]), false);

mod after_a_write {
    use super::*;

    #[derive(Archetype)]
    struct Puck {
        pos: [f32; 2],
        hits: u32,
    }
    type Rink = grid!(Puck { pos });
    ecs::model! { struct Game { archetypes: [Puck], resources: { rink: Rink, undoes: bool } } }

    fn play(mut tick: Workload<Game>, undoes: bool) -> Result<(), String> {
        let rink = Rink::new(GridLayout::bounded([0.0; 2], [9.0; 2], 3.0).unwrap());
        let mut game = Game::new(1, GameResources { rink, undoes });
        game.spawn_batch([1.0, 2.0].map(|x| Puck { pos: [x, 0.0], hits: 0 }));
        tick.try_run(&mut game).map_err(|error| error.to_string())
    }

    #[test]
    fn a_search_that_would_miss_a_move_is_refused_even_if_the_move_is_undone() {
        #[system(turns)]
        fn push(
            me: each!(Puck { pos }),
            mut rink: Around<Rink>,
            mut others: Others<query!(Puck { mut pos })>,
            undoes: Res<bool>,
        ) {
            let other = rink.nearest(*me.pos, 9.0).unwrap().id;
            let pos = others.get_mut(other).unwrap();
            pos[0] += 1.0;
            assert_eq!(rink.within(*me.pos, 9.0).len(), 1);
            pos[0] -= f32::from(*undoes);
        }
        for undoes in [false, true] {
            let error = play(workload![push], undoes).unwrap_err();
            assert!(error.contains("search first and write afterwards"));
        }
    }

    #[test]
    fn a_search_may_follow_a_write_to_other_fields() {
        #[system(turns)]
        fn strike(
            me: each!(Puck { pos }),
            mut rink: Around<Rink>,
            mut places: Others<query!(Puck { mut pos })>,
            mut scores: Others<query!(Puck { mut hits })>,
        ) {
            let other = rink.nearest(*me.pos, 9.0).unwrap().id;
            *scores.get_mut(other).unwrap() += 1;
            assert_eq!(rink.within(*me.pos, 9.0).len(), 1);
            places.get_mut(other).unwrap()[1] += 1.0;
        }
        assert_eq!(play(workload![strike], false), Ok(()));
    }
}

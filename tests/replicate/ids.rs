//! An id in a mirror names the client's own copy of its entity, or nothing.

use std::collections::{BTreeMap, HashSet};

use ecs::prelude::*;
use ecs::replicate::{Mirror, Replicate, Server};

use crate::game::*;

#[test]
fn ids_in_a_value_go_and_come_back_with_their_targets() {
    let mut pair = Pair::new(replicate());
    let (me, trap) = (pair.me, pair.game.spawn(Trap { pos: [50.0; 2] }));
    let [far, friend] = [[1.0; 2], [55.0; 2]].map(|pos| pair.game.spawn(player_at(pos)));
    *pair.game.get_mut(me).unwrap().friends = vec![far.into(), friend.into(), trap.into()];
    for (pos, is_seen) in [([55.0; 2], true), ([1.0; 2], false), ([45.0; 2], true)] {
        *pair.game.get_mut(friend).unwrap().pos = pos;
        pair.tick();
        let named = pair.seen(me).friends.iter().map(|&id| pair.mirror().server_id(id));
        assert_eq!(Vec::from_iter(named), [None, is_seen.then_some(friend.into()), None]);
        let alive = pair.seen(me).friends.iter().filter(|&&id| pair.screen.contains(id));
        assert_eq!(alive.count(), usize::from(is_seen));
    }
}

#[derive(Archetype, Default)]
#[ecs(replicate(owner))]
struct Ship {
    #[ecs(replicate)]
    number: u8,
    #[ecs(replicate)]
    escorts: Vec<Id<Ship>>,
    #[ecs(replicate)]
    rival: Option<Id<Ship>>,
    #[ecs(link(cascade))]
    towed_by: Option<Id<Ship>>,
}

type Scores = (BTreeMap<Id<Ship>, u8>, HashSet<AnyId>);

world! {
    struct Sea {
        archetypes: [Ship],
        resources: {
            #[ecs(replicate)] scores: Scores,
            #[ecs(transient)] server: Server,
            #[ecs(transient)] mirror: Mirror,
        },
    }
}

/// Five ships, of which the client has the last three.
fn fleet() -> (Sea, Sea, Vec<Id<Ship>>) {
    let sea = || {
        let (scores, server, mirror) = Default::default();
        Sea::new(SeaResources { scores, server, mirror })
    };
    let (mut game, screen) = (sea(), sea());
    let ships = game.spawn_batch((0..5).map(|number| Ship { number, ..Ship::default() }));
    game.resource_mut::<Server>().connect(1).own(ships[2]).own(ships[3]).own(ships[4]);
    (game, screen, ships)
}

fn exchange(game: &mut Sea, screen: &mut Sea) {
    Replicate::new().run(game).unwrap();
    Mirror::apply(screen, game.resource::<Server>().packet(1).unwrap()).unwrap();
}

#[test]
fn keys_that_name_nothing_stay_apart() {
    let (mut game, mut screen, ships) = fleet();
    let scores =
        (ships.iter().copied().zip(0..).collect(), ships.iter().map(|&id| id.into()).collect());
    *game.resource_mut::<Scores>() = scores;
    exchange(&mut game, &mut screen);
    let (by_ship, any) = screen.resource::<Scores>();
    let named = by_ship.iter().map(|(&id, &score)| (score, screen.get(id).map(|it| *it.number)));
    assert_eq!(
        BTreeMap::from_iter(named),
        [(0, None), (1, None), (2, Some(2)), (3, Some(3)), (4, Some(4))].into()
    );
    assert_eq!((any.len(), any.iter().filter(|&&id| screen.contains(id)).count()), (5, 3));
}

#[test]
fn the_mirror_hands_out_no_id_that_has_died() {
    type Death = fn(&mut Sea, &mut Sea, Id<Ship>, Id<Ship>);
    let deaths: [Death; 4] = [
        |_, screen, _, local| _ = screen.despawn(local),
        |_, screen, _, local| _ = screen.take([local]).unwrap(),
        |_, screen, _, local| {
            workload![move |mut dead: Despawner<Ship>| _ = dead.despawn(local)].run(screen)
        },
        |game, screen, servers, _| {
            game.despawn(servers);
            exchange(game, screen);
        },
    ];
    for kill in deaths {
        let (mut game, mut screen, ships) = fleet();
        exchange(&mut game, &mut screen);
        let local = |screen: &Sea, id| screen.resource::<Mirror>().local_id(id);
        let [tug, barge] =
            [2, 3].map(|nth| local(&screen, ships[nth]).unwrap().downcast().unwrap());
        screen.get_mut(barge).unwrap().towed_by.set(tug);
        kill(&mut game, &mut screen, ships[2], tug);
        for _ in 0..2 {
            assert_eq!([2, 3].map(|nth| local(&screen, ships[nth])), [None; 2]);
            assert!(screen.resource::<Mirror>().owned().eq(local(&screen, ships[4])));
            exchange(&mut game, &mut screen);
        }
    }
}

#[test]
fn unseen_entities_in_two_fields_are_not_taken_for_one() {
    let (mut game, mut screen, ships) = fleet();
    let ship = game.get_mut(ships[2]).unwrap();
    (*ship.escorts, *ship.rival) = (vec![ships[0]], Some(ships[1]));
    exchange(&mut game, &mut screen);
    let local = screen.resource::<Mirror>().local_id(ships[2]).unwrap().downcast::<Ship>().unwrap();
    let ship = screen.get(local).unwrap();
    assert_ne!(ship.escorts[0], ship.rival.unwrap());
}

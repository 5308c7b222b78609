//! Drawing between ticks, and searching as a client drew.

use ecs::prelude::*;
use ecs::replicate::Receive;

use super::game::*;
use super::party::*;
use crate::network::{Faults, Loss};

fn delay(seat: &Seat) -> f64 {
    seat.mirror().tick().unwrap() as f64 - seat.mirror().moment().unwrap()
}

fn x_at(seat: &Seat, id: Id<Monster>, moment: f64) -> f32 {
    seat.mirror().interpolated_at::<field!(Monster.pos)>(id, moment).unwrap()[0]
}

#[test]
fn a_walker_is_drawn_smoothly_and_the_delay_follows_the_link() {
    let mut party = Party::new(&[SLOW, Faults { jitter: 4, ..BAD }]);
    party.ticks(150);
    let walker = party.game.spawn(Monster { vel: [0.125, 0.0], ..monster_at([30.0, 50.0]) });
    party.ticks(20);
    let (mut delays, mut stalls) = ([0.0; 2], [0; 2]);
    for _ in 0..200 {
        let x = |seat: &Seat| seat.drawn_at(seat.local(walker).unwrap()).unwrap()[0];
        let before = Vec::from_iter(party.seats.iter().map(x));
        party.ticks(1);
        for (nth, seat) in party.seats.iter().enumerate() {
            delays[nth] += delay(seat) / 200.0;
            stalls[nth] += usize::from(!(0.1..0.15).contains(&(x(seat) - before[nth])));
        }
    }
    assert!(delays[0] < 1.0 && (1.5..6.0).contains(&delays[1]), "{delays:?}");
    assert!(stalls[0] == 0 && stalls[1] < 10, "{stalls:?}");
}

#[test]
fn rest_ends_in_the_tick_of_the_move_and_a_teleport_has_no_way() {
    let mut party = Party::new(&[Faults::NONE]);
    let monster = party.game.spawn(monster_at([40.0, 50.0]));
    party.ticks(10);
    for (x, is_named) in [(41.0, false), (60.0, false), (61.0, true)] {
        party.game.get_mut(monster).unwrap().pos[0] = x;
        if is_named {
            party.server().teleported(monster);
        }
        party.ticks(1);
    }
    let (seat, local) = (&party.seats[0], party.seats[0].local(monster).unwrap());
    assert_eq!(
        [25.0, 30.0, 30.25, 31.9, 32.0, 32.9, 33.0].map(|it| x_at(seat, local, it)),
        [40.0, 40.0, 40.25, 41.0, 60.0, 60.0, 61.0]
    );
    assert_eq!(seat.mirror().teleported_at(local), Some(33));
}

#[test]
fn the_resting_are_told_from_the_starved() {
    let mut party = Party::with(replicate().budget(256), &[SLOW]);
    let resting = party.game.spawn(monster_at([70.0, 50.0]));
    party.ticks(10);
    let crowd = party.spawn_crowd(100);
    party.ticks(40);
    let (seat, tick) = (&party.seats[0], party.seats[0].mirror().tick());
    let confirmed_at = |id| seat.mirror().confirmed_at(seat.local(id).unwrap());
    assert_eq!(
        (confirmed_at(resting), seat.mirror().updated_at(seat.local(resting).unwrap()) < Some(30)),
        (tick, true)
    );
    assert!(crowd.iter().filter(|&&id| confirmed_at(id) < tick).count() > 30);
}

#[test]
fn a_departure_says_why_and_lingers_until_it_is_drawn() {
    let mut party = Party::new(&[Faults { loss: Loss::Regular(2, 10), ..SLOW }]);
    let monsters = [(); 3].map(|()| party.game.spawn(monster_at(START)));
    party.ticks(105);
    let locals = monsters.map(|id| party.seats[0].local(id).unwrap());
    party.game.despawn(monsters[0]);
    party.game.subscribe(monsters[1], Stealthy);
    _ = party.game.take([monsters[2]]).unwrap();
    party.ticks(3);
    let seat = &party.seats[0];
    assert_eq!(
        locals.map(|id| seat.mirror().departure(id).map(|it| (it.tick, it.is_death))),
        [true, false, false].map(|it| Some((126, it)))
    );
    assert!(
        seat.mirror().moment() < Some(126.0)
            && locals.iter().all(|&id| seat.screen.contains(id) && seat.drawn_at(id).is_some())
    );
    party.ticks(5);
    assert_eq!(party.seats[0].screen.read_events::<Despawned<Monster>>().len(), 3);
    assert!(party.seats[0].mirror().departure(locals[0]).unwrap().is_death);
}

#[test]
fn a_rewind_stops_at_its_limit() {
    let found_at = |limit| {
        let mut party =
            Party::with(replicate().rewind_up_to(limit), &[Faults { latency: 5, ..Faults::NONE }]);
        let walker = party.game.spawn(Monster { vel: [0.25, 0.0], ..monster_at([30.0, 50.0]) });
        party.ticks(30);
        party.seats[0].controls.looks = true;
        while party.log().sights.is_empty() {
            party.ticks(1);
        }
        let hit = party.log().sights[0].2.iter().find(|it| it.0 == walker.into()).unwrap();
        let drawn = party.seats[0].drawn.values().next().unwrap()[&walker.into()][0];
        ((hit.1 - 2500.0).sqrt() as f32, drawn, party.game.get(walker).unwrap().pos[0] - 0.25)
    };
    let (found, drawn, now) = found_at(32);
    assert!((found - drawn).abs() < 1e-4 && now - found > 2.5);
    let (found, _, now) = found_at(4);
    assert!((now - 1.0 - found).abs() < 1e-4);
}

/// Has the first client look, and compares what the server finds with what it drew.
fn assert_a_fair_look(party: &mut Party, at_least: usize) {
    party.seats[0].controls.looks = true;
    party.ticks(20);
    let (_, serial, found) = party.log().sights.last().unwrap();
    let drawn = &party.seats[0].drawn[serial];
    assert!(drawn.len() >= at_least && found.len() == drawn.len() + 1);
    for (id, distance_sq) in found.iter().filter(|it| matches!(it.0, Body::Monster(_))) {
        let [x, y] = drawn[&(*id).into()];
        assert!((distance_sq.sqrt() as f32 - x.hypot(y)).abs() < 1e-3, "{id:?}");
    }
}

#[test]
fn the_first_rewind_has_the_past() {
    let mut party = Party::connecting(game(false), replicate(), &[Faults::NONE]);
    #[system]
    fn looks(players: query!(Player { controls })) -> bool {
        players.iter().any(|it| it.looks)
    }
    party.tick = workload![Receive::new(), welcome, keep_log.run_if(looks), roam, replicate()];
    party.spawn_crowd(5);
    party.ticks(30);
    assert_a_fair_look(&mut party, 5);
}

#[test]
fn a_rewind_is_fair_when_a_packet_cannot_list_all_that_is_stale() {
    // The farthest wait for more ticks than the limit of rewinding.
    let step = replicate().budget(256).max_known(400);
    let mut party = Party::with(step, &[Faults::NONE]);
    party.spawn_crowd(330);
    party.ticks(60);
    assert_a_fair_look(&mut party, 300);
}

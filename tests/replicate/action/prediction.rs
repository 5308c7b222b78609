//! A client's own entities, ahead of the server.

use ecs::prelude::*;
use ecs::relation::Relations;
use ecs::replicate::{ErrorKind, Mirror};

use super::game::*;
use super::party::*;
use crate::network::{Faults, Loss};

fn shown(party: &Party) -> [f32; 2] {
    *party.seats[0].screen.get(party.seats[0].me().unwrap()).unwrap().pos
}

fn grenades(seat: &Seat) -> Vec<Id<Grenade>> {
    seat.screen.query::<query!(Grenade { @id })>().iter().collect()
}

fn corrected(party: &mut Party) -> Vec<String> {
    party.seats[0].corrections.drain(..).map(|it| it.part).collect()
}

#[test]
fn without_interference_nothing_is_corrected_and_no_event_comes_twice() {
    let mut party = Party::new(&[Faults { loss: Loss::Regular(1, 7), ..SLOW }, SLOW]);
    party.spawn_crowd(20);
    party.ticks(80);
    for tick in 0..200 {
        let (walk, seat) = ([(); 2].map(|()| party.dice.range(-1.0..1.0)), &mut party.seats[0]);
        seat.controls =
            Controls { walk, dashes: tick % 20 == 0, throws: tick % 4 == 0, ..seat.controls };
        party.ticks(1);
    }
    party.seats[0].controls.walk = [0.0; 2];
    party.ticks(40);
    assert_eq!(corrected(&mut party), [""; 0]);
    let exact = *party.game.get(party.avatar(0)).unwrap().pos;
    let (local, seen) = (
        party.seats[1].local(party.avatar(0)).unwrap(),
        exact.map(|it| (it / STEP).round() * STEP),
    );
    assert_eq!((shown(&party), *party.seats[1].screen.get(local).unwrap().pos), (exact, seen));
    assert_ne!(exact, seen);
    let thrown = 1000 - *party.game.get(party.avatar(0)).unwrap().grenades as usize;
    let screen = &mut party.seats[0].screen;
    assert!(thrown >= 48);
    assert_eq!(screen.read_events::<Spawned<Grenade>>().len(), thrown);
    assert_eq!(screen.read_events::<Subscribed<Player, Dashing>>().len(), 10);
}

#[test]
fn a_move_shows_at_once_and_a_push_is_corrected_once_without_losing_it() {
    let mut party = Party::new(&[SLOW]);
    let (me, local) = (party.avatar(0), party.seats[0].me().unwrap());
    *party.seats[0].screen.get_mut(local).unwrap().sprite = 9;
    party.seats[0].controls.walk = [1.0, 0.0];
    party.game.get_mut(me).unwrap().pos[1] += 2.0;
    party.ticks(1);
    assert_eq!(
        (shown(&party), party.game.get(me).unwrap().pos[0]),
        ([START[0] + 0.31, START[1]], START[0])
    );
    party.ticks(2);
    assert_eq!(shown(&party), [START[0] + 0.31 + 0.31 + 0.31, START[1] + 2.0]);
    let drawn = party.seats[0].mirror().interpolated::<field!(Player.pos)>(local).unwrap();
    assert!((shown(&party)[0] - 0.32..=shown(&party)[0]).contains(&drawn[0]));
    party.ticks(20);
    assert_eq!(party.seats[0].corrections[0].entity, Some(local.into()));
    assert_eq!(corrected(&mut party), ["Player.pos"]);
    assert_eq!(*party.seats[0].screen.get(local).unwrap().sprite, 9);
}

#[test]
fn a_projectile_keeps_its_id_when_the_servers_arrives() {
    let mut party = Party::new(&[SLOW]);
    party.seats[0].controls.throws = true;
    party.ticks(1);
    let [thrown] = grenades(&party.seats[0])[..] else { panic!("it is there at once") };
    assert!(
        party.seats[0].mirror().server_id(thrown).is_none()
            && party.seats[0].mirror().owned().any(|it| it == thrown.into())
    );
    party.ticks(10);
    let servers = party.game.query::<query!(Grenade { @id })>().iter().next().unwrap();
    assert_eq!(
        (grenades(&party.seats[0]), party.seats[0].local(servers)),
        (vec![thrown], Some(thrown))
    );
    assert_eq!(party.seats[0].screen.get(thrown).unwrap().thrower, party.seats[0].me());
    party.ticks(usize::from(FUSE) - 10);
    assert!(grenades(&party.seats[0]).is_empty() && party.game.contains(servers));
    party.ticks(10);
    assert!(grenades(&party.seats[0]).is_empty() && corrected(&mut party).is_empty());
}

#[test]
fn a_projectile_that_the_server_refuses_is_withdrawn() {
    let mut party = Party::new(&[SLOW]);
    *party.game.get_mut(party.avatar(0)).unwrap().grenades = 0;
    party.seats[0].controls.throws = true;
    party.ticks(1);
    assert_eq!(grenades(&party.seats[0]).len(), 1);
    party.ticks(3);
    assert!(grenades(&party.seats[0]).is_empty());
}

#[test]
fn anothers_projectile_is_not_simulated_and_can_be_linked_to() {
    let mut party = Party::new(&[SLOW; 2]);
    let has_none = |sandbox: &Game| {
        if sandbox.count::<Grenade>() == 0 { Ok(()) } else { Err("it has a grenade") }
    };
    Mirror::predict(&mut party.seats[0].screen, game(false), workload![has_none]).unwrap();
    party.seats[1].controls.throws = true;
    party.ticks(6);
    let (me, theirs) =
        (party.avatar(0), party.game.query::<query!(Grenade { @id })>().iter().next().unwrap());
    party.game.get_mut(me).unwrap().dodges.set(theirs);
    party.ticks(8);
    let seat = &party.seats[0];
    assert_eq!(
        seat.screen.get(seat.me().unwrap()).unwrap().dodges,
        Some(seat.local(theirs).unwrap())
    );
    assert!(seat.corrections.is_empty());
}

#[test]
fn one_that_was_wrongly_predicted_dead_comes_back() {
    let mut party = Party::new(&[SLOW]);
    party.seats[0].controls.throws = true;
    party.ticks(usize::from(FUSE) + 1);
    let servers = party.game.query::<query!(Grenade { @id })>().iter().next().unwrap();
    assert!(grenades(&party.seats[0]).is_empty());
    *party.game.get_mut(servers).unwrap().fuse = 100;
    party.ticks(4);
    assert_eq!(grenades(&party.seats[0]), [party.seats[0].local(servers).unwrap()]);
}

#[test]
fn what_is_taken_away_gets_the_servers_values_again() {
    let mut party = Party::new(&[SLOW]);
    let (me, local) = (party.avatar(0), party.seats[0].me().unwrap());
    party.seats[0].controls =
        Controls { walk: [1.0, 0.0], dashes: true, ..party.seats[0].controls };
    party.ticks(1);
    party.server().client_mut(0).unwrap().disown(me);
    party.ticks(10);
    let screen = &party.seats[0].screen;
    let row = screen.get(local).unwrap();
    assert_eq!(
        (*row.pos, *row.grenades, screen.is_subscribed::<Dashing>(local)),
        ([50.0; 2], 0, false)
    );
    party.server().client_mut(0).unwrap().own(me);
    party.ticks(3);
    assert_eq!(
        (party.seats[0].me(), *party.seats[0].screen.get(local).unwrap().grenades),
        (Some(local), 1000)
    );
}

#[test]
fn prediction_can_begin_late_and_a_failing_system_is_reported() {
    let mut party = Party::new(&[SLOW]);
    party.seats[0].screen = screen(false);
    party.seats[0].controls.walk = [1.0, 0.0];
    party.ticks(30);
    let truth = |party: &Party| party.game.get(party.avatar(0)).unwrap().pos[0];
    assert!(shown(&party)[0] < truth(&party));
    Mirror::predict(&mut party.seats[0].screen, game(false), workload![walk]).unwrap();
    party.ticks(12);
    assert!(shown(&party)[0] > truth(&party) && party.seats[0].screen.count::<Player>() == 1);

    let (screen, fail) = (&mut party.seats[0].screen, |_: &Game| Err("no level"));
    Mirror::predict(screen, game(false), workload![fail]).unwrap();
    let error = Mirror::give_input(screen).unwrap_err();
    assert!(error.kind() == ErrorKind::Step && error.to_string().ends_with("no level"), "{error}");
}

#[test]
fn a_sandbox_of_another_schema_is_refused() {
    world! { struct Bare { archetypes: [Banner] } }
    let error = Mirror::predict(&mut screen(false), Bare::new(), workload![]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the sandbox and the client's world do not replicate `Grenade` alike"
    );
}

#[test]
fn projectiles_are_matched_in_the_smallest_packets() {
    let mut party = Party::with(replicate().budget(256), &[SLOW]);
    party.spawn_crowd(60);
    for tick in 0..240 {
        party.seats[0].controls.throws = tick % 4 == 0;
        party.ticks(1);
    }
    assert_eq!(
        (corrected(&mut party), party.seats[0].screen.read_events::<Spawned<Grenade>>().len()),
        (vec![], 60)
    );
}

#[test]
fn a_projectile_that_was_predicted_dead_departs_under_the_id_that_it_had() {
    let mut party = Party::new(&[SLOW]);
    party.seats[0].controls.throws = true;
    party.ticks(10);
    let thrown = grenades(&party.seats[0])[0];
    party.ticks(30);
    assert!(party.seats[0].mirror().departure(thrown).unwrap().is_death);
}

#[test]
fn what_the_client_despawns_stays_away() {
    let mut party = Party::new(&[SLOW]);
    party.seats[0].controls.throws = true;
    party.ticks(1);
    let thrown = grenades(&party.seats[0])[0];
    party.seats[0].screen.despawn(thrown);
    party.ticks(40);
    assert_eq!(party.seats[0].screen.read_events::<Spawned<Grenade>>().len(), 1);
}

/// The server and the client both run `extra` when the player dashes. Returns the party before that.
fn with_extra(extra: fn(&mut Game, Id<Player>), look: impl Fn(&Game) + Send + 'static) -> Party {
    let step = move |game: &mut Game| {
        let dasher = game
            .query::<query!(Player { @id, controls })>()
            .iter()
            .find(|it| it.1.dashes)
            .map(|it| it.0);
        dasher.into_iter().for_each(|player| extra(game, player));
    };
    let mut party = Party::new(&[SLOW]);
    party.tick = workload![rules(), step, replicate()];
    Mirror::predict(
        &mut party.seats[0].screen,
        game(false),
        workload![walk, step, move |game: &Game| look(game)],
    )
    .unwrap();
    party
}

#[test]
fn a_predicted_wall_and_its_pair_stand_until_the_servers_come() {
    let (sender, counts) = std::sync::mpsc::channel();
    let build = |game: &mut Game, player| {
        let wall = game.spawn(monster_at(START));
        game.pairs_mut().insert(wall, player, Hunts { anger: 1 });
    };
    let mut party = with_extra(build, move |game| {
        sender.send((game.count::<Monster>(), game.pairs::<Hunts>().len())).unwrap()
    });
    party.ticks(10);
    counts.try_iter().for_each(drop);
    party.seats[0].controls.dashes = true;
    party.ticks(20);
    assert_eq!(Vec::from_iter(counts.try_iter()), [(1, 1); 20]);
}

#[test]
fn a_predicted_drop_is_no_mistake() {
    let mut party = with_extra(
        |game, _| {
            game.query_mut::<query!(Item { mut carrier })>()
                .for_each(|mut it| _ = it.set(None::<Carrier>))
        },
        |_| {},
    );
    party.game.spawn(Item { secret: 1, carrier: Some(party.avatar(0).into()) });
    party.ticks(10);
    party.seats[0].controls.dashes = true;
    party.ticks(10);
    assert_eq!((corrected(&mut party), party.seats[0].screen.count::<Item>()), (vec![], 0));
}

#[test]
fn the_players_own_teleport_is_not_drawn_on_the_way() {
    let jumps: [fn(&mut Game, Id<Player>); 2] = [
        |game, player| game.get_mut(player).unwrap().pos[0] += 9.0,
        |game, player| {
            let row = game.get_mut(player).unwrap();
            (row.pos[0], *row.room) = (row.pos[0] + 1.0, 1);
        },
    ];
    for jump in jumps {
        let mut party = with_extra(jump, |_| {});
        party.ticks(10);
        party.seats[0].controls.dashes = true;
        party.ticks(1);
        let seat = &party.seats[0];
        assert_eq!(
            seat.mirror().interpolated::<field!(Player.pos)>(seat.me().unwrap()),
            Some(shown(&party))
        );
        assert_ne!(shown(&party), START);
    }
}

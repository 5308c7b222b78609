//! Layers, radii, budgets, priorities, holders and relations.

use ecs::prelude::*;
use ecs::relation::Relations;
use ecs::replicate::{Replicate, Server, ToClients};
use ecs::spatial::{Grid, GridLayout, grid};

use super::game::*;
use super::party::*;
use crate::network::Faults;

fn rare_searches(clients: usize) -> Party {
    Party::with(replicate().search_every(1000), &vec![Faults::NONE; clients])
}

#[test]
fn a_change_of_room_shows_in_the_same_tick() {
    let mut party = rare_searches(2);
    let monsters = [0, 1].map(|room| party.game.spawn(Monster { room, ..monster_at(START) }));
    let banners = [0, 1].map(|room| party.game.spawn(Banner { room }));
    let mover = party.avatar(1);
    let seen = |party: &mut Party, client| {
        party.ticks(1);
        (
            monsters.map(|id| party.sees(client, id)),
            banners.map(|id| party.sees(client, id)),
            party.sees(client, mover),
        )
    };
    assert_eq!(seen(&mut party, 0), ([true, false], [true, false], true));
    *party.game.get_mut(mover).unwrap().room = 1;
    assert_eq!(seen(&mut party, 1), ([false, true], [false, true], true));
    assert!(!party.sees(0, mover));
    (
        *party.game.get_mut(monsters[1]).unwrap().room,
        *party.game.get_mut(banners[0]).unwrap().room,
    ) = (0, 1);
    assert_eq!(seen(&mut party, 0), ([true, true], [false, false], false));
    party.server().client_mut(0).unwrap().look_from(START).enter_layer(1_u8);
    assert_eq!(seen(&mut party, 0), ([false, false], [true, true], true));
}

#[test]
fn the_end_of_stealth_shows_in_the_same_tick() {
    let mut party = rare_searches(1);
    let [seen, leaper] = [START, [1.0; 2]].map(|pos| party.game.spawn(monster_at(pos)));
    party.ticks(1);
    let born_hidden = party.game.spawn_with(monster_at(START), Stealthy);
    [seen, leaper].into_iter().for_each(|id| _ = party.game.subscribe(id, Stealthy));
    *party.game.get_mut(leaper).unwrap().pos = START;
    party.ticks(3);
    for id in [seen, born_hidden, leaper] {
        assert!(!party.sees(0, id));
        party.game.discard::<Stealthy>(id);
        party.ticks(1);
        assert!(party.seats[0].local(id).is_some());
    }
}

#[test]
fn each_client_has_its_own_radius_and_budget() {
    let mut party = rare_searches(3);
    let monsters =
        [3.0, 20.0, 45.0].map(|away| party.game.spawn(monster_at([START[0] + away, START[1]])));
    party.server().client_mut(0).unwrap().radius(5).budget(300);
    party.server().client_mut(2).unwrap().radius(48).budget(4000);
    party.ticks(1);
    assert_eq!(
        [0, 1, 2].map(|client| monsters.iter().filter(|&&id| party.sees(client, id)).count()),
        [1, 2, 3]
    );
    party.server().client_mut(0).unwrap().radius(RADIUS);
    party.spawn_crowd(250);
    party.ticks(1);
    let sizes = [0, 1, 2].map(|client| party.seats[client].packets.last().unwrap().len());
    assert!(
        (200..=300).contains(&sizes[0]) && (1100..=1198).contains(&sizes[1]) && sizes[2] > 2000,
        "{sizes:?}"
    );
}

#[test]
fn priority_decides_who_stays_in_a_full_view() {
    let mut party = Party::with(replicate().max_known(10), &[Faults::NONE; 2]);
    let line =
        party.game.spawn_batch((1..=28).map(|away| monster_at([START[0] + away as f32, START[1]])));
    let (other, boss) = (party.avatar(1), line[27]);
    party.game.get_mut(other).unwrap().pos[1] += 20.0;
    party.ticks(9);
    let seen = |party: &Party| {
        (
            line.iter().filter(|&&id| party.sees(0, id)).count(),
            party.sees(0, other),
            party.sees(0, boss),
        )
    };
    assert_eq!(seen(&party), (8, true, false));
    party.server().set_priority(boss, 16);
    party.ticks(9);
    assert_eq!(seen(&party), (8, true, true));
}

#[test]
fn a_revealed_entity_comes_without_its_secrets() {
    let mut party = rare_searches(2);
    let other = party.avatar(1);
    (*party.game.get_mut(other).unwrap().room, _) = (1, party.game.subscribe(other, Stealthy));
    party.server().client_mut(0).unwrap().reveal(other);
    party.ticks(3);
    let seat = &party.seats[0];
    let row = seat.screen.get(seat.local(other).unwrap()).unwrap();
    assert_eq!(
        (*row.pos, *row.room, *row.grenades, seat.mirror().owned().count()),
        ([50.0; 2], 1, 0, 1)
    );
    party.server().client_mut(0).unwrap().conceal(other);
    party.ticks(1);
    assert!(!party.sees(0, other));
}

#[test]
fn an_item_goes_with_its_holder_and_takes_what_it_holds() {
    let mut party = rare_searches(2);
    let bag = party.game.spawn(Item { secret: 1, carrier: Some(party.avatar(0).into()) });
    let gem = party.game.spawn(Item { secret: 10, carrier: Some(bag.into()) });
    let secrets = |party: &mut Party| {
        party.ticks(1);
        [0, 1].map(|client| {
            party.seats[client].screen.query::<query!(Item { secret })>().iter().sum::<u64>()
        })
    };
    assert_eq!(secrets(&mut party), [11, 0]);
    let other = party.avatar(1);
    party.game.get_mut(bag).unwrap().carrier.set(other);
    assert_eq!(secrets(&mut party), [0, 11]);
    assert!(party.server().owns(1, gem) && !party.server().owns(0, gem));
    party.game.get_mut(bag).unwrap().carrier.set(gem);
    assert_eq!(secrets(&mut party), [0, 0]);
    party.server().client_mut(0).unwrap().own(gem);
    assert_eq!(secrets(&mut party), [11, 0], "they hold each other");
}

#[test]
fn a_pair_is_there_while_both_its_ends_are() {
    let mut party = rare_searches(1);
    let [hunter, prey] = [(); 2].map(|()| party.game.spawn(monster_at(START)));
    let angers = |party: &mut Party| {
        party.ticks(1);
        Vec::from_iter(party.seats[0].screen.pairs::<Hunts>().iter().map(|it| it.1.anger))
    };
    party.game.pairs_mut().insert(hunter, prey, Hunts { anger: 1 });
    assert_eq!(angers(&mut party), [1]);
    party.game.pairs_mut().insert(hunter, prey, Hunts { anger: 2 });
    assert_eq!(angers(&mut party), [2]);
    let (seat, ends) = (&party.seats[0], [hunter, prey]);
    assert!(
        seat.screen
            .pairs::<Hunts>()
            .contains(seat.local(ends[0]).unwrap(), seat.local(ends[1]).unwrap())
    );
    party.game.subscribe(prey, Stealthy);
    assert_eq!(angers(&mut party), [0; 0]);
    party.game.discard::<Stealthy>(prey);
    assert_eq!(angers(&mut party), [2]);
    party.game.pairs_mut::<Hunts>().remove(hunter, prey);
    let me = party.avatar(0);
    party.game.pairs_mut().insert(prey, me, Hunts { anger: 3 });
    assert_eq!(angers(&mut party), [3]);
}

/// The server's ids are the same in both games, since a client does learn those.
#[test]
fn what_is_hidden_or_in_another_room_changes_no_byte() {
    let packets = |is_busy: bool| {
        let mut party = Party::with(replicate().max_known(20).budget(300), &[BAD]);
        let crowd = party.spawn_crowd(60);
        let (seen, unseen) = crowd.split_at(30);
        unseen[..15].iter().for_each(|&id| _ = party.game.subscribe(id, Stealthy));
        unseen[15..].iter().for_each(|&id| *party.game.get_mut(id).unwrap().room = 1);
        party.game.pairs_mut().insert(seen[0], seen[1], Hunts { anger: 0 });
        for tick in 0..60 {
            let (open, secret) = (seen[tick % 30], unseen[tick % 30]);
            let about = if is_busy { secret } else { unseen[0] };
            party.game.send(ToClients::all(Note { about: Some(about), ..note(0) }));
            if is_busy {
                *party.game.get_mut(secret).unwrap().pos = [tick as f32 % 7.0 + 47.0; 2];
                party.game.pairs_mut().insert(open, secret, Hunts { anger: tick as u32 });
                party.game.send(ToClients::seeing(secret, note(1)));
                party.server().set_priority(secret, 16);
                party.server().teleported(secret);
            }
            party.game.pairs_mut().insert(open, seen[(tick + 5) % 30], Hunts { anger: 1 });
            party.ticks(1);
        }
        // One that comes into view does not tell of its earlier teleports.
        *party.game.get_mut(unseen[29]).unwrap().pos = START;
        party.server().set_priority(unseen[29], 1);
        party.game.pairs_mut::<Hunts>().retain(|_, it| it.anger == 1);
        *party.game.get_mut(unseen[29]).unwrap().room = 0;
        party.ticks(10);
        assert!(party.seats[0].local(unseen[29]).is_some());
        party.seats.remove(0).packets
    };
    assert!(packets(false) == packets(true));
}

#[test]
fn a_grid_that_is_layered_in_part_is_refused() {
    #[derive(Archetype)]
    struct Rock {
        #[ecs(replicate)]
        pos: [f32; 2],
    }
    type Both = grid!(Monster | Rock { pos });
    world! { struct Cave { archetypes: [Monster, Rock], resources: { map: Both, server: Server } } }
    let map = Grid::new(GridLayout::bounded([0.0; 2], [SIDE; 2], 10.0).unwrap());
    let mut cave = Cave::new(CaveResources { map, server: Server::new(1) });
    let error = Replicate::new().near::<Both>(RADIUS).run(&mut cave).unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("`Monster` has a layer, and `Rock` is in the grid without one")
    );
}

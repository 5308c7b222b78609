//! Any link that delivers brings a mirror up to date.

use ecs::prelude::*;

use crate::game::*;
use crate::network::{Link, Loss};
use crate::oracle;

#[test]
fn one_loss_costs_one_tick() {
    const LATENCY: usize = 5;
    let (mut pair, mut link) = (Pair::new(replicate()), Link::perfect(LATENCY));
    let [hurt, doomed] = [0; 2].map(|_| pair.game.spawn(player_at([55.0; 2])));
    link.ticks(&mut pair, 30);
    *pair.game.get_mut(hurt).unwrap().hp = 1;
    pair.game.despawn(doomed);
    let born = pair.game.spawn(player_at([45.0; 2]));
    link.down.0.outage = 1;
    link.ticks(&mut pair, LATENCY + 2);
    assert_eq!(
        (*pair.seen(hurt).hp, pair.local(doomed), pair.local(born).is_some()),
        (1, None, true)
    );

    *pair.game.get_mut(hurt).unwrap().diary = vec![1; 800];
    link.tick(&mut pair);
    link.down.0.outage = 1;
    link.ticks(&mut pair, LATENCY + 2);
    assert_eq!(pair.seen(hurt).diary.len(), 800);
    link.ticks(&mut pair, LATENCY + 1);
    assert!(link.tick(&mut pair) < 20, "what is acknowledged is not repeated");
}

/// The crowd leaves no room for repeats, and takes turns as regularly as the link loses.
#[test]
fn no_regular_loss_keeps_a_change_from_a_client_whose_packets_are_full() {
    for (lost, period) in [(1, 2), (1, 10), (2, 3), (3, 4), (4, 8)] {
        for (latency, crowd) in [(0, 0), (1, 0), (0, 36), (1, 54), (2, 72)] {
            let mut pair = Pair::new(replicate().budget(128));
            let mut link = Link::new(Loss::Regular(lost, period), latency);
            let npcs =
                pair.game.spawn_batch((0..crowd).map(|_| Npc { pos: [52.0; 2], ..Npc::default() }));
            let [author, doomed] = [0; 2].map(|_| pair.game.spawn(player_at([70.0; 2])));
            link.until(&mut pair, |pair| pair.server().is_synchronised(CLIENT));

            *pair.game.get_mut(author).unwrap().diary = vec![1; 100];
            pair.game.despawn(doomed);
            pair.game.query_mut::<query!(Npc { mut name })>().for_each(|name| name[0] = 1);
            let ticks = link.until(&mut pair, |pair| {
                pair.game.query_mut::<query!(Npc { mut name })>().for_each(|name| name[1] ^= 1);
                let is_renamed =
                    |&id: &Id<Npc>| pair.screen.get(pair.local(id).unwrap()).unwrap().name[0] == 1;
                pair.seen(author).diary.len() == 100
                    && pair.local(doomed).is_none()
                    && npcs.iter().all(is_renamed)
            });
            assert!(ticks < 400, "{ticks} ticks with {lost} of {period} lost, {latency} late");
        }
    }
}

#[test]
fn a_long_round_trip_only_makes_updates_late() {
    for (latency, settled) in [(40, 40), (70, 70), (200, 700)] {
        let (mut pair, mut link) = (Pair::new(replicate()), Link::perfect(latency.into()));
        let other = pair.game.spawn(player_at([55.0; 2]));
        for tick in 0..settled + 500 {
            *pair.game.get_mut(other).unwrap().hp = tick;
            link.tick(&mut pair);
            assert!(tick < settled || *pair.seen(other).hp == tick - latency, "{tick}, {latency}");
        }
    }
}

#[test]
fn a_client_that_falls_silent_gets_64_more_packets_with_records() {
    let mut pair = Pair::new(replicate());
    pair.ticks(3);
    *pair.game.get_mut(pair.me).unwrap().diary = vec![1; 30];
    assert_eq!((0..100).filter(|_| pair.packet().len() > 30).count(), 64);
    pair.ticks(2);
    assert_eq!(pair.seen(pair.me).diary.len(), 30);
}

#[test]
fn a_link_that_lets_one_message_in_150_through_converges() {
    for is_downwards in [true, false] {
        let (mut pair, mut link) = (Pair::new(replicate()), Link::perfect(1));
        link.ticks(&mut pair, 10);
        if is_downwards { &mut link.down } else { &mut link.up }.1.loss = Loss::Regular(149, 150);
        pair.game.spawn(Player { hp: 3, ..player_at([55.0; 2]) });
        link.until(&mut pair, |pair| pair.server().is_synchronised(CLIENT));
        assert_eq!(oracle::of_mirror(&pair.screen), oracle::of_server(&pair.game));
    }
}

//! Either side starts again, loads or restores, and no ghost is left.

use ecs::prelude::*;
use ecs::replicate::{Mirror, Server};

use crate::game::*;
use crate::network::Link;
use crate::oracle;

#[track_caller]
fn assert_agree(pair: &Pair) {
    assert_eq!(oracle::of_mirror(&pair.screen), oracle::of_server(&pair.game));
}

/// However long the first run was, and however long the client hears nothing of the second.
#[test]
fn a_server_can_start_again_with_any_epoch() {
    for epoch in [0, 1, 2] {
        for (first_run, latency) in [(2, 0), (4, 3), (6, 3), (30, 0), (30, 3), (300, 1)] {
            for (unheard, unanswered) in [(0, 0), (5, 0), (0, 40), (40, 0), (320, 0)] {
                let (mut pair, mut link) = (Pair::new(replicate()), Link::perfect(latency));
                link.tick(&mut pair);
                let ghost = pair.game.spawn(player_at([55.0; 2]));
                link.ticks(&mut pair, first_run - 1);

                pair.game.despawn(ghost);
                pair.restart(epoch);
                link = Link::perfect(latency);
                (link.down.0.outage, link.up.0.outage) = (unheard, unanswered);
                let ticks = link.until(&mut pair, |pair| pair.server().is_synchronised(CLIENT));
                assert_agree(&pair);
                assert!(ticks <= unheard + unanswered + 5 * (2 * latency + 1), "{ticks}");
            }
        }
    }
}

#[test]
fn a_new_epoch_is_taken_at_once_and_the_old_one_is_late() {
    let mut pair = Pair::new(replicate());
    for server in [Server::default(), Server::new(9), Server::new(3)] {
        let (ghost, me) = (pair.game.spawn(player_at([55.0; 2])), pair.me);
        let late = [pair.packet(), pair.packet()];
        pair.deliver(&late[0]);
        pair.game.despawn(ghost);
        *pair.server() = server;
        pair.server().connect(CLIENT).own(me);
        pair.tick();
        assert!(!Mirror::apply(&mut pair.screen, &late[1]).unwrap());
        assert_eq!(pair.mirror().tick(), Some(1));
        assert_agree(&pair);
    }
}

#[test]
fn a_server_that_loads_a_save_refills_its_mirrors() {
    let mut pair = Pair::new(replicate().search_every(1000));
    let (me, doomed, mut save) = (pair.me, pair.game.spawn(player_at([55.0; 2])), Vec::new());
    pair.game.save(&mut save).unwrap();
    pair.game.despawn(doomed);
    pair.game.spawn(Npc { pos: [45.0; 2], ..Npc::default() });
    *pair.game.get_mut(me).unwrap().hp = 3;
    pair.ticks(3);
    let copy = pair.local(me);

    pair.game.load(&save[..]).unwrap();
    pair.server().client_mut(CLIENT).unwrap().follow(me).own(me);
    pair.tick();
    assert_agree(&pair);
    assert_ne!(pair.local(me), copy, "what the client wrote to it may be about another entity");
}

#[test]
fn a_client_keeps_no_ghost_of_what_it_had_before() {
    type Way = fn(&mut Screen, &ecs::Snapshot<Screen>, &[u8]);
    let ways: [Way; 5] = [
        |world, snapshot, _| world.restore(snapshot),
        |world, _, _| Mirror::reset(world),
        |world, snapshot, _| {
            world.restore(snapshot);
            Mirror::reset(world);
            assert_eq!(world.count::<Player>(), 0);
        },
        |world, _, file| {
            *world = screen();
            world.load(file).unwrap();
        },
        |world, _, _| *world.resource_mut() = Mirror::default(),
    ];
    for disturb in ways {
        let (mut pair, mut file) = (Pair::new(replicate()), Vec::new());
        let ghost = pair.game.spawn(player_at([55.0; 2]));
        pair.tick();
        let snapshot = pair.screen.snapshot();
        pair.screen.save(&mut file).unwrap();
        pair.game.despawn(ghost);
        *pair.game.get_mut(pair.me).unwrap().hp = 3;
        pair.ticks(2);

        disturb(&mut pair.screen, &snapshot, &file);
        assert_eq!(pair.local(pair.me), None);
        pair.ticks(2);
        assert_agree(&pair);
    }
}

#[test]
fn a_late_packet_misleads_no_mirror_that_was_reset() {
    let mut pair = Pair::new(replicate());
    let first = pair.packet();
    pair.deliver(&first);
    pair.game.spawn(player_at([55.0; 2]));
    pair.ticks(3);
    Mirror::reset(&mut pair.screen);
    pair.deliver(&first);
    pair.ticks(3);
    assert_agree(&pair);

    let late = pair.packet();
    pair.restart(0);
    Mirror::reset(&mut pair.screen);
    assert!(!Mirror::apply(&mut pair.screen, &late).unwrap());
    pair.tick();
    assert_agree(&pair);
}

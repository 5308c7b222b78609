//! What a client sees, and when.

use ecs::prelude::*;
use ecs::replicate::{Mirror, Replicate, Server};
use ecs::{ResChanged, spatial::Search, spatial::Spatial};

use crate::game::*;

fn rare_searches() -> Pair {
    let mut pair = Pair::new(replicate().search_every(1000));
    pair.ticks(2);
    pair
}

fn put(pair: &mut Pair, id: Id<Player>, pos: [f32; 2]) {
    *pair.game.get_mut(id).unwrap().pos = pos;
}

#[test]
fn births_deaths_teleports_and_hiding_do_not_wait_for_a_search() {
    let mut pair = rare_searches();
    let other = pair.game.spawn(player_at([60.0, 50.0]));
    let is_seen = |pair: &mut Pair| {
        pair.tick();
        pair.local(other).is_some()
    };
    assert!(is_seen(&mut pair));
    put(&mut pair, other, [1.0, 1.0]);
    assert!(!is_seen(&mut pair));
    put(&mut pair, other, [79.0, 50.0]);
    assert!(is_seen(&mut pair));
    put(&mut pair, other, [82.0, 50.0]);
    assert!(!is_seen(&mut pair), "it has walked out");
    let me = pair.me;
    put(&mut pair, me, [90.0, 50.0]);
    assert!(is_seen(&mut pair));
    pair.game.subscribe(other, Stealthy);
    assert!(!is_seen(&mut pair));
    pair.server().client_mut(CLIENT).unwrap().own(other);
    assert!(is_seen(&mut pair));
    pair.game.despawn(other);
    assert!(!is_seen(&mut pair));
}

#[test]
fn one_that_walks_into_view_is_noticed_within_the_stated_ticks() {
    let mut delays = Vec::new();
    for phase in 0..8 {
        let mut pair = Pair::new(replicate());
        let other = pair.game.spawn(player_at([80.5, 50.0]));
        pair.ticks(2 + phase);
        put(&mut pair, other, [79.5, 50.0]);
        delays.extend((0..20).position(|_| pair.tick() > 0 && pair.local(other).is_some()));
    }
    delays.sort();
    assert_eq!(delays, [0, 1, 2, 3, 4, 5, 6, 7]);
}

#[test]
fn a_link_goes_and_comes_back_with_its_target() {
    let mut pair = rare_searches();
    let (me, other) = (pair.me, pair.game.spawn(player_at([60.0, 50.0])));
    pair.game.get_mut(me).unwrap().target.set(other);
    let pet = pair.game.spawn(Npc { pos: [40.0, 50.0], master: Some(other), ..Npc::default() });
    for _ in 0..2 {
        put(&mut pair, other, [60.0, 50.0]);
        pair.tick();
        let there = pair.local(other).unwrap();
        assert_eq!(pair.seen(me).target, Some(there.into()));
        assert_eq!(pair.screen.children::<field!(Npc.master)>(there).count(), 1);

        put(&mut pair, other, [1.0, 1.0]);
        pair.tick();
        assert_eq!(pair.seen(me).target, None);
        assert_eq!(
            pair.screen.get(pair.local(pet).unwrap()).unwrap().master,
            None,
            "it did not cascade"
        );
        assert_eq!(pair.screen.read_events::<LinkBroken<field!(Player.target)>>().count(), 1);
    }
}

#[test]
fn a_clients_systems_see_events_and_only_real_changes() {
    #[derive(Debug, Default, PartialEq)]
    struct Seen {
        spawned: usize,
        last_hp: Vec<u16>,
        moved: usize,
        hurt: usize,
        charges: (usize, usize),
        weather: bool,
    }

    let (sender, seen) = std::sync::mpsc::channel();
    let mut frame = workload![move |moved: query!(Player, changed pos),
                                    hurt: query!(Player, changed hp),
                                    mut spawned: EventReader<Spawned<Player>>,
                                    mut despawned: EventReader<Despawned<Player>>,
                                    mut began: EventReader<Subscribed<Player, Chasing>>,
                                    mut ended: EventReader<Unsubscribed<Player, Chasing>>,
                                    weather: ResChanged<Weather>| {
        sender
            .send(Seen {
                spawned: spawned.read().count(),
                last_hp: despawned.read().map(|it| it.row.hp).collect(),
                moved: moved.len(),
                hurt: hurt.len(),
                charges: (began.read().count(), ended.read().count()),
                weather: weather.is_changed(),
            })
            .unwrap();
    }];
    let mut next = |pair: &mut Pair| {
        // No acknowledgement goes back, so each record has all the values again.
        let packet = pair.packet();
        Mirror::apply(&mut pair.screen, &packet).unwrap();
        frame.run(&mut pair.screen);
        seen.recv().unwrap()
    };
    let mut pair = Pair::new(replicate());
    let me = pair.me;
    assert_eq!(
        next(&mut pair),
        Seen { spawned: 1, moved: 1, hurt: 1, weather: true, ..Seen::default() }
    );
    put(&mut pair, me, [50.01, 50.0]);
    assert_eq!(next(&mut pair), Seen::default(), "it has moved less than a step");
    *pair.game.get_mut(me).unwrap().hp = 9;
    pair.game.subscribe(me, Chasing { since: 1, patience: 0 });
    assert_eq!(next(&mut pair), Seen { hurt: 1, charges: (1, 0), ..Seen::default() });
    pair.game.subscribe(me, Chasing { since: 2, patience: 0 });
    *pair.game.resource_mut() = Weather::Rain { litres: 2 };
    assert_eq!(next(&mut pair), Seen { weather: true, ..Seen::default() });
    assert_eq!(pair.mirror().updated_at(pair.local(me).unwrap()), Some(4));
    pair.game.despawn(me);
    assert_eq!(next(&mut pair), Seen { last_hp: vec![9], charges: (0, 1), ..Seen::default() });
}

#[test]
fn one_that_sways_at_the_edge_of_the_radius_or_of_a_full_view_arrives_once() {
    let arrivals = |step: Replicate<Game>, edge: f32| {
        let mut pair = Pair::new(step);
        let swaying = pair.game.spawn(player_at([50.0 + edge - 0.1, 50.0]));
        let rival = pair.game.spawn(Npc { pos: [50.0, 50.0 - edge], ..Npc::default() });
        pair.server().set_priority(rival, 4);
        let sway = |tick| {
            let off = if tick / 10 % 2 == 0 { -0.1 } else { 0.1 };
            put(&mut pair, swaying, [50.0 + edge + off, 50.0]);
            pair.tick();
            pair.screen.read_events::<Spawned<Player>>().count()
        };
        (0..100).map(sway).sum::<usize>() - 1
    };
    assert_eq!(arrivals(replicate(), RADIUS), 1);
    assert_eq!(arrivals(replicate().max_known(2), 10.0), 1);
    assert_eq!(arrivals(replicate().margin(0.0), RADIUS), 5);
    assert_eq!(arrivals(replicate().margin(0.0).max_known(2), 10.0), 5);
}

#[test]
fn what_only_an_owner_gets_comes_and_goes_with_the_entity_in_place() {
    let mut pair = rare_searches();
    let other = pair
        .game
        .spawn_with(Player { purse: [1; 8], ..player_at([55.0; 2]) }, Quest { goal: [2; 8] });
    pair.tick();
    let there = pair.local(other).unwrap();
    for owns in [true, false] {
        let client = pair.server().client_mut(CLIENT).unwrap();
        _ = if owns { client.own(other) } else { client.disown(other) };
        pair.tick();
        assert_eq!(pair.screen.get(there).unwrap().purse[0], u8::from(owns));
        assert_eq!(pair.screen.is_subscribed::<Quest>(there), owns);
        assert_eq!(pair.mirror().owned().any(|id| id == there.into()), owns);
    }
}

#[test]
fn several_rules_each_hide() {
    let mut pair = Pair::new(replicate().hide(|_, _, id| id.downcast::<Npc>().is_some()));
    pair.game.spawn(Npc { pos: [55.0; 2], ..Npc::default() });
    pair.game.spawn_with(player_at([55.0; 2]), Stealthy);
    pair.game.spawn(player_at([55.0; 2]));
    pair.tick();
    assert_eq!((pair.screen.count::<Npc>(), pair.screen.count::<Player>()), (0, 2));
}

#[test]
fn without_a_grid_a_client_knows_its_own_and_what_is_always_relevant() {
    let mut pair = Pair::new(Replicate::new());
    pair.game.spawn(player_at([51.0; 2]));
    pair.game.spawn_with(Npc::default(), Famous);
    pair.game.spawn(Guild { name: [1; 8], leader: Some(pair.me) });
    pair.tick();
    assert_eq!(
        [pair.screen.count::<Player>(), pair.screen.count::<Npc>(), pair.screen.count::<Guild>()],
        [1; 3]
    );
}

#[test]
fn replicating_and_observing_leave_the_checksum_alone() {
    #[system]
    fn rise(
        mut players: query!(Player { @slot, mut hp }, entry Famous),
        mut dead: Despawner<Player>,
    ) {
        for (slot, mut hp, mut famous) in &mut players {
            *hp += 1;
            if *hp % 7 == 0 {
                famous.insert(Famous);
            } else if *hp % 90 == 0 {
                dead.despawn(slot);
            }
        }
    }

    #[system]
    fn count(players: query!(Player { hp }, with Famous), mut weather: ResMut<Weather>) {
        *weather = Weather::Rain {
            litres: players.iter().fold(0, |all, &hp| all.wrapping_mul(3) ^ u32::from(hp)),
        };
    }

    let checksums = |mut tick: Workload<Game>, mut observer: Workload<Game>| {
        let Pair { mut game, .. } = Pair::new(replicate());
        game.spawn_batch(
            (0..500).map(|hp| Player { hp, ..player_at([f32::from(hp % 100), 50.0]) }),
        );
        let run = |_| {
            tick.run(&mut game);
            observer.observe(&mut game);
            game.checksum().unwrap()
        };
        ((0..30).map(run).collect::<Vec<_>>(), game.resource::<Server>().tick())
    };
    let (plain, _) = checksums(workload![rise, count], workload![]);
    assert_eq!(checksums(workload![rise, count, replicate()], workload![]), (plain.clone(), 30));
    assert_eq!(checksums(workload![rise, count], workload![replicate()]), (plain, 30));
}

#[test]
fn a_clients_grid_follows_its_mirror() {
    world! { struct Radar { archetypes: [Player(enum Mode, Famous, Quest), Npc(Famous), Trap, Item, Guild], resources: {
        map: Map, #[ecs(transient)] mirror: Mirror, #[ecs(replicate)] weather: Weather,
    } } }

    let mut pair = Pair::new(replicate());
    let map = pair.game.resource::<Map>().clone();
    let mut radar =
        Radar::new(RadarResources { map, mirror: Mirror::default(), weather: Weather::Clear });
    for x in [50.0, 52.0, 90.0] {
        let me = pair.me;
        put(&mut pair, me, [x, 50.0]);
        Mirror::apply(&mut radar, &pair.packet()).unwrap();
        assert!(radar.near::<Map>().nearest([x, 50.0], 0.1).is_some());
    }
}

#[test]
fn after_a_panic_in_a_rule_every_client_starts_again() {
    let mut pair = Pair::new(replicate().hide(|game, _, _| match game.resource() {
        Weather::Rain { .. } => panic!("it rains"),
        Weather::Clear => false,
    }));
    let (gone, stays) =
        (pair.game.spawn(player_at([55.0; 2])), pair.game.spawn(player_at([56.0; 2])));
    pair.ticks(2);
    pair.game.despawn(gone);
    *pair.game.resource_mut() = Weather::Rain { litres: 1 };
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| pair.tick())).is_err());
    *pair.game.resource_mut() = Weather::Clear;
    pair.tick();
    assert_eq!((pair.screen.count::<Player>(), pair.local(stays).is_some()), (2, true));
}

#[test]
fn teleports_in_a_crowd_do_not_wait_for_acknowledgements() {
    let mut pair = Pair::new(replicate().max_known(100).search_every(1000));
    for corner in [[10.0; 2], [50.0; 2], [90.0; 2]] {
        pair.game.spawn_batch((0..120).map(|_| player_at(corner)));
    }
    pair.ticks(12);
    for corner in [[10.0; 2], [90.0; 2]] {
        let me = pair.me;
        put(&mut pair, me, corner);
        pair.packet();
        assert_eq!(pair.server().view(CLIENT).count(), 100);
        assert!(pair.server().sees(CLIENT, me) && pair.server().owns(CLIENT, me));
    }
}

#[test]
fn a_second_step_in_a_workload_is_refused_before_either_runs() {
    let twice = [
        workload![replicate(), replicate().budget(300)],
        workload![replicate(), workload![replicate().every(2)]],
    ];
    for mut tick in twice {
        let Pair { mut game, .. } = Pair::new(replicate());
        let error = tick.try_run(&mut game).unwrap_err().to_string();
        assert!(error.contains("a workload has one `Replicate` step"), "{error}");
        assert_eq!(game.resource::<Server>().tick(), 0);
    }
}

#[test]
fn an_archetype_that_no_client_would_get_is_refused() {
    #[derive(Archetype)]
    struct Chest {
        #[ecs(replicate)]
        pos: [f32; 2],
    }
    type Floor = ecs::spatial::grid!(Chest { pos });
    world! { struct Vault { archetypes: [Chest], resources: { floor: Floor, server: Server } } }

    let floor = Floor::new(*game(false).resource::<Map>().layout());
    let mut vault = Vault::new(VaultResources { floor, server: Server::default() });
    let error = Replicate::new().run(&mut vault).unwrap_err().to_string();
    assert!(
        error.starts_with("`Chest` is replicated, but no client would ever get one"),
        "{error}"
    );
    Replicate::new().near::<Floor>(5.0).run(&mut vault).unwrap();

    let chest = vault.spawn(Chest { pos: [0.0; 2] });
    vault.resource_mut::<Server>().connect(CLIENT).own(chest);
    Replicate::new().run(&mut vault).unwrap();
}

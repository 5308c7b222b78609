//! Budgets, sizes and memory.

use ecs::prelude::*;
use ecs::replicate::{ErrorKind, Mirror, Replicate, Server};
use ecs::sim::Dice;
use ecs::spatial::{Grid, GridLayout, grid};

use crate::game::*;
use crate::network::Link;

#[derive(Archetype)]
struct Walker {
    #[ecs(replicate(step = 0.0625))]
    pos: [f32; 3],
}

type Land = grid!(Walker { pos });

world! { struct Country { archetypes: [Walker], resources: { land: Land, server: Server } } }
world! { struct Window { archetypes: [Walker], resources: { mirror: Mirror } } }

/// A crowd in the corner of a 4 km square where the numbers are greatest.
fn country(walkers: usize) -> (Country, Replicate<Country>, Vec<Id<Walker>>) {
    let land = Grid::new(GridLayout::bounded([0.0; 2], [4096.0; 2], 128.0).unwrap());
    let (mut country, mut dice) =
        (Country::new(CountryResources { land, server: Server::new(1) }), Dice::new(1));
    let ids = country.spawn_batch(
        (0..walkers).map(|_| Walker { pos: [0; 3].map(|_| 3000.0 + 100.0 * dice.range(0.0..1.0)) }),
    );
    (country, Replicate::new().near::<Land>(256.0), ids)
}

fn walk(country: &mut Country) {
    country.query_mut::<query!(Walker { mut pos })>().for_each(|pos| pos[0] += 0.25);
}

fn exchange(country: &mut Country, client: u64, window: &mut Window) {
    Mirror::apply(window, country.resource::<Server>().packet(client).unwrap()).unwrap();
    let acknowledgement = window.resource::<Mirror>().acknowledgement().unwrap();
    country.resource_mut::<Server>().acknowledge(client, &acknowledgement).unwrap();
}

fn window() -> Window {
    Window::new(WindowResources { mirror: Mirror::default() })
}

/// How many ticks ago each entity was updated.
fn ages(window: &Window) -> Vec<u64> {
    let mirror = window.resource::<Mirror>();
    window
        .query::<query!(Walker { @id })>()
        .iter()
        .map(|id| mirror.tick().unwrap() - mirror.updated_at(id).unwrap())
        .collect()
}

#[test]
fn a_packet_holds_120_positions_and_at_rest_under_20_bytes() {
    let ((mut country, mut step, ids), mut window) = (country(1000), window());
    country.resource_mut::<Server>().connect(1).follow(ids[0]);
    for tick in 0..60 {
        if tick < 40 {
            walk(&mut country);
        }
        step.run(&mut country).unwrap();
        exchange(&mut country, 1, &mut window);
        match tick {
            10..40 => assert!(ages(&window).iter().filter(|&&age| age == 0).count() >= 120),
            45.. => assert!(country.resource::<Server>().packet(1).unwrap().len() < 20),
            _ => {}
        }
    }
    assert_eq!(window.count::<Walker>(), 256);
}

#[test]
fn the_nearer_and_the_greater_priority_are_sent_more_often_and_none_starves() {
    let mut pair = Pair::new(replicate().budget(128));
    let mut spawn = |x: f32| {
        (
            pair.game.spawn(player_at([x, 50.0])),
            pair.game.spawn(Npc { pos: [x, 50.0], ..Npc::default() }),
        )
    };
    let (near, far): (Vec<_>, Vec<_>) = (0..50).map(|_| (spawn(51.0), spawn(75.0))).unzip();
    let watched: [AnyId; 5] =
        [pair.me.into(), near[0].0.into(), near[0].1.into(), far[0].0.into(), far[0].1.into()];
    let (mut updates, mut longest_wait) = ([0; 5], 0);
    for tick in 1..=900 {
        let sway = if tick % 2 == 0 { 0.5 } else { -0.5 };
        pair.game.query_mut::<query!(Player { mut pos })>().for_each(|mut pos| pos[1] += sway);
        pair.game.query_mut::<query!(Npc { mut pos })>().for_each(|pos| pos[1] += sway);
        pair.tick();
        if tick > 300 {
            let age = |id: AnyId| {
                tick - pair.mirror().updated_at(pair.mirror().local_id(id).unwrap()).unwrap()
            };
            updates
                .iter_mut()
                .zip(watched)
                .for_each(|(count, id)| *count += u32::from(age(id) == 0));
            longest_wait = far.iter().map(|it| age(it.1.into())).fold(longest_wait, u64::max);
        }
    }
    let [own, near_player, near_npc, far_player, far_npc] = updates;
    assert_eq!(own, 600);
    assert!(
        near_player > 2 * near_npc.max(far_player) && near_npc.min(far_player) > 2 * far_npc,
        "{updates:?}"
    );
    assert!(longest_wait < 255, "{longest_wait}");
}

#[test]
fn more_owned_than_fit_take_turns_with_the_rest() {
    let ((mut country, step, ids), mut window) = (country(120), window());
    let (mut step, client) =
        (step.budget(128), country.resource_mut::<Server>().connect(1).follow(ids[0]));
    ids[..60].iter().for_each(|&id| _ = client.own(id));
    for _ in 0..700 {
        walk(&mut country);
        step.run(&mut country).unwrap();
        exchange(&mut country, 1, &mut window);
        assert!(ages(&window).into_iter().all(|age| age <= 255 + 120));
    }
    assert_eq!(window.count::<Walker>(), 120);
}

#[test]
fn an_army_that_fills_the_packet_leaves_room_for_others() {
    let ((mut country, mut step, ids), mut window) = (country(201), window());
    let client = country.resource_mut::<Server>().connect(1).follow(ids[0]);
    ids[..200].iter().for_each(|&id| _ = client.own(id));
    for _ in 0..100 {
        walk(&mut country);
        step.run(&mut country).unwrap();
        exchange(&mut country, 1, &mut window);
        assert!(ages(&window).into_iter().all(|age| age <= 40));
    }
    assert_eq!(window.count::<Walker>(), 201);
}

#[test]
fn an_avatar_goes_before_all_else_that_is_owned() {
    let ((mut country, mut step, ids), mut window) = (country(400), window());
    let client = country.resource_mut::<Server>().connect(1).follow(ids[250]);
    ids.iter().for_each(|&id| _ = client.own(id));
    for tick in 1..30 {
        walk(&mut country);
        step.run(&mut country).unwrap();
        exchange(&mut country, 1, &mut window);
        let mirror = window.resource::<Mirror>();
        assert_eq!(mirror.updated_at(mirror.local_id(ids[250]).unwrap()), Some(tick));
    }
}

#[test]
fn an_avatars_small_fields_overtake_its_large_one() {
    let (mut pair, mut link) = (Pair::new(replicate()), Link::perfect(2));
    let me = pair.me;
    link.ticks(&mut pair, 8);
    for tick in 0..120 {
        let mut row = pair.game.get_mut(me).unwrap();
        *row.hp = tick + 2;
        if tick % 40 == 0 {
            *row.diary = vec![tick as u8; 20_000];
        }
        link.tick(&mut pair);
        assert_eq!(*pair.seen(me).hp, if tick < 2 { 0 } else { tick });
    }
    assert!(**pair.seen(me).diary == vec![80; 20_000]);
}

#[test]
fn an_avatars_fields_take_turns_if_they_cannot_all_overtake() {
    #[derive(Archetype, Default)]
    struct Hero {
        #[ecs(replicate)]
        hp: u8,
        #[ecs(replicate)]
        bag: Vec<u8>,
        #[ecs(replicate)]
        quests: Vec<u8>,
        #[ecs(replicate)]
        atlas: Vec<u8>,
    }
    world! { struct Realm { archetypes: [Hero], resources: { server: Server } } }
    world! { struct Pane { archetypes: [Hero], resources: { mirror: Mirror } } }

    let mut realm = Realm::new(RealmResources { server: Server::new(1) });
    let (mut pane, mut step) =
        (Pane::new(PaneResources { mirror: Mirror::default() }), Replicate::new());
    let me = realm.spawn(Hero::default());
    realm.resource_mut::<Server>().connect(0).follow(me).own(me);
    for tick in 0..20 {
        let hero = realm.get_mut(me).unwrap();
        *hero.hp = tick;
        match tick {
            5 => *hero.atlas = vec![1; 100_000],
            6 => (*hero.bag, *hero.quests) = (vec![2; 400], vec![3; 400]),
            _ => {}
        }
        step.run(&mut realm).unwrap();
        Mirror::apply(&mut pane, realm.resource::<Server>().packet(0).unwrap()).unwrap();
        let answer = pane.resource::<Mirror>().acknowledgement().unwrap();
        realm.resource_mut::<Server>().acknowledge(0, &answer).unwrap();
        let seen = pane.query::<query!(Hero { hp, bag, quests, atlas })>();
        let (&hp, bag, quests, atlas) = seen.iter().next().unwrap();
        assert!(hp == tick && atlas.is_empty());
        assert!(tick < 9 || (bag.len(), quests.len()) == (400, 400), "in tick {tick}");
    }
}

#[test]
fn a_large_avatar_does_not_wait_for_another_large_entity() {
    let mut pair = Pair::new(replicate());
    pair.game.spawn(Player { diary: vec![1; 200_000], ..player_at([55.0; 2]) });
    pair.ticks(5);
    let reborn = pair.game.spawn(Player { diary: vec![2; 2000], ..player_at([50.0; 2]) });
    pair.server().client_mut(CLIENT).unwrap().follow(reborn).own(reborn);
    pair.ticks(3);
    assert_eq!(pair.seen(reborn).diary.len(), 2000);
}

#[test]
fn a_large_value_arrives_whole_beside_the_small_ones() {
    let mut pair = Pair::new(replicate());
    let diary: Vec<u8> = (0..255 << 10).map(|nth: u32| (nth % 251) as u8).collect();
    let (me, author) =
        (pair.me, pair.game.spawn(Player { diary: diary.clone(), ..player_at([55.0; 2]) }));
    let mut dice = Dice::new(3);
    for tick in 1.. {
        assert!(tick < 600);
        *pair.game.get_mut(me).unwrap().hp = tick;
        let packet = pair.packet();
        if !dice.chance(0.1) {
            pair.deliver(&packet);
            assert_eq!(*pair.seen(me).hp, tick);
        }
        if pair.local(author).is_some() {
            break;
        }
    }
    assert!(**pair.seen(author).diary == diary);
}

#[test]
fn past_the_limit_the_error_names_the_field_and_the_rest_goes_on() {
    let mut pair = Pair::new(replicate());
    let (me, author) = (pair.me, pair.game.spawn(player_at([55.0; 2])));
    pair.tick();
    *pair.game.get_mut(author).unwrap().diary = vec![0; 257 << 10];
    (*pair.game.get_mut(author).unwrap().hp, *pair.game.get_mut(me).unwrap().hp) = (1, 1);
    let error = pair.step.run(&mut pair.game).unwrap_err();
    assert_eq!((error.kind(), error.entity()), (ErrorKind::Limit, Some(author.into())));
    assert_eq!(
        error.to_string(),
        "`Player.diary` of Player#1v1 cannot be sent: an entity or a resource replicates at most 256 KiB"
    );
    let packet = pair.server().packet(CLIENT).unwrap().to_vec();
    pair.deliver(&packet);
    assert_eq!((*pair.seen(me).hp, *pair.seen(author).hp), (1, 0));

    pair.game.get_mut(author).unwrap().diary.clear();
    pair.tick();
    assert_eq!(*pair.seen(author).hp, 1);
}

#[test]
fn too_many_that_are_always_relevant_are_an_error() {
    let mut pair = Pair::new(replicate());
    pair.game.spawn_batch((0..16_384).map(|_| Guild { name: [0; 8], leader: None }));
    let error = pair.step.run(&mut pair.game).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Limit
            && error.to_string().starts_with("client 1 has more than 16384")
    );
}

#[test]
fn only_what_a_client_may_see_counts_against_that_limit_and_only_once() {
    let is_stealthy = |game: &Game, _, id: AnyId| {
        id.downcast::<Guild>().is_some_and(|id| *game.get(id).unwrap().name == [1; 8])
    };
    let mut pair = Pair::new(replicate().hide(is_stealthy));
    pair.game.spawn_batch((0..17_000).map(|_| Guild { name: [1; 8], leader: None }));
    let shown = pair.game.spawn_batch((0..9_000).map(|_| Guild { name: [0; 8], leader: None }));
    let client = pair.server().client_mut(CLIENT).unwrap();
    shown[..8_900].iter().for_each(|&id| _ = client.own(id));
    pair.tick();
    assert_eq!(pair.server().view(CLIENT).count(), 9_001);
}

#[test]
fn a_number_outside_the_range_of_its_steps_is_sent_exactly() {
    let mut pair = Pair::new(replicate());
    let edge = (1 << 25) as f32;
    for pos in [
        [edge - 2.0, -edge + 2.0],
        [edge, 0.01],
        [f32::MIN, 1e-9],
        [f32::INFINITY, -0.0],
        [f32::NAN, 3.3],
        [0.0; 2],
    ] {
        *pair.game.get_mut(pair.me).unwrap().pos = pos;
        pair.tick();
        assert_eq!(format!("{:?}", pair.seen(pair.me).pos), format!("{pos:?}"));
    }
}

#[test]
fn a_client_takes_under_16_kb_whether_it_answers_or_not() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let held = |clients: u64, answers: bool| {
        let (mut country, mut step, ids) = country(600);
        let (mut windows, mut dice): (Vec<_>, _) =
            ((0..clients).map(|_| window()).collect(), Dice::new(2));
        (0..clients)
            .for_each(|client| _ = country.resource_mut::<Server>().connect(client).follow(ids[0]));
        for tick in 0..150 {
            walk(&mut country);
            if tick % 25 == 0 {
                country.get_mut(ids[0]).unwrap().pos[1] = dice.range(3000.0..3100.0);
            }
            step.run(&mut country).unwrap();
            (0..)
                .zip(&mut windows)
                .filter(|_| answers)
                .for_each(|(client, window)| exchange(&mut country, client, window));
        }
        assert_eq!(country.resource::<Server>().packet(0).unwrap().len() > 1000, answers);
        let server = std::mem::replace(country.resource_mut(), Server::new(2));
        -allocation_counter::measure(|| drop(server)).bytes_current
    };
    for answers in [true, false] {
        let bytes = pool.install(|| (held(4, answers) - held(1, answers)) / 3);
        assert!((4_000..16_000).contains(&bytes), "{bytes}");
    }
}

#[test]
#[should_panic = "a budget is from 128 to 65535 bytes, not 127"]
fn a_budget_that_is_too_small_is_refused() {
    _ = replicate().budget(127);
}

#[test]
#[should_panic = "clients see through one grid"]
fn a_second_grid_is_refused() {
    _ = replicate().near::<Map>(10.0);
}

#[test]
fn what_is_owned_goes_first_among_large_records() {
    let mut pair = Pair::new(replicate());
    pair.game.spawn_batch((0..15).map(|_| player_at([55.0; 2])));
    for tick in 1..100 {
        let len = if tick % 7 == 0 { 1 } else { 500 };
        pair.game
            .query_mut::<query!(Player { mut diary })>()
            .for_each(|mut diary| *diary = vec![tick; len]);
        pair.tick();
        assert_eq!(pair.seen(pair.me).diary[0], tick);
    }
}

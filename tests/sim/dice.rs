use std::collections::BTreeSet;

use rand::{Rng, RngExt, SeedableRng};

use crate::*;

type Draws = Vec<(String, u64)>;

#[system]
fn roll<A: 'static>(mut dice: Dice, mut draws: ResMut<Draws>) {
    draws.push((std::any::type_name::<A>().to_owned(), dice.next_u64()));
}

mod elsewhere {
    use super::*;

    #[system]
    pub fn roll<A: 'static>(mut dice: Dice, mut draws: ResMut<Draws>) {
        draws.push((format!("other {}", size_of::<A>()), dice.next_u64()));
    }
}

fn draws(seed: u64, mut tick: Workload<Garden>) -> Draws {
    let mut garden = small_garden(seed);
    (0..5).for_each(|_| tick.run(&mut garden));
    garden.resource::<Draws>().clone()
}

/// From the generator's reference implementation, for the state 1, 2.
#[test]
fn the_generator_is_xoroshiro128_plus_plus() {
    let mut dice = Dice::from_seed((2_u128 << 64 | 1).to_le_bytes());
    assert_eq!([(); 3].map(|()| dice.next_u64()), [393217, 669327710093319, 1732421326133921491]);
}

/// A model's results must not change with a release.
#[test]
fn the_streams_are_these() {
    let mut dice = Dice::new(1).of(("a", [2, 3]));
    let drawn =
        (dice.range(0..1000), dice.range(0.0..1.0_f64), draws(1, workload![roll::<Ant>])[1].1);
    assert_eq!(format!("{drawn:?}"), "(854, 0.2810580798656761, 9360861529028862176)");
}

#[test]
fn no_two_seeds_ticks_systems_instances_or_listings_share_a_stream() {
    let tick = || {
        workload![
            next_tick,
            roll::<Ant>,
            roll::<Ant>,
            roll::<Bee>,
            elsewhere::roll::<Ant>.named("other")
        ]
    };
    let all = [draws(1, tick()), draws(2, tick()), draws(3, workload![roll::<Ant>])].concat();
    assert_eq!(BTreeSet::from_iter(all.iter().map(|it| it.1)).len(), 45);
}

#[test]
fn other_systems_and_a_new_workload_change_no_draw() {
    let alone = draws(1, workload![next_tick, roll::<Ant>]);
    let mut crowded = draws(
        1,
        workload![
            next_tick,
            elsewhere::roll::<Ant>.named("other"),
            (roll::<Bee>).every(2),
            roll::<Ant>
        ],
    );
    crowded.retain(|it| it.0.ends_with("Ant"));
    assert_eq!(crowded, alone);

    let mut garden = small_garden(1);
    for _ in 0..5 {
        workload![next_tick, roll::<Ant>].run(&mut garden);
        garden = reloaded(&garden);
    }
    assert_eq!(*garden.resource::<Draws>(), alone);
}

fn numbers(tick: Workload<Garden>) -> Vec<u64> {
    draws(1, workload![next_tick, tick]).into_iter().map(|it| it.1).collect()
}

#[test]
fn a_stream_follows_from_the_bare_name_or_the_one_that_is_pinned() {
    #[system(name = "roll")]
    fn cast<A: 'static>(mut dice: Dice, mut draws: ResMut<Draws>) -> Result<(), String> {
        draws.push((String::new(), dice.next_u64()));
        Ok(())
    }

    let wanted = numbers(workload![roll::<Ant>]);
    assert_eq!(numbers(workload![elsewhere::roll::<crate::Ant>]), wanted);
    assert_eq!(numbers(workload![cast::<Ant>.run_if(|| true)]), wanted);
    assert_ne!(numbers(workload![roll::<Ant>.named("again")]), wanted);
}

#[test]
fn instances_in_generic_code_and_conditions_of_other_steps_have_streams_of_their_own() {
    #[system]
    fn visit<A: Archetype>(_: query!(A), mut dice: Dice, mut draws: ResMut<Draws>) {
        draws.push((String::new(), dice.next_u64()));
    }
    fn generic<A: Archetype>() -> Workload<Garden>
    where
        Garden: HasArchetype<A>,
    {
        workload![(visit::<A>)]
    }
    let both = numbers(workload![generic::<Bee>(), generic::<Ant>()]);
    assert!(both.iter().skip(1).step_by(2).eq(&numbers(workload![visit::<Ant>])));
    type Emmet = Ant;
    assert_eq!(numbers(workload![roll::<Emmet>]), numbers(workload![roll::<Ant>]));

    fn idle() {}
    let alone = numbers(workload![roll::<Ant>.run_if(|mut dice: Dice| dice.chance(0.5))]);
    let tick = workload![
        idle.run_if(|mut dice: Dice| dice.chance(0.5)),
        roll::<Ant>.run_if(|mut dice: Dice| dice.chance(0.5))
    ];
    assert_eq!(numbers(tick), alone);
}

#[test]
fn two_systems_that_would_share_a_stream_are_refused() {
    let mut garden = small_garden(1);
    let (mut first, mut second) = (workload![roll::<Ant>], workload![elsewhere::roll::<Ant>]);
    let together = workload![next_tick, roll::<Ant>, elsewhere::roll::<Ant>].try_run(&mut garden);
    let closures = workload![|_: Dice| {}, |_: Dice| {}].try_run(&mut garden);
    assert_eq!(garden.resource::<Clock>().tick(), 0, "no step has run");
    first.run(&mut garden);
    for error in [together, closures, second.try_run(&mut garden)] {
        assert!(
            error.unwrap_err().to_string().contains("would share one stream: give one of them")
        );
    }
    assert_eq!(garden.resource::<Draws>().len(), 1);
}

#[test]
fn an_ids_stream_follows_from_its_archetypes_saved_name() {
    #[derive(Archetype)]
    #[ecs(name = "Ant")]
    struct Emmet;
    mod other {
        #[derive(ecs::Archetype)]
        pub struct Ant;
    }
    fn draw<A: Archetype>() -> u64 {
        Dice::new(1).of(Id::<A>::from_bits(1 << 32).unwrap()).next_u64()
    }

    assert_eq!([draw::<Emmet>(), draw::<other::Ant>()], [draw::<Ant>(); 2]);
    assert_ne!(draw::<Bee>(), draw::<Ant>());
}

#[test]
fn saved_dice_have_these_fields_and_go_on() {
    let mut dice = Dice::from_seed((2_u128 << 64 | 1).to_le_bytes());
    let text = serde_json::to_string(&dice).unwrap();
    assert_eq!(text, r#"{"origin":36893488147419103233,"generator":{"s0":1,"s1":2}}"#);
    dice.next_u64();
    assert_eq!(serde_json::from_str::<Dice>(&serde_json::to_string(&dice).unwrap()).unwrap(), dice);
}

#[test]
fn each_entity_has_its_own_stream_at_any_thread_count_and_row_order() {
    #[system]
    fn shake(mut bugs: query!(Bug { @id, mut load }), dice: Dice) {
        bugs.par_for_each(|(id, load)| *load = dice.of(id).next_u64());
    }

    let loads = |is_reversed: bool| {
        let mut garden = small_garden(1);
        garden.spawn_batch((0..20_000).map(|load| Ant { load }));
        garden.spawn_batch((0..20_000).map(|load| Bee { load, host: None }));
        garden.compact_by_key::<Ant, _>(|ant| if is_reversed { !*ant.load } else { 0 });
        workload![shake].run(&mut garden);
        BTreeSet::from_iter(
            garden.query::<query!(Bug { @id, load })>().iter().map(|(id, &load)| (id, load)),
        )
    };
    let all = on_threads(1, || loads(false));
    assert!(all == on_threads(3, || loads(true)));
    let loads = Vec::from_iter(all.iter().map(|it| it.1));
    assert_uniform(64, loads.iter().zip(&loads[20_000..]).map(|(ant, bee)| (ant % 8, bee % 8)));
    assert_uniform(64, loads.array_windows().map(|[a, b]| (a >> 61, b >> 61)));
}

#[test]
fn a_system_for_one_entity_gets_that_entitys_stream() {
    #[system]
    fn shake(bug: each!(Bug { mut load }), mut dice: Dice) {
        *bug.load = dice.next_u64();
    }

    let loads = |is_reversed: bool| {
        let mut garden = small_garden(1);
        garden.spawn_batch((0..20_000).map(|load| Ant { load }));
        garden.spawn_batch((0..20_000).map(|load| Bee { load, host: None }));
        garden.compact_by_key::<Ant, _>(|ant| if is_reversed { !*ant.load } else { 0 });
        [(); 2].map(|()| {
            workload![next_tick, shake].run(&mut garden);
            let bugs = garden.query::<query!(Bug { @id, load })>();
            let by_id = BTreeSet::from_iter(bugs.iter().map(|(id, &load)| (id, load)));
            Vec::from_iter(by_id.into_iter().map(|it| it.1))
        })
    };
    let ticks = on_threads(1, || loads(false));
    assert!(ticks == on_threads(3, || loads(true)));
    let [first, second] = &ticks;
    assert_uniform(64, first.iter().zip(second).map(|(now, next)| (now % 8, next % 8)));
    assert_uniform(64, first.iter().zip(&first[20_000..]).map(|(ant, bee)| (ant % 8, bee % 8)));
    assert_uniform(64, first.array_windows().map(|[a, b]| (a >> 61, b >> 61)));
}

#[test]
fn a_key_gives_all_entities_the_stream_that_it_gives_a_query() {
    #[system(name = "share")]
    fn each(ant: each!(Ant { mut load }), dice: Dice) {
        *ant.load = dice.of(*ant.load % 3).next_u64();
    }
    #[system(name = "share")]
    fn all(mut ants: query!(Ant { mut load }), dice: Dice) {
        ants.for_each(|load| *load = dice.of(*load % 3).next_u64());
    }

    let loads = |mut tick: Workload<Garden>| {
        let mut garden = small_garden(1);
        garden.spawn_batch((0..9).map(|load| Ant { load }));
        tick.run(&mut garden);
        Vec::from_iter(garden.query::<query!(Ant { load })>().iter().copied())
    };
    let drawn = loads(workload![each]);
    assert_eq!(BTreeSet::from_iter(&drawn).len(), 3);
    assert_eq!(drawn, loads(workload![all]));
}

#[test]
fn ranges_chances_choices_and_shuffles_are_fair() {
    let mut dice = Dice::new(1);
    assert_uniform(7, (0..7000).map(|_| dice.range(-3..=3_i8)));
    assert_uniform(256, (0..25_600).map(|_| dice.range(i8::MIN..=i8::MAX)));
    assert_uniform(3, (0..6000).map(|_| dice.range(0..3_u64 << 62) % 3));
    assert_uniform(2, (0..1000).map(|_| dice.range(i64::MIN..=i64::MAX) < 0));
    assert_uniform(10, (0..9000).map(|_| dice.range(-5.0..5.0_f32).floor() as i32));
    assert_uniform(4, (0..4000).map(|_| dice.choose((0..8).filter(|it| it % 2 == 0))));
    assert_uniform(
        24,
        (0..12_000).map(|_| {
            let mut cards = [1, 2, 3, 4];
            dice.shuffle(&mut cards);
            cards
        }),
    );
    assert_uniform(
        720,
        (0..36_000).map(|_| {
            let mut cards = [1, 2, 3, 4, 5, 6];
            dice.shuffle(&mut cards);
            cards
        }),
    );
    assert!((2800..3200).contains(&(0..10_000).filter(|_| dice.chance(0.3)).count()));
    assert!((0..1000).all(|_| dice.chance(1.0)
        && !dice.chance(0.0)
        && dice.range(1.0..1.0_f32.next_up()) == 1.0));
    assert_eq!((dice.choose::<[u8; 0]>([]), dice.range(2.5..=2.5)), (None, 2.5));
}

#[test]
fn rand_and_rand_distr_take_it() {
    let (mut dice, normal) = (Dice::new(1), rand_distr::Normal::new(10.0, 1.0).unwrap());
    let mean = (0..1000).map(|_| dice.sample(normal)).sum::<f64>() / 1000.0;
    assert!((9.8..10.2).contains(&mean));
}

#[test]
#[should_panic = "dice cannot draw from 3..3, which is empty"]
fn an_empty_range_is_refused() {
    Dice::new(1).range(3..3);
}

#[test]
fn an_observer_takes_no_dice() {
    let error = workload![|_: Dice| {}].try_observe(&mut small_garden(1)).unwrap_err();
    assert!(error.to_string().contains("it takes `Dice` from `Clock`"), "{error}");
}

//! Which system gets which cursors in a loaded world.

use ecs::prelude::*;

use crate::saved;

world! { struct Post { resources: { sent: u32, got: Vec<(char, u32)> }, events: [u32] } }

fn post() -> Post {
    Post::new(PostResources { sent: 0, got: Vec::new() })
}

fn reloaded(old: &Post) -> Post {
    let mut new = post();
    new.load(&saved(old)[..]).unwrap();
    new
}

fn got(post: &mut Post) -> Vec<(char, u32)> {
    std::mem::take(post.resource_mut())
}

#[system]
fn send(mut sent: ResMut<u32>, mut letters: EventWriter<u32>, count: Config<u32>) {
    letters.extend(*sent..*sent + *count);
    *sent += *count;
}

/// Declares a module with a `fetch`, which notes how many letters it read.
macro_rules! clerks {
    ($($clerk:ident $initial:literal),*) => {$(
        mod $clerk {
            use ecs::prelude::*;

            #[system]
            pub fn fetch(mut letters: EventReader<u32>, mut got: ResMut<Vec<(char, u32)>>) {
                got.push(($initial, letters.read().count() as u32));
            }
        }
    )*};
}

clerks!(north 'n', south 's');

fn sort() {}

#[system]
fn collect(mut letters: EventReader<u32>, mut got: ResMut<Vec<(char, u32)>>) {
    got.push(('c', letters.read().count() as u32));
}

fn deliver(post: &mut Post, runs: u32, count: u32) {
    let mut tick = workload![send.with(count)];
    (0..runs).for_each(|_| tick.run(post));
}

/// A world in which ten letters wait for `workload`.
fn with_letters_for(mut workload: Workload<Post>) -> Post {
    let mut post = post();
    workload.attach(&mut post);
    deliver(&mut post, 10, 1);
    reloaded(&post)
}

fn first_run(post: &mut Post, mut workload: Workload<Post>) -> Vec<(char, u32)> {
    workload.run(post);
    got(post)
}

fn waiting(post: &Post) -> usize {
    post.schema().events[0].len
}

#[test]
fn a_system_finds_its_events_in_any_workload_and_module_however_late() {
    for later in [workload![sort, north::fetch].named("day"), workload![south::fetch]] {
        let mut post = with_letters_for(workload![north::fetch, sort, sort]);
        deliver(&mut post, 20_000, 1);
        assert_eq!(first_run(&mut reloaded(&post), later)[0].1, 20_010);
    }
}

#[test]
fn a_renamed_system_carries_on_where_the_old_name_stopped() {
    let mut post = with_letters_for(workload![north::fetch]);
    assert_eq!(first_run(&mut post, workload![collect]), [('c', 10)]);
    assert_eq!(
        first_run(&mut post, workload![north::fetch]),
        [('n', 10)],
        "it may be another, after all"
    );

    let mut post = with_letters_for(workload![north::fetch]);
    workload![collect].run(&mut post);
    deliver(&mut post, 3, 1);
    got(&mut post);
    let renamed_again = workload![collect.named("gather")];
    assert_eq!(first_run(&mut reloaded(&post), renamed_again), [('c', 3)]);
}

#[test]
fn one_that_could_be_either_of_two_is_refused_unless_its_name_or_its_workload_tells() {
    #[system(name = "fetch")]
    fn bring(mut letters: EventReader<u32>, mut got: ResMut<Vec<(char, u32)>>) {
        got.push(('b', letters.read().count() as u32));
    }

    let mut post = with_letters_for(workload![north::fetch].named("night"));
    workload![north::fetch].named("night").attach(&mut post);
    workload![collect].named("day").attach(&mut post);
    workload![collect].named("day").run(&mut post);
    got(&mut post);
    let other = || workload![south::fetch.named("other")];

    let error = other().try_run(&mut reloaded(&post)).unwrap_err().to_string();
    assert!(error.starts_with("system `other` failed: the save does not know it"), "{error}");
    assert_eq!(first_run(&mut reloaded(&post), workload![bring]), [('b', 10)]);
    assert_eq!(first_run(&mut reloaded(&post), other().named("night")), [('s', 10)]);
    assert_eq!(first_run(&mut reloaded(&post), other().named("day")), [('s', 0)]);
    let (mut post, mut new) = (reloaded(&post), other());
    new.attach(&mut post);
    assert_eq!(first_run(&mut post, new), [('s', 0)]);
}

#[test]
fn nothing_is_kept_for_a_system_that_its_named_workload_has_lost() {
    let mut post = with_letters_for(workload![north::fetch, collect].named("tick"));
    let mut tick = workload![send.with(1_u32), collect].named("tick");
    (0..5).for_each(|_| tick.run(&mut post));
    assert_eq!(waiting(&post), 1);
}

#[test]
fn a_renamed_step_of_a_named_workload_keeps_its_turn() {
    let mut post = post();
    workload![north::fetch.every(3)].named("tick").run(&mut post);
    let (mut post, mut tick) = (reloaded(&post), workload![collect.every(3)].named("tick"));
    got(&mut post);
    let runs = [(); 3].map(|()| {
        tick.run(&mut post);
        got(&mut post).len()
    });
    assert_eq!(runs, [0, 0, 1]);
}

#[test]
fn systems_of_one_name_are_told_apart_by_how_they_are_listed() {
    let (mut post, mut first, mut second) =
        (post(), workload![north::fetch], workload![south::fetch]);
    first.attach(&mut post);
    deliver(&mut post, 10, 1);
    second.run(&mut post);
    got(&mut post);
    let mut post = reloaded(&post);
    assert_eq!(first_run(&mut post, workload![south::fetch]), [('s', 0)]);
    assert_eq!(first_run(&mut post, workload![north::fetch]), [('n', 10)]);

    let (mut post, mut both) =
        (self::post(), workload![north::fetch.run_if(|| false), south::fetch]);
    deliver(&mut post, 10, 1);
    both.run(&mut post);
    got(&mut post);
    let swapped = workload![south::fetch, north::fetch.run_if(|| true)];
    assert_eq!(first_run(&mut reloaded(&post), swapped), [('s', 0), ('n', 10)]);
}

#[test]
fn what_a_reader_missed_before_its_first_run_is_saved() {
    let report = |letters: EventReader<u32>, mut got: ResMut<Vec<(char, u32)>>| {
        got.push(('m', letters.missed() as u32));
    };
    let late = || workload![report.run_if(|sent: Res<u32>| *sent > 10)];
    let (mut post, mut tick) = (post(), late());
    (0..10).for_each(|_| workload![send.with(1_u32), collect].run(&mut post));
    tick.run(&mut post);
    deliver(&mut post, 1, 1);
    got(&mut post);
    assert_eq!(first_run(&mut reloaded(&post), late()), [('m', 9)]);
}

#[test]
fn transient_events_that_a_restore_drops_fail_nobody() {
    world! { struct Hall { resources: { got: Vec<(char, u32)> }, events: [#[ecs(transient)] u32] } }

    let (mut hall, mut tick) = (Hall::new(HallResources { got: Vec::new() }), workload![collect]);
    tick.run(&mut hall);
    hall.send(1);
    hall.restore(&hall.snapshot());
    tick.run(&mut hall);
    assert_eq!(*hall.resource::<Vec<(char, u32)>>(), [('c', 0); 2]);
}

#[test]
fn state_in_a_local_is_refused_after_a_restore_or_a_load() {
    #[system]
    fn count(mut runs: Local<u32>, mut sent: ResMut<u32>) {
        *runs += 1;
        *sent = *runs;
    }
    fn buffer(_: Scratch<Vec<u8>>, _: Local<Workers<u8>>) {}

    let (level, mut tick) = (post(), workload![buffer, count]);
    let mut post = reloaded(&level);
    (0..2).for_each(|_| tick.run(&mut post));
    let mut later = reloaded(&post);
    post.restore(&level.snapshot());
    for (world, mut tick, sent) in [(&mut post, tick, 0), (&mut later, workload![buffer, count], 2)]
    {
        let error = tick.try_run(world).unwrap_err().to_string();
        assert!(error.starts_with("system `count` failed: it keeps state in a `Local`"), "{error}");
        assert_eq!(*world.resource::<u32>(), sent);
        workload![buffer].run(world);
    }
}

#[test]
fn a_parallel_sum_of_the_changed_rows_goes_on_bit_for_bit() {
    #[derive(Archetype)]
    struct Rain {
        #[ecs(tracked)]
        size: f32,
    }
    world! { struct Storm { archetypes: [Rain], resources: { chunks: u32 } } }

    #[system]
    fn count_chunks(rain: query!(Rain, changed size), mut chunks: ResMut<u32>) {
        *chunks = rain.par_fold(|| 1, |chunks, ()| chunks, |a, b| a + b);
    }

    let new = || Storm::new(StormResources { chunks: 0 });
    let (mut storm, mut tick) = (new(), workload![count_chunks]);
    let ids = storm.spawn_batch((0..9000).map(|_| Rain { size: 0.0 }));
    tick.run(&mut storm);
    // The last row takes its change into the hole, and leaves a trace of it behind.
    [0, 100, 8999].into_iter().for_each(|nth| *storm.get_mut(ids[nth]).unwrap().size = 1.0);
    storm.despawn(ids[1]);
    storm.cleanup();
    let mut loaded = new();
    loaded.load(&saved(&storm)[..]).unwrap();
    for mut world in [storm, loaded] {
        tick.run(&mut world);
        assert_eq!(*world.resource::<u32>(), 2);
    }
}

#[system]
fn count_for(
    mut letters: EventReader<u32>,
    mut got: ResMut<Vec<(char, u32)>>,
    initial: Config<char>,
) {
    got.push((*initial, letters.read().count() as u32));
}

/// A loaded world in which the first has read all of three letters, and the second none.
fn with_uneven_readers(mut both: [Workload<Post>; 2]) -> Post {
    let mut post = post();
    both.iter_mut().for_each(|it| it.attach(&mut post));
    deliver(&mut post, 3, 1);
    both[0].run(&mut post);
    got(&mut post);
    reloaded(&post)
}

#[test]
fn namesakes_are_told_apart_by_their_configs_and_by_who_lists_them() {
    mod east {
        pub fn plugin() -> ecs::Workload<super::Post> {
            use super::north::fetch;
            ecs::workload![fetch]
        }
    }
    use south::fetch;

    let configured = || [workload![count_for.with('n')], workload![count_for.with('s')]];
    for both in [configured, || [east::plugin(), workload![fetch]]] {
        let (mut post, [first, second]) = (with_uneven_readers(both()), both());
        assert_eq!([second, first].map(|it| first_run(&mut post, it)), [[('s', 3)], [('n', 0)]]);
    }
}

#[test]
fn namesakes_that_nothing_tells_apart_fail_unless_they_are_attached() {
    let both = || ['n', 's'].map(|initial| workload![count_for.with(initial)]);
    let error = both()[1].try_run(&mut with_uneven_readers(both())).unwrap_err();
    assert!(error.to_string().contains("cannot tell it from a namesake"), "{error}");

    let (mut post, mut both) = (with_uneven_readers(both()), both());
    both.iter_mut().for_each(|it| it.attach(&mut post));
    both.iter_mut().rev().for_each(|it| it.run(&mut post));
    assert_eq!(got(&mut post), [('s', 3), ('n', 0)]);
}

#[test]
fn a_system_that_is_added_gets_no_event_that_was_handled_before_the_save() {
    let (mut post, mut tick) = (post(), workload![send.with(1), north::fetch].named("tick"));
    workload![count_for.with('1')].run(&mut post);
    (0..5).for_each(|_| tick.run(&mut post));
    got(&mut post);
    let grown = workload![send.with(1), north::fetch, collect].named("tick");
    assert_eq!(first_run(&mut reloaded(&post), grown), [('n', 1), ('c', 1)]);
}

#[test]
fn a_group_keeps_its_count_when_its_steps_change() {
    let mut post = post();
    workload![workload![north::fetch, sort].every(2)].run(&mut post);
    got(&mut post);
    let (mut post, mut tick) =
        (reloaded(&post), workload![workload![collect, sort, north::fetch].every(2)]);
    let counts = [(); 2].map(|()| {
        tick.run(&mut post);
        got(&mut post).len()
    });
    assert_eq!(counts, [0, 2]);
}

#[test]
fn events_are_not_kept_for_a_detached_workload_or_for_long_without_any_reader() {
    let (mut post, mut start_up) = (post(), workload![collect]);
    start_up.run(&mut post);
    deliver(&mut post, 300, 1);
    assert_eq!(waiting(&post), 300);
    start_up.detach(&mut post);
    deliver(&mut post, 1, 1);
    assert_eq!(waiting(&post), 1);
    let error = workload![north::fetch].try_run(&mut post).unwrap_err();
    assert!(error.to_string().contains("gone before it first ran"), "{error}");
}

#[test]
fn twins_with_unseen_values_never_get_each_others_events() {
    #[system]
    fn tally(mut letters: EventReader<u32>, mut got: ResMut<Vec<(char, u32)>>, team: Config<char>) {
        got.push((*team, letters.read().count() as u32));
    }
    let reader = |team: char| workload![tally.with(team)];
    let around =
        |[a, b]: [char; 2]| workload![reader(a), send.with(3_u32), reader(b)].named("tick");
    let after = |[a, b]: [char; 2]| workload![send.with(3_u32), reader(a), reader(b)];

    let mut post = post();
    around(['r', 'b']).run(&mut post);
    assert_eq!(got(&mut post), [('r', 0), ('b', 3)]);
    let refusal = around(['b', 'r']).try_run(&mut reloaded(&post)).unwrap_err().to_string();
    assert!(refusal.contains("`tally`") && refusal.contains("from a namesake"), "{refusal}");

    let (mut loaded, mut in_old_order) = (reloaded(&post), around(['r', 'b']));
    in_old_order.attach(&mut loaded);
    in_old_order.run(&mut loaded);
    assert_eq!(got(&mut loaded), [('r', 3), ('b', 3)]);

    let refusal = around(['b', 'r']).try_run(&mut post).unwrap_err().to_string();
    assert!(refusal.contains("values that may differ"), "{refusal}");

    // Twins that stopped at one event can change places.
    let mut post = self::post();
    after(['r', 'b']).run(&mut post);
    let mut loaded = reloaded(&post);
    after(['b', 'r']).run(&mut loaded);
    assert_eq!(got(&mut loaded)[2..], [('b', 3), ('r', 3)]);
}

#[test]
fn a_named_workload_that_is_remade_with_its_twins_swapped_is_refused() {
    let mut post = post();
    workload![count_for.with('r'), send.with(3_u32), count_for.with('b')]
        .named("tick")
        .run(&mut post);
    let mut swapped =
        workload![count_for.with('b'), send.with(3_u32), count_for.with('r')].named("tick");
    let refusal = swapped.try_run(&mut post).unwrap_err().to_string();
    assert!(refusal.contains("values that may differ"), "{refusal}");
}

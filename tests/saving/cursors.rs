//! Which workload gets which cursors in a loaded world, and when those that none claims expire.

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
fn stamp() {}
fn weigh() {}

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

#[test]
fn a_name_decides_whatever_the_steps_are() {
    let mut post = with_letters_for(workload![sort, stamp, weigh, north::fetch].named("day"));
    assert_eq!(first_run(&mut post, workload![sort, stamp, weigh, north::fetch]), [('n', 1)]);
    let night = workload![sort, stamp, weigh, north::fetch].named("night");
    assert_eq!(first_run(&mut post, night), [('n', 0)]);
    assert_eq!(first_run(&mut post, workload![north::fetch].named("day")), [('n', 10)]);
}

#[test]
fn a_workload_that_has_gained_a_name_keeps_its_cursors() {
    let mut post = with_letters_for(workload![north::fetch]);
    assert_eq!(first_run(&mut post, workload![north::fetch].named("day")), [('n', 10)]);
}

#[test]
fn a_guess_leaves_the_cursors_for_their_owner() {
    let all = || workload![sort, stamp, weigh, || {}, north::fetch];
    let mut post = with_letters_for(all());
    assert_eq!(first_run(&mut post, workload![sort, stamp, north::fetch]), [('n', 1)]);
    assert_eq!(first_run(&mut post, workload![sort, stamp, weigh, north::fetch]), [('n', 10)]);
    assert_eq!(first_run(&mut post, all()), [('n', 10)]);
}

#[test]
fn a_workload_that_ran_here_has_the_first_claim_for_as_long_as_it_lives() {
    let (mut post, mut owner) = (post(), workload![sort, north::fetch]);
    owner.attach(&mut post);
    deliver(&mut post, 10, 1);
    let file = saved(&post);
    post.load(&file[..]).unwrap();
    assert_eq!(first_run(&mut post, workload![sort, north::fetch]), [('n', 1)]);
    assert_eq!(first_run(&mut post, workload![sort, stamp, north::fetch]), [('n', 0)]);
    deliver(&mut post, 200, 10);
    owner.run(&mut post);
    assert_eq!(got(&mut post), [('n', 2010)]);

    post.load(&file[..]).unwrap();
    drop(owner);
    assert_eq!(first_run(&mut post, workload![sort, north::fetch]), [('n', 10)]);
}

#[test]
fn systems_of_one_name_are_told_apart_by_their_modules() {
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
    both.attach(&mut post);
    deliver(&mut post, 10, 1);
    both.run(&mut post);
    got(&mut post);
    let swapped = workload![south::fetch, north::fetch.run_if(|| true)];
    assert_eq!(first_run(&mut reloaded(&post), swapped), [('s', 0), ('n', 10)]);
}

#[test]
fn unclaimed_cursors_expire_by_the_stated_rule_across_saves() {
    for (runs, count, is_kept) in
        [(100, 50, true), (101, 50, false), (900, 1, true), (10_000, 0, true), (10_001, 0, false)]
    {
        let mut post = with_letters_for(workload![north::fetch]);
        deliver(&mut post, runs / 2, count);
        let mut post = reloaded(&post);
        deliver(&mut post, runs - runs / 2, count);
        let wanted = if is_kept { 10 + runs * count } else { count };
        assert_eq!(first_run(&mut post, workload![north::fetch]), [('n', wanted)], "{runs} runs");
    }
}

#[test]
fn attaching_claims_them_in_time() {
    let (mut post, mut rare) = (with_letters_for(workload![north::fetch]), workload![north::fetch]);
    rare.attach(&mut post);
    deliver(&mut post, 200, 50);
    assert_eq!(first_run(&mut post, rare), [('n', 10_010)]);
}

#[test]
fn what_a_reader_missed_before_its_first_run_is_saved() {
    let report = |letters: EventReader<u32>, mut got: ResMut<Vec<(char, u32)>>| {
        got.push(('m', letters.missed() as u32));
    };
    let late = || workload![report.run_if(|sent: Res<u32>| *sent > 10)];
    let (mut post, mut tick) = (post(), late());
    deliver(&mut post, 10, 1);
    tick.run(&mut post);
    deliver(&mut post, 1, 1);
    assert_eq!(first_run(&mut reloaded(&post), late()), [('m', 9)]);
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

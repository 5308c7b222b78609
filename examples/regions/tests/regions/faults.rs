//! What cannot go on stops, and says why.

use std::fs;

use ecs::prelude::*;
use regions::demo::{Creature, Settings};

use crate::site::Site;

#[test]
fn a_neighbour_that_never_started_or_has_stopped_is_named() {
    let site = Site::new();
    site.run("0-0 --timeout 2")
        .fails_with("region 1-0 is missing: no stream took `steppe.1-0.0-0` within 2s");
    site.run_both("--ticks 3");
    site.run("0-0 --timeout 2")
        .fails_with("region 1-0 is missing: no letter for tick 3 came within 2s");
}

#[test]
fn a_broker_that_is_lost_or_absent_is_named() {
    let mut site = Site::new();
    site.run_both("--ticks 3");
    let mut west = site.run("0-0 --timeout 3");
    west.await_line("starts at tick 3");
    site.kill_broker();
    assert!(west.fails_with("within 3s: the connection is lost").contains("the broker did not"));
    site.run("0-0 --timeout 1")
        .fails_with(&format!("cannot reach a broker at {} within 1s", site.address()));
}

#[test]
fn a_broker_without_jetstream_is_named() {
    let log = Site::with_config("").run("0-0 --timeout 2").fails_with("did not open a stream");
    assert!(log.to_lowercase().contains("jetstream"), "{log}");
}

#[tokio::test]
async fn a_bad_message_is_named_and_the_run_goes_on_once_it_is_removed() {
    let site = Site::new();
    site.run_both("--ticks 3");
    let jetstream = site.jetstream().await;
    let inbox = jetstream.get_stream("steppe_0-0").await.unwrap();
    let frame = |tick: u64| {
        let header = [tick, 0, 4, 0].map(u64::to_le_bytes);
        [b"SWR1", header.as_flattened(), b"junk"].concat()
    };
    for (from, payload, complaint) in [
        ("1-0", b"junk".to_vec(), "malformed: it does not begin with `SWR1`"),
        ("1-0", frame(3)[..20].to_vec(), "malformed: its header is cut short"),
        ("1-0", frame(3), "begins a parcel from region 1-0 that cannot be adopted"),
        ("1-0", frame(u64::MAX), "the next that is due is byte 0 of tick 3"),
        ("5-5", frame(3), "from region 5-5, which is not a neighbour"),
        ("east", frame(3), "`steppe.0-0.east` does not end in a region"),
    ] {
        let stored = jetstream.publish(format!("steppe.0-0.{from}"), payload.into()).await.unwrap();
        let sequence = stored.await.unwrap().sequence;
        let log = site.run("0-0").fails_with(complaint);
        assert!(log.contains(&format!("bad message {sequence} in stream steppe_0-0")), "{log}");
        inbox.delete_message(sequence).await.unwrap();
    }
    site.run_both("--ticks 20");
    site.verify(20).succeeds();
}

#[test]
fn a_neighbour_with_other_settings_is_named() {
    let site = Site::new();
    let _east = site.run("1-0 --seed 2");
    site.run("0-0").fails_with("region 1-0 runs with other settings");
}

#[test]
fn a_save_that_is_foreign_damaged_or_lost_is_refused() {
    let site = Site::new();
    site.run_both("--ticks 3");
    site.run("0-0 --seed 2").fails_with("is a save of region 0-0 of `steppe`");
    let save = fs::read(site.save_of("0-0")).unwrap();
    fs::write(site.save_of("0-0"), &save[..save.len() / 2]).unwrap();
    site.run("0-0").fails_with("0-0.world: damaged data");
    fs::remove_file(site.save_of("0-0")).unwrap();
    site.run("0-0").fails_with("a message or a save was lost");
}

#[test]
fn a_region_that_replays_differently_is_found_out() {
    let site = Site::new();
    let east = site.run("1-0");
    site.run("0-0 --ticks 5").succeeds();
    drop(east);

    let settings = Settings { columns: 2, rows: 1, side: 400, creatures: 100, cargo: 0, seed: 1 };
    let mut world = settings.populate([]).unwrap();
    world.load_file(site.save_of("1-0")).unwrap();
    world.query_mut::<query!(Creature { mut pos })>().for_each(|pos| pos[1] /= 2);
    world.save_file(site.save_of("1-0")).unwrap();

    let _east = site.run("1-0");
    site.run("0-0").fails_with("region 1-0 contradicts an earlier letter");
}

#[test]
fn impossible_options_are_refused() {
    let site = Site::new();
    site.run("2-0").fails_with("there is no region 2-0 among 2 by 1 regions");
    site.run("0-0 --name a.b").fails_with("the name `a.b` must be");
    assert!(!site.save_of("0-0").exists());
}

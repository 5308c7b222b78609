//! Runs that are interrupted, and end as if they had not been.
//!
//! A region that is told to stop early holds the others at a known tick.

use std::fs;

use crate::site::{Process, Site};

#[test]
fn killed_regions_replay_from_their_saves_even_a_letter_above_the_payload_limit() {
    let mut site = Site::new();
    site.map = "--side 400 --creatures 100 --cargo 2500000".into();
    let start = |ticks| {
        ["0-1", "1-0", "1-1"].map(|it| site.run(&format!("{it} --ticks {ticks} --save-every 20")))
    };
    // The cargo reaches region 1-1 in the second tick, so it is adopted again in the first replay.
    let doomed = start(60);
    assert!(site.run("0-0 --ticks 7").succeeds().contains("split 1 letters"));
    drop(doomed);
    let doomed = start(60);
    site.run("0-0 --ticks 27").succeeds();
    drop(doomed);

    let others = start(60);
    let log = site.run("0-0 --ticks 60").succeeds();
    let mut words = log.split_whitespace().skip_while(|&word| word != "dropped");
    let repeats: u32 = words.nth(1).unwrap().parse().unwrap();
    assert!(repeats >= 3 * (27 - 20), "{log}");
    assert!(others.map(Process::succeeds).iter().all(|log| log.contains("starts at tick 20")));
    site.verify(60).succeeds();
}

#[test]
fn a_region_outlasts_a_killed_broker() {
    let mut site = Site::new();
    let mut east = site.run("1-0 --ticks 60 --save-every 20");
    site.run("0-0 --ticks 27").succeeds();
    site.kill_broker();
    east.await_line("broker: disconnected");
    let west = site.run("0-0 --ticks 60");
    site.start_broker();
    west.succeeds();
    east.succeeds();
    site.verify(60).succeeds();
}

#[test]
fn letters_are_cut_to_the_brokers_own_limit() {
    let mut site = Site::with_config("jetstream {}\nmax_payload: 1024");
    site.map = "--columns 2 --rows 1 --side 400 --creatures 300".into();
    assert!(site.run_both("--ticks 10")[0].contains("split 10 letters"));
    site.verify(10).succeeds();
}

#[tokio::test]
async fn an_inbox_holds_only_what_came_since_the_last_save() {
    let site = Site::new();
    let east = site.run("1-0 --ticks 999 --save-every 10");
    site.run("0-0 --ticks 205").succeeds();
    let inbox = site.jetstream().await.get_stream("steppe_1-0").await.unwrap();
    let state = &inbox.cached_info().state;
    assert!(state.last_sequence >= 205 && state.messages < 10, "{state:?}");
    drop(east);
}

#[test]
#[cfg(target_os = "linux")]
fn a_save_whose_folder_fails_to_sync_deletes_no_letter() {
    use crate::folder_sync::{EIO, failing_with};

    let site = Site::new();
    site.run_both("--ticks 5");
    let synced = fs::read(site.save_of("0-0")).unwrap();
    let (disk, east) = (failing_with(EIO, &site.folder), site.run("1-0 --ticks 20"));
    site.run_with("0-0 --ticks 10", &[("LD_PRELOAD", disk.to_str().unwrap())])
        .fails_with("its folder cannot be synced");

    // A power cut brings the old save back.
    fs::write(site.save_of("0-0"), synced).unwrap();
    site.run("0-0 --ticks 20").succeeds();
    east.succeeds();
    site.verify(20).succeeds();
}

#[test]
fn a_full_inbox_loses_nothing() {
    let mut site = Site::new();
    site.map += " --cargo 1500000";
    let east = site.run("1-0 --ticks 10 --inbox 1");
    site.run("0-0 --ticks 10 --timeout 3").fails_with("maximum bytes exceeded");
    drop(east);
    site.run_both("--ticks 10");
    site.verify(10).succeeds();
}

#[test]
fn the_comparison_notices_other_and_doubled_creatures() {
    let mut site = Site::new();
    site.run_both("--ticks 5");
    site.verify(6).fails_with("is saved at tick 5, not 6");
    site.map += " --seed 2";
    site.verify(5).fails_with("creatures differ");
    fs::copy(site.save_of("0-0"), site.save_of("1-0")).unwrap();
    site.verify(5).fails_with("exists twice");
}

//! What a folder holds when recorders meet, a disk fails or a run is killed.

use std::io::{self, ErrorKind};
use std::sync::Barrier;
use std::thread;

use serde_json::json;

use crate::panic_of::panic_of;
use crate::*;

/// Where the recorder of a folder writes its next file.
fn draft_in(folder: &Path) -> PathBuf {
    fs::read_dir(folder.join(".recording")).unwrap().next().unwrap().unwrap().path().join("draft")
}

fn names_in(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_run_that_is_killed_leaves_what_was_flushed() {
    let (folder, mut farm) = (folder("killed"), farm());
    let mut tick = workload![next_tick, dog_counter(&folder).flush_every(4)];
    (0..11).for_each(|_| tick.run(&mut farm));
    std::mem::forget(tick);
    fs::write(draft_in(&folder), "PAR1, and no more").unwrap();
    assert_eq!(read_with_all(&folder.join("totals"))["tick"], json!([1, 2, 3, 4, 5, 6, 7, 8]));
}

#[test]
fn one_of_several_recorders_gets_a_folder_and_leaves_only_its_tables() {
    let (folder, start) = (folder("contested"), Barrier::new(4));
    let create = || {
        start.wait();
        Recorder::<Farm>::create(&folder)
    };
    let outcomes =
        thread::scope(|scope| [(); 4].map(|()| scope.spawn(create)).map(|it| it.join().unwrap()));
    let refusals = Vec::from_iter(outcomes.iter().filter_map(|it| it.as_ref().err()));
    assert_eq!(refusals.len(), 3);
    assert!(refusals.iter().all(|error| error.to_string().contains("another recorder has it")));
    drop(outcomes);

    dog_counter(&folder).record(&farm()).unwrap();
    assert_eq!(Recorder::<Farm>::create(&folder).unwrap_err().kind(), ErrorKind::DirectoryNotEmpty);
    assert_eq!(names_in(&folder), ["totals"]);
}

#[test]
fn a_recorder_whose_folder_was_replaced_spoils_nothing_of_the_new_one() {
    let (folder, mut farm) = (folder("replaced"), farm());
    let old = dog_counter(&folder);
    old.record(&farm).unwrap();
    fs::remove_dir_all(&folder).unwrap();

    let new = dog_counter(&folder).flush_every(1);
    workload![next_tick, new.clone()].run(&mut farm);
    assert!(old.flush().unwrap_err().to_string().ends_with("the recording has been removed"));
    drop(old);
    workload![next_tick, new].run(&mut farm);
    assert_eq!(ticks_in(&folder), "[1, 2]");
}

#[test]
fn a_last_flush_that_fails_is_a_panic_that_hides_no_other() {
    let doomed = || {
        let folder = folder("dropped");
        let recorder = dog_counter(&folder);
        recorder.record(&farm()).unwrap();
        fs::write(folder.join("totals"), "a file in the table's place").unwrap();
        recorder
    };
    let message = panic_of(|| drop(doomed()));
    assert!(message.contains("its last ticks are lost: cannot record to"), "{message}");
    let first = panic_of(|| {
        let _recorder = doomed();
        panic!("the first");
    });
    assert_eq!(first, "the first");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_that_loses_nothing() {
    let (folder, mut farm) = (folder("full"), farm());
    let recorder = dog_counter(&folder).flush_every(2);
    let mut tick = workload![next_tick, recorder.clone()];
    (0..3).for_each(|_| tick.run(&mut farm));
    for _ in 0..2 {
        std::os::unix::fs::symlink("/dev/full", draft_in(&folder)).unwrap();
        let failure = tick.try_run(&mut farm).unwrap_err();
        assert_eq!(
            failure.error().unwrap().downcast_ref::<io::Error>().unwrap().kind(),
            ErrorKind::StorageFull
        );
        assert!(failure.to_string().contains("totals/part-000001.parquet"), "{failure}");
    }
    assert_eq!(ticks_in(&folder), "[1, 2]");
    recorder.flush().unwrap();
    assert_eq!(ticks_in(&folder), "[1, 2, 3, 4]");
}

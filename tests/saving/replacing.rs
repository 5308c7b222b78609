//! What stays when a file is replaced by `save_file`.
#![cfg(unix)]

use std::os::unix::fs::{MetadataExt, chown, symlink};
use std::process::Command;
use std::{env, fs};

use ecs::persist::ErrorKind;
use ecs::prelude::*;

use crate::farm::Farm;
use crate::{folder, refused, saved};

#[test]
fn links_to_a_file_that_is_not_there_yet_stay_links() {
    let (folder, farm) = (folder("dangling"), Farm::with_cows(2));
    fs::create_dir(folder.join("slots")).unwrap();
    symlink("slots/latest", folder.join("quick")).unwrap();
    symlink("first", folder.join("slots/latest")).unwrap();
    farm.save_file(folder.join("quick")).unwrap();
    assert!(folder.join("quick").is_symlink() && folder.join("slots/latest").is_symlink());
    assert!(fs::read(folder.join("slots/first")).unwrap() == saved(&farm));

    symlink("circle", folder.join("circle")).unwrap();
    refused(farm.save_file(folder.join("circle")), ErrorKind::Io, "too many symbolic links");
    assert!(folder.join("circle").is_symlink());
}

#[test]
fn a_file_keeps_its_owner() {
    let path = folder("owner").join("farm");
    let owner = || fs::metadata(&path).map(|file| (file.uid(), file.gid())).unwrap();
    Farm::empty().save_file(&path).unwrap();
    // Without the privilege for this, the file stays the tester's own.
    let _ = chown(&path, Some(4321), Some(8765));
    let before = owner();
    Farm::with_cows(2).save_file(&path).unwrap();
    assert_eq!(owner(), before);
}

#[test]
#[cfg(target_os = "linux")]
fn a_folder_that_fails_to_sync_is_an_error_unless_its_file_system_has_no_such_call() {
    use crate::folder_sync::{EIO, failing_with};
    const EINVAL: i32 = 22;

    if let Some(path) = env::var_os("SAVE_AND_TELL") {
        return println!("{:?}", Farm::empty().save_file(path).map_err(|error| error.to_string()));
    }
    let folder = folder("unsynced");
    for (errno, outcome) in [(EIO, "its folder cannot be synced"), (EINVAL, "Ok(())")] {
        let child = Command::new(env::current_exe().unwrap())
            .args(["--nocapture", "replacing::a_folder_that_fails_to_sync"])
            .env("LD_PRELOAD", failing_with(errno, &folder))
            .env("SAVE_AND_TELL", folder.join("farm"))
            .output()
            .unwrap();
        assert!(String::from_utf8_lossy(&child.stdout).contains(outcome), "{child:?}");
    }
}

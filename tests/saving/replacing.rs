//! What stays when a file is replaced, by `save_file` or by an example.
#![cfg(unix)]

use std::os::unix::fs::{MetadataExt, chown, symlink};
use std::process::Command;
use std::{env, fs};

use ecs::persist::ErrorKind;
use ecs::prelude::*;

use crate::farm::Farm;
use crate::{folder, output, refused, saved};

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
fn an_examples_export_that_fails_halfway_leaves_the_old_file() {
    if let Some(path) = env::var_os("EXPORT_TOO_MUCH") {
        let error = output::replace(path.as_ref(), &[7; 100_000]).unwrap_err();
        return assert_eq!(error.kind(), std::io::ErrorKind::FileTooLarge);
    }
    let folder = folder("export");
    let (link, file) = (folder.join("latest.npz"), folder.join("land.npz"));
    symlink(&file, &link).unwrap();
    assert!(output::probe(&link).unwrap().is_some() && !file.exists());
    output::replace(&link, b"old").unwrap();

    let child = Command::new("sh")
        .args(["-c", r#"trap "" XFSZ; ulimit -f 8; exec "$@""#, "sh"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", "replacing::an_examples_export_that_fails_halfway_leaves_the_old_file"])
        .env("EXPORT_TOO_MUCH", &link)
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&child.stdout).contains("1 passed"), "{child:?}");
    assert!(link.is_symlink() && fs::read(&file).unwrap() == b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

//! What stays when an example replaces a file.
#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use examples::support::output;

#[test]
fn an_export_that_fails_halfway_leaves_the_old_file() {
    if let Some(path) = env::var_os("EXPORT_TOO_MUCH") {
        let error = output::replace(path.as_ref(), &[7; 100_000]).unwrap_err();
        return assert_eq!(error.kind(), std::io::ErrorKind::FileTooLarge);
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("export");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir(&folder).unwrap();
    let (link, file) = (folder.join("latest.npz"), folder.join("land.npz"));
    symlink(&file, &link).unwrap();
    assert!(output::probe(&link).unwrap().is_some() && !file.exists());
    output::replace(&link, b"old").unwrap();

    let child = Command::new("sh")
        .args(["-c", r#"trap "" XFSZ; ulimit -f 8; exec "$@""#, "sh"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", "an_export_that_fails_halfway_leaves_the_old_file"])
        .env("EXPORT_TOO_MUCH", &link)
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&child.stdout).contains("1 passed"), "{child:?}");
    assert!(link.is_symlink() && fs::read(&file).unwrap() == b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

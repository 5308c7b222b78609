//! What stays when a study replaces a file.
#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use ecs::study::files;

#[test]
fn an_export_that_fails_halfway_leaves_the_old_file() {
    if let Some(path) = env::var_os("EXPORT_TOO_MUCH") {
        let written = files::write(&Some(path.into()), |to| Ok(to.write_all(&[7; 100_000])?));
        return assert!(written.unwrap_err().to_string().contains("too large"));
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("export");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir(&folder).unwrap();
    let (link, file) = (folder.join("latest.npz"), folder.join("land.npz"));
    symlink(&file, &link).unwrap();
    let flag = Some(link.clone());
    assert!(files::check([&None; 2], &[], &[&flag]).is_ok() && !file.exists());
    files::write(&flag, |to| Ok(to.write_all(b"old")?)).unwrap();

    let child = Command::new("sh")
        .args(["-c", r#"trap "" XFSZ; ulimit -f 8; exec "$@""#, "sh"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", "files::an_export_that_fails_halfway_leaves_the_old_file"])
        .env("EXPORT_TOO_MUCH", &link)
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&child.stdout).contains("1 passed"), "{child:?}");
    assert!(link.is_symlink() && fs::read(&file).unwrap() == b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

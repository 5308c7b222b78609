//! A disk on which syncing a folder fails.

use std::path::{Path, PathBuf};
use std::process::Command;

pub const EIO: i32 = 5;

/// Builds a library for `LD_PRELOAD`, with which the sync of any folder fails with this `errno`.
pub fn failing_with(errno: i32, folder: &Path) -> PathBuf {
    let (source, library) = (folder.join("fsync.c"), folder.join(format!("fsync-{errno}.so")));
    let code = format!(
        "#include <errno.h>
        #include <sys/stat.h>
        int fsync(int file) {{
            struct stat about;
            if (fstat(file, &about) == 0 && !S_ISDIR(about.st_mode)) return 0;
            errno = {errno};
            return -1;
        }}"
    );
    std::fs::write(&source, code).unwrap();
    let mut cc = Command::new("cc");
    assert!(
        cc.args(["-shared", "-fPIC", "-o"]).args([&library, &source]).status().unwrap().success()
    );
    library
}

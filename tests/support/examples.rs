//! Running an example through cargo, as a user does.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub fn command(example: &str, flags: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--example", example, "--"]).args(flags.split_whitespace());
    cargo.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    cargo
}

pub fn run(example: &str, flags: &str, files: &[(&str, &Path)]) -> Output {
    let mut cargo = command(example, flags);
    for (flag, path) in files {
        cargo.arg(flag).arg(path);
    }
    cargo.output().unwrap()
}

#[track_caller]
pub fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn checksum(example: &str, flags: &str) -> String {
    let report = stdout(run(example, flags, &[]));
    report.lines().find_map(|line| line.strip_prefix("checksum ")).unwrap().to_owned()
}

pub fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

//! `ecs::study`, through the program `specimen.rs`.

mod files;
mod folders;
mod settings;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--workspace", "--example", "specimen", "--message-format", "json"]);
    let built = cargo.args(cfg!(feature = "record").then_some("--all-features")).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let mut messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter();
    let path = |it: serde_json::Value| it["executable"].as_str().map(PathBuf::from);
    messages.find_map(|message| path(message.unwrap())).unwrap()
});

/// An empty folder, in which the program runs.
struct Desk(PathBuf);

impl Desk {
    fn new(name: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("study").join(name);
        _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        Self(folder)
    }

    fn command(&self, flags: &str) -> Command {
        let mut command = Command::new(&*PROGRAM);
        command.current_dir(&self.0).args(flags.split_whitespace());
        command
    }

    /// Standard output, and then standard error.
    #[track_caller]
    fn expect(&self, code: i32, flags: &str) -> String {
        let output = self.command(flags).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{flags}: {text}");
        text
    }

    #[track_caller]
    fn run(&self, flags: &str) -> String {
        self.expect(0, flags)
    }

    #[track_caller]
    fn assert_fails(&self, flags: &str, cause: &str) {
        let text = self.expect(1, flags);
        assert!(text.contains(cause), "{flags}: {text}");
    }

    fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.join(file), contents).unwrap();
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.join(file)).unwrap()
    }

    /// Some columns of a table, with a space between the cells of a row.
    fn columns(&self, file: &str, names: &str) -> Vec<String> {
        let mut table = csv::Reader::from_path(self.0.join(file)).unwrap();
        let header = table.headers().unwrap().clone();
        let at = |name| header.iter().position(|it| it == name).unwrap();
        let row = |row: csv::StringRecord| {
            Vec::from_iter(names.split(' ').map(|name| &row[at(name)])).join(" ")
        };
        table.records().map(|it| row(it.unwrap())).collect()
    }
}

//! The valid inputs that a fuzzer starts from.

use std::fs;

pub fn write(name: &str, bytes: &[u8]) {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/", env!("CARGO_BIN_NAME"));
    fs::create_dir_all(folder).unwrap();
    fs::write(format!("{folder}/{name}"), bytes).unwrap();
}

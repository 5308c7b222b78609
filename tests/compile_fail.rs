//! Mistakes that must not get past `cargo check`, each with the message that it gets.
//!
//! After a deliberate change, `TRYBUILD=overwrite cargo test --test compile_fail` rewrites the
//! messages. Read the diff.

#[test]
fn mistakes_are_compile_errors() {
    // With no passing case, trybuild runs `cargo check` rather than `cargo build`.
    trybuild::TestCases::new().compile_fail("ui/**/*.rs");
}

#[test]
fn a_newcomers_mistake_fits_a_screen() {
    let mut too_long = Vec::new();
    for entry in std::fs::read_dir("ui/newcomer").unwrap() {
        let path = entry.unwrap().path();
        let is_output = path.extension().is_some_and(|it| it == "stderr");
        if is_output && std::fs::read_to_string(&path).unwrap().lines().count() > 40 {
            too_long.push(path.file_stem().unwrap().to_str().unwrap().to_owned());
        }
    }
    assert!(too_long.is_empty(), "{too_long:?}");
}

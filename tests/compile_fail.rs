//! Mistakes that must not get past `cargo check`, each with the message that it gets.
//!
//! After a deliberate change, `TRYBUILD=overwrite cargo test --test compile_fail` rewrites the
//! messages. Read the diff.

#[test]
fn mistakes_are_compile_errors() {
    // With no passing case, trybuild runs `cargo check` rather than `cargo build`.
    trybuild::TestCases::new().compile_fail("ui/*.rs");
}

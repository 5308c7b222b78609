//! Races Slotwise against other implementations of the same workloads.
//!
//! `cargo run --release --manifest-path benches/peers/Cargo.toml -- [WORKLOAD...]` prints
//! tab-separated `workload, contender, median_ns, checksum`, and fails if checksums differ.

mod creature;
mod race;
mod rng;
mod workloads;

use std::process::ExitCode;

use crate::workloads::ALL;

fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    if let Some(unknown) = wanted.iter().find(|name| ALL.iter().all(|(known, _)| known != name)) {
        let known: Vec<_> = ALL.iter().map(|(name, _)| *name).collect();
        eprintln!("error: no workload is named `{unknown}`; there are {}", known.join(", "));
        return ExitCode::FAILURE;
    }
    let mut code = ExitCode::SUCCESS;
    for (name, race) in
        ALL.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name))
    {
        let results = race().run();
        for result in &results {
            println!(
                "{name}\t{}\t{:.0}\t{:016x}",
                result.contender, result.median_ns, result.checksum
            );
        }
        if results.iter().any(|result| result.checksum != results[0].checksum) {
            eprintln!("error: the contenders in `{name}` did not do the same work");
            code = ExitCode::FAILURE;
        }
    }
    code
}

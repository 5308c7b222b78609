//! The command line of the demo. `run.sh` shows it in use.

mod login;
mod run;
mod verify;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use regions::demo::Settings;
use regions::exchange::Region;

#[derive(Parser)]
#[command(about)]
enum Command {
    /// Runs one region, from its save if it has one
    Run(Box<run::Run>),
    /// Runs the whole map in this process, and compares that with the saves of all regions
    Verify(Job),
}

/// What is simulated, and where it is kept.
#[derive(clap::Args)]
struct Job {
    /// The folder for the regions' saves
    #[arg(long, value_name = "FOLDER")]
    saves: PathBuf,
    /// The tick at which to stop
    #[arg(long, default_value_t = 600)]
    ticks: u64,
    #[command(flatten)]
    settings: Settings,
}

impl Job {
    fn save_path(&self, region: Region) -> PathBuf {
        self.saves.join(format!("{region}.world"))
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(run) => run.run().await,
        Command::Verify(job) => verify::verify(&job),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

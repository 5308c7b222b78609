//! One round, from waiting for the clients to seeing them off.

use std::path::PathBuf;
use std::time::Duration;

use examples::support::{Outcome, median, worst_tick};

use crate::game::schema::{Command, Round};
use crate::game::worlds::{Game, Settings};
use crate::host::Host;
use crate::net::listener::{ListenFlags, Listener};
use crate::net::protocol::{GOODBYE, GREETINGS};
use crate::verify::audit;
use crate::verify::minutes::Minutes;

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    listen: ListenFlags,
    #[command(flatten)]
    settings: Settings,
    /// How many ticks the round lasts
    #[arg(long, default_value_t = 300)]
    ticks: u32,
    /// Decides where everyone starts, and how the monsters wander
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// A new file to record the match in
    #[arg(long)]
    journal: Option<PathBuf>,
    /// At the end, wait until a client has connected for a second time, compare what each client
    /// has and saw with the server, and replay the journal
    #[arg(long, requires = "journal")]
    verify: bool,
    /// Look into the game in a browser, and play until it is stopped. It needs `--features explore`
    #[arg(long, conflicts_with_all = ["ticks", "verify"])]
    explore: bool,
}

pub fn run(flags: &Flags) -> Outcome {
    let (game, workload) = (Game::empty(flags.seed)?, Game::tick(&flags.settings));
    let listener = Listener::open(&flags.listen)?;
    let mut host = Host::new(game, workload, listener, flags.journal.as_deref())?;
    host.minutes = flags.verify.then(Minutes::default);
    println!("listening on {}", host.listener.address);
    if flags.explore {
        return explore(host);
    }
    host.tick_until("the clients to connect", |host| host.listener.has_all_accounts())?;

    println!("the round begins");
    play(&mut host, flags.ticks)?;
    if flags.verify {
        audit::clients(&mut host)?;
    }

    host.listener.renet.broadcast_message(GREETINGS, GOODBYE);
    host.tick_until("the clients to leave", |host| host.listener.is_deserted())?;
    host.flush_journal()?;
    match &flags.journal {
        Some(journal) if flags.verify => audit::replay(journal, &flags.settings, &host.game),
        _ => Ok(()),
    }
}

#[cfg(feature = "explore")]
fn explore(mut host: Host) -> Outcome {
    host.explorer = Some(ecs::explore::Explorer::serve()?.allow_changes());
    host.command(Command::SetRound(Round::On))?;
    loop {
        host.tick()?;
    }
}

#[cfg(not(feature = "explore"))]
fn explore(_: Host) -> Outcome {
    Err("the explorer is not built in: add `--features explore`".into())
}

fn play(host: &mut Host, ticks: u32) -> Outcome {
    host.command(Command::SetRound(Round::On))?;
    host.traffic.clear();
    host.workload.record_timings(true);
    let times = (0..ticks).map(|_| Ok(host.tick()?.as_secs_f64() * 1e3));
    let times = times.collect::<Outcome<Vec<_>>>()?;

    for (account, traffic) in &host.traffic {
        println!("account {account}: {} bytes/tick", traffic.bytes / traffic.packets);
    }
    let steps = host.workload.timings().steps;
    let replicating: Duration =
        steps.iter().filter(|it| it.name == "replicate").map(|it| it.total).sum();
    println!("{}", worst_tick(&times));
    println!(
        "ms/tick {:.3}, and {:.3} of that to replicate",
        median(times),
        replicating.as_secs_f64() * 1e3 / f64::from(ticks.max(1))
    );
    host.command(Command::SetRound(Round::Over))
}

//! The arena as a game server, and bots that play on it. `run.sh` starts them all.

mod bad_link;
mod bot;
mod census;
mod login;
mod messages;
mod players;
mod server;
mod world;

use clap::Parser;
use examples::support;

#[derive(Parser)]
enum Role {
    /// Runs the arena for its clients, and prints the tick's time and each client's bytes
    Server(server::Flags),
    /// Plays one account from what its mirror shows
    Bot(bot::Flags),
    /// Makes a private key for a server
    Key(login::KeyFlags),
    /// Makes a connect token for one account, which is good for five minutes
    Token(login::TokenFlags),
}

fn main() -> std::process::ExitCode {
    support::exit_code(support::flags().and_then(|role| match role {
        Role::Server(flags) => server::run(&flags),
        Role::Bot(flags) => bot::run(&flags),
        Role::Key(flags) => login::make_key(&flags),
        Role::Token(flags) => login::make_token(&flags),
    }))
}

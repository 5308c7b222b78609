//! A small action game, with a server and bots that play on it. `run.sh` starts them all.

mod bot;
mod game;
mod host;
mod net;
mod server;
mod tactics;
mod verify;

use clap::Parser;
use examples::support;

use crate::net::login;

#[derive(Parser)]
enum Role {
    /// Runs one round for its clients, and prints the tick's time and each client's bytes
    Server(server::Flags),
    /// Plays one account from what it would draw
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

//! A turn-based game on standard input: links as inventories, subscriptions as status effects, and
//! a save file.

mod command;
mod game;
mod level;
mod rules;
mod schema;
mod screen;

use std::io::{self, BufRead, Write};
use std::process::ExitCode;

use clap::Parser;
use examples::support::{Outcome, exit_code, flags};

use crate::command::{Command, HELP};
use crate::game::Game;

const WELCOME: &str = "You are the @. Slay every goblin and spider; `help` lists the commands.";

/// Plays a small dungeon, one command to a line.
#[derive(Parser)]
#[command(after_help = HELP)]
struct Flags {}

fn run() -> Outcome {
    let Flags {} = flags()?;
    let mut out = io::stdout().lock();
    let mut game = Game::new();
    writeln!(out, "{WELCOME}\n{game}")?;

    // As bytes, so that a line that is not UTF-8 does not end the game.
    for line in io::stdin().lock().split(b'\n') {
        match Command::parse(&String::from_utf8_lossy(&line?)) {
            Some(Command::Act(action)) => match game.play(action) {
                Ok(news) => writeln!(out, "{news}{game}"),
                Err(refusal) => writeln!(out, "{refusal}"),
            },
            Some(Command::Save(path)) => match game.save(path) {
                Ok(()) => writeln!(out, "Saved."),
                Err(error) => writeln!(out, "Not saved: {error}"),
            },
            Some(Command::Load(path)) => match Game::load(path) {
                Ok(loaded) => {
                    game = loaded;
                    writeln!(out, "Loaded.\n{game}")
                }
                Err(error) => writeln!(out, "Not loaded: {error}"),
            },
            Some(Command::Look) => writeln!(out, "{game}"),
            Some(Command::Help) => writeln!(out, "{HELP}"),
            Some(Command::Quit) => break,
            None => writeln!(out, "That is not a command; `help` lists them."),
        }?;
    }
    Ok(())
}

fn main() -> ExitCode {
    exit_code(run())
}

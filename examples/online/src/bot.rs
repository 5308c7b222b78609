//! A client's frames, with a bot in place of the screen and the keyboard.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use ecs::prelude::*;
use ecs::replicate::{ErrorKind, FromServer, Mirror, ToServer};
use ecs::sim::Dice;
use examples::support::Outcome;

use crate::game::schema::{Said, TICK};
use crate::game::worlds::Screen;
use crate::net::bad_link::Faults;
use crate::net::protocol::GAME;
use crate::net::uplink::Uplink;
use crate::tactics::Tactics;
use crate::verify::diary::Diary;

const FRAME: Duration = Duration::from_micros(16_667);

#[derive(clap::Args)]
pub struct Flags {
    /// The file with its connect token, which says where the server is and which player to be
    #[arg(long)]
    token: PathBuf,
    #[command(flatten)]
    faults: Faults,
    /// Decides how it plays, and which datagrams are lost
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub fn run(flags: &Flags) -> Outcome {
    let dice = Dice::new(flags.seed);
    let mut link = Uplink::open(&flags.token, flags.faults, &dice.of(0))?;
    let mut tactics = Tactics::new(dice.of(1).of(link.account));
    let (mut screen, mut diary) = (Screen::predicting()?, Diary::default());
    let mut last_frame = Instant::now();
    loop {
        thread::sleep(FRAME.saturating_sub(last_frame.elapsed()));
        let elapsed = last_frame.elapsed();
        last_frame += elapsed;
        if !link.receive(elapsed)? {
            return Ok(());
        }

        while let Some(packet) = link.renet.receive_message(GAME) {
            match Mirror::apply(&mut screen, &packet) {
                Ok(true) => diary.note_packet(&screen),
                Ok(false) => {}
                Err(error) if error.kind() == ErrorKind::Damaged => eprintln!("{error}"),
                Err(error) => return Err(error.into()),
            }
        }
        screen.read_events::<FromServer<Said>>().for_each(|said| diary.note_heard(&said.event));

        for _ in 0..Mirror::advance(&mut screen, elapsed, TICK) {
            play(&mut screen, &mut tactics, &mut diary);
            Mirror::give_input(&mut screen)?;
        }
        if let Some(reply) = Mirror::reply(&mut screen)? {
            link.renet.send_message(GAME, reply);
        }
        diary.answer(&screen, &mut link.renet)?;
        link.send()?;
    }
}

/// Sets one tick's controls.
fn play(screen: &mut Screen, tactics: &mut Tactics, diary: &mut Diary) {
    let Some(id) = screen.me().filter(|_| screen.is_playing()) else { return };
    let (Some(me), bodies) = (screen.get(id), screen.drawn_bodies()) else { return };
    let controls = tactics.controls(&me, &bodies);
    diary.note_input(screen.resource(), *me.pos, &controls, &bodies);
    if let Some(me) = screen.get_mut(id) {
        *me.controls = controls;
    }
    if let Some(say) = tactics.remark() {
        diary.note_said();
        screen.send(ToServer::new(say));
    }
}

//! A small town, with markup wherever a world has text. With `--watch` it runs, and else it waits for changes.

#[allow(dead_code)]
#[path = "../explore/town.rs"]
mod town;

use ecs::explore::Explorer;
use ecs::prelude::*;

use self::town::{Person, Rules, town};

const MARKUP: &str = "<img src=x onerror=alert(1)>";

fn main() -> std::io::Result<()> {
    let (mut town, mut tick) = town(120);
    town.spawn(Person {
        pos: [50.0; 2],
        name: MARKUP.to_owned(),
        savings: u64::MAX - 9,
        ..Person::default()
    });
    let explorer = Explorer::serve()?.ticks_per_second(30.0);
    let mut explorer =
        explorer.measure(MARKUP, |it: &town::Town| it.resource::<Rules>().wage as f64);
    if std::env::args().all(|it| it != "--watch") {
        explorer = explorer.allow_changes();
        explorer.pause(MARKUP);
    }
    explorer.run(&mut town, &mut tick)
}

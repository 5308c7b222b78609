//! Runs a small game, and writes out its checksum on one line, then its packets and its save file.
//! Every platform must write the same bytes.

mod game;

use std::error::Error;

use ecs::inspect::Inspect;
use ecs::persist::Persist;
use ecs::prelude::*;
use ecs::replicate::{Mirror, Server};
use game::{Bee, Screen, ScreenResources};

const TICKS: u32 = 40;

fn transcript() -> Result<Vec<u8>, Box<dyn Error>> {
    let (mut hive, mut tick, mut bytes) = (game::new()?, game::tick(), Vec::new());
    let mut screen = Screen::new(ScreenResources { mirror: Mirror::default() });
    for now in 0..TICKS {
        tick.try_run(&mut hive)?;
        for (_, packet) in hive.resource::<Server>().packets() {
            bytes.extend(packet);
            if now % 4 != 2 {
                Mirror::apply(&mut screen, packet)?;
            }
        }
        if let Some(acknowledgement) = screen.resource::<Mirror>().acknowledgement() {
            hive.resource_mut::<Server>().acknowledge(game::CLIENT, &acknowledgement)?;
        }
    }
    assert!(screen.count::<Bee>() > 10, "the client should see a crowd");
    screen.save(&mut bytes)?;
    for bee in hive.query::<query!(Bee { @id })>().iter().take(10) {
        bytes.extend(hive.describe(bee).bytes());
    }

    let (mut file, mut loaded) = (Vec::new(), game::new()?);
    hive.save(&mut file)?;
    loaded.load(&file[..])?;
    tick.try_run(&mut hive)?;
    game::tick().try_run(&mut loaded)?;
    assert_eq!(loaded.checksum()?, hive.checksum()?, "a loaded run should go on alike");
    Ok([format!("checksum {:016x}\n", hive.checksum()?).into_bytes(), bytes, file].concat())
}

#[cfg(not(target_family = "wasm"))]
fn main() -> Result<(), Box<dyn Error>> {
    Ok(std::io::Write::write_all(&mut std::io::stdout(), &transcript()?)?)
}

#[cfg(target_family = "wasm")]
fn main() {
    // Bare WebAssembly has no standard output; `run.mjs` provides this.
    #[link(wasm_import_module = "host")]
    // SAFETY: the host only reads the bytes, and checks the range against the module's memory.
    unsafe extern "C" {
        safe fn write(start: *const u8, len: usize);
    }
    let bytes = transcript().unwrap();
    write(bytes.as_ptr(), bytes.len());
}

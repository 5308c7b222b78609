//! The recorder's files, as pyarrow, pandas, polars and DuckDB read them. `PYTHON` names an interpreter
//! that has those.

mod folders;
#[path = "../support/panic_of.rs"]
mod panic_of;
mod schemas;
mod ticks;
mod values;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ecs::family;
use ecs::prelude::*;
use ecs::record::Recorder;
use ecs::sim::{Clock, next_tick};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
enum Breed {
    #[default]
    #[serde(alias = "Plain")]
    Merino,
    Suffolk,
}

#[derive(Clone, Default, Serialize, Deserialize)]
enum Plan {
    #[default]
    Rest,
    Go([f32; 2]),
    Flee {
        from: Id<Dog>,
        speed: Option<u8>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Loose {
    Number(u8),
    Text(String),
}

#[derive(Archetype, Default)]
struct Sheep {
    #[ecs(tracked)]
    weight: f32,
    pos: glam::Vec2,
    #[ecs(stable)]
    name: String,
    breed: Breed,
    plan: Plan,
    shorn: Option<(u16, bool)>,
    lambs: Vec<Option<i8>>,
    marks: BTreeMap<char, u128>,
    #[ecs(link)]
    mother: Option<Id<Sheep>>,
    #[ecs(link)]
    friend: Option<Animal>,
    loose: Option<Loose>,
}

#[derive(Archetype)]
struct Dog;

family! { enum Animal { Sheep, Dog } }
subscription! { struct Asleep { spot: [u8; 2] } }
world! { struct Farm { archetypes: [Sheep(Asleep), Dog], resources: { clock: Clock } } }

fn farm() -> Farm {
    Farm::new(FarmResources { clock: Clock::new(1) })
}

fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("record").join(name);
    _ = fs::remove_dir_all(&folder);
    folder
}

fn python(script: &str, table: &Path) -> String {
    let python = std::env::var("PYTHON").unwrap_or("python3".to_owned());
    let output = Command::new(python).args(["-c", script]).arg(table).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// What a Python expression of pyarrow's table `t` prints.
fn read(table: &Path, expression: &str) -> String {
    let script = "import sys, pyarrow.parquet as pq\nt = pq.read_table(sys.argv[1])";
    python(&format!("{script}\nprint({expression})"), table)
}

fn ticks_in(folder: &Path) -> String {
    read(&folder.join("totals"), "t['tick'].to_pylist()")
}

/// A table's columns, once it is checked that its files have one schema and that all readers agree.
fn read_with_all(table: &Path) -> serde_json::Value {
    serde_json::from_str(&python(include_str!("readers.py"), table)).unwrap()
}

fn dog_counter(folder: &Path) -> Recorder<Farm> {
    Recorder::create(folder).unwrap().count::<query!(Dog)>("dogs")
}

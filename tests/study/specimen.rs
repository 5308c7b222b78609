//! The study that the tests run. Its walkers drift, and a run can be made to fail or to wait.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ecs::study::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Trouble {
    Spared,
    Refusal,
    Panic,
    /// The run waits for as long as the folder `gate` is there.
    Wait,
    /// The run ends once a walker has been in the corner.
    Cornered,
}

parameters! {
    struct Rules {
        /// How many walk
        walkers: u32 = 3,
        drift: f64 = 0.5,
        label: String = "plain".into(),
        trouble: Trouble = Trouble::Spared,
        /// A file with a number by which the drift is multiplied
        wind: Option<PathBuf> = None,
        /// The run ends once the walkers have gone so far in all
        goal: f64 = f64::INFINITY,
    }
}

#[derive(Archetype)]
struct Walker {
    gone: f64,
}

type Yard = Lattice<Walker>;

model! {
    struct Park {
        archetypes: [Walker],
        resources: { rules: Rules, yard: Yard, wear: Field<u32>, #[ecs(transient)] stride: f64 },
    }
}

#[system(turns)]
fn stroll(
    me: each!(Walker { mut gone }),
    (mut yard, mut wear, rules): (Here<Yard>, ResMut<Field<u32>>, Res<Rules>),
    stride: Res<f64>,
) {
    assert!(!matches!(rules.trouble, Trouble::Panic), "a walker fell");
    while matches!(rules.trouble, Trouble::Wait) && Path::new("gate").exists() {
        std::thread::sleep(Duration::from_millis(5));
    }
    *me.gone += *stride;
    wear[yard.walk(Moore(1))] += 1;
}

fn start(rules: Rules, seed: u64) -> Outcome<Park> {
    if matches!(rules.trouble, Trouble::Refusal) {
        return Err("=the park is shut".into());
    }
    let (area, walkers) = (Area::wrapping(3, 2)?, rules.walkers);
    let (yard, wear) = (Yard::shared(area), Field::new(area, 0));
    let wind = rules.wind.as_ref().map_or(Ok("1".to_owned()), std::fs::read_to_string)?;
    let stride = rules.drift * wind.parse::<f64>()?;
    let mut park = Park::new(seed, ParkResources { rules, yard, wear, stride });
    Yard::scatter(&mut park, (0..walkers).map(|_| Walker { gone: 0.0 }))?;
    Ok(park)
}

fn gone(park: &Park) -> f64 {
    park.query::<query!(Walker { gone })>().iter().sum()
}

fn is_over(park: &Park) -> bool {
    let (rules, wear) = (park.resource::<Rules>(), park.resource::<Field<u32>>());
    gone(park) >= rules.goal || matches!(rules.trouble, Trouble::Cornered) && wear[[0, 0]] > 0
}

fn main() -> ExitCode {
    Study::new(start, || workload![stroll])
        .ticks(4)
        .measure("gone", gone)
        .until(is_over)
        .measure("corner", |park| park.resource::<Field<u32>>()[[0, 0]])
        .run()
}

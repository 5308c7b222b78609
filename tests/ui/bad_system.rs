#[path = "support/sim.rs"]
mod sim;

use sim::*;

#[system]
struct NotAFunction;

#[system]
async fn later() {}

#[system]
fn plain_parameter(_dt: f32) {}

#[system]
fn configured(_rate: Config<f32>) {}

#[system]
fn condition() -> bool {
    true
}

#[system(name = "")]
fn nameless() {}

fn main() {
    let _: Workload<Sim> = workload![configured];
    let _: Workload<Sim> = workload![condition];
}

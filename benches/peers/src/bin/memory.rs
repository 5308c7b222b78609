//! Prints tab-separated `memory_1m, contender, bytes_per_creature, checksum`: the heap that a world
//! holds after one batch of a million, spare capacity included and the caller's ids not.
//! flecs is absent, because it allocates in C, where the counter cannot see.

use rivals::contenders::{Population, bevy, gecs, hand, hecs, shipyard, sparsey, specs};
use rivals::creature::{Creature, MILLION, creatures};
use slotwise_peers::target::verdict;
use slotwise_peers::worlds::Tuned;

const TARGET_BYTES: f64 = 40.0;

struct Weight {
    /// To two decimals, below which lies only what an empty world takes.
    bytes_per_creature: f64,
    checksum: u64,
}

fn weigh<W: Population>(name: &str, creatures: &[Creature], empty: fn() -> W) -> Weight {
    let mut kept = None;
    let heap = allocation_counter::measure(|| drop(kept.insert(empty()).populate(creatures)));
    let bytes = (100.0 * heap.bytes_current as f64 / creatures.len() as f64).round() / 100.0;
    let checksum = kept.expect("the closure has run").checksum();
    println!("memory_1m\t{name}\t{bytes:.2}\t{checksum:016x}");
    Weight { bytes_per_creature: bytes, checksum }
}

fn main() {
    let all = Vec::from_iter(creatures(MILLION));
    let ours = weigh("slotwise", &all, <Tuned>::default);
    let others = [
        weigh("hand", &all, <hand::Hand>::default),
        weigh("bevy", &all, bevy::Tables::default),
        weigh("hecs", &all, hecs::World::new),
        weigh("shipyard", &all, shipyard::World::new),
        weigh("sparsey", &all, sparsey::ungrouped),
        weigh("sparsey_grouped", &all, sparsey::grouped),
        weigh("specs", &all, <specs::Specs>::default),
        weigh("gecs", &all, gecs::Gecs::new),
    ];
    assert!(others.iter().all(|it| it.checksum == ours.checksum), "the worlds' creatures differ");
    if cfg!(debug_assertions) {
        return eprintln!("note: this size is tiny; measure with --release");
    }
    let bytes = ours.bytes_per_creature;
    let verdict = verdict(bytes <= TARGET_BYTES);
    eprintln!("{verdict}  memory_1m  {bytes:.2} bytes a creature  target: at most {TARGET_BYTES}");
}

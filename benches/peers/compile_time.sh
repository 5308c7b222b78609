#!/usr/bin/env bash
# Times the compiler, and prints tab-separated `measure, subject, elapsed seconds, processor seconds`.
#
#   compile_time.sh [SUBJECT...]
#
# The subjects are slotwise-ecs, bevy_ecs, hecs and shipyard (a cold debug build of a hello-world
# with default features) and large (a big Slotwise program, in each profile). The default is all.
set -euo pipefail

readonly ARCHETYPES=20 SUBSCRIPTIONS=40 SYSTEMS=100
readonly ALL=(slotwise-ecs bevy_ecs hecs shipyard large)

root=$(cd "$(dirname "$0")/../.." && pwd)
slotwise="slotwise-ecs = { path = \"$root/ecs\" }"

# Makes the crate $1 with the dependency $2 and the main.rs on stdin, enters it, and downloads.
new_crate() {
    mkdir -p "$scratch/$1/src"
    cd "$scratch/$1"
    cp "$root/rust-toolchain.toml" .
    printf '[package]\nname = "subject"\nedition = "2024"\n\n[workspace]\n\n[dependencies]\n%s\n' \
        "$2" >Cargo.toml
    cat >src/main.rs
    cargo fetch --quiet
}

# Times cargo with the arguments from $3 on, as the measure $1 of the subject $2.
measure() {
    local TIMEFORMAT='%R %U %S' times
    times=$({ time cargo "${@:3}" --quiet --offline 2>&3; } 2>&1)
    awk -v name="$1\t$2" '{ printf "%s\t%.1f\t%.1f\n", name, $1, $2 + $3 }' <<<"$times"
} 3>&2

hello() {
    new_crate "$1" "$2"
    measure cold_build "$1" build
    cargo run --quiet --offline >/dev/null
}

hello_slotwise-ecs() {
    hello slotwise-ecs "$slotwise" <<'RUST'
use ecs::prelude::*;

#[derive(Archetype)]
struct Greeter { name: &'static str }

world! { struct Sim { archetypes: [Greeter] } }

#[system]
fn greet(all: query!(Greeter { name })) {
    all.for_each(|name| println!("Hello from {name}"));
}

fn main() {
    let mut sim = Sim::new();
    sim.spawn(Greeter { name: "Slotwise" });
    workload![greet].run(&mut sim);
}
RUST
}

hello_bevy_ecs() {
    hello bevy_ecs 'bevy_ecs = "0.20"' <<'RUST'
use bevy_ecs::prelude::*;

#[derive(Component)]
struct Greeter(&'static str);

fn greet(all: Query<&Greeter>) {
    all.iter().for_each(|it| println!("Hello from {}", it.0));
}

fn main() {
    let mut world = World::new();
    world.spawn(Greeter("bevy_ecs"));
    Schedule::default().add_systems(greet).run(&mut world);
}
RUST
}

hello_hecs() {
    hello hecs 'hecs = "0.11"' <<'RUST'
struct Greeter(&'static str);

fn main() {
    let mut world = hecs::World::new();
    world.spawn((Greeter("hecs"),));
    world.query_mut::<&Greeter>().into_iter().for_each(|it| println!("Hello from {}", it.0));
}
RUST
}

hello_shipyard() {
    hello shipyard 'shipyard = "0.11"' <<'RUST'
use shipyard::{Component, IntoIter, View, World};

#[derive(Component)]
struct Greeter(&'static str);

fn greet(all: View<Greeter>) {
    all.iter().for_each(|it| println!("Hello from {}", it.0));
}

fn main() {
    let mut world = World::new();
    world.add_entity(Greeter("shipyard"));
    world.run(greet);
}
RUST
}

# Each archetype has a marker and a payload of its own, and one system of each of five shapes.
# With an argument, there is one system more.
large_program() {
    local i kind marker payload
    echo 'use ecs::prelude::*;'
    for ((i = 0; i < ARCHETYPES; i++)); do
        echo "#[derive(Archetype)] struct Kind$i { pos: [f32; 2], vel: [f32; 2], energy: f32, age: u32 }"
    done
    for ((i = 0; i < SUBSCRIPTIONS / 2; i++)); do
        echo "subscription! { struct Marker$i; struct Payload$i { amount: f32 } }"
    done

    echo 'world! { struct Sim { resources: { dt: f32 }, archetypes: ['
    for ((i = 0; i < ARCHETYPES; i++)); do echo "Kind$i(Marker$i, Payload$i),"; done
    echo '] } }'

    for ((i = 0; i < SYSTEMS; i++)); do
        kind=Kind$((i % ARCHETYPES)) marker=Marker$((i % ARCHETYPES)) payload=Payload$((i % ARCHETYPES))
        printf '#[system] fn system%s' "$i"
        case $((i / ARCHETYPES)) in
        0) echo "(mut all: query!($kind { mut pos, vel }), dt: Res<f32>) {
            all.for_each(|(pos, vel)| *pos = [pos[0] + vel[0] * *dt, pos[1] + vel[1] * *dt]); }" ;;
        1) echo "(mut all: query!($kind { energy }, entry $marker)) {
            all.for_each(|(energy, mut marked)| marked.set(*energy < 1.0)); }" ;;
        2) echo "(mut all: query!($kind { mut energy }, $payload { amount }, with $marker)) {
            all.for_each(|(energy, amount)| *energy += amount); }" ;;
        3) echo "(mut all: query!($kind { mut age }, without $marker)) {
            all.for_each(|age| *age += 1); }" ;;
        *) echo "(all: query!($kind { @slot, age }), mut dead: Despawner<$kind>) {
            all.for_each(|(slot, age)| if *age > 100 { dead.despawn(slot); }); }" ;;
        esac
    done

    (($# == 0)) || echo "#[system] fn system$SYSTEMS(mut all: query!(Kind0 { mut energy, age }, without Marker0)) {
        all.for_each(|(energy, age)| *energy -= *age as f32); }"

    echo 'fn main() { let mut sim = Sim::new(SimResources { dt: 0.5 });'
    for ((i = 0; i < ARCHETYPES; i++)); do
        echo "sim.spawn_with(Kind$i { pos: [0.0; 2], vel: [1.0; 2], energy: 0.0, age: 0 }, Payload$i { amount: 1.0 });"
    done
    echo 'workload!['
    for ((i = 0; i < SYSTEMS + $#; i++)); do echo "system$i,"; done
    echo '].run(&mut sim); }'
}

# Times `cargo $2..` under the name $1: the dependencies and the program from nothing, and then
# the program with one more system.
large_in() {
    rm -rf target
    large_program >src/main.rs
    measure "$1_dependencies" large "${@:2}" --package slotwise-ecs
    measure "$1_cold" large "${@:2}"
    # A release build has no incremental cache, so an edit costs the same again.
    [[ $1 != release ]] || return 0
    large_program added >src/main.rs
    measure "$1_added" large "${@:2}"
}

large() {
    new_crate large "$slotwise" < <(large_program)
    large_in check check
    large_in unoptimised build
    large_in opt_level_1 build --config profile.dev.opt-level=1
    large_in release build --release
    target/release/subject
}

(($#)) || set -- "${ALL[@]}"
for subject; do
    if [[ " ${ALL[*]} " != *" $subject "* || $subject == *" "* ]]; then
        echo "error: no subject is named \`$subject\`; there are ${ALL[*]}" >&2
        exit 2
    fi
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# A shared target directory or a caching wrapper would make a cold build warm.
export CARGO_TARGET_DIR=target RUSTC_WRAPPER=
unset CARGO_INCREMENTAL

for subject; do
    if [[ $subject == large ]]; then large; else "hello_$subject"; fi
done

//! What the explorer costs a run, with nobody watching and with each view open.
//!
//! `cargo bench --bench explorer --features explore`. The ticks run on one thread at full speed, in short turns with
//! and without the explorer. Other threads ask for what the page would, as often as it would.

mod size;

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::thread;
use std::time::{Duration, Instant};

use ecs::explore::Explorer;
use ecs::prelude::*;
use ecs::sim::Dice;
use rayon::ThreadPoolBuilder;

use self::size::sized;

const SIDE: f32 = 1000.0;

/// Each view's requests, with the milliseconds between two. The page always asks for `BESIDE` too.
const VIEWS: [(&str, &[(&str, u64)]); 6] = [
    ("nobody", &[]),
    ("map", &[("map?width=1500&height=900", 40)]),
    ("map by a field", &[("map?width=1500&height=900&colour=field:energy", 40)]),
    ("map, zoomed in", &[("map?width=1500&height=900&scale=20&x=500&y=500", 40)]),
    ("sorted table", &[("entities?archetype=Moth&sort=energy&where=energy>1", 500)]),
    ("systems", &[("systems", 700)]),
];
const BESIDE: [(&str, u64); 2] = [("status", 200), ("series", 400)];

#[derive(Archetype)]
struct Moth {
    pos: [f32; 2],
    vel: [f32; 2],
    energy: f32,
}

subscription! { struct Tired; }

world! { struct Night { archetypes: [Moth(Tired)] } }

#[system]
fn fly(moth: each!(Moth { mut pos, vel })) {
    let next = [0, 1].map(|axis| moth.pos[axis] + moth.vel[axis]);
    *moth.pos = next.map(|it| if it < SIDE { it } else { it - SIDE });
}

#[system]
fn tire(moth: each!(Moth { mut energy }, entry Tired)) {
    *moth.energy = if *moth.energy > 0.0 { *moth.energy - 0.01 } else { 10.0 };
    moth.tired.set(*moth.energy < 2.0);
}

fn ask(url: &str, request: &str) {
    let (host, token) = url.trim_start_matches("http://").split_once('/').unwrap();
    let (mut stream, mut answer) = (TcpStream::connect(host).unwrap(), Vec::new());
    let request = request.replace('>', "%3E");
    stream
        .write_all(format!("GET /{token}api/{request} HTTP/1.1\r\nHost: {host}\r\n\r\n").as_bytes())
        .unwrap();
    stream.read_to_end(&mut answer).unwrap();
    assert!(answer.starts_with(b"HTTP/1.1 200"), "{}", String::from_utf8_lossy(&answer));
}

/// The mean time of a tick, in one turn.
fn turn(length: Duration, mut tick: impl FnMut()) -> f64 {
    let (start, mut ticks) = (Instant::now(), 0);
    while start.elapsed() < length {
        let batch = ticks / 32 + 1;
        (0..batch).for_each(|_| tick());
        ticks += batch;
    }
    start.elapsed().as_secs_f64() / f64::from(ticks)
}

/// The time of a tick, and the answers to the first request in a second. Without a view the explorer is left out,
/// in the same code, since where that lies in memory can matter by a hundredth.
fn watched(
    explorer: &mut Explorer<Night>,
    night: &mut Night,
    tick: &mut Workload<Night>,
    view: Option<&[(&str, u64)]>,
    length: Duration,
) -> [f64; 2] {
    let (url, is_over, answers) =
        (explorer.url().to_owned(), AtomicBool::new(false), AtomicU32::new(0));
    let (is_explored, view) = (view.is_some(), view.unwrap_or_default());
    let mut tick = || {
        if is_explored {
            explorer.between_ticks(night, tick);
        }
        tick.run(night);
    };
    let poll = |nth, &(request, pause): &(&str, u64)| {
        while !is_over.load(Relaxed) {
            let start = Instant::now();
            ask(&url, request);
            answers.fetch_add(u32::from(nth == 0), Relaxed);
            thread::park_timeout(Duration::from_millis(pause).saturating_sub(start.elapsed()));
        }
    };
    thread::scope(|scope| {
        let requests = view.iter().chain(BESIDE.iter().filter(|_| !view.is_empty())).enumerate();
        let pages = Vec::from_iter(requests.map(|(nth, it)| scope.spawn(move || poll(nth, it))));
        // The first half uses up the time that the explorer has saved.
        turn(length, &mut tick);
        let (before, start) = (answers.load(Relaxed), Instant::now());
        let time = turn(length, &mut tick);
        let rate = f64::from(answers.load(Relaxed) - before) / start.elapsed().as_secs_f64();
        is_over.store(true, Relaxed);
        pages.iter().for_each(|it| it.thread().unpark());
        while !pages.iter().all(|it| it.is_finished()) {
            tick();
        }
        [time, rate]
    })
}

fn race(len: usize, view: &[(&str, u64)]) -> [f64; 3] {
    let (mut night, mut dice, mut tick) = (Night::new(), Dice::new(1), workload![fly, tire]);
    let mut number = |most: f32| dice.range(0.0..most);
    night.spawn_batch((0..len).map(|_| Moth {
        pos: [SIDE; 2].map(&mut number),
        vel: [0.1; 2].map(&mut number),
        energy: number(10.0),
    }));
    let mut explorer = Explorer::serve().unwrap();
    // Many short turns cancel the most noise, but a turn must hold several answers.
    let millis = view.first().map_or(25, |it| (10 * it.1).min(3000));
    let length = Duration::from_millis(sized(millis, 20));
    let rounds = Vec::from_iter((0..sized((3000 / millis).max(3), 1)).map(|_| {
        // The explorer turns the timings on again if it wants them.
        tick.record_timings(false);
        let [alone, _] = watched(
            &mut explorer,
            &mut night,
            &mut tick,
            None,
            length.min(Duration::from_millis(400)),
        );
        let [time, rate] = watched(&mut explorer, &mut night, &mut tick, Some(view), length);
        [alone * 1e6, (time / alone - 1.0) * 100.0, rate]
    }));
    [0, 1, 2].map(|nth| {
        let mut figures = Vec::from_iter(rounds.iter().map(|it| it[nth]));
        figures.sort_by(f64::total_cmp);
        figures[figures.len() / 2]
    })
}

fn main() {
    ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let cases =
        [1000, sized(1_000_000, 30_000)].into_iter().flat_map(|len| VIEWS.map(|view| (len, view)));
    let results = Vec::from_iter(cases.map(|(len, (name, view))| (len, name, race(len, view))));
    println!(
        "{:>10}  {:16}{:>12}{:>10}{:>12}",
        "entities", "view", "tick, µs", "cost, %", "answers/s"
    );
    for (len, name, [time, cost, rate]) in results {
        println!("{len:10}  {name:16}{time:12.1}{cost:10.1}{rate:12.0}");
    }
}

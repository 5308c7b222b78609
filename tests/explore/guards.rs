use std::io::Read;
use std::net::TcpStream;

use ecs::explore::Explorer;
use ecs::prelude::*;
use serde_json::json;

use crate::program::{Program, Script, assert_refused};
use crate::town::{Town, id, town};

const READS: [&str; 9] = [
    "status",
    "world",
    "map?colour=field:age",
    "pick?x=1&y=1&radius=9",
    "entities?archetype=Person&sort=age&with=Ill",
    "entity?id=Person#0v1",
    "resource?name=rules",
    "series",
    "systems",
];

#[test]
fn watching_changes_no_checksum() {
    let program = Program::start(Explorer::serve().unwrap(), town(300));
    while program.get("status")["tick"].as_u64() < Some(50) {}
    READS.iter().cycle().take(3 * READS.len()).for_each(|it| _ = program.get(it));
    let ((watched, ticks), (mut alone, mut tick)) = (program.end(), town(300));
    (0..ticks).for_each(|_| tick.run(&mut alone));
    assert_eq!(watched.checksum().unwrap(), alone.checksum().unwrap());
}

#[test]
fn everything_wants_the_token() {
    let (program, other) = (Program::paused(town(3)), Explorer::<Town>::serve().unwrap());
    assert!(program.host.starts_with("127.0.0.1:"));
    for root in ["/", "//", &program.root[..20], &Script::of(other.url()).root] {
        let stranger = Script { host: program.host.clone(), root: root.to_owned() };
        READS.iter().for_each(|it| assert_refused(stranger.try_get(it), 403, "token"));
        assert_refused(stranger.try_post("step", json!({})), 403, "token");
        assert_refused(
            stranger.raw(&format!("GET {root} HTTP/1.1\r\nHost: localhost\r\n\r\n")),
            403,
            "token",
        );
    }
    assert_eq!(program.end().1, 0);
}

#[test]
fn a_foreign_host_or_origin_is_refused() {
    let program = Program::paused(town(3));
    let step = |headers: &str| {
        program.raw(&format!("POST {}api/step HTTP/1.1\r\n{headers}\r\n\r\n", program.root))
    };
    for host in ["Host: example.invalid", "Host: localhost.example.invalid:80", "Accept: */*"] {
        assert_refused(step(host), 403, "`Host`");
    }
    for origin in ["http://example.invalid", "null", "http://localhost:2"] {
        assert_refused(step(&format!("Host: localhost:1\r\nOrigin: {origin}")), 403, "`Origin`");
    }
    assert_eq!(step("Host: localhost:1\r\nOrigin: http://localhost:1").1["tick"], 1);
}

#[test]
fn changes_are_off_unless_allowed() {
    let program = Program::start(Explorer::serve().unwrap().ticks_per_second(100.0), town(3));
    for name in ["pause", "resume", "step", "speed", "restart", "keep"] {
        assert_refused(program.try_post(name, json!({})), 403, "`allow_changes`");
    }
    let edit = json!({ "entity": id(1), "name": "age", "value": 1 });
    assert_refused(program.try_post("edit", edit), 403, "`allow_changes`");
    assert_eq!(program.field(&id(1), "age")["value"], 7);
    program.end();
}

#[test]
fn mistakes_and_excess_are_named() {
    let program = Program::paused(town(3));
    assert_refused(program.try_get("step"), 404, "a change is a POST");
    assert_refused(program.try_get("map?wdith=3"), 400, "`wdith`");
    assert_refused(program.try_get("map?width=5000"), 400, "4096");
    assert_refused(program.try_get("map?scale=NaN"), 400, "`scale`");
    assert_refused(program.try_get("entities?archetype=Person&limit=1001"), 400, "1000");
    assert_refused(program.try_post("step", json!({ "ticks": "many" })), 400, "ticks");
    assert_refused(program.try_post("speed", json!({ "ticks_per_second": 0 })), 400, "0.01");
    assert_refused(program.try_post("edit", json!("x".repeat(66_000))), 413, "65536");
    assert_eq!(program.try_get(&"x".repeat(17_000)).0, 431);
}

#[test]
fn stalled_browsers_hold_up_no_tick_and_are_sent_away() {
    let mut explorer = Explorer::serve().unwrap();
    let (script, (mut town, mut tick)) = (Script::of(explorer.url()), town(3000));
    let never_read =
        Vec::from_iter((0..30).map(|_| {
            script.begin(&script.text("GET", "entities?archetype=Person&limit=1000", ""))
        }));
    let mut never_finished = Vec::from_iter((0..60).map(|_| script.begin("GET /")));
    for _ in 0..200 {
        explorer.between_ticks(&mut town, &mut tick);
        tick.run(&mut town);
    }
    assert_eq!(never_finished[0].read(&mut [0; 16]).unwrap(), 0);
    drop((never_read, never_finished, explorer));
    assert!(TcpStream::connect(&script.host).is_err());
}

#[test]
fn a_port_that_is_taken_is_named() {
    let first = Explorer::<Town>::serve().unwrap();
    let port = Script::of(first.url()).host.rsplit(':').next().unwrap().parse().unwrap();
    let error = Explorer::<Town>::serve_on(port).unwrap_err().to_string();
    assert!(error.contains(&format!("port {port}")), "{error}");
    assert!(!format!("{first:?}").contains(Script::of(first.url()).root.trim_matches('/')));
}

#[test]
fn a_panic_in_a_value_or_a_measure_ends_nothing() {
    struct Touchy;

    impl std::fmt::Debug for Touchy {
        fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            panic!("do not look");
        }
    }

    world! { struct Den { archetypes: [], resources: { touchy: Touchy } } }

    let explorer = Explorer::serve().unwrap().measure("broken", |_| panic!("do not measure"));
    let program =
        Program::paused_with(explorer, (Den::new(DenResources { touchy: Touchy }), workload![]));
    assert_refused(program.try_get("resource?name=touchy"), 500, "do not look");
    assert_eq!(program.get("series")["lines"][0]["values"], json!([null]));
    assert_refused(program.try_post("keep", json!({})), 409, "`Clone`");
    assert_eq!(program.post("step", json!({}))["tick"], 1);
}

use std::thread;

use ecs::explore::{Explorer, Parameter};
use ecs::prelude::*;
use serde_json::json;

use crate::program::{Program, Script, assert_refused, each};
use crate::town::{Town, id, town};

#[test]
fn steps_run_exactly_and_are_plotted_and_timed() {
    let explorer = Explorer::serve()
        .unwrap()
        .measure("half", |it: &Town| it.resource::<ecs::sim::Clock>().tick() as f64 / 2.0);
    let program = Program::paused_with(explorer, town(9));
    assert_eq!(program.get("status")["notice"], "for the test");
    let systems = program.get("systems");
    assert_eq!(systems["memory"][0]["len"], 9);
    let status = program.post("step", json!({ "ticks": 3 }));
    assert_eq!((&status["tick"], &status["paused"]), (&json!(3), &json!(true)));

    let series = program.get("series");
    assert_eq!(series["ticks"], json!([0, 1, 2, 3]));
    assert_eq!(each(&series["lines"], "name"), json!(["half", "Person", "Ill", "Calm", "Cross"]));
    assert_eq!(series["lines"][0]["values"], json!([0.0, 0.5, 1.0, 1.5]));
    assert_eq!(series["lines"][2]["values"][3], 3.0);

    let plan = &program.get("systems")["plan"];
    let mut steps = plan["stages"].as_array().unwrap().iter().flat_map(|it| it.as_array().unwrap());
    let earn = steps.find(|it| it["name"] == "earn").unwrap();
    assert_eq!(
        (&earn["time"]["runs"], &plan["tiles"][0]["archetypes"]),
        (&json!(3), &json!(["Person"]))
    );
    assert_eq!(program.end().1, 3);
}

#[test]
fn a_long_run_keeps_a_bounded_series_that_spans_it() {
    let program = Program::paused(town(2));
    program.post("step", json!({ "ticks": 9000 }));
    let ticks: Vec<u64> = serde_json::from_value(program.get("series")["ticks"].take()).unwrap();
    assert!(
        ticks.len() <= 2048 && ticks.is_sorted() && ticks[0] == 0 && ticks.last() == Some(&9000)
    );
    assert!(ticks.windows(2).all(|it| it[1] - it[0] <= 64));
}

#[test]
fn a_snapshot_goes_back_and_on_the_same_way() {
    let program = Program::paused(town(9));
    program.post("step", json!({ "ticks": 2 }));
    assert_eq!(program.post("keep", json!({}))["snapshots"], json!([{ "snapshot": 1, "tick": 2 }]));
    program.post("edit", json!({ "entity": id(1), "name": "age", "value": 1 }));
    program.post("step", json!({ "ticks": 5 }));
    assert_eq!(program.post("restore", json!({ "snapshot": 1 }))["tick"], 2);
    assert_eq!(program.get("series")["ticks"], json!([0, 1, 2]));
    program.post("step", json!({}));
    (1..8).for_each(|_| _ = program.post("keep", json!({})));
    assert_refused(program.try_post("keep", json!({})), 409, "forget one");
    program.post("forget", json!({ "snapshot": 1 }));
    assert_refused(program.try_post("restore", json!({ "snapshot": 1 })), 400, "no snapshot `1`");

    let (mut expected, mut tick) = town(9);
    (0..3).for_each(|_| tick.run(&mut expected));
    assert_eq!(program.end().0.checksum().unwrap(), expected.checksum().unwrap());
}

#[test]
fn state_that_no_snapshot_holds_is_named() {
    fn tally(mut count: Local<u32>) {
        *count += 1;
    }
    let program = Program::paused((town(2).0, workload![tally]));
    assert_refused(program.try_post("keep", json!({})), 409, "`tally`");
}

#[test]
fn a_restart_takes_parameters_and_a_failed_one_changes_nothing() {
    let people = Parameter::new("people", 4);
    let explorer =
        Explorer::serve().unwrap().restarts([people], |given| Ok(town(given[0].parse()?)));
    let program = Program::paused_with(explorer, town(4));
    program.post("step", json!({ "ticks": 2 }));
    let restart = |parameters| program.try_post("restart", json!({ "parameters": parameters }));
    assert_refused(restart(json!({ "people": "many" })), 400, "`people` cannot be \"many\"");
    assert_refused(restart(json!({ "poeple": 3 })), 400, "`people`");
    assert_refused(restart(json!({ "people": 0 })), 500, "panicked");
    let status = program.get("status");
    assert_eq!((&status["tick"], &status["parameters"][0]["value"]), (&json!(2), &json!("4")));

    let status = restart(json!({ "people": 7 })).1;
    assert_eq!([&status["tick"], &status["counts"]["Person"], &status["restarts"]], [0, 7, 1]);
    assert_eq!(program.get("series")["ticks"], json!([0]));
}

#[test]
fn a_run_pauses_at_its_end_and_at_a_failure() {
    fn fail(clock: Res<ecs::sim::Clock>) -> Result<(), std::fmt::Error> {
        if clock.tick() == 5 { Err(std::fmt::Error) } else { Ok(()) }
    }
    let mut explorer = Explorer::serve().unwrap().allow_changes().wait_for_a_visitor();
    let script = Script::of(explorer.url());
    thread::spawn(move || {
        let mut tick = workload![ecs::sim::next_tick, fail];
        explorer
            .run_until(&mut town(2).0, &mut tick, |it| it.resource::<ecs::sim::Clock>().tick() >= 3)
    });
    let stop =
        || std::iter::repeat_with(|| script.get("status")).find(|it| it["paused"] == true).unwrap();
    assert_eq!(script.get("status")["tick"], 0);
    assert_eq!(
        (&stop()["tick"], &stop()["notice"]),
        (&json!(3), &json!("The run has reached its end."))
    );
    script.post("resume", json!({}));
    assert!(
        stop()["tick"] == 5 && stop()["notice"].as_str().unwrap().contains("fail"),
        "{}",
        stop()
    );
}

//! Values of the types that users give their fields, beyond numbers and text.

use std::collections::HashMap;
use std::time::Duration;

use ecs::explore::Explorer;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::program::{Program, assert_refused, each};

#[derive(Debug)]
struct Mana(#[expect(dead_code)] u32);

#[derive(Debug)]
#[expect(dead_code)]
struct Transform {
    label: &'static str,
    translation: glam::Vec3,
}

#[derive(Debug, Serialize, Deserialize)]
struct Stats {
    speed: f32,
    limit: f64,
    #[serde(skip)]
    #[expect(dead_code)]
    cache: u32,
}

#[derive(Serialize, Deserialize)]
struct Heading {
    x: f32,
    y: f32,
}

#[derive(Debug, Serialize, Deserialize)]
enum Rank {
    Level(u8),
}

#[derive(Archetype)]
struct Unit {
    mana: Mana,
    transform: Transform,
    heading: Heading,
    stats: Stats,
    rank: Rank,
    rest: Duration,
    bag: HashMap<u32, u32>,
    friend: Option<Id<Unit>>,
}

subscription! { struct Burning { left: u8 } }

world! { struct Camp { archetypes: [Unit(Burning)], resources: { plain: Stats, cached: Box<Stats>, wind: Heading } } }

fn camp() -> (Camp, Workload<Camp>) {
    let stats = |speed, cache| Stats { speed, limit: f64::INFINITY, cache };
    let resources = CampResources {
        plain: stats(1.0, 0),
        cached: Box::new(stats(1.0, 7)),
        wind: Heading { x: 0.0, y: 0.0 },
    };
    let (mut camp, mut friend) = (Camp::new(resources), None);
    for nth in 0..4 {
        let real = nth as f32;
        friend = Some(camp.spawn(Unit {
            mana: Mana(40 * nth),
            transform: Transform { label: "a, \"b\" (", translation: glam::vec3(real, 9.0, 0.0) },
            heading: Heading { x: -3.0 * real, y: 4.0 * real },
            stats: stats(real, nth),
            rank: Rank::Level(1),
            rest: Duration::from_millis(700 * u64::from(nth)),
            bag: (0..nth).map(|it| (it, 10 * nth)).collect(),
            friend,
        }));
    }
    camp.subscribe(friend.unwrap(), Burning { left: 2 });
    (camp, workload![])
}

fn ids(numbers: &[u32]) -> Value {
    numbers.iter().map(|nth| format!("Unit#{nth}v1")).collect()
}

#[test]
fn a_filter_or_an_order_is_right_or_refused() {
    let program = Program::paused(camp());
    for (query, expected) in [
        ("where=mana > 50", &[2, 3][..]),
        ("sort=mana&descending=true", &[3, 2, 1, 0]),
        ("where=rest > 1", &[2, 3]),
        ("where=heading = 5", &[1]),
        ("where=heading[0] < -4", &[2, 3]),
        ("where=stats[speed] <= 1&where=stats[limit] = inf", &[0, 1]),
        ("where=bag[1] != 20", &[3]),
        ("where=Burning.left != 0", &[3]),
        ("where=friend = Unit#0v1", &[1]),
    ] {
        assert_eq!(
            each(&program.get(&format!("entities?archetype=Unit&{query}"))["rows"], "id"),
            ids(expected),
            "{query}"
        );
    }
    for (query, words) in [
        ("where=stats[sped] > 0", "no `stats` has a part `sped`"),
        ("where=stats > 0", "no order"),
        ("sort=bag", "no order"),
        ("where=rank > 0", "`rank` is not a number"),
    ] {
        assert_refused(program.try_get(&format!("entities?archetype=Unit&{query}")), 400, words);
    }
    let frame = program.get("map?colour=field:mana&selected=Unit#2v1");
    assert_eq!(
        (&frame["selected"], &frame["legend"]["range"]),
        (&json!([2.0, 9.0]), &json!([0.0, 120.0]))
    );
}

#[test]
fn an_edit_changes_only_what_it_names() {
    let program = Program::paused(camp());
    let edit = |entity: Option<&str>, name, value| {
        program.try_post("edit", json!({ "entity": entity, "name": name, "value": value }))
    };
    assert_eq!(edit(None, "plain.speed", json!(2.5)).0, 200);
    assert_eq!(
        program.get("resource?name=plain")["value"],
        json!({ "speed": 2.5, "limit": { "$text": "inf" } })
    );
    assert_refused(edit(None, "cached.speed", json!(2.5)), 400, "serde skips");
    assert_refused(
        edit(Some("Unit#1v1"), "stats", json!({ "speed": 1, "limit": 2 })),
        400,
        "serde skips",
    );
    assert_refused(edit(None, "wind.x", json!(1)), 400, "derive `Debug`");
    assert_refused(
        edit(Some("Unit#1v1"), "heading", json!({ "x": 1, "y": 2 })),
        400,
        "derive `Debug`",
    );

    assert_eq!(edit(Some("Unit#0v1"), "friend", json!("Unit#3v1")).0, 200);
    assert_eq!(program.field("Unit#0v1", "friend")["value"], "Unit#3v1");
}

#[test]
fn a_page_that_only_watches_can_end_a_pause_of_the_program() {
    let mut explorer = Explorer::serve().unwrap().ticks_per_second(100.0);
    explorer.pause("look at this");
    let program = Program::start(explorer, camp());
    assert_refused(program.try_post("step", json!({})), 403, "`allow_changes`");
    assert_eq!(program.post("resume", json!({}))["paused"], false);
    program.end();
}

use ecs::prelude::*;
use serde_json::{Value, json};

use crate::program::{Program, assert_refused, each};
use crate::town::{Person, id, town};

fn ids(numbers: impl IntoIterator<Item = usize>) -> Value {
    numbers.into_iter().map(id).collect()
}

#[test]
fn pages_are_those_of_a_plain_filter_and_sort() {
    let (program, age) = (Program::paused(town(1000)), |nth: usize| nth * 7 % 90);
    let mut expected =
        Vec::from_iter((0..1000).filter(|&nth| nth % 3 != 0 && age(nth) >= 20 && nth % 100 < 60));
    expected.sort_by_key(|&nth| std::cmp::Reverse(age(nth)));
    for offset in [0, 10, 170, expected.len() - 3, 5000] {
        let filters = "without=Ill&with=Calm&where=age >= 20&where=pos[0]<60";
        let page = program.get(&format!(
            "entities?archetype=Person&{filters}&sort=age&descending=true&limit=10&offset={offset}"
        ));
        assert_eq!(page["total"], expected.len());
        assert_eq!(each(&page["rows"], "id"), ids(expected.iter().copied().skip(offset).take(10)));
    }
}

#[test]
fn each_kind_of_value_can_be_tested() {
    let program = Program::paused(town(12));
    program.post("edit", json!({ "entity": id(4), "name": "pos", "value": [0.1, 0] }));
    program.post("edit", json!({ "entity": id(5), "name": "savings", "value": u64::MAX }));
    let passing = |test: &str| {
        each(&program.get(&format!("entities?archetype=Person&where={test}"))["rows"], "id")
    };
    assert_eq!(passing("name = person 1"), ids([1]));
    assert_eq!(passing("name ~ SON 1"), ids([1, 10, 11]));
    assert_eq!(passing("pos[0] = 0.1"), ids([4]));
    assert_eq!(passing("parent = null"), ids([0]));
    assert_eq!(passing("parent = none"), ids([0]));
    assert_eq!(passing("parent != Person#0v1"), ids([0]));
    assert_eq!(passing("Ill.days > 0"), ids([0, 3, 6, 9]));
    assert_eq!(passing("savings > 18446744073709551614"), ids([5]));
    assert_refused(program.try_get("entities?archetype=Person&where=agee>1"), 400, "`age`");
    assert_refused(program.try_get("entities?archetype=Person&where=age"), 400, "and a value");
    assert_refused(
        program.try_get("entities?archetype=Person&where=age>1 and age<5"),
        400,
        "not a number",
    );
    assert_refused(program.try_get("entities?archetype=Person&with=Sick"), 400, "`Ill`");
}

#[test]
fn an_entity_leads_to_its_links_children_and_pairs() {
    let program = Program::paused(town(80));
    let [first, second] = [0, 1].map(|nth| program.get(&format!("entity?id={}", id(nth))));
    assert_eq!(first["subscriptions"], json!(["Ill", "Calm"]));
    assert_eq!(
        (&first["children"][0]["name"], &first["children"][0]["total"]),
        (&json!("Person.parent"), &json!(79))
    );
    assert_eq!(each(&first["children"][0]["listed"], "id"), ids(1..=50));
    let pair = |direction, nth| json!([{ "name": "Owes", "direction": direction, "total": 1, "listed": [{ "id": id(nth), "payload": { "sum": 5 } }] }]);
    assert_eq!((&first["pairs"], &second["pairs"]), (&pair("to", 1), &pair("from", 0)));
    assert_eq!(program.field(&id(1), "parent")["target"], id(0));
    assert_refused(program.try_get("entity?id=Person#1v2"), 404, "not alive");
}

#[test]
fn what_json_cannot_hold_is_shown_as_text() {
    let (mut town, tick) = town(2);
    town.spawn(Person { name: "é".repeat(100_000), luck: f64::NAN, ..Person::default() });
    let program = Program::paused((town, tick));
    assert_eq!(program.field(&id(2), "luck")["value"], json!({ "$text": "NaN" }));
    let name = program.field(&id(2), "name")["value"]["$text"].as_str().unwrap().to_owned();
    assert!(name.len() < 600 && name.ends_with("éé…"), "{name}");
}

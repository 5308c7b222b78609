use ecs::prelude::*;
use serde_json::{Value, json};

use crate::program::{Program, assert_refused};
use crate::town::{Person, Rules, id, town};

fn edit(nth: usize, name: &str, value: Value) -> Value {
    json!({ "entity": id(nth), "name": name, "value": value })
}

#[test]
fn an_edit_is_the_same_as_a_write_between_ticks() {
    let program = Program::paused(town(9));
    program.post("step", json!({ "ticks": 2 }));
    program.post("edit", edit(3, "age", json!(99)));
    program.post("edit", edit(3, "pos", json!([77.5, 0.1])));
    program.post("edit", edit(3, "savings", json!(u64::MAX - 9)));
    program.post("edit", edit(3, "parent", json!(id(2))));
    program.post("edit", json!({ "name": "rules.wage", "value": 4 }));
    program.post("step", json!({}));
    assert_eq!(program.field(&id(3), "savings")["value"], u64::MAX - 5);
    assert_eq!(program.get("pick?x=77&y=1&radius=1&layer=streets")["entity"], id(3));

    let (mut expected, mut tick) = town(9);
    let all = Vec::from_iter(&expected.query::<query!(Person { @id })>());
    (0..2).for_each(|_| tick.run(&mut expected));
    let mut people = expected.query_mut::<query!(Person { mut age, mut pos, mut savings })>();
    let (mut age, pos, savings) = people.get_mut(all[3]).unwrap();
    (*age, *pos, *savings) = (99, [77.5, 0.1], u64::MAX - 9);
    expected.get_mut(all[3]).unwrap().parent.set(all[2]);
    expected.resource_mut::<Rules>().wage = 4;
    tick.run(&mut expected);
    assert_eq!(program.end().0.checksum().unwrap(), expected.checksum().unwrap());
}

#[test]
fn a_bad_value_is_refused_by_name_and_changes_nothing() {
    let program = Program::paused(town(9));
    for (body, status, words) in [
        (edit(1, "age", json!(300)), 400, "age"),
        (edit(1, "age", json!("old")), 400, "age"),
        (edit(1, "pos", json!([1])), 400, "pos"),
        (edit(1, "pos", json!([1e60, 0])), 400, "pos"),
        (edit(1, "name", json!(2)), 400, "name"),
        (edit(1, "parent", json!(id(50))), 400, "parent"),
        (edit(1, "Ill.days", json!(1)), 404, "Ill"),
        (edit(1, "agee", json!(1)), 400, "agee"),
        (edit(50, "age", json!(1)), 404, "Person#50v1"),
        (json!({ "name": "rules.wage", "value": -1 }), 400, "`rules.wage`"),
        (json!({ "name": "rules.wgae", "value": 1 }), 400, "`motto`, `wage`"),
        (json!({ "name": "rules", "value": { "wage": 2 } }), 400, "motto"),
    ] {
        assert_refused(program.try_post("edit", body), status, words);
    }
    assert_eq!(program.end().0.checksum().unwrap(), town(9).0.checksum().unwrap());
}

//! All files of a table have one schema, whenever its values first show their parts.

use ecs::record::Recorded;
use serde_json::{Value, json};

use crate::panic_of::panic_of;
use crate::*;

/// Records a value in each tick, in so many ticks to a file, and returns the table.
fn recorded<T: Recorded + Clone + Send + 'static>(name: &str, ticks: u32, values: &[T]) -> PathBuf {
    let (folder, mut farm, values) = (folder(name), farm(), values.to_vec());
    let count = values.len();
    let value = move |farm: &Farm| values[farm.resource::<Clock>().tick() as usize - 1].clone();
    let recorder = Recorder::create(&folder).unwrap().flush_every(ticks).total("value", value);
    let mut tick = workload![next_tick, recorder];
    (0..count).for_each(|_| tick.run(&mut farm));
    folder.join("totals")
}

fn values_in(table: &Path) -> Value {
    read_with_all(table)["value"].take()
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Order {
    Wait,
    Walk { speed: f32 },
    Herd { names: Vec<String>, plan: Option<Plan> },
}

#[test]
fn a_family_id_outside_a_link_has_its_type_before_there_is_one() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Grudge {
        against: Animal,
        spot: [u8; 2],
    }

    let dog = farm().spawn(Dog);
    let grudge = Grudge { against: dog.into(), spot: [1, 2] };
    let [calm, angry] = [("calm", None), ("angry", Some(grudge))]
        .map(|(name, last)| recorded(name, 1, &[None, last]));
    let against = json!({ "archetype": "Dog", "id": dog.to_bits() });
    assert_eq!(values_in(&angry), json!([null, { "against": against, "spot": [1, 2] }]));
    assert_eq!(read(&calm, "t.schema"), read(&angry, "t.schema"));
}

#[test]
fn a_tagged_enum_loses_no_field_that_a_later_tick_shows() {
    let herd = |names: &[&str], plan| {
        Some(Order::Herd { names: names.iter().map(|&it| it.into()).collect(), plan })
    };
    let orders = [
        None,
        Some(Order::Wait),
        Some(Order::Walk { speed: 0.5 }),
        herd(&[], Some(Plan::Rest)),
        None,
        herd(&["Dolly"], Some(Plan::Go([1.5, 2.5]))),
    ];
    let plan = |variant, go| json!({ "variant": variant, "Go": go });
    let expected = json!([
        null,
        { "kind": "Wait", "speed": null, "names": null, "plan": null },
        { "kind": "Walk", "speed": 0.5, "names": null, "plan": null },
        { "kind": "Herd", "speed": null, "names": [], "plan": plan("Rest", Value::Null) },
        null,
        { "kind": "Herd", "speed": null, "names": ["Dolly"], "plan": plan("Go", json!({ "0": 1.5, "1": 2.5 })) },
    ]);
    for ticks in [1, 4] {
        assert_eq!(values_in(&recorded("tagged", ticks, &orders)), expected);
    }
}

#[test]
fn a_type_that_contains_itself_loses_no_level() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Tree {
        age: u8,
        heirs: Vec<Tree>,
    }

    let tree = |age, heirs| Tree { age, heirs };
    let trees = [
        tree(1, vec![]),
        tree(2, vec![tree(1, vec![])]),
        tree(3, vec![tree(2, vec![tree(1, vec![])])]),
    ];
    assert_eq!(values_in(&recorded("trees", 1, &trees)), json!(trees));
}

#[test]
fn a_field_that_no_sample_shows_is_widened_inside_an_array() {
    #[derive(Clone, Copy, Serialize, Deserialize)]
    struct Ear {
        #[serde(skip_deserializing)]
        tag: Option<char>,
    }

    let ears = [None, Some('x')].map(|tag| [Ear { tag }; 2]);
    assert_eq!(values_in(&recorded("ears", 1, &ears)), json!(ears));
}

#[test]
fn duckdb_unites_runs_that_have_seen_other_fields() {
    let sweep = folder("sweep");
    recorded("sweep/0", 1, &[Order::Wait]);
    recorded("sweep/1", 1, &[Order::Walk { speed: 0.5 }]);
    let script = "import sys, duckdb
files = sys.argv[1] + '/*/totals/*.parquet'
print(duckdb.sql(f'SELECT value.speed FROM read_parquet({files!r}, union_by_name = true)').fetchall())";
    assert_eq!(python(script, &sweep), "[(None,), (0.5,)]");
}

#[test]
fn a_column_cannot_join_a_table_that_is_begun() {
    let recorder = dog_counter(&folder("late"));
    recorder.record(&farm()).unwrap();
    let message = panic_of(|| _ = recorder.count::<query!(Sheep)>("sheep"));
    assert!(message.contains("`totals` has been recorded without `sheep`"), "{message}");
}

//! What each kind of value becomes.

use serde_json::json;

use crate::*;

#[test]
fn every_kind_of_value_arrives_typed_even_if_the_first_file_has_none() {
    let (folder, mut farm) = (folder("kinds"), farm());
    let recorder = Recorder::create(&folder)
        .unwrap()
        .flush_every(1)
        .column::<field!(Sheep.weight)>()
        .column::<field!(Sheep.pos)>()
        .column::<field!(Sheep.name)>()
        .column::<field!(Sheep.breed)>()
        .column::<field!(Sheep.plan)>()
        .column::<field!(Sheep.shorn)>()
        .column::<field!(Sheep.lambs)>()
        .column::<field!(Sheep.marks)>()
        .column::<field!(Sheep.mother)>()
        .column::<field!(Sheep.friend)>()
        .column::<field!(Sheep(Asleep).spot)>()
        .membership::<Sheep, Asleep>();
    recorder.record(&farm).unwrap();
    let (dog, dead, ewe) =
        (farm.spawn(Dog), farm.spawn(Sheep::default()), farm.spawn(Sheep::default()));
    let lamb = Sheep {
        weight: 1.5,
        pos: glam::vec2(2.0, 3.0),
        name: "Dolly".to_owned(),
        breed: Breed::Suffolk,
        plan: Plan::Flee { from: dog, speed: None },
        shorn: Some((7, true)),
        lambs: vec![Some(-1), None],
        marks: [('x', 1 << 70)].into(),
        mother: Some(ewe),
        friend: Some(dog.into()),
        loose: None,
    };
    farm.spawn_with(lamb, Asleep { spot: [4, 5] });
    farm.spawn(Sheep { plan: Plan::Go([0.5, 1.0]), mother: Some(dead), ..Sheep::default() });
    farm.despawn(dead);
    workload![next_tick, recorder].run(&mut farm);

    let columns = read(
        &folder.join("Sheep"),
        r"'\n'.join(f'{f.name}: {f.type} = {t[f.name].to_pylist()}' for f in t.schema)",
    );
    let columns = columns
        .replace("dictionary<values=string, indices=int32, ordered=0>", "names")
        .replace("element: ", "")
        .replace("item: ", "");
    assert_eq!(columns, include_str!("values.txt").trim(), "\n{columns}");
    assert_eq!(read_with_all(&folder.join("Sheep"))["name"], json!(["", "Dolly", ""]));
}

#[test]
fn a_large_integer_beside_a_null_keeps_its_digits() {
    let (folder, mut farm) = (folder("digits"), farm());
    let old_dog = Id::<Dog>::from_bits(u64::MAX << 40 | 1).unwrap();
    let is_late = |farm: &Farm| farm.resource::<Clock>().tick() > 1;
    let recorder = Recorder::create(&folder)
        .unwrap()
        .total("the \"dog\" 🐕", move |farm| is_late(farm).then_some(old_dog))
        .total("animal", move |farm| is_late(farm).then_some(Animal::from(old_dog)))
        .total("debt", move |farm| is_late(farm).then_some(i64::MIN + 1));
    let mut tick = workload![next_tick, recorder];
    (0..2).for_each(|_| tick.run(&mut farm));
    drop(tick);
    let expected = json!({
        "tick": [1, 2],
        "the \"dog\" 🐕": [null, old_dog.to_bits()],
        "animal": [null, { "archetype": "Dog", "id": old_dog.to_bits() }],
        "debt": [null, i64::MIN + 1],
    });
    assert_eq!(read_with_all(&folder.join("totals")), expected);
}

#[test]
fn a_value_that_changes_its_type_is_named_and_spoils_no_other_tick() {
    let (folder, mut farm) = (folder("loose"), farm());
    let recorder = Recorder::create(&folder).unwrap().column::<field!(Sheep.loose)>();
    farm.spawn(Sheep { loose: Some(Loose::Number(1)), ..Sheep::default() });
    let odd = farm.spawn(Sheep { loose: Some(Loose::Text(String::new())), ..Sheep::default() });
    assert_eq!(
        recorder.record(&farm).unwrap_err().to_string(),
        "`loose` cannot be recorded: its values are not all of one type"
    );
    *farm.get_mut(odd).unwrap().loose = Some(Loose::Number(2));
    recorder.record(&farm).unwrap();
    drop(recorder);
    assert_eq!(read(&folder.join("Sheep"), "t['loose'].to_pylist()"), "[1, 2]");
}

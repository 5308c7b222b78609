use base64::prelude::*;
use ecs::prelude::*;
use ecs::sim::{Area, Field, Lattice, Live};
use serde_json::{Value, json};

use crate::program::{Program, assert_refused, each};
use crate::town::{Person, id, town};

fn bytes(text: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap()
}

/// Each mark's place, to the nearest whole number, and its shade.
fn marks(layer: &Value) -> Vec<([i32; 2], u8)> {
    let [min, max]: [[f64; 2]; 2] = serde_json::from_value(layer["window"].clone()).unwrap();
    let place = |point: &[u8]| {
        let share = |axis: usize| {
            f64::from(u16::from_le_bytes([point[2 * axis], point[2 * axis + 1]])) / 65535.0
        };
        [0, 1].map(|axis| (min[axis] + share(axis) * (max[axis] - min[axis])).round() as i32)
    };
    bytes(&layer["points"]).chunks(4).map(place).zip(bytes(&layer["shades"])).collect()
}

#[test]
fn entities_are_where_they_are_with_the_colour_that_the_legend_says() {
    let program = Program::paused(town(4));
    program.post("step", json!({ "ticks": 2 }));
    for layer in ["streets", "Person.pos"] {
        let frame = program.get(&format!("map?layer={layer}&colour=in:Ill&selected={}", id(2)));
        assert_eq!(
            (&frame["legend"]["classes"], &frame["selected"]),
            (&json!(["Ill", "not Ill"]), &json!([2.0, 2.0]))
        );
        assert_eq!(
            marks(&frame["layers"][0]),
            [([0, 2], 2), ([1, 2], 3), ([2, 2], 3), ([3, 2], 2)]
        );
    }
    let frame = program.get("map?colour=field:age");
    assert_eq!(frame["legend"]["range"], json!([0.0, 21.0]));
    assert_eq!(bytes(&frame["layers"][0]["shades"]), [16, 96, 175, 255]);
    assert_eq!(program.get(&format!("map?after={}", frame["revision"])), Value::Null);
    assert_eq!(
        program.get(&format!("map?scale=9&follow=true&selected={}", id(3)))["view"]["x"],
        3.0
    );
    assert_refused(program.try_get("map?layer=roads"), 400, "`streets`");
}

#[test]
fn no_more_is_sent_than_the_screen_can_show() {
    let program = Program::paused(town(30_000));
    assert!(marks(&program.get("map?width=30&height=30")["layers"][0]).len() <= 900);
    let close = marks(&program.get("map?width=84&height=84&scale=20&x=50&y=50")["layers"][0]);
    assert_eq!(
        Vec::from_iter(close.iter().map(|it| it.0)),
        Vec::from_iter((48..=52).flat_map(|y| (48..=52).map(move |x| [x, y])))
    );
}

#[derive(Archetype)]
struct Ant {
    load: u8,
}

#[derive(Clone, Copy, Debug, Default)]
enum Soil {
    #[default]
    Sand,
    Clay,
}

world! { struct Hill { archetypes: [Ant], resources: { soil: Field<Soil>, heat: Field<f32, (), 3>, ants: Lattice<Ant> } } }

fn hatch(mut ants: Spawner<Ant>, mut nest: Live<Lattice<Ant>>) {
    nest.spawn_at([1, 1], || ants.spawn(Ant { load: 1 }));
}

#[test]
fn fields_and_lattices_are_drawn_cell_by_cell() {
    let area = Area::bounded(3, 2).unwrap();
    let soil = Field::from_fn(area, |[x, _]| if x == 2 { Soil::Clay } else { Soil::Sand });
    let heat = Field::from_fn(Area::cubic(3, 2, 2).unwrap(), |[x, _, z]| (x * z) as f32);
    let mut hill = Hill::new(HillResources { soil, heat, ants: Lattice::single(area) });
    workload![hatch].run(&mut hill);
    let program = Program::paused((hill, workload![]));
    assert_eq!(each(&program.get("world")["layers"], "shown"), json!([true, false, true]));

    let layers = &program.get("map")["layers"];
    assert_eq!(layers[0]["legend"]["classes"], json!(["Sand", "Clay"]));
    assert_eq!(
        [0, 1].map(|nth| bytes(&layers[nth]["shades"])),
        [[2, 2, 3, 2, 2, 3], [0, 0, 0, 0, 2, 0]]
    );
    assert_eq!(
        bytes(&program.get("map?layer=heat&z=1")["layers"][0]["shades"])[..3],
        [16, 136, 255]
    );
    assert_eq!(
        program.get("pick?x=1.2&y=1.9&radius=0.1"),
        json!({ "entity": "Ant#0v1", "values": { "soil": "Sand" } })
    );
}

#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Spot {
    name: String,
    y: f64,
    inner: [[u8; 2]; 1],
    x: f32,
}

#[derive(Archetype)]
struct Bird {
    position: Spot,
}

#[derive(Archetype)]
struct Tree {
    cell: (u16, u16),
}

#[derive(Archetype)]
struct Fish {
    x: f64,
    y: i32,
}

#[derive(Archetype)]
struct Cloud {
    pos: String,
    translation: glam::Vec3,
}

world! { struct Wood { archetypes: [Bird, Tree, Fish, Cloud] } }

#[test]
fn positions_of_each_shape_are_found() {
    let mut wood = Wood::new();
    wood.spawn(Bird { position: Spot { name: "x".to_owned(), y: 2.0, inner: [[9, 9]], x: 1.0 } });
    wood.spawn(Tree { cell: (3, 4) });
    wood.spawn(Fish { x: 5.0, y: -6 });
    wood.spawn(Cloud { pos: "high".to_owned(), translation: glam::vec3(7.0, 8.0, 9.0) });
    let program = Program::paused((wood, workload![]));
    for (name, [x, y]) in
        [("Bird", [1.0, 2.0]), ("Tree", [3.5, 4.5]), ("Fish", [5.0, -5.5]), ("Cloud", [7.0, 8.0])]
    {
        assert_eq!(program.get(&format!("map?selected={name}#0v1"))["selected"], json!([x, y]));
        assert_eq!(
            program.get(&format!("pick?x={x}&y={y}&radius=0.1"))["entity"],
            format!("{name}#0v1")
        );
    }
}

#[test]
fn a_sample_is_an_even_share_of_the_living() {
    let (mut town, _) = town(6000);
    let all = Vec::from_iter(&town.query::<query!(Person { @id })>());
    all[..2000].iter().for_each(|&it| _ = town.despawn(it));
    let people = ecs::reflect::Reflection::of(&town).archetype("Person").unwrap();
    let (ill, ages) =
        (people.subscription("Ill").unwrap(), people.column("age").unwrap().typed::<u8>().unwrap());
    let [mut seen, mut sick, mut young] = [0; 3];
    // Every third row is ill.
    people.sample(3, |it| (seen, sick) = (seen + 1, sick + u32::from(ill.contains(it))));
    ages.sample(1, |&age| age < 45, |_, _| young += 1);
    assert!(seen.abs_diff(1333) <= 1 && sick.abs_diff(444) <= 5, "{seen}, {sick}");
    assert_eq!(young as usize, (2000..6000).filter(|nth| nth * 7 % 90 < 45).count());
}

#[test]
fn a_sparse_lattice_shows_every_occupant() {
    let (small, area) = (Area::bounded(1, 1).unwrap(), Area::bounded(1500, 1500).unwrap());
    let (soil, heat) =
        (Field::new(small, Soil::Sand), Field::new(Area::cubic(1, 1, 1).unwrap(), 0.0));
    let mut hill = Hill::new(HillResources { soil, heat, ants: Lattice::single(area) });
    workload![hatch].run(&mut hill);
    let program = Program::paused((hill, workload![]));
    assert_eq!(marks(&program.get("map?layer=ants&width=300&height=300")["layers"][0]).len(), 1);
    assert_eq!(program.get("entity?id=Ant#0v1")["cells"], json!({ "ants": "[1, 1]" }));
}

//! The recorder's files, as pyarrow reads them. `PYTHON` names an interpreter that has that.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use ecs::family;
use ecs::prelude::*;
use ecs::record::Recorder;
use ecs::sim::{Clock, next_tick};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
enum Breed {
    #[default]
    #[serde(alias = "Plain")]
    Merino,
    Suffolk,
}

#[derive(Clone, Default, Serialize, Deserialize)]
enum Plan {
    #[default]
    Rest,
    Go([f32; 2]),
    Flee {
        from: Id<Dog>,
        speed: Option<u8>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Loose {
    Number(u8),
    Text(String),
}

#[derive(Archetype, Default)]
struct Sheep {
    #[ecs(tracked)]
    weight: f32,
    pos: glam::Vec2,
    #[ecs(stable)]
    name: String,
    breed: Breed,
    plan: Plan,
    shorn: Option<(u16, bool)>,
    lambs: Vec<Option<i8>>,
    marks: BTreeMap<char, u128>,
    #[ecs(link)]
    mother: Option<Id<Sheep>>,
    #[ecs(link)]
    friend: Option<Animal>,
    loose: Option<Loose>,
}

#[derive(Archetype)]
struct Dog;

family! { enum Animal { Sheep, Dog } }
subscription! { struct Asleep { spot: [u8; 2] } }
world! { struct Farm { archetypes: [Sheep(Asleep), Dog], resources: { clock: Clock } } }

fn farm() -> Farm {
    Farm::new(FarmResources { clock: Clock::new(1) })
}

fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("record").join(name);
    _ = fs::remove_dir_all(&folder);
    folder
}

/// What a Python expression of the table `t` prints.
fn read(table: &Path, expression: &str) -> String {
    let script = format!(
        "import sys, pyarrow.parquet as pq\nt = pq.read_table(sys.argv[1])\nprint({expression})"
    );
    let python = std::env::var("PYTHON").unwrap_or("python3".to_owned());
    let output = Command::new(python).args(["-c", &script]).arg(table).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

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
    assert_eq!(columns, include_str!("record.txt").trim(), "\n{columns}");
}

#[test]
fn it_records_every_nth_tick_in_bounded_memory_and_changes_no_checksum() {
    #[system]
    fn grow(mut sheep: query!(Sheep { mut weight })) {
        sheep.for_each(|mut weight| *weight += 1.0);
    }

    let folder = folder("long");
    let run = |record: Workload<Farm>| {
        let (mut farm, mut tick) = (farm(), workload![next_tick, grow, record]);
        farm.spawn_batch((0..70_000).map(|_| Sheep::default()));
        let memory = allocation_counter::measure(|| (0..80).for_each(|_| tick.run(&mut farm)));
        assert!(memory.bytes_max < 45 << 20, "{memory:?}");
        farm.checksum().unwrap()
    };
    let recorder = Recorder::create(&folder)
        .unwrap()
        .every(2)
        .column::<field!(Sheep.weight)>()
        .count::<query!(Sheep, without Asleep)>("awake");
    assert_eq!(
        run(workload![recorder.each::<Sheep, _>("fourfold", |_, id| [id; 4])]),
        run(workload![])
    );
    assert_eq!(
        read(
            &folder.join("Sheep"),
            "len(t), t['weight'].cast('int64').equals(t['tick']), len(t['id'].unique())"
        ),
        "2800000 True 70000"
    );
    assert_eq!(
        read(&folder.join("totals"), "len(t), t.to_pylist()[-1]"),
        "40 {'tick': 80, 'awake': 70000}"
    );
}

#[test]
fn a_run_that_is_killed_leaves_what_was_flushed() {
    let (folder, mut farm) = (folder("killed"), farm());
    let mut tick = workload![
        next_tick,
        Recorder::create(&folder).unwrap().flush_every(4).count::<query!(Dog)>("dogs")
    ];
    (0..11).for_each(|_| tick.run(&mut farm));
    std::mem::forget(tick);
    fs::write(folder.join("totals/.draft"), "PAR1, and no more").unwrap();
    assert_eq!(read(&folder.join("totals"), "t['tick'].to_pylist()"), "[1, 2, 3, 4, 5, 6, 7, 8]");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_that_loses_nothing() {
    let (folder, mut farm) = (folder("full"), farm());
    let recorder = Recorder::create(&folder).unwrap().flush_every(2).count::<query!(Dog)>("dogs");
    let (mut tick, ticks) = (workload![next_tick, recorder.clone()], || {
        read(&folder.join("totals"), "t['tick'].to_pylist()")
    });
    (0..3).for_each(|_| tick.run(&mut farm));
    for _ in 0..2 {
        std::os::unix::fs::symlink("/dev/full", folder.join("totals/.draft")).unwrap();
        let failure = tick.try_run(&mut farm).unwrap_err();
        assert_eq!(
            failure.error().unwrap().downcast_ref::<io::Error>().unwrap().kind(),
            io::ErrorKind::StorageFull
        );
        assert!(failure.to_string().contains("totals/part-000001.parquet"), "{failure}");
    }
    assert_eq!(ticks(), "[1, 2]");
    recorder.flush().unwrap();
    assert_eq!(ticks(), "[1, 2, 3, 4]");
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
    assert_eq!(
        Recorder::<Farm>::create(&folder).unwrap_err().kind(),
        io::ErrorKind::DirectoryNotEmpty
    );
}

#[test]
fn a_forgotten_next_tick_is_an_error() {
    let recorder = Recorder::create(folder("stuck")).unwrap().count::<query!(Sheep)>("sheep");
    let ([mut farm, mut other], mut tick) = ([farm(), farm()], workload![recorder]);
    tick.run(&mut other);
    tick.run(&mut farm);
    let error = tick.try_run(&mut farm).unwrap_err().to_string();
    assert!(error.contains("still at tick 0: list `next_tick`"), "{error}");
}

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::{env, fs};

use ecs::persist::ErrorKind;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::farm::*;
use crate::{folder, refused, saved};

#[test]
fn a_world_that_is_saved_and_loaded_every_tick_runs_like_one_that_is_not() {
    let (mut unbroken, mut its_tick) = (Farm::with_cows(1500), tick());
    let mut file = saved(&unbroken);
    for round in 0..90 {
        let (mut farm, mut tick) = (Farm::empty(), tick());
        farm.load(&file[..]).unwrap();
        assert_eq!(farm.checksum().unwrap(), unbroken.checksum().unwrap());
        assert_eq!(run(&mut farm, &mut tick, 1), run(&mut unbroken, &mut its_tick, 1));
        if round % 30 == 5 {
            farm.meddle();
            unbroken.meddle();
        }
        file = saved(&farm);
    }
    // A loaded world keeps its events a little longer, for readers that the program may have gained.
    let mut farm = Farm::empty();
    farm.load(&file[..]).unwrap();
    assert_eq!(run(&mut farm, &mut tick(), 20), run(&mut unbroken, &mut its_tick, 20));
    assert!(saved(&farm) == saved(&unbroken));
}

#[test]
fn loading_replaces_a_used_world_and_its_workload_follows() {
    let (mut farm, mut tick) = (Farm::with_cows(200), tick());
    run(&mut farm, &mut tick, 5);
    let file = saved(&farm);
    let course = run(&mut farm, &mut tick, 20);
    farm.meddle();
    farm.resource_mut::<Socket>().0 = 80;
    farm.load(&file[..]).unwrap();
    assert!(farm.query::<query!(Cow { scratch })>().iter().all(|&scratch| scratch == 7));
    assert_eq!(run(&mut farm, &mut tick, 20), course);
    assert_eq!(farm.resource::<Socket>().0, 80);
}

#[test]
fn a_workload_that_gained_a_step_keeps_its_cursors_and_a_stranger_takes_none() {
    let (mut farm, mut old) = (Farm::with_cows(200), tick());
    run(&mut farm, &mut old, 5);
    let mut loaded = Farm::empty();
    loaded.load(&saved(&farm)[..]).unwrap();
    let (mut stranger, mut new) =
        (workload![(|| {}).every(2)], workload![|_: EventReader<Moo>| {}, tick()]);
    stranger.run(&mut loaded);
    workload![].run(&mut farm);
    assert_eq!(run(&mut loaded, &mut new, 20), run(&mut farm, &mut old, 20));
}

#[test]
fn the_checksum_follows_the_state_and_not_its_readers() {
    let (mut plain, mut watched) = (Farm::with_cows(100), Farm::with_cows(100));
    let lagging = (|_: EventReader<Moo>, _: query!(Cow, changed milk)| {}).every(100);
    run(&mut plain, &mut tick(), 20);
    run(&mut watched, &mut workload![tick(), lagging], 20);
    let sum = plain.checksum().unwrap();
    assert_eq!(watched.checksum().unwrap(), sum);

    let (snapshot, id) =
        (plain.snapshot(), plain.query::<query!(Cow { @id })>().iter().nth(1).unwrap());
    let changes: [fn(&mut Farm, Id<Cow>); 5] = [
        |farm, id| farm.get_mut(id).unwrap().pos[1] += 1.0,
        |farm, id| _ = farm.despawn(id),
        |farm, id| _ = farm.subscribe(id, Tethered { rope: 1, to: None, knots: vec![] }),
        |farm, id| farm.send(Moo(id.into())),
        |farm, _| farm.resource_mut::<Diary>().hash ^= 1,
    ];
    for change in changes {
        plain.restore(&snapshot);
        assert_eq!(plain.checksum().unwrap(), sum);
        change(&mut plain, id);
        assert_ne!(plain.checksum().unwrap(), sum);
    }
}

#[test]
fn saves_can_follow_one_another_in_a_stream() {
    let stream =
        [saved(&Farm::with_cows(3)), saved(&Farm::with_cows(20_000)), b"rest".to_vec()].concat();
    let (mut reader, mut farm) = (&stream[..], Farm::empty());
    for count in [3, 20_000] {
        farm.load(&mut reader).unwrap();
        assert!(farm.query::<query!(Cow { milk })>().iter().copied().eq(0..count));
    }
    assert_eq!(reader, b"rest");
}

#[test]
fn a_failing_writer_or_path_is_an_error() {
    let (mut farm, mut room) = (Farm::with_cows(3), [0; 100]);
    let error = farm.save(&mut room[..]).unwrap_err();
    assert_eq!(error.io_error().map(io::Error::kind), Some(io::ErrorKind::WriteZero));
    let folder = folder("paths");
    refused(farm.save_file(folder.join("none/farm")), ErrorKind::Io, "none/farm");
    refused(farm.save_file(&folder), ErrorKind::Io, "not a regular file");
    refused(farm.load_file(folder.join("absent")), ErrorKind::Io, "absent");
    fs::write(folder.join("long"), [saved(&farm), vec![0]].concat()).unwrap();
    refused(farm.load_file(folder.join("long")), ErrorKind::Damaged, "after its end");
}

#[cfg(unix)]
#[test]
fn saving_keeps_a_files_permissions_and_a_link_to_it() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = folder("permissions");
    let (file, link) = (folder.join("farm"), folder.join("latest"));
    Farm::empty().save_file(&file).unwrap();
    fs::set_permissions(&file, PermissionsExt::from_mode(0o600)).unwrap();
    symlink(&file, &link).unwrap();
    Farm::with_cows(2).save_file(&link).unwrap();
    assert!(link.is_symlink() && fs::read(&file).unwrap() == saved(&Farm::with_cows(2)));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
}

/// What to do when it is saved, which is after every column.
#[derive(Clone, Copy, Deserialize)]
enum Trap {
    Off,
    Fail,
    Hang,
}

impl Serialize for Trap {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Off => serializer.serialize_unit_variant("Trap", 0, "Off"),
            Self::Fail => Err(serde::ser::Error::custom("the trap has sprung")),
            Self::Hang => {
                io::stdout().write_all(b"halfway\n").unwrap();
                // This ends when the parent does, should it fail before it kills.
                let _ = io::stdin().read_line(&mut String::new());
                std::process::exit(1)
            }
        }
    }
}

#[derive(Archetype)]
struct Brick {
    weight: u64,
}

world! {
    struct Wall { archetypes: [Brick], resources: { trap: Trap } }
}

fn wall(bricks: u64, trap: Trap) -> Wall {
    let mut wall = Wall::new(WallResources { trap });
    wall.spawn_batch((0..bricks).map(|weight| Brick { weight }));
    wall
}

#[test]
fn a_save_that_fails_or_is_killed_leaves_the_old_file() {
    if let Some(path) = env::var_os("SAVE_AND_HANG") {
        return wall(50_000, Trap::Hang).save_file(path).unwrap();
    }
    let folder = folder("killed");
    let path = folder.join("wall");
    wall(3, Trap::Off).save_file(&path).unwrap();
    refused(
        wall(9, Trap::Fail).save_file(&path),
        ErrorKind::Unsupported,
        "`trap`: the trap has sprung",
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    let mut child = Command::new(env::current_exe().unwrap())
        .args(["--exact", "files::a_save_that_fails_or_is_killed_leaves_the_old_file"])
        .env("SAVE_AND_HANG", &path)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().ends_with("halfway")));
    child.kill().unwrap();
    child.wait().unwrap();

    let written =
        fs::read_dir(&folder).unwrap().map(|file| file.unwrap().metadata().unwrap().len());
    assert!(written.max() > Some(500_000));
    let mut loaded = wall(0, Trap::Fail);
    loaded.load_file(&path).unwrap();
    assert_eq!(loaded.count::<Brick>(), 3);
}

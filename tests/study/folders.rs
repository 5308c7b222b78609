//! The folder of `--out`: shards, kills, failures and strangers.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::Desk;

fn tables(desk: &Desk, folder: &str) -> [String; 2] {
    ["runs", "ticks"].map(|table| desk.read(&format!("{folder}/{table}.csv")))
}

#[test]
fn shards_that_run_at_once_make_the_tables_of_one_process() {
    let (desk, study) = (Desk::new("shards"), "--sweep walkers=1,2,3,4,5 --replicates 3");
    desk.run(&format!("{study} --out whole"));
    let start = |nth| {
        let mut shard = desk.command(&format!("{study} --out shared --shard {nth}/4"));
        shard.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    assert!([1, 2, 3, 4].map(start).iter_mut().all(|it| it.wait().unwrap().success()));
    assert_eq!(tables(&desk, "shared"), tables(&desk, "whole"));
}

#[test]
fn a_killed_study_goes_on_where_it_stopped() {
    let (desk, study) = (Desk::new("kill"), "--sweep trouble=spared,wait --replicates 3");
    desk.run(&format!("{study} --out whole"));
    fs::create_dir(desk.0.join("gate")).unwrap();
    let mut child = desk.command(&format!("{study} --out cut --threads 1")).spawn().unwrap();

    // One thread takes the runs in order, and another shard's tables show those that have ended.
    let (onlooker, start) = (format!("{study} --out cut --shard 9/9"), Instant::now());
    while !desk.run(&onlooker).contains("3 of 6") {
        assert!(start.elapsed() < Duration::from_secs(120));
    }
    desk.assert_fails(&format!("{study} --out cut"), "another process");
    child.kill().and_then(|()| child.wait()).unwrap();
    fs::remove_dir(desk.0.join("gate")).unwrap();

    // As if the kill had come in the middle of a write.
    let progress = fs::read_dir(desk.0.join("cut/.progress")).unwrap().flatten();
    let files = progress.map(|it| it.path()).filter(|it| it.is_file());
    let journal = files.max_by_key(|it| it.metadata().unwrap().len()).unwrap();
    let whole = fs::read(&journal).unwrap();
    fs::write(&journal, &whole[..whole.len() - 5]).unwrap();

    assert!(desk.run(&format!("{study} --out cut")).contains("4 runs done now; 6 of 6"));
    assert_eq!(tables(&desk, "cut"), tables(&desk, "whole"));
    assert!(desk.run(&format!("{study} --out cut")).contains("0 runs done now"));
}

#[test]
fn a_run_that_fails_is_reported_while_the_rest_finish() {
    let desk = Desk::new("failures");
    desk.assert_fails("--sweep trouble=refusal,panic,spared --out out", "2 of 3 runs failed");
    let runs = desk.columns("out/runs.csv", "gone error");
    assert_eq!((&*runs[0], &*runs[2]), (" '=the park is shut", "6 "));
    assert!(runs[1].contains("a walker fell"), "{runs:?}");
}

#[test]
fn a_folder_says_what_made_it_and_refuses_anything_else() {
    let desk = Desk::new("strangers");
    desk.write("design.csv", "walkers\n1\n");
    desk.run("--design design.csv --set drift=2 --out out");
    let (before, settings) = (tables(&desk, "out"), desk.read("out/study.toml"));
    assert!(settings.contains("program = \"specimen\"") && settings.contains("\"drift=2\""));

    desk.assert_fails("--design design.csv --out out", "drift \"2.0\", not \"0.5\"");
    desk.assert_fails("--design design.csv --set drift=2 --ticks 5 --out out", "ticks 4, not 5");
    desk.write("design.csv", "walkers\n2\n");
    desk.assert_fails("--design design.csv --set drift=2 --out out", "design");
    desk.assert_fails("--out .", "files of something else");
    assert_eq!(tables(&desk, "out"), before);
}

#[test]
fn a_folder_is_refused_once_a_file_that_a_parameter_names_has_changed() {
    let (desk, study) = (Desk::new("inputs"), "--set wind=wind.txt --replicates 2 --out out");
    desk.write("wind.txt", "2");
    desk.run(&format!("{study} --shard 1/2"));
    desk.write("wind.txt", "3");
    desk.assert_fails(study, "the file wind.txt");
}

#[cfg(feature = "record")]
#[test]
fn agents_and_fields_are_recorded_with_their_run() {
    let desk = Desk::new("record");
    desk.run("--sweep walkers=1,2 --ticks 5 --record-every 2 --out out");
    let script = "import pandas as pd
walkers, wear = pd.read_parquet('out/Walker'), pd.read_parquet('out/wear')
print(sorted(walkers), walkers.groupby(['run', 'tick']).gone.sum().tolist())
print(list(wear), len(wear), wear[wear.tick == 5].groupby('run').value.sum().tolist())";
    let mut python =
        std::process::Command::new(std::env::var("PYTHON").unwrap_or("python3".into()));
    let output = python.args(["-c", script]).current_dir(&desk.0).output().unwrap();
    assert_eq!(
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        "['gone', 'id', 'run', 'tick', 'yard.x', 'yard.y'] [0.0, 1.0, 2.0, 2.5, 0.0, 2.0, 4.0, 5.0]\n\
         ['run', 'tick', 'x', 'y', 'value'] 48 [5, 10]\n"
    );
}

//! Parameters from flags, files, sweeps and designs.

use crate::Desk;

#[test]
fn help_lists_the_parameters() {
    let help = Desk::new("help").run("--help");
    assert!(["walkers", "How many walk", "0.5", "--sweep"].iter().all(|it| help.contains(it)));
}

#[test]
fn a_flag_wins_over_a_file_and_a_file_over_a_default() {
    let desk = Desk::new("order");
    desk.write("rules.toml", "\u{feff}walkers = 5\r\ndrift = 2\r\n");
    desk.run("--params rules.toml --set walkers=7 --out out");
    assert_eq!(desk.columns("out/runs.csv", "walkers drift label gone"), ["7 2.0 plain 56"]);
}

#[test]
fn a_mistake_is_refused_with_what_would_be_right() {
    let desk = Desk::new("mistakes");
    desk.write("rules.toml", "walker = 5");
    desk.write("fraction.csv", "walkers\n1\n2.5\n");
    desk.write("unclear.csv", "walkers;drift\n1;1,250\n");
    desk.write("unknown.csv", "walkers,speed\n1,2\n");
    desk.write("seeds.csv", "seed\n1\n2\n");
    for (flags, cause) in [
        ("--design seeds.csv --replicates 2", "gives each run its seed"),
        ("--sweep drift=0,01,0,02", "has 0 twice"),
        ("--plot plot.png", ".svg"),
        ("--set walker=1", "walkers, drift, label"),
        ("--params rules.toml", "walkers, drift, label"),
        ("--set walkers=-1", "a whole number from 0 to 4294967295"),
        ("--sweep drift=1,nan", "it takes a number"),
        ("--set trouble=some", "Spared, Refusal, Panic, Wait"),
        ("--design fraction.csv", "line 3"),
        ("--design unclear.csv", "decimals or with thousands"),
        ("--design unknown.csv", "speed"),
        ("--shard 3/2", "the last is 8/8"),
    ] {
        desk.assert_fails(&format!("{flags} --out out"), cause);
        assert!(!desk.0.join("out").exists());
    }
}

#[test]
fn a_sweep_runs_every_combination_in_a_fixed_order() {
    let desk = Desk::new("sweep");
    desk.run("--sweep walkers=1,2 --sweep drift=1,3 --replicates 2 --seed 8 --ticks 1 --out out");
    assert_eq!(
        desk.columns("out/runs.csv", "run walkers seed gone"),
        ["0 1 8 1", "1 1 9 1", "2 1 8 3", "3 1 9 3", "4 2 8 2", "5 2 9 2", "6 2 8 6", "7 2 9 6"]
    );
    assert_eq!(desk.columns("out/ticks.csv", "run tick gone")[14..], ["7 0 0", "7 1 6"]);
}

#[test]
fn a_run_of_a_sweep_is_the_run_of_its_parameters_and_seed() {
    let desk = Desk::new("alone");
    desk.run("--sweep walkers=40,50 --replicates 3 --ticks 30 --threads 3 --out all");
    desk.run("--set walkers=50 --seed 2 --ticks 30 --threads 1 --out one");
    let all = desk.columns("all/ticks.csv", "tick corner");
    assert_eq!(all[4 * 31..5 * 31], desk.columns("one/ticks.csv", "tick corner"));
    assert_ne!(all[4 * 31..5 * 31], all[5 * 31..]);
}

#[test]
fn a_design_reads_the_same_however_it_was_saved() {
    let desk = Desk::new("design");
    let utf16 = "\u{feff}walkers\tdrift\r\n2\t0.25\r\n10\t1.5\r\n".encode_utf16();
    let utf16 = Vec::from_iter(utf16.flat_map(u16::to_le_bytes));
    let forms: [(&[u8], &str); _] = [
        (b"walkers,drift\n2,0.25\n10,1.5", ""),
        (b"\xef\xbb\xbfTrial 4;\r\n;\r\nWalkers;Drift\r\n2;0,25\r\n10;1,5\r\n;\r\n", ""),
        (b"\"\",\"drift\",\"walkers\"\n\"1\",0.25,2\n\"2\",1.5,10\n", ""),
        (b"# walkers drift\n2.0e+00 2.5e-01\n1.0e+01 1.5e+00\n", ""),
        (b"2.0e+00 2.5e-01\n1.0e+01 1.5e+00\n", "--columns walkers,drift"),
        (&utf16, ""),
    ];
    for (nth, (file, flags)) in forms.into_iter().enumerate() {
        desk.write("design.csv", file);
        desk.run(&format!("--design design.csv {flags} --out {nth}"));
        let runs = desk.columns(&format!("{nth}/runs.csv"), "walkers drift gone");
        assert_eq!(runs, ["2 0.25 2", "10 1.5 60"], "{nth}");
    }
}

#[test]
fn text_stays_text_in_a_table_and_a_plot() {
    let desk = Desk::new("text");
    desk.run("--sweep label==1+1,<b>&,-2 --set drift=-1 --out out --plot plot.svg");
    let runs = desk.columns("out/runs.csv", "label drift");
    assert_eq!(runs, ["'=1+1 -1.0", "<b>& -1.0", "'-2 -1.0"]);
    assert!(desk.read("plot.svg").contains("label=&lt;b&gt;&amp;"));
}

#[test]
fn a_load_makes_transient_resources_from_the_saved_parameters() {
    let desk = Desk::new("load");
    desk.run("--set drift=5 --seed 3 --save half");
    desk.run("--load half --csv rest.csv");
    assert_eq!(desk.columns("rest.csv", "tick gone")[4], "8 120");
}

#[test]
fn a_run_that_ends_early_keeps_its_last_values_in_a_plot() {
    let desk = Desk::new("until");
    desk.run("--sweep goal=2,100 --out out");
    assert_eq!(desk.columns("out/runs.csv", "tick gone"), ["2 3", "4 6"]);

    let picture = |runs: [&[[f64; 1]]; 3]| {
        let (mut plot, mut svg) = (ecs::study::Plot::new(["gone"]), Vec::new());
        runs.iter().for_each(|run| plot.add("", (0..).zip(run.iter().map(|it| &it[..]))));
        plot.write(&mut svg).unwrap();
        String::from_utf8(svg).unwrap()
    };
    let long = &[[0.0], [3.0], [6.0]];
    assert_eq!(picture([&[[9.0]], long, &[[3.0]]]), picture([&[[9.0]; 3], long, &[[3.0]; 3]]));
}

#[test]
fn a_table_of_ticks_has_every_replicate_for_as_long_as_one_goes_on() {
    let desk = Desk::new("replicates_until");
    desk.run("--set trouble=Cornered walkers=1 drift=1 --ticks 99 --replicates 6 --out out --csv all.csv");
    let ends = desk.columns("out/runs.csv", "tick");
    let ends = Vec::from_iter(ends.iter().map(|it| it.parse::<u32>().unwrap()));
    let last = *ends.iter().max().unwrap();
    assert!(ends.iter().any(|&end| end < last) && last < 99);
    let row = |tick: u32, end| format!("{tick} {} {}", tick.min(end), u8::from(tick > end));
    let rows = Vec::from_iter(ends.iter().flat_map(|&end| (0..=last).map(move |it| row(it, end))));
    for table in ["out/ticks.csv", "all.csv"] {
        assert_eq!(desk.columns(table, "tick gone has_ended"), rows);
    }

    let flags = "--set trouble=Cornered drift=1 --ticks 99 --design seeds.csv --csv listed.csv";
    desk.write("seeds.csv", "walkers,seed\n1,1\n1,2\n1,3\n1,4\n1,5\n1,6\n");
    assert!(desk.run(flags).contains("over 6 seeds"));
    assert_eq!(desk.columns("listed.csv", "tick gone has_ended"), rows);
    desk.assert_fails(&format!("{flags} --shard 1/2"), "use --out in place of --csv");
}

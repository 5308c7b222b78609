//! Which ticks are recorded.

use crate::*;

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
        "40 {'tick': 79, 'awake': 70000}"
    );
}

#[test]
fn every_is_in_phase_with_another_steps_whenever_they_start_and_after_a_load() {
    fn weigh(clock: Res<Clock>, mut sheep: query!(Sheep { mut weight })) {
        sheep.for_each(|mut weight| *weight = clock.tick() as f32);
    }

    let run = |name, farm: &mut Farm| {
        let folder = folder(name);
        let recorder = Recorder::create(&folder).unwrap().every(5).column::<field!(Sheep.weight)>();
        let mut tick = workload![next_tick, weigh.every(5), recorder.clone()];
        (0..12).for_each(|_| tick.run(farm));
        let mut saved = Vec::new();
        farm.save(&mut saved).unwrap();
        recorder.flush().unwrap();
        (read(&folder.join("Sheep"), "t['tick'].to_pylist(), t['weight'].to_pylist()"), saved)
    };
    let (mut first, mut resumed) = (farm(), farm());
    first.spawn(Sheep::default());
    (0..2).for_each(|_| first.resource_mut::<Clock>().advance());
    let (rows, saved) = run("phase", &mut first);
    assert_eq!(rows, "[3, 8, 13] [3.0, 8.0, 13.0]");
    resumed.load(&saved[..]).unwrap();
    assert_eq!(run("resumed", &mut resumed).0, "[18, 23] [18.0, 23.0]");
}

#[test]
fn each_recorder_has_its_own_turns() {
    let (folders, mut farm) = (["twos", "threes", "round"].map(folder), farm());
    let [twos, threes, round] = folders.each_ref().map(|folder| dog_counter(folder));
    let is_round = |clock: Res<Clock>| clock.tick().is_multiple_of(3);
    let mut tick = workload![next_tick, twos.every(2), threes.every(3), round.run_if(is_round)];
    (0..6).for_each(|_| tick.run(&mut farm));
    drop(tick);
    assert_eq!(folders.map(|folder| ticks_in(&folder)), ["[1, 3, 5]", "[1, 4]", "[3, 6]"]);
}

#[test]
fn a_recorder_keeps_its_turns_as_an_observer() {
    let (folder, mut farm) = (folder("observed"), farm());
    let (mut tick, mut record) = (workload![next_tick], workload![dog_counter(&folder).every(2)]);
    for _ in 0..4 {
        tick.run(&mut farm);
        record.observe(&mut farm);
    }
    drop(record);
    assert_eq!(ticks_in(&folder), "[1, 3]");
}

#[test]
fn a_tick_that_both_the_step_and_a_call_ask_for_is_recorded_once() {
    let (folder, mut farm) = (folder("once"), farm());
    let recorder = dog_counter(&folder);
    let mut step = workload![recorder.clone()];
    recorder.record(&farm).unwrap();
    step.run(&mut farm);
    farm.resource_mut::<Clock>().advance();
    step.run(&mut farm);
    recorder.record(&farm).unwrap();
    recorder.flush().unwrap();
    assert_eq!(ticks_in(&folder), "[0, 1]");
}

#[test]
fn a_forgotten_next_tick_is_an_error_for_the_step_and_for_a_call() {
    let (recorder, mut farm) = (dog_counter(&folder("stuck")), farm());
    let mut both = || {
        let step = workload![recorder.clone()].try_run(&mut farm).map_err(|it| it.to_string());
        [step, recorder.record(&farm).map_err(|it| it.to_string())]
    };
    assert_eq!(both(), [Ok(()), Ok(())]);
    for error in both().map(Result::unwrap_err) {
        assert!(error.contains("still at tick 0: list `next_tick`"), "{error}");
    }
}

#[test]
fn a_world_that_is_taken_back_cannot_record_its_ticks_again() {
    let (folder, mut farm) = (folder("restored"), farm());
    let recorder = dog_counter(&folder);
    let mut tick = workload![next_tick, recorder.clone()];
    tick.run(&mut farm);
    let snapshot = farm.snapshot();
    (0..2).for_each(|_| tick.run(&mut farm));
    farm.restore(&snapshot);
    for now in [2, 3] {
        let error = tick.try_run(&mut farm).unwrap_err().to_string();
        assert!(error.contains(&format!("at tick {now}, but tick 3 is recorded")), "{error}");
        assert!(recorder.record(&farm).is_err());
    }
    recorder.flush().unwrap();
    assert_eq!(ticks_in(&folder), "[1, 2, 3]");
}

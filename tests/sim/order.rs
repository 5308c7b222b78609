use crate::*;

#[test]
fn every_order_of_a_familys_matching_rows_is_as_likely() {
    let (mut garden, mut dice) = (small_garden(1), Dice::new(1));
    let ants =
        garden.spawn_batch_with((0..4).map(|load| (Ant { load }, (load != 1).then_some(Busy))));
    garden.spawn_with(Bee { load: 9, host: None }, Busy);
    garden.despawn(ants[2]);
    let mut bugs = garden.query::<query!(Bug { load }, with Busy)>();
    assert_uniform(
        6,
        (0..3000)
            .map(|_| Vec::from_iter(bugs.shuffled(&mut dice).map(|bug| *bugs.get(bug).unwrap()))),
    );
    assert_uniform(
        6,
        (0..3000).map(|_| {
            let mut loads = Vec::new();
            bugs.for_each_shuffled(&mut dice, |&load, _| loads.push(load));
            assert_eq!(loads.iter().sum::<u64>(), 12);
            loads
        }),
    );
}

#[test]
fn each_row_is_visited_once_and_sees_the_writes_before_it() {
    #[system]
    fn outdo(mut ants: query!(Ant { mut load }), mut dice: Dice) {
        for ant in ants.shuffled(&mut dice) {
            *ants.get_mut(ant).unwrap() = ants.iter().max().unwrap() + 1;
        }
    }

    #[system]
    fn engage(mut bugs: query!(Ant | Bee { mut load }, entry Busy, without Busy), mut dice: Dice) {
        bugs.for_each_shuffled(&mut dice, |(load, mut busy), _| {
            *load += 1000;
            busy.set(true);
        });
    }

    let mut garden = small_garden(1);
    garden.spawn_batch((0..200).map(|_| Ant { load: 0 }));
    workload![outdo, engage, engage].run(&mut garden);
    let mut loads =
        Vec::from_iter(garden.query::<query!(Ant { load }, with Busy)>().iter().copied());
    assert!(!loads.is_sorted());
    loads.sort();
    assert_eq!(loads, Vec::from_iter(1001..=1200));
}

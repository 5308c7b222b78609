use ecs::persist::Persist;
use ecs::prelude::*;

#[derive(Archetype)]
struct Score(#[ecs(tracked)] u32, #[ecs(link(index))] Option<Id<Score>>);

#[derive(Archetype)]
struct Boxed<T>(T)
where
    T: Copy;

subscription! {
    #[derive(Debug, PartialEq)]
    struct Bonus(u32);

    #[derive(Debug, PartialEq)]
    enum Round { Waiting, Playing(u8, char) }
}

world! {
    struct Board { archetypes: [Score(Bonus, enum Round), Boxed<i8>], resources: { seen: Vec<u32> } }
}

fn board() -> Board {
    Board::new(BoardResources { seen: Vec::new() })
}

#[test]
fn queries_name_fields_by_position() {
    #[system]
    fn award(mut scores: query!(Score { mut 0 }, Bonus { 0 })) {
        scores.for_each(|(mut score, bonus)| *score += bonus);
    }
    #[system]
    fn note(scores: query!(Score { 0 }, changed 0), mut seen: ResMut<Vec<u32>>) {
        seen.extend(scores.iter());
    }
    #[system]
    fn count(leaders: query!(Score { @id }), fans: Children<field!(Score.1)>) {
        assert_eq!(leaders.iter().map(|id| fans.of(id).count()).sum::<usize>(), 1);
    }

    let mut board = board();
    let leader = board.spawn_with(Score(10, None), Bonus(5));
    board.spawn(Score(1, Some(leader)));
    let mut tick = workload![award, note, count];
    tick.run(&mut board);
    board.resource_mut::<Vec<u32>>().clear();
    tick.run(&mut board);
    assert_eq!(board.resource::<Vec<u32>>(), &[20]);
}

#[test]
fn rows_are_tuple_structs_too() {
    let mut board = board();
    let (score, boxed) = (board.spawn(Score(1, None)), board.spawn(Boxed(-1)));
    *board.get_mut(score).unwrap().0 += 1;
    assert_eq!(format!("{:?}", board.get(score).unwrap()), "Score(2, None)");
    assert_eq!(*board.get(boxed).unwrap().0, -1);
}

#[test]
fn payloads_and_states_come_back_from_a_file() {
    let (mut saved, mut loaded, mut file) = (board(), board(), Vec::new());
    let score = saved.spawn_with(Score(1, None), (Bonus(5), Playing(2, 'x')));
    saved.save(&mut file).unwrap();
    loaded.load(&file[..]).unwrap();
    assert_eq!(loaded.state_of::<Round>(score), Some(Round::Playing(2, 'x')));
    assert_eq!(loaded.unsubscribe::<Bonus>(score), Some(Bonus(5)));
}

//! What a model in continuous time does at each event.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ecs::prelude::*;
use ecs::sim::{Dice, Timeline};

use crate::plain::{Key, Keys};
use crate::race::{Job, Side, job};

pub const JOBS: &[Job] = &[
    job("next_event", [100, 300_000], next_event),
    job("draw_a_member", [1000, 1_000_000], draw_a_member),
];

const EVENTS: usize = 1000;

/// So many events wait, and each schedules another. The plain heap can cancel too, by a key that goes stale.
fn next_event(size: usize) -> [Side; 2] {
    #[derive(Default)]
    struct Heap {
        now: f64,
        scheduled: u64,
        due: BinaryHeap<Reverse<(u64, u64, Key)>>,
        keys: Keys,
        events: Vec<u32>,
    }
    impl Heap {
        fn schedule(&mut self, delay: f64, event: u32) {
            self.due.push(Reverse(((self.now + delay).to_bits(), self.scheduled, self.keys.add())));
            self.events.push(event);
            self.scheduled += 1;
        }

        fn next(&mut self) -> Option<u32> {
            let mut due = std::iter::from_fn(|| self.due.pop());
            let (time, row) = due.find_map(|Reverse(it)| Some((it.0, self.keys.row(it.2)?)))?;
            self.now = f64::from_bits(time);
            self.keys.remove(row);
            Some(self.events.swap_remove(row))
        }
    }
    let (mut timeline, mut heap, mut dice) = (Timeline::new(), Heap::default(), Dice::new(1));
    for (event, delay) in (0..size as u32).map(|event| (event, dice.range(0.0..1.0))) {
        timeline.schedule(delay, event);
        heap.schedule(delay, event);
    }
    let (mut our_dice, mut their_dice) = (dice.clone(), dice);
    let ours = move |timeline: &mut Timeline<u32>| {
        for _ in 0..EVENTS {
            let event = timeline.next_event().unwrap();
            timeline.schedule(our_dice.range(0.0..1.0), event);
        }
    };
    let plain = move |heap: &mut Heap| {
        for _ in 0..EVENTS {
            let event = heap.next().unwrap();
            heap.schedule(their_dice.range(0.0..1.0), event);
        }
    };
    [
        Side::new(timeline, ours, |it| it.now().to_bits()),
        Side::new(heap, plain, |it| it.now.to_bits()),
    ]
}

#[derive(Archetype)]
struct Person;

subscription! { struct Ill; }
world! { struct Town { archetypes: [Person(Ill)] } }

/// One in a hundred is ill. A random one of those recovers, and a random well one falls ill. The plain code
/// has a list of each kind, in which each person knows its place.
fn draw_a_member(size: usize) -> [Side; 2] {
    struct Lists {
        members: [Vec<u32>; 2],
        places: Vec<u32>,
    }
    let mut town = Town::new();
    let ids = town.spawn_batch((0..size).map(|_| Person));
    ids.iter().step_by(100).for_each(|&id| _ = town.subscribe(id, Ill));
    let count = town.group_len::<Person, Ill>() as u32;
    let members = [(0..count).collect(), (count..size as u32).collect()];
    let lists = Lists { members, places: (0..count).chain(0..size as u32 - count).collect() };

    let (mut our_dice, mut their_dice) = (Dice::new(1), Dice::new(1));
    let ours = move |town: &mut Town| {
        for _ in 0..EVENTS / 2 {
            let well = town.query::<query!(Person { @id }, without Ill)>().random(&mut our_dice);
            town.subscribe(well.unwrap(), Ill);
            let ill = town.query::<query!(Person { @id }, with Ill)>().random(&mut our_dice);
            town.unsubscribe::<Ill>(ill.unwrap());
        }
    };
    let plain = move |Lists { members, places }: &mut Lists| {
        for from in (1..=EVENTS).map(|event| event % 2) {
            let at = their_dice.range(0..members[from].len());
            let person = members[from].swap_remove(at);
            members[from].get(at).inspect(|&&moved| places[moved as usize] = at as u32);
            places[person as usize] = members[1 - from].len() as u32;
            members[1 - from].push(person);
        }
    };
    [
        Side::new(town, ours, |town| town.group_len::<Person, Ill>() as u64),
        Side::new(lists, plain, |lists| lists.members[0].len() as u64),
    ]
}

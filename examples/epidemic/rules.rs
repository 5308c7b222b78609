//! An illness that spreads along a random network of contacts, and leaves people immune.

use ecs::prelude::*;
use ecs::relation::{Pairs, Relations};
use ecs::sim::*;
use serde::{Deserialize, Serialize};

const CONTAGION: f64 = 0.07;
const TICKS_ILL: u64 = 4;

#[derive(Archetype)]
pub struct Person;

subscription! {
    #[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
    pub enum Health { Susceptible, Infected, Recovered }
}

ecs::relation! {
    #[derive(Serialize, Deserialize)]
    pub struct Contact(Person <-> Person);
}

/// Each one's next state.
pub type Course = Timers<Person, Health>;

world! {
    pub struct Model {
        archetypes: [Person(enum Health)],
        relations: [Contact],
        resources: { clock: Clock, course: Course },
    }
}

pub fn new(people: usize, seed: u64) -> Model {
    let (mut model, mut dice) = (
        Model::new(ModelResources { clock: Clock::new(seed), course: Course::new() }),
        Dice::new(seed),
    );
    let (ids, mut contacts) =
        (model.spawn_batch_with((0..people).map(|_| (Person, Susceptible))), model.pairs_mut());
    while contacts.len() < 4 * people {
        let [a, b] = [(); 2].map(|()| ids[dice.range(0..people)]);
        if a != b {
            contacts.insert(a, b, Contact);
        }
    }
    for &id in ids.iter().step_by(1000) {
        Live::<Course>::of(&mut model).set(id, 0, Health::Infected);
    }
    workload![progress].run(&mut model);
    model
}

pub fn tick() -> Workload<Model> {
    workload![next_tick, spread, progress]
}

#[system]
fn spread(
    ill: query!(Person { @slot }, with Infected),
    well: query!(Person, with Susceptible),
    (contacts, mut course, mut dice, clock): (Pairs<Contact>, Live<Course>, Dice, Res<Clock>),
) {
    for (contact, _) in ill.iter().flat_map(|person| contacts.of(person)) {
        if well.contains(contact) && dice.chance(CONTAGION) {
            course.set(contact, clock.tick(), Health::Infected);
        }
    }
}

#[system]
fn progress(mut people: query!(Person, entry Health), mut course: Live<Course>, clock: Res<Clock>) {
    while let Some((person, state)) = course.next_due(clock.tick()) {
        people.get_mut(person).into_iter().for_each(|mut health| health.set(state));
        if state == Health::Infected {
            course.set(person, clock.tick() + TICKS_ILL, Health::Recovered);
        }
    }
}

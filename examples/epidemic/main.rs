//! An illness that spreads along a random network of contacts, and leaves people immune.

use ecs::relation::{Pairs, Relations};
use ecs::study::prelude::*;
use serde::{Deserialize, Serialize};

const CONTAGION: f64 = 0.07;
const TICKS_ILL: u64 = 4;

parameters! {
    struct Rules {
        /// Each has eight contacts on average
        people: usize = 100_000,
    }
}

#[derive(Archetype)]
struct Person;

subscription! {
    #[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
    enum Health { Susceptible, Infected, Recovered }
}

ecs::relation! {
    #[derive(Serialize, Deserialize)]
    struct Contact(Person <-> Person);
}

/// Each one's next state.
type Course = Timers<Person, Health>;

model! {
    struct Model { archetypes: [Person(enum Health)], relations: [Contact], resources: { course: Course } }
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

fn start(Rules { people }: Rules, seed: u64) -> Outcome<Model> {
    if people < 10 {
        return Err("fewer than ten people cannot have eight contacts each at random".into());
    }
    let (mut model, mut dice) =
        (Model::new(seed, ModelResources { course: Course::new() }), Dice::new(seed));
    let ids = model.spawn_batch_with((0..people).map(|_| (Person, Susceptible)));
    let mut contacts = model.pairs_mut();
    while contacts.len() < 4 * people {
        let [a, b] = [(); 2].map(|()| ids[dice.range(0..people)]);
        if a != b {
            contacts.insert(a, b, Contact);
        }
    }
    for &id in ids.iter().step_by(1000) {
        model.subscribe(id, Infected);
        Live::<Course>::of(&mut model).set(id, TICKS_ILL, Health::Recovered);
    }
    Ok(model)
}

/// The network has no geography, so this shows the first 10,000 in rows.
fn paint(model: &Model, canvas: &mut Canvas) {
    for (nth, id) in (0..10_000).zip(&model.query::<query!(Person { @id })>()) {
        if let Some(state) = model.state_of::<Health>(id) {
            canvas.square([nth % 100, nth / 100], 1.0, state as u8);
        }
    }
}

fn main() -> ExitCode {
    Study::new(start, || workload![spread, progress])
        .ticks(200)
        .sizes(Rules { people: 10_000 }, Rules { people: 1_000_000 })
        .count::<query!(Person, with Susceptible)>("susceptible")
        .count::<query!(Person, with Infected)>("infected")
        .count::<query!(Person, with Recovered)>("recovered")
        .paint(paint)
        .run()
}

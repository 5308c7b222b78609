//! A world with one of each thing that the explorer shows.

use ecs::prelude::*;
use ecs::relation::Relations;
use ecs::sim::{Clock, next_tick};
use ecs::spatial::{Grid, GridLayout, grid};
use serde::{Deserialize, Serialize};

#[derive(Archetype, Default)]
pub struct Person {
    pub pos: [f32; 2],
    #[ecs(index(unique))]
    pub name: String,
    #[ecs(tracked)]
    pub age: u8,
    pub savings: u64,
    pub luck: f64,
    #[ecs(link)]
    pub parent: Option<Id<Person>>,
}

subscription! {
    pub struct Ill { pub days: u8 }
    pub enum Mood { Calm, Cross }
}

ecs::relation! {
    #[derive(Clone, Debug, Serialize, Deserialize)]
    pub struct Owes(Person -> Person) { pub sum: u32 }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub wage: u64,
    pub motto: String,
}

pub type Streets = grid!(Person { pos });

world! {
    pub struct Town {
        archetypes: [Person(Ill, enum Mood)],
        relations: [Owes],
        resources: { clock: Clock, rules: Rules, streets: Streets },
    }
}

#[system]
fn earn(person: each!(Person { mut savings }), rules: Res<Rules>) {
    *person.savings = person.savings.wrapping_add(rules.wage);
}

#[system]
fn walk(person: each!(Person { mut pos })) {
    person.pos[1] = (person.pos[1] + 1.0) % 100.0;
}

pub fn id(nth: usize) -> String {
    format!("Person#{nth}v1")
}

/// The first is everyone else's parent, and owes the second. Every third is ill.
pub fn town(len: usize) -> (Town, Workload<Town>) {
    let streets = Grid::new(GridLayout::bounded([0.0; 2], [100.0; 2], 10.0).unwrap());
    let rules = Rules { wage: 1, motto: "<b>work</b>".to_owned() };
    let (mut town, mut all) =
        (Town::new(TownResources { clock: Clock::new(1), rules, streets }), Vec::new());
    for nth in 0..len {
        let (pos, name) = ([(nth % 100) as f32, (nth / 100 % 100) as f32], format!("person {nth}"));
        let (age, parent) = ((nth * 7 % 90) as u8, all.first().copied());
        all.push(
            town.spawn_with(Person { pos, name, age, parent, ..Person::default() }, Mood::Calm),
        );
        if nth % 3 == 0 {
            town.subscribe(all[nth], Ill { days: 3 });
        }
    }
    town.pairs_mut::<Owes>().insert(all[0], all[1], Owes { sum: 5 });
    (town, workload![next_tick, earn, walk])
}

//! What the farm lacks: families, states, indexes, relations and the resources of `ecs::sim`.
//!
//! It extends the schema of `tests/saving/modelling.rs`, so that the samples there load into it.
//! No value can make its systems panic.

use std::collections::BTreeMap;
use std::hint::black_box;

use ecs::family;
use ecs::index::Index;
use ecs::prelude::*;
use ecs::relation::{PairsMut, Relations};
use ecs::sim::{Area, Clock, Dice, Field, Lattice, Live, Timers};
use serde::{Deserialize, Serialize};

#[derive(Archetype)]
pub struct Hero {
    #[ecs(index(unique))]
    name: String,
    #[ecs(link(index))]
    foe: Option<Being>,
    slain: Vec<Being>,
    #[ecs(rewrite_ids)]
    debts: BTreeMap<Id<Hero>, Vec<Being>>,
}

#[derive(Archetype)]
pub struct Orc {}

#[derive(Archetype)]
pub struct Imp {}

family! { pub enum Being { Hero, Orc, Imp } }

subscription! { pub enum Mood { Calm, Angry { heat: u8 } } }

ecs::relation! {
    #[derive(Serialize, Deserialize)]
    pub struct Fears(Being -> Being) { much: u8 }

    #[derive(Serialize, Deserialize)]
    pub struct Knows(Hero <-> Hero) { through: Being }
}

type Ground = Lattice<Being, u8>;
type Alarms = Timers<Being, String>;

world! {
    pub struct Realm {
        archetypes: [Orc, Imp, Hero(enum Mood)],
        relations: [Fears, Knows],
        resources: {
            #[ecs(tracked)] year: u16,
            clock: Clock,
            dice: Dice,
            grass: Field<f32>,
            ground: Ground,
            alarms: Alarms,
        },
        events: [family::Despawned<Being>],
    }
}

impl Realm {
    fn empty() -> Self {
        let area = Area::wrapping(3, 2).unwrap();
        Self::new(RealmResources {
            year: 0,
            clock: Clock::new(1),
            dice: Dice::new(2),
            grass: Field::new(area, 0.5),
            ground: Ground::shared(area),
            alarms: Alarms::new(),
        })
    }

    pub fn peopled() -> Self {
        let mut realm = Self::empty();
        let (orc, imp) = (Being::from(realm.spawn(Orc {})), Being::from(realm.spawn(Imp {})));
        let [ann, bo, cy] = [("Ann", imp), ("Bo", orc), ("Cy", imp)].map(|(name, foe)| {
            let (slain, debts) = (vec![orc], BTreeMap::new());
            realm.spawn_with(Hero { name: name.into(), foe: Some(foe), slain, debts }, Calm)
        });
        realm.subscribe(bo, Angry { heat: 9 });
        realm.get_mut(ann).unwrap().debts.insert(cy, vec![imp]);
        for (much, other) in (1..).zip([orc, imp, cy.into()]) {
            realm.pairs_mut().insert(bo, other, Fears { much });
        }
        realm.pairs_mut().insert(ann, cy, Knows { through: imp });
        for (x, being) in (0..).zip([imp, ann.into(), bo.into()]) {
            _ = Live::<Ground>::of(&mut realm).insert_with(being, [x, 1], 7);
            Live::<Alarms>::of(&mut realm).set(being, 3 * u64::from(x), "wake".into());
        }
        realm
    }
}

#[system]
fn look(
    heroes: query!(Hero { @id, name }),
    names: Index<field!(Hero.name)>,
    mut dead: EventReader<family::Despawned<Being>>,
    (mut grass, mut dice): (ResMut<Field<f32>>, ResMut<Dice>),
) {
    heroes.for_each(|(id, name)| assert!(names.of(name).any(|named| named == id)));
    black_box((dead.read().count(), dice.range(0..9), grass.sample([1.5, 0.5])));
    grass.diffuse(0.5);
}

#[system]
fn meet(
    all: query!(Being { @id }),
    heroes: query!(Hero { @id }),
    (mut fears, mut knows): (PairsMut<Fears>, PairsMut<Knows>),
) {
    for (hero, other) in heroes.iter().zip(&all) {
        black_box((fears.of(hero).count(), fears.to(other).count(), knows.of(hero).count()));
        fears.insert(other, hero, Fears { much: 0 });
    }
    knows.retain(|_, knows| all.contains(knows.through));
}

#[system]
fn roam(mut ground: Live<Ground>, mut alarms: Live<Alarms>, mut dice: Dice) {
    if let Some((being, why)) = alarms.next_due(3) {
        let cell = ground.random_empty(&mut dice);
        black_box(ground.move_to(being, cell));
        alarms.set(being, 9, why);
    }
    assert_eq!((ground.iter().count(), alarms.iter().count()), (ground.len(), alarms.len()));
}

#[system]
fn turn_over(all: query!(Being { @id }), mut dead: Despawner<Being>, mut born: Spawner<Imp>) {
    dead.despawn(all.iter().next());
    born.spawn(Imp {});
}

pub fn tick() -> Workload<Realm> {
    workload![look, meet, roam, turn_over]
}

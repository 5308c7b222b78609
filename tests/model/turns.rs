//! Births and deaths within one system. After each deed, all that claims to be live must agree with a model
//! in which the deed took effect at once.

use std::collections::{BTreeMap, BTreeSet};

use ecs::prelude::*;
use ecs::relation::{PairsMut, Relations};
use ecs::sim::{Area, Dice, Lattice, Live, Moore, Timers};
use proptest::collection::vec;
use proptest::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Archetype)]
struct Fish {
    secret: u64,
    /// Ids in a plain field, which a parcel must rewrite.
    seen: Vec<Creature>,
}

#[derive(Archetype)]
struct Louse {
    #[ecs(link(cascade))]
    host: Option<Creature>,
}

ecs::family! { enum Creature { Fish, Louse } }
ecs::relation! {
    #[derive(Clone, Serialize, Deserialize)]
    struct Knows(Creature <-> Creature);
}

type Water = Lattice<Creature, u8>;
type Alarms = Timers<Creature>;

world! {
    struct Sea {
        archetypes: [Fish, Louse],
        relations: [Knows],
        resources: { water: Water, alarms: Alarms, #[ecs(transient)] model: Model },
    }
}

const SIDE: u32 = 4;
/// No other eight bytes of a file begin like a secret.
const SECRET: u64 = 0x5ec2_e75e_c2e7_0000;

#[derive(Clone, Default)]
struct Model {
    /// Each with its host.
    alive: BTreeMap<Creature, Option<Creature>>,
    /// Every id there has been, so that deeds also meet dead ones.
    all: Vec<Creature>,
    cells: BTreeMap<Creature, [u32; 2]>,
    timers: BTreeMap<Creature, u64>,
    pairs: BTreeSet<[Creature; 2]>,
    is_shared: bool,
}

impl Model {
    fn pick(&self, pick: usize) -> Option<Creature> {
        self.all.get(pick.checked_rem(self.all.len())?).copied()
    }

    fn add(&mut self, id: Creature, host: Option<Creature>) {
        self.all.push(id);
        self.alive.insert(id, host);
    }

    fn kill(&mut self, id: Creature) -> bool {
        let was_alive = self.alive.remove(&id).is_some();
        self.cells.remove(&id);
        self.timers.remove(&id);
        self.pairs.retain(|pair| !pair.contains(&id));
        let lice = self.alive.iter().filter(|it| *it.1 == Some(id)).map(|it| *it.0);
        Vec::from_iter(lice).into_iter().for_each(|louse| _ = self.kill(louse));
        was_alive
    }

    fn place(&mut self, id: Creature, cell: [u32; 2]) -> bool {
        let is_free = self.is_shared || self.cells.iter().all(|it| *it.0 == id || *it.1 != cell);
        let fits = is_free && self.alive.contains_key(&id);
        self.cells.extend(fits.then_some((id, cell)));
        fits
    }

    fn check(&self, water: &Water, alarms: &Alarms) {
        assert_eq!(
            (BTreeMap::from_iter(water.iter()), water.len()),
            (self.cells.clone(), self.cells.len())
        );
        let taken = BTreeSet::from_iter(self.cells.values());
        assert_eq!(water.empty_cells(), (SIDE * SIDE) as usize - taken.len());
        let mut dice = Dice::new(1);
        let drawn = BTreeSet::from_iter((0..250).filter_map(|_| water.random_empty(&mut dice)));
        assert!(drawn.len() == water.empty_cells() && drawn.iter().all(|it| !taken.contains(it)));
        let around =
            self.cells.values().filter(|&&[x, y]| x < 3 && y < 3 && [x, y] != [1, 1]).count();
        assert_eq!(water.count_around([1, 1], Moore(1), |_| true), around);
        assert_eq!(water.neighbours([1, 1], Moore(1)).count(), around);

        let timers = BTreeMap::from_iter(alarms.iter().map(|(id, tick, ())| (id, tick)));
        assert_eq!((timers, alarms.len()), (self.timers.clone(), self.timers.len()));
        for &id in &self.all {
            assert_eq!(water.cell_of(id), self.cells.get(&id).copied());
            assert_eq!(alarms.get(id).map(|it| it.0), self.timers.get(&id).copied());
        }
    }

    fn check_pairs(&self, knows: &PairsMut<Knows>) {
        assert_eq!((knows.len(), knows.iter().count()), (self.pairs.len(), self.pairs.len()));
        assert!(self.pairs.iter().all(|&[a, b]| knows.contains(b, a)));
        for &id in &self.all {
            let partners = self.pairs.iter().filter(|pair| pair.contains(&id)).count();
            assert_eq!((knows.of(id).len(), knows.of(id).count()), (partners, partners));
        }
    }
}

/// A kind of deed, two picks and a cell.
type Deed = (u8, usize, usize, [u32; 2]);

#[system]
fn take_turns(
    mut creatures: query!(Creature { @id }),
    (mut water, mut alarms, mut knows): (Live<Water>, Live<Alarms>, PairsMut<Knows>),
    (mut born, mut dead): (Spawner<Fish>, Despawner<Creature>),
    (mut model, deeds): (ResMut<Model>, Config<Vec<Deed>>),
) {
    let (mut deeds, mut waiting) = (deeds.iter(), BTreeSet::from_iter(model.alive.keys().copied()));
    creatures.for_each_shuffled(&mut Dice::new(2), |me, _| {
        assert!(waiting.remove(&me) && model.alive.contains_key(&me), "{me:?} is dead, and acts");
        for &(kind, a, b, cell) in deeds.by_ref().take(4) {
            // The latest are the likeliest, so that newborns are met.
            let (a, b) = (
                model.all[model.all.len() - 1 - a % model.all.len().min(9)],
                model.pick(b).unwrap(),
            );
            match kind {
                0 => {
                    let id = born
                        .spawn(Fish { secret: SECRET + model.all.len() as u64, seen: vec![me] })
                        .into();
                    model.add(id, None);
                    assert_eq!(water.insert_with(id, cell, 0), model.place(id, cell));
                    if water.cell_of(id).is_none() {
                        assert!(dead.despawn(id) && model.kill(id));
                    }
                }
                1 => assert_eq!(dead.despawn(a), model.kill(a)),
                2 => assert_eq!(dead.despawn(b), model.kill(b)),
                3 | 4 => assert_eq!(water.insert_with(b, cell, 0), model.place(b, cell)),
                5 => {
                    let is_alive = model.alive.contains_key(&b);
                    assert_eq!(alarms.set(b, cell[0].into(), ()), is_alive);
                    model.timers.extend(is_alive.then_some((b, cell[0].into())));
                }
                6 => match alarms.next_due(0) {
                    Some((id, ())) => assert_eq!(model.timers.remove(&id), Some(0)),
                    None => assert!(model.timers.values().all(|&tick| tick > 0)),
                },
                _ => {
                    let are_alive = [a, b].iter().all(|it| model.alive.contains_key(it));
                    assert_eq!(knows.insert(a, b, Knows), are_alive);
                    model.pairs.extend(are_alive.then_some([a.min(b), a.max(b)]));
                }
            }
            model.check(&water, &alarms);
            model.check_pairs(&knows);
            assert!(model.all.iter().all(|id| dead.is_alive(*id) == model.alive.contains_key(id)));
        }
    });
    assert!(waiting.iter().all(|id| !model.alive.contains_key(id)), "one that lives had no turn");
}

#[derive(Clone, Debug)]
enum Step {
    Spawn {
        host: usize,
    },
    Turns(Vec<Deed>),
    /// The lattice and the timers are out of the world while one dies.
    DieUnseen(usize),
    /// A fish and its lice are taken and adopted.
    Travel(usize),
    /// One dies, and the world is saved before its row is cleaned up.
    SaveAndLoad(usize),
}

fn step() -> impl Strategy<Value = Step> {
    let pick = || 0..1000_usize;
    let deed = (0..9_u8, pick(), pick(), [0..SIDE, 0..SIDE]);
    prop_oneof![
        4 => pick().prop_map(|host| Step::Spawn { host }),
        3 => vec(deed, 1..30).prop_map(Step::Turns),
        1 => pick().prop_map(Step::DieUnseen),
        1 => pick().prop_map(Step::Travel),
        1 => pick().prop_map(Step::SaveAndLoad),
    ]
}

fn empty_water(is_shared: bool) -> Water {
    let area = Area::bounded(SIDE, SIDE).unwrap();
    if is_shared { Water::shared(area) } else { Water::single(area) }
}

fn travel(sea: &mut Sea, model: &mut Model, fish: Id<Fish>) {
    let (old, seen) = (model.clone(), sea.get(fish).unwrap().seen.clone());
    let parcel = sea.take([fish]).unwrap();
    let ids = sea.adopt(&parcel).unwrap();
    let new = |id: Creature| ids.get_any(id.into())?.in_family::<Creature>();
    model.kill(fish.into());
    for (was, id) in old.alive.keys().filter_map(|&was| Some((was, new(was)?))) {
        model.add(id, old.alive[&was].and_then(new));
        model.cells.extend(old.cells.get(&was).map(|&cell| (id, cell)));
        model.timers.extend(old.timers.get(&was).map(|&tick| (id, tick)));
    }
    let pairs = old.pairs.iter().filter_map(|&[a, b]| Some([new(a)?, new(b)?]));
    model.pairs.extend(pairs.map(|[a, b]| [a.min(b), a.max(b)]));
    for (&was, &id) in seen.iter().zip(sea.get(ids.get(fish).unwrap()).unwrap().seen) {
        assert!(
            new(was).map_or(!sea.contains(id), |wanted| id == wanted),
            "{id:?} names a stranger"
        );
    }
}

fn apply(sea: &mut Sea, step: &Step) {
    if let Step::Turns(deeds) = step {
        return workload![take_turns.with(deeds.clone())].run(sea);
    }
    let mut model = std::mem::take(sea.resource_mut::<Model>());
    match *step {
        Step::Spawn { host } => {
            let fish = sea.spawn(Fish {
                secret: SECRET + model.all.len() as u64,
                seen: Vec::from_iter(model.pick(host)),
            });
            model.add(fish.into(), None);
            let host = model.pick(host).unwrap();
            let louse = sea.spawn(Louse { host: Some(host) }).into();
            model.add(louse, Some(host));
            if !model.alive.contains_key(&host) {
                model.kill(louse);
            }
        }
        Step::DieUnseen(pick) => {
            let water = std::mem::replace(sea.resource_mut(), empty_water(false));
            let alarms: Alarms = std::mem::take(sea.resource_mut());
            model.pick(pick).into_iter().for_each(|id| assert_eq!(sea.despawn(id), model.kill(id)));
            *sea.resource_mut() = water;
            *sea.resource_mut() = alarms;
            Live::<Alarms>::of(sea);
        }
        Step::Travel(pick) => {
            if let Some(Creature::Fish(fish)) = model.pick(pick).filter(|&id| sea.contains(id)) {
                travel(sea, &mut model, fish);
            }
        }
        Step::SaveAndLoad(pick) => {
            model.pick(pick).into_iter().for_each(|id| assert_eq!(sea.despawn(id), model.kill(id)));
            let (checksum, mut file) = (sea.checksum().unwrap(), Vec::new());
            sea.save(&mut file).unwrap();
            let words = file.array_windows().map(|&bytes| u64::from_le_bytes(bytes));
            let secrets = BTreeSet::from_iter(words.filter(|word| word >> 16 == SECRET >> 16));
            assert_eq!(secrets, sea.query::<query!(Fish { secret })>().iter().copied().collect());
            sea.load(&file[..]).unwrap();
            assert_eq!(sea.checksum().unwrap(), checksum);
        }
        Step::Turns(_) => unreachable!(),
    }
    *sea.resource_mut() = model;
}

proptest! {
    #![proptest_config(crate::seeded::config(32))]

    #[test]
    fn the_dead_do_nothing(is_shared: bool, steps in vec(step(), 1..30)) {
        let model = Model { is_shared, ..Model::default() };
        let mut sea = Sea::new(SeaResources { water: empty_water(is_shared), alarms: Alarms::new(), model });
        for step in &steps {
            apply(&mut sea, step);
            let model = sea.resource::<Model>().clone();
            model.check(sea.resource(), sea.resource());
            model.check_pairs(&sea.pairs_mut());
            let alive = BTreeSet::from_iter(&sea.query::<query!(Creature { @id })>());
            assert!(alive.iter().eq(model.alive.keys()));
        }
    }
}

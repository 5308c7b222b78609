//! What the swarm should hold, and whether it does.

use std::collections::{BTreeMap, BTreeSet};

use ecs::index::Indexes;
use ecs::prelude::*;
use ecs::relation::Relations;

use super::schema::*;

pub const HIVES: u8 = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InsectModel {
    pub hive: u8,
    pub rival: Option<Insect>,
    /// 0 is calm, 1 is asleep, and any other is the heat of its anger.
    pub mood: Option<u8>,
}

#[derive(Clone, Default)]
pub struct Model {
    pub insects: BTreeMap<Insect, InsectModel>,
    /// Every id there has been, so that operations also meet dead ones.
    pub all: Vec<Insect>,
    pub fears: BTreeMap<[Insect; 2], u32>,
    /// With the lesser first.
    pub knows: BTreeMap<[Insect; 2], u32>,
    pub broken: Vec<[Insect; 2]>,
}

impl Model {
    pub fn pick(&self, pick: usize) -> Option<Insect> {
        self.all.get(pick.checked_rem(self.all.len())?).copied()
    }

    pub fn add(&mut self, id: Insect, insect: InsectModel) {
        self.all.push(id);
        self.insects.insert(id, insect);
    }

    /// Removes what names the dead.
    pub fn prune(&mut self) {
        let alive: BTreeSet<_> = self.insects.keys().copied().collect();
        self.insects
            .values_mut()
            .for_each(|it| it.rival = it.rival.filter(|id| alive.contains(id)));
        let is_broken = |pair: &[Insect; 2], _: &mut u32| !pair.iter().all(|id| alive.contains(id));
        self.broken.extend(self.fears.extract_if(.., is_broken).map(|(pair, _)| pair));
        self.knows.extract_if(.., is_broken).for_each(drop);
    }
}

pub fn mood_number(mood: Mood) -> u8 {
    match mood {
        Mood::Calm => 0,
        Mood::Asleep => 1,
        Mood::Angry { heat, .. } => heat,
    }
}

pub fn contents(world: &Swarm, model: &Model) {
    let all = world.query::<query!(Insect { @id, hive, rival }, maybe Calm, maybe Angry { heat }, maybe Asleep)>();
    let found = all.iter().map(|(id, &hive, rival, calm, heat, asleep)| {
        let mut moods =
            [calm.then_some(0), asleep.then_some(1), heat.copied()].into_iter().flatten();
        let mood = moods.next();
        assert_eq!((moods.next(), world.state_of(id).map(mood_number)), (None, mood));
        (id, InsectModel { hive, rival: all.id_of(rival), mood })
    });
    assert_eq!(found.collect::<BTreeMap<_, _>>(), model.insects);

    let id = |slot| all.id_of(slot).expect("both ends of a pair are alive");
    let (fears, knows) = (world.pairs::<Fears>(), world.pairs::<Knows>());
    let ids = || model.insects.keys().copied();
    let sorted = |mut pairs: Vec<([Insect; 2], u32)>| {
        pairs.sort_unstable();
        pairs
    };
    let wanted = Vec::from_iter(model.fears.clone());
    assert_eq!(
        sorted(fears.iter().map(|((a, b), it)| ([id(a), id(b)], it.much)).collect()),
        wanted
    );
    assert_eq!(
        sorted(ids().flat_map(|a| fears.of(a).map(move |(b, it)| ([a, id(b)], it.much))).collect()),
        wanted
    );
    assert_eq!(
        sorted(ids().flat_map(|b| fears.to(b).map(move |(a, it)| ([id(a), b], it.much))).collect()),
        wanted
    );
    assert!(
        model.fears.iter().all(|(&[a, b], &much)| fears.get(a, b).map(|it| it.much) == Some(much))
    );

    let both_ways: BTreeMap<_, _> =
        model.knows.iter().flat_map(|(&[a, b], &much)| [([a, b], much), ([b, a], much)]).collect();
    let walked = ids().flat_map(|a| knows.of(a).map(move |(b, it)| ([a, id(b)], it.much)));
    assert_eq!(
        (knows.len(), sorted(walked.collect())),
        (model.knows.len(), Vec::from_iter(both_ways))
    );

    let rivalries = ids()
        .flat_map(|to| world.children::<field!(Insect.rival)>(to).map(move |from| ([from, to], 0)));
    let wanted = model.insects.iter().filter_map(|(&from, it)| Some(([from, it.rival?], 0)));
    assert_eq!(sorted(rivalries.collect()), Vec::from_iter(wanted));
}

pub fn indexes(world: &mut Swarm, model: &Model) {
    let those = |is_it: &dyn Fn(&InsectModel) -> bool| {
        BTreeSet::from_iter(model.insects.iter().filter(|it| is_it(it.1)).map(|it| *it.0))
    };
    for value in 0..HIVES {
        let (hives, wanted) = (world.index::<field!(Insect.hive)>(), those(&|it| it.hive == value));
        assert_eq!(
            (hives.of(&value).len(), hives.of(&value).collect()),
            (wanted.len(), wanted.clone())
        );
        assert_eq!(hives.get(&value).ok(), (wanted.len() < 2).then(|| wanted.first().copied()));
        let bees = wanted.into_iter().filter(|it| matches!(it, Insect::Bee(_)));
        assert!(world.index::<field!(Bee.hive)>().of(&value).map(Insect::from).eq(bees));
        let heated = world.index::<field!(Insect(Angry).heat)>().of(&value).collect();
        assert_eq!(those(&|it| value > 1 && it.mood == Some(value)), heated);
    }
}

/// The orders that no remap, snapshot or file may change.
pub fn orders(world: &mut Swarm, model: &Model) -> Vec<Option<Insect>> {
    let mut orders: Vec<_> = world.index::<field!(Insect.hive)>().of(&0).map(Some).collect();
    let (all, fears, knows) =
        (world.query::<query!(Insect)>(), world.pairs::<Fears>(), world.pairs::<Knows>());
    orders.extend(fears.iter().map(|((from, _), _)| all.id_of(from)));
    for &id in model.insects.keys() {
        let partners = fears.of(id).map(|it| it.0).chain(fears.to(id).map(|it| it.0));
        orders.extend(partners.chain(knows.of(id).map(|it| it.0)).map(|slot| all.id_of(slot)));
    }
    orders
}

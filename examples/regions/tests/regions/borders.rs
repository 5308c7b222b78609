//! Nine regions in one process, whose parcels go from hand to hand.

use std::collections::{BTreeMap, BTreeSet};

use ecs::prelude::*;
use regions::demo::{self, Census, Creature, Key, News, SIGHT, Scout, Settings, Steppe};
use regions::exchange::{Error, Map, Region, border};

const SETTINGS: Settings =
    Settings { columns: 3, rows: 3, side: 300, creatures: 100, cargo: 10, seed: 7 };
const TICKS: usize = 80;

struct Regions {
    map: Map,
    worlds: BTreeMap<Region, (Steppe, Workload<Steppe>)>,
}

impl Regions {
    fn new(map: Map) -> Self {
        let start = |region| (region, (SETTINGS.populate([region]).unwrap(), demo::tick()));
        Self { map, worlds: map.regions().map(start).collect() }
    }

    fn tick(&mut self) {
        let mut post = Vec::new();
        for (&home, (world, _)) in &mut self.worlds {
            post.extend(border::send_off(world, &self.map, home).unwrap());
        }
        for letter in post {
            self.worlds.get_mut(&letter.to).unwrap().0.adopt(&letter.parcel).unwrap();
        }
        self.worlds.values_mut().for_each(|(world, workload)| workload.run(world));
    }

    fn worlds(&self) -> impl Iterator<Item = &Steppe> {
        self.worlds.values().map(|(world, _)| world)
    }

    fn positions(&self) -> BTreeMap<Key, [i32; 2]> {
        let mut positions = BTreeMap::new();
        for world in self.worlds() {
            let creatures = world.query::<query!(Creature { key, pos })>();
            positions.extend(creatures.iter().map(|(&key, &pos)| (key, pos)));
        }
        positions
    }

    fn news(&self) -> Vec<(Key, Vec<News>)> {
        let mut all = Vec::new();
        for world in self.worlds() {
            let scouts = world.query::<query!(Creature { key }, Scout { news })>();
            all.extend(scouts.iter().map(|(&key, news)| (key, news.clone())));
        }
        all
    }
}

fn differences_from_one_world(map: Map) -> Vec<String> {
    let mut regions = Regions::new(map);
    let (mut whole, mut workload) = (SETTINGS.populate(map.regions()).unwrap(), demo::tick());
    for _ in 0..TICKS {
        regions.tick();
        workload.run(&mut whole);
    }
    Census::of(regions.worlds()).unwrap().differences(&Census::of([&whole]).unwrap())
}

#[test]
fn nine_regions_equal_one_world() {
    assert_eq!(differences_from_one_world(SETTINGS.map().unwrap()), [""; 0]);
}

#[test]
fn without_ghosts_most_creatures_end_up_different() {
    let blind = Map::new([3, 3], SETTINGS.side.into(), 0.0).unwrap();
    assert!(differences_from_one_world(blind).len() > 450);
}

fn in_view(positions: &BTreeMap<Key, [i32; 2]>, [x, y]: [i32; 2]) -> BTreeSet<Key> {
    let all = positions.iter().map(|(&key, at)| ((at[0] - x).pow(2) + (at[1] - y).pow(2), key));
    let nearest_first: BTreeSet<_> = all.filter(|hit| hit.0 <= SIGHT * SIGHT).collect();
    nearest_first.iter().take(demo::VIEW_LIMITS.max_known.into()).map(|hit| hit.1).collect()
}

#[test]
fn viewers_are_told_the_truth_while_they_and_others_cross() {
    let mut regions = Regions::new(SETTINGS.map().unwrap());
    let map = regions.map;
    let mut mirrors = BTreeMap::<Key, BTreeSet<Key>>::new();
    let (mut scouts_crossed, mut over_corners, mut crossed_in_view) = (0, 0, 0);
    let mut before = regions.positions();
    for _ in 0..TICKS {
        let now = regions.positions();
        let borders_crossed = |key| {
            let owner = |pos: &[i32; 2]| map.owner(pos.map(f64::from));
            let (from, to) = (owner(&before[&key]), owner(&now[&key]));
            u32::from(from.column != to.column) + u32::from(from.row != to.row)
        };
        regions.tick();
        for (scout, news) in regions.news() {
            let mirror = mirrors.entry(scout).or_default();
            let wanted = in_view(&now, now[&scout]);
            let entered = wanted.difference(mirror).copied().map(News::Enter);
            let left = mirror.difference(&wanted).copied().map(News::Leave);
            let (updates, changes): (Vec<_>, Vec<_>) =
                news.into_iter().partition(|news| matches!(news, News::Update(..)));
            assert_eq!(changes, Vec::from_iter(entered.chain(left)));
            let is_true = |news| matches!(news, News::Update(key, pos) if now[&key] == pos);
            assert!(updates.into_iter().all(is_true));

            scouts_crossed += borders_crossed(scout);
            over_corners += borders_crossed(scout) / 2;
            crossed_in_view +=
                wanted.intersection(mirror).map(|&key| borders_crossed(key)).sum::<u32>();
            *mirror = wanted;
        }
        before = now;
    }
    assert!(scouts_crossed > 10 && over_corners > 0 && crossed_in_view > 100);
}

#[test]
fn an_entity_that_outruns_the_neighbours_is_an_error_and_stays() {
    let (map, home) = (SETTINGS.map().unwrap(), Region { column: 0, row: 0 });
    let mut world = SETTINGS.populate([home]).unwrap();
    // In a neighbour, but in sight of the region beyond it.
    *world.query_mut::<query!(Creature { mut pos })>().iter_mut().last().unwrap() = [590, 0];
    let before = world.checksum().unwrap();
    assert!(matches!(border::send_off(&mut world, &map, home), Err(Error::Astray { .. })));
    assert_eq!(world.checksum().unwrap(), before);
}

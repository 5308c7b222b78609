//! Every way of reading a world, against the model.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Debug;
use std::mem;
use std::ptr::NonNull;

use ecs::Stable;
use ecs::prelude::*;

use crate::model::{AntModel, Model, NestModel, Unread};
use crate::schema::*;
use crate::token::Token;

/// Also as often: a repeat on either side is a difference.
#[track_caller]
pub fn same_set<T: Ord + Debug>(
    found: impl IntoIterator<Item = T>,
    wanted: impl IntoIterator<Item = T>,
) {
    let (mut found, mut wanted) = (Vec::from_iter(found), Vec::from_iter(wanted));
    found.sort();
    wanted.sort();
    assert_eq!(found, wanted);
}

pub fn contents(world: &Colony, model: &Model) {
    rows(world, model);
    filters(world, model);
    items(world, model);
    children(world, model);
    tokens(world);
    assert_eq!(*world.resource::<u32>(), model.ticks);
}

fn rows(world: &Colony, model: &Model) {
    assert_eq!(
        (world.count::<Ant>(), world.count::<Nest>()),
        (model.ants.len(), model.nests.len())
    );
    for &id in &model.all_ants {
        let found = world.get(id).map(|ant| AntModel {
            value: *ant.value,
            friend: ant.friend,
            nest: ant.nest,
            red: world.is_subscribed::<Red>(id),
            big: world.is_subscribed::<Big>(id),
            load: world.payload::<Load>(id).map(|load| (*load.weight, load.taker)),
        });
        assert_eq!(found.as_ref(), model.ants.get(&id), "{id:?}");
        assert_eq!(world.contains(id), found.is_some());
    }
    for &id in &model.all_nests {
        let red = world.is_subscribed::<Red>(id);
        let found =
            world.get(id).map(|nest| NestModel { value: *nest.value, queen: nest.queen, red });
        assert_eq!(found.as_ref(), model.nests.get(&id), "{id:?}");
    }
}

fn filters(world: &Colony, model: &Model) {
    macro_rules! check {
        ([$($term:tt)*], |$ant:ident| $matches:expr) => {{
            let query = world.query::<query!(Ant { @id, value }, $($term)*)>();
            let wanted = model.ants.iter().filter(|(_, $ant)| $matches).map(|(&id, ant)| (id, &ant.value));
            let mut by_next = Vec::new();
            for item in &query {
                by_next.push(item);
            }
            same_set(by_next.clone(), wanted);

            let mut by_fold = Vec::new();
            query.for_each(|item| by_fold.push(item));
            let by_runs: Vec<_> = query.runs().flat_map(|(ids, values)| ids.zip(values)).collect();
            let by_get = model.all_ants.iter().filter_map(|&id| query.get(id));
            assert_eq!((&by_fold, &by_runs), (&by_next, &by_next));
            same_set(by_get, by_next.clone());
            assert_eq!((query.len(), query.is_empty()), (by_next.len(), by_next.is_empty()));
            by_next.len()
        }};
    }
    check!([], |_ant| true);
    check!([without Red], |ant| !ant.red);
    check!([with Big, without Load], |ant| ant.big && ant.load.is_none());
    assert_eq!(check!([with Red], |ant| ant.red), world.group_len::<Ant, Red>());
    let red_and_loaded = check!([with Red, with Load], |ant| ant.red && ant.load.is_some());
    assert_eq!(red_and_loaded, world.group_len::<Ant, (Red, Load)>());
}

fn items(world: &Colony, model: &Model) {
    let id_of = |slot: Option<Slot<Ant>>| {
        slot.map(|slot| world.id_of(slot).expect("a link's target is alive"))
    };
    let all = world.query::<query!(Ant { @id, friend }, maybe Load { weight, taker }, maybe Red)>();
    same_set(
        all.iter().map(|(id, friend, load, red)| {
            (id, id_of(friend), load.map(|it| (*it.0, id_of(it.1))), red)
        }),
        model.ants.iter().map(|(&id, ant)| (id, ant.friend, ant.load, ant.red)),
    );

    let loaded = world.query::<query!(Ant { value }, Load { weight })>();
    same_set(
        loaded
            .runs()
            .flat_map(|(values, weights)| values.iter().copied().zip(weights.iter().copied())),
        model.ants.values().filter_map(|ant| Some((ant.value, ant.load?.0))),
    );

    let red = world.query::<query!(Ant | Nest { @id, value }, with Red)>();
    let ants = model.ants.iter().filter(|it| it.1.red).map(|(&id, ant)| (id.into(), &ant.value));
    let nests =
        model.nests.iter().filter(|it| it.1.red).map(|(&id, nest)| (id.into(), &nest.value));
    same_set(&red, ants.chain(nests));
    assert!(red.iter().all(|item| red.get(item.0) == Some(item)));
    assert_eq!(red.len(), red.iter().fold(0, |count, _| count + 1));
}

fn children(world: &Colony, model: &Model) {
    let nests = model.all_nests.iter();
    same_set(
        nests
            .flat_map(|&nest| world.children::<field!(Ant.nest)>(nest).map(move |ant| (ant, nest))),
        model.ants.iter().filter_map(|(&id, ant)| Some((id, ant.nest?))),
    );
    let ants = || model.all_ants.iter().copied();
    same_set(
        ants().flat_map(|queen| {
            world.children::<field!(Nest.queen)>(queen).map(move |nest| (nest, queen))
        }),
        model.nests.iter().filter_map(|(&id, nest)| Some((id, nest.queen?))),
    );
    same_set(
        ants().flat_map(|taker| {
            world.children::<field!(Ant(Load).taker)>(taker).map(move |ant| (ant, taker))
        }),
        model.ants.iter().filter_map(|(&id, ant)| Some((id, ant.load?.1?))),
    );
}

/// Rows that match the same groups are adjacent, and the ungrouped come last.
pub fn group_order(world: &Colony) {
    let ants = world.query::<query!(Ant, maybe Red, maybe Big, maybe Load)>();
    let mut classes: Vec<_> =
        ants.iter().map(|(red, big, load)| [red, red && load, big && load]).collect();
    classes.dedup();
    assert_eq!(classes.len(), classes.iter().collect::<BTreeSet<_>>().len(), "{classes:?}");
    assert!(classes.iter().rev().skip(1).all(|class| *class != [false; 3]), "{classes:?}");
    assert_eq!(world.schema().tables[0].dead, 0);
}

/// Every value in the world is alive, and is there once.
fn tokens(world: &Colony) {
    let ants = world.query::<query!(Ant { token }, maybe Load { token })>();
    let nests = world.query::<query!(Nest { token })>();
    let stable = ants.iter().flat_map(|(own, load)| [own].into_iter().chain(load));
    let mut serials = BTreeSet::new();
    for token in stable.map(|token| &**token).chain(&nests) {
        assert!(!token.is_dropped() && serials.insert(token.serial));
    }
}

/// Where each ant's token is, and its load's.
pub type Addresses = HashMap<Id<Ant>, (NonNull<Token>, Option<NonNull<Token>>)>;

/// No stable value has moved since the last call.
pub fn addresses(world: &Colony, known: &mut Addresses) {
    let ants = world.query::<query!(Ant { @id, token }, maybe Load { token })>();
    for (id, own, load) in &ants {
        let (own, load) = (own.as_ptr(), load.map(Stable::as_ptr));
        let Some((old_own, old_load)) = known.insert(id, (own, load)) else { continue };
        assert!(own == old_own && load.zip(old_load).is_none_or(|(new, old)| new == old), "{id:?}");
    }
}

pub fn events(world: &mut Colony, model: &mut Model) {
    let Unread { spawned, mut despawned, lost_queens, unsent } = mem::take(&mut model.unread);
    assert_eq!(Vec::from_iter(world.read_events::<Spawned<Ant>>().map(|event| event.id)), spawned);
    for event in world.read_events::<Despawned<Ant>>() {
        assert!(despawned.remove(&(event.id, event.row.value)) && !event.row.token.is_dropped());
    }
    assert_eq!(despawned.len(), unsent);
    let broken =
        world.read_events::<LinkBroken<field!(Nest.queen)>>().map(|event| (event.id, event.target));
    same_set(broken, lost_queens);

    let now = model.ids_with_load();
    let mut joined = Vec::from_iter(mem::replace(&mut model.loaded, now.clone()));
    joined.extend(world.read_events::<Subscribed<Ant, Load>>().map(|event| event.id));
    same_set(joined, world.read_events::<Unsubscribed<Ant, Load>>().map(|it| it.id).chain(now));
}

/// What the model leaves open: the order of rows and of children, and the change ticks.
pub fn course(world: &Colony) -> Vec<u64> {
    let mut all = vec![world.checksum().unwrap()];
    for (id, tick) in world.query::<query!(Ant { @id, @tick(value) })>() {
        all.extend([id.to_bits(), tick]);
        all.extend(world.children::<field!(Nest.queen)>(id).map(Id::to_bits));
        all.extend(world.children::<field!(Ant(Load).taker)>(id).map(Id::to_bits));
    }
    for (id, tick) in world.query::<query!(Nest { @id, @tick(value) })>() {
        all.extend([id.to_bits(), tick]);
        all.extend(world.children::<field!(Ant.nest)>(id).map(Id::to_bits));
    }
    all
}

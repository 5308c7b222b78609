use shipyard::{
    AddComponent, AllStoragesViewMut, Delete, EntitiesViewMut, IntoIter, IntoWorkload, UniqueView,
    UniqueViewMut, View, ViewMut, World,
};

use super::{Dice, components, with_hunger};
use crate::bits::places;
use crate::contenders::shipyard::{despawn, motion};
use crate::creature::{BirthT, Energy, Hungry, Key, Pos, Vel, component_fingerprint};
use crate::race::Contender;
use crate::rng::unordered;

fn burn(mut energies: ViewMut<Energy>) {
    (&mut energies).iter().for_each(|energy| energy.0 -= 1.0);
}

fn hunger(energies: View<Energy>, mut hungry: ViewMut<Hungry>) {
    let starving = places(energies.as_slice(), |energy| energy.0 < 0.0);
    starving.filter_map(|at| energies.id_at(at)).for_each(|id| {
        hungry.add_component_unchecked(id, Hungry);
    });
}

fn eat(
    mut hungry: ViewMut<Hungry>,
    mut energies: ViewMut<Energy>,
    keys: View<Key>,
    dice: UniqueView<Dice>,
) {
    let (dice, mut fed) = (*dice, Vec::new());
    (&hungry, &mut energies, &keys).iter().with_id().for_each(|(id, (_, energy, key))| {
        if dice.feed(energy, key) {
            fed.push(id);
        }
    });
    fed.into_iter().for_each(|id| _ = hungry.delete(id));
}

fn die(mut all: AllStoragesViewMut) {
    let dead = all.run(|keys: View<Key>, dice: UniqueView<Dice>| {
        let (dice, mut dead) = (*dice, Vec::new());
        places(keys.as_slice(), |key| dice.dies(key.0)).for_each(|at| dead.extend(keys.id_at(at)));
        dead
    });
    despawn(&mut all, &dead);
}

/// One by one, because `bulk_add_entity` never reuses an id.
fn breed(
    mut entities: EntitiesViewMut,
    (mut pos, mut vel, mut energy): (ViewMut<Pos>, ViewMut<Vel>, ViewMut<Energy>),
    (mut birth_t, mut key): (ViewMut<BirthT>, ViewMut<Key>),
    mut dice: UniqueViewMut<Dice>,
) {
    for creature in dice.births().map(components) {
        entities.add_entity((&mut pos, &mut vel, &mut energy, &mut birth_t, &mut key), creature);
    }
    *dice = dice.next();
}

fn checksum(
    pos: View<Pos>,
    energy: View<Energy>,
    birth_t: View<BirthT>,
    hungry: View<Hungry>,
) -> u64 {
    let all = (&pos, &energy, &birth_t).iter().with_id();
    unordered(all.map(|(id, it)| with_hunger(component_fingerprint(it), hungry.contains(id))))
}

pub fn contender(dice: Dice) -> Contender {
    let mut world = World::new();
    world.add_unique(dice);
    world.bulk_add_entity(dice.founders().map(components));
    let workload = (motion, burn, hunger, eat, die, breed).into_sequential_workload();
    let (tick, _) = workload.build().expect("a sequence is a valid order");
    let step = move |world: &mut World| tick.run_with_world(world).expect("no system fails");
    Contender::new(world, step, |world| world.run(checksum))
}

//! What happens once the hero has acted.

use ecs::prelude::*;
use glam::IVec2;

use crate::level;
use crate::schema::{
    Blow, Creature, Dungeon, Effect, Hasted, Hero, Holder, Item, ItemKind, News, OnFloor, Poisoned,
    Turn,
};

const SIGHT: u32 = 6;
const BARE_DAMAGE: u32 = 2;
const SWORD_DAMAGE: u32 = 3;
const POISON_TURNS: u32 = 4;

pub fn turn() -> Workload<Dungeon> {
    workload![
        hunt.run_if(monsters_keep_up),
        strike,
        suffer_poison,
        wear_off::<Poisoned>,
        wear_off::<Hasted>,
        bury,
        count_turn,
    ]
}

/// Monsters miss every other turn of a hasted hero.
#[system]
fn monsters_keep_up(hasted: query!(Creature, with Hero, with Hasted), turn: Res<Turn>) -> bool {
    hasted.is_empty() || turn.0.is_multiple_of(2)
}

// One query for both sides, since two may not share `pos` even if their filters are disjoint.
#[system]
fn hunt(
    mut creatures: query!(Creature { @id, mut pos }, maybe Hero),
    mut blows: EventWriter<Blow>,
) {
    let Some((target, &goal, _)) = creatures.iter().find(|&(.., is_hero)| is_hero) else { return };
    let mut occupied: Vec<IVec2> = creatures.iter().map(|(_, &pos, _)| pos).collect();

    for (index, (id, pos, _)) in creatures.iter_mut().enumerate() {
        match pos.manhattan_distance(goal) {
            1 => blows.send(Blow { attacker: id, target }),
            2..=SIGHT => {
                let toward = (goal - *pos).signum();
                let steps = [*pos + toward.with_y(0), *pos + toward.with_x(0)];
                let is_free = |step: &IVec2| level::is_floor(*step) && !occupied.contains(step);
                *pos = steps.into_iter().find(is_free).unwrap_or(*pos);
                occupied[index] = *pos;
            }
            _ => {}
        }
    }
}

#[system]
fn strike(
    mut blows: EventReader<Blow>,
    mut creatures: query!(Creature { species, mut health }, entry Poisoned),
    items: query!(Item { kind }),
    carried: Children<Holder>,
    mut news: EventWriter<News>,
) {
    for blow in blows.read() {
        // The hero strikes first, and a monster that falls does not strike back.
        let Some((&attacker, 1.., _)) = creatures.get(blow.attacker) else { continue };
        let Some((target, health, mut poisoned)) = creatures.get_mut(blow.target) else { continue };
        let holds = |kind| carried.of(blow.attacker).any(|item| items.get(item) == Some(&kind));

        let damage = if holds(ItemKind::Sword) { SWORD_DAMAGE } else { BARE_DAMAGE };
        *health = health.saturating_sub(damage);
        news.send(News(format!("The {attacker} hits the {target} for {damage}.")));
        if holds(ItemKind::Fang) && !poisoned.is_subscribed() {
            poisoned.insert(Poisoned { turns_left: POISON_TURNS });
            news.send(News(format!("The {target} is poisoned.")));
        }
    }
}

#[system]
fn suffer_poison(victim: each!(Creature { mut health }, with Poisoned)) {
    *victim.health = victim.health.saturating_sub(1);
}

#[system]
fn wear_off<E: Effect>(
    mut affected: query!(Creature { species }, entry E, with E),
    mut news: EventWriter<News>,
) {
    affected.for_each(|(species, mut effect)| {
        let is_over = effect.retain(|payload| {
            let turns = E::turns_left(payload);
            *turns = turns.saturating_sub(1);
            *turns > 0
        });
        if is_over {
            news.send(News(format!("The {species} is no longer {}.", E::ADJECTIVE)));
        }
    });
}

/// A dead monster drops its loot. What it still holds then goes with it, by the link's cascade.
#[system]
fn bury(
    monsters: query!(Creature { @slot, species, pos, health }, without Hero),
    mut items: query!(Item { kind, mut holder }, entry OnFloor),
    carried: Children<Holder>,
    mut dead: Despawner<Creature>,
    mut news: EventWriter<News>,
) {
    for (slot, species, &pos, _) in monsters.iter().filter(|&(.., &health)| health == 0) {
        news.send(News(format!("The {species} dies.")));
        for item in carried.of(slot) {
            if let Some((&kind, mut holder, mut on_floor)) = items.get_mut(item)
                && kind != ItemKind::Fang
            {
                holder.clear();
                on_floor.insert(OnFloor { pos });
                news.send(News(format!("It drops a {}.", kind.name())));
            }
        }
        dead.despawn(slot);
    }
}

#[system]
fn count_turn(mut turn: ResMut<Turn>) {
    turn.0 += 1;
}

//! A tick of the battle.

use ecs::ResChanged;
use ecs::family;
use ecs::prelude::*;
use ecs::relation::{Pairs, PairsMut};
use ecs::sim::{Clock, next_tick};
use ecs::spatial::{Near, Search};
use glam::Vec2;

use super::recruiting::{FULL_HP, defect, log_in, reinforce};
use super::schema::*;
use super::world::Arena;

const REACH: f32 = 2.0;
const SPEED: f32 = 0.4;
/// The ticks after which a chase is given up.
const PATIENCE: u64 = 40;

pub fn tick() -> Workload<Arena> {
    workload![
        next_tick,
        escalate.every(100),
        proclaim.run_if(rules_changed),
        log_in,
        reinforce,
        choose_targets,
        reconsider,
        flee,
        steer,
        walk,
        strike,
        burn,
        defect,
        forgive.every(8),
        inherit_renown,
        record,
    ]
    .named("arena")
}

#[system]
fn escalate(mut rules: ResMut<Rules>) {
    if rules.damage < 10 {
        rules.damage += 1;
    }
}

#[system]
fn rules_changed(rules: ResChanged<Rules>) -> bool {
    rules.is_changed()
}

#[system]
fn proclaim(clock: Res<Clock>, mut chronicle: ResMut<Chronicle>) {
    chronicle.decrees.push(clock.tick());
}

/// An idle fighter looks around every fourth tick. It goes for whoever has hurt it most, or else for the nearest enemy.
#[system]
fn choose_targets(
    me: each!(Fighter { @id, pos, team, mut target }, entry Mode, with Idle),
    teams: query!(Fighter { team }),
    (field, grudges, clock): (Near<Battlefield>, Pairs<Grudge>, Res<Clock>),
) {
    if AnyId::from(me.id).to_bits() as u64 % 4 != clock.tick() % 4 {
        return;
    }
    let is_enemy = |other| teams.get(other) != Some(me.team);
    let foes = grudges.of(me.id).filter(|&(other, _)| is_enemy(other));
    let worst = foes.max_by_key(|(_, grudge)| grudge.damage).map(|(other, _)| other);
    let nearest = || Some(field.nearest_where(me.pos, SIGHT, |hit| is_enemy(hit.slot))?.slot);
    if me.target.set(worst.or_else(nearest)) {
        me.mode.set(Chasing { since: clock.tick() });
    }
}

#[system]
fn reconsider(me: each!(Fighter { mut target }, entry Mode, without Idle), clock: Res<Clock>) {
    let is_over = match me.mode.get() {
        Some(Mode::Chasing { since }) => {
            me.target.get().is_none() || clock.tick() > since + PATIENCE
        }
        Some(Mode::Fleeing { until }) => clock.tick() >= until,
        Some(Mode::Idle) | None => true,
    };
    if is_over {
        me.target.clear();
        me.mode.set(Idle);
    }
}

#[system]
fn flee(me: each!(Walker { mut hp }, entry Mode, with Chasing), clock: Res<Clock>) {
    if *me.hp < FULL_HP / 4 {
        *me.hp += FULL_HP / 10;
        me.mode.set(Fleeing { until: clock.tick() + 12 });
    }
}

/// With nobody to chase or to run from, a walker heads for the middle.
#[system]
fn steer(
    me: each!(Walker { pos, mut vel, target }, maybe Fleeing),
    places: query!(Fighter { pos }),
    rules: Res<Rules>,
) {
    let way = places.get(me.target).unwrap_or(&Vec2::splat(rules.side() / 2.0)) - me.pos;
    let speed = if me.fleeing {
        -SPEED
    } else if way.length() > REACH / 2.0 {
        SPEED
    } else {
        0.0
    };
    *me.vel = way.normalize_or_zero() * speed;
}

#[system]
fn walk(me: each!(Walker { mut pos, vel }), rules: Res<Rules>) {
    *me.pos = (*me.pos + me.vel).clamp(Vec2::ZERO, Vec2::splat(rules.side()));
}

/// A turret's hit sets its victim alight, and a player's kill counts for its guilds and their allies.
#[system]
fn strike(
    chasers: query!(Fighter { @slot, pos, target }, with Chasing),
    mut victims: query!(Fighter { pos, mut hp }),
    mut flammable: query!(Walker, entry Burning),
    mut guilds: query!(Guild { mut kills }),
    (mut grudges, members, allies): (PairsMut<Grudge>, Pairs<MemberOf>, Pairs<Allied>),
    mut dead: Despawner<Fighter>,
    rules: Res<Rules>,
) {
    for (attacker, from, victim) in &chasers {
        let Some((_, hp)) = victims.get_mut(victim).filter(|(at, _)| at.distance(*from) <= REACH)
        else {
            continue;
        };
        *hp = hp.saturating_sub(rules.damage);
        if *hp > 0 {
            let damage = grudges
                .get(victim, attacker)
                .map_or(0, |it| it.damage)
                .saturating_add(rules.damage);
            grudges.insert(victim, attacker, Grudge { damage });
            let walker = attacker.downcast::<Turret>().and(chasers.id_of(victim)).map(AnyId::from);
            if let Some(mut burning) = flammable.get_mut(walker) {
                burning.insert(Burning { ticks_left: 5 });
            }
        } else if dead.despawn(victim) {
            for (guild, _) in members.of(attacker.downcast::<Player>()) {
                for guild in allies.of(guild).map(|(ally, _)| ally).chain([guild]) {
                    guilds.get_mut(guild).into_iter().for_each(|mut kills| *kills += 1);
                }
            }
        }
    }
}

#[system]
fn burn(
    me: each!(Walker { @slot, mut hp }, entry Burning, with Burning),
    mut dead: Despawner<Walker>,
) {
    *me.hp = me.hp.saturating_sub(1);
    if *me.hp == 0 {
        dead.despawn(me.slot);
    }
    me.burning.retain(|fire| {
        *fire.ticks_left -= 1;
        *fire.ticks_left > 0
    });
}

#[system]
fn forgive(mut grudges: PairsMut<Grudge>) {
    grudges.retain(|_, grudge| {
        grudge.damage /= 2;
        grudge.damage > 0
    });
}

#[system]
fn inherit_renown(
    scored: query!(Guild { @slot }, changed kills),
    mut vassals: Children<field!(Guild.liege)>,
    mut guilds: query!(Guild { kills, mut renown }),
) {
    for (guild, liege) in vassals.parents_first(&scored) {
        let inherited = guilds.get(liege).map_or(0, |(_, renown)| *renown);
        if let Some((kills, renown)) = guilds.get_mut(guild) {
            *renown = inherited + kills;
        }
    }
}

#[system]
fn record(
    mut deaths: EventReader<family::Despawned<Fighter>>,
    mut charges: EventReader<family::Subscribed<Fighter, Chasing>>,
    mut chronicle: ResMut<Chronicle>,
) {
    chronicle.charges += charges.read().count() as u64;
    for death in deaths.read() {
        match death.id {
            Fighter::Player(_) => chronicle.players_lost += 1,
            _ => chronicle.others_lost += 1,
        }
    }
}

//! Who comes into the arena.

use ecs::index::Index;
use ecs::prelude::*;
use ecs::relation::{PairsMut, Relations};
use ecs::sim::{Clock, Dice};
use glam::Vec2;

use super::schema::*;
use super::world::Arena;
use crate::support::unit_square;

pub const FULL_HP: u16 = 60;

/// Each team musters around a corner of its own.
fn muster(team: u8, rules: Rules, dice: &mut Dice) -> Vec2 {
    let corner = Vec2::new(f32::from(team % 2), f32::from(team / 2));
    (corner * 0.3 + unit_square(dice) * 0.7) * rules.side()
}

pub fn player(account: u32, rules: Rules, dice: &mut Dice) -> Player {
    let team = (account % u32::from(TEAMS)) as u8;
    Player {
        pos: muster(team, rules, dice),
        vel: Vec2::ZERO,
        hp: FULL_HP,
        team,
        target: None,
        account,
    }
}

fn npc(team: u8, rules: Rules, dice: &mut Dice) -> Npc {
    Npc { pos: muster(team, rules, dice), vel: Vec2::ZERO, hp: FULL_HP, team, target: None }
}

fn turret(team: u8, rules: Rules, dice: &mut Dice) -> Turret {
    Turret { pos: muster(team, rules, dice), hp: 4 * FULL_HP, team, target: None }
}

pub fn populate(arena: &mut Arena) {
    let (rules, mut dice) =
        (*arena.resource::<Rules>(), Dice::new(arena.resource::<Clock>().seed()));
    let mut guilds: Vec<Id<Guild>> = Vec::new();
    for nth in 0..rules.fighters as usize / 200 + 2 {
        let liege = nth.checked_sub(1).map(|nth| guilds[nth / 4]);
        let guild = arena.spawn(Guild { liege, kills: 0, renown: 0 });
        if nth % 2 == 1 {
            arena.pairs_mut().insert(guild, guilds[dice.range(0..nth)], Allied);
        }
        guilds.push(guild);
    }
    for nth in 0..rules.fighters {
        let team = (nth % u32::from(TEAMS)) as u8;
        if nth < rules.fighters / 5 {
            let player = arena.spawn_with(player(nth, rules, &mut dice), Idle);
            arena.pairs_mut().insert(player, dice.choose(&guilds).copied(), MemberOf);
        } else if nth < rules.fighters / 4 {
            arena.spawn_with(turret(team, rules, &mut dice), Idle);
        } else {
            arena.spawn_with(npc(team, rules, &mut dice), Idle);
        }
    }
}

/// Some accounts try to log in, and do if they are not playing. Each joins two guilds.
#[system]
pub fn log_in(
    online: Index<field!(Player.account)>,
    guilds: query!(Guild { @id }),
    mut born: Spawner<Player, Idle>,
    mut members: PairsMut<MemberOf>,
    (rules, mut dice): (Res<Rules>, Dice),
) -> Result<(), ecs::index::Duplicate<Id<Player>>> {
    let guilds = Vec::from_iter(&guilds);
    let (accounts, first) = (rules.accounts(), dice.range(0..rules.accounts()));
    for account in (0..accounts.div_ceil(50)).map(|nth| (first + nth) % accounts) {
        if online.get(&account)?.is_none() {
            let player = born.spawn_with(player(account, *rules, &mut dice), Idle);
            for _ in 0..2 {
                members.insert(player, dice.choose(&guilds).copied(), MemberOf);
            }
        }
    }
    Ok(())
}

/// Brings each team back to its strength.
#[system]
pub fn reinforce(
    teams: Index<field!(Fighter.team)>,
    mut npcs: Spawner<Npc, Idle>,
    mut turrets: Spawner<Turret, Idle>,
    (rules, mut dice): (Res<Rules>, Dice),
) {
    for team in 0..TEAMS {
        for _ in teams.of(&team).len()..rules.fighters as usize / usize::from(TEAMS) {
            if dice.chance(0.03) {
                turrets.spawn_with(turret(team, *rules, &mut dice), Idle);
            } else {
                npcs.spawn_with(npc(team, *rules, &mut dice), Idle);
            }
        }
    }
}

/// Now and then a fleeing mercenary changes sides.
#[system]
pub fn defect(mut npcs: query!(Npc { mut team }, with Fleeing), mut dice: Dice) {
    npcs.for_each(|mut team| {
        if dice.chance(0.01) {
            *team = (*team + 1) % TEAMS;
        }
    });
}

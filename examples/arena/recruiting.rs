//! Who comes into the arena.

use ecs::index::Index;
use ecs::prelude::*;
use ecs::relation::{PairsMut, Relations};
use glam::Vec2;

use crate::schema::*;
use crate::support::Rng;
use crate::world::Arena;

pub const FULL_HP: u16 = 60;

fn below(dice: &mut Rng, end: usize) -> usize {
    (dice.next() % end as u64) as usize
}

/// Each team musters around a corner of its own.
fn muster(team: u8, rules: Rules, dice: &mut Rng) -> Vec2 {
    let corner = Vec2::new(f32::from(team % 2), f32::from(team / 2));
    (corner * 0.3 + Vec2::new(dice.unit(), dice.unit()) * 0.7) * rules.side()
}

pub fn player(account: u32, rules: Rules, dice: &mut Rng) -> Player {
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

fn npc(team: u8, rules: Rules, dice: &mut Rng) -> Npc {
    Npc { pos: muster(team, rules, dice), vel: Vec2::ZERO, hp: FULL_HP, team, target: None }
}

fn turret(team: u8, rules: Rules, dice: &mut Rng) -> Turret {
    Turret { pos: muster(team, rules, dice), hp: 4 * FULL_HP, team, target: None }
}

pub fn populate(arena: &mut Arena) {
    let (rules, mut dice) = (*arena.resource::<Rules>(), arena.resource::<Clock>().dice.with(0));
    let mut guilds: Vec<Id<Guild>> = Vec::new();
    for nth in 0..rules.fighters as usize / 200 + 2 {
        let liege = nth.checked_sub(1).map(|nth| guilds[nth / 4]);
        let guild = arena.spawn(Guild { liege, kills: 0, renown: 0 });
        if nth % 2 == 1 {
            arena.pairs_mut().insert(guild, guilds[below(&mut dice, nth)], Allied);
        }
        guilds.push(guild);
    }
    for nth in 0..rules.fighters {
        let team = (nth % u32::from(TEAMS)) as u8;
        if nth < rules.fighters / 5 {
            let player = arena.spawn_with(player(nth, rules, &mut dice), Idle);
            arena.pairs_mut().insert(player, guilds[below(&mut dice, guilds.len())], MemberOf);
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
    (rules, clock): (Res<Rules>, Res<Clock>),
) -> Result<(), ecs::index::Duplicate<Id<Player>>> {
    let (guilds, mut dice): (Vec<_>, _) = (guilds.iter().collect(), clock.dice.with(1));
    let (accounts, first) = (rules.accounts(), dice.next() as u32 % rules.accounts());
    for account in (0..accounts.div_ceil(50)).map(|nth| (first + nth) % accounts) {
        if online.get(&account)?.is_none() {
            let player = born.spawn_with(player(account, *rules, &mut dice), Idle);
            for _ in 0..2 {
                members.insert(player, guilds[below(&mut dice, guilds.len())], MemberOf);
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
    (rules, clock): (Res<Rules>, Res<Clock>),
) {
    let mut dice = clock.dice.with(2);
    for team in 0..TEAMS {
        for _ in teams.of(&team).len()..rules.fighters as usize / usize::from(TEAMS) {
            if dice.unit() < 0.03 {
                turrets.spawn_with(turret(team, *rules, &mut dice), Idle);
            } else {
                npcs.spawn_with(npc(team, *rules, &mut dice), Idle);
            }
        }
    }
}

/// Now and then a fleeing mercenary changes sides.
#[system]
pub fn defect(mut npcs: query!(Npc { @id, mut team }, with Fleeing), clock: Res<Clock>) {
    npcs.for_each(|(id, mut team)| {
        if clock.dice.with(3).with(id.to_bits()).unit() < 0.01 {
            *team = (*team + 1) % TEAMS;
        }
    });
}

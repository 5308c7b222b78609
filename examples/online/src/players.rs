//! The players that clients control, and what their inputs do.

use ecs::prelude::*;
use ecs::replicate::Server;
use ecs::sim::{Clock, Dice};
use examples::arena::recruiting;
use examples::arena::schema::*;

use crate::world::Arena;

/// Gives a connection its account's player, who is born anew after a death.
pub fn seat(
    arena: &mut Arena,
    connection: u64,
    account: u32,
    last: Option<Id<Player>>,
) -> Id<Player> {
    let player = last.filter(|&id| arena.contains(id)).unwrap_or_else(|| {
        let (rules, mut dice) =
            (*arena.resource::<Rules>(), Dice::new(arena.resource::<Clock>().tick()).of(account));
        // After the accounts that the arena plays by itself.
        arena.spawn_with(
            recruiting::player(rules.accounts().saturating_add(account), rules, &mut dice),
            Idle,
        )
    });
    if let Some(client) = arena.resource_mut::<Server>().client_mut(connection) {
        client.follow(player).own(player);
    }
    player
}

/// A client may name any id, so this checks that it can see that one. Returns whether it could.
pub fn attack(arena: &mut Arena, connection: u64, player: Id<Player>, victim: Fighter) -> bool {
    let (since, is_seen) =
        (arena.resource::<Clock>().tick(), arena.resource::<Server>().sees(connection, victim));
    is_seen
        && arena.get_mut(player).is_some_and(|mut row| row.target.set(victim))
        && arena.subscribe(player, Chasing { since })
}

pub fn retreat(arena: &mut Arena, player: Id<Player>) -> bool {
    let until = arena.resource::<Clock>().tick() + 12;
    arena.subscribe(player, Fleeing { until })
}

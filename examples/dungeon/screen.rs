//! The map and the status line.

use std::collections::HashMap;
use std::fmt;

use ecs::prelude::*;

use crate::game::Game;
use crate::level;
use crate::schema::{Creature, Dungeon, Hasted, Item, ItemKind, OnFloor, Poisoned, Species, Turn};

impl fmt::Display for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_map(f, self.dungeon())?;
        write_status(f, self)?;
        if self.is_lost() {
            write!(f, "\nYou have died.")?;
        } else if self.is_won() {
            write!(f, "\nThe dungeon is cleared. You win!")?;
        }
        Ok(())
    }
}

fn write_map(f: &mut fmt::Formatter<'_>, dungeon: &Dungeon) -> fmt::Result {
    let loot = dungeon.query::<query!(Item { kind }, OnFloor { pos })>();
    let creatures = dungeon.query::<query!(Creature { species, pos })>();
    // Creatures come last, so that they hide what they stand on.
    let mut symbols = HashMap::new();
    symbols.extend(loot.iter().map(|(&kind, &pos)| (pos, item_symbol(kind))));
    symbols.extend(creatures.iter().map(|(&species, &pos)| (pos, creature_symbol(species))));

    for row in level::rows() {
        for (pos, tile) in row {
            let bare = if tile == '#' { '#' } else { '.' };
            write!(f, "{}", symbols.get(&pos).unwrap_or(&bare))?;
        }
        writeln!(f)?;
    }
    Ok(())
}

fn write_status(f: &mut fmt::Formatter<'_>, game: &Game) -> fmt::Result {
    let (dungeon, hero) = (game.dungeon(), game.hero_id());
    write!(f, "turn {}, health {}", dungeon.resource::<Turn>().0, game.hero().health)?;
    if let Some(poison) = dungeon.payload::<Poisoned>(hero) {
        write!(f, ", poisoned for {}", poison.turns_left)?;
    }
    if let Some(haste) = dungeon.payload::<Hasted>(hero) {
        write!(f, ", hasted for {}", haste.turns_left)?;
    }
    let names: Vec<_> = game.inventory().map(|(_, kind)| kind.name()).collect();
    write!(f, ", carrying [{}]", names.join(", "))
}

fn creature_symbol(species: Species) -> char {
    match species {
        Species::Human => '@',
        Species::Goblin => 'g',
        Species::Spider => 's',
    }
}

fn item_symbol(kind: ItemKind) -> char {
    match kind {
        ItemKind::Sword => '/',
        ItemKind::Fang => ',',
        ItemKind::Potion => '!',
        ItemKind::Scroll => '?',
    }
}

//! The walls, and what stands between them at the start.

use ecs::prelude::*;
use glam::IVec2;

use crate::schema::{
    Creature, Dungeon, DungeonResources, Hero, Item, ItemKind, OnFloor, Species, Turn,
};

const PLAN: [&str; 7] = [
    "########################",
    "#.......#######........#",
    "#@!?......g.......s....#",
    "#.......#######........#",
    "#.......#######...##...#",
    "#...............!...g.s#",
    "########################",
];

/// Each row of the plan, as positions and their symbols.
pub fn rows() -> impl Iterator<Item = impl Iterator<Item = (IVec2, char)>> {
    (0..).zip(PLAN).map(|(y, row)| (0..).map(move |x| IVec2::new(x, y)).zip(row.chars()))
}

pub fn is_floor(pos: IVec2) -> bool {
    rows().flatten().any(|(tile, symbol)| tile == pos && symbol != '#')
}

pub fn empty() -> Dungeon {
    Dungeon::new(DungeonResources { turn: Turn(0) })
}

/// A dungeon at its first turn, and its hero.
pub fn populated() -> (Dungeon, Id<Creature>) {
    let mut dungeon = empty();
    let mut hero = None;
    for (pos, symbol) in rows().flatten() {
        match symbol {
            '@' => hero = Some(dungeon.spawn_with(creature(Species::Human, pos), Hero)),
            'g' => add_monster(&mut dungeon, creature(Species::Goblin, pos), ItemKind::Sword),
            's' => add_monster(&mut dungeon, creature(Species::Spider, pos), ItemKind::Fang),
            '!' => add_loot(&mut dungeon, ItemKind::Potion, pos),
            '?' => add_loot(&mut dungeon, ItemKind::Scroll, pos),
            _ => {}
        }
    }
    (dungeon, hero.expect("the plan has a hero"))
}

fn creature(species: Species, pos: IVec2) -> Creature {
    Creature { species, pos, health: species.full_health() }
}

fn add_monster(dungeon: &mut Dungeon, monster: Creature, weapon: ItemKind) {
    let monster = dungeon.spawn(monster);
    dungeon.spawn(Item { kind: weapon, holder: Some(monster) });
}

fn add_loot(dungeon: &mut Dungeon, kind: ItemKind, pos: IVec2) {
    dungeon.spawn_with(Item { kind, holder: None }, OnFloor { pos });
}

use ecs::index::Index;
use ecs::prelude::*;
use ecs::relation::{Pairs, PairsMut};

#[derive(Archetype)]
struct Player {
    hp: u32,
    #[ecs(index)]
    team: u8,
}

#[derive(Archetype)]
struct Turret {
    hp: u32,
}

#[derive(Archetype)]
struct Item {}

ecs::family! { enum Fighter { Player, Turret } }
ecs::relation! { struct Owns(Player -> Item); }

subscription! {
    enum Mode { Idle, Chasing { since: u32 } }
}

#[system]
fn a_member_lacks_the_column(_all: query!(Fighter { team })) {}

#[system]
fn the_family_aliases_a_member(_all: query!(Fighter { mut hp }), _turrets: query!(Turret { hp })) {}

#[system]
fn one_state_has_no_entry(_all: query!(Player, entry Idle)) {}

#[system]
fn the_entry_has_the_payload(_all: query!(Player, entry Mode, Chasing { since })) {}

#[system]
fn another_query_reads_a_state(_all: query!(Player, entry Mode), _idle: query!(Player, with Idle)) {}

#[system]
fn a_relation_aliases(_read: Pairs<Owns>, _written: PairsMut<Owns>) {}

#[system]
fn no_index(_by_hp: Index<field!(Player.hp)>) {}

fn not_unique(teams: Index<field!(Player.team)>) {
    let _ = teams.get(&1);
}

fn not_of_the_family(mut dead: Despawner<Fighter>, item: Id<Item>) {
    dead.despawn(item);
}

fn ends_swapped(owns: Pairs<Owns>, item: Id<Item>) {
    let _ = owns.of(item);
}

fn main() {}

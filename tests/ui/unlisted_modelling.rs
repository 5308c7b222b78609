use ecs::prelude::*;
use ecs::relation::Relations;

#[derive(Archetype)]
struct Player {}

#[derive(Archetype)]
struct Turret {}

ecs::family! { enum Fighter { Player, Turret } }
ecs::relation! { struct Mans(Player -> Turret); }

subscription! {
    enum Mode { Idle, Chasing }
    struct Burning;
}

world! { struct OneState { archetypes: [Player(Idle)] } }
world! { struct OneEnd { archetypes: [Player], relations: [Mans] } }
world! { struct Game { archetypes: [Player(enum Mode), Turret(Burning)], resources: { score: u32 } } }

#[system]
fn watch(_score: ecs::ResChanged<u32>) {}

fn misuse(game: &mut Game, fighter: Fighter, turret: Id<Turret>) {
    game.subscribe(fighter, Burning);
    game.subscribe(turret, Idle);
    game.pairs::<Mans>();
    workload![watch].run(game);
}

fn main() {}

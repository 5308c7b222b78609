use ecs::prelude::*;

#[derive(Archetype)]
struct Wolf {
    pos: f32,
    hp: u32,
}

world! {
    struct Game { archetypes: [Wolf] }
}

#[system]
fn act(wolves: query!(Wolf { @id }), mut dead: Despawner<Wolf>) {
    wolves.par_for_each(|id| _ = dead.despawn(id));
}

fn main() {
    workload![act].run(&mut Game::new());
}

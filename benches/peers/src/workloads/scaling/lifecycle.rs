//! 1,000 writes and changes of membership in a small table, beside a million rows whose joining is
//! listed as an event, against the same world with `no_event`.

use ecs::prelude::*;
use rivals::creature::MILLION;
use rivals::race::{Contender, Race};

use crate::PLAIN;

#[derive(Archetype)]
struct Lamp {
    watts: u32,
}

#[derive(Archetype)]
struct Pawn {
    #[ecs(tracked)]
    worth: u64,
}

subscription! {
    struct Lit;
    struct Chosen;
}

world! {
    struct Listed { archetypes: [Lamp(Lit), Pawn(Chosen)], events: [Subscribed<Lamp, Lit>] }
}

world! {
    struct Unlisted { archetypes: [Lamp(Lit), Pawn(Chosen)] }
}

fn contender<W>() -> Contender
where
    W: HasSubscription<Lamp, Lit> + HasSubscription<Pawn, Chosen> + Default + 'static,
{
    let mut sim = W::default();
    sim.spawn_batch_with((0..MILLION).map(|_| (Lamp { watts: 40 }, Lit)));
    sim.cleanup();
    let pawns = sim.spawn_batch((0..1000).map(|worth| Pawn { worth }));
    let step = move |sim: &mut W| {
        for &pawn in &pawns {
            *sim.get_mut(pawn).expect("none has died").worth += 1;
            sim.subscribe(pawn, Chosen);
        }
    };
    Contender::new(sim, step, |sim| sim.query::<query!(Pawn { worth }, with Chosen)>().iter().sum())
}

pub fn race(race: Race) -> Race {
    race.enter(PLAIN, contender::<Listed>).enter("no_event", contender::<Unlisted>)
}

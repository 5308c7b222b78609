//! Marks that meet add up, and never widen who sees.

use ecs::prelude::*;
use ecs::replicate::{Mirror, Replicate, Server};
use ecs::spatial::{GridLayout, grid};

#[derive(Archetype, Default)]
#[ecs(replicate(always))]
#[ecs(replicate(priority = 2))]
struct Seat {
    #[ecs(replicate(owner), replicate(step = 0.5))]
    stake: f32,
}

#[derive(Archetype)]
#[ecs(replicate(owner))]
#[ecs(replicate)]
struct Token {
    #[ecs(replicate)]
    pos: [f32; 2],
}

#[derive(Archetype)]
struct Letter {
    #[ecs(replicate(owner))]
    pos: [f32; 2],
}

subscription! {
    #[ecs(replicate(owner))]
    enum Role {
        #[ecs(replicate)]
        Spy,
        #[ecs(replicate(always))]
        Mole,
    }

    #[ecs(replicate(always))]
    enum Turn {
        #[ecs(replicate(owner))]
        Plotting,
        Bidding { #[ecs(replicate(owner))] bid: u8 },
    }

    struct Cursed { #[ecs(replicate(owner))] by: u8, turns: u8 }
    struct Armed { #[ecs(replicate(owner))] rounds: u8, #[ecs(replicate)] model: u8 }
    #[ecs(replicate(owner))]
    struct Bribed { #[ecs(replicate)] sum: u8 }
}

type Cloth = grid!(Token | Letter { pos });

world! {
    struct Table {
        archetypes: [Seat(enum Role, enum Turn, Cursed, Armed, Bribed), Token, Letter],
        resources: { cloth: Cloth, server: Server, mirror: Mirror },
    }
}

fn table() -> Table {
    let cloth = Cloth::new(GridLayout::bounded([0.0; 2], [8.0; 2], 8.0).unwrap());
    Table::new(TableResources { cloth, server: Server::default(), mirror: Mirror::default() })
}

/// What a client that owns everything, or nothing, has of each mark.
fn shown(is_owner: bool) -> [usize; 11] {
    let (mut game, mut screen) = (table(), table());
    let (cursed, armed) = (Cursed { by: 1, turns: 1 }, Armed { rounds: 1, model: 1 });
    let all: [AnyId; 4] = [
        game.spawn_with(Seat { stake: 1.1 }, (Spy, Plotting, cursed, Bribed { sum: 1 })).into(),
        game.spawn_with(Seat::default(), (Mole, Bidding { bid: 1 }, armed)).into(),
        game.spawn(Token { pos: [1.0; 2] }).into(),
        game.spawn(Letter { pos: [1.0; 2] }).into(),
    ];
    let client = game.resource_mut::<Server>().connect(1).look_from([1.0_f32; 2]);
    all.into_iter().filter(|_| is_owner).for_each(|id| _ = client.own(id));
    Replicate::new().near::<Cloth>(4.0).run(&mut game).unwrap();
    Mirror::apply(&mut screen, game.resource::<Server>().packet(1).unwrap()).unwrap();
    [
        screen.query::<query!(Seat, with Bidding)>().len(),
        screen.query::<query!(Seat, with Armed)>().len(),
        screen.count::<Seat>(),
        screen.query::<query!(Seat { stake })>().iter().filter(|&&stake| stake == 1.0).count(),
        screen.count::<Token>(),
        screen.count::<Letter>(),
        screen.query::<query!(Seat, with Spy)>().len(),
        screen.query::<query!(Seat, with Mole)>().len(),
        screen.query::<query!(Seat, with Plotting)>().len(),
        screen.query::<query!(Seat, with Cursed)>().len(),
        screen.query::<query!(Seat, with Bribed)>().len(),
    ]
}

#[test]
fn no_mark_cancels_an_owner() {
    assert_eq!(shown(true), [1, 1, 2, 1, 1, 1, 1, 1, 1, 1, 1]);
    assert_eq!(shown(false), [1, 1, 2, 0, 0, 0, 0, 0, 0, 0, 0]);
}

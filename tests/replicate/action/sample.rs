//! A journal of each version, which every release must replay. Its game never changes.

use ecs::prelude::*;
use ecs::replicate::{
    Connected, Disconnected, ErrorKind, FromClient, FromHost, Receive, Replay, Replicate, Rewind,
    Server,
};
use ecs::spatial::{Grid, GridLayout, grid};
use serde::{Deserialize, Serialize};

#[derive(Archetype, Default)]
struct Archer {
    #[ecs(replicate(step = 0.25, interpolate))]
    pos: [f32; 2],
    #[ecs(replicate(input, step = 0.5))]
    walk: f32,
    #[ecs(replicate(input))]
    shoots: bool,
}

#[derive(Clone, Serialize, Deserialize)]
enum Order {
    Greet { friend: Id<Archer>, text: String },
}

type Field = grid!(Archer { pos });

world! {
    struct Range {
        archetypes: [Archer],
        resources: { field: Field, lines: Vec<String>, #[ecs(transient)] server: Server },
        events: [Connected, Disconnected, FromClient<Order>, FromHost<u16>],
    }
}

#[system]
fn admit(
    (mut come, mut gone): (EventReader<Connected>, EventReader<Disconnected>),
    (mut archers, mut server): (Spawner<Archer>, ResMut<Server>),
    mut lines: ResMut<Vec<String>>,
) {
    for joined in come.read() {
        let archer = archers.spawn(Archer::default());
        server.client_mut(joined.client).unwrap().follow(archer).own(archer);
    }
    lines.extend(gone.read().map(|it| format!("{} left {}", it.client, it.avatar.unwrap())));
}

#[system]
fn obey(mut commands: EventReader<FromHost<u16>>, mut lines: ResMut<Vec<String>>) {
    lines.extend(commands.read().map(|it| format!("the host says {}", it.event)));
}

#[system]
fn act(
    mut archers: query!(Archer { @id, mut pos, walk, shoots }),
    (mut orders, past): (EventReader<FromClient<Order>>, Rewind<Field>),
    (server, mut lines): (Res<Server>, ResMut<Vec<String>>),
) {
    for (id, pos, walk, &shoots) in &mut archers {
        pos[0] += walk;
        if shoots {
            let hits =
                Vec::from_iter(past.within(id, [0.0; 2], 50.0).iter().map(|hit| hit.dist_sq));
            lines.push(format!("{id} saw {hits:?} at {}", server.tick()));
        }
    }
    for FromClient { event: Order::Greet { friend, text }, client, .. } in orders.read() {
        lines.push(format!("{client} to {friend}: {text}, {}", server.owns(*client, *friend)));
    }
}

fn range() -> (Range, Workload<Range>) {
    let field = Grid::new(GridLayout::bounded([0.0; 2], [64.0; 2], 8.0).unwrap());
    let range = Range::new(RangeResources { field, lines: Vec::new(), server: Server::new(1) });
    (range, workload![Receive::new(), admit, obey, act, Replicate::new().near::<Field>(50.0)])
}

#[test]
fn version_1_replays() {
    let (mut range, mut tick) = range();
    let mut replay = Replay::begin(&mut range, &include_bytes!("version_1.journal")[..]).unwrap();
    // A checksum is the same only within one release.
    while replay
        .run(&mut range, &mut tick)
        .unwrap_or_else(|error| error.kind() == ErrorKind::Desync || panic!("{error}"))
    {}
    assert_eq!(replay.ticks(), 16);
    assert_eq!(
        *range.resource::<Vec<String>>(),
        [
            "the host says 300",
            "0 to Archer#0v1: hello 0, true",
            "1 to Archer#1v1: hello 1, true",
            "Archer#0v1 saw [25.0, 135.140625] at 11",
            "1 left Archer#1v1"
        ]
    );
}

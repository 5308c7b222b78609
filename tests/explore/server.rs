use ecs::prelude::*;
use ecs::replicate::{Journal, Mirror, Receive, Replay, Replicate, Server};
use serde_json::json;

use crate::program::{Program, assert_refused};

#[derive(Archetype, Default)]
#[ecs(replicate(always))]
struct Ship {
    #[ecs(replicate)]
    fuel: u32,
}

world! { struct Sea { archetypes: [Ship], resources: { burn: u32, #[ecs(transient)] server: Server } } }
world! { struct Deck { archetypes: [Ship], resources: { mirror: Mirror } } }

#[system]
fn sail(ship: each!(Ship { mut fuel }), burn: Res<u32>) {
    *ship.fuel -= *burn;
}

fn sea() -> (Sea, Workload<Sea>) {
    let mut sea = Sea::new(SeaResources { burn: 1, server: Server::new(1) });
    sea.spawn(Ship { fuel: 1000 });
    (sea, workload![Receive::new(), sail, Replicate::new()])
}

#[test]
fn edits_are_replayed_from_the_journal() {
    let (mut live, tick) = sea();
    let mut journal = Journal::begin(&mut live, Vec::new()).unwrap();
    let program = Program::paused((live, tick));
    program.post("step", json!({ "ticks": 2 }));
    program.post("edit", json!({ "entity": "Ship#0v1", "name": "fuel", "value": 500 }));
    assert_refused(program.try_post("edit", json!({ "name": "burn", "value": -1 })), 400, "burn");
    program.post("step", json!({}));
    program.post("edit", json!({ "name": "burn", "value": 10 }));
    program.post("step", json!({}));
    program.post("edit", json!({ "name": "burn", "value": 3 }));
    assert_refused(program.try_post("keep", json!({})), 409, "journal");
    let live = program.end().0;
    journal.flush(&live).unwrap();

    let (bytes, (mut again, mut tick)) = (journal.into_inner(), sea());
    // The layout of an edit, which only a new version of the journal may change.
    assert!(bytes.windows(10).any(|it| it == b"\x01\x00\x04burn\x0210"));
    let mut replay = Replay::begin(&mut again, &bytes[..]).unwrap();
    while replay.run(&mut again, &mut tick).unwrap() {}
    assert_eq!(Vec::from_iter(&again.query::<query!(Ship { fuel })>()), [&489]);
    assert_eq!(again.checksum().unwrap(), live.checksum().unwrap());
}

#[test]
fn each_client_has_its_view_bytes_and_loss() {
    let ((mut sea, mut tick), mut deck) =
        (sea(), Deck::new(DeckResources { mirror: Mirror::default() }));
    sea.resource_mut::<Server>().connect(7);
    sea.resource_mut::<Server>().connect(8);
    for nth in 0..101 {
        tick.run(&mut sea);
        if nth % 4 != 1 {
            Mirror::apply(&mut deck, sea.resource::<Server>().packet(7).unwrap()).unwrap();
            sea.resource_mut::<Server>()
                .acknowledge(7, &deck.resource::<Mirror>().acknowledgement().unwrap())
                .unwrap();
        }
    }
    let bytes = sea.resource::<Server>().packet(7).unwrap().len();
    let clients = Program::paused((sea, tick)).get("systems")["clients"].take();
    assert_eq!((&clients["total"], &clients["listed"][0]["loss"]), (&json!(2), &json!(null)));
    assert_eq!(
        clients["listed"][1],
        json!({ "client": 7, "avatar": null, "view": 1, "bytes": bytes, "loss": 0.25 })
    );
}

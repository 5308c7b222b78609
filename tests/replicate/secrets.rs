//! What a client may not see changes none of its bytes, and never becomes its own by accident.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ecs::prelude::*;
use ecs::replicate::{Mirror, Replicate, Server};
use ecs::sim::Dice;

use crate::game::*;
use crate::network::{Link, Loss};

/// A game with an open side, which client 1 may see, and a secret side with dice of its own.
struct Twin {
    pair: Pair,
    open: Dice,
    secret: Dice,
    /// Only players are born in the open, so their ids do not depend on the secrets.
    players: Vec<Id<Player>>,
    /// They are stealthy or far away.
    unseen: Vec<Id<Npc>>,
}

/// Whole numbers, so that many are equally far.
fn spot(dice: &mut Dice, low: u8, high: u8) -> [f32; 2] {
    [0; 2].map(|_| dice.range(low..high).into())
}

impl Twin {
    fn new(seed: u64, secret: u64) -> Self {
        let mut open = Dice::new(seed);
        let step = replicate().budget(open.range(128..400)).search_every(open.range(1..12));
        let mut pair = Pair::new(step.max_known(open.range(3..40)));
        *pair.game.get_mut(pair.me).unwrap().pos = [25.0; 2];
        let players = pair.game.spawn_batch((0..40).map(|_| player_at(spot(&mut open, 0, 55))));
        Self { pair, open, secret: Dice::new(secret), players, unseen: Vec::new() }
    }

    /// One of the secret side, which may be dead, or nothing at all.
    fn some_unseen(&mut self) -> Option<Body> {
        self.secret.choose(self.unseen.clone()).filter(|_| self.secret.chance(0.8)).map(Body::from)
    }

    fn play_openly(&mut self) {
        for &id in &self.players {
            let step = spot(&mut self.open, 0, 3);
            if let Some(mut row) = self.pair.game.get_mut(id).filter(|_| self.open.chance(0.3)) {
                *row.pos = [0, 1].map(|axis| row.pos[axis] + step[axis] - 1.0);
            }
        }
        let [one, other] = [0; 2].map(|_| self.open.choose(self.players.clone()).unwrap());
        let (unseen, trap) = (self.some_unseen(), self.pair.game.spawn(Trap { pos: [99.0; 2] }));
        let (game, place) = (&mut self.pair.game, spot(&mut self.open, 0, 55));
        let Some(mut row) = game.get_mut(one) else { return };
        match self.open.range(0..12) {
            0 => self.players.push(game.spawn(player_at(place))),
            1 => *row.pos = place,
            2 => _ = row.target.set(other),
            3 => _ = row.target.set(unseen.unwrap_or(trap.into())),
            4 => *row.friends = vec![other.into(), unseen.unwrap_or(trap.into())],
            5 => *row.diary = vec![1; self.open.range(0..300)],
            6 => *game.get_mut(self.pair.me).unwrap().pos = spot(&mut self.open, 20, 30),
            7 => _ = game.subscribe(one, Famous),
            8 => _ = game.discard::<Famous>(one),
            // A client cannot tell why an entity has left its view.
            9 if self.secret.chance(0.5) => {
                *row.pos = spot(&mut self.secret, 0, 55);
                game.subscribe(one, Stealthy);
                self.replace(one);
            }
            9 => self.replace(one),
            _ => *row.hp += 1,
        }
    }

    /// Takes a player out of the game without freeing its id.
    fn replace(&mut self, player: Id<Player>) {
        self.players.retain(|&id| id != player);
        self.pair.game.discard::<Famous>(player);
        if !self.pair.game.is_subscribed::<Stealthy>(player) {
            *self.pair.game.get_mut(player).unwrap().pos = spot(&mut self.secret, 80, 99);
        }
    }

    fn play_secretly(&mut self) {
        let target = self.some_unseen();
        let Self { pair: Pair { game, .. }, secret: dice, players, unseen, .. } = self;
        let (player, npc) = (dice.choose(players.clone()).unwrap(), dice.choose(unseen.clone()));
        let (near, far, mark) = (spot(dice, 0, 55), spot(dice, 80, 99), [dice.range(0..=255); 8]);
        let is_open = matches!(game.get(player).unwrap().target, Some(Body::Player(_)));
        let is_stealthy = npc.is_some_and(|npc| game.is_subscribed::<Stealthy>(npc));
        let mut row = game.get_mut(player).unwrap();
        match (dice.range(0..13), npc) {
            (0, _) => unseen.push(game.spawn_with(Npc { pos: near, ..Npc::default() }, Stealthy)),
            (1, _) => unseen.push(game.spawn(Npc { pos: far, ..Npc::default() })),
            (2, Some(npc)) => _ = game.despawn(npc),
            (3, Some(npc)) if is_stealthy => {
                *game.get_mut(npc).unwrap().pos = near;
                _ = game.discard::<Famous>(npc) || game.subscribe(npc, Famous);
            }
            (4, _) => (*row.purse, *row.plan) = (mark, mark),
            (5, _) => {
                _ = game.discard::<Quest>(player) || game.subscribe(player, Quest { goal: mark })
            }
            (6, _) if !is_open => _ = row.target.set(target),
            (7, _) => row.friends.iter_mut().skip(1).for_each(|it| *it = target.unwrap_or(*it)),
            (8, _) => _ = game.spawn(Trap { pos: near }),
            (9, _) => _ = game.spawn(Item { name: mark }),
            (10, _) => game.cleanup(),
            _ => {
                _ = game
                    .resource_mut::<Server>()
                    .connect(dice.range(2..80))
                    .look_from(near)
                    .own(player)
            }
        }
    }

    fn packets(mut self) -> Vec<Vec<u8>> {
        let mut link = Link::new(Loss::Chance(0.2), self.open.range(0..3));
        let tick = |_| {
            self.play_openly();
            (0..self.secret.range(0..6)).for_each(|_| self.play_secretly());
            link.tick(&mut self.pair);
            self.pair.server().packet(CLIENT).unwrap().to_vec()
        };
        (0..150).map(tick).collect()
    }
}

#[test]
fn two_games_that_differ_only_in_secrets_give_a_client_the_same_bytes() {
    let games = std::env::var("PROPTEST_CASES").map_or(6, |count| count.parse().unwrap());
    for seed in 0..games {
        let [one, other] = [1, 2].map(|secret| Twin::new(seed, 2 * seed + secret).packets());
        assert!(one.iter().map(Vec::len).sum::<usize>() > 150 * 30);
        assert_eq!(one.iter().zip(&other).position(|(a, b)| a != b), None, "seed {seed}");
    }
}

#[test]
fn an_owners_value_that_cannot_be_sent_holds_nobody_else_back() {
    #[derive(Archetype, Default)]
    #[ecs(replicate(always))]
    struct Hoarder {
        #[ecs(replicate)]
        age: u8,
        #[ecs(replicate(owner))]
        hoard: String,
    }
    world! { struct Attic { archetypes: [Hoarder], resources: { server: Server } } }

    let packets = |len: usize| {
        let mut attic = Attic::new(AtticResources { server: Server::new(1) });
        attic.resource_mut::<Server>().connect(CLIENT);
        attic.spawn(Hoarder { age: 9, hoard: "x".repeat(len) });
        let is_sent = Replicate::new().run(&mut attic).is_ok();
        (is_sent, attic.resource::<Server>().packet(CLIENT).unwrap().to_vec())
    };
    assert_eq!(packets(300_000), (false, packets(1).1));
}

#[test]
fn no_grant_passes_to_an_entity_that_gets_the_same_id() {
    type Way = fn(&mut Pair, &ecs::Snapshot<Game>, &[u8]);
    let ways: [Way; 4] = [
        |pair, snapshot, _| pair.game.restore(snapshot),
        |pair, _, file| pair.game.load(file).unwrap(),
        |pair, _, _| pair.game.restore(&Pair::new(replicate()).game.snapshot()),
        |pair, _, _| {
            let server = std::mem::take(pair.server());
            pair.game = Pair::new(replicate()).game;
            *pair.server() = server;
        },
    ];
    for (nth, go_back) in ways.into_iter().enumerate() {
        let (mut pair, mut file) = (Pair::new(replicate()), Vec::new());
        let snapshot = pair.game.snapshot();
        pair.game.save(&mut file).unwrap();
        let first = pair.game.spawn(player_at([50.0; 2]));
        pair.server().client_mut(CLIENT).unwrap().follow(first).own(first);
        pair.ticks(2);

        go_back(&mut pair, &snapshot, &file);
        let stranger = pair.game.spawn(Player { purse: [7; 8], ..player_at([5.0; 2]) });
        assert_eq!(stranger, first);
        assert!(
            nth == 3
                || !pair.server().owns(CLIENT, stranger) && !pair.server().sees(CLIENT, stranger)
        );
        pair.ticks(2);
        assert!(!pair.server().owns(CLIENT, stranger) && pair.local(stranger).is_none());
        let me = pair.me;
        assert_eq!(
            pair.server().owns(CLIENT, me),
            nth == 0,
            "only a restore can vouch for an entity"
        );
    }
}

#[test]
fn a_restore_keeps_a_grant_only_if_the_snapshot_has_that_very_entity() {
    let mut pair = Pair::new(replicate());
    let (me, start) = (pair.me, pair.game.snapshot());
    pair.game.spawn(Player { purse: [1; 8], ..player_at([55.0; 2]) });
    let one_future = pair.game.snapshot();
    pair.game.restore(&start);
    let pet = pair.game.spawn(player_at([55.0; 2]));
    pair.server().client_mut(CLIENT).unwrap().own(pet);
    let another_future = pair.game.snapshot();

    for (snapshot, owns_pet) in
        [(&another_future, true), (&another_future, true), (&one_future, false)]
    {
        pair.game.restore(snapshot);
        pair.tick();
        assert_eq!([me, pet].map(|id| pair.server().owns(CLIENT, id)), [true, owns_pet]);
        assert_eq!(*pair.seen(pet).purse, [0; 8]);
    }
}

#[test]
fn following_what_is_not_in_the_grid_ends_the_old_view_at_once() {
    let mut pair = Pair::new(replicate());
    let (other, item) =
        (pair.game.spawn(player_at([55.0; 2])), pair.game.spawn(Item { name: [0; 8] }));
    pair.tick();
    assert!(pair.local(other).is_some());
    pair.server().client_mut(CLIENT).unwrap().follow(item);
    pair.tick();
    assert!(pair.local(other).is_none());
}

#[test]
fn a_rule_learns_who_owns_what_and_cannot_ask_about_views() {
    let mut pair = Pair::new(replicate().hide(|game, _, id| {
        let server = game.resource::<Server>();
        server.tick() == 1 && server.clients().any(|client| server.owns(client, id))
    }));
    let [theirs, nobodys] = [0; 2].map(|_| pair.game.spawn(player_at([55.0; 2])));
    pair.server().connect(2).own(theirs);
    pair.tick();
    assert_eq!([pair.me, theirs, nobodys].map(|id| pair.local(id).is_some()), [true, false, true]);
    assert_eq!(pair.screen.resource::<Mirror>().owned().count(), 1);

    pair.step = replicate().hide(|game, _, id| game.resource::<Server>().sees(2, id));
    let panic = catch_unwind(AssertUnwindSafe(|| pair.tick())).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().starts_with("a `hide` rule decides the views"));
}

#[test]
fn a_restore_takes_back_what_was_given_since_the_snapshot() {
    let mut pair = Pair::new(replicate());
    let far = pair.game.spawn(Player { purse: [1; 8], ..player_at([5.0; 2]) });
    let neighbour = pair.game.spawn(player_at([6.0; 2]));
    let snapshot = pair.game.snapshot();
    pair.server().client_mut(CLIENT).unwrap().own(far).follow(far);
    pair.ticks(2);
    assert!(pair.local(neighbour).is_some());
    pair.game.restore(&snapshot);
    pair.ticks(2);
    assert_eq!([far, neighbour].map(|id| pair.local(id)), [None; 2]);
    let me = pair.me;
    assert!(pair.server().owns(CLIENT, me));
}

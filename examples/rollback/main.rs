//! Two peers play one game over a slow link. Neither waits for the other's input: each guesses it,
//! and when the guess turns out wrong, restores a snapshot and simulates those ticks again.

use std::collections::VecDeque;

use clap::{Parser, value_parser};
use ecs::Snapshot;
use ecs::inspect::Inspect;
use ecs::prelude::*;
use ecs::sim::Dice;
use examples::support::{Outcome, exit_code, flags, offset};
use glam::Vec2;
use serde::{Deserialize, Serialize};

/// Plays a duel on two peers with late inputs, and compares their checksums at every tick.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Flags {
    /// How many ticks to play
    #[arg(long, default_value_t = 1000, value_parser = value_parser!(u32).range(1..=1_000_000))]
    ticks: u32,
    /// The most ticks by which an input is late
    #[arg(long, default_value_t = 8, value_parser = value_parser!(u16).range(0..=1000))]
    lag: u16,
    /// Chooses the inputs and the delays
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Nudge a ship on one peer alone at this tick, to see how a desync is explained
    #[arg(long, value_name = "TICK")]
    desync: Option<u32>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Input {
    thrust: Vec2,
    fire: bool,
}

#[derive(Archetype)]
struct Ship {
    player: usize,
    pos: Vec2,
    hits_taken: u32,
}

#[derive(Archetype)]
struct Shot {
    pos: Vec2,
    vel: Vec2,
    fuel: u8,
    #[ecs(link)]
    target: Option<Id<Ship>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Hit(Id<Ship>);

world! {
    struct Duel {
        archetypes: [Ship, Shot],
        resources: { inputs: [Input; 2] },
        events: [Hit],
    }
}

#[system]
fn steer(ship: each!(Ship { player, mut pos }), inputs: Res<[Input; 2]>) {
    *ship.pos = (*ship.pos + inputs[*ship.player].thrust).clamp_length_max(20.0);
}

#[system]
fn fire(
    ships: query!(Ship { @id, player, pos }),
    inputs: Res<[Input; 2]>,
    mut shots: Spawner<Shot>,
) {
    for (_, shooter, &from) in ships.iter().filter(|ship| inputs[*ship.1].fire) {
        for (enemy, _, &to) in ships.iter().filter(|ship| ship.1 != shooter) {
            let vel = (to - from).normalize_or_zero() * 2.0;
            shots.spawn(Shot { pos: from, vel, fuel: 30, target: Some(enemy) });
        }
    }
}

#[system]
fn fly(
    shot: each!(Shot { @slot, mut pos, vel, mut fuel, target }),
    ships: query!(Ship { @id, pos }),
    mut spent: Despawner<Shot>,
    mut hits: EventWriter<Hit>,
) {
    (*shot.pos, *shot.fuel) = (*shot.pos + shot.vel, *shot.fuel - 1);
    let struck = ships.get(shot.target).filter(|ship| ship.1.distance_squared(*shot.pos) < 4.0);
    hits.extend(struck.map(|ship| Hit(ship.0)));
    if struck.is_some() || *shot.fuel == 0 {
        spent.despawn(shot.slot);
    }
}

#[system]
fn score(mut hits: EventReader<Hit>, mut ships: query!(Ship { mut hits_taken })) {
    for Hit(ship) in hits.read() {
        ships.get_mut(*ship).into_iter().for_each(|taken| *taken += 1);
    }
}

struct Peer {
    duel: Duel,
    tick: Workload<Duel>,
    /// A ring: the state before each of the latest ticks.
    snapshots: Vec<Snapshot<Duel>>,
    /// By player: the inputs that have arrived, from the first tick on.
    inputs: [Vec<Input>; 2],
    /// By tick: the inputs that it was last simulated with, and the checksum after it.
    history: Vec<([Input; 2], u64)>,
    rollbacks: usize,
    simulated: usize,
    /// The tick at which it goes wrong.
    fault: Option<usize>,
}

impl Peer {
    fn new(lag: u16, fault: Option<usize>) -> Self {
        let mut duel = Duel::new(DuelResources { inputs: Default::default() });
        duel.spawn_batch([0, 1].map(|player| Ship {
            player,
            pos: Vec2::X * 10.0 * player as f32,
            hits_taken: 0,
        }));
        let snapshots = (0..=lag).map(|_| duel.snapshot()).collect();
        let tick = workload![steer, fire, fly, score.every(4)];
        let (inputs, history) = Default::default();
        Self { duel, tick, snapshots, inputs, history, rollbacks: 0, simulated: 0, fault }
    }

    /// A player whose input has not arrived is taken to hold the last one.
    fn best_inputs(&self, tick: usize) -> [Input; 2] {
        self.inputs
            .each_ref()
            .map(|known| known.get(tick).or(known.last()).copied().unwrap_or_default())
    }

    /// Corrects the ticks that were guessed wrong, and goes on until `ticks` have been played.
    fn advance_to(&mut self, ticks: usize) -> Outcome {
        let (ring, played) = (self.snapshots.len(), self.history.len());
        let is_wrong = |&tick: &usize| self.history[tick].0 != self.best_inputs(tick);
        if let Some(first_wrong) = (played.saturating_sub(ring)..played).find(is_wrong) {
            self.duel.restore(&self.snapshots[first_wrong % ring]);
            self.history.truncate(first_wrong);
            self.rollbacks += 1;
        }
        for tick in self.history.len()..ticks {
            self.duel.snapshot_into(&mut self.snapshots[tick % ring]);
            let inputs = self.best_inputs(tick);
            self.simulate(tick, inputs)?;
            self.history.push((inputs, self.duel.checksum()?));
            self.simulated += 1;
        }
        Ok(())
    }

    fn simulate(&mut self, tick: usize, inputs: [Input; 2]) -> Outcome {
        *self.duel.resource_mut() = inputs;
        self.tick.try_run(&mut self.duel)?;
        if self.fault == Some(tick) {
            self.duel
                .query_mut::<query!(Ship { mut pos })>()
                .iter_mut()
                .take(1)
                .for_each(|pos| pos.y += 0.25);
        }
        Ok(())
    }

    /// Its world after a tick, played again from the start.
    fn replay(&self, last: usize) -> Outcome<Duel> {
        let mut again = Self::new(0, self.fault);
        (0..=last).try_for_each(|tick| again.simulate(tick, self.history[tick].0))?;
        Ok(again.duel)
    }
}

fn play() -> Outcome {
    let Flags { ticks, lag, seed, desync } = flags()?;
    let (ticks, mut dice, mut network) =
        (ticks as usize, Dice::new(seed), Dice::new(seed).of("network"));
    let mut peers = [Peer::new(lag, None), Peer::new(lag, desync.map(|tick| tick as usize))];
    // By sender: the inputs on their way, in order, each with the tick at which it arrives.
    let mut links: [VecDeque<(usize, Input)>; 2] = Default::default();

    for now in 0..ticks + usize::from(lag) {
        for (player, link) in links.iter_mut().enumerate().filter(|_| now < ticks) {
            let own = &mut peers[player].inputs[player];
            let held = own.last().copied().filter(|_| dice.chance(0.85));
            let input =
                held.unwrap_or_else(|| Input { thrust: offset(&mut dice), fire: dice.chance(0.5) });
            own.push(input);
            link.push_back((now + network.range(0..=lag) as usize, input));
        }
        for (sender, link) in links.iter_mut().enumerate() {
            while let Some((_, input)) = link.pop_front_if(|(arrival, _)| *arrival <= now) {
                peers[1 - sender].inputs[sender].push(input);
            }
            peers[1 - sender].advance_to(ticks.min(now + 1))?;
        }
    }

    for (number, Peer { duel, rollbacks, simulated, history, .. }) in peers.iter().enumerate() {
        let hits: Vec<_> = duel.query::<query!(Ship { hits_taken })>().into_iter().collect();
        let (again, checksum) = (simulated - ticks, history[ticks - 1].1);
        println!(
            "peer {number}: {rollbacks} rollbacks, {again} ticks simulated again, hits {hits:?}"
        );
        println!("checksum {checksum:016x}");
    }
    if let Some(tick) = (0..ticks).find(|&tick| peers[0].history[tick] != peers[1].history[tick]) {
        let differences = peers[0].replay(tick)?.differences(&peers[1].replay(tick)?, 5)?;
        let lines: Vec<_> =
            differences.iter().map(|difference| format!("\n  {difference}")).collect();
        return Err(format!("the peers differ from tick {tick} on:{}", lines.concat()).into());
    }
    println!("equal checksums at all {ticks} ticks");
    Ok(())
}

fn main() -> std::process::ExitCode {
    exit_code(play())
}

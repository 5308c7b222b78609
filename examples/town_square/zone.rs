//! The zone: its players and NPCs, and the systems of its tick.

use ecs::prelude::*;
use ecs::sim::{Clock, Dice};
use ecs::spatial::{Grid, GridLayout, LayoutError, Near, ViewScratch, Viewer, grid};
use examples::support::{offset, unit_square};
use glam::{Vec2, Vec3, vec2};

const ZONE: f32 = 4096.0;
const CELL: f32 = 128.0;
/// The lower corner of the one cell that the crowd is in.
const SQUARE: Vec2 = vec2(2048.0, 2048.0);
pub const VIEW_RADIUS: f32 = 256.0;
/// Three metres a second, at twenty ticks a second.
const STEP: f32 = 0.15;

#[derive(Archetype)]
pub struct Player {
    pub pos: Vec3,
    pub vel: Vec2,
    pub viewer: Viewer<AnyId>,
    /// What this tick has to send to the client.
    pub packet: Vec<Message>,
}

#[derive(Archetype)]
pub struct Npc {
    pub pos: Vec3,
    pub vel: Vec2,
}

#[derive(Clone, Copy, Debug)]
pub enum Message {
    Enter(AnyId, Vec3),
    Leave(AnyId),
    Update(AnyId, Vec3),
}

type Everyone = grid!(Player | Npc { pos });

world! {
    pub struct Zone {
        archetypes: [Player, Npc],
        resources: { everyone: Everyone, clock: Clock },
    }
}

fn newcomer(dice: &mut Dice) -> Player {
    let pos = (SQUARE + (CELL - 1.0) * unit_square(dice)).extend(dice.range(0.0..2.0));
    Player { pos, vel: STEP * offset(dice), viewer: Viewer::default(), packet: Vec::new() }
}

pub fn populate(crowd: u32, seed: u64) -> Result<Zone, LayoutError> {
    let everyone = Grid::new(GridLayout::bounded([0.0; 2], [ZONE; 2], CELL)?);
    let mut dice = Dice::new(seed);
    let mut zone = Zone::new(ZoneResources { everyone, clock: Clock::new(seed) });
    zone.spawn_batch((0..crowd).map(|_| newcomer(&mut dice)));
    zone.spawn_batch((0..crowd / 4).map(|n| {
        // One in sixteen keeps a stall in the square.
        let (corner, side) = if n % 16 == 0 { (SQUARE, CELL) } else { (Vec2::ZERO, ZONE) };
        Npc {
            pos: (corner + side * unit_square(&mut dice)).extend(0.0),
            vel: STEP * offset(&mut dice),
        }
    }));
    Ok(zone)
}

/// One player in a thousand logs out, and another logs in.
#[system]
pub fn come_and_go(
    players: query!(Player { @slot }),
    mut dice: Dice,
    mut leaving: Despawner<Player>,
    mut arriving: Spawner<Player>,
) {
    for slot in &players {
        if dice.chance(0.001) {
            leaving.despawn(slot);
            arriving.spawn(newcomer(&mut dice));
        }
    }
}

/// Everyone walks straight on, and turns back at the edge of the cell that they are in.
#[system]
pub fn stroll(walker: each!(Player | Npc { mut pos, mut vel })) {
    let (here, cell) = (walker.pos.truncate(), |pos: Vec2| (pos / CELL).floor());
    let leaves = cell(here + *walker.vel).cmpne(cell(here));
    *walker.vel = Vec2::select(leaves, -*walker.vel, *walker.vel);
    *walker.pos += walker.vel.extend(0.0);
}

#[system]
pub fn serve(
    player: each!(Player { pos, mut viewer, mut packet }),
    places: query!(Player | Npc { pos }),
    everyone: Near<Everyone>,
    mut scratch: Scratch<ViewScratch<AnyId, f32>>,
) {
    let place = |slot| *places.get(slot).expect("the grid is never stale");
    let view = player.viewer.update(&everyone, player.pos, VIEW_RADIUS, &mut scratch);
    player.packet.clear();
    player.packet.extend(view.left().iter().copied().map(Message::Leave));
    player.packet.extend(view.entered().map(|hit| Message::Enter(hit.id, place(hit.slot))));
    player.packet.extend(view.updated().map(|hit| Message::Update(hit.id, place(hit.slot))));
}

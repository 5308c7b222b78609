//! A world with every kind of part, whose course depends on every piece of its state.
//!
//! No value can make its systems panic, so that the fuzzer can run whatever loads.

use std::collections::HashMap;

use ecs::prelude::*;
use ecs::spatial::{Grid, GridLayout, Near, Search, grid};
use serde::{Deserialize, Serialize};

#[derive(Archetype, Clone, Serialize, Deserialize)]
pub struct Cow {
    pub pos: [f32; 2],
    #[ecs(tracked)]
    pub milk: u32,
    #[ecs(stable)]
    pub name: String,
    #[ecs(link)]
    pub friend: Option<Id<Cow>>,
    #[ecs(link(cascade))]
    pub barn: Option<Id<Barn>>,
    #[ecs(transient, default = 7)]
    #[serde(skip)]
    pub scratch: u8,
}

#[derive(Archetype)]
pub struct Barn {
    pub roof: Roof,
    #[ecs(link(index), tracked)]
    pub leader: Option<Id<Cow>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Roof {
    Open,
    Tiled { tiles: Vec<u16> },
    Stacked(Box<Roof>),
}

subscription! {
    pub struct Hungry;

    pub struct Tethered {
        #[ecs(tracked)]
        pub rope: u32,
        #[ecs(link(index))]
        pub to: Option<Id<Barn>>,
        #[ecs(transient)]
        pub knots: Vec<u8>,
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Moo(pub AnyId);

pub struct Bell;

/// A hash of all that the systems have seen, in order. It is also their source of chance.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Diary {
    pub hash: u64,
    pub counts: HashMap<u8, u32>,
}

impl Diary {
    fn add(&mut self, word: impl Into<u64>) -> u64 {
        self.hash = (self.hash ^ word.into()).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23);
        self.hash >> 8
    }
}

pub struct Socket(pub u16);

pub type Herd = grid!(Cow { pos });

world! {
    pub struct Farm {
        archetypes: [Cow(Hungry, Tethered), Barn],
        groups: [Cow: Hungry, Cow: Hungry + Tethered],
        resources: { diary: Diary, herd: Herd, #[ecs(transient)] socket: Socket },
        events: [
            Moo,
            #[ecs(transient)]
            Bell,
            Spawned<Cow>,
            Despawned<Cow>,
            Subscribed<Cow, Hungry>,
            LinkBroken<field!(Barn.leader)>,
        ],
    }
}

pub fn cow(n: u32, barn: Option<Id<Barn>>) -> Cow {
    let pos = [(n % 23) as f32, (n % 19) as f32];
    Cow { pos, milk: n, name: format!("cow {n}"), friend: None, barn, scratch: 0 }
}

impl Farm {
    pub fn empty() -> Self {
        let herd = Grid::new(GridLayout::bounded([0.0; 2], [32.0; 2], 4.0).unwrap());
        Self::new(FarmResources { diary: Diary::default(), herd, socket: Socket(0) })
    }

    pub fn with_cows(count: u32) -> Self {
        let mut farm = Self::empty();
        let roofs = [Roof::Open, Roof::Stacked(Box::new(Roof::Tiled { tiles: vec![1, 2] }))];
        let barns = roofs.iter().cycle().take(2 + count as usize / 20);
        let barns = farm.spawn_batch(barns.map(|roof| Barn { roof: roof.clone(), leader: None }));
        for (n, &barn) in (0..count).zip(barns.iter().cycle()) {
            let tether = (n % 3 == 0).then(|| Tethered { rope: n, to: Some(barn), knots: vec![1] });
            farm.spawn_with(cow(n, Some(barn)), ((n % 4 == 0).then_some(Hungry), tether));
        }
        farm
    }

    /// Writes from outside a workload, which the world has yet to settle.
    pub fn meddle(&mut self) {
        let barn = self.query::<query!(Barn { @id })>().iter().last();
        let mut cows = self.query_mut::<query!(Cow { mut milk, mut barn }, entry Hungry)>();
        for (mut milk, mut home, mut hungry) in cows.iter_mut().step_by(41) {
            *milk ^= 1;
            home.set(barn);
            hungry.set(!hungry.is_subscribed());
        }
    }
}

#[system]
fn live(
    mut cows: query!(Cow { @id, mut pos, mut milk, mut friend, barn }, entry Hungry),
    barns: query!(Barn),
    herd: Near<Herd>,
    mut calves: Spawner<Cow, Inherit<Cow>>,
    mut dead: Despawner<Cow>,
    mut moos: EventWriter<Moo>,
    mut diary: ResMut<Diary>,
) {
    for (id, pos, mut milk, mut friend, barn, mut hungry) in &mut cows {
        let chance = diary.add(id.to_bits() ^ friend.id().map_or(0, Id::to_bits) << 1);
        match chance % 1000 {
            0 => _ = dead.despawn(id),
            1 => _ = calves.spawn_with(cow(*milk, barns.id_of(barn)), Inherit(id)),
            2..5 => hungry.set(!hungry.is_subscribed()),
            5..40 => *milk = milk.wrapping_add(1),
            40..60 => pos[0] += 1.0,
            60..80 => _ = friend.set(herd.nearest([pos[1], pos[0]], 3.0).map(|hit| hit.slot)),
            80..90 => moos.send(Moo(id.into())),
            _ => {}
        }
    }
}

#[system]
fn elect(
    mut barns: query!(Barn { @slot, mut leader }),
    cows: Children<field!(Cow.barn)>,
    tethered: Children<field!(Cow(Tethered).to)>,
    mut diary: ResMut<Diary>,
) {
    for (slot, mut leader) in &mut barns {
        cows.of(slot).chain(tethered.of(slot)).for_each(|cow| _ = diary.add(cow.index() as u64));
        if diary.add(0_u8).is_multiple_of(5) {
            leader.set(cows.of(slot).last());
        }
    }
}

#[system]
fn pull(
    mut cows: query!(Cow { name }, Tethered { mut rope }, with Hungry),
    mut diary: ResMut<Diary>,
) {
    cows.for_each(|(name, mut rope)| *rope ^= diary.add(name.len() as u64) as u32);
}

#[system]
fn watch(
    cows: query!(Cow { milk, @tick(milk) }, changed milk),
    ropes: query!(Cow, Tethered { rope }, changed Tethered.rope),
    mut diary: ResMut<Diary>,
) {
    cows.for_each(|(milk, tick)| _ = diary.add(u64::from(*milk) ^ tick << 32));
    ropes.for_each(|rope| _ = diary.add(*rope));
}

#[system]
fn listen(
    mut moos: EventReader<Moo>,
    mut born: EventReader<Spawned<Cow>>,
    mut dead: EventReader<Despawned<Cow>>,
    mut hungry: EventReader<Subscribed<Cow, Hungry>>,
    mut broken: EventReader<LinkBroken<field!(Barn.leader)>>,
    mut diary: ResMut<Diary>,
) {
    let ids = moos.read().filter_map(|moo| moo.0.downcast());
    let ids = ids.chain(born.read().map(|it| it.id)).chain(hungry.read().map(|it| it.id));
    for id in ids.chain(broken.read().map(|it| it.target)) {
        let bucket = diary.add(id.to_bits()) as u8 % 16;
        *diary.counts.entry(bucket).or_default() ^= id.to_bits() as u32;
    }
    dead.read().for_each(|event| _ = diary.add(event.row.milk));
}

pub fn tick() -> Workload<Farm> {
    let compact = Farm::compact::<Cow>.every(40);
    workload![live, elect, pull.every(2), watch.every(3), listen.every(7), compact]
}

/// The diary's hash after each of some ticks.
pub fn run(farm: &mut Farm, tick: &mut Workload<Farm>, ticks: usize) -> Vec<u64> {
    let one = |_| {
        tick.run(farm);
        farm.resource::<Diary>().hash
    };
    (0..ticks).map(one).collect()
}

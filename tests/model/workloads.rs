//! Random workloads, planned into stages and run on threads, against their steps run one by one.

use ecs::Parallelism;
use ecs::prelude::*;
use proptest::prelude::*;

use crate::schema::{Ant, Big, Load, Nest, Red};
use crate::seeded;
use crate::token::Token;

struct Note(u32);

/// What one system has observed, in order. Each kind has its own, so that it adds no conflicts.
#[derive(Default)]
struct Log<const KIND: usize>(u64);

impl<const KIND: usize> Log<KIND> {
    fn add(&mut self, word: impl Into<u64>) {
        self.0 = (self.0 ^ word.into()).wrapping_mul(0x0100_0000_01b3).rotate_left(9);
    }
}

#[derive(Archetype)]
struct Cloud {
    size: f32,
}

// Without groups, since a regroup step is a barrier and would leave the planner less to get wrong.
world! {
    struct Colony {
        archetypes: [Ant(Red, Big, Load), Nest(Red), Cloud],
        resources: { changes: Log<0>, notes: Log<1>, life: Log<2>, links: Log<3>, sums: Log<4> },
        events: [Note, Despawned<Ant>, Subscribed<Ant, Red>, LinkBroken<field!(Nest.queen)>],
    }
}

#[system]
fn grow(mut ants: query!(Ant { mut value }, with Red), by: Config<u32>) {
    ants.par_for_each(|mut value| value.set_if_different((*value + *value % *by) % 1000));
}

#[system]
fn paint(mut ants: query!(Ant { value }, entry Red), by: Config<u32>) {
    ants.par_for_each(|(value, mut red)| red.set(value % *by == 0));
}

#[system]
fn load(mut ants: query!(Ant { @id, token }, entry Load, maybe Big), by: Config<u32>) {
    ants.par_for_each(|(id, token, mut load, big)| {
        if load.remove().is_none() && (big || id.to_bits() % u64::from(*by) == 0) {
            load.insert(Load { weight: *by, token: Token::clone(token), taker: Some(id) });
        }
    });
}

#[system]
fn hatch(
    nests: query!(Nest { @id, value, queen }),
    ants: query!(Ant),
    mut born: Spawner<Ant, Option<Big>>,
    mut workers: Local<Workers<Ant>>,
) {
    let eggs = nests.par_collect(&mut workers, |(id, &value, queen), (), eggs| {
        eggs.push(Ant {
            value,
            token: Token::default(),
            friend: ants.id_of(queen),
            nest: Some(id),
        });
    });
    for egg in eggs {
        let big = (egg.value % 2 == 0).then_some(Big);
        born.spawn_with(egg, big);
    }
}

#[system]
fn cull(
    ants: query!(Ant { @slot, value }),
    mut dead: Despawner<Ant>,
    mut notes: EventWriter<Note>,
    by: Config<u32>,
) {
    for (slot, &value) in ants.iter().filter(|ant| ant.1 % (8 * *by) == 1) {
        dead.despawn(slot);
        notes.send(Note(value));
    }
}

#[system]
fn raze(nests: query!(Nest { @slot }), mut dead: Despawner<Nest>, by: Config<u32>) {
    dead.despawn(nests.iter().nth(*by as usize));
}

#[system]
fn crown(mut nests: query!(Nest { mut queen }), ants: query!(Ant { @slot }, with Load)) {
    nests.iter_mut().zip(&ants).for_each(|(mut queen, ant)| _ = queen.set(ant));
}

#[system]
fn drift(mut clouds: query!(Cloud { mut size }), mut notes: EventWriter<Note>, by: Config<u32>) {
    clouds.par_for_each(|size| *size = (*size * *by as f32).sqrt());
    notes.send(Note(*by));
}

#[system]
fn sum(clouds: query!(Cloud { size }), mut log: ResMut<Log<4>>) {
    log.add(clouds.par_fold(|| 0.0, |sum, size| sum + size, |a, b| a + b).to_bits());
}

#[system]
fn watch_changes(ants: query!(Ant { @id, @tick(value) }, changed value), mut log: ResMut<Log<0>>) {
    ants.for_each(|(id, tick)| log.add(id.to_bits() ^ tick << 48));
}

#[system]
fn watch_notes(mut notes: EventReader<Note>, mut log: ResMut<Log<1>>) {
    notes.read().for_each(|note| log.add(note.0));
    log.add(0_u64);
}

#[system]
fn watch_life(
    mut dead: EventReader<Despawned<Ant>>,
    mut red: EventReader<Subscribed<Ant, Red>>,
    mut broken: EventReader<LinkBroken<field!(Nest.queen)>>,
    mut log: ResMut<Log<2>>,
) {
    dead.read().for_each(|event| log.add(event.row.value));
    red.read().for_each(|event| log.add(event.id.to_bits()));
    broken.read().for_each(|event| log.add(event.target.to_bits()));
    log.add(0_u64);
}

#[system]
fn watch_links(
    nests: query!(Nest { @slot, queen }),
    ants: Children<field!(Ant.nest)>,
    mut log: ResMut<Log<3>>,
) {
    for (slot, queen) in &nests {
        log.add(queen.is_some());
        ants.of(slot).for_each(|ant| log.add(ant.index() as u64));
    }
}

#[system]
fn few_are_red(red: query!(Ant, with Red)) -> bool {
    red.len() < 600
}

/// A kind of system, its value, and a kind of gate.
type Step = (u8, u32, u8);

fn step((kind, by, gate): Step) -> Workload<Colony> {
    let system = match kind {
        0 => workload![grow.with(by)],
        1 => workload![paint.with(by)],
        2 => workload![load.with(by)],
        3 => workload![hatch],
        4 => workload![cull.with(by)],
        5 => workload![raze.with(by)],
        6 => workload![crown],
        7 => workload![drift.with(by)],
        8 => workload![sum],
        9 => workload![watch_changes],
        10 => workload![watch_notes],
        11 => workload![watch_life],
        _ => workload![watch_links],
    };
    match gate {
        0 => workload![system.every(2)],
        1 => workload![system.run_if(few_are_red)],
        _ => system,
    }
}

/// All that can be observed of a world after three runs.
fn outcome(mut tick: Workload<Colony>, parallelism: Parallelism, threads: usize) -> Vec<u64> {
    let (changes, notes, life, links, sums) = Default::default();
    let mut world = Colony::new(ColonyResources { changes, notes, life, links, sums });
    let nests = world.spawn_batch((0..70).map(|value| Nest {
        value,
        token: Token::default(),
        queen: None,
    }));
    world.spawn_batch((0..1500).map(|n| Ant {
        value: n * 7 % 1000,
        token: Token::default(),
        friend: None,
        nest: nests.get(n as usize % 99).copied(),
    }));
    world.spawn_batch((0..3000).map(|n| Cloud { size: n as f32 * 0.37 }));

    tick.set_parallelism(parallelism);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| (0..3).for_each(|_| tick.run(&mut world)));

    let mut all = vec![
        world.resource::<Log<0>>().0,
        world.resource::<Log<1>>().0,
        world.resource::<Log<2>>().0,
        world.resource::<Log<3>>().0,
        world.resource::<Log<4>>().0,
    ];
    let place = |slot: Option<usize>| slot.map_or(u64::MAX, |slot| slot as u64);
    for (id, &value, friend, load, red) in
        world.query::<query!(Ant { @id, value, friend }, maybe Load { weight }, maybe Red)>()
    {
        all.extend([
            id.to_bits(),
            value.into(),
            place(friend.map(Slot::index)),
            load.map_or(0, |&it| it.into()),
            red.into(),
        ]);
    }
    all.extend(
        world.query::<query!(Nest { queen })>().iter().map(|queen| place(queen.map(Slot::index))),
    );
    all.extend(
        world.query::<query!(Cloud { size })>().iter().map(|size| u64::from(size.to_bits())),
    );
    all
}

proptest! {
    #![proptest_config(seeded::config(64))]

    #[test]
    fn stages_and_threads_change_nothing(steps in prop::collection::vec((0..13_u8, 2..9_u32, 0..6_u8), 2..14)) {
        let planned = || steps.iter().fold(workload![], |all, &next| workload![all, step(next)]);
        let barrier = |_: &mut Colony| {};
        let one_by_one = steps.iter().fold(workload![], |all, &next| workload![all, barrier, step(next)]);

        let wanted = outcome(one_by_one, Parallelism::Never, 1);
        prop_assert!(outcome(planned(), Parallelism::Never, 1) == wanted, "{}", planned().plan());
        prop_assert!(outcome(planned(), Parallelism::Always, 3) == wanted, "{}", planned().plan());
    }
}

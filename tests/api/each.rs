//! Systems for one entity: their fields, their other parameters, and what ends a run of tiles.

use std::ops::AddAssign;

use ecs::prelude::*;
use ecs::{Parallelism, ResChanged, family};

#[derive(Archetype, Clone)]
struct Rabbit {
    pos: f32,
    vel: f32,
    #[ecs(tracked)]
    energy: u32,
    #[ecs(link(index))]
    mother: Option<Id<Rabbit>>,
}

#[derive(Archetype)]
struct Stoat {
    pos: f32,
    vel: f32,
}

#[derive(Archetype)]
struct Stone(u32, u32);

family! { enum Animal { Rabbit, Stoat } }

subscription! {
    struct Tired;
    struct Move;
    struct Wind { vel: f32 }
    struct Asleep { since: u32, until: u32 }
    enum Mode { Idle, Fleeing { left: u32 } }
}

world! {
    struct Field {
        archetypes: [Rabbit(Tired, Move, Wind, Asleep, enum Mode), Stoat, Stone],
        resources: { dt: f32, count: u32, #[ecs(tracked)] mass: f64 },
        events: [usize, Subscribed<Rabbit, Move>],
    }
}

/// More than a hundred tiles, and no whole number of words.
const MANY: usize = 40_001;

fn rabbit(n: usize) -> Rabbit {
    Rabbit { pos: n as f32, vel: 1.0, energy: n as u32 % 7, mother: None }
}

fn field(rabbits: usize) -> Field {
    let mut field = Field::new(FieldResources { dt: 0.5, count: 0, mass: 0.0 });
    field.spawn_batch((0..rabbits).map(rabbit));
    field
}

fn positions(field: &Field) -> Vec<f32> {
    field.query::<query!(Rabbit { pos })>().iter().copied().collect()
}

fn with(parallelism: Parallelism, mut tick: Workload<Field>) -> Workload<Field> {
    tick.set_parallelism(parallelism);
    tick
}

fn runs(tick: &Workload<Field>) -> Vec<String> {
    tick.plan().tiles.iter().map(|tiles| tiles.systems.join(" ")).collect()
}

#[system]
fn hop(rabbit: each!(Rabbit { mut pos, vel }, without Tired), dt: Res<f32>) {
    *rabbit.pos += rabbit.vel * *dt;
}

#[system]
fn tire(rabbit: each!(Rabbit { energy }, entry Tired)) {
    rabbit.tired.set(*rabbit.energy == 0);
}

#[system]
fn hurry(rabbit: each!(Rabbit { mut vel }), more: Config<f32>) {
    *rabbit.vel += *more;
}

#[test]
fn a_filter_sees_what_an_earlier_system_of_its_run_has_set() {
    for (len, parallelism) in
        [0, 1, 300, MANY].into_iter().zip([Parallelism::Auto, Parallelism::Always].repeat(2))
    {
        let (mut field, mut tick) =
            (field(len), with(parallelism, workload![tire, hurry.with(3.0_f32), hop]));
        assert_eq!(runs(&tick), ["tire hurry hop"]);
        tick.run(&mut field);
        let wanted = (0..len).map(|n| n as f32 + if n % 7 == 0 { 0.0 } else { 2.0 });
        assert_eq!(positions(&field), Vec::from_iter(wanted));
    }
}

#[test]
fn every_term_is_a_named_field() {
    #[system]
    fn look(
        it: each!(Rabbit { @id, @slot, vel, @tick(energy), mut mother }, Wind { mut vel },
            maybe Asleep { since, mut until }, maybe Tired, entry Move, entry Mode),
        ids: query!(Rabbit),
    ) {
        assert_eq!(ids.id_of(it.slot), Some(it.id));
        assert!(it.energy_tick > 0 && !it.tired);
        *it.wind_vel += it.vel;
        if let Some(asleep) = it.asleep {
            *asleep.until += asleep.since;
        }
        it.mother.set(it.slot);
        it.r#move.set(true);
        it.mode.set(Fleeing { left: 2 });
    }
    #[system]
    fn roll(stone: each!(Stone { mut 0, 1 })) {
        *stone._0 += stone._1;
    }

    let mut field = field(0);
    let id = field.spawn_with(rabbit(0), (Wind { vel: 2.0 }, Asleep { since: 3, until: 4 }, Idle));
    let stone = field.spawn(Stone(1, 2));
    workload![look, roll].run(&mut field);
    let payloads = field
        .query::<query!(Rabbit, Wind { vel }, Asleep { until }, Fleeing { left }, with Move)>();
    assert_eq!(payloads.get(id), Some((&3.0, &7, &2)));
    assert!(!field.is_subscribed::<Idle>(id));
    assert_eq!((field.get(id).unwrap().mother, *field.get(stone).unwrap().0), (Some(id), 3));
}

#[test]
fn a_family_runs_member_by_member() {
    #[system]
    fn speed_up(animal: each!(Animal { mut vel })) {
        *animal.vel *= 2.0;
    }
    #[system]
    fn advance(animal: each!(Animal { @id, mut pos, vel }), mut seen: EventWriter<usize>) {
        *animal.pos += animal.vel;
        seen.send(usize::from(matches!(animal.id, Animal::Stoat(_))));
    }
    #[system]
    fn count_all(_: each!(Stoat | Rabbit | Stone), mut count: Total<u32>) {
        count += 1;
    }

    let mut field = field(1000);
    field.spawn_batch((0..500).map(|_| Stoat { pos: 0.0, vel: 4.0 }));
    let mut tick = with(Parallelism::Always, workload![speed_up, advance, count_all]);
    assert_eq!(runs(&tick), ["speed_up advance", "count_all"]);
    tick.run(&mut field);
    assert_eq!(positions(&field), Vec::from_iter((2..1002).map(|n| n as f32)));
    assert!(field.query::<query!(Stoat { pos })>().iter().all(|&pos| pos == 8.0));
    assert!(field.read_events::<usize>().copied().eq((0..1500).map(|n| usize::from(n >= 1000))));
    assert_eq!(*field.resource::<u32>(), 1500);
}

#[test]
fn a_total_has_the_same_bits_on_any_threads_and_beside_any_systems() {
    #[system]
    fn weigh(rabbit: each!(Rabbit { pos }), mut mass: Total<f64>) {
        mass += 1.0 / (f64::from(*rabbit.pos) + 0.1);
    }
    #[system]
    fn notice(mass: ResChanged<f64>, mut count: Total<u32>) {
        count += u32::from(mass.is_changed());
    }

    let ticks = [
        with(Parallelism::Never, workload![weigh, notice]),
        with(Parallelism::Always, workload![weigh, notice]),
        with(Parallelism::Always, workload![tire, weigh, hurry.with(1.0_f32), notice]),
    ];
    let [first, others @ ..] = ticks.map(|mut tick| {
        let mut field = field(MANY);
        (0..2).for_each(|_| tick.run(&mut field));
        (*field.resource::<f64>(), *field.resource::<u32>())
    });
    let wanted: f64 = (0..MANY).map(|n| 2.0 / (n as f64 + 0.1)).sum();
    assert!((first.0 - wanted).abs() < 1e-9 && first.1 == 2);
    assert_eq!(others, [first; 2]);
}

#[test]
fn spawns_despawns_and_events_land_in_slot_order() {
    #[system]
    fn split(
        it: each!(Rabbit { @slot, pos, energy }),
        (dt, mut told): (Res<f32>, EventWriter<usize>),
        mut born: Spawner<Rabbit, Tired>,
        mut dead: Despawner<Rabbit>,
    ) {
        match *it.energy {
            0 => _ = dead.despawn(it.slot),
            1 => _ = born.spawn(Rabbit { pos: -it.pos * *dt, ..rabbit(0) }),
            2 => _ = born.spawn_with(Rabbit { pos: -it.pos, ..rabbit(0) }, Tired),
            _ => told.send(it.slot.index()),
        }
    }
    #[system]
    fn split_by_query(
        all: query!(Rabbit { @slot, pos, energy }),
        (dt, mut told): (Res<f32>, EventWriter<usize>),
        mut born: Spawner<Rabbit, Tired>,
        mut dead: Despawner<Rabbit>,
    ) {
        all.for_each(|(slot, pos, energy)| match *energy {
            0 => _ = dead.despawn(slot),
            1 => _ = born.spawn(Rabbit { pos: -pos * *dt, ..rabbit(0) }),
            2 => _ = born.spawn_with(Rabbit { pos: -pos, ..rabbit(0) }, Tired),
            _ => told.send(slot.index()),
        });
    }

    assert!(!with(Parallelism::Auto, workload![split]).plan().tiles[0].in_order);
    let [tiled, whole] = [workload![split], workload![split_by_query]].map(|tick| {
        let (mut field, mut tick) = (field(MANY), with(Parallelism::Always, tick));
        (0..2).for_each(|_| tick.run(&mut field));
        let all = field.query::<query!(Rabbit { @id, pos }, maybe Tired)>();
        let rows = Vec::from_iter(all.iter().map(|(id, &pos, tired)| (id, pos, tired)));
        (rows, Vec::from_iter(field.read_events::<usize>().copied()))
    });
    assert!(tiled.0.len() != MANY && tiled == whole);
}

#[test]
fn a_system_that_uses_an_answer_takes_its_entities_in_order() {
    #[system]
    fn hunt(
        stoat: each!(Stoat { mut vel }),
        prey: query!(Rabbit { @id }),
        mut eaten: Despawner<Rabbit>,
    ) {
        if prey.iter().any(|rabbit| eaten.despawn(rabbit)) {
            *stoat.vel = 1.0;
        }
    }
    #[system]
    fn breed(it: each!(Rabbit { mut mother }), mut born: Spawner<Rabbit>) {
        let child = born.spawn(rabbit(9));
        it.mother.set(child);
    }

    let mut field = field(300);
    field.spawn_batch((0..600).map(|_| Stoat { pos: 0.0, vel: 0.0 }));
    let mut tick = with(Parallelism::Always, workload![breed]);
    assert!(tick.plan().to_string().contains("tiles of Rabbit [in order]"));
    tick.run(&mut field);
    let links = field.query::<query!(Rabbit { mother })>();
    assert!(links.iter().flatten().map(Slot::index).eq(300..600));

    let mut field = self::field(300);
    field.spawn_batch((0..600).map(|_| Stoat { pos: 0.0, vel: 0.0 }));
    with(Parallelism::Always, workload![hunt]).run(&mut field);
    let fed = field.query::<query!(Stoat { vel })>();
    assert!(fed.iter().enumerate().all(|(n, &vel)| (vel == 1.0) == (n < 300)));
}

#[test]
fn a_run_ends_where_a_system_would_see_more_than_its_own_row() {
    #[system]
    fn follow(it: each!(Rabbit { mut vel, mother }), places: query!(Rabbit { pos })) {
        *it.vel = places.get(it.mother).map_or(0.0, |&pos| pos);
    }
    #[system]
    fn feed(it: each!(Rabbit { mut energy })) {
        *it.energy += 1;
    }
    #[system]
    fn notice(_: each!(Rabbit, changed energy), mut count: Total<u32>) {
        count += 1;
    }
    #[system]
    fn read_count(it: each!(Rabbit { mut vel }), count: Res<u32>) {
        *it.vel = *count as f32;
    }
    #[system]
    fn start(it: each!(Rabbit, entry Move)) {
        it.r#move.set(true);
    }
    #[system]
    fn gust(it: each!(Rabbit, entry Wind)) {
        it.wind.insert(Wind { vel: 1.0 });
    }
    #[system]
    fn drift(it: each!(Rabbit { mut pos }, Wind { vel })) {
        *it.pos += it.vel;
    }
    #[system]
    fn starve(it: each!(Rabbit { @slot }, with Tired), mut dead: Despawner<Rabbit>) {
        dead.despawn(it.slot);
    }
    #[system]
    fn prowl(it: each!(Stoat { mut pos })) {
        *it.pos += 1.0;
    }
    #[system]
    fn survey(all: query!(Rabbit { pos })) {
        assert!(all.iter().all(|pos| pos.is_finite()));
    }

    let cases: [(Workload<Field>, &[&str], &str); 10] = [
        (workload![hop, follow], &["hop", "follow"], "follow: hop writes Rabbit.pos"),
        (workload![follow, hop], &["follow", "hop"], "hop: follow reads Rabbit.pos"),
        (workload![feed, notice], &["feed", "notice"], "notice: feed writes Rabbit.energy"),
        (workload![feed, feed], &["feed", "feed"], "feed must first finish with Rabbit.energy"),
        (workload![notice, feed, read_count], &["notice feed", "read_count"], "notice writes u32"),
        (workload![start, start], &["start", "start"], "start must first finish with Rabbit(Move)"),
        (workload![gust, gust, drift], &["gust gust", "drift"], "gust must first finish with"),
        (workload![tire, starve, hop], &["tire starve", "hop"], "starve's spawns or despawns"),
        (workload![hop, survey, tire], &["hop", "tire"], "ended by survey: hop writes Rabbit.pos"),
        (workload![tire, prowl, survey, hop.every(2), prowl], &["prowl prowl", "tire hop"], ""),
    ];
    for (tick, wanted, reason) in cases {
        let (mut found, mut wanted, plan) = (runs(&tick), wanted.to_vec(), tick.plan().to_string());
        found.sort();
        wanted.sort_unstable();
        assert!(found == wanted && plan.contains(reason), "{plan}");
    }
}

#[test]
fn after_an_error_all_other_entities_have_run_and_no_later_system_has() {
    #[system(name = "inspect")]
    fn check(it: each!(Rabbit { pos, mut vel })) -> Result<(), String> {
        if *it.pos as usize % 9000 == 8999 {
            return Err(format!("lost at {}", it.pos));
        }
        *it.vel = 0.0;
        Ok(())
    }

    let (mut field, mut tick) =
        (field(MANY), with(Parallelism::Always, workload![tire, check, hurry.with(5.0_f32)]));
    assert_eq!(runs(&tick), ["tire inspect", "hurry"]);
    let error = tick.try_run(&mut field).unwrap_err().to_string();
    assert!(error.contains("`inspect`") && error.contains("lost at 8999"), "{error}");
    assert_eq!(field.query::<query!(Rabbit { vel })>().iter().sum::<f32>(), 4.0);
}

#[test]
fn a_panic_ends_one_chunk_for_its_system_and_the_later_ones() {
    #[system]
    fn stumble(it: each!(Rabbit { pos }), mut count: Total<u32>) {
        assert!(*it.pos != 600.0 && *it.pos != 30_000.0, "fell at {}", it.pos);
        count += 1;
    }

    let outcomes = [Parallelism::Never, Parallelism::Always].map(|parallelism| {
        let (mut field, mut tick) =
            (field(MANY), with(parallelism, workload![hurry.with(1.0_f32), stumble, hop]));
        let error = tick.try_run(&mut field).unwrap_err().to_string();
        assert!(error.contains("`stumble`") && error.contains("fell at 600"), "{error}");
        assert!(field.query::<query!(Rabbit { vel })>().iter().all(|&vel| vel == 2.0));
        (positions(&field), *field.resource::<u32>())
    });
    let stayed = outcomes[0].0.iter().enumerate().filter(|&(n, &pos)| pos == n as f32).count();
    assert!(outcomes[0] == outcomes[1] && (2..MANY / 10).contains(&stayed), "{stayed}");
}

#[test]
fn generic_systems_derived_parameters_children_and_scratch_work() {
    #[derive(SystemParam)]
    struct Family<'w> {
        kits: Children<'w, field!(Rabbit.mother)>,
        places: query!('w, Rabbit { pos }),
        told: EventWriter<'w, usize>,
    }
    #[system]
    fn gather(
        it: each!(Rabbit { @slot, mut vel }),
        mut family: Family,
        mut found: Scratch<Vec<f32>>,
    ) {
        found.extend(family.kits.of(it.slot).filter_map(|kit| family.places.get(kit)));
        *it.vel = found.iter().sum();
        family.told.extend((!found.is_empty()).then_some(found.len()));
    }
    #[system]
    fn push<A, S: Subscription>(it: each!(A { mut pos: f32, vel: f32 }, without S)) {
        *it.pos += it.vel;
    }

    let mut field = field(0);
    let mother = Some(field.spawn(rabbit(0)));
    field.spawn_batch((1..1000).map(|n| Rabbit { mother, ..rabbit(n) }));
    with(Parallelism::Always, workload![gather, push::<Rabbit, Tired>]).run(&mut field);
    assert_eq!(positions(&field)[..3], [499_500.0, 1.0, 2.0]);
    assert!(field.read_events::<usize>().eq(&[999]));
}

#[test]
fn a_scratch_is_empty_for_each_entity_and_each_run() {
    #[system]
    fn one(it: each!(Rabbit { mut vel }), mut seen: Scratch<(Vec<u8>, String)>) {
        seen.0.push(1);
        seen.1.push('a');
        *it.vel = (seen.0.len() + seen.1.len()) as f32;
    }
    #[system]
    fn all(mut all: query!(Rabbit { mut pos, vel }), mut seen: Scratch<Vec<u8>>) {
        seen.push(1);
        all.for_each(|(pos, vel)| *pos = vel + seen.len() as f32);
    }

    let (mut field, mut tick) = (field(1000), workload![one, all]);
    (0..2).for_each(|_| tick.run(&mut field));
    assert_eq!(positions(&field), [3.0; 1000]);
}

#[test]
fn timings_tell_the_systems_of_a_run_apart() {
    #[system]
    fn dawdle(it: each!(Rabbit { @slot })) {
        if it.slot.index() == 0 {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    }

    let (mut field, mut tick) = (field(100), workload![hop, dawdle, tire.every(2)]);
    tick.record_timings(true);
    (0..4).for_each(|_| tick.run(&mut field));
    let ecs::Timings { steps, whole, .. } = tick.timings();
    assert!(steps.iter().map(|it| (&*it.name, it.runs)).eq([
        ("hop", 4),
        ("dawdle", 4),
        ("tire", 2),
        ("cleanup", 4)
    ]));
    assert!(steps[1].median.as_millis() >= 19 && whole.worst >= steps[1].worst && whole.runs == 4);
}

#[test]
fn a_total_that_overflows_leaves_no_effect_for_the_next_run() {
    struct Fragile(u32);
    impl AddAssign for Fragile {
        fn add_assign(&mut self, more: Self) {
            self.0 = self.0.checked_add(more.0).expect("too much");
        }
    }
    impl std::iter::Sum for Fragile {
        fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
            Self(all.map(|it| it.0).sum())
        }
    }
    world! { struct Small { archetypes: [Stone], resources: { weight: Fragile } } }

    #[system]
    fn crush(
        stone: each!(Stone { @slot, 0 }),
        mut weight: Total<Fragile>,
        mut dead: Despawner<Stone>,
    ) {
        weight += Fragile(*stone._0);
        if *stone._0 > 0 {
            dead.despawn(stone.slot);
        }
    }

    let (mut small, mut tick) =
        (Small::new(SmallResources { weight: Fragile(0) }), workload![crush]);
    small.spawn_batch((0..2048).map(|n| Stone(if n % 256 == 0 { u32::MAX / 2 } else { 0 }, 0)));
    assert!(tick.try_run(&mut small).unwrap_err().to_string().contains("too much"));
    assert_eq!(small.count::<Stone>(), 2040);
    tick.run(&mut small);
    assert_eq!(small.count::<Stone>(), 2040);
}

#[test]
fn a_total_takes_whatever_its_resource_takes() {
    #[derive(Debug, PartialEq)]
    struct Tally([u64; 7]);
    impl AddAssign<&u32> for Tally {
        fn add_assign(&mut self, &energy: &u32) {
            self.0[energy as usize] += 1 << 31;
        }
    }
    impl AddAssign for Tally {
        fn add_assign(&mut self, more: Self) {
            self.0.iter_mut().zip(more.0).for_each(|(sum, more)| *sum += more);
        }
    }
    impl std::iter::Sum for Tally {
        fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
            let mut sum = Self([0; 7]);
            all.for_each(|more| sum += more);
            sum
        }
    }
    world! { struct Census { archetypes: [Rabbit], resources: { tally: Tally } } }

    #[system]
    fn count(it: each!(Rabbit { energy }), mut tally: Total<Tally>) {
        tally += it.energy;
    }

    let mut census = Census::new(CensusResources { tally: Tally([1; 7]) });
    census.spawn_batch((0..7000).map(rabbit));
    workload![count].run(&mut census);
    assert_eq!(*census.resource::<Tally>(), Tally([1 + (1000 << 31); 7]));
}

#[test]
fn macros_and_inner_names_see_the_body_as_it_was_written() {
    macro_rules! spelled {
        ($entity:ident . $field:ident) => {
            ($entity.$field, stringify!($entity.$field))
        };
    }
    #[system]
    fn spell(it: each!(Rabbit { @id, pos })) {
        let (id, text) = spelled!(it.id);
        assert_eq!((id, text), (it.id, "it.id"));
    }
    #[system]
    fn print(it: each!(Rabbit { @id, pos })) {
        let id = it.id;
        assert_eq!(format!("{it:?}"), format!("EachRabbit {{ id: {id:?}, pos: 0.0 }}"));
    }
    #[system]
    fn shadow(it: each!(Rabbit { @id, pos }), mut count: Total<u32>) {
        let mut it = Rabbit { pos: *it.pos, ..rabbit(it.id.to_bits() as usize % 2) };
        it.pos += it.vel;
        count += it.pos as u32;
    }

    let mut field = field(1);
    workload![spell, print, shadow].run(&mut field);
    assert_eq!(*field.resource::<u32>(), 1);
}

#[test]
fn a_query_that_each_entity_asks_gives_each_the_same_answers() {
    #[system]
    fn ask(it: each!(Rabbit { mut vel }), tired: query!(Rabbit { pos }, with Tired)) {
        let (mut by_closure, mut by_loop) = (0.0, 0.0);
        tired.for_each(|pos| by_closure += pos);
        for pos in &tired {
            by_loop += pos;
        }
        assert_eq!([by_closure, by_loop], [tired.iter().sum::<f32>(); 2]);
        assert_eq!(
            (tired.iter().count(), tired.is_empty()),
            (tired.len(), tired.iter().next().is_none())
        );
        *it.vel = tired.single().map_or(by_loop, |pos| -pos);
    }

    let (mut field, mut tick) = (field(5000), workload![ask]);
    for (slots, wanted) in [(0..0, 0.0), (4500..4501, -4500.0), (63..66, 192.0), (100..140, 4780.0)]
    {
        field.query_mut::<query!(Rabbit { @slot }, entry Tired)>().for_each(|(slot, mut tired)| {
            tired.set(slots.contains(&slot.index()));
        });
        tick.run(&mut field);
        assert!(field.query::<query!(Rabbit { vel })>().iter().all(|&vel| vel == wanted));
    }
}

//! Random lists of systems for one entity: in tiles on threads, against each by itself and as a loop over a query.

use std::hash::{DefaultHasher, Hash, Hasher};

use ecs::Parallelism;
use ecs::index::Index;
use ecs::prelude::*;
use ecs::sim::{Clock, Dice, next_tick};
use ecs::spatial::{Grid, GridLayout, Near, Search, Spatial, grid};
use proptest::prelude::*;

use crate::seeded;

#[derive(Archetype)]
struct Bee {
    pos: [i32; 2],
    honey: u32,
    #[ecs(tracked)]
    age: u32,
    #[ecs(index)]
    caste: u8,
    #[ecs(link(cascade))]
    queen: Option<Id<Bee>>,
}

subscription! {
    struct Busy;
    struct Crowned;
    struct Pollen { grains: u32 }
    struct Scent { #[ecs(tracked)] strength: u32 }
    enum Task { Resting, Flying { left: u32 } }
}

struct Dance(Id<Bee>, u32);

type Meadow = grid!(Bee { pos }, with Busy);

world! {
    struct Hive {
        archetypes: [Bee(Busy, Crowned, Pollen, Scent, enum Task)],
        resources: { clock: Clock, sum: u64, meadow: Meadow },
        events: [Dance, Subscribed<Bee, Crowned>, Unsubscribed<Bee, Crowned>, Spawned<Bee>, Despawned<Bee>],
    }
}

fn bee(n: u32, queen: Option<Id<Bee>>) -> Bee {
    let pos = [n * 37 % 200, n * 91 % 199].map(u32::cast_signed);
    Bee {
        pos,
        honey: n.wrapping_mul(2_654_435_761) >> 12,
        age: n % 5,
        caste: (n % 200) as u8,
        queen,
    }
}

/// Each rule as a system for one entity, and as a loop over a query with the same terms.
macro_rules! rules {
    ($(fn $name:ident($terms:tt -> [$($field:ident)*] $(, $($param:ident)+: $type:ty)*) $body:block)*) => {
        $(rules!(@one $name $terms [$($field)*] [$($($param)+: $type,)*] $body);)*

        const RULES: &[[fn() -> Workload<Hive>; 2]] = &[$([|| workload![$name::each], || workload![$name::whole]]),*];
    };
    (@one $name:ident [$($terms:tt)*] [$($field:ident)*] [$($params:tt)*] $body:block) => {
        #[allow(unused_braces, unused_mut, unused_parens)]
        mod $name {
            use super::*;

            #[system]
            pub fn each(bee: each!($($terms)*), $($params)*) {
                let ($(mut $field),*) = ($(bee.$field),*);
                $body
            }

            #[system]
            pub fn whole(mut bees: query!($($terms)*), $($params)*) {
                bees.for_each(|($(mut $field),*)| $body);
            }
        }
    };
}

rules! {
    fn stir([Bee { mut honey, pos }] -> [honey pos]) { *honey = honey.rotate_left(3) ^ pos[0].cast_unsigned(); }
    fn drift([Bee { mut pos, honey }, with Busy] -> [pos honey]) { pos[0] = (pos[0] + (honey % 7) as i32) % 200; }
    fn parade([Bee { mut pos }, with Crowned] -> [pos]) { pos[1] = (pos[1] + 9) % 200; }
    fn rest([Bee { mut honey }, without Busy] -> [honey]) { *honey /= 2; }
    fn busy([Bee { honey }, entry Busy] -> [honey busy]) { busy.set(honey % 9 != 0); }
    fn wake([Bee { honey }, without Busy, entry Busy] -> [honey busy]) { busy.set(honey % 3 == 0); }
    fn crown([Bee { honey }, entry Crowned] -> [honey crowned]) { crowned.set(honey % 50 == 0); }
    fn grow_old([Bee { honey, mut age }] -> [honey age]) { if honey % 4 == 0 { *age += 1; } }
    fn notice([Bee { mut honey, @tick(age) }, changed age] -> [honey age_tick]) { *honey ^= age_tick as u32; }
    fn collect([Bee { honey }, entry Pollen] -> [honey pollen]) {
        if pollen.remove().is_none_or(|it| it.grains % 2 == 0) && honey % 8 != 0 {
            pollen.insert(Pollen { grains: *honey });
        }
    }
    fn sift([Bee, Pollen { mut grains }] -> [grains]) { *grains = *grains / 3 + 1; }
    fn unload([Bee { mut honey }, Pollen { grains }, without Crowned] -> [honey grains]) { *honey ^= grains; }
    fn sniff([Bee { mut honey }, maybe Scent { mut strength }, maybe Pollen] -> [honey strength pollen]) {
        *honey = honey.wrapping_add(u32::from(pollen));
        if let Some(mut strength) = strength { *strength ^= *honey; }
    }
    fn mark([Bee { honey }, entry Scent, with Busy] -> [honey scent]) {
        if honey % 5 == 0 { scent.insert(Scent { strength: 1 }) } else if honey % 5 == 1 { scent.discard(); }
    }
    fn take_off([Bee { honey }, entry Task] -> [honey task]) {
        if honey % 3 == 0 { task.set(Flying { left: honey % 11 }) } else if honey % 3 == 1 { task.set(Resting) }
    }
    fn fly([Bee { mut pos }, Flying { mut left }] -> [pos left]) { (pos[1], *left) = ((pos[1] + *left as i32) % 200, *left / 2); }
    fn doze([Bee { mut honey }, with Resting] -> [honey]) { *honey ^= 0x55; }
    fn promote([Bee { honey, mut caste }, with Crowned] -> [honey caste]) { *caste = *honey as u8; }
    fn count_peers([Bee { mut honey, caste }, with Crowned] -> [honey caste], castes: Index<field!(Bee.caste)>) {
        *honey ^= castes.of(caste).count() as u32;
    }
    fn obey([Bee { mut honey, queen }] -> [honey queen], places: query!(Bee { pos }, with Busy)) {
        *honey ^= places.get(queen).map_or(places.len() as u32, |pos| pos[0].cast_unsigned());
    }
    fn follow([Bee { @slot, pos, mut queen }, with Crowned] -> [slot pos queen], meadow: Near<Meadow>) {
        queen.set(meadow.nearest_within(pos, 5, 3).sorted().map(|hit| hit.slot).find(|&it| it != slot));
    }
    fn weigh([Bee { honey }] -> [honey], mut sum: Total<u64>) { sum += u64::from(*honey); }
    fn react([Bee { mut honey }, with Crowned] -> [honey], sum: Res<u64>) { *honey ^= *sum as u32; }
    fn dance([Bee { @id, honey }, with Busy] -> [id honey], mut dances: EventWriter<Dance>) {
        dances.extend((honey % 64 == 0).then_some(Dance(id, *honey)));
    }
    fn swarm([Bee { @id, honey }] -> [id honey], mut born: Spawner<Bee, Inherit<Bee>>, mut dead: Despawner<Bee>) {
        if honey % 40 == 1 { born.spawn_with(super::bee(*honey % 999, Some(id)), Inherit(id)); }
        if honey % 50 == 1 { dead.despawn(id); }
    }
    fn revolt([Bee { mut honey, queen }, without Busy] -> [honey queen], mut dead: Despawner<Bee>) {
        if *honey % 16 == 0 && dead.despawn(queen) { *honey = 7; }
    }
}

/// It has no form as a loop over a query, whose dice are the system's.
#[system]
fn gamble(bee: each!(Bee { mut honey }), mut dice: Dice) {
    *bee.honey ^= dice.range(0..1024);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Tiled,
    Untiled,
    Queries,
}

/// The world after each tick, with the ticks of its changes and the events in their order.
fn course(picks: &[(usize, u64)], bees: u32, form: Form) -> Vec<String> {
    let meadow = Grid::new(GridLayout::wrapping([0; 2], [200; 2], 8).unwrap());
    let mut hive = Hive::new(HiveResources { clock: Clock::new(1), sum: 0, meadow });
    let mut queen = None;
    for n in 0..bees {
        let payloads = (
            (n % 3 == 0).then_some(Pollen { grains: n }),
            (n % 4 == 0).then_some(Scent { strength: n }),
        );
        let id = hive.spawn_with(
            bee(n, queen),
            ((n % 10 != 0).then_some(Busy), (n % 7 == 0).then_some(Crowned), payloads),
        );
        queen = if n % 6 == 0 { Some(id) } else { queen.filter(|_| n % 6 < 3) };
    }
    let mut tick = picks.iter().fold(workload![next_tick], |earlier, &(rule, period)| {
        let rule = RULES
            .get(rule)
            .map_or(workload![gamble], |forms| forms[usize::from(form == Form::Queries)]());
        match form {
            Form::Untiled => workload![earlier, rule.every(period), |_: &Hive| ()],
            _ => workload![earlier, rule.every(period)],
        }
    });
    tick.set_parallelism(if form == Form::Tiled {
        Parallelism::Always
    } else {
        Parallelism::Never
    });
    let after_a_tick = |_| {
        tick.run(&mut hive);
        let busy = Vec::from_iter(
            hive.query::<query!(Bee { @id, pos }, with Busy)>().iter().map(|(id, &pos)| (id, pos)),
        );
        let meadow = hive.near::<Meadow>();
        assert!(
            busy.iter().take(300).all(|&(id, pos)| meadow.within(pos, 0).any(|hit| hit.id == id)),
            "the grid is stale"
        );
        let mut seen = DefaultHasher::new();
        let all = hive.query::<query!(Bee { @id, pos, honey, age, @tick(age), caste, queen }, maybe Busy, maybe Crowned,
            maybe Pollen { grains }, maybe Scent { strength, @tick(strength) }, maybe Resting, maybe Flying { left })>();
        for (
            id,
            pos,
            honey,
            age,
            tick,
            caste,
            queen,
            busy,
            crowned,
            grains,
            scent,
            resting,
            left,
        ) in &all
        {
            let row = (
                (id, pos, honey, age, tick, caste),
                queen.map(Slot::index),
                busy,
                crowned,
                grains,
                scent,
                resting,
                left,
            );
            row.hash(&mut seen);
        }
        let dances = Vec::from_iter(hive.read_events::<Dance>().map(|it| (it.0, it.1)));
        let crowned =
            Vec::from_iter(hive.read_events::<Subscribed<Bee, Crowned>>().map(|it| it.id));
        let deposed =
            Vec::from_iter(hive.read_events::<Unsubscribed<Bee, Crowned>>().map(|it| it.id));
        let dead =
            Vec::from_iter(hive.read_events::<Despawned<Bee>>().map(|it| (it.id, it.row.honey)));
        (dances, crowned, deposed, dead).hash(&mut seen);
        format!("{} {} {:x}", hive.count::<Bee>(), hive.resource::<u64>(), seen.finish())
    };
    (0..3).map(after_a_tick).collect()
}

#[test]
fn any_two_systems_give_in_tiles_what_they_give_in_turn() {
    for (first, second) in
        (0..RULES.len()).flat_map(|first| (0..RULES.len()).map(move |it| (first, it)))
    {
        // The rule in front changes what each of the two sees from tick to tick.
        let picks = [(0, 1), (first, 1), (second, 1)];
        assert_eq!(
            course(&picks, 270, Form::Tiled),
            course(&picks, 270, Form::Untiled),
            "{picks:?}"
        );
    }
}

proptest! {
    #![proptest_config(seeded::config(if cfg!(debug_assertions) { 48 } else { 300 }))]

    #[test]
    fn tiles_give_what_the_systems_give_in_turn(
        picks in prop::collection::vec((0..=RULES.len(), prop_oneof![4 => Just(1_u64), 1 => Just(2)]), 1..14),
        bees in prop_oneof![3 => 0..300_u32, 12 => 300..3000_u32, 1 => 33_000..34_000_u32],
    ) {
        let tiled = course(&picks, bees, Form::Tiled);
        prop_assert_eq!(&tiled, &course(&picks, bees, Form::Untiled));
        prop_assert_eq!(&tiled, &course(&picks, bees, Form::Queries));
    }
}

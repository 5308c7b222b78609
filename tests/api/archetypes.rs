//! Any field type, many fields, generics, and ids.

use std::collections::{BTreeSet, HashSet};
use std::marker::PhantomData;
use std::rc::Rc;

use ecs::prelude::*;

#[derive(Debug, PartialEq)]
#[repr(align(64))]
struct Nothing;

#[repr(align(256))]
struct Aligned(u8);

#[derive(Archetype)]
struct Odd {
    name: String,
    nothing: Nothing,
    aligned: Aligned,
    local: Rc<u8>,
    count: u32,
}

#[derive(Archetype)]
struct Particle<T = f32, const N: usize = 2>
where
    T: Copy,
{
    pos: [T; N],
    #[ecs(link)]
    twin: Option<Id<Self>>,
}

#[derive(Archetype)]
struct Marker;

subscription! {
    struct Extra { nothing: Nothing, aligned: Aligned }
    struct Tagged<T> { kind: PhantomData<T> }
}

world! {
    struct Sim {
        archetypes: [Odd(Extra), Particle(Tagged<u8>, Tagged<u16>), Particle<f64, 3>, Marker(Extra)],
    }
}

#[test]
fn fields_of_any_type_are_kept_and_aligned() {
    let mut sim = Sim::new();
    let ids = sim.spawn_batch_with((0..100).map(|n| {
        let row = Odd {
            name: n.to_string(),
            nothing: Nothing,
            aligned: Aligned(n),
            local: Rc::new(n),
            count: 0,
        };
        (row, Extra { nothing: Nothing, aligned: Aligned(n) })
    }));
    sim.despawn(ids[0]);
    // A world that is not `Send` still runs systems that leave such columns alone.
    workload![|mut all: query!(Odd { mut count, name })| all
        .for_each(|(count, name)| *count = name.len() as u32)]
    .run(&mut sim);
    for (n, &id) in (0..).zip(&ids).skip(1) {
        let (row, extra) = (sim.get(id).unwrap(), sim.payload::<Extra>(id).unwrap());
        assert_eq!(
            (row.name, row.aligned.0, **row.local, extra.aligned.0),
            (&n.to_string(), n, n, n)
        );
        assert_eq!(*row.count, if n < 10 { 1 } else { 2 });
        assert!(
            [row.nothing, extra.nothing].iter().all(|it| std::ptr::from_ref(*it).addr() % 64 == 0)
        );
        assert!(
            [row.aligned, extra.aligned].iter().all(|it| std::ptr::from_ref(*it).addr() % 256 == 0)
        );
    }
}

#[test]
fn stable_and_tracked_fields_are_aligned_too() {
    #[derive(Archetype)]
    struct Void {
        #[ecs(stable)]
        pinned: Nothing,
        #[ecs(stable)]
        aligned: Aligned,
        #[ecs(tracked)]
        watched: Nothing,
    }
    world! { struct Space { archetypes: [Void] } }

    let mut space = Space::new();
    space.spawn_batch((0..70).map(|n| Void {
        pinned: Nothing,
        aligned: Aligned(n),
        watched: Nothing,
    }));
    let mut voids = space.query_mut::<query!(Void { pinned, aligned, mut watched })>();
    let offsets = voids.iter_mut().map(|(pinned, aligned, mut watched)| {
        let watched = std::ptr::from_mut::<Nothing>(&mut watched);
        [
            pinned.as_ptr().addr().get() % 64,
            aligned.as_ptr().addr().get() % 256,
            watched.addr() % 64,
        ]
    });
    assert!(offsets.eq([[0; 3]; 70]));
}

#[test]
fn fields_of_one_type_can_be_of_different_kinds_and_the_row_prints() {
    #[derive(Archetype, Default)]
    struct Gauge {
        plain: u8,
        #[ecs(tracked)]
        tracked: u8,
        #[ecs(stable)]
        stable: u8,
        #[ecs(stable, tracked)]
        both: u8,
        #[ecs(link)]
        link: Option<Id<Self>>,
        #[ecs(link(index))]
        indexed: Option<Id<Self>>,
        id: Option<Id<Self>>,
        name: &'static str,
    }
    world! { struct Panel { archetypes: [Gauge] } }

    let mut panel = Panel::new();
    let id = panel.spawn(Gauge { tracked: 1, both: 2, ..Gauge::default() });
    assert_eq!(
        format!("{:?}", panel.get(id).unwrap()),
        "Gauge { plain: 0, tracked: 1, stable: 0, both: 2, link: None, indexed: None, id: None, \
         name: \"\" }"
    );
}

#[system]
fn reverse<T: Copy + 'static, const N: usize>(mut all: query!(Particle<T, N> { mut pos: [T; N] })) {
    all.for_each(|pos| pos.reverse());
}

#[test]
fn each_instance_of_a_generic_type_is_a_table_of_its_own() {
    let mut sim = Sim::new();
    let flat = sim.spawn_with(
        Particle { pos: [1.0_f32, 2.0], twin: None },
        Tagged::<u8> { kind: PhantomData },
    );
    let deep = sim.spawn(Particle { pos: [1.0_f64, 2.0, 3.0], twin: None });
    let twin = sim.spawn(Particle { pos: [0.0_f64; 3], twin: Some(deep) });
    workload![reverse::<f64, 3>].run(&mut sim);
    assert_eq!(
        (sim.get(flat).unwrap().pos, sim.get(deep).unwrap().pos),
        (&[1.0, 2.0], &[3.0, 2.0, 1.0])
    );
    assert_eq!(sim.get(twin).unwrap().twin, Some(deep));
    assert!(sim.is_subscribed::<Tagged<u8>>(flat) && !sim.is_subscribed::<Tagged<u16>>(flat));
    assert_eq!(AnyId::from(flat).downcast::<Particle<f64, 3>>(), None);
    assert_eq!(AnyId::from(flat).downcast::<Particle>(), Some(flat));
}

#[test]
fn ids_are_plain_values_whatever_their_archetype() {
    let mut sim = Sim::new();
    let [first, second] = [sim.spawn(Marker), sim.spawn(Marker)];
    assert_eq!(size_of::<Option<Id<Marker>>>(), 8);
    assert_eq!((format!("{second:?}"), second.to_bits()), ("Marker#1v1".to_owned(), 1 << 32 | 1));
    assert_eq!((Id::from_bits(second.to_bits()), Id::<Marker>::from_bits(7)), (Some(second), None));
    assert_eq!(HashSet::from([first, second, first]).len(), 2);

    let any = AnyId::from(second);
    assert_eq!((AnyId::from_bits(any.to_bits()), AnyId::from_bits(0)), (Some(any), None));
    assert!(BTreeSet::from([any, first.into(), any]).into_iter().eq([first.into(), any]));
    assert!(sim.despawn(any) && !sim.contains(second) && sim.contains(AnyId::from(first)));
}

#[test]
fn a_pinned_name_fixes_the_bits_of_an_any_id() {
    #[derive(Archetype)]
    #[ecs(name = "foobar")]
    struct Pinned;

    #[derive(Archetype)]
    #[ecs(name = "foobar")]
    struct Twin;

    world! { struct Clash { archetypes: [Pinned, Twin] } }

    let id = Id::<Pinned>::from_bits(1 << 32).unwrap();
    assert_eq!(AnyId::from(id).to_bits(), 0x8594_4171_f739_67e8_0000_0001_0000_0000);
    assert!(
        crate::panic_of(Clash::new)
            .contains("cannot tell the archetypes `Pinned` and `Twin` apart")
    );
}

macro_rules! wide {
    ($($field:ident)*; $($tag:ident)*) => {
        #[derive(Archetype)]
        struct Wide { $($field: usize),* }

        subscription! { $(struct $tag;)* }
        world! { struct Many { archetypes: [Wide($($tag),*)], groups: [Wide: S69] } }

        #[test]
        fn seventy_fields_and_subscriptions_move_together() {
            let mut sim = Many::new();
            let ids = sim.spawn_batch((0..70).map(|n| Wide { $($field: n),* }));
            let mut each = ids.iter();
            $(sim.subscribe(*each.next().unwrap(), $tag);)*
            sim.despawn(ids[0]);
            sim.regroup();
            for (n, &id) in ids.iter().enumerate().skip(1) {
                let row = sim.get(id).unwrap();
                assert_eq!([$(*row.$field),*], [n; 70]);
                let memberships = [$(sim.is_subscribed::<$tag>(id)),*];
                assert_eq!(memberships, std::array::from_fn(|tag| tag == n));
            }
            assert_eq!(sim.query::<query!(Wide { f69 })>().iter().next(), Some(&69));
        }
    };
}

wide! {
    f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 f16 f17 f18 f19 f20 f21 f22 f23
    f24 f25 f26 f27 f28 f29 f30 f31 f32 f33 f34 f35 f36 f37 f38 f39 f40 f41 f42 f43 f44 f45
    f46 f47 f48 f49 f50 f51 f52 f53 f54 f55 f56 f57 f58 f59 f60 f61 f62 f63 f64 f65 f66 f67
    f68 f69;
    S0 S1 S2 S3 S4 S5 S6 S7 S8 S9 S10 S11 S12 S13 S14 S15 S16 S17 S18 S19 S20 S21 S22 S23
    S24 S25 S26 S27 S28 S29 S30 S31 S32 S33 S34 S35 S36 S37 S38 S39 S40 S41 S42 S43 S44 S45
    S46 S47 S48 S49 S50 S51 S52 S53 S54 S55 S56 S57 S58 S59 S60 S61 S62 S63 S64 S65 S66 S67
    S68 S69
}

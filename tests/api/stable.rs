//! `#[ecs(stable)]`: addresses that hold, pins, and pointers in foreign hands.

use std::ffi::c_void;
use std::marker::PhantomPinned;
use std::pin::Pin;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ecs::prelude::*;

#[derive(Clone, Debug, PartialEq)]
#[repr(C)]
struct Body {
    number: u64,
    bumps: u64,
}

/// It remembers where it was pinned, and checks that it is still there when it is dropped.
#[derive(Default)]
struct Anchor {
    address: AtomicUsize,
    token: Arc<()>,
    _pinned: PhantomPinned,
}

impl Anchor {
    fn drop_here(self: Pin<&mut Self>) {
        self.address.store(ptr::from_ref(&*self).addr(), Relaxed);
    }
}

impl Drop for Anchor {
    fn drop(&mut self) {
        assert!(
            [0, ptr::from_ref(self).addr()].contains(&self.address.load(Relaxed)),
            "it has moved"
        );
    }
}

#[derive(Archetype)]
struct Boat {
    #[ecs(stable, tracked)]
    body: Body,
}

subscription! {
    struct Fast;
    struct Moored { #[ecs(stable)] anchor: Anchor }
    struct Radar { #[ecs(stable)] echoes: [u8; 256] }
}

world! {
    struct Sea { archetypes: [Boat(Fast, Moored, Radar)], groups: [Boat: Fast + Moored], events: [Despawned<Boat>] }
}

fn boat(number: u64) -> Boat {
    Boat { body: Body { number, bumps: 0 } }
}

/// Every kind of growth and remap, and then the world itself moves.
fn churn(mut sea: Sea, spared: &[Id<Boat>]) -> Box<Sea> {
    for round in 1..6 {
        let ids = sea.spawn_batch((0..3000).map(boat));
        sea.query_mut::<query!(Boat { body }, entry Fast)>()
            .for_each(|(body, mut fast)| fast.set(body.number % round == 0));
        sea.regroup();
        sea.compact_by_key::<Boat, _>(|boat| {
            boat.body.number.wrapping_mul(round * 0x9e37_79b9) % 1000
        });
        ids.iter().for_each(|&id| assert!(sea.despawn(id)));
        sea.shrink_to_fit();
    }
    assert_eq!(sea.count::<Boat>(), spared.len());
    Box::new(sea)
}

/// What a physics engine would do with the pointer that it was given.
#[expect(unsafe_code, reason = "it stands for foreign code")]
extern "C" fn on_contact(user_data: *mut c_void) -> u64 {
    // SAFETY: the boat is alive, and nothing has its body borrowed.
    let body = unsafe { &mut *user_data.cast::<Body>() };
    body.bumps += 1;
    body.number
}

#[test]
fn a_callback_uses_pointers_after_heavy_churn() {
    let mut sea = Sea::new();
    let ids = sea.spawn_batch((0..500).map(boat));
    let pointers: Vec<_> =
        ids.iter().map(|&id| sea.get(id).unwrap().body.as_ptr().as_ptr().cast()).collect();
    let mut sea = churn(sea, &ids);
    workload![
        |mut boats: query!(Boat { mut body })| boats.par_for_each(|mut body| body.bumps += 10)
    ]
    .run(&mut *sea);

    let callback: extern "C" fn(*mut c_void) -> u64 = on_contact;
    assert!(pointers.iter().map(|&pointer| callback(pointer)).eq(0..500));
    assert!(
        (0..)
            .zip(&ids)
            .all(|(number, &id)| **sea.get(id).unwrap().body == Body { number, bumps: 11 })
    );
}

#[test]
fn a_pinned_payload_is_dropped_where_it_was_pinned_however_it_ends() {
    let (mut sea, token) = (Sea::new(), Arc::new(()));
    let moored = || Moored {
        anchor: Anchor { address: 0.into(), token: token.clone(), _pinned: PhantomPinned },
    };
    let ids = sea.spawn_batch((0..300).map(boat));
    sea.query_mut::<query!(Boat, entry Moored)>().par_for_each(|mut entry| entry.insert(moored()));
    sea.query_mut::<query!(Boat, Moored { mut anchor })>()
        .for_each(|mut anchor| anchor.as_pin_mut().drop_here());
    let mut sea = churn(sea, &ids);

    let address = |sea: &Sea| sea.payload::<Moored>(ids[0]).unwrap().anchor.as_ptr();
    let before = address(&sea);
    sea.subscribe(ids[0], moored());
    sea.query_mut::<query!(Boat, entry Moored)>().get_mut(ids[0]).unwrap().insert(moored());
    assert_eq!(address(&sea), before);

    assert!(sea.discard::<Moored>(ids[1]) && !sea.discard::<Moored>(ids[1]));
    assert!(sea.query_mut::<query!(Boat, entry Moored)>().get_mut(ids[2]).unwrap().discard());
    sea.despawn(ids[3]);
    sea.cleanup();
    assert_eq!(Arc::strong_count(&sea.payload::<Moored>(ids[9]).unwrap().anchor.token), 1 + 297);
    drop(sea);
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn swapping_two_values_leaves_each_entity_its_address_and_marks_both() {
    let mut sea = Sea::new();
    let ids = sea.spawn_batch((0..3).map(boat));
    let state = |sea: &Sea| {
        let boats = sea.query::<query!(Boat { body, @tick(body) })>();
        Vec::from_iter(boats.iter().map(|(body, tick)| (body.as_ptr(), body.number, tick)))
    };
    let before = state(&sea);
    let mut boats = sea.query_mut::<query!(Boat { mut body })>();
    let [mut first, mut last] = boats.get_disjoint_mut([ids[0], ids[2]]).unwrap();
    std::mem::swap(&mut *first, &mut *last);
    assert_eq!(state(&sea), [(before[0].0, 2, 2), before[1], (before[2].0, 0, 2)]);
}

#[test]
fn an_unpin_value_can_be_taken_out_or_cloned_for_an_event() {
    let mut sea = Sea::new();
    let id = sea.spawn_with(boat(4), Radar { echoes: [7; 256] });
    assert_eq!(
        format!("{:?}", sea.get(id).unwrap()),
        "Boat { body: Body { number: 4, bumps: 0 } }"
    );
    assert_eq!(sea.unsubscribe::<Radar>(id).unwrap().echoes, [7; 256]);
    sea.despawn(id);
    assert!(sea.read_events::<Despawned<Boat>>().map(|event| event.row.body.number).eq([4]));
}

#[test]
fn a_thousand_scattered_payloads_in_a_million_rows_take_little() {
    #[derive(Archetype)]
    struct Buoy;

    world! { struct Ocean { archetypes: [Buoy(Radar)] } }

    let mut ocean = Ocean::new();
    let ids = ocean.spawn_batch((0..1_000_000).map(|_| Buoy));
    let subscribe = || {
        ids.iter().step_by(1000).for_each(|&id| _ = ocean.subscribe(id, Radar { echoes: [0; 256] }))
    };
    let allocated = allocation_counter::measure(subscribe).bytes_current as usize;
    let listed = ocean.schema().tables[0].subscriptions[0].bytes;
    assert!(
        (256_000..3_000_000).contains(&allocated) && listed.abs_diff(allocated) < 10_000,
        "{allocated} {listed}"
    );
}

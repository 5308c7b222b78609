//! Enums of exclusive states.

use ecs::prelude::*;

#[derive(Archetype)]
struct Guard {
    hp: u32,
}

#[derive(Archetype)]
struct Hound {
    hp: u32,
}

ecs::family! { enum Watcher { Guard, Hound } }

subscription! {
    #[derive(Clone, Debug, PartialEq)]
    enum Mode {
        Idle,
        /// After an intruder.
        Chasing {
            #[ecs(tracked)]
            since: u32,
            #[ecs(link)]
            with: Option<Id<Guard>>,
        },
        Fleeing { to: String },
        #[cfg(any())]
        Absent(Missing),
    }

    enum Stance { Upright }
    struct Wet;
}

world! {
    struct Keep {
        archetypes: [Guard(Wet, enum Mode, enum Stance, library::Chosen), Hound(enum Mode)],
        groups: [Watcher: Idle, Guard: Chasing + Wet],
        events: [Subscribed<Guard, Chasing>, Unsubscribed<Guard, Idle>],
    }
}

fn chasing(since: u32) -> Mode {
    Mode::Chasing { since, with: None }
}

fn counts(keep: &Keep) -> [usize; 3] {
    [
        keep.query::<query!(Watcher, with Idle)>().len(),
        keep.query::<query!(Watcher, with Chasing)>().len(),
        keep.query::<query!(Watcher, with Fleeing)>().len(),
    ]
}

#[test]
fn entering_a_state_leaves_the_other_and_nothing_else() {
    let mut keep = Keep::new();
    let guard =
        keep.spawn_with(Guard { hp: 1 }, (Wet, Upright, Fleeing { to: "a".into() }, Mode::Idle));
    assert_eq!((keep.state_of::<Mode>(guard), counts(&keep)), (Some(Mode::Idle), [1, 0, 0]));

    assert!(keep.subscribe(guard, Chasing { since: 3, with: Some(guard) }));
    assert_eq!(keep.state_of(guard), Some(Mode::Chasing { since: 3, with: Some(guard) }));
    assert!(keep.subscribe(Watcher::from(guard), chasing(4)));
    assert_eq!((keep.state_of(AnyId::from(guard)), counts(&keep)), (Some(chasing(4)), [0, 1, 0]));
    assert_eq!(keep.read_events::<Subscribed<Guard, Chasing>>().len(), 1);
    assert_eq!(keep.read_events::<Unsubscribed<Guard, Idle>>().len(), 1);

    let heir = keep.spawn_with(Guard { hp: 2 }, (Idle, Inherit(guard)));
    assert_eq!((keep.state_of(heir), counts(&keep)), (Some(chasing(4)), [0, 2, 0]));

    assert!(keep.leave_state::<Mode>(guard) && !keep.leave_state::<Mode>(guard));
    assert!(keep.state_of::<Mode>(guard).is_none());
    assert!(keep.is_subscribed::<Wet>(guard) && keep.is_subscribed::<Upright>(guard));
}

#[system]
fn think(mut all: query!(Watcher { hp }, entry Mode)) {
    all.par_for_each(|(&hp, mut mode)| match mode.get() {
        None => mode.set(Idle),
        Some(Mode::Idle) if hp % 3 != 0 => mode.set(chasing(hp)),
        Some(Mode::Chasing { since, .. }) if since % 2 == 0 => {
            mode.set(Fleeing { to: hp.to_string() })
        }
        Some(Mode::Chasing { .. }) => *mode.payload_mut::<Chasing>().unwrap().since += 1,
        Some(Mode::Fleeing { to }) => {
            assert!(to == hp.to_string() && mode.clear() && !mode.is::<Fleeing>())
        }
        Some(Mode::Idle) => assert!(mode.is::<Idle>() && mode.payload::<Chasing>().is_none()),
    });
}

#[test]
fn one_entry_makes_every_transition() {
    let mut keep = Keep::new();
    keep.spawn_batch((0..6000).map(|hp| Guard { hp }));
    keep.spawn_batch((0..600).map(|hp| Hound { hp }));
    let mut tick = workload![think];
    for wanted in [[6600, 0, 0], [2200, 4400, 0], [2200, 2200, 2200], [2200, 0, 2200], [4400, 0, 0]]
    {
        tick.run(&mut keep);
        assert_eq!(counts(&keep), wanted);
    }
}

#[test]
fn a_loop_can_filter_by_the_states_that_it_changes() {
    #[system]
    fn alarm(mut idle: query!(Guard, entry Mode, with Idle, without Chasing, maybe Fleeing)) {
        idle.for_each(|(mut mode, fleeing)| {
            assert!(!fleeing);
            mode.set(chasing(1));
        });
        assert!(idle.is_empty());
    }
    #[system]
    fn spot(late: query!(Guard, changed Chasing.since), chasers: query!(Guard, Chasing { since })) {
        assert_eq!((late.len(), chasers.iter().sum()), (100, 100));
    }
    let mut keep = Keep::new();
    keep.spawn_batch_with((0..300).map(|hp| (Guard { hp }, (hp % 3 == 0).then_some(Idle))));
    let mut tick = workload![alarm, spot];
    tick.run(&mut keep);
    assert_eq!(keep.read_events::<Unsubscribed<Guard, Idle>>().len(), 100);

    let mut outside = keep.query_mut::<query!(Guard, entry Mode)>();
    assert_eq!(outside.iter().filter(|&is_in_any| is_in_any).count(), 100);
    outside
        .iter_mut()
        .filter(|mode| mode.is::<Chasing>())
        .take(30)
        .for_each(|mut mode| mode.set(Idle));
    assert_eq!(counts(&keep), [30, 70, 0]);
}

//! What another crate can add: parameters, hooks, rosters and kits.

use ecs::extend::{Before, Entities, Hook, Roster, SystemError, SystemKey};
use ecs::prelude::*;
use library::{Bell, Choosing, Chosen, Toll};

#[derive(Archetype, Clone)]
struct Ship {
    fuel: u32,
}

#[derive(Archetype, Clone)]
struct RowBoat {
    #[ecs(link(cascade))]
    mother: Option<Id<Ship>>,
}

/// The ids that it holds, and those that it was told to forget.
#[derive(Clone, Default)]
struct Watchlist(Vec<AnyId>, Vec<AnyId>);

impl Roster for Watchlist {
    type Id = AnyId;

    fn ids(&self) -> Vec<AnyId> {
        self.0.clone()
    }

    fn forget(&mut self, id: AnyId) -> bool {
        self.1.extend(self.0.extract_if(.., |it| *it == id));
        self.1.last() == Some(&id)
    }
}

world! {
    struct Sea {
        archetypes: [Ship, RowBoat],
        resources: { #[ecs(transient)] watched: Watchlist, #[ecs(tracked)] shown: Option<Watchlist>, log: Vec<u32>, tickets: u32 },
    }
}

fn sea() -> Sea {
    Sea::new(SeaResources {
        watched: Watchlist::default(),
        shown: None,
        log: Vec::new(),
        tickets: 0,
    })
}

#[derive(SystemParam)]
struct Yard<'w> {
    ships: query!('w, Ship { @id, mut fuel }),
    launched: Spawner<'w, Ship>,
    scrapped: Despawner<'w, Ship>,
}

#[derive(SystemParam)]
struct Logged<'w, R: 'static>(Yard<'w>, ResMut<'w, R>);

#[test]
fn a_struct_of_parameters_is_planned_and_committed_as_its_fields_are() {
    #[system]
    fn renew(Logged(mut yard, mut log): Logged<Vec<u32>>, known: Entities<Ship>) {
        for (id, fuel) in yard.ships.iter() {
            log.push(*fuel);
            yard.scrapped.despawn(id);
            let new = yard.launched.spawn(Ship { fuel: fuel + 1 });
            assert!(known.is_alive(new) && known.is_newborn(new) && !known.is_alive(id));
        }
    }

    let (mut sea, mut tick) = (sea(), workload![renew, renew]);
    sea.spawn(Ship { fuel: 1 });
    (0..2).for_each(|_| tick.run(&mut sea));
    assert_eq!(*sea.resource::<Vec<u32>>(), [1, 2, 3, 4]);
}

struct Ticket(u32);

impl Hook for Ticket {
    type Resource = u32;

    fn before(issued: &mut u32, _: SystemKey) -> Result<Self, SystemError> {
        *issued += 1;
        if *issued > 2 { Err("sold out".into()) } else { Ok(Self(*issued)) }
    }
}

#[test]
fn a_hook_runs_in_declared_order_and_can_stop_its_system() {
    #[derive(SystemParam)]
    struct Queue<'w> {
        ticket: Before<Ticket>,
        log: ResMut<'w, Vec<u32>>,
    }
    fn board(mut queue: Queue) {
        queue.log.push(queue.ticket.0.0);
    }

    let mut sea = sea();
    let unseen = |issued: Res<u32>| assert_eq!(*issued, 0);
    let error = workload![unseen, board, board.run_if(|| false), board, board].try_run(&mut sea);
    assert_eq!(error.unwrap_err().to_string(), "system `board` failed: sold out");
    assert_eq!(*sea.resource::<Vec<u32>>(), [1, 2]);

    let later = |mut log: ResMut<Vec<u32>>| log.push(9);
    assert!(workload![|_: Before<Ticket>| {}, later].try_run(&mut sea).is_err());
    assert_eq!(workload![board, later].try_run_all(&mut sea).unwrap_err().len(), 1);
    assert_eq!(*sea.resource::<Vec<u32>>(), [1, 2, 9]);
}

#[test]
fn a_roster_is_told_of_every_way_to_go() {
    let ways: [fn(&mut Sea, Id<Ship>); 4] = [
        |sea, ship| _ = sea.despawn(ship),
        |sea, _| sea.clear(),
        |sea, ship| _ = sea.take([ship]).unwrap(),
        |sea, ship| {
            let sink = move |mut sunk: Despawner<Ship>| _ = sunk.despawn(ship);
            workload![sink, |list: Res<Watchlist>| assert!(list.0.is_empty())].run(sea);
        },
    ];
    for end in ways {
        let mut sea = sea();
        let ship = sea.spawn(Ship { fuel: 0 });
        let both = [AnyId::from(ship), sea.spawn(RowBoat { mother: Some(ship) }).into()];
        sea.resource_mut::<Watchlist>().0.extend(both);
        end(&mut sea, ship);
        assert_eq!(sea.resource::<Watchlist>().1, both);
    }
}

#[test]
fn a_tracked_roster_changes_when_it_forgets() {
    let note = |list: ecs::ResChanged<Option<Watchlist>>, mut log: ResMut<Vec<u32>>| {
        log.push(list.is_changed().into())
    };
    let (mut sea, mut tick) = (sea(), workload![note]);
    let ships = sea.spawn_batch([0, 1, 2].map(|fuel| Ship { fuel }));
    *sea.resource_mut() = Some(Watchlist(vec![ships[2].into()], Vec::new()));
    for ship in ships {
        sea.despawn(ship);
        tick.run(&mut sea);
    }
    assert_eq!(*sea.resource::<Vec<u32>>(), [1, 0, 1]);
}

#[test]
fn a_transient_roster_loses_the_entities_that_a_restore_takes_back() {
    let mut sea = sea();
    let old = AnyId::from(sea.spawn(Ship { fuel: 0 }));
    let snapshot = sea.snapshot();
    let new = sea.spawn(Ship { fuel: 0 }).into();
    sea.resource_mut::<Watchlist>().0.extend([old, new]);
    sea.restore(&snapshot);
    assert_eq!(sea.resource::<Watchlist>().0, [old]);
}

ecs::kit! {
    struct Weather {
        archetypes: [Cloud],
        resources: { wind: f32 = 2.5, rain: u8 },
        events: [Spawned<Cloud>, Bell],
    }
}

#[derive(Archetype)]
struct Cloud;

world! {
    struct Harbour {
        archetypes: [Ship(..Choosing), RowBoat(..library::Choosing)],
        kits: [Weather],
        resources: { #[cfg(all())] weather_wind: f32 },
    }
}

#[test]
fn a_kit_adds_its_parts_under_one_name() {
    let mut harbour = Harbour::new(HarbourResources { weather_wind: 7.0, rain: 1 });
    harbour.spawn(Cloud);
    let ship = harbour.spawn_with(Ship { fuel: 0 }, Chosen { lend: 1 });
    harbour.spawn_with(RowBoat { mother: None }, Chosen { lend: 2 });
    harbour.resource_mut::<Toll<Ship>>().0.push(ship);

    let resources = ecs::reflect::Reflection::of(&harbour).resources().map(|it| it.0);
    assert_eq!(
        Vec::from_iter(resources),
        ["weather_wind", "choosing_ship_toll", "choosing_rounds", "choosing_row_boat_toll", "rain"]
    );
    assert_eq!((*harbour.resource::<f32>(), *harbour.resource::<u64>()), (7.0, 3));
    assert_eq!(harbour.read_events::<Subscribed<RowBoat, Chosen>>().len(), 1);
    assert_eq!(harbour.read_events::<Spawned<Cloud>>().len(), 1);
    assert_eq!(harbour.schema().events.len(), 4);
}

#[test]
fn a_boxed_or_optional_roster_hides_the_dead_as_a_bare_one_does() {
    use ecs::sim::{Live, Timers};

    type Alarms = Timers<Ship, ()>;
    world! {
        struct Dock { archetypes: [Ship], resources: { boxed: Box<Alarms>, optional: Option<Alarms> } }
    }
    world! { struct Yard { archetypes: [Ship], resources: { alarms: Alarms } } }

    #[system]
    fn sink(
        ships: query!(Ship { @id }),
        mut despawner: Despawner<Ship>,
        boxed: Res<Box<Alarms>>,
        optional: Res<Option<Alarms>>,
    ) {
        let seen = || (boxed.iter().count(), optional.iter().flat_map(Alarms::iter).count());
        ships.for_each(|ship| {
            assert_eq!(seen(), (1, 1));
            despawner.despawn(ship);
            assert_eq!(seen(), (0, 0));
        });
    }

    let mut yard = Yard::new(YardResources { alarms: Alarms::new() });
    let ship = yard.spawn(Ship { fuel: 0 });
    assert!(Live::<Alarms>::of(&mut yard).set(ship, 5, ()));
    let alarms = yard.resource::<Alarms>();

    let mut dock = Dock::new(DockResources { boxed: Box::new(Alarms::new()), optional: None });
    let mut tick = workload![sink];
    tick.run(&mut dock);
    assert_eq!(dock.spawn(Ship { fuel: 0 }), ship);
    **dock.resource_mut::<Box<Alarms>>() = alarms.clone();
    *dock.resource_mut::<Option<Alarms>>() = Some(alarms.clone());
    tick.run(&mut dock);
    assert!(dock.resource::<Box<Alarms>>().is_empty());
}

#[test]
fn an_id_that_is_dead_already_does_not_stay_in_a_roster() {
    let mut sea = sea();
    let [sunk, afloat] = [0, 1].map(|fuel| AnyId::from(sea.spawn(Ship { fuel })));
    sea.despawn(sunk);
    let post = move |mut list: ResMut<Watchlist>| list.0 = vec![sunk, afloat];
    let by_system = move |list: Res<Watchlist>| assert_eq!(list.0, [afloat]);
    let by_observer = move |sea: &Sea| assert_eq!(sea.resource::<Watchlist>().0, [afloat]);
    let by_hand = move |sea: &mut Sea| sea.resource_mut::<Watchlist>().0.push(sunk);
    workload![post, by_system, by_hand, by_observer, by_hand, by_system].run(&mut sea);

    // A copy that is put back has missed a death, and a snapshot keeps what has yet to be pruned.
    *sea.resource_mut() = Some(Watchlist(vec![sunk, afloat], Vec::new()));
    let snapshot = sea.snapshot();
    for _ in 0..2 {
        workload![].run(&mut sea);
        assert_eq!(sea.resource::<Option<Watchlist>>().ids(), [afloat]);
        sea.restore(&snapshot);
    }
}

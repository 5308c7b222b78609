//! A family, wherever an archetype or its id can stand.

use ecs::family;
use ecs::prelude::*;

#[derive(Archetype)]
struct Player {
    #[ecs(tracked)]
    hp: u32,
    armour: u32,
    #[ecs(link(index))]
    target: Option<Fighter>,
}

#[derive(Archetype)]
struct Npc {
    #[ecs(link(index))]
    target: Option<Fighter>,
    #[ecs(tracked)]
    armour: u32,
    #[ecs(tracked)]
    hp: u32,
}

#[derive(Archetype)]
struct Turret<T> {
    #[ecs(tracked)]
    hp: u32,
    armour: T,
    #[ecs(link(index))]
    target: Option<Fighter>,
}

#[derive(Archetype)]
struct Item {
    armour: u32,
    #[ecs(link(cascade))]
    owner: Option<Fighter>,
}

family! {
    pub enum Fighter { Player, Npc, Turret(Turret<u32>), #[cfg(any())] Absent }
    enum Lone { Npc }
    enum Walled { Gate(library::Gate), Player }
}

subscription! {
    struct Burning { damage: u32 }
    struct Stunned;
}

world! {
    struct Arena {
        archetypes: [Item, Npc(Stunned, Burning), Player(Burning, Stunned), Turret<u32>(Burning), library::Gate],
        groups: [Fighter: Burning, Npc: Burning],
        resources: { seen: Vec<Fighter> },
        events: [
            family::Spawned<Fighter>,
            family::Despawned<Fighter>,
            family::Subscribed<Fighter, Burning>,
            family::Unsubscribed<Fighter, Burning>,
            Spawned<Npc>,
            LinkBroken<field!(Fighter.target)>,
        ],
    }
}

/// Two of each member, with 10 to 15 hit points.
fn arena() -> (Arena, [Fighter; 6]) {
    let mut arena = Arena::new(ArenaResources { seen: Vec::new() });
    let all = [10, 11, 12, 13, 14, 15].map(|hp| match hp {
        10 | 11 => arena.spawn(Player { hp, armour: 1, target: None }).into(),
        12 | 13 => arena.spawn(Npc { hp, armour: 2, target: None }).into(),
        _ => arena.spawn(Turret { hp, armour: 3, target: None }).into(),
    });
    (arena, all)
}

fn aim(arena: &mut Arena, from: Fighter, at: impl ecs::Key<Fighter>) -> bool {
    arena.query_mut::<query!(Fighter { mut target })>().get_mut(from).unwrap().set(at)
}

fn target(arena: &Arena, of: Fighter) -> Option<Fighter> {
    let all = arena.query::<query!(Fighter { target })>();
    all.id_of(all.get(of).unwrap())
}

#[test]
fn a_query_runs_over_the_members_and_takes_any_key() {
    let (mut arena, all) = arena();
    let item = arena.spawn(Item { armour: 9, owner: None });
    let fighters = arena.query::<query!(Fighter { @id, @slot, hp, armour })>();
    assert!(fighters.iter().map(|it| it.0).eq(all));
    assert_eq!(fighters.iter().map(|it| it.3).sum::<u32>(), 12);

    let (Fighter::Npc(npc), slot) = (all[3], fighters.get(all[3]).unwrap().1) else { panic!() };
    assert_eq!(format!("{:?} {slot:?}", all[3]), "Npc#1v1 Npc@1");
    let typed = slot.downcast::<Npc>().unwrap();
    let found = [
        fighters.get(npc),
        fighters.get(slot),
        fighters.get(typed),
        fighters.get(AnyId::from(npc)),
    ];
    assert_eq!(found.map(|it| *it.unwrap().2), [13; 4]);
    assert!(slot.downcast::<Player>().is_none() && !fighters.contains(AnyId::from(item)));

    let npcs = arena.query::<query!(Npc { hp })>();
    assert_eq!([npcs.get(all[3]), npcs.get(slot), npcs.get(all[1])], [Some(&13), Some(&13), None]);
    assert!(
        arena
            .query::<query!(Lone { @id })>()
            .iter()
            .map(AnyId::from)
            .eq([all[2].into(), npc.into()])
    );

    let mixed = arena.query::<query!(Fighter | Item { @id, armour })>();
    assert_eq!(
        (mixed.len(), mixed.get(slot).unwrap().0, *mixed.get(item).unwrap().1),
        (7, npc.into(), 9)
    );
    assert_eq!(AnyId::from(all[4]).in_family::<Fighter>(), Some(all[4]));
    assert_eq!(AnyId::from(all[4]).in_family::<Walled>(), None);
}

#[test]
fn a_member_can_be_of_another_crate() {
    let (mut arena, all) = arena();
    let gate = Walled::from(arena.spawn(library::Gate::default()));
    let ids: Vec<AnyId> = arena.query::<query!(Walled { @id })>().iter().map(Into::into).collect();
    assert_eq!(ids, [gate.into(), all[0].into(), all[1].into()]);
    assert!(arena.query::<query!(library::Gate)>().contains(gate) && arena.despawn(gate));
}

#[test]
fn the_calls_on_a_world_take_a_family_or_an_any_id() {
    let (mut arena, all) = arena();
    assert!(arena.subscribe(all[0], Burning { damage: 1 }));
    assert!(arena.subscribe(AnyId::from(all[2]), Burning { damage: 2 }));
    *arena.payload_mut::<Burning>(all[2]).unwrap().damage += 1;
    assert_eq!(*arena.payload::<Burning>(AnyId::from(all[2])).unwrap().damage, 3);
    assert_eq!(arena.unsubscribe::<Burning>(all[0]).map(|it| it.damage), Some(1));

    let stunned = all.map(|id| arena.subscribe(AnyId::from(id), Stunned));
    assert_eq!(stunned, [true, true, true, true, false, false], "a turret cannot be stunned");
    assert!(arena.despawn(all[1]) && !arena.contains(all[1]));
    assert!(!arena.subscribe(all[1], Burning { damage: 1 }));
    assert_eq!(arena.discard_batch::<Stunned>(all.map(AnyId::from)), 3);
    assert!(arena.schema().tables[1..4].iter().all(|table| table.groups.len() == 1));
}

#[system]
fn burn(
    mut all: query!(Fighter { @slot, mut hp }, Burning { damage }),
    mut dead: Despawner<Fighter>,
) {
    all.for_each(|(slot, mut hp, damage)| {
        *hp = hp.saturating_sub(*damage);
        if *hp == 0 {
            assert!(dead.despawn(slot) && !dead.despawn(slot) && !dead.is_alive(slot));
        }
    });
}

#[system]
fn wounded(changed: query!(Fighter { @id }, changed hp), mut seen: ResMut<Vec<Fighter>>) {
    *seen = changed.iter().collect();
}

#[test]
fn systems_track_despawn_and_listen_across_the_members() {
    let (mut arena, all) = arena();
    let mut tick = workload![burn, wounded];
    tick.run(&mut arena);
    assert!(arena.read_events::<family::Spawned<Fighter>>().map(|it| it.id).eq(all));
    assert_eq!(arena.read_events::<Spawned<Npc>>().len(), 2);

    for (nth, damage) in [(1, 20), (2, 1), (5, 20)] {
        arena.subscribe(all[nth], Burning { damage });
    }
    tick.run(&mut arena);
    assert_eq!(*arena.resource::<Vec<Fighter>>(), [all[2]]);
    let dead = [all[1], all[5]];
    assert!(arena.read_events::<family::Despawned<Fighter>>().map(|it| it.id).eq(dead));
    assert!(arena.read_events::<family::Unsubscribed<Fighter, Burning>>().map(|it| it.id).eq(dead));
}

#[test]
fn a_link_follows_each_member_through_its_remaps() {
    let (mut arena, all) = arena();
    (0..6).for_each(|nth| assert!(aim(&mut arena, all[nth], all[5 - nth])));
    for nth in [1, 3, 5] {
        arena.subscribe(all[nth], Burning { damage: 0 });
    }
    arena.regroup();
    assert!(arena.query::<query!(Fighter { hp })>().iter().eq(&[11, 10, 13, 12, 15, 14]));
    assert!((0..6).all(|nth| target(&arena, all[nth]) == Some(all[5 - nth])));

    arena.despawn(all[3]);
    assert!(target(&arena, all[2]).is_none() && !aim(&mut arena, all[4], all[3]));
    let broken = arena.read_events::<LinkBroken<field!(Fighter.target)>>();
    assert!(broken.map(|it| (it.id, it.target)).eq([(all[2], all[3])]));
    arena.cleanup();
    assert_eq!(
        [0, 1, 2, 4].map(|nth| target(&arena, all[nth])),
        [Some(all[5]), Some(all[4]), None, None]
    );
}

#[test]
fn children_and_cascades_tell_members_with_equal_ids_apart() {
    let (mut arena, all) = arena();
    let items = all.map(|owner| arena.spawn(Item { armour: 0, owner: Some(owner) }));
    [5, 0, 2].into_iter().for_each(|nth| _ = aim(&mut arena, all[nth], all[4]));
    assert!(arena.children::<field!(Fighter.target)>(all[4]).eq([all[0], all[2], all[5]]));
    assert!(arena.children::<field!(Item.owner)>(all[2]).eq([items[2]]));

    arena.despawn(all[2]);
    assert_eq!(items.map(|item| arena.contains(item)), [true, true, false, true, true, true]);
}

#[test]
fn a_hierarchy_of_mixed_members_is_walked_parents_first() {
    #[system]
    fn walk(
        hurt: query!(Fighter { @slot }, changed hp),
        mut tree: Children<field!(Fighter.target)>,
        mut seen: ResMut<Vec<Fighter>>,
    ) {
        *seen = tree.parents_first(&hurt).filter_map(|(slot, _)| hurt.id_of(slot)).collect();
    }
    let (mut arena, all) = arena();
    [(0, 2), (2, 4), (1, 2)]
        .into_iter()
        .for_each(|(from, at)| _ = aim(&mut arena, all[from], all[at]));
    workload![walk].run(&mut arena);
    assert_eq!(*arena.resource::<Vec<Fighter>>(), [4, 2, 0, 1, 3, 5].map(|nth| all[nth]));
}

#[test]
fn a_link_can_point_at_a_newborn_of_any_member() {
    #[system]
    fn summon(mut players: query!(Player { mut target }), mut born: Spawner<Npc>) {
        players.for_each(|mut target| {
            let npc = born.spawn(Npc { hp: 1, armour: 0, target: None });
            assert!(target.set(npc) && target.id() == Some(npc.into()) && target.get().is_none());
        });
    }
    let (mut arena, all) = arena();
    workload![summon].run(&mut arena);
    assert!(matches!(target(&arena, all[0]), Some(Fighter::Npc(_))));
}

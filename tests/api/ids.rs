//! Ids that are dead, made up or from another world.

use ecs::prelude::*;

#[derive(Archetype, Clone)]
struct Node {
    #[ecs(tracked)]
    value: u32,
    #[ecs(link(index))]
    parent: Option<Id<Node>>,
}

subscription! {
    struct Marked;
    struct Note { text: String }
}

world! {
    struct Tree { archetypes: [Node(Marked, Note)], groups: [Node: Marked] }
}

fn note() -> Note {
    Note { text: "note".into() }
}

fn tree(count: u32) -> (Tree, Vec<Id<Node>>) {
    let mut tree = Tree::new();
    let ids = tree.spawn_batch_with((0..count).map(|value| (Node { value, parent: None }, note())));
    (tree, ids)
}

#[track_caller]
fn assert_names_nothing(tree: &mut Tree, id: Id<Node>) {
    let before = tree.checksum().unwrap();
    assert!(!tree.contains(id) && !tree.contains(AnyId::from(id)));
    assert!(tree.get(id).is_none() && tree.get_mut(id).is_none());
    assert!(tree.payload::<Note>(id).is_none() && tree.payload_mut::<Note>(id).is_none());
    assert!(!tree.subscribe(id, Marked) && !tree.subscribe(id, note()));
    assert!(tree.unsubscribe::<Note>(id).is_none() && !tree.discard::<Note>(id));
    assert!(!tree.despawn(id) && !tree.despawn(AnyId::from(id)));
    assert_eq!(tree.children::<field!(Node.parent)>(id).count(), 0);
    assert_eq!(tree.pack([id]).unwrap(), tree.pack(None::<AnyId>).unwrap());
    let mut nodes = tree.query_mut::<query!(Node { mut value })>();
    assert!(!nodes.contains(id) && nodes.get(id).is_none() && nodes.get_mut(id).is_none());
    assert!(nodes.id_of(id).is_none() && nodes.get_disjoint_mut([id]).is_err());
    assert_eq!(tree.checksum().unwrap(), before);

    let holder = tree.spawn_with(Node { value: 0, parent: Some(id) }, Inherit(id));
    assert!(tree.get(holder).unwrap().parent.is_none() && !tree.is_subscribed::<Note>(holder));
    assert!(!tree.get_mut(holder).unwrap().parent.set(id));
    let in_a_system = move |mut dead: Despawner<Node>, children: Children<field!(Node.parent)>| {
        assert!(!dead.is_alive(id) && !dead.despawn(id) && children.of(id).count() == 0);
    };
    workload![in_a_system].run(tree);
}

#[test]
fn a_dead_id_names_nothing_while_its_row_waits_or_once_its_index_is_reused() {
    let (mut tree, ids) = tree(3);
    tree.get_mut(ids[2]).unwrap().parent.set(ids[0]);
    tree.despawn(ids[0]);
    assert_names_nothing(&mut tree, ids[0]);

    tree.despawn(ids[1]);
    let heir = tree.spawn_with(Node { value: 9, parent: None }, note());
    tree.get_mut(ids[2]).unwrap().parent.set(heir);
    assert_eq!(heir.to_bits() as u32, ids[1].to_bits() as u32);
    assert_names_nothing(&mut tree, ids[1]);
    assert!(tree.is_subscribed::<Note>(heir));
    assert!(tree.children::<field!(Node.parent)>(heir).eq([ids[2]]));
}

#[test]
fn an_id_that_was_never_given_out_names_nothing() {
    let (mut tree, _) = tree(3);
    let foreign = *self::tree(200).1.last().unwrap();
    let made_up = [u64::MAX, 1 << 32 | u64::from(u32::MAX), 9 << 32].map(Id::from_bits);
    for id in made_up.into_iter().flatten().chain([foreign]) {
        assert_names_nothing(&mut tree, id);
    }
}

#[test]
fn an_id_or_slot_from_another_world_names_the_row_in_its_place_or_none() {
    let ((mut ours, our_ids), (theirs, their_ids)) = (tree(3), tree(200));
    ours.despawn(our_ids[1]);
    assert_eq!(ours.get(their_ids[2]).unwrap().value, &2);

    let slots = theirs.query::<query!(Node { @slot })>();
    assert!(slots.iter().filter_map(|slot| ours.id_of(slot)).eq([our_ids[0], our_ids[2]]));
    let mut nodes = ours.query_mut::<query!(Node { mut parent }, Note { mut text })>();
    assert_eq!(slots.iter().filter(|&slot| nodes.get_mut(slot).is_some()).count(), 2);
    let (mut parent, _) = nodes.get_mut(our_ids[0]).unwrap();
    assert_eq!(slots.iter().filter(|&slot| parent.set(slot)).count(), 2);
}

#[system]
fn join(mut nodes: query!(Node, entry Marked, entry Note)) {
    nodes.for_each(|(mut marked, mut entry)| {
        marked.set(true);
        entry.insert(note());
    });
}

#[system]
fn fell(nodes: query!(Node { @id }), mut dead: Despawner<Node>) {
    nodes.for_each(|id| assert!(dead.despawn(id)));
}

#[test]
fn despawning_and_subscribing_in_either_order_leave_no_trace() {
    let at_once = |mut nodes: query!(Node { @id }, entry Marked), mut dead: Despawner<Node>| {
        nodes.for_each(|(id, mut marked)| marked.set(dead.despawn(id)));
    };
    for mut tick in [workload![join, fell], workload![fell, join], workload![at_once]] {
        let (mut tree, ids) = tree(1);
        tick.run(&mut tree);
        assert_eq!((tree.group_len::<Node, Marked>(), tree.group_len::<Node, Note>()), (0, 0));
        let heir = tree.spawn(Node { value: 1, parent: None });
        assert!(!tree.is_subscribed::<Marked>(heir) && !tree.is_subscribed::<Note>(heir));
        assert_names_nothing(&mut tree, ids[0]);
    }
}

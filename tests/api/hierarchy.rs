//! Reverse indexes and cascades.

use ecs::prelude::*;

#[derive(Archetype)]
struct Node {
    #[ecs(link(cascade))]
    parent: Option<Id<Node>>,
}

#[derive(Archetype)]
struct Leaf;

subscription! {
    struct Attached { #[ecs(link(cascade))] to: Option<Id<Node>> }
}

world! {
    struct Sim { archetypes: [Node, Leaf(Attached)] }
}

type Parent = field!(Node.parent);

fn chain(sim: &mut Sim, length: usize) -> Vec<Id<Node>> {
    let mut parent = None;
    (0..length).map(|_| *parent.insert(sim.spawn(Node { parent }))).collect()
}

#[test]
fn children_come_in_the_order_of_their_links_before_and_after_settling() {
    let mut sim = Sim::new();
    let root = sim.spawn(Node { parent: None });
    let ids = sim.spawn_batch((0..4).map(|n| Node { parent: (n > 0).then_some(root) }));
    sim.get_mut(ids[0]).unwrap().parent.set(root);
    assert!(sim.children::<Parent>(root).eq([ids[1], ids[2], ids[3], ids[0]]));
    sim.get_mut(ids[2]).unwrap().parent.clear();
    let wanted = [ids[1], ids[3], ids[0]];
    assert!(sim.children::<Parent>(root).eq(wanted));
    let check = move |children: Children<Parent>, nodes: query!(Node { @id })| {
        assert!(children.of(root).filter_map(|slot| nodes.get(slot)).eq(wanted));
    };
    workload![check].run(&mut sim);
}

#[test]
fn a_cascade_crosses_archetypes_and_spares_what_was_detached() {
    let mut sim = Sim::new();
    let nodes = chain(&mut sim, 4);
    let leaves = sim.spawn_batch_with([0, 3, 3].map(|n| (Leaf, Attached { to: Some(nodes[n]) })));
    sim.unsubscribe::<Attached>(leaves[2]);
    let doomed = nodes[1];
    let check = |leaves: query!(Leaf)| assert_eq!(leaves.len(), 2);
    workload![move |mut dead: Despawner<Node>| _ = dead.despawn(doomed), check].run(&mut sim);
    assert!(nodes.iter().map(|&id| sim.contains(id)).eq([true, false, false, false]));
    assert!(leaves.iter().map(|&id| sim.contains(id)).eq([true, false, true]));
    assert_eq!(
        sim.children::<Parent>(nodes[0]).count() + sim.children::<Parent>(doomed).count(),
        0
    );
}

#[test]
fn a_cascade_ends_on_a_cycle() {
    let mut sim = Sim::new();
    let (ring, own) = (chain(&mut sim, 5), chain(&mut sim, 1)[0]);
    sim.get_mut(ring[0]).unwrap().parent.set(ring[4]);
    sim.get_mut(own).unwrap().parent.set(own);
    assert!(sim.despawn(ring[2]) && sim.count::<Node>() == 1);
    assert!(sim.despawn(own) && sim.count::<Node>() == 0);
}

#[test]
fn a_chain_of_a_million_needs_no_stack() {
    let on_small_stack = std::thread::Builder::new().stack_size(128 << 10).spawn(|| {
        let mut sim = Sim::new();
        let root = chain(&mut sim, 1_000_000)[0];
        sim.despawn(root);
        sim.count::<Node>()
    });
    assert_eq!(on_small_stack.unwrap().join().unwrap(), 0);
}

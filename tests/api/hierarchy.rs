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

#[test]
fn a_walk_yields_all_below_the_given_once_and_parents_first_in_any_graph() {
    #[derive(Archetype)]
    struct Twig {
        #[ecs(link(index))]
        parent: Option<Id<Twig>>,
    }
    world! { struct Bush { archetypes: [Twig], resources: { list: Vec<Id<Twig>> } } }

    #[system]
    fn walk(
        mut tree: Children<field!(Twig.parent)>,
        all: query!(Twig { parent }),
        mut list: ResMut<Vec<Id<Twig>>>,
    ) {
        let walked = tree.parents_first(list.iter().copied());
        let checked = walked.inspect(|&(twig, parent)| assert_eq!(all.get(twig), Some(parent)));
        *list = checked.filter_map(|(twig, _)| all.id_of(twig)).collect();
    }
    let (mut bush, mut tick) = (Bush::new(BushResources { list: Vec::new() }), workload![walk]);
    let twigs = bush.spawn_batch((0..4).map(|_| Twig { parent: None }));
    // Every choice of parents, cycles too, with every list of two.
    for graph in 0..5_usize.pow(4) {
        let parent = |nth: usize| Some(graph / 5_usize.pow(nth as u32) % 5).filter(|&it| it < 4);
        (0..4).for_each(|nth| {
            _ = bush.get_mut(twigs[nth]).unwrap().parent.set(parent(nth).map(|it| twigs[it]))
        });
        let line = |nth| std::iter::successors(Some(nth), |&it| parent(it)).take(5);
        for given in (0..16).map(|both| [both / 4, both % 4]) {
            *bush.resource_mut() = given.map(|nth| twigs[nth]).to_vec();
            tick.run(&mut bush);
            let walked = bush.resource::<Vec<Id<Twig>>>();
            let place = |nth: usize| walked.iter().position(|&it| it == twigs[nth]);
            let wanted: Vec<_> =
                (0..4).filter(|&nth| line(nth).any(|it| given.contains(&it))).collect();
            assert!(walked.len() == wanted.len() && wanted.iter().all(|&nth| place(nth).is_some()));
            let is_on_cycle = |nth| line(nth).skip(1).any(|it| it == nth);
            let mut early = wanted.iter().filter(|&&nth| parent(nth).and_then(place) > place(nth));
            assert!(
                early.all(|&nth| is_on_cycle(nth) && given.contains(&nth)),
                "{graph} {given:?}"
            );
        }
    }
}

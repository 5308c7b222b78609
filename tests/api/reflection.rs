//! Reading and changing a world by name.

use ecs::index::Indexes;
use ecs::prelude::*;
use ecs::reflect::{Editor, ErrorKind, Input, Reflection};
use ecs::relation::Relations;
use ecs::{family, relation};

#[derive(Clone)]
struct Brain;

#[derive(Archetype)]
#[ecs(name = "wood.wolf")]
struct Wolf {
    #[ecs(tracked, index)]
    hp: u32,
    #[ecs(default = Brain)]
    brain: Brain,
    #[ecs(link(cascade))]
    den: Option<Id<Den>>,
    #[ecs(link)]
    watches: Option<Sight>,
    #[ecs(stable, default)]
    name: String,
}

#[derive(Archetype)]
struct Den;

family! { enum Sight { Den, Wolf } }

subscription! {
    struct Asleep { wake_at: u64 }
    enum Mood { Calm, Angry { at: u8 } }
}

relation! {
    #[derive(Debug)]
    struct Fears(Wolf -> Wolf) { much: u8 }
}

#[derive(Debug, PartialEq)]
struct Rules {
    lives: u8,
}

world! {
    struct Wood {
        archetypes: [Wolf(Asleep, enum Mood), Den],
        relations: [Fears],
        resources: { #[ecs(tracked)] rules: Rules, spirit: Brain },
        events: [Spawned<Wolf>, Despawned<Wolf>, Subscribed<Wolf, Asleep>],
    }
}

fn wood() -> Wood {
    Wood::new(WoodResources { rules: Rules { lives: 3 }, spirit: Brain })
}

fn wolf(hp: u32) -> Wolf {
    Wolf { hp, brain: Brain, den: None, watches: None, name: format!("wolf {hp}") }
}

#[test]
fn a_walk_by_name_finds_what_the_types_do() {
    let mut wood = wood();
    let den = wood.spawn(Den);
    let wolves =
        wood.spawn_batch((0..200).map(|hp| Wolf { watches: Some(den.into()), ..wolf(hp) }));
    wood.subscribe(wolves[7], Asleep { wake_at: 9 });
    wood.subscribe(wolves[8], Asleep { wake_at: 10 });
    wood.pairs_mut::<Fears>().insert(wolves[7], wolves[9], Fears { much: 2 });
    for dead in [0, 8, 64, 65, 199] {
        wood.despawn(wolves[dead]);
    }

    let world = Reflection::of(&wood);
    assert!(
        world.archetypes().map(|it| (it.name(), it.len())).eq([("wood.wolf", 195), ("Den", 1)])
    );
    let pack = world.archetype("Wolf").unwrap();
    let typed = wood.query::<query!(Wolf { @id, hp })>();
    assert!(pack.entities().map(|it| it.id()).eq(typed.iter().map(|it| AnyId::from(it.0))));
    let hp = pack.column("hp").unwrap();
    assert!(hp.typed::<u32>().unwrap().slices().unwrap().flatten().eq(typed.iter().map(|it| it.1)));
    assert!(hp.typed::<u64>().is_none() && pack.column("den").unwrap().typed::<u32>().is_none());
    assert!(
        pack.subscription("Asleep").unwrap().members().map(|it| it.id()).eq([wolves[7].into()])
    );

    let sleeper = world.entity(wolves[7]).unwrap();
    let fields =
        Vec::from_iter(sleeper.fields().map(|(column, it)| format!("{}: {it:?}", column.path())));
    assert_eq!(
        fields,
        [
            "hp: 7",
            "brain: <Brain>",
            "den: None",
            "watches: Den#0v1",
            "name: \"wolf 7\"",
            "Asleep.wake_at: 9"
        ]
    );
    assert_eq!(sleeper.get("name").unwrap().downcast_ref::<String>().unwrap(), "wolf 7");
    let watches = pack.column("watches").unwrap().typed::<Option<Sight>>().unwrap();
    assert_eq!(watches.with(sleeper, |it| *it), Some(Some(den.into())));
    assert!(hp.get(world.entity(den).unwrap()).is_none() && world.entity(wolves[8]).is_none());

    let fears = world.relation("Fears").unwrap();
    let pair = fears.pairs_to(world.entity(wolves[9]).unwrap()).next().unwrap();
    assert_eq!((pair.from, pair.payload.downcast_ref::<Fears>().unwrap().much), (sleeper.id(), 2));
    assert_eq!((fears.pairs().len(), fears.pairs_to(sleeper).count()), (1, 0));
    assert_eq!(world.resource("rules").unwrap().downcast_ref(), Some(&Rules { lives: 3 }));
}

#[test]
fn a_handle_finds_nothing_in_another_world() {
    let [mut ours, mut theirs] = [wood(), wood()];
    let ids = [ours.spawn(wolf(1)), theirs.spawn(wolf(2))];
    let hp = Reflection::of(&ours).column_of::<field!(Wolf.hp)>().unwrap();
    assert!(hp.get(Reflection::of(&theirs).entity(ids[1]).unwrap()).is_none());
    assert_eq!(
        hp.get(Reflection::of(&ours).entity(ids[0]).unwrap()).unwrap().downcast_ref(),
        Some(&1_u32)
    );
}

#[test]
fn an_edit_has_all_the_usual_upkeep() {
    #[system]
    fn count_changes(
        wolves: query!(Wolf, changed hp),
        rules: ecs::ResChanged<Rules>,
    ) -> Result<(), String> {
        Err(format!("{} {}", wolves.len(), rules.is_changed()))
    }
    let (mut wood, mut tick) = (wood(), workload![count_changes]);
    let mut changes =
        |wood: &mut Wood| tick.try_run(wood).unwrap_err().error().unwrap().to_string();
    wood.spawn(wolf(1));
    changes(&mut wood);

    let mut editor = Editor::of(&mut wood);
    let den = editor.spawn("Den", []).unwrap();
    let cub =
        editor.spawn("wood.wolf", [("den", Input::new(den)), ("hp", Input::new(2_u32))]).unwrap();
    editor.subscribe(cub, "Asleep", [("wake_at", Input::new(5_u64))]).unwrap();
    editor.set(cub, "Asleep.wake_at", Input::new(6_u64)).unwrap();
    editor.subscribe(cub, "Calm", []).unwrap();
    editor.subscribe(cub, "Angry", [("at", Input::new(1_u8))]).unwrap();
    assert!(!editor.unsubscribe(cub, "Calm").unwrap());
    assert_eq!(*wood.payload::<Asleep>(cub).unwrap().wake_at, 6);
    assert!(
        wood.get::<Wolf>(cub).is_some_and(|it| *it.hp == 2) && wood.get_mut::<Wolf>(den).is_none()
    );
    assert_eq!(changes(&mut wood), "1 false");

    let mut editor = Editor::of(&mut wood);
    editor.set(cub, "hp", Input::new(40_u32)).unwrap();
    editor.set_resource("rules", Input::new(Rules { lives: 1 })).unwrap();
    assert!(wood.index::<field!(Wolf.hp)>().of(&40).map(AnyId::from).eq([cub]));
    assert_eq!(changes(&mut wood), "1 true");

    assert!(Editor::of(&mut wood).despawn(den));
    assert!(wood.read_events::<Despawned<Wolf>>().map(|it| it.row.hp).eq([40]));
    assert_eq!(wood.read_events::<Spawned<Wolf>>().len(), 2);
    assert_eq!(wood.read_events::<Subscribed<Wolf, Asleep>>().len(), 1);
}

#[test]
fn a_bad_edit_names_its_cause_and_changes_nothing() {
    let mut wood = wood();
    let (id, den) = (AnyId::from(wood.spawn(wolf(1))), wood.spawn(Den));
    wood.despawn(den);
    let mut editor = Editor::of(&mut wood);
    let hp = || ("hp", Input::new(1_u32));
    let errors = [
        (editor.set(id, "hp", Input::new(1_u8)), "`wood.wolf.hp` has the type `u32`"),
        (editor.set(id, "health", Input::new(1)), "has no field `health`; it has `hp`, `brain`"),
        (editor.set(id, "Asleep.wake_at", Input::new(1_u64)), "not in that subscription"),
        (editor.set(id, "den", Input::new(id)), "cannot point at wood.wolf#0v1"),
        (editor.set(id, "den", Input::new(Some(den))), "Den#0v1, which is dead"),
        (editor.set(den.into(), "hp", Input::new(1)), "Den#0v1 is not alive"),
        (
            editor.set_resource("laws", Input::new(1)),
            "no resource `laws`; it has `rules`, `spirit`",
        ),
        (editor.subscribe(id, "Asleep", []), "`Asleep.wake_at` is not given"),
        (editor.spawn("Wolf", [hp(), hp()]).map(drop), "`wood.wolf.hp` is given twice"),
        (editor.spawn("Fox", []).map(drop), "no archetype `Fox`"),
    ];
    assert_eq!(errors[1].0.as_ref().unwrap_err().kind(), ErrorKind::UnknownName);
    for (outcome, words) in errors {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert!(wood.query::<query!(Wolf { hp }, without Asleep)>().iter().eq([&1]));
}

#[test]
fn a_printed_id_parses_back() {
    let id = wood().spawn(wolf(1));
    let (any, stranger) = (AnyId::from(id), AnyId::from_bits(9 << 64 | 1 << 32).unwrap());
    assert_eq!([id.to_string(), any.to_string()], ["Wolf#0v1", "wood.wolf#0v1"]);
    assert_eq!((id.to_string().parse(), any.to_string().parse()), (Ok(id), Ok(id)));
    assert_eq!((any.to_string().parse(), stranger.to_string().parse()), (Ok(any), Ok(stranger)));
    assert_eq!(" Den#0v1\n".parse::<Sight>(), "Den#0v1".parse().map(Sight::Den));
    assert!("Fox#0v1".parse::<AnyId>().unwrap_err().to_string().contains("lists `Fox`"));
    assert!("Fox#0v1".parse::<Sight>().unwrap_err().to_string().contains("not an id of `Sight`"));
    for bad in ["Den#0v1", "Wolf#0v0", "Wolf#0", "#0v1", "Wolf#4294967296v1", ""] {
        assert!(bad.parse::<Id<Wolf>>().unwrap_err().to_string().contains("is not an id"), "{bad}");
    }
}

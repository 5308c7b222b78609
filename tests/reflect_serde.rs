//! Reflected values through serde.

use ecs::prelude::*;
use ecs::reflect::{Editor, Input, Reflection};
use serde::{Deserialize, Serialize};
use serde_json::json;

struct Brain;

#[derive(Archetype)]
struct Wolf {
    hp: u32,
    #[ecs(default = Brain)]
    brain: Brain,
    #[ecs(default = "grey")]
    coat: &'static str,
    #[ecs(link)]
    leader: Option<Id<Wolf>>,
    #[ecs(stable)]
    name: String,
}

#[derive(Serialize, Deserialize)]
struct Rules {
    lives: u8,
}

world! { struct Wood { archetypes: [Wolf], resources: { rules: Rules } } }

fn wood() -> (Wood, Id<Wolf>) {
    let mut wood = Wood::new(WoodResources { rules: Rules { lives: 3 } });
    let wolf = |leader| Wolf { hp: 5, brain: Brain, coat: "white", leader, name: "Ash".into() };
    let old = wood.spawn(wolf(None));
    let cub = wood.spawn(wolf(Some(old)));
    (wood, cub)
}

#[test]
fn what_is_read_can_be_written_back() {
    let (mut wood, cub) = wood();
    let fields = Reflection::of(&wood).entity(cub).unwrap().fields().filter(|it| it.1.has_serde());
    let mut row = serde_json::Map::from_iter(
        fields.map(|(column, it)| (column.name().to_owned(), json!(it))),
    );
    assert_eq!(
        json!(row),
        json!({ "hp": 5, "coat": "white", "leader": "Wolf#0v1", "name": "Ash" })
    );

    row.remove("coat");
    let mut editor = Editor::of(&mut wood);
    let twin = editor
        .spawn("Wolf", row.iter().map(|(name, it)| (&**name, Input::serde(it.clone()))))
        .unwrap();
    editor.set(cub.into(), "leader", Input::serde(json!(null))).unwrap();
    editor.set_resource("rules", Input::serde(json!({ "lives": 9 }))).unwrap();
    let twin = wood.get(twin.downcast::<Wolf>().unwrap()).unwrap();
    assert_eq!((*twin.hp, *twin.coat, twin.name.as_str()), (5, "grey", "Ash"));
    assert_eq!((twin.leader, wood.get(cub).unwrap().leader), ("Wolf#0v1".parse().ok(), None));
    assert_eq!(wood.resource::<Rules>().lives, 9);
}

#[test]
fn what_cannot_be_read_names_its_field() {
    let (mut wood, cub) = wood();
    let brain = Reflection::of(&wood).entity(cub).unwrap().get("brain");
    assert!(serde_json::to_string(&brain).unwrap_err().to_string().contains("`Brain`"));
    for (field, value, words) in [
        ("hp", json!(-1), "`Wolf.hp` cannot take this value: invalid value: integer `-1`"),
        ("brain", json!(null), "`Wolf.brain` has the type `Brain`, which lacks `Serialize`"),
        ("coat", json!("red"), "`Wolf.coat` cannot take this value"),
        ("leader", json!("alpha"), "`alpha` is not an id"),
        ("leader", json!("Wolf#7v1"), "Wolf#7v1, which is dead"),
    ] {
        let error = Editor::of(&mut wood).set(cub.into(), field, Input::serde(value)).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

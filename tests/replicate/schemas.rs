//! Which schemas go together, which types can be sent, and the bytes of version 2.

use std::collections::BTreeMap;

use ecs::prelude::*;
use ecs::replicate::{Error, ErrorKind, Mirror, Replicate, Server};
use serde::{Deserialize, Serialize};

/// A module with a `Unit` of these fields, and a world for each side.
macro_rules! schemas {
    ($($name:ident { $($fields:tt)* })*) => {$(
        #[allow(dead_code)]
        mod $name {
            use super::*;

            #[derive(Archetype, Default)]
            #[ecs(replicate(always))]
            pub struct Unit { $($fields)* }

            world! { pub struct Both { archetypes: [Unit], resources: { server: Server, mirror: Mirror } } }

            pub fn both() -> Both {
                Both::new(BothResources { server: Server::new(1), mirror: Mirror::default() })
            }

            pub fn packet(unit: Unit) -> Result<Vec<u8>, Error> {
                let mut world = both();
                world.spawn(unit);
                world.resource_mut::<Server>().connect(1);
                Replicate::new().run(&mut world)?;
                Ok(world.resource::<Server>().packet(1).unwrap().to_vec())
            }
        }
    )*};
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Order<T> {
    #[default]
    #[serde(alias = "Stop")]
    Halt,
    Go(Option<Result<u8, T>>, BTreeMap<String, bool>),
    Wait {
        ticks: std::num::NonZeroU8,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub struct Tree(Vec<Tree>);

#[derive(Default, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Loose {
    #[default]
    Nothing,
}

/// It rejects the sample by which its shape is found.
#[derive(Default, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Picky(String);

impl TryFrom<String> for Picky {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        (name.len() != 1).then_some(Self(name)).ok_or("too short")
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Named<T> {
    name: Picky,
    content: T,
}

#[derive(Archetype)]
pub struct Cat {}

ecs::family! { pub enum Animal { Cat } }

schemas! {
    picky_pair { #[ecs(replicate)] it: (Picky, u8) }
    picky_pair_otherwise { #[ecs(replicate)] it: (Picky, String) }
    lenient { #[ecs(replicate)] pub it: Option<u8> }
    strict { #[ecs(replicate)] it: Option<std::num::NonZeroU8> }
    family_pair { #[ecs(replicate)] it: Option<(Animal, u8)> }
    family_pair_otherwise { #[ecs(replicate)] it: Option<(Animal, String)> }
    id { #[ecs(replicate)] it: Option<Id<Unit>> }
    id_otherwise { #[ecs(replicate)] it: Option<Id<Cat>> }
    named { #[ecs(replicate)] it: Named<u32> }
    named_otherwise { #[ecs(replicate)] it: Named<i32> }
    named_recursive { #[ecs(replicate)] it: Named<Tree> }
    base { #[ecs(replicate)] pub hp: u16, #[ecs(replicate(step = 0.5))] pub pos: glam::Vec2, #[ecs(replicate)] pub order: Order<u8> }
    reordered { pub own: u8, #[ecs(replicate)] pub order: Order<u8>, #[ecs(replicate(step = 1.0 / 2.0))] pub pos: [f64; 2], #[ecs(replicate)] pub hp: u16 }
    retyped { #[ecs(replicate)] hp: i16, #[ecs(replicate(step = 0.5))] pos: glam::Vec2, #[ecs(replicate)] order: Order<u8> }
    finer { #[ecs(replicate)] hp: u16, #[ecs(replicate(step = 0.25))] pos: glam::Vec2, #[ecs(replicate)] order: Order<u8> }
    deep { #[ecs(replicate)] hp: u16, #[ecs(replicate(step = 0.5))] pos: glam::Vec2, #[ecs(replicate)] order: Order<i8> }
    fewer { #[ecs(replicate(step = 0.5))] pos: glam::Vec2, #[ecs(replicate)] order: Order<u8> }
    recursive { #[ecs(replicate)] tree: Tree }
    untagged { #[ecs(replicate)] loose: Loose }
    hollow { #[ecs(replicate)] nothings: Vec<()> }
}

fn sample() -> Vec<u8> {
    let order = Order::Go(Some(Err(4)), [("a".to_owned(), true)].into());
    base::packet(base::Unit { hp: 300, pos: glam::Vec2::new(1.4, -20.0), order }).unwrap()
}

#[test]
fn only_the_names_and_shapes_of_what_is_marked_count() {
    let mut world = reordered::both();
    Mirror::apply(&mut world, &sample()).unwrap();
    let units = world.query::<query!(reordered::Unit { hp, pos, own })>();
    assert_eq!(Vec::from_iter(&units), [(&300, &[1.5, -20.0], &0)]);
}

#[test]
fn another_schema_is_refused_with_where_to_look() {
    let refusals = [
        (Mirror::apply(&mut retyped::both(), &sample()), "`Unit.hp`"),
        (Mirror::apply(&mut finer::both(), &sample()), "`Unit.pos`"),
        (Mirror::apply(&mut deep::both(), &sample()), "`Unit.order`"),
        (
            Mirror::apply(&mut fewer::both(), &sample()),
            "a field or type that only the server marks",
        ),
        (
            Mirror::apply(
                &mut named_otherwise::both(),
                &named::packet(Default::default()).unwrap(),
            ),
            "`Unit.it`",
        ),
    ];
    let less_plain = [
        Mirror::apply(
            &mut strict::both(),
            &lenient::packet(lenient::Unit { it: Some(0) }).unwrap(),
        ),
        Mirror::apply(
            &mut picky_pair_otherwise::both(),
            &picky_pair::packet(Default::default()).unwrap(),
        ),
        Mirror::apply(
            &mut family_pair_otherwise::both(),
            &family_pair::packet(Default::default()).unwrap(),
        ),
        Mirror::apply(&mut id_otherwise::both(), &id::packet(Default::default()).unwrap()),
    ];
    for (result, suspect) in refusals.into_iter().chain(less_plain.map(|it| (it, "`Unit.it`"))) {
        let error = result.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Mismatch);
        assert!(error.to_string().contains(&format!("look at {suspect}")), "{error}");
    }
}

#[test]
fn a_type_that_cannot_be_decoded_safely_is_refused_at_once() {
    let refusals = [
        (
            named_recursive::packet(Default::default()),
            "`Unit.it` cannot be replicated: its type contains itself",
        ),
        (
            recursive::packet(Default::default()),
            "`Unit.tree` cannot be replicated: its type contains itself",
        ),
        (
            untagged::packet(Default::default()),
            "`Unit.loose` cannot be replicated: its type needs a format",
        ),
        (
            hollow::packet(Default::default()),
            "`Unit.nothings` cannot be replicated: it has a collection",
        ),
    ];
    for (result, message) in refusals {
        let error = result.unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.to_string().starts_with(message),
            "{error}"
        );
    }
}

/// Programs of different releases must go on understanding each other, or the version must rise.
#[test]
fn version_3_has_these_bytes() {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let mut world = base::both();
    Mirror::apply(&mut world, &sample()).unwrap();
    assert_eq!(
        hex(&sample()),
        "0301000000010000c2441edc2ed41d3000000000000073000000000019eb0087000100000107c7f004ac020201010401016101a798996d"
    );
    assert_eq!(
        hex(&world.resource::<Mirror>().acknowledgement().unwrap()),
        "830100000001000001000000000000000000568d0496"
    );
}

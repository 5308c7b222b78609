//! With each of serde's attributes a value loads as serde defines it, or is not saved.

use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;

use ecs::persist::ErrorKind;
use ecs::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::round_trip::*;
use crate::{folder, refused};

macro_rules! serde_types {
    ($($item:item)*) => { $(#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)] $item)* };
}

fn five() -> u8 {
    5
}

fn is_zero(number: &u8) -> bool {
    *number == 0
}

#[test]
fn container_attributes_load() {
    serde_types! {
        #[serde(tag = "type", rename = "Other", rename_all = "UPPERCASE")]
        struct Tagged { level: u8 }
        #[derive(Default)]
        #[serde(default, deny_unknown_fields, expecting = "a strict struct")]
        struct Strict { level: u8 }
        #[serde(transparent)]
        struct Clear { level: u8 }
        #[serde(from = "u8", into = "u8")]
        struct Converted(u8);
        #[serde(rename_all = "kebab-case", rename_all_fields = "camelCase")]
        enum Order {
            #[serde(alias = "go")]
            GoOn { how_far: u8 },
            Turn(u8, u8),
            #[serde(untagged)]
            Raw(u16),
        }
        #[serde(tag = "t")]
        enum Inside { Wraps(Tagged), #[serde(other)] Unknown }
        #[serde(tag = "t", content = "c")]
        enum Beside { Unit, Pair(u8, u8), Maybe(Option<()>) }
    }
    impl From<u8> for Converted {
        fn from(number: u8) -> Self {
            Self(!number)
        }
    }
    impl From<Converted> for u8 {
        fn from(converted: Converted) -> Self {
            !converted.0
        }
    }
    loads!(Tagged, Tagged { level: 1 });
    loads!(
        (Strict, Clear, Converted, [Order; 3], [Inside; 2], [Beside; 3]),
        (
            Strict { level: 1 },
            Clear { level: 2 },
            Converted(3),
            [Order::GoOn { how_far: 1 }, Order::Turn(2, 3), Order::Raw(4)],
            [Inside::Wraps(Tagged { level: 1 }), Inside::Unknown],
            [Beside::Unit, Beside::Pair(1, 2), Beside::Maybe(Some(()))],
        )
    );
}

#[test]
fn skipped_fields_start_afresh_and_the_others_load() {
    serde_types! {
        struct Stats {
            #[serde(skip)]
            never: u8,
            #[serde(skip_serializing, default)]
            unwritten: u8,
            #[serde(skip_deserializing, default = "five")]
            unread: u8,
            #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
            path: Vec<Holder<String>>,
            #[serde(skip_serializing_if = "is_zero", default)]
            bonus: u8,
            #[serde(alias = "rank")]
            level: u8,
        }
        enum Mood { Calm { #[serde(skip_deserializing)] since: u8, depth: u8 } }
        struct Plain { #[serde(skip_deserializing)] cache: u8, level: u8 }
    }
    let stats = |junk, unread, path| Stats {
        never: junk,
        unwritten: junk,
        unread,
        path,
        bonus: 0,
        level: 7,
    };
    loads!(
        (Vec<Stats>, Mood),
        (
            vec![stats(1, 2, vec![Holder { inner: "far".into() }]); 2],
            Mood::Calm { since: 1, depth: 2 }
        ),
        (vec![stats(0, 5, vec![]); 2], Mood::Calm { since: 0, depth: 2 })
    );
    let column = |cache| (0..99).map(move |level| Plain { cache: level * cache, level });
    assert!(load!(Plain, save!(Plain, column(1)).unwrap()).unwrap().into_iter().eq(column(0)));
}

#[test]
fn collections_in_a_random_order_load() {
    fn as_pairs<S: Serializer>(map: &HashMap<u8, u8>, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(map.iter())
    }
    fn from_pairs<'de, D: Deserializer<'de>>(input: D) -> Result<HashMap<u8, u8>, D::Error> {
        Vec::<(u8, u8)>::deserialize(input).map(HashMap::from_iter)
    }
    serde_types! {
        struct Bag {
            #[serde(serialize_with = "as_pairs", deserialize_with = "from_pairs")]
            pairs: HashMap<u8, u8>,
            #[serde(flatten)]
            rest: HashMap<String, u8>,
        }
    }
    let (pairs, rest) = (0..40).map(|n| ((n, !n), (n.to_string(), n))).collect();
    loads!(Bag, Bag { pairs, rest });
}

#[test]
fn what_could_not_be_read_is_not_saved() {
    serde_types! {
        struct Unwritten { #[serde(skip_serializing)] cache: u8, level: u8 }
        struct Sparse { #[serde(skip_serializing_if = "is_zero")] bonus: u8 }
        struct Pair(#[serde(skip_deserializing)] u8, u8);
        #[serde(deny_unknown_fields)]
        struct Strict { #[serde(skip_deserializing)] cache: u8 }
        #[serde(rename(serialize = "Written"))]
        struct Renamed;
        enum Step { Stay, #[serde(skip_deserializing)] Leave }
        #[serde(try_from = "u8")]
        #[serde(into = "u8")]
        struct Digit(u8);
    }
    impl TryFrom<u8> for Digit {
        type Error = &'static str;

        fn try_from(number: u8) -> Result<Self, Self::Error> {
            if number < 10 { Ok(Self(number)) } else { Err("it is no digit") }
        }
    }
    impl From<Digit> for u8 {
        fn from(digit: Digit) -> Self {
            digit.0
        }
    }
    not_saved(save!(Unwritten, [Unwritten { cache: 1, level: 2 }]), "missing field `cache`");
    not_saved(save!(Sparse, [1, 0].map(|bonus| Sparse { bonus })), "missing field `bonus`");
    not_saved(save!(Pair, [Pair(1, 2)]), "would not load");
    not_saved(save!(Strict, [Strict { cache: 1 }]), "unknown field `cache`");
    not_saved(save!(Renamed, [Renamed]), "`Written`");
    not_saved(save!(Step, [Step::Stay, Step::Leave]), "unknown variant `Leave`");
    not_saved(save!(Digit, (0..40_000).map(|n| Digit(u8::from(n == 39_000) * 10))), "no digit");
}

#[test]
fn what_would_load_as_another_value_is_not_saved() {
    serde_types! {
        #[serde(untagged)]
        enum Size { Small(u8), Large(u32), Same(u32) }
        #[serde(untagged)]
        enum Shape { Line { x: u8 }, Plane { x: u8, y: u8 } }
        #[serde(untagged)]
        enum Host { Name(String), Address(IpAddr) }
        struct Sparse { #[serde(skip_serializing_if = "is_zero", default = "five")] bonus: u8 }
        struct Lopsided { #[serde(rename(serialize = "hitPoints"))] health: Option<u8> }
    }
    not_saved(save!(Size, [300, 301, 3].map(Size::Large)), "another");
    not_saved(save!(Size, [Size::Same(300)]), "another variant");
    not_saved(save!(Vec<Shape>, [vec![Shape::Plane { x: 1, y: 2 }]]), "another value");
    not_saved(save!(Vec<Host>, [vec![Host::Address([192, 0, 2, 1].into())]]), "would not load");
    not_saved(save!(Lopsided, [Lopsided { health: Some(1) }]), "it is read as `health`");
    for place in everywhere(|| Holder { inner: Size::Large(3) }) {
        not_saved(save!(Placed<Holder<Size>>, [place]), "in `inner`");
    }
    for place in everywhere(|| Sparse { bonus: 0 }) {
        not_saved(save!(Placed<Sparse>, [place]), "in `bonus`");
    }
    type Extras = Flattened<BTreeMap<String, u8>>;
    let clash = Flattened { outer: 1, rest: [("outer".into(), 2)].into() };
    not_saved(save!(Extras, [clash]), "duplicate field `outer`");
}

#[test]
fn a_field_that_is_gone_is_refused_beside_one_that_is_skipped() {
    serde_types! {
        #[serde(rename = "Stats")]
        struct Old { #[serde(skip_deserializing)] cache: u8, luck: u8 }
        #[serde(rename = "Stats")]
        struct Grown { #[serde(skip_deserializing)] cache: u8, luck: u8, #[serde(default)] wit: u8 }
        #[serde(rename = "Stats")]
        struct Shrunk { #[serde(skip_deserializing)] cache: u8 }
    }
    let file =
        save!(Holder<[Old; 2]>, [Holder { inner: [1, 2].map(|luck| Old { cache: 9, luck }) }])
            .unwrap();
    let grown = load!(Holder<[Grown; 2]>, file).unwrap();
    assert_eq!(grown[0].inner[1], Grown { cache: 0, luck: 2, wit: 0 });
    // The first of the two still has the field, under the same name of a struct.
    let mixed = load!(Holder<(Old, Shrunk)>, file);
    refused(mixed, ErrorKind::Mismatch, "`Row.value`: in `inner`: in `luck`: the file has `u8`");
}

#[test]
fn a_value_that_objects_to_being_dropped_is_saved_all_the_same() {
    #[derive(Serialize, Deserialize)]
    struct Debt(u8);

    impl Drop for Debt {
        fn drop(&mut self) {
            if self.0 > 0 {
                std::panic::resume_unwind(Box::new("it is unpaid"));
            }
        }
    }
    table_of!(Debt);
    let mut table = Table::new();
    table.spawn_batch([1, 2, 3].map(|owed| Row { value: Debt(owed) }));
    let outcome = table.save(Vec::new());
    table.query_mut::<query!(Row { mut value })>().for_each(|debt| debt.0 = 0);
    assert!(outcome.is_ok());
}

#[test]
fn a_refusal_names_the_part_and_costs_neither_the_old_file_nor_the_entities() {
    type Wide = Option<Internal<u128>>;
    #[derive(Archetype)]
    struct Row {
        value: Wide,
    }
    world! { struct Bank { archetypes: [Row], resources: { total: Wide }, events: [Wide] } }

    let (path, wide) = (folder("refusal").join("bank"), || Some(Internal::Holds { inner: 1 }));
    let mut bank = Bank::new(BankResources { total: None });
    bank.save_file(&path).unwrap();
    let old = std::fs::read(&path).unwrap();
    let refusal = |bank: &Bank| bank.save_file(&path).unwrap_err().part().unwrap().to_owned();

    bank.send(wide());
    assert_eq!(refusal(&bank), "Wide");
    *bank.resource_mut() = wide();
    assert_eq!(refusal(&bank), "total");
    let id = bank.spawn(Row { value: wide() });
    assert_eq!(refusal(&bank), "Row.value");
    not_saved(bank.pack([id]), "u128");
    not_saved(bank.take([id]), "u128");
    assert!(bank.contains(id) && std::fs::read(&path).unwrap() == old);
    assert!(bank.checksum().is_ok(), "a checksum reads nothing back");
}

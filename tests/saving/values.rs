//! Values of every shape come back exactly, and as no other type.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Debug;
use std::time::Duration;

use ecs::persist::ErrorKind;
use ecs::prelude::*;
use ecs::spatial::{GridLayout, Viewer};
use serde::{Deserialize, Serialize};

use crate::farm::Roof;
use crate::{refused, saved};

#[derive(Archetype)]
#[ecs(name = "Crate")]
struct Other {}

/// A world with one column of the type.
macro_rules! column {
    ($ty:ty, $values:expr) => {{
        #[derive(Archetype)]
        struct Row {
            value: $ty,
        }
        world! { struct Table { archetypes: [Row, Other] } }
        impl Table {
            fn values(&self) -> Vec<&$ty> {
                self.query::<query!(Row { value })>().into_iter().collect()
            }
        }
        let mut table = Table::new();
        table.spawn_batch($values.into_iter().map(|value| Row { value }));
        table
    }};
}

#[track_caller]
fn same(found: impl Debug, wanted: impl Debug) {
    assert_eq!(format!("{found:?}"), format!("{wanted:?}"));
}

/// Each value alone, all of them together, and each many times over, which shares their tags.
macro_rules! round_trip {
    ($($ty:ty: [$($value:expr),*];)*) => {$(
        let values: Vec<$ty> = vec![$($value),*];
        let alike = values.iter().flat_map(|value| [1, 70].map(|count| vec![value.clone(); count]));
        for values in alike.chain([values.clone()]) {
            let mut table = column!($ty, values.clone());
            table.load(&saved(&table)[..]).unwrap();
            same(table.values(), values);
        }
    )*};
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Marker;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Meters(f32);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Whole(u32),
    Part(f32),
    Named { id: Id<Other>, any: AnyId, roof: Roof },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    Rest,
    Walk { far: Meters, with: Marker },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Attributes {
    #[serde(skip_serializing_if = "Option::is_none", default)]
    note: Option<char>,
    #[serde(flatten)]
    rest: BTreeMap<String, i8>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(dead_code, reason = "`Debug` shows the fields")]
struct Skipping {
    #[serde(skip_serializing, default)]
    first: u8,
    #[serde(alias = "b")]
    second: u8,
}

#[test]
fn values_come_back_as_they_were() {
    let id = Id::<Other>::from_bits(5 << 32 | 3).unwrap();
    let roof = Roof::Stacked(Box::new(Roof::Tiled { tiles: vec![7] }));
    round_trip! {
        (bool, i128, u64, char, ()): [(true, i128::MIN, u64::MAX, '\u{1f404}', ()), (false, 0, 0, 'a', ())];
        f64: [-0.0, f64::INFINITY, f64::MIN_POSITIVE, f64::NAN];
        Option<Option<u8>>: [None, Some(None), Some(Some(0))];
        Vec<String>: [vec![], vec![String::new(), "é".repeat(200)]];
        Marker: [Marker];
        (Duration, glam::Vec3, Result<u8, Marker>): [(Duration::MAX, glam::Vec3::X, Err(Marker))];
        (Id<Other>, AnyId): [(id, id.into())];
        Untagged: [Untagged::Whole(1), Untagged::Part(1.0), Untagged::Named { id, any: id.into(), roof }];
        Tagged: [Tagged::Rest, Tagged::Walk { far: Meters(2.0), with: Marker }];
        Attributes: [Attributes { note: None, rest: [("a".into(), 1)].into() }];
        Skipping: [Skipping { first: 0, second: 2 }];
        (GridLayout<i32>, Viewer<AnyId>): [(GridLayout::wrapping([0; 2], [9; 2], 2).unwrap(), Viewer::default())];
    }
}

#[test]
fn fixed_shapes_of_one_size_are_not_confused() {
    let mut table =
        column!(Untagged, [Untagged::Whole(1), Untagged::Whole(2), Untagged::Part(1.5)]);
    table.load(&saved(&table)[..]).unwrap();
    same(table.values()[2], Untagged::Part(1.5));
}

#[test]
fn fields_are_read_by_name_also_in_a_column_of_one_shape() {
    #[derive(Clone, Debug, Serialize, Deserialize)]
    #[serde(into = "Written")]
    struct Size {
        width: u16,
        height: u16,
    }

    #[derive(Serialize)]
    #[serde(rename = "Size")]
    struct Written {
        height: u16,
        width: u16,
    }

    impl From<Size> for Written {
        fn from(Size { width, height }: Size) -> Self {
            Self { height, width }
        }
    }

    round_trip! { Size: [Size { width: 1, height: 1 }, Size { width: 2, height: 3 }]; }
}

#[test]
fn a_nan_keeps_its_bits_and_plain_numbers_cost_their_bytes() {
    let mut table = column!(f32, (0..40_000).map(|n| f32::from_bits(0x7f80_0001 + n)));
    let file = saved(&table);
    table.load(&file[..]).unwrap();
    assert!(table.values().iter().map(|value| value.to_bits() - 0x7f80_0001).eq(0..40_000));
    assert!(file.len() < 40_000 * (4 + 8) + 1000);
}

#[test]
fn no_type_passes_for_another() {
    macro_rules! differ {
        ($($old:ty = $value:expr => $new:ty;)*) => {$(
            let (old, mut new) = (column!($old, vec![$value; 3]), column!($new, None));
            refused(new.load(&saved(&old)[..]), ErrorKind::Mismatch, "`Row.value`");
            assert_eq!((old.values().len(), new.values().len()), (3, 0));
        )*};
    }
    #[derive(Serialize, Deserialize)]
    struct Feet(f32);

    differ! {
        f64 = 1.0 => f32;
        u32 = 1 => Option<u32>;
        [f32; 3] = [0.0; 3] => [f32; 2];
        [f32; 2] = [0.0; 2] => [f32; 3];
        Meters = Meters(1.0) => Feet;
        Id<Other> = Id::from_bits(1 << 32).unwrap() => Id<crate::farm::Cow>;
    }
}

#[test]
fn a_hash_maps_seed_does_not_show() {
    let file = || {
        let value: (HashMap<u32, u8>, HashSet<String>) =
            (0..50).map(|n| ((n, 0), n.to_string())).collect();
        let table = column!((HashMap<u32, u8>, HashSet<String>), [value]);
        assert_eq!(table.values()[0].1.len(), 50);
        saved(&table)
    };
    assert!(file() == file());
}

#[test]
fn what_nests_too_deeply_to_load_is_not_saved() {
    let stack = |floors| (0..floors).fold(Roof::Open, |roof, _| Roof::Stacked(Box::new(roof)));
    let table = |floors| column!(Roof, [stack(floors)]);
    let mut deepest = table(0);
    deepest.load(&saved(&table(127))[..]).unwrap();
    assert_eq!(deepest.values(), [&stack(127)]);
    refused(table(128).save(Vec::new()), ErrorKind::Unsupported, "`Row.value`: a value nests");
}

#[test]
fn a_name_that_is_too_long_to_load_is_not_saved() {
    #[derive(Deserialize)]
    struct Named(usize);

    impl Serialize for Named {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let letters = str::from_utf8(&[b'a'; 256]).unwrap();
            serializer.serialize_unit_struct(&letters[..self.0])
        }
    }

    let table = |len| column!(Named, [Named(len)]);
    let mut longest = table(255);
    assert_eq!(longest.values()[0].0, 255);
    refused(longest.load(&saved(&longest)[..]), ErrorKind::Mismatch, "`Row.value`");
    refused(table(256).save(Vec::new()), ErrorKind::Unsupported, "longer than 255 bytes");
}

#[test]
fn ids_are_numbers_in_json() {
    let id = Id::<Other>::from_bits(1 << 32 | 2).unwrap();
    assert_eq!(serde_json::to_string(&id).unwrap(), "4294967298");
    let text = serde_json::to_string(&(id, AnyId::from(id))).unwrap();
    assert_eq!(serde_json::from_str::<(Id<Other>, AnyId)>(&text).unwrap(), (id, id.into()));
    assert!(serde_json::from_str::<Id<Other>>("2").is_err());
}

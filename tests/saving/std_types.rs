//! The types that serde knows, and ids, load equal wherever they are or are not saved.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::*;
use std::ffi::{CString, OsString};
use std::marker::PhantomData;
use std::net::*;
use std::num::{NonZero, Saturating, Wrapping};
use std::ops::{Bound, Range, RangeFrom, RangeInclusive, RangeTo};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::sync::{Mutex, RwLock};
use std::time::{Duration, SystemTime};

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::round_trip::*;
use crate::saved;

#[test]
fn plain_types_and_collections_load_everywhere() {
    type Scalars = (bool, char, (), i8, i64, u64, usize, f32, f64, NonZero<u16>, PhantomData<u8>);
    type Texts = (String, Box<str>, Cow<'static, str>, CString, OsString, PathBuf);
    type Wrappers = (Box<u8>, Cell<u8>, RefCell<u8>, Reverse<u8>, Wrapping<u8>, Saturating<u8>);
    type Spans = (Range<u8>, RangeInclusive<u8>, RangeFrom<u8>, RangeTo<u8>, [Bound<u8>; 2]);
    type Lists = (Vec<u8>, VecDeque<u8>, LinkedList<u8>, BTreeSet<u8>, HashSet<u8>, [u8; 0]);
    type Maps = (BTreeMap<(u8, u8), ()>, HashMap<u32, String>);
    type Rest = (Duration, SystemTime, [Option<Option<()>>; 3]);
    let text = || String::from("é");
    loads!(
        (Scalars, Texts, Wrappers, Spans, Lists, Maps, Rest),
        (
            (true, 'é', (), -1, i64::MIN, u64::MAX, 7, 0.1, 0.1, NonZero::<u16>::MAX, PhantomData),
            (text(), "é".into(), "é".into(), c"c".into(), text().into(), text().into()),
            (1.into(), 2.into(), 3.into(), Reverse(4), Wrapping(5), Saturating(6)),
            (1..2, 3..=4, 5.., ..6, [Bound::Unbounded, Bound::Excluded(7)]),
            (vec![2, 1], [2, 1].into(), [2, 1].into(), [1].into(), (0..40).collect(), []),
            ([((1, 2), ())].into(), (0..40).map(|key| (key, text())).collect()),
            (Duration::MAX, SystemTime::UNIX_EPOCH, [None, Some(None), Some(Some(()))]),
        )
    );
}

#[test]
fn types_without_equality_load_everywhere() {
    type Shared = (Mutex<u8>, RwLock<u8>, AtomicBool, AtomicI64, BinaryHeap<u8>);
    table_of!(Placed<Shared>);
    let values = || everywhere(|| (1.into(), 2.into(), true.into(), 4.into(), (0..9).collect()));
    let (mut table, mut loaded) = (Table::new(), Table::new());
    table.spawn_batch(values().map(|value| Row { value }));
    loaded.load(&saved(&table)[..]).unwrap();
    let show = |table: &Table| {
        format!("{:?}", table.query::<query!(Row { value })>().iter().collect::<Vec<_>>())
    };
    assert_eq!((loaded.count::<Row>(), show(&loaded)), (6, show(&table)));
}

#[test]
fn addresses_load_everywhere_and_ids_beside_them() {
    let (v4, v6) = (Ipv4Addr::new(192, 0, 2, 1), Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1));
    let dog = Id::<Dog>::from_bits(3 << 32 | 1).unwrap();
    loads!(
        (Ipv4Addr, Ipv6Addr, [IpAddr; 2], SocketAddrV4, [SocketAddr; 2], Id<Dog>, AnyId),
        (
            v4,
            v6,
            [v4.into(), v6.into()],
            SocketAddrV4::new(v4, 1),
            [(v4, 2).into(), (v6, 3).into()],
            dog,
            dog.into()
        )
    );
}

#[test]
fn a_socket_address_keeps_its_scope_also_far_down_a_column() {
    let address = |scope| SocketAddrV6::new(Ipv6Addr::LOCALHOST, 80, 0, scope);
    let column: Vec<_> = [0, 0, 7, 0].map(address).into();
    assert_eq!(load!(SocketAddrV6, save!(SocketAddrV6, column.clone()).unwrap()).unwrap(), column);
}

#[test]
fn the_readable_form_is_only_for_values_that_need_it() {
    let has_it = |file: Vec<u8>| file.windows(9).any(|bytes| bytes == b"@readable");
    let places = everywhere(|| IpAddr::from([192, 0, 2, 1]));
    let found = places.map(|place| has_it(save!(Placed<IpAddr>, [place]).unwrap()));
    assert_eq!(found, [false, false, false, true, true, true]);
}

#[test]
fn a_result_loads_everywhere_and_flattened() {
    loads!([Result<(), ()>; 2], [Ok(()), Err(())]);
    let flat = |rest| Flattened { outer: 1, rest };
    loads!([Flattened<Result<(), String>>; 2], [flat(Ok(())), flat(Err("no".into()))]);
}

#[test]
fn wide_numbers_are_refused_where_serde_cannot_buffer_them() {
    for (nth, place) in everywhere(|| (u128::MAX, 1_i128)).into_iter().enumerate() {
        let file = save!(Placed<(u128, i128)>, [place.clone()]);
        match nth {
            0..3 => assert_eq!(load!(Placed<(u128, i128)>, file.unwrap()).unwrap(), [place]),
            _ => not_saved(file, "u128"),
        }
    }
}

#[test]
fn an_untagged_enum_tells_ids_apart_from_numbers_and_from_one_another() {
    #[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
    #[serde(untagged)]
    enum Target {
        Number(u64),
        Cat(Id<Cat>),
        Dog(Id<Dog>),
        Stray(Id<crate::farm::Cow>),
        Any(AnyId),
    }
    const BITS: u64 = 1 << 32;
    let dog = Id::from_bits(BITS).unwrap();
    let targets = [
        Target::Number(BITS),
        Target::Cat(Id::from_bits(BITS).unwrap()),
        Target::Dog(dog),
        Target::Stray(Id::from_bits(BITS).unwrap()),
        Target::Any(dog.into()),
    ];
    loads!([Target; 5], targets);
    let dogs = vec![Target::Dog(dog); 3];
    assert_eq!(load!(Target, save!(Target, dogs.clone()).unwrap()).unwrap(), dogs);
}

#[test]
fn a_borrowed_cow_is_no_other_variant() {
    type Borrowed = Cow<'static, Internal<u8>>;
    let column = [Cow::Borrowed(&Internal::Holds { inner: 1 })];
    assert_eq!(load!(Borrowed, save!(Borrowed, column.clone()).unwrap()).unwrap(), column);
}

#[test]
fn no_hash_map_gives_a_checksum_its_order() {
    use std::collections::HashMap;

    use serde::{Deserialize, Serialize};

    #[derive(Serialize, Deserialize)]
    struct Tags {
        #[serde(flatten)]
        flat: HashMap<String, u8>,
        #[serde(serialize_with = "as_list")]
        listed: HashMap<String, u8>,
    }
    fn as_list<S: serde::Serializer>(map: &HashMap<String, u8>, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(map.iter().map(|(key, value)| (value, key)))
    }
    #[derive(Serialize, Deserialize)]
    struct Listed(#[serde(serialize_with = "as_list")] HashMap<String, u8>);
    world! { struct Shelf { resources: { tags: Tags, listed: Listed } } }

    let checksum = |count| {
        let map = || (0..count).map(|n: u8| (n.to_string(), n)).collect();
        let tags = Tags { flat: map(), listed: map() };
        Shelf::new(ShelfResources { tags, listed: Listed(map()) }).checksum().unwrap()
    };
    assert!(checksum(50) == checksum(50) && checksum(50) != checksum(51));
}

//! With each of serde's attributes and types, a value arrives equal, or the server names its field
//! and serves all else.

use std::borrow::Cow;
use std::collections::*;
use std::ffi::{CString, OsString};
use std::fmt::Debug;
use std::net::*;
use std::num::{NonZero, Wrapping};
use std::ops::{Bound, Range, RangeInclusive};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use ecs::prelude::*;
use ecs::replicate::{ErrorKind, Mirror, Replicate, Server};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Archetype)]
#[ecs(replicate(always))]
struct Bystander {
    #[ecs(replicate)]
    age: usize,
}

/// For each value in turn: what the client then has and the packet's length, or the server's error.
macro_rules! send {
    ($ty:ty, $values:expr) => {{
        #[derive(Archetype)]
        #[ecs(replicate(always))]
        struct Row {
            #[ecs(replicate)]
            value: $ty,
        }
        world! { struct Peer { archetypes: [Row, Bystander], resources: { server: Server, mirror: Mirror } } }

        let side = || Peer::new(PeerResources { server: Server::new(1), mirror: Mirror::default() });
        let (mut game, mut screen, mut step, mut row) = (side(), side(), Replicate::new(), None);
        let bystander = game.spawn(Bystander { age: 0 });
        game.resource_mut::<Server>().connect(1);
        let send = |(age, value): (usize, $ty)| {
            match row {
                Some(row) => *game.get_mut::<Row>(row).unwrap().value = value,
                None => row = Some(game.spawn(Row { value })),
            }
            *game.get_mut(bystander).unwrap().age = age;
            let outcome = step.run(&mut game);
            let packet = game.resource::<Server>().packet(1).unwrap().to_vec();
            Mirror::apply(&mut screen, &packet).unwrap();
            let acknowledgement = screen.resource::<Mirror>().acknowledgement().unwrap();
            game.resource_mut::<Server>().acknowledge(1, &acknowledgement).unwrap();
            assert_eq!(screen.query::<query!(Bystander { age })>().single(), Some(&age));
            outcome.map(|()| (screen.query::<query!(Row { value })>().single().unwrap().clone(), packet.len()))
        };
        Vec::from_iter($values.into_iter().enumerate().map(send))
    }};
}

/// Alone, and behind a value that rejects its sample, where it has to describe itself.
macro_rules! arrives {
    ($ty:ty, $values:expr) => {{
        let values: Vec<$ty> = $values.into();
        all_equal(send!($ty, values.clone()), &values);
        let hidden = Vec::from_iter(values.into_iter().map(|value| (Even(2), value)));
        all_equal(send!((Even, $ty), hidden.clone()), &hidden);
    }};
}

type Sent<T> = Vec<Result<(T, usize), ecs::replicate::Error>>;

#[track_caller]
fn all_equal<T: PartialEq + Debug>(sent: Sent<T>, values: &[T]) {
    assert_eq!(Vec::from_iter(sent.into_iter().map(|it| it.unwrap().0)), values);
}

/// Only the last value is refused.
#[track_caller]
fn refused<T: Debug>(mut sent: Sent<T>, words: &str) {
    let error = sent.pop().unwrap().unwrap_err();
    let message = error.to_string();
    assert!(message.starts_with("`Row.value`") && message.contains(words), "{message}");
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(sent.iter().all(Result::is_ok), "{sent:?}");
}

macro_rules! serde_types {
    ($($item:item)*) => { $(#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)] $item)* };
}

serde_types! {
    #[serde(try_from = "u8")]
    struct Even(u8);
}

impl TryFrom<u8> for Even {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        if number.is_multiple_of(2) { Ok(Self(number)) } else { Err("it is odd") }
    }
}

fn is_zero(number: &u8) -> bool {
    *number == 0
}

fn five() -> u8 {
    5
}

#[test]
fn the_standard_types_arrive() {
    type Texts = (String, Box<str>, Cow<'static, str>, CString, OsString, PathBuf);
    type Spans =
        (Range<u8>, RangeInclusive<u8>, [Bound<u8>; 2], Duration, SystemTime, Wrapping<u8>);
    type Lists = (Vec<u16>, VecDeque<u8>, BTreeSet<u8>, HashSet<u8>, [u8; 0], HashMap<u32, String>);
    type Rest = ([Option<Option<()>>; 3], [Result<(), u8>; 2], [IpAddr; 2], SocketAddr);
    serde_types! {
        struct Numbers(bool, char, (), i8, i16, i64, u64, usize, i128, u128, f32, f64, NonZero<u16>);
    }
    let text = || String::from("é");
    let numbers = Numbers(
        true,
        'é',
        (),
        -1,
        -300,
        i64::MIN,
        u64::MAX,
        7,
        i128::MIN,
        u128::MAX,
        0.1,
        0.1,
        NonZero::<u16>::MAX,
    );
    let (v4, v6) = (Ipv4Addr::new(192, 0, 2, 1), Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1));
    let map = (0..3).map(|key| (key, text())).collect();
    arrives!(
        (Numbers, Texts, Spans, Lists, Rest),
        [(
            numbers,
            (text(), "é".into(), "é".into(), c"c".into(), text().into(), text().into()),
            (
                1..2,
                3..=4,
                [Bound::Unbounded, Bound::Excluded(7)],
                Duration::MAX,
                SystemTime::UNIX_EPOCH,
                Wrapping(5)
            ),
            (vec![2, 1], [2, 1].into(), [1].into(), (0..20).collect(), [], map),
            (
                [None, Some(None), Some(Some(()))],
                [Ok(()), Err(1)],
                [v4.into(), v6.into()],
                (v6, 3).into()
            ),
        )]
    );
    arrives!(Vec<u8>, [vec![], (0..200).collect()]);
}

#[test]
fn attributes_that_change_names_and_positions_arrive() {
    serde_types! {
        #[serde(rename_all = "kebab-case", rename_all_fields = "camelCase")]
        enum Order {
            #[serde(alias = "halt", alias = "wait")]
            Stop,
            #[serde(skip)]
            #[expect(dead_code)]
            Edit,
            GoOn { #[serde(alias = "far")] how_far: u8, #[serde(default, skip_serializing_if = "is_zero")] pace: u8 },
            Turn(u8, u8),
            #[serde(other)]
            Unknown,
        }
        #[serde(rename = "Other", deny_unknown_fields)]
        struct Badge {
            #[serde(skip_serializing_if = "Option::is_none")]
            title: Option<String>,
            #[serde(skip)]
            cache: u8,
            #[serde(skip_serializing, default)]
            unwritten: u8,
            #[serde(skip_serializing_if = "Option::is_none")]
            motto: Option<String>,
        }
        #[serde(transparent)]
        struct Clear { level: u8 }
    }
    let go = |pace| Order::GoOn { how_far: 1, pace };
    arrives!(Order, [Order::Stop, go(0), go(2), Order::Turn(2, 3), Order::Unknown]);
    let badge = |title, motto| Badge { title, cache: 0, unwritten: 0, motto };
    let sir = || Some("Sir".to_owned());
    arrives!(Vec<Badge>, [vec![badge(sir(), None), badge(None, sir()), badge(None, None)]]);
    arrives!(Clear, [Clear { level: 1 }]);
}

#[test]
fn namesakes_in_one_type_arrive() {
    mod other {
        use super::*;
        serde_types! { pub enum Side { Right, Left } }
    }
    serde_types! { enum Side { Left, Middle } }
    arrives!(
        (Side, other::Side),
        [(Side::Left, other::Side::Left), (Side::Middle, other::Side::Right)]
    );
}

#[test]
fn what_would_not_arrive_as_it_is_fails_on_the_server() {
    serde_types! {
        struct Sparse { #[serde(skip_serializing_if = "is_zero")] bonus: u8 }
        struct Misleading { #[serde(skip_serializing_if = "is_zero", default = "five")] bonus: u8 }
        struct Shifted { #[serde(skip_serializing, default)] a: u8, #[serde(skip_deserializing)] b: u8 }
        struct Lopsided { #[serde(rename(serialize = "hitPoints"))] health: Option<u8> }
        struct Pair(#[serde(skip_deserializing)] u8, u8);
        enum Step { #[serde(skip_deserializing)] Leave, Stay, #[serde(skip)] Edit }
        #[serde(untagged)]
        enum Size { Small(u8), Large(u32) }
        #[serde(tag = "kind")]
        enum Inside { Holds { inner: u8 } }
        #[serde(tag = "t", content = "c")]
        enum Beside { One(u8) }
        struct Flat { #[serde(flatten)] rest: Sparse }
    }
    refused(send!(Even, [Even(2), Even(3)]), "it is odd");
    refused(send!(Sparse, [1, 0].map(|bonus| Sparse { bonus })), "missing field `bonus`");
    refused(send!(Misleading, [1, 0].map(|bonus| Misleading { bonus })), "another value");
    refused(send!(Shifted, [Shifted { a: 0, b: 0 }]), "it writes `b`");
    refused(send!(Lopsided, [Lopsided { health: Some(1) }]), "it writes `hitPoints`");
    refused(send!(Pair, [Pair(1, 2)]), "another value");
    refused(send!(Step, [Step::Stay, Step::Leave]), "it writes `Leave`");
    refused(send!(Step, [Step::Edit]), "cannot be serialized");
    refused(send!(Size, [Size::Large(3)]), "describes itself");
    refused(send!((Even, Size), [(Even(2), Size::Small(3))]), "`untagged`");
    refused(send!(Inside, [Inside::Holds { inner: 1 }]), "describes itself");
    refused(send!(Beside, [Beside::One(1)]), "describes itself");
    refused(send!(Flat, [Flat { rest: Sparse { bonus: 1 } }]), "describes itself");
    let scoped = |scope| SocketAddrV6::new(Ipv6Addr::LOCALHOST, 80, 0, scope);
    refused(send!(SocketAddrV6, [0, 7].map(scoped)), "another value");
}

#[test]
fn a_refused_value_fails_in_every_tick_until_it_is_mended() {
    let sent = send!(Even, [2, 3, 3, 2, 4].map(Even));
    let shown = sent.into_iter().map(|it| it.ok().map(|(Even(number), _)| number));
    assert_eq!(Vec::from_iter(shown), [Some(2), None, None, Some(2), Some(4)]);
}

#[test]
fn a_hash_map_with_the_same_entries_is_not_sent_again() {
    type Nested = HashMap<u8, HashSet<u8>>;
    let fresh = |_| (0..20).map(|key| (key, (0..key % 5).collect())).collect::<Nested>();
    let sent = send!(Nested, [0; 5].map(fresh)).into_iter().map(|it| it.unwrap().1);
    assert_eq!(Vec::from_iter(sent.map(|len| len > 40)), [true, false, false, false, false]);
}

#[test]
fn a_collection_that_is_written_in_a_random_order_arrives() {
    fn as_pairs<S: Serializer>(map: &HashMap<u8, u8>, out: S) -> Result<S::Ok, S::Error> {
        Vec::from_iter(map).serialize(out)
    }
    fn from_pairs<'de, D: Deserializer<'de>, T: DeserializeOwned, C: FromIterator<T>>(
        input: D,
    ) -> Result<C, D::Error> {
        Vec::<T>::deserialize(input).map(C::from_iter)
    }
    serde_types! {
        struct Bag(#[serde(serialize_with = "as_pairs", deserialize_with = "from_pairs")] HashMap<u8, u8>);
    }
    arrives!(Bag, [40, 2, 2, 2].map(|len| Bag((0..len).map(|key| (key, !key)).collect())));
}

#[test]
fn a_list_that_would_arrive_in_another_order_fails_on_the_server() {
    fn sorted<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<u8>, D::Error> {
        BTreeSet::deserialize(input).map(Vec::from_iter)
    }
    serde_types! {
        struct Queue(#[serde(deserialize_with = "sorted")] Vec<u8>);
    }
    arrives!(Queue, [Queue(vec![1, 2, 3])]);
    refused(send!(Queue, [Queue(vec![3, 1, 2])]), "another value");
}

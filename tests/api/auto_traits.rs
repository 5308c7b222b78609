//! What holds or lends a value crosses threads exactly where that value may.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::MutexGuard;

use ecs::prelude::*;
use ecs::{Book, Entry, Snapshot, Stable, StableMut};

type OnlySend = Cell<u8>;
type OnlySync = MutexGuard<'static, u8>;

/// Each inherent constant shadows the trait's, where its bound holds.
struct Probe<T>(PhantomData<T>);

impl<T: Send> Probe<T> {
    const SEND: bool = true;
}

impl<T: Sync> Probe<T> {
    const SYNC: bool = true;
}

trait Neither {
    const SEND: bool = false;
    const SYNC: bool = false;
}

impl<T> Neither for Probe<T> {}

macro_rules! send_and_sync {
    ($($ty:ty),*) => { [$((Probe::<$ty>::SEND, Probe::<$ty>::SYNC)),*] };
}

#[derive(Archetype)]
struct Cat;

subscription! {
    struct Holding<T> { value: T }
}

world! { struct Plain { archetypes: [Cat(Holding<u8>)] } }
world! { struct Unshared { archetypes: [Cat(Holding<OnlySend>)] } }
world! { struct Unmoved { archetypes: [Cat(Holding<OnlySync>)] } }

#[test]
fn owners_are_send_and_sync_as_their_values_are() {
    let wanted = [(true, true), (true, false), (false, true)];
    assert_eq!(send_and_sync!(Book<u8>, Book<OnlySend>, Book<OnlySync>), wanted);
    assert_eq!(send_and_sync!(Stable<u8>, Stable<OnlySend>, Stable<OnlySync>), wanted);
    assert_eq!(send_and_sync!(Plain, Unshared, Unmoved), wanted);
    assert_eq!(send_and_sync!(Snapshot<Plain>, Snapshot<Unshared>), wanted[..2]);
}

#[test]
fn borrowers_are_no_more_so_than_references_are() {
    type Reading<T> = query!('static, Cat, Holding<T> { value: T });
    type Writing<T> = query!('static, Cat, Holding<T> { mut value: T });

    assert_eq!(
        send_and_sync!(Reading<u8>, Reading<OnlySend>, Reading<OnlySync>),
        send_and_sync!(&u8, &OnlySend, &OnlySync)
    );
    assert_eq!(
        send_and_sync!(Writing<u8>, Writing<OnlySend>, Writing<OnlySync>),
        send_and_sync!(&mut u8, &mut OnlySend, &mut OnlySync)
    );
    let sent = send_and_sync!(StableMut<OnlySync>, Entry<Holding<OnlySync>>).map(|it| it.0);
    let shared = send_and_sync!(StableMut<OnlySend>, Entry<Holding<OnlySend>>).map(|it| it.1);
    assert_eq!([sent, shared], [[false; 2]; 2]);
}

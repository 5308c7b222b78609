//! The traits that the macros implement, implemented by hand and with lies. The worst that may
//! come of it is a panic or a wrong answer: no value is shared mutably, lost or dropped twice.

use std::sync::Arc;

use ecs::__private::{
    At, Column, ColumnLoan, Dense, Field, FieldInfo, Fields, IndexedField, Layout, Paged,
    Persistent, Plain, Record, State, TypeFacts, TypeLabel,
};
use ecs::prelude::*;
use ecs::{Bundle, field_key};

use crate::panic_of;

type Token = Arc<()>;

const LEFT: u64 = field_key("left");
const RIGHT: u64 = field_key("right");

struct Keys {
    left: u64,
    right: u64,
}

/// A record whose two fields are one column.
macro_rules! two_faced {
    ($name:ident: $role:ident in $storage:ident { $($items:tt)* }) => {
        struct $name(Token, Token);

        impl $role for $name {
            $($items)*
        }

        impl Record for $name {
            type Storage = $storage;
            type Columns = Column<Plain<Token>, $storage>;
            type Loans<'w> = ColumnLoan<'w, Plain<Token>, $storage>;
            type Fields = (At<LEFT>, At<RIGHT>);
            type Ref<'a> = (&'a Token, &'a Token);
            type Mut<'a> = (&'a mut Token, &'a mut Token);
            type Index = Keys;
            type Wire = ();
            const INDEX: Keys = Keys { left: LEFT, right: RIGHT };
            const LABEL: TypeLabel = TypeLabel(&TypeFacts::declared::<Self>(stringify!($name), None));
            const NAME: Option<&'static str> = None;
            const ALIASES: &'static [&'static str] = &[];

            fn lend(column: &mut Self::Columns) -> Self::Loans<'_> {
                column.lend()
            }

            fn into_values(self) -> (Token, Token) {
                (self.0, self.1)
            }

            fn from_values((left, right): (Token, Token)) -> Self {
                Self(left, right)
            }

            fn from_refs(refs: <Self::Fields as Fields<Self>>::Refs<'_>) -> Self::Ref<'_> {
                refs
            }

            fn from_muts(muts: <Self::Fields as Fields<Self>>::Muts<'_>) -> Self::Mut<'_> {
                muts
            }
        }

        impl<const KEY: u64> Field<KEY> for $name {
            type Kind = Plain<Token>;
            type Persistence = Persistent;
            const ABILITIES: ecs::__private::Abilities = <Owl as Field<{ field_key("token") }>>::ABILITIES;
            const INFO: FieldInfo = FieldInfo {
                name: if KEY == LEFT { "left" } else { "right" },
                ..<Owl as Field<{ field_key("token") }>>::INFO
            };

            fn column(column: &Self::Columns) -> &Self::Columns {
                column
            }

            fn column_mut(column: &mut Self::Columns) -> &mut Self::Columns {
                column
            }

            fn loan<'a, 'w>(loan: &'a mut Self::Loans<'w>) -> &'a mut Self::Loans<'w> {
                loan
            }
        }
    };
}

two_faced!(Janus: Archetype in Dense {});
two_faced!(Masked: Subscription in Paged { type Listed = Self; type Path = (); });

#[derive(Archetype)]
struct Owl {
    token: Token,
    #[ecs(link)]
    mate: Option<Id<Owl>>,
}

subscription! {
    struct Perched { #[ecs(stable)] token: Token }
}

world! {
    struct Wood { archetypes: [Janus, Owl(Masked, Perched)] }
}

/// Whatever `abuse` does to a world with one owl, each value in it is dropped once.
fn with_wood(abuse: impl FnOnce(&mut Wood, Id<Owl>, &Token)) {
    let (mut wood, token) = (Wood::new(), Token::default());
    let owl = wood.spawn(Owl { token: token.clone(), mate: None });
    abuse(&mut wood, owl, &token);
    drop(wood);
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn one_column_under_two_names_is_not_lent_twice() {
    with_wood(|wood, _, _| {
        let written = panic_of(|| wood.query_mut::<query!(Janus { mut left, mut right })>().len());
        let mixed = panic_of(|| wood.query_mut::<query!(Janus { left, mut right })>().len());
        assert!(written.contains("borrows a column or subscription twice") && mixed == written);
    });
}

#[test]
fn one_payload_place_is_not_filled_twice() {
    with_wood(|wood, owl, token| {
        let masked = Masked(token.clone(), token.clone());
        assert_eq!(panic_of(|| wood.subscribe(owl, masked)), "the slot already has a payload");
        assert!(panic_of(|| wood.payload_mut::<Masked>(owl).is_some()).contains("twice"));
        assert!(wood.unsubscribe::<Masked>(owl).is_none());
    });
}

/// Subscribes a row that does not exist.
struct Astray(Perched);

impl Bundle<Wood, Owl> for Astray {
    fn attach(self, state: &mut State<Wood>, slot: usize) {
        Bundle::<Wood, Owl>::attach(self.0, state, slot + 1000);
    }
}

#[test]
fn a_payload_beyond_the_last_row_is_never_yielded() {
    with_wood(|wood, owl, token| {
        let astray = Astray(Perched { token: token.clone() });
        wood.spawn_with(Owl { token: token.clone(), mate: None }, astray);
        assert_eq!(wood.query::<query!(Owl, Perched { token })>().iter().count(), 0);
        wood.despawn(owl);
        wood.cleanup();
        assert_eq!(Arc::strong_count(token), 2);
    });
}

impl IndexedField<{ field_key("mate") }> for Owl {}

#[test]
fn a_link_that_only_claims_an_index_has_no_children_to_read() {
    with_wood(|wood, owl, _| {
        let children = || wood.children::<field!(Owl.mate)>(owl).count();
        assert_eq!(panic_of(children), "the column is watched");
    });
}

#[test]
fn a_workload_follows_a_state_that_is_swapped_under_it() {
    with_wood(|wood, owl, token| {
        let swap = |wood: &mut Wood| {
            let mut other = Wood::new();
            std::mem::swap(Wood::state_mut(wood), Wood::state_mut(&mut other));
        };
        let count = |owls: query!(Owl { token })| assert_eq!(owls.iter().count(), 0);
        workload![swap, count.every(2)].run(wood);
        assert!(!wood.contains(owl) && Arc::strong_count(token) == 1);
    });
}

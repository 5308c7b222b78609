//! Families, states, indexes and relations in files and parcels, and across changes of schema.

use std::collections::BTreeMap;

use ecs::index::Indexes;
use ecs::persist::{ErrorKind, Migration, Parcel};
use ecs::prelude::*;
use ecs::relation::Relations;
use serde::{Deserialize, Serialize};

use crate::{refused, saved};

/// In each format version.
const WORLDS: [&[u8]; 2] = [include_bytes!("version_1_modelling.world"), WORLD];
const PARCELS: [&[u8]; 2] = [include_bytes!("version_1_modelling.parcel"), PARCEL];
const WORLD: &[u8] = include_bytes!("version_2_modelling.world");
const PARCEL: &[u8] = include_bytes!("version_2_modelling.parcel");

/// A schema whose family, states and relation vary. An `Imp` is only in the world if it is listed.
macro_rules! schema {
    ($name:ident: [$($member:ident),*], [$($other:ident),*], $($arrow:tt)*) => {
        pub mod $name {
            use super::*;

            #[derive(Archetype)]
            pub struct Hero {
                #[ecs(index(unique))]
                pub name: String,
                #[ecs(link(index))]
                pub foe: Option<Being>,
                pub slain: Vec<Being>,

                pub debts: BTreeMap<Id<Hero>, Vec<Being>>,
            }

            $(#[derive(Archetype)] pub struct $other {})*

            ecs::family! { pub enum Being { $($member),* } }

            subscription! { #[derive(Debug, PartialEq)] pub enum Mood { Calm, Angry { heat: u8 } } }

            ecs::relation! {
                #[derive(Debug, PartialEq, Serialize, Deserialize)]
                pub struct Fears(Being $($arrow)* Being) { pub much: u8 }
            }

            world! {
                pub struct Realm {
                    archetypes: [$($other,)* Hero(enum Mood)],
                    relations: [Fears],
                    resources: { #[ecs(tracked)] year: u16 },
                }
            }

            pub fn realm() -> Realm {
                Realm::new(RealmResources { year: 0 })
            }
        }
    };
}

schema!(old: [Hero, Orc, Imp], [Orc, Imp], ->);
schema!(grown: [Elf, Imp, Ent, Orc, Hero], [Imp, Ent, Elf, Orc], ->);
schema!(narrowed: [Orc, Hero], [Imp, Orc], ->);
schema!(without_imps: [Orc, Hero], [Orc], ->);
schema!(symmetric: [Hero, Orc, Imp], [Orc, Imp], <->);

fn id<A>(index: u64) -> Id<A> {
    Id::from_bits(1 << 32 | index).unwrap()
}

fn sample() -> old::Realm {
    use old::*;
    let mut realm = realm();
    let (orc, imp) = (Being::from(realm.spawn(Orc {})), Being::from(realm.spawn(Imp {})));
    let hero = |name: &str, foe| Hero {
        name: name.into(),
        foe: Some(foe),
        slain: vec![orc],
        debts: BTreeMap::new(),
    };
    let [ann, bo, cy] = [("Ann", orc), ("Bo", imp), ("Cy", orc)]
        .map(|(name, foe)| realm.spawn_with(hero(name, foe), Calm));
    realm.subscribe(bo, Angry { heat: 9 });
    *realm.get_mut(ann).unwrap().debts =
        [(bo, vec![orc]), (cy, vec![ann.into()]), (id(9), vec![])].into();
    for (much, other) in (1..).zip([cy.into(), imp, bo.into(), orc]) {
        realm.pairs_mut().insert(ann, other, Fears { much });
    }
    realm.pairs_mut().insert(orc, ann, Fears { much: 5 });
    realm.pairs_mut::<Fears>().remove(ann, cy);
    *realm.resource_mut::<u16>() = 7;
    realm
}

#[test]
fn this_release_writes_the_samples() {
    let realm = sample();
    let parcel = realm
        .pack([
            AnyId::from(id::<old::Hero>(0)),
            id::<old::Hero>(1).into(),
            id::<old::Orc>(0).into(),
        ])
        .unwrap();
    assert!(saved(&realm) == WORLD && parcel.as_bytes() == PARCEL);
}

#[test]
fn a_file_opens_whole_with_more_members_in_another_order() {
    WORLDS.into_iter().for_each(check_world);
}

fn check_world(file: &[u8]) {
    use grown::*;
    let mut realm = realm();
    realm.load(file).unwrap();
    let (ann, bo, orc, imp) = (id::<Hero>(0), id::<Hero>(1), Being::Orc(id(0)), Being::Imp(id(0)));
    assert_eq!(realm.index::<field!(Hero.name)>().get("Bo"), Ok(Some(bo)));
    assert_eq!((realm.get(bo).unwrap().foe, realm.get(bo).unwrap().slain), (Some(imp), &vec![orc]));
    assert!(realm.children::<field!(Hero.foe)>(orc).eq([ann, id(2)]));
    assert_eq!((realm.state_of(bo), *realm.resource::<u16>()), (Some(Mood::Angry { heat: 9 }), 7));
    let all = realm.query::<query!(Being)>();
    let feared: Vec<_> = realm
        .pairs::<Fears>()
        .of(ann)
        .map(|(other, it)| (all.id_of(other).unwrap(), it.much))
        .collect();
    assert_eq!(feared, [(orc, 4), (imp, 2), (bo.into(), 3)]);
}

#[test]
fn a_member_that_has_left_is_refused_unless_it_is_dropped() {
    refused(narrowed::realm().load(WORLD), ErrorKind::Mismatch, "`Hero.foe`: it points at a `Imp`");
    refused(without_imps::realm().load(WORLD), ErrorKind::Mismatch, "`Imp`");

    let mut realm = without_imps::realm();
    Migration::new().drop("Imp").load(&mut realm, WORLD).unwrap();
    assert_eq!(realm.get(id::<without_imps::Hero>(1)).unwrap().foe, None);
    assert!(realm.pairs::<without_imps::Fears>().iter().map(|(_, it)| it.much).eq([5, 3, 4]));
}

#[test]
fn pairs_that_a_symmetric_relation_would_merge_are_refused() {
    let mut realm = symmetric::realm();
    refused(realm.load(WORLD), ErrorKind::Mismatch, "`Fears`: a pair is there twice");
    Migration::new().drop("Fears").load(&mut realm, WORLD).unwrap();
    assert!(realm.pairs::<symmetric::Fears>().is_empty() && realm.count::<symmetric::Hero>() == 3);
}

#[test]
fn a_parcel_brings_its_inner_pairs_and_rewrites_its_ids() {
    PARCELS.into_iter().for_each(check_parcel);
}

fn check_parcel(parcel: &[u8]) {
    use grown::*;
    let mut realm = realm();
    realm.load(WORLD).unwrap();
    let ids = realm.adopt(&Parcel::from_bytes(parcel.to_vec())).unwrap();
    let [ann, bo] = [0, 1].map(|index| ids.get(id::<Hero>(index)).unwrap());
    let orc = Being::from(ids.get(id::<Orc>(0)).unwrap());
    assert_eq!([ann, bo].map(|hero| realm.get(hero).unwrap().foe), [Some(orc), None]);
    assert!(realm.pairs::<Fears>().of(ann).map(|(_, it)| it.much).eq([4, 3]));
    assert!(
        realm.pairs::<Fears>().contains(orc, ann)
            && realm.index::<field!(Hero.name)>().get("Bo").is_err()
    );

    let row = realm.get(ann).unwrap();
    assert_eq!(*row.slain, [orc]);
    let debts: Vec<_> = row
        .debts
        .iter()
        .map(|(&to, why)| (realm.contains(to).then_some(to), why.clone()))
        .collect();
    assert_eq!(debts[0], (Some(bo), vec![orc]));
    assert!(
        debts.len() == 3
            && [vec![ann.into()], vec![]].into_iter().all(|why| debts.contains(&(None, why)))
    );
}

#[test]
fn a_plain_link_becomes_a_familys_and_subscriptions_become_states_if_they_never_met() {
    mod before {
        use ecs::prelude::*;
        #[derive(Archetype)]
        pub struct Cat {
            #[ecs(link)]
            pub foe: Option<Id<Cat>>,
        }
        subscription! { pub struct Awake; pub struct Asleep; }
        world! { pub struct Home { archetypes: [Cat(Awake, Asleep)] } }
    }
    #[derive(Archetype)]
    struct Cat {
        #[ecs(link)]
        foe: Option<Pet>,
    }
    #[derive(Archetype)]
    struct Dog {}
    ecs::family! { enum Pet { Dog, Cat } }
    subscription! { enum Rest { Awake, #[ecs(alias = "Asleep")] Dozing } }
    world! { struct Home { archetypes: [Dog, Cat(enum Rest)] } }

    let (mut old, mut new) = (before::Home::new(), Home::new());
    let cats = [(); 2].map(|()| old.spawn_with(before::Cat { foe: None }, before::Asleep));
    old.get_mut(cats[0]).unwrap().foe.set(cats[1]);
    new.load(&saved(&old)[..]).unwrap();
    assert!(
        new.get(id::<Cat>(0)).unwrap().foe == Some(Pet::Cat(id(1)))
            && new.is_subscribed::<Dozing>(id::<Cat>(0))
    );

    old.subscribe(cats[1], before::Awake);
    refused(new.load(&saved(&old)[..]), ErrorKind::Mismatch, "in both `Awake` and `Dozing`");
}

#[test]
fn no_change_of_one_byte_panics_or_leaves_a_relation_broken() {
    use ecs::inspect::Inspect;

    let mut loaded = 0;
    for (sample, is_parcel) in [(WORLDS[0], false), (WORLD, false), (PARCEL, true)] {
        for (at, flip) in (16..sample.len()).flat_map(|at| [(at, 1), (at, 0x86)]) {
            let (mut bytes, mut realm) = (sample.to_vec(), old::realm());
            bytes[at] ^= flip;
            let bytes = crate::forge::Forgery::of(&bytes).sealed();
            let _ = realm.differences_from_save(&bytes[..], 5);
            let result = if is_parcel {
                realm.adopt(&Parcel::from_bytes(bytes)).map(drop)
            } else {
                realm.load(&bytes[..])
            };
            loaded += usize::from(result.is_ok());
            realm.clear();
            assert!(realm.pairs::<old::Fears>().is_empty());
        }
    }
    assert!(loaded > 50, "only {loaded} got past the checksums");
}

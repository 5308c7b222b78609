//! Generated code raises no lint that the user's own declaration does not.

#![deny(deprecated, non_snake_case, non_camel_case_types, unfulfilled_lint_expectations)]

use ecs::prelude::*;

#[derive(Archetype)]
#[deprecated = "use `Tram`"]
struct Omnibus {
    seats: u8,
}

#[deprecated]
type Horses = u8;

#[derive(Archetype)]
struct Tram {
    #[deprecated]
    conductors: u8,
    #[expect(deprecated)]
    horses: Horses,
}

subscription! {
    #[deprecated]
    struct Gaslit { lamps: u8 }

    #[allow(deprecated, non_snake_case)]
    struct Towed { Team: Horses }
}

world! {
    #[allow(deprecated)]
    struct Town { archetypes: [Omnibus(Gaslit), Tram(Towed)], resources: { stable: Horses } }
}

#[system]
fn harness(tram: each!(Tram { horses }, Towed { mut Team })) {
    *tram.Team += tram.horses;
}

#[test]
#[expect(deprecated)]
fn what_is_deprecated_still_works() {
    let mut town = Town::new(TownResources { stable: 3 });
    let bus = town.spawn_with(Omnibus { seats: 12 }, Gaslit { lamps: 2 });
    let tram = town.spawn_with(Tram { conductors: 1, horses: 2 }, Towed { Team: 4 });
    assert_eq!((town.get(bus).unwrap().seats, town.get(tram).unwrap().horses), (&12, &2));
    workload![harness].run(&mut town);
    assert_eq!(town.query::<query!(Tram, Towed { Team })>().iter().sum::<u8>(), 6);
}

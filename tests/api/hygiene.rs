//! The macros in unfriendly surroundings.

use ecs::prelude::*;

/// Stands for another crate: it is strict, has no prelude, and knows no world.
#[deny(warnings, missing_docs, clippy::pedantic)]
pub mod library {
    use ecs as renamed;

    #[derive(Default)]
    struct Secret(u8);

    /// It has awkward names, and a private field of a private type.
    #[derive(renamed::Archetype, Default)]
    #[ecs(crate = renamed)]
    pub struct Unit {
        pub index: u8,
        pub len: u8,
        pub id: u8,
        pub slot: u8,
        pub r#type: u8,
        pub with: u8,
        secret: Secret,
        #[cfg(any())]
        pub absent: Missing,
    }

    renamed::subscription! {
        pub struct Chosen { pub lend: u8, #[cfg(any())] pub absent: Missing }
        #[cfg(any())]
        pub struct Absent { pub absent: Missing }
    }

    #[renamed::system(crate = renamed)]
    pub fn advance(
        #[cfg(any())] absent: Missing,
        #[cfg(any())] aliased: renamed::query!(Unit { mut r#type }),
        mut units: renamed::query!(Unit { mut r#type, id, slot, with }, Chosen { lend }),
    ) {
        units.for_each(|(r#type, id, slot, with, lend)| *r#type = id + slot + with + lend + 1);
    }

    pub fn secret(unit: &renamed::Row<'_, Unit>) -> u8 {
        unit.secret.0
    }
}

#[allow(dead_code, non_camel_case_types)]
mod shadowed {
    struct Option;
    struct Some;
    struct None;
    struct Default;
    struct u64;
    struct bool;
    mod core {}
    mod std {}

    #[derive(ecs::Archetype)]
    pub struct Unit {
        pub health: u8,
    }

    ecs::world! {
        pub struct Sim {
            archetypes: [
                Unit,
                #[cfg(any())] Missing,
                super::library::Unit(#[cfg(any())] Absent, #[cfg(test)] super::library::Chosen),
            ],
            groups: [#[cfg(any())] Missing: Absent, super::library::Unit: super::library::Chosen],
            resources: { #[cfg(any())] absent: Missing, #[cfg(test)] resources: u8 },
        }
    }

    #[ecs::system]
    pub fn heal<'w>(mut units: ecs::query!('w, Unit { mut health }), steps: ecs::Res<u8>) {
        units.for_each(|health| *health += *steps);
    }
}

#[test]
fn generated_code_depends_on_nothing_in_scope() {
    let mut sim = shadowed::Sim::new(shadowed::SimResources { resources: 3 });
    let theirs = sim.spawn_with(library::Unit::default(), library::Chosen { lend: 4 });
    let ours = sim.spawn(shadowed::Unit { health: 1 });
    let steps = shadowed::heal;
    workload![
        library::advance,
        #[cfg(any())]
        missing,
        steps
    ]
    .run(&mut sim);
    let unit = sim.get(theirs).unwrap();
    assert_eq!((*unit.r#type, *unit.index + *unit.len, library::secret(&unit)), (5, 0, 0));
    assert_eq!(sim.get(ours).unwrap().health, &4);
    assert_ne!(AnyId::from(ours), AnyId::from(theirs));
}

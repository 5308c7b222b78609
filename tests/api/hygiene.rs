//! The macros in unfriendly surroundings.

use ecs::prelude::*;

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
    #[ecs(name = "OwnUnit")]
    pub struct Unit {
        pub health: u8,
    }

    ecs::world! {
        pub struct Sim {
            archetypes: [
                Unit,
                #[cfg(any())] Missing,
                library::Unit(#[cfg(any())] Absent, #[cfg(test)] library::Chosen),
            ],
            groups: [#[cfg(any())] Missing: Absent, library::Unit: library::Chosen],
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

#[test]
fn the_macros_work_through_another_crates_re_export() {
    #[derive(library::data::Archetype)]
    #[ecs(crate = library::data)]
    struct Guard;

    library::data::world! { struct Tower { archetypes: [Guard(library::Chosen)] } }

    #[library::data::system(crate = library::data)]
    fn promote(mut guards: library::data::query!(Guard, library::Chosen { mut lend })) {
        guards.for_each(|lend| *lend += 1);
    }

    let mut tower = Tower::new();
    let guard = tower.spawn_with(Guard, library::Chosen { lend: 1 });
    library::data::workload![promote].run(&mut tower);
    assert_eq!(tower.payload::<library::Chosen>(guard).unwrap().lend, &2);
}

#[test]
fn a_world_and_its_workload_come_from_another_crate() {
    let mut keep = library::Keep::new(library::KeepResources { step: 2 });
    let gate = keep.spawn(library::Gate::default());
    library::turning().run(&mut keep);
    assert_eq!(keep.get(gate).unwrap().turns, &2);
}

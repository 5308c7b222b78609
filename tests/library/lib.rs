//! A strict crate that has Slotwise under another name, uses no prelude, and re-exports it.
//!
//! It is a crate of its own also because rustc does not check `missing_docs` in a test.

#![deny(warnings, missing_docs, clippy::pedantic)]
#![forbid(unsafe_code)]

pub use renamed as data;

#[derive(Default)]
struct Secret(u8);

/// It has awkward names, and a private field of a private type.
#[derive(renamed::Archetype, Default)]
#[ecs(crate = renamed)]
pub struct Unit {
    /// Like `Slot::index`.
    pub index: u8,
    /// Like `Query::len`.
    pub len: u8,
    /// Like `@id`.
    pub id: u8,
    /// Like `@slot`.
    pub slot: u8,
    /// A keyword of Rust's.
    pub r#type: u8,
    /// A keyword of `query!`'s.
    pub with: u8,
    secret: Secret,
    #[cfg(any())]
    pub absent: Missing,
}

renamed::subscription! {
    /// Its field is named like a generated method.
    pub struct Chosen {
        /// Like `Record::lend`.
        pub lend: u8,
        #[cfg(any())]
        pub absent: Missing,
    }

    #[cfg(any())]
    pub struct Absent { pub absent: Missing }
}

/// Sets `type` to one more than the sum of some other fields.
#[renamed::system(crate = renamed)]
pub fn advance(
    #[cfg(any())] absent: Missing,
    #[cfg(any())] aliased: renamed::query!(Unit { mut r#type }),
    mut units: renamed::query!(Unit { mut r#type, id, slot, with }, Chosen { lend }),
) {
    units.for_each(|(r#type, id, slot, with, lend)| *r#type = id + slot + with + lend + 1);
}

/// Reads the private field.
#[must_use]
pub fn secret(unit: &renamed::Row<'_, Unit>) -> u8 {
    unit.secret.0
}

/// It has every kind of field.
#[derive(renamed::Archetype, Default)]
#[ecs(crate = renamed)]
pub struct Gate {
    /// How far it has opened.
    #[ecs(tracked)]
    pub turns: u8,
    #[ecs(stable, cold)]
    hinge: u8,
    #[ecs(link(cascade))]
    wall: Option<renamed::Id<Gate>>,
    #[ecs(transient, default = 3)]
    wear: u8,
}

renamed::world! {
    /// A world with every kind of part.
    pub struct Keep {
        archetypes: [Gate(Chosen)],
        groups: [Gate: Chosen],
        resources: { step: u8 },
        events: [renamed::Spawned<Gate>, renamed::LinkBroken<renamed::field!(Gate.wall)>],
    }
}

#[renamed::system(crate = renamed)]
fn turn(mut gates: renamed::query!(Gate { mut turns }), step: renamed::Res<u8>) {
    gates.for_each(|mut turns| *turns += *step);
}

/// Turns every gate by the world's step.
pub fn turning() -> renamed::Workload<Keep> {
    renamed::workload![turn]
}

/// An event of the kit.
pub struct Bell;

/// A resource of the kit, for each archetype.
pub struct Toll<A>(pub Vec<renamed::Id<A>>);

renamed::kit! {
    /// All that choosing needs.
    pub struct Choosing<A> {
        subscriptions: [Chosen],
        resources: { toll: Toll<A> = Toll(Vec::new()), rounds: u64 = 3 },
        events: [Bell, renamed::Subscribed<A, Chosen>],
    }
}

/// A parameter in a crate that knows the library by another name.
#[derive(renamed::SystemParam)]
#[ecs(crate = renamed)]
pub struct Gates<'w> {
    /// All of them.
    pub all: renamed::query!('w, Gate { mut turns }),
}

use ecs::prelude::*;

#[derive(Archetype)]
struct Dot;

subscription! { struct A; struct B; struct C; struct D; struct E; }

world! {
    struct SeventeenGroups {
        archetypes: [Dot(A, B, C, D, E)],
        groups: [
            Dot: A, Dot: B, Dot: C, Dot: D, Dot: E,
            Dot: A + B, Dot: A + C, Dot: A + D, Dot: A + E, Dot: B + C, Dot: B + D, Dot: B + E,
            Dot: C + D, Dot: C + E, Dot: D + E, Dot: A + B + C,
            Dot: A + B + D,
        ],
    }
}

#[system]
fn seventeen_parameters(
    _: (), _: (), _: (), _: (), _: (), _: (), _: (), _: (),
    _: (), _: (), _: (), _: (), _: (), _: (), _: (), _: (),
    _: (),
) {}

fn main() {}

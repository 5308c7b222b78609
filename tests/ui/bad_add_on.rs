use ecs::prelude::*;

#[derive(Archetype)]
struct Ship {
    fuel: u32,
}

#[derive(SystemParam)]
struct Tanks<'w> {
    ships: query!('w, Ship { mut fuel }),
}

#[system]
fn aliases_a_field(tanks: Tanks, also: query!(Ship { fuel })) {
    _ = (tanks, also);
}

#[derive(SystemParam)]
struct Twice<'w> {
    read: Res<'w, u8>,
    written: ResMut<'w, u8>,
}

#[derive(SystemParam)]
struct TwoLifetimes<'a, 'b>(Res<'a, u8>, Res<'b, u16>);

#[derive(SystemParam)]
enum NoStruct {}

subscription! { struct Docked; }

ecs::kit! { struct ForNobody { subscriptions: [Docked] } }
ecs::kit! { struct Docking<A> { subscriptions: [Docked] } }

world! { struct Misplaced { archetypes: [Ship], kits: [Docking] } }
world! { struct WithValue { resources: { tide: u8 = 3 } } }

fn main() {}

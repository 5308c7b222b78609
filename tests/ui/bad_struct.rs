use ecs::prelude::*;

#[derive(Archetype)]
enum Kind {}

#[derive(Archetype)]
struct Borrows<'a> {
    name: &'a str,
}

#[derive(Archetype)]
#[ecs(tracked)]
struct Attributes {
    #[ecs(linked)]
    a: u8,
    #[ecs(link(cascading))]
    b: Option<Id<Attributes>>,
    #[ecs(link)]
    c: Id<Attributes>,
}

#[derive(Archetype)]
struct Guard {
    key: u8,
}

impl Drop for Guard {
    fn drop(&mut self) {}
}

fn main() {}

//! The function-like macros. Each hands `$crate` to its procedural half, so it works under any name
//! of this crate.

pub(crate) mod declared;

/// Declares subscriptions: sets of entities, each with a payload column per field.
///
/// ```
/// # use ecs::prelude::*;
/// subscription! {
///     pub struct Hungry;
///
///     #[derive(Debug, PartialEq)]
///     pub struct Asleep { pub wake_at: u64 }
/// }
/// ```
///
/// The structs stay ordinary structs. Their fields take the same `#[ecs(..)]` attributes as those
/// of an [archetype](macro@crate::Archetype). A subscription does not name an archetype:
/// [`world!`](crate::world) lists the subscription under each archetype that it applies to.
///
/// # Exclusive states
///
/// An enum declares a subscription for each variant, as a struct of that name beside it. An entity
/// is in at most one of these states, and entering a state leaves the previous one.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Guard {}
/// subscription! {
///     #[derive(Debug, PartialEq)]
///     enum Mode { Idle, Chasing { since: u32 }, Fleeing }
/// }
/// world! { struct Keep { archetypes: [Guard(enum Mode)], events: [Subscribed<Guard, Chasing>] } }
///
/// let mut keep = Keep::new();
/// let guard = keep.spawn_with(Guard {}, Idle);
/// keep.subscribe(guard, Chasing { since: 7 });
/// assert!(!keep.is_subscribed::<Idle>(guard));
/// assert_eq!(keep.state_of::<Mode>(guard), Some(Mode::Chasing { since: 7 }));
/// ```
///
/// In a loop, `entry Mode` yields a [`StateEntry`](crate::StateEntry). A variant takes the attributes
/// of a struct.
#[macro_export]
macro_rules! subscription {
    ($($item:item)*) => {$(
        #[derive($crate::__private::Subscription)]
        #[ecs(crate = $crate)]
        $item
    )*};
}

/// Declares a world: a struct with all the methods of [`World`](crate::World).
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] pub struct Creature { energy: f32 }
/// # #[derive(Archetype)] pub struct Rock {}
/// # subscription! { pub struct Hungry; pub struct Asleep; }
/// # pub struct Clock { dt: f32 }
/// # pub struct Meal;
/// world! {
///     pub struct Sim {
///         archetypes: [Creature(Hungry, Asleep), Rock],
///         groups: [Creature: Asleep, Creature: Hungry + Asleep],
///         resources: { clock: Clock },
///         events: [Meal, Despawned<Creature>],
///     }
/// }
///
/// let sim = Sim::new(SimResources { clock: Clock { dt: 0.5 } });
/// ```
///
/// | section | lists |
/// |---|---|
/// | `archetypes` | each archetype, with its subscriptions in parentheses; `enum Mode` lists all states of an enum |
/// | `groups` | sets of subscriptions whose members are kept in adjacent rows; at most 16 for an archetype, and a family declares one for each member |
/// | `relations` | those of `relation!`, which is behind the feature of that name |
/// | `resources` | one value of each type; they become the fields of `SimResources`, which `Sim::new` takes |
/// | `events` | the event types; listing a lifecycle event makes the world send it |
///
/// Every section is optional, and every entry can have a `#[cfg(..)]`. Without `resources`,
/// `Sim::new()` takes nothing and the world is `Default`.
///
/// A resource or an event can be `#[ecs(transient)]`, which keeps it out of snapshots and files,
/// and can have an `#[ecs(alias = "old_name")]` that a file may still use. A resource can be
/// `#[ecs(tracked)]`, for [`ResChanged`](crate::ResChanged). A grid can be `#[ecs(sorts_rows)]`, which keeps
/// the rows of its archetypes in its order, so that neighbours in space are neighbours in memory.
#[macro_export]
macro_rules! world {
    ($($input:tt)*) => {
        $crate::__private::world! { [$crate] [] [] $($input)* }
    };
}

/// Declares a world for an agent-based model, with the sections of [`world!`](crate::world). It needs the
/// feature `sim`.
///
/// A model has a `Clock` that it need not list. `new` takes the clock's seed first, and each run of a workload
/// begins the next tick.
///
/// ```
/// # #[cfg(feature = "sim")] {
/// use ecs::prelude::*;
/// use ecs::sim::{Clocked, model};
///
/// model! { struct Market { resources: { price: f64 } } }
///
/// let mut market = Market::new(42, MarketResources { price: 1.0 });
/// workload![|mut price: ResMut<f64>| *price *= 1.1].run(&mut market);
/// assert_eq!((market.clock().seed(), market.clock().tick()), (42, 1));
/// # }
/// ```
#[macro_export]
macro_rules! model {
    ($($input:tt)*) => {
        $crate::__private::world! { [$crate] [] [] @model $($input)* }
    };
}

/// Declares a kit: parts of a world under one name, which a library hands to its users.
///
/// ```
/// mod fire {
///     use ecs::prelude::*;
///
///     subscription! { pub struct Burning { pub ticks: u8 } }
///     pub struct Wind(pub f32);
///     pub struct Smoke;
///
///     ecs::kit! {
///         pub struct Fire<A> {
///             subscriptions: [Burning],
///             resources: { wind: Wind = Wind(1.5) },
///             events: [Smoke, Subscribed<A, Burning>],
///         }
///     }
/// }
///
/// use ecs::prelude::*;
///
/// #[derive(Archetype)]
/// struct Tree;
///
/// world! { struct Forest { archetypes: [Tree(..fire::Fire)] } }
///
/// fn main() {
///     let mut forest = Forest::new();
///     forest.spawn_with(Tree, fire::Burning { ticks: 3 });
///     assert_eq!(forest.read_events::<Subscribed<Tree, fire::Burning>>().len(), 1);
///     assert_eq!(forest.resource::<fire::Wind>().0, 1.5);
/// }
/// ```
///
/// A kit has the sections of [`world!`](crate::world), and stands in a module, not in a function. A
/// kit with a parameter can have `subscriptions` too, and is listed under each archetype that it is
/// for. A kit without a parameter goes in the world's section `kits: [weather::Weather]`.
///
/// A resource with `= value` belongs to the kit, and has the kit in its name: `fire_wind`. To give
/// it another value, a world lists `fire_wind: Wind` itself. A world has one resource of a type, so
/// give it a type of the kit's own. A resource whose type has the parameter exists for each
/// archetype: `fire_tree_timers`.
///
/// A resource without a value, such as `clock: Clock`, is shared. It becomes a field of the world's `..Resources`,
/// unless the world has one whose type is spelled alike. Events are shared in the same way.
#[macro_export]
macro_rules! kit {
    ($($input:tt)*) => {
        $crate::__private::kit! { [$crate] $($input)* }
    };
}

/// The parameter that makes a [`#[system]`](macro@crate::system) run once for each matching entity.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Rabbit { pos: f32, vel: f32, energy: f32 }
/// # subscription! { struct Tired; }
/// #[system]
/// fn hop(rabbit: each!(Rabbit { mut pos, vel, mut energy }, without Tired), dt: Res<f32>) {
///     *rabbit.pos += rabbit.vel * *dt;
///     *rabbit.energy -= 1.0;
/// }
/// ```
///
/// It takes the terms of [`query!`](crate::query), and has a field for each item:
///
/// | term | field |
/// |---|---|
/// | `pos`, `Asleep { wake_at }`, `maybe Asleep { wake_at }` | `pos`, `wake_at` |
/// | a payload's column whose name is taken | `asleep_wake_at` |
/// | `0`, of a tuple struct | `_0` |
/// | `@id`, `@slot`, `@tick(pos)` | `id`, `slot`, `pos_tick` |
/// | `maybe Hungry`, `entry Hungry` | `hungry` |
/// | `maybe Asleep { since, wake_at }` | `asleep`, an `Option` of a struct with those fields |
///
/// The system can also take:
/// - whatever only reads: `Res`, `Config`, `ResChanged`, `Near`, `Index`, `Pairs`, `Children`, and a `query!` of
///   columns that the system does not write;
/// - `Dice`, which is then the entity's own stream;
/// - [`Spawner`](crate::Spawner), [`Despawner`](crate::Despawner) and [`EventWriter`](crate::EventWriter),
///   whose effects land in slot order;
/// - [`Total`](crate::Total), to add to a resource, and [`Scratch`](crate::Scratch), for a buffer.
///
/// A workload runs such systems in tiles of rows, on as many threads as pay, with the result of running them
/// in turn. A system that uses what `spawn` or `despawn` returns takes its entities in order, on one thread.
#[macro_export]
macro_rules! each {
    ($($input:tt)*) => {
        $crate::__private::each! { [$crate] $($input)* }
    };
}

/// The type of a [`Query`](crate::Query): an archetype, its columns, then any further terms.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Creature { pos: f32, vel: f32 }
/// # subscription! { struct Hungry; struct Asleep { wake_at: u64 } }
/// #[system]
/// fn prowl(mut hunters: query!(Creature { mut pos, vel }, with Hungry, without Asleep)) {
///     hunters.for_each(|(pos, vel)| *pos += vel);
/// }
/// ```
///
/// It yields a tuple in the order written, of at most 16 items. A lone item is bare.
///
/// | term | yields | matches |
/// |---|---|---|
/// | `pos`, `mut pos` | `&T`, `&mut T` | |
/// | a link, a `mut` link | `Option<Slot>`, [`LinkMut`](crate::LinkMut) | |
/// | a tracked `mut` column | [`Mut`](crate::Mut) | |
/// | a stable column, a `mut` one | [`&Stable`](crate::Stable), [`StableMut`](crate::StableMut) | |
/// | `@slot`, `@id` | the row's [`Slot`](crate::Slot), its [`Id`](crate::Id) | |
/// | `@tick(pos)` | a `u64` that rises with each change of a tracked column | |
/// | `with Hungry`, `without Asleep` | | members, non-members |
/// | `Asleep { mut wake_at }` | the payload columns | members |
/// | `maybe Asleep { wake_at }` | an `Option` of them | |
/// | `maybe Hungry` | a `bool` | |
/// | `entry Asleep` | an [`Entry`](crate::Entry), to change the membership | |
/// | `entry Mode`, for an enum of states | a [`StateEntry`](crate::StateEntry), to change the state | |
/// | `changed pos`, `changed Asleep.wake_at` | | rows whose tracked column changed since this system last ran |
///
/// `Creature | Food { pos }` runs over several archetypes, one after the other. Each archetype
/// needs the columns, with the same types, and the subscriptions. `@id` is then an
/// [`AnyId`](crate::AnyId). A [`family!`](crate::family!) does the same by one name, and its `@id`
/// and `@slot` are the family's.
///
/// # In generic code
///
/// Where the archetype or subscription depends on a type parameter, repeat the field's declaration,
/// and [`#[system]`](macro@crate::system) adds the bound: `query!(E { mut energy: f32 })`, or
/// `query!(E { #[ecs(tracked)] mut energy: f32 })`.
///
/// A type alias must name the lifetime: `type Movers<'w> = query!('w, Creature { mut pos });`.
#[macro_export]
macro_rules! query {
    ($($input:tt)*) => {
        $crate::__private::query! { [$crate] $($input)* }
    };
}

/// Names one column as a type: `field!(Item.owner)`, or for a payload `field!(Item(Worn).wearer)`.
///
/// [`Children`](crate::Children), [`LinkBroken`](crate::LinkBroken) and
/// [`World::children`](crate::World::children) take one. A family's field is that of all its members.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Archetype)]
/// struct Node { #[ecs(link(index))] parent: Option<Id<Node>> }
/// world! { struct Tree { archetypes: [Node] } }
///
/// let mut tree = Tree::new();
/// let root = tree.spawn(Node { parent: None });
/// let leaf = tree.spawn(Node { parent: Some(root) });
/// assert!(tree.children::<field!(Node.parent)>(root).eq([leaf]));
/// ```
#[macro_export]
macro_rules! field {
    ($($input:tt)*) => {
        $crate::__private::field! { [$crate] $($input)* }
    };
}

/// Makes a [`Workload`](crate::Workload) from [steps](crate::IntoStep), in the order they run.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Creature { energy: f32 }
/// # subscription! { struct Wolf; struct Sheep; }
/// # world! { struct Sim { archetypes: [Creature(Wolf, Sheep)], resources: { night: bool } } }
/// #[system]
/// fn burn<S: Subscription>(mut all: query!(Creature { mut energy }, with S), rate: Config<f32>) {
///     all.for_each(|energy| *energy -= *rate);
/// }
///
/// let mut tick = workload![
///     burn::<Sheep>.with(0.5_f32),
///     burn::<Wolf>.with(2.0_f32).run_if(|night: Res<bool>| *night),
///     Sim::compact::<Creature>.every(100),
/// ];
/// tick.run(&mut Sim::new(SimResources { night: true }));
/// ```
///
/// A system's *name* is the one that it is listed by, without its module: `burn<Sheep>`. The name
/// seeds the system's dice, and a loaded world uses the name to find how far the system had read.
/// `#[system(name = "..")]` pins a function's name, and [`named`](crate::IntoStep::named) sets the
/// name of one step.
///
/// An instance such as `burn::<Wolf>` is checked for aliasing in a constant, and a constant cannot
/// use the type parameters of a function around it. There, put the instance in parentheses:
/// `(burn::<S>).with(rate)`.
///
/// # Panics
/// If a system aliases in a way that the compiler could not see: a closure, an instance in
/// parentheses, or a system with generic resources. No system has run by then.
#[macro_export]
macro_rules! workload {
    ($($input:tt)*) => {
        $crate::__private::workload! { [$crate] $($input)* }
    };
}

/// Calls `$apply!(T0 0 T1 1 ..)` for each tuple of 1 to 16.
macro_rules! for_tuples {
    ($apply:ident) => {
        $crate::macros::for_tuples! {
            $apply [] T0 0 T1 1 T2 2 T3 3 T4 4 T5 5 T6 6 T7 7
            T8 8 T9 9 T10 10 T11 11 T12 12 T13 13 T14 14 T15 15
        }
    };
    ($apply:ident [$($done:tt)*]) => {};
    ($apply:ident [$($done:tt)*] $name:ident $index:tt $($rest:tt)*) => {
        $apply!($($done)* $name $index);
        $crate::macros::for_tuples!($apply [$($done)* $name $index] $($rest)*);
    };
}

/// Like deriving `Clone`, but `clone_from` keeps the memory of each field.
macro_rules! reusing_clone {
    ($name:ty { $($field:ident),* }) => {
        impl Clone for $name {
            fn clone(&self) -> Self {
                Self { $($field: Clone::clone(&self.$field)),* }
            }

            fn clone_from(&mut self, source: &Self) {
                $(self.$field.clone_from(&source.$field);)*
            }
        }
    };
}

pub(crate) use {for_tuples, reusing_clone};

/// Stands in for a macro of a feature that is off.
#[doc(hidden)]
#[macro_export]
macro_rules! __nothing {
    ($($input:tt)*) => {};
}

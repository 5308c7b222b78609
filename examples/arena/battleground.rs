//! What a world must list to hold the battle. The example and `examples/online` each have such a world.

use ecs::bounds::HasTrackedResource;
use ecs::family;
use ecs::prelude::*;
use ecs::relation::HasRelation;
use ecs::sim::Clock;

use super::schema::*;

pub trait Battleground:
    HasArchetype<Guild>
    + HasSubscription<Player, Idle>
    + HasSubscription<Player, Chasing>
    + HasSubscription<Player, Fleeing>
    + HasSubscription<Player, Burning>
    + HasSubscription<Npc, Idle>
    + HasSubscription<Npc, Chasing>
    + HasSubscription<Npc, Fleeing>
    + HasSubscription<Npc, Burning>
    + HasSubscription<Turret, Idle>
    + HasSubscription<Turret, Chasing>
    + HasSubscription<Turret, Fleeing>
    + HasRelation<Grudge>
    + HasRelation<MemberOf>
    + HasRelation<Allied>
    + HasTrackedResource<Rules>
    + HasResource<Clock>
    + HasResource<Chronicle>
    + HasResource<Battlefield>
    + HasEvent<family::Despawned<Fighter>>
    + HasEvent<family::Subscribed<Fighter, Chasing>>
{
}

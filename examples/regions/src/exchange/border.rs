//! What a world owes its neighbours in a tick. There is no networking here.

use std::collections::BTreeMap;

use ecs::persist::{CanSave, Parcel};
use ecs::prelude::*;

use super::{Error, Map, Progress, Region};

/// A world that can be one region of a map.
pub trait Regional: CanSave + HasArchetype<Self::Ghost> + HasResource<Progress> {
    /// What other regions see of an entity. List it in a grid's source to find it in searches.
    /// Every swap replaces all ghosts, so nothing that is written to one reaches its entity.
    type Ghost: Archetype;

    /// The entities that this region owns, with their horizontal positions. Leave out those that
    /// cascade from another: they travel with it.
    fn residents(&self) -> Vec<(AnyId, [f64; 2])>;

    /// The ghost of a resident, unless it is invisible.
    fn ghost_of(&self, resident: AnyId) -> Option<Self::Ghost>;
}

/// One tick's parcel for one neighbour, which has only to adopt it.
#[derive(Debug)]
pub struct Outgoing {
    /// The neighbour.
    pub to: Region,
    /// The ghosts and the leavers.
    pub parcel: Parcel,
    /// How many ghosts there are.
    pub ghosts: usize,
    /// How many residents have crossed over.
    pub leavers: usize,
}

struct Share<G> {
    ghosts: Vec<G>,
    leavers: Vec<AnyId>,
}

/// Drops the old ghosts, takes out the residents that have left `home`, and returns a parcel for
/// each neighbour, in order.
///
/// A leaver's ghosts come from its old region, which keeps one too. So it is seen without a break
/// from all sides of a corner, and a tick needs only one round of letters.
///
/// # Errors
/// If a resident's position is not finite or is within reach of a region that is no neighbour, or
/// if a value cannot be serialised.
pub fn send_off<W: Regional>(
    world: &mut W,
    map: &Map,
    home: Region,
) -> Result<Vec<Outgoing>, Error> {
    let shares = share_out(world, map, home)?;
    let stale = Vec::from_iter(&world.query::<query!(W::Ghost { @id })>());
    for ghost in stale {
        world.despawn(ghost);
    }

    let mut outgoing = Vec::new();
    for (to, Share { ghosts, leavers }) in shares {
        let ghosts = world.spawn_batch(ghosts);
        if to != home {
            let parcel = world.take(ghosts.iter().map(|&id| id.into()).chain(leavers.clone()))?;
            outgoing.push(Outgoing { to, parcel, ghosts: ghosts.len(), leavers: leavers.len() });
        }
    }
    Ok(outgoing)
}

fn share_out<W: Regional>(
    world: &W,
    map: &Map,
    home: Region,
) -> Result<BTreeMap<Region, Share<W::Ghost>>, Error> {
    let empty = |region| (region, Share { ghosts: Vec::new(), leavers: Vec::new() });
    let mut shares: BTreeMap<_, _> = map.neighbours(home).chain([home]).map(empty).collect();
    for (id, position) in world.residents() {
        let astray = || Error::Astray { id, position, home };
        if !position.iter().all(|value| value.is_finite()) {
            return Err(astray());
        }
        let owner = map.owner(position);
        for region in map.in_reach(position).filter(|&region| region != home || owner != home) {
            let share = shares.get_mut(&region).ok_or_else(astray)?;
            if region == owner {
                share.leavers.push(id);
            } else {
                share.ghosts.extend(world.ghost_of(id));
            }
        }
    }
    Ok(shares)
}

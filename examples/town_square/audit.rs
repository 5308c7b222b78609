//! `--verify`: each client's picture of the zone, built from its packets alone, against the truth.

use std::collections::{BTreeMap, HashMap};

use ecs::prelude::*;
use ecs::spatial::ViewLimits;
use glam::Vec3;
use rayon::prelude::*;

use crate::zone::{Message, Npc, Player, VIEW_RADIUS, Zone};

/// For each entity that a client knows, the ticks since it was last told where that is.
type Mirror = BTreeMap<AnyId, u16>;

#[derive(Default)]
pub struct Audit {
    mirrors: HashMap<Id<Player>, Mirror>,
}

impl Audit {
    pub fn check(&mut self, zone: &Zone) -> Result<(), String> {
        let everyone = zone.query::<query!(Player | Npc { @id, pos })>();
        let truth: Vec<(AnyId, Vec3)> = everyone.iter().map(|(id, &pos)| (id, pos)).collect();
        self.mirrors.retain(|&id, _| zone.contains(id));
        for id in zone.query::<query!(Player { @id })>() {
            self.mirrors.entry(id).or_default();
        }
        self.mirrors.par_iter_mut().try_for_each(|(&id, mirror)| {
            let player = zone.get(id).expect("the dead were just removed");
            replay(mirror, player.packet, |id| everyone.get(id).map(|(_, &pos)| pos))
                .and_then(|()| compare(mirror, *player.pos, &truth))
                .map_err(|fault| format!("the client of {id:?} {fault}"))
        })
    }
}

fn replay(
    mirror: &mut Mirror,
    packet: &[Message],
    true_pos: impl Fn(AnyId) -> Option<Vec3>,
) -> Result<(), String> {
    mirror.values_mut().for_each(|age| *age += 1);
    for &message in packet {
        let fits = match message {
            Message::Leave(id) => mirror.remove(&id).is_some(),
            Message::Enter(id, pos) => mirror.insert(id, 0).is_none() && true_pos(id) == Some(pos),
            Message::Update(id, pos) => {
                mirror.insert(id, 0).is_some_and(|age| age > 0) && true_pos(id) == Some(pos)
            }
        };
        if !fits {
            return Err(format!("was wrongly sent {message:?}"));
        }
    }

    let ViewLimits { budget, max_known, .. } = ViewLimits::default();
    let updates = packet.iter().filter(|message| matches!(message, Message::Update(..))).count();
    let left_waiting = mirror.values().any(|&age| age > 0);
    if updates > budget.into() || (updates < budget.into() && left_waiting) {
        return Err(format!("was sent {updates} updates with a budget of {budget}"));
    }
    match mirror.iter().find(|(_, age)| **age > 5 * max_known.div_ceil(budget)) {
        Some((id, age)) => Err(format!("has not heard of {id:?} for {age} ticks")),
        None => Ok(()),
    }
}

fn compare(mirror: &Mirror, viewer: Vec3, truth: &[(AnyId, Vec3)]) -> Result<(), String> {
    let in_range = truth.iter().filter_map(|&(id, pos)| {
        let gap = pos - viewer;
        let horizontal = gap.x * gap.x + gap.y * gap.y;
        // Floats that are not negative are ordered as their bits are.
        (horizontal <= VIEW_RADIUS * VIEW_RADIUS)
            .then(|| ((horizontal + gap.z * gap.z).to_bits(), id))
    });
    let mut nearest: Vec<_> = in_range.collect();
    let max_known = usize::from(ViewLimits::default().max_known);
    if nearest.len() > max_known {
        nearest.select_nth_unstable(max_known);
        nearest.truncate(max_known);
    }
    match nearest.iter().find(|(_, id)| !mirror.contains_key(id)) {
        Some((_, id)) => Err(format!("does not know {id:?}, which is among its nearest")),
        None if mirror.len() > nearest.len() => {
            Err("knows an entity that is out of its view".to_owned())
        }
        None => Ok(()),
    }
}

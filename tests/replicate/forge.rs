//! What a liar starts from. The fuzz targets use it too.

use ecs::prelude::*;

use crate::game::*;

/// Gives changed bytes the checksum that a liar would.
pub fn sealed(mut message: Vec<u8>) -> Vec<u8> {
    message.truncate(message.len().saturating_sub(4));
    message.extend(crc32fast::hash(&message).to_le_bytes());
    message
}

/// A pair that has exchanged some ticks, and a packet with every kind of record that is next.
pub fn busy() -> (Pair, Vec<u8>) {
    let mut pair = Pair::new(replicate().budget(300));
    let (me, gone) = (pair.me, pair.game.spawn(player_at([55.0; 2])));
    pair.ticks(2);
    pair.game.spawn(Player { diary: vec![1; 200], ..player_at([56.0; 2]) });
    pair.ticks(2);
    pair.game.despawn(gone);
    let pet = pair.game.spawn(Npc { pos: [45.0; 2], master: Some(me), ..Npc::default() });
    pair.game.get_mut(me).unwrap().target.set(pet);
    pair.game.subscribe(me, Chasing { since: 300, patience: 0 });
    *pair.game.resource_mut() = Weather::Rain { litres: 5 };
    let packet = pair.packet();
    (pair, packet)
}

/// All that a packet can change.
pub fn state(pair: &Pair) -> (u64, Option<Vec<u8>>) {
    (pair.screen.checksum().unwrap(), pair.mirror().acknowledgement())
}

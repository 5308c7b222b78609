//! Players who come, go and chat, and the host's commands.

use ecs::prelude::*;
use ecs::replicate::{Connected, Disconnected, FromClient, FromHost, Server, ToClients};
use ecs::sim::Dice;

use super::schema::*;

const START_FROM_DOOR: f32 = 8.0;
const MAX_CHAT_CHARS: usize = 200;

#[system]
pub fn see_off(
    mut disconnected: EventReader<Disconnected>,
    players: query!(Player { account, score }),
    mut gone: Despawner<Player>,
    mut saved: ResMut<SavedScores>,
) {
    for player in disconnected.read().filter_map(|left| left.avatar?.downcast::<Player>()) {
        saved.0.extend(players.get(player).map(|(&account, &score)| (account, score)));
        gone.despawn(player);
    }
}

#[system]
pub fn welcome(
    mut connected: EventReader<Connected>,
    mut players: Spawner<Player>,
    mut server: ResMut<Server>,
    mut dice: Dice,
) {
    for joined in connected.read() {
        let Some(client) = server.client_mut(joined.client) else { continue };
        let pos = DOOR + any_direction(&mut dice) * START_FROM_DOOR;
        let player = players.spawn(Player { pos, hp: PLAYER_HP, ..Player::default() });
        client.follow(player).own(player);
    }
}

#[system]
pub fn obey(
    mut commands: EventReader<FromHost<Command>>,
    mut players: query!(Player { mut account, mut score }),
    (server, saved, mut round): (Res<Server>, Res<SavedScores>, ResMut<Round>),
) {
    for command in commands.read() {
        match command.event {
            Command::SetRound(next) => *round = next,
            Command::LogIn { client, account: number } => {
                if let Some((account, score)) = players.get_mut(server.avatar(client)) {
                    (*account, *score) = (number, saved.0.get(&number).copied().unwrap_or(0));
                }
            }
        }
    }
}

#[system]
pub fn chat(
    mut heard: EventReader<FromClient<Say>>,
    players: query!(Player { account }),
    mut length: ResMut<ChatLength>,
    mut said: EventWriter<ToClients<Said>>,
) {
    for say in heard.read() {
        let Some(&account) = players.get(say.avatar) else { continue };
        let text = say.event.0.chars().take(MAX_CHAT_CHARS).collect();
        said.send(ToClients::all(Said { line: length.0, account, text }));
        length.0 += 1;
    }
}

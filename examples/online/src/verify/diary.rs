//! What a bot did and saw.

use ecs::prelude::*;
use ecs::replicate::{Correction, Mirror};
use examples::support::Outcome;
use glam::{DVec2, Vec2};
use renet::RenetClient;
use serde::{Deserialize, Serialize};

use super::census::Census;
use crate::game::schema::*;
use crate::game::worlds::Screen;
use crate::net::protocol::AUDIT;

/// No two shots have the same aim, so that names one. The victim's id is the server's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub aim: Vec2,
    pub victim: Option<AnyId>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Diary {
    pub ticks: usize,
    pub corrected_ticks: usize,
    pub shots: Vec<Verdict>,
    pub throws: usize,
    pub doors: usize,
    /// Over all ticks: the bodies that it drew, and those that the latest packet had no room for.
    pub drawn: usize,
    pub starved: usize,
    pub lines_said: u32,
    pub lines_heard: Vec<u32>,
    /// The server wants an answer once this tick has been drawn, since departed entities stay until then.
    asked_about: Option<u64>,
}

pub type Answer = (Diary, Census);

impl Diary {
    /// Left out are `hp` and `score`, which only the server's combat writes, and the packet that ends the
    /// round, which stops a player in mid-stride. A late input counts, and so does all about a grenade.
    pub fn note_packet(&mut self, screen: &Screen) {
        let is_own_fault = |it: &Correction| !matches!(&*it.part, "Player.hp" | "Player.score");
        let was_wrong = screen.resource::<Mirror>().corrections().iter().any(is_own_fault);
        self.corrected_ticks += usize::from(was_wrong && screen.is_playing());
    }

    pub fn note_input(
        &mut self,
        mirror: &Mirror,
        pos: Vec2,
        controls: &Controls,
        bodies: &[(AnyId, Vec2)],
    ) {
        self.ticks += 1;
        self.throws += usize::from(controls.throw.is_some());
        self.doors += usize::from(controls.opens_door);
        for tick in bodies.iter().filter_map(|&(id, _)| mirror.confirmed_at(id)) {
            self.drawn += 1;
            self.starved += usize::from(Some(tick) < mirror.tick());
        }
        if let Some(aim) = controls.shoot {
            let victim = first_in_line(pos, aim, bodies).and_then(|id| mirror.server_id(id));
            self.shots.push(Verdict { aim, victim });
        }
    }

    pub fn note_said(&mut self) {
        self.lines_said += 1;
    }

    pub fn note_heard(&mut self, said: &Said) {
        self.lines_heard.push(said.line);
    }

    pub fn answer(&mut self, screen: &Screen, renet: &mut RenetClient) -> Outcome {
        if let Some(question) = renet.receive_message(AUDIT) {
            self.asked_about = Some(postcard::from_bytes(&question)?);
        }
        let moment = screen.resource::<Mirror>().moment();
        if self.asked_about.take_if(|tick| moment >= Some(*tick as f64)).is_some() {
            renet.send_message(AUDIT, postcard::to_stdvec(&(&*self, Census::of(screen)))?);
        }
        Ok(())
    }
}

/// The body that a shot enters first. It shares no code with the library's search, which it checks.
fn first_in_line(from: Vec2, aim: Vec2, bodies: &[(AnyId, Vec2)]) -> Option<AnyId> {
    let (from, direction) = (from.as_dvec2(), aim.as_dvec2().normalize());
    let entry = |way: DVec2| {
        // A body beside the line gives a NaN, which fails both tests.
        let half_chord = (f64::from(BODY_RADIUS).powi(2) - way.perp_dot(direction).powi(2)).sqrt();
        let (enters, leaves) = (way.dot(direction) - half_chord, way.dot(direction) + half_chord);
        (leaves >= 0.0 && enters <= RIFLE_RANGE.into()).then(|| (enters.max(0.0), way.length()))
    };
    let hits = bodies.iter().filter_map(|&(id, pos)| Some((entry(pos.as_dvec2() - from)?, id)));
    Some(hits.min_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)))?.1)
}

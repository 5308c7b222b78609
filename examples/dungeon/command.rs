//! What the player can type.

use std::path::Path;

use glam::IVec2;

pub const HELP: &str = "\
n, s, e, w    walk, or attack what is there
wait          let a turn pass
take          pick up what lies here
drop ITEM     put an item down
use ITEM      a potion (!) heals and cures, a scroll (?) hastes; a sword (/) works while carried
look          show the dungeon again
save FILE     keep the game in a file
load FILE     go back to a saved game
help, quit";

pub enum Command<'a> {
    Act(Action<'a>),
    Look,
    Save(&'a Path),
    Load(&'a Path),
    Help,
    Quit,
}

/// A command that takes a turn.
pub enum Action<'a> {
    Walk(IVec2),
    Wait,
    Take,
    Drop(&'a str),
    Use(&'a str),
}

impl<'a> Command<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim();
        let (verb, object) = line.split_once(' ').unwrap_or((line, ""));
        let object = Some(object.trim_start()).filter(|object| !object.is_empty());
        Some(match (verb, object) {
            ("n", None) => Self::Act(Action::Walk(IVec2::NEG_Y)),
            ("s", None) => Self::Act(Action::Walk(IVec2::Y)),
            ("e", None) => Self::Act(Action::Walk(IVec2::X)),
            ("w", None) => Self::Act(Action::Walk(IVec2::NEG_X)),
            ("wait", None) => Self::Act(Action::Wait),
            ("take", None) => Self::Act(Action::Take),
            ("drop", Some(item)) => Self::Act(Action::Drop(item)),
            ("use", Some(item)) => Self::Act(Action::Use(item)),
            ("look" | "", None) => Self::Look,
            ("save", Some(file)) => Self::Save(Path::new(file)),
            ("load", Some(file)) => Self::Load(Path::new(file)),
            ("help", None) => Self::Help,
            ("quit", None) => Self::Quit,
            _ => return None,
        })
    }
}

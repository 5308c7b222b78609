//! A game in progress, and what its hero can do.

use std::path::Path;

use ecs::persist::ErrorKind;
use ecs::prelude::*;
use examples::support::Outcome;
use glam::IVec2;

use crate::command::Action;
use crate::schema::{
    Blow, Creature, Dungeon, Hasted, Hero, Holder, Item, ItemKind, News, OnFloor, Poisoned,
};
use crate::{level, rules};

const HASTE_TURNS: u32 = 8;

/// Why an action cannot be done. It then costs no turn.
type Refusal = &'static str;

pub struct Game {
    dungeon: Dungeon,
    hero: Id<Creature>,
    turn: Workload<Dungeon>,
}

impl Game {
    pub fn new() -> Self {
        let (dungeon, hero) = level::populated();
        Self { dungeon, hero, turn: rules::turn() }
    }

    pub fn load(path: &Path) -> Outcome<Self> {
        let mut dungeon = level::empty();
        dungeon.load_file(path)?;
        let heroes = dungeon.query::<query!(Creature { @id }, with Hero)>();
        let hero = heroes.iter().next().ok_or("the save has no hero")?;
        Ok(Self { dungeon, hero, turn: rules::turn() })
    }

    /// Never replaces a file that is not a save, nor a save with a lost game.
    pub fn save(&self, path: &Path) -> Outcome {
        if self.is_lost() {
            return Err("the hero is dead".into());
        }
        match level::empty().load_file(path) {
            Err(error) if error.kind() == ErrorKind::Foreign => Err(error.into()),
            _ => Ok(self.dungeon.save_file(path)?),
        }
    }

    pub fn dungeon(&self) -> &Dungeon {
        &self.dungeon
    }

    pub fn hero_id(&self) -> Id<Creature> {
        self.hero
    }

    pub fn hero(&self) -> Row<'_, Creature> {
        self.dungeon.get(self.hero).expect("only monsters are despawned")
    }

    fn hero_mut(&mut self) -> RowMut<'_, Creature> {
        self.dungeon.get_mut(self.hero).expect("only monsters are despawned")
    }

    pub fn inventory(&self) -> impl Iterator<Item = (Id<Item>, ItemKind)> {
        let carried = self.dungeon.children::<Holder>(self.hero);
        carried.filter_map(|id| Some((id, *self.dungeon.get(id)?.kind)))
    }

    pub fn is_lost(&self) -> bool {
        *self.hero().health == 0
    }

    pub fn is_won(&self) -> bool {
        self.dungeon.query::<query!(Creature, without Hero)>().is_empty()
    }

    /// Plays one turn, and tells what happened in it, a line at a time.
    pub fn play(&mut self, action: Action) -> Result<String, Refusal> {
        if self.is_lost() {
            return Err("The dead can only load or quit.");
        }
        match action {
            Action::Walk(step) => self.walk(step)?,
            Action::Wait => {}
            Action::Take => self.take()?,
            Action::Drop(name) => self.put_down(name)?,
            Action::Use(name) => self.use_up(name)?,
        }
        self.turn.run(&mut self.dungeon);
        Ok(self.dungeon.read_events().flat_map(|News(line)| [line, "\n"]).collect())
    }

    fn walk(&mut self, step: IVec2) -> Result<(), Refusal> {
        let goal = self.hero().pos.saturating_add(step);
        let creatures = self.dungeon.query::<query!(Creature { @id, pos })>();
        match creatures.iter().find(|&(_, &pos)| pos == goal) {
            Some((target, _)) => self.dungeon.send(Blow { attacker: self.hero, target }),
            None if level::is_floor(goal) => *self.hero_mut().pos = goal,
            None => return Err("A wall is in the way."),
        }
        Ok(())
    }

    fn take(&mut self) -> Result<(), Refusal> {
        let here = self.hero().pos;
        let loot = self.dungeon.query::<query!(Item { @id, kind }, OnFloor { pos })>();
        let (item, &kind, _) =
            loot.iter().find(|&(.., pos)| pos == here).ok_or("Nothing lies here.")?;
        self.dungeon.unsubscribe::<OnFloor>(item);
        self.set_holder(item, Some(self.hero));
        self.dungeon.send(News(format!("The hero takes the {}.", kind.name())));
        Ok(())
    }

    fn put_down(&mut self, name: &str) -> Result<(), Refusal> {
        let (item, _) = self.find_carried(name)?;
        self.set_holder(item, None);
        self.dungeon.subscribe(item, OnFloor { pos: *self.hero().pos });
        self.dungeon.send(News(format!("The hero drops the {name}.")));
        Ok(())
    }

    fn use_up(&mut self, name: &str) -> Result<(), Refusal> {
        let (item, kind) = self.find_carried(name)?;
        match kind {
            ItemKind::Potion => {
                let hero = self.hero_mut();
                *hero.health = hero.species.full_health();
                self.dungeon.unsubscribe::<Poisoned>(self.hero);
            }
            ItemKind::Scroll => {
                self.dungeon.subscribe(self.hero, Hasted { turns_left: HASTE_TURNS });
            }
            ItemKind::Sword | ItemKind::Fang => return Err("A weapon works while it is carried."),
        }
        self.dungeon.despawn(item);
        self.dungeon.send(News(format!("The hero uses the {name}.")));
        Ok(())
    }

    fn find_carried(&self, name: &str) -> Result<(Id<Item>, ItemKind), Refusal> {
        self.inventory().find(|(_, kind)| kind.name() == name).ok_or("You carry no such thing.")
    }

    fn set_holder(&mut self, item: Id<Item>, holder: Option<Id<Creature>>) {
        if let Some(mut item) = self.dungeon.get_mut(item) {
            item.holder.set(holder);
        }
    }
}

//! Visiting a query's rows in a random order.

use super::Dice;
use crate::Query;
use crate::bounds::{ArchetypeOrFamily, Shuffles, SlotIn, Source};

impl<'w, S: Shuffles<Shared: Source>, const MUT: bool> Query<'w, S, MUT> {
    /// Calls `f` with each item in a random order, and lends it the dice meanwhile. Each call sees
    /// what the earlier calls did. The rows are those that match when the loop begins. A row is
    /// skipped if the system has despawned it before its turn.
    ///
    /// To read other rows of the query too, use [`shuffled`](Self::shuffled).
    pub fn for_each_shuffled(
        &mut self,
        dice: &mut Dice,
        mut f: impl FnMut(S::Item<'w, '_>, &mut Dice),
    ) {
        let mut turns = self.turns();
        dice.shuffle(&mut turns);
        self.for_each_turn(&turns, move |item| f(item, dice));
    }

    /// The slots of the rows that match now, in a random order, without the rows that the system
    /// has despawned before their turns. The iterator does not borrow the query, so each turn can
    /// `get` its neighbours as they are by then, and `get_mut` itself.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # use ecs::sim::Dice;
    /// # #[derive(Archetype)] struct Voter { view: u8, #[ecs(link)] friend: Option<Id<Voter>> }
    /// #[system]
    /// fn conform(mut voters: query!(Voter { mut view, friend }), mut dice: Dice) {
    ///     for voter in voters.shuffled(&mut dice) {
    ///         let friend = voters.get(voter).and_then(|(_, friend)| friend);
    ///         if let Ok([(ours, _), (theirs, _)]) = voters.get_disjoint_mut([Some(voter), friend]) {
    ///             *ours = *theirs;
    ///         }
    ///     }
    /// }
    /// ```
    pub fn shuffled(
        &self,
        dice: &mut Dice,
    ) -> impl Iterator<Item = SlotIn<'w, S::Of>> + use<'w, S, MUT>
    where
        S::Of: ArchetypeOrFamily,
    {
        let mut turns = self.turns();
        dice.shuffle(&mut turns);
        self.slots_in_turn(&turns)
    }
}

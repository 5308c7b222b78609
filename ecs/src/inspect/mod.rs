//! Looking inside a world: printing an entity, copying one, and explaining a desync.
//!
//! ```
//! use ecs::inspect::Inspect;
//! use ecs::prelude::*;
//!
//! struct Brain;
//!
//! #[derive(Archetype)]
//! struct Wolf { hp: u32, brain: Brain, #[ecs(link)] leader: Option<Id<Wolf>> }
//! subscription! { struct Asleep { wake_at: u64 } }
//! world! { struct Wood { archetypes: [Wolf(Asleep)] } }
//!
//! let mut wood = Wood::new();
//! let old = wood.spawn(Wolf { hp: 9, brain: Brain, leader: None });
//! let cub = wood.spawn_with(Wolf { hp: 2, brain: Brain, leader: Some(old) }, Asleep { wake_at: 7 });
//! assert_eq!(wood.describe(cub), "\
//! Wolf#1v1
//!   hp: 2
//!   brain: <Brain>
//!   leader: Wolf#0v1
//!   with Asleep
//!     wake_at: 7");
//! ```

mod describe;

pub use crate::bounds::CanCopy;
use crate::bounds::EntityIn;
#[cfg(feature = "persist")]
pub use crate::persist::Difference;
#[cfg(feature = "persist")]
use crate::persist::{self, CanSave, Error};
use crate::reflect::Reflection;
use crate::{Bundle, HasArchetype, Id, Inherit, World};

/// Looking inside any world. See [the module](self) for an example.
pub trait Inspect: World {
    /// An entity as text: a line for each field, subscription and pair. A value that is not `Debug` shows
    /// its type, as does one whose type is a parameter of its struct without that bound.
    ///
    /// The text is for people, and may change between releases.
    #[must_use]
    fn describe(&self, id: impl EntityIn<Self>) -> String {
        let Some(id) = Reflection::any_id(self, id) else {
            return "an entity of another world".to_owned();
        };
        describe::entity(Reflection::of(self), id)
    }

    /// A clone of an entity's row.
    #[must_use]
    fn copy_of<A: CanCopy>(&self, id: Id<A>) -> Option<A>
    where
        Self: HasArchetype<A>,
    {
        crate::extend::clone_row(self, id)
    }

    /// Spawns a clone of an entity, with its subscriptions and their payloads. Its links have the same
    /// targets. Nothing links to it, and it is in no pair.
    fn spawn_copy<A: CanCopy>(&mut self, id: Id<A>) -> Option<Id<A>>
    where
        Self: HasArchetype<A>,
        Inherit<A>: Bundle<Self, A>,
    {
        let row = self.copy_of(id)?;
        Some(self.spawn_with(row, Inherit(id)))
    }

    /// The first `limit` differences between two worlds: by entity and field, then in relations, resources
    /// and events. Only if there are none does it list the library's own records, such as the order of the
    /// rows. So it finds nothing exactly when the checksums are equal.
    ///
    /// ```
    /// # use ecs::{inspect::Inspect, prelude::*};
    /// # #[derive(Archetype)] struct Ship { pos: [f32; 2] }
    /// # world! { struct Sea { archetypes: [Ship] } }
    /// let [mut ours, mut theirs] = [Sea::new(), Sea::new()];
    /// ours.spawn(Ship { pos: [1.0, 2.0] });
    /// theirs.spawn(Ship { pos: [1.0, 2.5] });
    ///
    /// let found = ours.differences(&theirs, 10)?;
    /// assert_eq!(found[0].to_string(), "Ship#0v1 pos[1]: 2.0 here, 2.5 there");
    /// # Ok::<(), ecs::persist::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`checksum`](crate::persist::Persist::checksum).
    #[cfg(feature = "persist")]
    fn differences(&self, other: &Self, limit: usize) -> Result<Vec<Difference>, Error>
    where
        Self: CanSave,
    {
        persist::compare_worlds(self, other, limit)
    }

    /// Like [`differences`](Self::differences), with a saved world as the other. It loads nothing, so
    /// the save can be of another schema; parts are matched by their names.
    ///
    /// # Errors
    /// As for [`save`](crate::persist::Persist::save), and if the reader fails or its data is foreign,
    /// newer or damaged.
    #[cfg(feature = "persist")]
    fn differences_from_save(
        &self,
        mut reader: impl std::io::Read,
        limit: usize,
    ) -> Result<Vec<Difference>, Error>
    where
        Self: CanSave,
    {
        persist::compare_with_save(self, &mut reader, limit)
    }
}

impl<W: World> Inspect for W {}

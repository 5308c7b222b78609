//! What to do with data that no longer fits the schema.

use std::any::{Any, TypeId, type_name};
use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::section::{Address, Section};
use super::wire::Reading;
use super::{Error, ErrorKind};
use crate::codec::TypeNames;
use crate::names::label::without_paths;

type Convert = dyn Fn(&mut Section) -> Result<Box<dyn Any>, Error> + Send + Sync;

struct Conversion {
    part: String,
    old: TypeId,
    new: (TypeId, &'static str),
    convert: Box<Convert>,
}

/// Loads data whose types have changed, or that the schema no longer has.
///
/// A part is named as errors name it: `Creature`, `Creature.pos`, `Creature(Asleep)`,
/// `Creature(Asleep).wake_at`, a resource by its field in `world!`, and an event by its type. A rule
/// only applies where the data does not fit, so one migration opens old files and new ones.
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::persist::Migration;
///
/// mod old {
/// #   use ecs::prelude::*;
///     #[derive(Archetype)]
///     pub struct Hero { pub gold: u16, pub luck: u8 }
///     world! { pub struct Game { archetypes: [Hero] } }
/// }
/// # let mut file = Vec::new();
/// # let mut game = old::Game::new();
/// # game.spawn(old::Hero { gold: 7, luck: 1 });
/// # game.save(&mut file)?;
///
/// #[derive(Archetype)]
/// struct Hero { gold: u64 }
/// world! { struct Game { archetypes: [Hero] } }
///
/// let migration = Migration::new().convert("Hero.gold", |old: u16| u64::from(old)).drop("Hero.luck");
/// let mut game = Game::new();
/// migration.load(&mut game, &file[..])?;
/// assert_eq!(game.query::<query!(Hero { gold })>().iter().next(), Some(&7));
/// # Ok::<(), ecs::persist::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Migration {
    dropped: Vec<String>,
    conversions: Vec<Conversion>,
}

impl Migration {
    /// Makes a migration without rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// Discards a part, and all that is in it, where the schema lacks it or has another type for
    /// it. A field that is still there then gets its `#[ecs(default)]`.
    pub fn drop(mut self, part: &str) -> Self {
        self.dropped.push(part.to_owned());
        self
    }

    /// Reads a column, a resource or events as `Old`, where they cannot be read as they are. The
    /// names of the structs and enums in `Old` need not be the saved ones. A part can have a
    /// conversion for each of its former types; the first that fits is used.
    ///
    /// Where `Old` and `New` are one type, as for a change of unit, only a name can tell an old file from a
    /// new one. Rename the part, give it the old name as its `#[ecs(alias = "..")]`, and convert that name.
    /// Under the present name a load fails.
    pub fn convert<Old, New>(
        mut self,
        part: &str,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self
    where
        Old: Serialize + DeserializeOwned + 'static,
        New: 'static,
    {
        self.conversions.push(Conversion {
            part: part.to_owned(),
            old: TypeId::of::<Old>(),
            new: (TypeId::of::<New>(), type_name::<New>()),
            convert: Box::new(move |section| {
                let old = section.values::<Old>(TypeNames::Ignored)?;
                Ok(Box::new(old.into_iter().map(&convert).collect::<Vec<New>>()))
            }),
        });
        self
    }

    /// Whether a rule may apply to values that fit as they are.
    pub(super) fn converts_within_a_type(&self) -> bool {
        self.conversions.iter().any(|it| it.old == it.new.0)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.dropped.is_empty() && self.conversions.is_empty()
    }

    pub(super) fn drops_anything(&self) -> bool {
        !self.dropped.is_empty()
    }

    pub(super) fn drops(&self, names: &[Address]) -> bool {
        let mut wholes = names.iter().flat_map(|part| {
            let record = Address { name: "".into(), ..part.clone() };
            [part.to_string(), record.to_string(), record.table.into()]
        });
        self.drops_anything() && wholes.any(|name| !name.is_empty() && self.dropped.contains(&name))
    }

    /// Reads a section's values as the type of `reading`, or returns `None` if they are dropped.
    /// The last of `names` is the part's present name.
    pub(super) fn read(
        &self,
        section: &mut Section,
        reading: Reading,
        names: &[Address],
    ) -> Result<Option<Box<dyn Any>>, Error> {
        let is_ours =
            |conversion: &&Conversion| names.iter().any(|it| it.to_string() == conversion.part);
        let conversions: Vec<_> = self.conversions.iter().filter(is_ours).collect();
        if let Some(wrong) = conversions.iter().find(|it| it.new.0 != reading.type_id) {
            let [found, wanted] = [wrong.new.1, reading.type_name].map(without_paths);
            return Err(Error::mismatch(format_args!(
                "its conversion returns `{found}`, which is not its type `{wanted}`"
            )));
        }
        let is_present = |part: &str| names.last().is_some_and(|it| it.to_string() == part);
        if conversions.iter().any(|it| it.old == it.new.0 && is_present(&it.part)) {
            return Err(Error::mismatch("its conversion keeps its type, and so would also change files that it has changed before")
                .advise("rename it, give it the old name as an `#[ecs(alias = \"..\")]`, and convert that name"));
        }
        // A conversion may want the ids of an archetype that is gone.
        super::loading::with(|it| it.buries_strangers = conversions.is_empty());
        let is_dropped = self.drops(names);
        if is_dropped || !conversions.is_empty() {
            section.hold()?;
        }
        let (always, others): (Vec<_>, Vec<_>) =
            conversions.iter().partition(|it| it.old == it.new.0);
        let own: &Convert = always.first().map_or(&reading.read, |it: &&Conversion| &*it.convert);
        let mut mismatch = None;
        for read in [own].into_iter().chain(others.iter().map(|it| &*it.convert)) {
            match read(section) {
                Err(error) if error.kind() == ErrorKind::Mismatch => mismatch = Some(error),
                result => return result.map(Some),
            }
        }
        let advice = match (conversions.is_empty(), self.conversions.is_empty()) {
            (false, _) => "its conversion must take the type that the file has",
            (true, false) => {
                "no conversion has its name: read it with `Migration::convert`, or discard it with `Migration::drop`"
            }
            (true, true) => {
                "read it with `Migration::convert`, or discard it with `Migration::drop`"
            }
        };
        mismatch.filter(|_| !is_dropped).map_or(Ok(None), |error| Err(error.advise(advice)))
    }
}

impl fmt::Debug for Migration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let converted: Vec<_> = self.conversions.iter().map(|it| &it.part).collect();
        f.debug_struct("Migration")
            .field("dropped", &self.dropped)
            .field("converted", &converted)
            .finish()
    }
}

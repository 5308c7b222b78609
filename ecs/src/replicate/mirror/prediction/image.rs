//! An entity's replicated values apart from any world, so that they can be compared and moved between two.

use crate::AnyId;
use crate::names::id::RawId;
use crate::replicate::Error;
use crate::replicate::catalog::{Catalog, Reading};
use crate::replicate::mirror::known::{Known, Mirrored};
use crate::replicate::mirror::writers::Writers;
use crate::replicate::schema::{Form, Mask, NetType, Schema, parts_in};
use crate::replicate::supply::Given;
use crate::replicate::values::{Encoded, Format, Ids, ValueBytes};
use crate::world::{Layout, State};

/// What an entity is called in both worlds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Who {
    Server(AnyId),
    /// The `nth` of its net type that the prediction spawned with one input.
    Born {
        input: u64,
        number: u32,
        nth: u32,
    },
    /// One that the prediction spawned with an input, and that is not the client's. It stands in for the
    /// server's until that input is confirmed.
    Extra {
        input: u64,
        nth: u32,
    },
    /// A resource or a pair, by its net id.
    Other(u16),
}

impl Who {
    pub fn is_born(self) -> bool {
        matches!(self, Self::Born { .. })
    }

    pub fn of(entity: &Mirrored) -> Self {
        entity.server_id().map_or(Self::Other(entity.net_id), Self::Server)
    }
}

/// Whether the sandbox has an entity. The systems would take the defaults of another's projectile for its
/// values, and let it go off at once.
pub fn is_simulated(entity: &Mirrored, schema: &Schema) -> bool {
    entity.is_owned || !schema.types[entity.net_type].is_simulated_by_owners()
}

#[derive(Clone, Default)]
pub struct Value {
    pub bytes: ValueBytes,
    pub ids: Vec<Option<Who>>,
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.bytes.get() == other.bytes.get() && self.ids == other.ids
    }
}

impl Value {
    pub fn new(Encoded { bytes, ids, .. }: &Encoded, who: impl Fn(AnyId) -> Option<Who>) -> Self {
        let mut value =
            Self { ids: ids.iter().map(|id| id.and_then(&who)).collect(), ..Self::default() };
        value.bytes.set(bytes);
        value
    }
}

/// Encodes the value in a slot.
pub fn read<W: Layout>(
    (reading, name, format): (&Reading<W>, &str, &Format),
    (state, slot): (&State<W>, usize),
    out: &mut Encoded,
) -> Result<(), Error> {
    out.clear();
    let checked = (reading.encode)(state, slot, format, out).and_then(|()| {
        reading
            .check
            .map_or(Ok(()), |check| check(state, slot, format, out, &mut Encoded::default()))
    });
    checked.map_err(|fault| Error::unsendable(name, &fault))
}

#[derive(Clone, PartialEq)]
pub struct Image {
    /// The net type's number, which is the same in both worlds.
    pub number: u32,
    pub present: Mask,
    /// By part. A membership has an empty one.
    pub values: Vec<Value>,
}

impl Image {
    fn blank(net_type: &NetType, present: Mask) -> Self {
        let values = vec![Value::default(); net_type.parts.len()];
        Self { number: net_type.number, present: present & !net_type.jump, values }
    }

    /// As the server last sent an entity. It names only the entities that `counts` agrees to.
    pub fn sent(
        entity: &Mirrored,
        known: &Known,
        schema: &Schema,
        counts: impl Fn(&Mirrored) -> bool,
    ) -> Self {
        let net_type = &schema.types[entity.net_type];
        let mut image = Self::blank(net_type, entity.present);
        for part in parts_in(image.present & !net_type.memberships) {
            let value = &entity.values[part];
            let ids = value
                .targets
                .iter()
                .map(|&it| known.target((it?, value.as_of)).filter(|it| counts(it)).map(Who::of));
            image.values[part] = Value { bytes: value.bytes.clone(), ids: ids.collect() };
        }
        image
    }

    /// Puts back the ids that the sandbox has no entities for, in the parts that were predicted not to change.
    pub fn name_the_absent(&mut self, entity: &Mirrored, known: &Known, schema: &Schema) {
        let [whole, blanked] = [false, true].map(|blanks| {
            Self::sent(entity, known, schema, |it| !blanks || is_simulated(it, schema))
        });
        for part in parts_in(whole.differences(&blanked) & !self.differences(&blanked)) {
            self.values[part].clone_from(&whole.values[part]);
        }
    }

    /// As an owner would be sent the entity in a slot.
    pub fn taken<W: Layout>(
        (catalog, state): (&Catalog<W>, &State<W>),
        (net_type, slot): (usize, usize),
        who: impl Fn(AnyId) -> Option<Who>,
    ) -> Result<Self, Error> {
        let (about, mut buffer) = (&catalog.schema.types[net_type], Encoded::default());
        let mut image = Self::blank(
            about,
            about.present(memberships(about, state, net_type, slot)) & about.visible(true),
        );
        for part in parts_in(image.present) {
            if let Some(reading) = &catalog.readings[net_type][part] {
                read(
                    (reading, &about.parts[part].name, &about.parts[part].format),
                    (state, slot),
                    &mut buffer,
                )?;
                image.values[part] = Value::new(&buffer, &who);
            }
        }
        Ok(image)
    }

    /// The parts that only one of two images has, or that have other values.
    pub fn differences(&self, other: &Self) -> Mask {
        let differs = |&part: &usize| self.values[part] != other.values[part];
        parts_in(self.present & other.present)
            .filter(differs)
            .fold(self.present ^ other.present, |all, it| all | 1 << it)
    }

    pub fn net_type(&self, schema: &Schema) -> usize {
        schema.numbered[self.number as usize]
    }
}

fn memberships<W: Layout>(about: &NetType, state: &State<W>, table: usize, slot: usize) -> Mask {
    let joined = about
        .sets
        .iter()
        .filter(|set| state.tables[table].members[set.position].set.contains(slot));
    joined.fold(0, |all, set| all | set.membership)
}

/// Writes images into one world.
pub struct Painter<'a, W: Layout> {
    pub writers: &'a Writers<W>,
    /// The first number that no id which names nothing has had.
    pub next_unseen: &'a mut u32,
}

impl<W: Layout> Painter<'_, W> {
    fn with_values<T>(
        &mut self,
        image: &Image,
        local: impl Fn(Who) -> Option<AnyId>,
        then: impl for<'v> FnOnce(&dyn Fn(usize) -> Given<'v>) -> T,
    ) -> T {
        let schema = &self.writers.catalog.schema;
        let (about, first) = (&schema.types[image.net_type(schema)], *self.next_unseen);
        let ids = Vec::from_iter(
            image.values.iter().flat_map(|it| &it.ids).map(|who| who.and_then(&local)),
        );
        *self.next_unseen = first.wrapping_add(ids.len() as u32);
        then(&|part| {
            let Some(part) = about.bearer(part, image.present) else { return Given::Nothing };
            let (value, before) =
                (&image.values[part], image.values[..part].iter().map(|it| it.ids.len()).sum());
            let ids = &ids[before..][..value.ids.len()];
            let Form::Link(tables) = about.parts[part].form else {
                let ids = Ids { first_unseen: first.wrapping_add(before as u32), ..Ids::of(ids) };
                return Given::Bytes(value.bytes.get(), &about.parts[part].format, ids);
            };
            let member = |id: AnyId| {
                tables.iter().position(|&it| schema.types[it].tag == Some(id.archetype))
            };
            ids[0].and_then(|id| Some(Given::Link(member(id)?, id.raw))).unwrap_or(Given::Nothing)
        })
    }

    /// Removes the pair that an image is of.
    pub fn part(&mut self, world: &mut W, pair: &Image, local: impl Fn(Who) -> Option<AnyId>) {
        let catalog = &self.writers.catalog;
        let related =
            catalog.relations.iter().find(|it| it.net_type == pair.net_type(&catalog.schema));
        self.with_values(pair, local, |given| {
            (related.expect("it is a pair").remove)(world, given(0))
        });
    }

    /// Spawns an entity with its own fields. Its subscriptions are left to `paint`.
    pub fn spawn(
        &mut self,
        world: &mut W,
        image: &Image,
        local: impl Fn(Who) -> Option<AnyId>,
    ) -> Option<AnyId> {
        let writers = self.writers;
        let net_type = image.net_type(&writers.catalog.schema);
        let archetype = writers.catalog.schema.types[net_type].tag?;
        let raw = self.with_values(image, local, |given| writers.spawn(world, net_type, given))?;
        Some(AnyId { archetype, raw })
    }

    /// Writes some parts of an image, and all of its subscriptions that the entity differs in.
    pub fn paint(
        &mut self,
        world: &mut W,
        id: RawId,
        (image, parts): (&Image, Mask),
        local: impl Fn(Who) -> Option<AnyId>,
    ) {
        let (writers, state) = (self.writers, W::state(world));
        let net_type = image.net_type(&writers.catalog.schema);
        let about = &writers.catalog.schema.types[net_type];
        let Some(slot) = state.tables.get(net_type).map_or(Some(0), |it| it.rows.slot_of(id))
        else {
            return;
        };
        let turned =
            (memberships(about, state, net_type, slot) ^ image.present) & about.memberships;
        let fields = parts & about.present(image.present) & !about.memberships;
        if turned | fields != 0 {
            let masks = [image.present, turned | fields];
            self.with_values(image, local, |given| {
                writers.write(world, (net_type, id), masks, given)
            });
        }
    }
}

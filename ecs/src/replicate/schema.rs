//! What a world replicates, in an order that depends on the names alone.

use std::iter;

use xxhash_rust::xxh3::xxh3_64;

use super::values::{Extent, Format, Numbers};
use super::wire::Fingerprint;
use super::{Error, ErrorKind};
use crate::codec::Fault;

/// A set of a net type's parts. It has one spare bit, since a record's tag is the mask shifted by
/// one.
pub(super) type Mask = u128;
const MAX_PARTS: usize = 127;

pub(super) fn parts_in(mut mask: Mask) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let part = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(part)
    })
}

/// Checks the value that some bytes begin with.
pub(super) type Measure = fn(&[u8], &Format) -> Result<Extent, Fault>;

#[derive(Clone, Copy)]
pub enum Form {
    Stepped(Measure),
    Exact(Measure),
    /// A link into one of these tables.
    Link(&'static [usize]),
    Membership,
    /// The tick of the entity's latest teleport, or zero.
    Jump,
}

/// What a twin adds to its field's name.
pub(super) const EXACT: &str = " (exact)";

/// The key of the part that has a stepped field's exact value.
pub(super) fn twin_key(key: u64) -> u64 {
    !key
}

/// The unit that changes and is sent: a field, a resource, or membership of a subscription.
#[derive(Clone)]
pub(super) struct Part {
    /// `Player.hp`, `Player(Burning)` or `Player(Burning).ticks`.
    pub(super) name: String,
    /// The position of its subscription.
    pub(super) under: Option<usize>,
    /// The key of its field.
    pub(super) key: Option<u64>,
    pub(super) is_private: bool,
    pub(super) form: Form,
    pub(super) format: Format,
    /// The name of its field alone, if it has one.
    pub(super) field: &'static str,
    pub(super) step: Option<f64>,
    pub(super) is_layer: bool,
    pub(super) is_holder: bool,
    /// For a field that is interpolated: the numbers of a value that was checked.
    pub(super) numbers: Option<fn(&[u8], &Format) -> Numbers>,
}

impl Part {
    pub(super) fn new(name: String, form: Form, format: Format) -> Self {
        let (under, key, is_private, field, step, is_layer, is_holder, numbers) =
            Default::default();
        Self {
            name,
            under,
            key,
            is_private,
            form,
            format,
            field,
            step,
            is_layer,
            is_holder,
            numbers,
        }
    }
}

/// A value that is no state: an event or an input.
pub(super) struct Message {
    pub(super) name: String,
    pub(super) format: Format,
    pub(super) measure: Measure,
}

/// A replicated subscription.
pub(super) struct Set {
    pub(super) position: usize,
    pub(super) membership: Mask,
    pub(super) payload: Mask,
}

/// An archetype, a resource or a relation, as replication sees it.
#[derive(Default)]
pub(super) struct NetType {
    pub(super) name: String,
    /// The archetype's tag in an `AnyId`. A resource or a relation has none.
    pub(super) tag: Option<u64>,
    pub(super) is_replicated: bool,
    pub(super) is_always_relevant: bool,
    /// Whether only an entity's owners know of the entity.
    pub(super) is_private: bool,
    pub(super) priority: u8,
    /// The subscriptions whose members are always relevant.
    pub(super) always_relevant: Vec<usize>,
    pub(super) parts: Vec<Part>,
    /// In the order of their names.
    pub(super) inputs: Vec<Message>,
    /// The columns that are links to an entity's holder.
    pub(super) holders: Vec<usize>,
    pub(super) is_layered: bool,
    /// Whether its entities are the pairs of a relation.
    pub(super) is_pair: bool,
    // `Schema::new` sets the rest.
    /// Whether an owner can predict its entities, and so gets exact values.
    pub(super) is_predictable: bool,
    /// The stepped parts in whose place an owner gets their exact twins.
    pub(super) coarse: Mask,
    pub(super) interpolated: Mask,
    pub(super) jump: Mask,
    /// The number that stands for this type in a packet.
    pub(super) number: u32,
    pub(super) sets: Vec<Set>,
    /// The parts that are under no subscription.
    pub(super) own: Mask,
    pub(super) private: Mask,
    /// The links, and the values that may hold ids.
    pub(super) links: Mask,
    pub(super) memberships: Mask,
    /// Among the first 64 parts: those that every client always has, and that name no entity.
    pub(super) plain: u64,
}

impl NetType {
    /// Whether a search can bring an entity of this type into a view.
    #[inline]
    pub(super) fn is_public(&self) -> bool {
        self.is_replicated && !self.is_private
    }

    pub(super) fn part(&self, under: Option<usize>, key: Option<u64>) -> Option<usize> {
        self.parts.iter().position(|part| (part.under, part.key) == (under, key))
    }

    /// Whether only an owner can simulate its entities, as with a projectile whose fuse is the owner's secret.
    pub(super) fn is_simulated_by_owners(&self) -> bool {
        let has_secrets = parts_in(self.private).any(|part| !self.is_twin(part));
        self.inputs.is_empty() && !self.holders.is_empty() && has_secrets
    }

    pub(super) fn is_twin(&self, part: usize) -> bool {
        matches!(self.parts[part], Part { form: Form::Stepped(_), step: None, .. })
    }

    /// Which of a field's part and its twin has the value, if one does.
    #[inline]
    pub(super) fn bearer(&self, part: usize, present: Mask) -> Option<usize> {
        let Part { under, key, .. } = self.parts[part];
        let is_present = |part: &usize| present >> part & 1 != 0;
        Some(part)
            .filter(is_present)
            .or_else(|| self.part(under, Some(twin_key(key?))).filter(is_present))
    }

    /// How many parts in `links` come before this part.
    #[inline]
    pub(super) fn links_before(&self, part: usize) -> usize {
        (self.links & ((1 << part) - 1)).count_ones() as usize
    }

    pub(super) fn visible(&self, is_owned: bool) -> Mask {
        if is_owned { !self.coarse } else { !self.private }
    }

    /// The parts that have a value, given the memberships.
    #[inline]
    pub(super) fn present(&self, memberships: Mask) -> Mask {
        let joined = self.sets.iter().filter(|set| set.membership & memberships != 0);
        joined.fold(self.own, |all, set| all | set.membership | set.payload)
    }

    pub(super) fn mask(&self, is_in: impl Fn(&Part) -> bool) -> Mask {
        self.parts.iter().rfold(0, |mask, part| mask << 1 | Mask::from(is_in(part)))
    }

    /// Adds the parts that no field asks for by itself.
    fn complete(&mut self, has_inputs: bool) {
        self.is_predictable = has_inputs && self.inputs.len() + self.holders.len() > 0;
        let twin = |part: &Part| Part {
            name: format!("{}{EXACT}", part.name),
            key: part.key.map(twin_key),
            is_private: true,
            step: None,
            ..part.clone()
        };
        let stepped = self.parts.iter().filter(|it| self.is_predictable && it.step.is_some());
        self.parts.extend(Vec::from_iter(stepped.map(twin)));
        if self.parts.iter().any(|part| part.numbers.is_some()) {
            let name = format!("{} (teleports)", self.name);
            // The key is any that tells it from a resource's part.
            self.parts
                .push(Part { key: Some(0), ..Part::new(name, Form::Jump, Format::plain("tick")) });
        }
    }

    fn arrange(&mut self) -> Result<(), Error> {
        if self.parts.len() > MAX_PARTS {
            let (name, count) = (&self.name, self.parts.len());
            return Err(Error::new(
                ErrorKind::Limit,
                format_args!(
                    "`{name}` replicates {count} fields and subscriptions, and at most {MAX_PARTS} can be"
                ),
            ));
        }
        // Stepped parts change most often, and the first parts have the shortest masks.
        self.parts.sort_by_cached_key(|it| (!matches!(it.form, Form::Stepped(_)), it.name.clone()));
        self.own = self.mask(|part| part.under.is_none());
        self.private = self.mask(|part| part.is_private);
        self.links = self.mask(|it| matches!(it.form, Form::Link(_)) || it.format.may_hold_ids());
        self.memberships = self.mask(|part| matches!(part.form, Form::Membership));
        self.coarse = self.mask(|part| self.is_predictable && part.step.is_some());
        self.interpolated = self.mask(|part| part.numbers.is_some());
        self.jump = self.mask(|part| matches!(part.form, Form::Jump));
        self.plain = (self.own & !(self.private | self.links | self.jump)) as u64;
        let set = |part: usize| {
            let (under, membership) = (self.parts[part].under, 1 << part);
            Some(Set {
                position: under?,
                membership,
                payload: self.mask(|it| it.under == under) & !membership,
            })
        };
        self.sets = parts_in(self.memberships).filter_map(set).collect();
        Ok(())
    }
}

/// Positions in [`Schema::events`].
pub(super) const DOWN: usize = 0;
pub(super) const UP: usize = 1;
pub(super) const HOST: usize = 2;

pub(super) struct Schema {
    /// One for each table, and then the replicated resources and relations.
    pub(super) types: Vec<NetType>,
    /// The positions of the replicated types, by their number.
    pub(super) numbered: Vec<usize>,
    pub(super) has_links: bool,
    pub(super) has_private_parts: bool,
    pub(super) has_inputs: bool,
    pub(super) has_pairs: bool,
    /// The events for clients, those from clients, and those from the host, which are never sent. Each
    /// kind is in the order of the names.
    pub(super) events: [Vec<Message>; 3],
    /// Whether there are events or inputs.
    pub(super) has_mail: bool,
    /// Whether a mirror must know which entities are up to date, so that packets have a trailer.
    pub(super) is_timed: bool,
    pub(super) fingerprint: Fingerprint,
}

fn share_of(name: &str) -> usize {
    xxh3_64(name.as_bytes()) as usize % Fingerprint::default().shares.len()
}

impl Schema {
    pub(super) fn new(mut types: Vec<NetType>, events: [Vec<Message>; 3]) -> Result<Self, Error> {
        let has_inputs = types.iter().any(|net_type| !net_type.inputs.is_empty());
        let has_mail = has_inputs || events[..HOST].iter().any(|it| !it.is_empty());
        types.iter_mut().for_each(|net_type| net_type.complete(has_inputs));
        types.iter_mut().try_for_each(NetType::arrange)?;
        let mut numbered: Vec<_> = (0..types.len()).filter(|&at| types[at].is_replicated).collect();
        numbered.sort_by_key(|&at| (types[at].tag.is_none(), &types[at].name));
        (0..).zip(&numbered).for_each(|(number, &at)| types[at].number = number);
        let mut schema = Self {
            has_links: types.iter().any(|net_type| net_type.links != 0),
            has_private_parts: types.iter().any(|net_type| net_type.private != 0),
            has_pairs: types.iter().any(|net_type| net_type.is_pair),
            is_timed: has_mail || types.iter().any(|net_type| net_type.interpolated != 0),
            fingerprint: Fingerprint::default(),
            has_inputs,
            has_mail,
            events,
            types,
            numbered,
        };
        let (mut text, mut shares) = (String::new(), schema.fingerprint.shares);
        let lines = schema.lines();
        for (at, (name, shape)) in lines.iter().enumerate() {
            if lines[..at].iter().any(|(other, its_shape)| other == name && its_shape == shape) {
                return Err(Error::new(
                    ErrorKind::Unsupported,
                    format_args!(
                        "two things that are replicated are called `{name}`: give one another name with \
                     `#[ecs(name = \"..\")]`"
                    ),
                ));
            }
            let line = format!("{name}\n{shape}\n\n");
            shares[share_of(name)] ^= xxh3_64(line.as_bytes()) as u8;
            text += &line;
        }
        schema.fingerprint = Fingerprint { whole: xxh3_64(text.as_bytes()).to_le_bytes(), shares };
        Ok(schema)
    }

    /// The name and the shape of all that is sent. Both sides must have the same.
    fn lines(&self) -> Vec<(&str, String)> {
        let events = self.events[..HOST]
            .iter()
            .flatten()
            .map(|it| (it.name.as_str(), self.shape(&it.format)));
        self.state_lines().into_iter().chain(events).collect()
    }

    /// The lines for all but events.
    pub(super) fn state_lines(&self) -> Vec<(&str, String)> {
        let mut lines = Vec::new();
        for net_type in self.numbered.iter().map(|&at| &self.types[at]) {
            lines.extend(net_type.tag.map(|_| (net_type.name.as_str(), "archetype".to_owned())));
            for part in &net_type.parts {
                let owner = if part.is_private { "owner " } else { "" };
                let mut shape = format!("{owner}{}", self.shape(&part.format));
                if let Form::Link(targets) = part.form {
                    let targets = self.numbered.iter().filter(|at| targets.contains(at));
                    shape.extend(targets.flat_map(|&at| [" ", &self.types[at].name]));
                }
                shape.extend(part.numbers.map(|_| "\ninterpolated"));
                lines.push((part.name.as_str(), shape));
            }
            for Message { name, format, .. } in &net_type.inputs {
                lines.push((name.as_str(), format!("input {}", self.shape(format))));
            }
        }
        lines
    }

    pub(super) fn shape(&self, format: &Format) -> String {
        let id = |(path, tag): &(String, Option<u64>)| {
            format!("\n{path}: an id of {}", tag.map_or("any", |tag| self.replicated_name(tag)))
        };
        iter::once(format.shape.clone()).chain(format.ids.iter().map(id)).collect()
    }

    /// An archetype that is not replicated has no name here, since the other side need not have it.
    fn replicated_name(&self, tag: u64) -> &str {
        let net_type = self.table_with(tag).map(|at| &self.types[at]);
        net_type.filter(|it| it.is_replicated).map_or("nothing", |it| &it.name)
    }

    /// The error for the first type of which no value can be sent.
    pub(super) fn refusal(&self) -> Option<Error> {
        let parts = self.types.iter().flat_map(|it| &it.parts).map(|it| (&it.name, &it.format));
        let messages = self.messages().map(|it| (&it.name, &it.format));
        parts.chain(messages).find_map(|(name, format)| {
            let message = format!("`{name}` cannot be replicated: {}", format.refusal?);
            Some(Error::new(ErrorKind::Unsupported, message))
        })
    }

    /// Whether clients send more than acknowledgements.
    pub(super) fn hears_clients(&self) -> bool {
        self.has_inputs || !self.events[UP].is_empty()
    }

    fn messages(&self) -> impl Iterator<Item = &Message> {
        self.types.iter().flat_map(|it| &it.inputs).chain(self.events.iter().flatten())
    }

    pub(super) fn compare(&self, servers: &Fingerprint) -> Result<(), Error> {
        if *servers == self.fingerprint {
            return Ok(());
        }
        let differs =
            |name: &str| servers.shares[share_of(name)] != self.fingerprint.shares[share_of(name)];
        let names = self.lines().into_iter().filter(|line| differs(line.0));
        let suspects: String = names.map(|line| format!("`{}`, ", line.0)).collect();
        let or = if suspects.is_empty() { "" } else { "or " };
        Err(Error::new(
            ErrorKind::Mismatch,
            format_args!(
                "the server replicates another schema than this client has: look at {suspects}{or}a \
                 field or type that only the server marks `replicate`, or an event that only it lists"
            ),
        ))
    }

    #[inline]
    pub(super) fn table_with(&self, tag: u64) -> Option<usize> {
        self.types.iter().position(|net_type| net_type.tag == Some(tag))
    }
}

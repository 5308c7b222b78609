//! One tick's events for clients: who gets which, and with which of its ids.

use super::mail::Mail;
use super::net_ids::{Finder, NetIds};
use super::records::Source;
use super::store::{Entity, Key, NO_KEY, Store};
use super::tracker::Tracker;
use crate::AnyId;
use crate::codec::varint;
use crate::replicate::catalog::Catalog;
use crate::replicate::events::{Audience, Outgoing};
use crate::replicate::schema::{DOWN, Schema};
use crate::replicate::{Error, ErrorKind};
use crate::storage::bits::{WORD, bit};
use crate::world::{Layout, State, new_serial};

/// The most events that are taken out of the world while no packet is made.
const MAX_HELD: usize = 1 << 20;

#[derive(Clone)]
struct Letter {
    kind: usize,
    outgoing: Outgoing,
    /// The key of the audience's entity, and then of each id.
    keys: Vec<Key>,
    /// A serial from when it was taken. It is not for a client that has connected since.
    taken_at: u64,
    /// It is not for a client whose view the audience's entity has entered after this tick.
    seen_by: u32,
}

impl Letter {
    fn subject(&self) -> Option<AnyId> {
        let (Audience::Seeing(id) | Audience::Owning(id)) = self.outgoing.audience else {
            return None;
        };
        Some(id)
    }

    fn checked(self, name: &str, schema: &Schema) -> Result<Self, Error> {
        let subject = self.subject().and_then(|id| schema.table_with(id.archetype));
        let Some(about) = subject.map(|at| &schema.types[at]).filter(|it| !it.is_replicated) else {
            return Ok(self);
        };
        let why = format!(
            "`{name}` is for those who see or own a `{}`, which is not replicated",
            about.name
        );
        Err(Error::new(ErrorKind::Unsupported, why))
    }
}

#[derive(Default)]
pub(super) struct Dispatch {
    letters: Vec<Letter>,
    /// Positions in `letters`. The last two are sorted.
    for_all: Vec<usize>,
    by_client: Vec<(u64, usize)>,
    by_key: Vec<(Key, usize)>,
    /// By key: whether it is in `by_key`.
    is_subject: Vec<bool>,
    /// The first event since the last packet that could not be sent.
    error: Option<Error>,
}

impl Dispatch {
    /// Takes the new events out of the world, and returns the position of the first.
    pub(super) fn collect<W: Layout>(
        &mut self,
        catalog: &Catalog<W>,
        state: &mut State<W>,
    ) -> usize {
        let (schema, first, mut serial) = (&catalog.schema, self.letters.len(), None);
        for (kind, (about, take)) in schema.events[DOWN].iter().zip(&catalog.post.take).enumerate()
        {
            while let Some(taken) = take(state, &about.format) {
                let taken_at = *serial.get_or_insert_with(new_serial);
                let letter = taken
                    .map_err(|fault| Error::unsendable(&about.name, &fault))
                    .and_then(|outgoing| {
                        let keys = vec![NO_KEY; outgoing.value.ids.len() + 1];
                        Letter { kind, outgoing, keys, taken_at, seen_by: u32::MAX }
                            .checked(&about.name, schema)
                    });
                match letter {
                    Ok(letter) => self.letters.push(letter),
                    Err(error) => _ = self.error.get_or_insert(error),
                }
            }
        }
        first
    }

    pub(super) fn has_room(&self) -> bool {
        self.letters.len() < MAX_HELD
    }

    /// Fixes the audiences of the letters from `first` on, which have to wait for a packet. `owners` lists each
    /// entity with its owners, sorted.
    pub(super) fn hold<'a>(
        &mut self,
        first: usize,
        owners: impl Fn() -> &'a [(AnyId, u64)],
        (store, tracker, schema): (&Store, &Tracker, &Schema),
    ) {
        for mut letter in self.letters.split_off(first) {
            if let Audience::Owning(id) = letter.outgoing.audience {
                for client in listed_under(owners(), id) {
                    letter.outgoing.audience = Audience::Client(client);
                    self.letters.push(letter.clone());
                }
                continue;
            }
            // No view has been decided since the last packet, so only a newborn can have been seen without being in one.
            let subject = letter.subject().and_then(|id| Entity::of(id, schema));
            if subject.is_some_and(|entity| tracker.spot(entity).is_some()) {
                letter.seen_by = store.now;
            }
            self.letters.push(letter);
        }
    }

    /// Drops the letters, once the packets are made or a restore has undone them. Returns the first error since the last call.
    pub(super) fn finish(&mut self) -> Result<(), Error> {
        self.letters.clear();
        self.error.take().map_or(Ok(()), Err)
    }

    /// Call it before arrivals take the places of the dead in the store, and again after that.
    pub(super) fn find_keys(&mut self, store: &Store, schema: &Schema) {
        for letter in &mut self.letters {
            let ids =
                [letter.subject()].into_iter().chain(letter.outgoing.value.ids.iter().copied());
            for (key, id) in letter.keys.iter_mut().zip(ids).filter(|it| *it.0 == NO_KEY) {
                *key =
                    id.and_then(|id| Entity::of(id, schema)).map_or(NO_KEY, |it| store.key_of(it));
            }
        }
    }

    pub(super) fn sort(&mut self, keys: usize) {
        self.by_key.drain(..).for_each(|(key, _)| self.is_subject[key as usize] = false);
        self.is_subject.resize(self.is_subject.len().max(keys), false);
        self.for_all.clear();
        self.by_client.clear();
        for (nth, letter) in self.letters.iter().enumerate() {
            match (letter.outgoing.audience, letter.keys[0]) {
                (Audience::All, _) => self.for_all.push(nth),
                (Audience::Client(client), _) => self.by_client.push((client, nth)),
                (_, NO_KEY) => {}
                (_, key) => {
                    self.by_key.push((key, nth));
                    self.is_subject[key as usize] = true;
                }
            }
        }
        self.by_client.sort_unstable();
        self.by_key.sort_unstable();
    }

    /// The letters for one client, in the order in which they were sent.
    fn addressed_to(&self, mail: &Mail, net_ids: &NetIds, store: &Store) -> Vec<usize> {
        let mut all = self.for_all.clone();
        all.extend(listed_under(&self.by_client, mail.client));
        if let Some(timeline) = net_ids.timeline.as_ref().filter(|_| !self.by_key.is_empty()) {
            let living = net_ids
                .each(|block| block.known)
                .filter(|&it| self.is_subject[net_ids.key(it) as usize]);
            let living = living.map(|it| timeline.stay(it, &net_ids.blocks[it / WORD], store));
            for stay in living.chain(timeline.deaths(store.now).copied()) {
                let is_meant = |Letter { outgoing, seen_by, .. }: &Letter| {
                    stay.entered <= *seen_by
                        && (stay.is_owned || matches!(outgoing.audience, Audience::Seeing(_)))
                };
                all.extend(
                    listed_under(&self.by_key, stay.key)
                        .filter(|&nth| is_meant(&self.letters[nth])),
                );
            }
        }
        all.retain(|&nth| self.letters[nth].taken_at > mail.since);
        all.sort_unstable();
        all
    }

    /// Puts a client's letters into its mail, and hastens the records that they wait for.
    pub(super) fn post(
        &self,
        mail: &mut Mail,
        net_ids: &mut NetIds,
        Source { now, schema, store, budget }: &Source,
        (finder, letter): (&mut Finder, &mut Vec<u8>),
    ) {
        let letters = self.addressed_to(mail, net_ids, store);
        if letters.is_empty() {
            return;
        }
        finder.turn_to(net_ids, store.entries.len());
        let is_resource = |&net_id: &usize| {
            let about = &schema.types[store.entries[net_ids.key(net_id) as usize].entity.net_type];
            about.tag.is_none() && !about.is_pair
        };
        let resources = net_ids.each(|block| block.pinned & !block.owned).filter(is_resource);
        let always_awaited = Vec::from_iter(net_ids.each(|block| block.avatar).chain(resources));
        let dead = net_ids.timeline.iter().flat_map(|it| it.deaths(*now));
        // A net id that the client was never told of may be another's already.
        let dead = dead.filter(|it| {
            net_ids
                .blocks
                .get(it.net_id / WORD)
                .is_some_and(|block| block.leaving & bit(it.net_id) != 0)
        });
        let mut dead = Vec::from_iter(dead.map(|it| (it.key, it.net_id)));
        dead.sort_unstable();
        let mut awaited = Vec::new();
        for Letter { kind, outgoing, keys, .. } in letters.into_iter().map(|nth| &self.letters[nth])
        {
            let net_id = |&key: &Key| {
                finder.net_id(net_ids, key).or_else(|| listed_under(&dead, key).next())
            };
            awaited.clone_from(&always_awaited);
            awaited.extend(keys.iter().filter_map(net_id));
            awaited.sort_unstable();
            awaited.dedup();
            letter.clear();
            let head = [*now as usize, awaited.len()].into_iter().chain(awaited.iter().copied());
            head.chain([*kind]).for_each(|number| varint::push(letter, number as u64));
            letter.extend(&outgoing.value.bytes);
            keys[1..]
                .iter()
                .for_each(|key| varint::push(letter, net_id(key).map_or(0, |it| it as u32 + 1)));
            mail.events.post(letter, outgoing.is_reliable, budget / 3);
            awaited.iter().for_each(|&net_id| net_ids.hasten(net_id));
        }
    }
}

fn listed_under<K: Ord + Copy, V: Copy>(sorted: &[(K, V)], key: K) -> impl Iterator<Item = V> {
    let from = &sorted[sorted.partition_point(|it| it.0 < key)..];
    from.iter().take_while(move |it| it.0 == key).map(|it| it.1)
}

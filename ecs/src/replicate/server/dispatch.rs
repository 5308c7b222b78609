//! One tick's events for clients: who gets which, and with which of its ids.

use super::mail::Mail;
use super::net_ids::{Finder, NetIds};
use super::records::Source;
use super::store::{Entity, Key, NO_KEY, Store};
use crate::AnyId;
use crate::codec::varint;
use crate::replicate::catalog::Catalog;
use crate::replicate::events::{Audience, Outgoing};
use crate::replicate::schema::{DOWN, Schema};
use crate::replicate::{Error, ErrorKind};
use crate::storage::bits::{WORD, bit};
use crate::world::{Layout, State};

struct Letter {
    kind: usize,
    outgoing: Outgoing,
    /// The key of the audience's entity, and then of each id.
    keys: Vec<Key>,
}

impl Letter {
    fn subject(&self) -> Option<AnyId> {
        let (Audience::Seeing(id) | Audience::Owning(id)) = self.outgoing.audience else {
            return None;
        };
        Some(id)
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
}

impl Dispatch {
    /// Takes the new events out of the world. It goes on past one that cannot be sent, and returns the
    /// first such error.
    pub(super) fn collect<W: Layout>(
        &mut self,
        catalog: &Catalog<W>,
        state: &mut State<W>,
    ) -> Result<(), Error> {
        let (schema, mut result) = (&catalog.schema, Ok(()));
        self.letters.clear();
        for (kind, (about, take)) in schema.events[DOWN].iter().zip(&catalog.post.take).enumerate()
        {
            while let Some(taken) = take(state, &about.format) {
                let letter = taken
                    .map_err(|fault| Error::unsendable(&about.name, &fault))
                    .and_then(|outgoing| {
                        let letter = Letter {
                            kind,
                            keys: vec![NO_KEY; outgoing.value.ids.len() + 1],
                            outgoing,
                        };
                        let subject =
                            letter.subject().and_then(|id| schema.table_with(id.archetype));
                        let Some(it) =
                            subject.map(|at| &schema.types[at]).filter(|it| !it.is_replicated)
                        else {
                            return Ok(letter);
                        };
                        let why = format!(
                            "`{}` is for those who see or own a `{}`, which is not replicated",
                            about.name, it.name
                        );
                        Err(Error::new(ErrorKind::Unsupported, why))
                    });
                result = result.and(letter.map(|letter| self.letters.push(letter)));
            }
        }
        result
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
    fn addressed_to(&self, client: u64, net_ids: &NetIds, now: u32) -> Vec<usize> {
        let mut all = self.for_all.clone();
        all.extend(listed_under(&self.by_client, client));
        if !self.by_key.is_empty() {
            let is_owned = |net_id: usize| net_ids.blocks[net_id / WORD].owned & bit(net_id) != 0;
            let living =
                net_ids.each(|block| block.known).map(|it| (net_ids.key(it), is_owned(it)));
            let dead = net_ids
                .timeline
                .iter()
                .flat_map(|it| it.deaths(now))
                .map(|it| (it.key, it.is_owned));
            for (key, is_owned) in living.chain(dead).filter(|it| self.is_subject[it.0 as usize]) {
                let is_seeing =
                    |nth: usize| matches!(self.letters[nth].outgoing.audience, Audience::Seeing(_));
                all.extend(
                    listed_under(&self.by_key, key).filter(|&nth| is_owned || is_seeing(nth)),
                );
            }
        }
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
        let letters = self.addressed_to(mail.client, net_ids, *now);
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
        let mut dead = Vec::from_iter(dead.map(|it| (it.key, it.net_id)));
        dead.sort_unstable();
        let mut awaited = Vec::new();
        for Letter { kind, outgoing, keys } in letters.into_iter().map(|nth| &self.letters[nth]) {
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
            let mut are_seen = keys[1..].iter().map(|key| net_id(key).is_some());
            outgoing.value.write(letter, schema, |id| are_seen.next()?.then_some(id));
            mail.events.post(letter, outgoing.is_reliable, budget / 3);
            awaited.iter().for_each(|&net_id| net_ids.hasten(net_id));
        }
    }
}

fn listed_under<K: Ord + Copy>(sorted: &[(K, usize)], key: K) -> impl Iterator<Item = usize> {
    let from = &sorted[sorted.partition_point(|it| it.0 < key)..];
    from.iter().take_while(move |it| it.0 == key).map(|it| it.1)
}

//! A replicated relation as a net type, whose entities are its pairs.

use super::{Listing, Reading, Related, form};
use crate::Key;
use crate::relation::{HasRelation, Relation, RelationOf, Relations};
use crate::replicate::schema::NetType;
use crate::replicate::supply::Supplies;
use crate::replicate::values::{Codec, Sendable};
use crate::table::replication::{Exact, Withheld};
use crate::table::{ArchetypeOrFamily, Scope};
use crate::world::{AnyRelation, Layout, Parts, State};

type FromId<R> = <<R as Relation>::From as ArchetypeOrFamily>::Id;
type ToId<R> = <<R as Relation>::To as ArchetypeOrFamily>::Id;
type PairOf<R> = (FromId<R>, ToId<R>, R);

/// The `Wire` of the relation `R`.
pub trait Carries<W: Layout, R> {
    fn list(listing: &mut Listing<W>);
}

impl<W: Layout, R: Relation<Wire: Carries<W, R>>> Parts<Listing<'_, W>> for RelationOf<R> {
    fn visit(listing: &mut Listing<W>) {
        R::Wire::list(listing);
    }
}

impl<W: Layout, R> Carries<W, R> for Withheld {
    fn list(_: &mut Listing<W>) {}
}

fn pair_at<W: HasRelation<R>, R: Relation + Clone>(state: &State<W>, position: usize) -> PairOf<R> {
    let stored = W::related(&state.store);
    let ([from, to], [starts, ends]) =
        (stored.pairs()[position].ends, W::ENDS.map(|members| Scope::new(&state.tables, members)));
    let (from, to) = starts.id_at(from).zip(ends.id_at(to)).expect("a pair's ends are alive");
    (from, to, stored.payloads[position].clone())
}

impl<W: HasRelation<R>, R: Relation + Sendable + Clone> Carries<W, R> for Exact
where
    FromId<R>: Sendable + Key<R::From>,
    ToId<R>: Sendable + Key<R::To>,
{
    fn list(listing: &mut Listing<W>) {
        let relation = listing.registry.relations.iter().position(|it| it.label == R::LABEL);
        listing.relations.push(Related {
            net_type: listing.types.len(),
            relation: relation.expect("the world lists the relation"),
            // An end that has not arrived names nothing, and the pair is inserted when it has.
            insert: |world, _, given| {
                if let Some((from, to, payload)) =
                    <Self as Supplies<PairOf<R>>>::supply(given, None)
                {
                    world.pairs_mut::<R>().insert(from, to, payload);
                }
            },
            remove: |world, given| {
                if let Some((from, to, _)) = <Self as Supplies<PairOf<R>>>::supply(given, None) {
                    world.pairs_mut::<R>().remove(from, to);
                }
            },
        });
        let reading = Reading {
            encode: |state, at, format, out| Self::encode(&pair_at::<W, R>(state, at), format, out),
            check: Some(|state, at, format, sent, echo| {
                Self::check(&pair_at::<W, R>(state, at), format, sent, echo)
            }),
            journal: None,
        };
        let net_type =
            NetType { name: R::NAMES[0].to_owned(), is_pair: true, ..NetType::default() };
        let format = <Self as Codec<PairOf<R>>>::format(&listing.archetypes);
        listing.add_single(net_type, form::<Self, PairOf<R>>(), format, reading);
    }
}

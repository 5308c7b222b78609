//! What the library keeps up, worked out again from each archetype's own rows.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Debug;

use ecs::index::Indexes;
use ecs::inspect::Inspect;
use ecs::prelude::*;
use ecs::relation::Relations;
use examples::support::Outcome;

use crate::schema::*;
use crate::world::Arena;

fn expect<T: PartialEq + Debug>(what: &str, found: T, wanted: T) -> Outcome {
    if found != wanted {
        return Err(format!("{what} is {found:?}, and should be {wanted:?}").into());
    }
    Ok(())
}

/// A fighter's id, team and target.
type Entry = (Fighter, u8, Option<Fighter>);

/// The rows of one archetype, by its own name and through `get`.
macro_rules! entries {
    ($arena:ident, $archetype:ident) => {
        $arena.query::<query!($archetype { @id })>().into_iter().filter_map(|id| {
            let row = $arena.get(id)?;
            Some((id.into(), *row.team, row.target))
        })
    };
}

pub fn verify(arena: &mut Arena) -> Outcome {
    let all: Vec<Entry> = entries!(arena, Player)
        .chain(entries!(arena, Npc))
        .chain(entries!(arena, Turret))
        .collect();
    let fighters = arena
        .query::<query!(Fighter { @id, team, target }, maybe Idle, maybe Chasing, maybe Fleeing)>();
    expect("the size of the family", fighters.len(), all.len())?;
    for ((id, &team, target, idle, chasing, fleeing), &entry) in fighters.iter().zip(&all) {
        let checked = expect("its entry in the family", (id, team, fighters.id_of(target)), entry)
            .and_then(|()| state(arena, id, [idle, chasing, fleeing]));
        checked.map_err(|error| format!("{error}, for {}", arena.describe(id)))?;
    }
    indexes(arena, &all)?;
    relations(arena, &all)?;
    renown(arena)
}

fn state(arena: &Arena, id: Fighter, sets: [bool; 3]) -> Outcome {
    let wanted = match arena.state_of::<Mode>(id).ok_or("it has no state")? {
        Mode::Idle => [true, false, false],
        Mode::Chasing { .. } => [false, true, false],
        Mode::Fleeing { .. } => [false, false, true],
    };
    expect("its membership of the states", sets, wanted)
}

fn indexes(arena: &mut Arena, all: &[Entry]) -> Outcome {
    for team in 0..TEAMS {
        let mut found: Vec<_> = arena.index::<field!(Fighter.team)>().of(&team).collect();
        let mut wanted: Vec<_> = all.iter().filter(|it| it.1 == team).map(|it| it.0).collect();
        [&mut found, &mut wanted].into_iter().for_each(|ids| ids.sort_unstable());
        expect("the size of a team", found.len(), wanted.len())?;
        found
            .into_iter()
            .zip(wanted)
            .try_for_each(|(found, wanted)| expect("a member of a team", found, wanted))?;
    }
    let players: HashMap<_, _> = arena
        .query::<query!(Player { account, @id })>()
        .iter()
        .map(|(&account, id)| (account, id))
        .collect();
    let accounts = 0..arena.resource::<Rules>().accounts();
    let index = arena.index::<field!(Player.account)>();
    accounts.into_iter().try_for_each(|account| {
        expect("an account's player", index.get(&account)?, players.get(&account).copied())
    })
}

/// The pairs must be the same in the list, from their starts and from their ends, and all alive.
macro_rules! check_pairs {
    ($arena:ident, $relation:ident: $from:ident -> $to:ident, $both_ways:expr) => {{
        let (pairs, name) = ($arena.pairs::<$relation>(), stringify!($relation));
        let (starts, ends) = ($arena.query::<query!($from { @id })>(), $arena.query::<query!($to { @id })>());
        let mut listed = BTreeSet::new();
        for ((from, to), _) in pairs.iter() {
            let (from, to) = starts.id_of(from).zip(ends.id_of(to)).ok_or("a pair has a dead end")?;
            expect("the test for a listed pair", pairs.contains(from, to), true)?;
            listed.insert((AnyId::from(from), AnyId::from(to)));
            listed.extend($both_ways.then_some((to.into(), from.into())));
        }
        let (pairs, starts, ends) = (&pairs, &starts, &ends);
        let forth = starts.iter().flat_map(|from| pairs.of(from).map(move |(to, _)| (Some(from), ends.id_of(to))));
        let back = ends.iter().flat_map(|to| pairs.to(to).map(move |(from, _)| (starts.id_of(from), Some(to))));
        for walked in [forth.collect::<Vec<_>>(), back.collect()] {
            expect(&format!("the length of a walk over {name}"), walked.len(), listed.len())?;
            let walked: BTreeSet<_> = walked.into_iter().filter_map(|(from, to)| Some((from?.into(), to?.into()))).collect();
            expect(&format!("a stray pair of {name}"), walked.symmetric_difference(&listed).next(), None)?;
        }
    }};
}

fn relations(arena: &Arena, all: &[Entry]) -> Outcome {
    check_pairs!(arena, Grudge: Fighter -> Fighter, false);
    check_pairs!(arena, MemberOf: Player -> Guild, false);
    check_pairs!(arena, Allied: Guild -> Guild, true);
    // A pair that a remap had left behind would now be another's.
    let members = arena.pairs::<MemberOf>();
    let mut players = all.iter().filter(|it| matches!(it.0, Fighter::Player(_)));
    expect("a player without a guild", players.find(|it| members.of(it.0).len() == 0), None)
}

fn renown(arena: &Arena) -> Outcome {
    arena.query::<query!(Guild { @id, renown })>().iter().try_for_each(|(id, &renown)| {
        let line = std::iter::successors(arena.get(id), |guild| arena.get(guild.liege?));
        expect("a guild's renown", renown, line.map(|guild| guild.kills).sum())
    })
}

//! Systems of turns. The two sides draw other numbers, so they are compared by what the rules conserve.

use ecs::prelude::*;
use ecs::sim::{Dice, model};

use crate::plain::Keys;
use crate::race::{Job, Side, digest, job};

pub const JOBS: &[Job] = &[
    job("give_to_another", [1000, 500_000], give_to_another),
    job("replace_in_turns", [1000, 200_000], replace_in_turns),
    job("read_all_others", [100, 3000], read_all_others),
];

#[derive(Archetype)]
struct Trader {
    wealth: u32,
    rank: u32,
}

model! { struct Market { archetypes: [Trader] } }

struct Traders {
    keys: Keys,
    wealth: Vec<u32>,
    rank: Vec<u32>,
    order: Vec<u32>,
    dice: Dice,
}

impl Traders {
    fn shuffle(&mut self) {
        self.order.clear();
        self.order.extend(0..self.wealth.len() as u32);
        self.dice.shuffle(&mut self.order);
    }

    #[inline]
    fn other_than(&mut self, own: usize) -> usize {
        let nth = self.dice.range(0..self.wealth.len() - 1);
        nth + usize::from(nth >= own)
    }
}

fn sides(size: usize, tick: Workload<Market>, plain: fn(&mut Traders)) -> [Side; 2] {
    let (mut world, wealth) = (Market::new(1), Vec::from_iter((0..size as u32).map(|it| it % 7)));
    world.spawn_batch(wealth.iter().map(|&wealth| Trader { wealth, rank: 0 }));
    let (keys, rank) = (Keys::with_rows(size), vec![0; size]);
    let traders = Traders { keys, wealth, rank, order: Vec::new(), dice: Dice::new(1) };
    let of_world = |world: &Market| {
        u64::from(world.query::<query!(Trader { wealth })>().iter().sum::<u32>())
            + digest(world.query::<query!(Trader { rank })>().iter())
    };
    let of_plain = |it: &Traders| u64::from(it.wealth.iter().sum::<u32>()) + digest(&it.rank);
    [Side::ticking(world, tick, of_world), Side::new(traders, plain, of_plain)]
}

fn give_to_another(size: usize) -> [Side; 2] {
    #[system(turns)]
    fn give(
        me: each!(Trader { mut wealth }),
        mut others: Others<query!(Trader { mut wealth })>,
        mut dice: Dice,
    ) {
        if let Some(theirs) = others.random_mut(&mut dice) {
            let gift = 1.min(*me.wealth);
            (*me.wealth, *theirs) = (*me.wealth - gift, *theirs + gift);
        }
    }
    sides(size, workload![give], |all| {
        all.shuffle();
        for turn in 0..all.order.len() {
            let own = all.order[turn] as usize;
            let (other, gift) = (all.other_than(own), 1.min(all.wealth[own]));
            all.wealth[own] -= gift;
            all.wealth[other] += gift;
        }
    })
}

/// One in ten leaves all to another and dies, and a newborn takes its place. The next turn sees both.
fn replace_in_turns(size: usize) -> [Side; 2] {
    #[system(turns)]
    fn bequeath(
        me: each!(Trader { @slot, wealth }),
        mut others: Others<query!(Trader { mut wealth })>,
        (mut born, mut dead, mut dice): (Spawner<Trader>, Despawner<Trader>, Dice),
    ) {
        if dice.chance(0.1)
            && let Some(theirs) = others.random_mut(&mut dice)
        {
            *theirs += *me.wealth;
            dead.despawn(me.slot);
            born.spawn(Trader { wealth: 0, rank: 0 });
        }
    }
    sides(size, workload![bequeath], |all| {
        const DEAD: u32 = u32::MAX;
        all.shuffle();
        for turn in 0..all.order.len() {
            if all.dice.chance(0.1) {
                let own = all.order[turn] as usize;
                let mut heir = all.other_than(own);
                while all.rank[heir] == DEAD {
                    heir = all.other_than(own);
                }
                all.wealth[heir] += all.wealth[own];
                all.rank[own] = DEAD;
                all.keys.add();
                all.wealth.push(0);
                all.rank.push(0);
            }
        }
        for row in (0..all.rank.len()).rev() {
            if all.rank[row] == DEAD {
                all.keys.remove(row);
                all.wealth.swap_remove(row);
                all.rank.swap_remove(row);
            }
        }
    })
}

fn read_all_others(size: usize) -> [Side; 2] {
    #[system(turns)]
    fn compare(
        me: each!(Trader { mut wealth, mut rank }),
        others: Others<query!(Trader { wealth })>,
    ) {
        *me.rank = others.iter().filter(|&&it| it > *me.wealth).count() as u32;
    }
    sides(size, workload![compare], |all| {
        all.shuffle();
        for own in all.order.iter().map(|&it| it as usize) {
            all.rank[own] = all.wealth.iter().filter(|&&it| it > all.wealth[own]).count() as u32;
        }
    })
}

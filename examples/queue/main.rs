//! An M/M/1 queue in continuous time: customers come at random, and one clerk serves them in turn, each for a
//! random time. With endless patience, theory has `arrivals / (services - arrivals)` of them in the shop.

use std::collections::VecDeque;

use ecs::study::prelude::*;
use serde::{Deserialize, Serialize};

/// The units of time from one row of measures to the next.
const TIME_PER_TICK: f64 = 1000.0;

parameters! {
    struct Rules {
        /// How many come in a unit of time, on average
        arrivals: f64 = 0.8,
        /// How many the clerk can serve in a unit of time, on average
        services: f64 = 1.0,
        /// How long a customer waits in line before leaving
        patience: f64 = f64::INFINITY,
    }
}

#[derive(Archetype)]
struct Customer {
    came_at: f64,
    gives_up: Option<Ticket>,
}

#[derive(Serialize, Deserialize)]
enum Event {
    Arrival,
    Served(Id<Customer>),
    GivesUp(Id<Customer>),
}

#[derive(Default, Serialize, Deserialize)]
struct Counter {
    /// It still has those who gave up, whose ids are dead.
    line: VecDeque<Id<Customer>>,
    is_busy: bool,
    served: u64,
    lost: u64,
    /// The time that those who were served spent in the shop, and that all have spent there.
    stays: f64,
    presence: f64,
}

model! {
    struct Shop { archetypes: [Customer], resources: { rules: Rules, time: Timeline<Event>, counter: Counter } }
}

/// A step with the whole world, in which each spawn and despawn lands at once.
fn serve(shop: &mut Shop) {
    let (end, mut dice) = (shop.clock().tick() as f64 * TIME_PER_TICK, shop.dice());
    let &Rules { arrivals, services, patience } = shop.resource();
    loop {
        let (present, time) = (shop.count::<Customer>(), shop.resource_mut::<Timeline<Event>>());
        let (before, event, now) = (time.now(), time.next_until(end), time.now());
        shop.resource_mut::<Counter>().presence += present as f64 * (now - before);
        match event {
            None => return,
            Some(Event::Arrival) => {
                let id = shop.spawn(Customer { came_at: now, gives_up: None });
                let time = shop.resource_mut::<Timeline<Event>>();
                time.schedule(dice.exponential(arrivals), Event::Arrival);
                let ticket = time.schedule(patience, Event::GivesUp(id));
                shop.get_mut(id).into_iter().for_each(|it| *it.gives_up = Some(ticket));
                shop.resource_mut::<Counter>().line.push_back(id);
            }
            Some(Event::Served(id)) => {
                let stay = shop.get(id).map_or(0.0, |it| now - it.came_at);
                let counter = shop.resource_mut::<Counter>();
                (counter.is_busy, counter.served, counter.stays) =
                    (false, counter.served + 1, counter.stays + stay);
                shop.despawn(id);
            }
            Some(Event::GivesUp(id)) => {
                shop.resource_mut::<Counter>().lost += 1;
                shop.despawn(id);
            }
        }
        call_next(shop, || dice.exponential(services));
    }
}

/// A free clerk takes the first in line, who then no longer gives up.
fn call_next(shop: &mut Shop, duration: impl FnOnce() -> f64) {
    while !shop.resource::<Counter>().is_busy
        && let Some(id) = shop.resource_mut::<Counter>().line.pop_front()
    {
        let Some(&gives_up) = shop.get(id).map(|it| it.gives_up) else { continue };
        let time = shop.resource_mut::<Timeline<Event>>();
        time.cancel(gives_up);
        time.schedule(duration(), Event::Served(id));
        return shop.resource_mut::<Counter>().is_busy = true;
    }
}

fn start(rules: Rules, seed: u64) -> Outcome<Shop> {
    let mut time = Timeline::new();
    time.schedule(Dice::new(seed).exponential(rules.arrivals), Event::Arrival);
    Ok(Shop::new(seed, ShopResources { rules, time, counter: Counter::default() }))
}

fn main() -> ExitCode {
    let of_counter = |measure: fn(&Counter, f64) -> f64| {
        move |shop: &Shop| measure(shop.resource(), shop.resource::<Timeline<Event>>().now())
    };
    Study::new(start, || workload![serve])
        .measure("mean_present", of_counter(|it, now| it.presence / now))
        .measure("mean_stay", of_counter(|it, _| it.stays / it.served as f64))
        .measure("share_lost", of_counter(|it, _| it.lost as f64 / (it.lost + it.served) as f64))
        .run()
}

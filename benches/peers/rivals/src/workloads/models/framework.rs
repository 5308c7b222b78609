//! What krABMaga asks of every model.
//!
//! Its schedule keeps the agents in one order, which spares it the shuffle that the others do.

use std::any::Any;

use krabmaga::engine::schedule::Schedule;
use krabmaga::engine::state::State;

pub trait Rules: Send + 'static {
    fn after_step(&mut self, _schedule: &mut Schedule) {}
}

pub struct Model<R>(pub R);

impl<R: Rules> State for Model<R> {
    fn init(&mut self, _: &mut Schedule) {}

    fn reset(&mut self) {}

    fn update(&mut self, _: u64) {}

    fn after_step(&mut self, schedule: &mut Schedule) {
        self.0.after_step(schedule);
    }

    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn as_state(&self) -> &dyn State {
        self
    }

    fn as_state_mut(&mut self) -> &mut dyn State {
        self
    }
}

pub fn rules<R: Rules>(state: &mut dyn State) -> &mut R {
    &mut state.as_any_mut().downcast_mut::<Model<R>>().unwrap().0
}

pub fn run<R: Rules>((model, schedule): &mut (Model<R>, Schedule), ticks: usize) -> &R {
    for _ in 0..ticks {
        if !schedule.events.is_empty() {
            schedule.step(model);
        }
    }
    &model.0
}

//! What the program's thread does between two ticks.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use hyper::StatusCode;

use super::call::{Answer, Call, Change, Refusal, Request};
use super::{Explorable, Explorer};
use crate::Workload;

/// The most ticks between two looks at the time, in case the ticks slow down.
const MAX_STRIDE: u64 = 4096;

/// The user's `Debug`, serde impls and set-up run in an answer. Looking at a world must not end its program.
fn guarded(work: impl FnOnce() -> Answer) -> Answer {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message =
            message.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Refusal(
            StatusCode::INTERNAL_SERVER_ERROR,
            format!("the program's code has panicked: {message}"),
        ))
    })
}

impl<W: Explorable> Explorer<W> {
    #[inline(never)]
    pub(super) fn attend(&mut self, world: &mut W, tick: &mut Workload<W>) {
        let mut now = Instant::now();
        self.pace.arrive(now, self.visits);
        if self.series.is_due(now, self.pace.spare()) {
            self.take_sample(world);
        }
        let mut calls = self.listener.take_calls();
        loop {
            for call in calls {
                self.receive(call, world, tick);
            }
            if self.pace.steps == 0 {
                for call in std::mem::take(&mut self.stepping) {
                    call.answer(self.status(world));
                }
            }
            now = self.answer_reads(world, tick);
            let due = self.pace.due();
            if due.is_some_and(|due| due <= now) {
                break;
            }
            let next_read = (!self.waiting.is_empty()).then(|| self.pace.open_at());
            calls = Vec::from_iter(match due.into_iter().chain(next_read).min() {
                Some(wake) => self.listener.calls.recv_timeout(wake - now).ok(),
                None => Some(self.listener.calls.recv().expect("the explorer's thread has ended")),
            });
        }
        self.stopwatch.adjust(tick, now);
        self.pace.leave(now, self.visits);
        let is_busy = self.pace.is_held() || !self.waiting.is_empty();
        let stride =
            if is_busy { 1 } else { self.series.ticks_until_due(now, self.pace.tick_time) };
        self.next_look = self.visits + stride.clamp(1, MAX_STRIDE);
    }

    /// A change and the status are answered at once, so that the controls answer however busy the views are.
    fn receive(&mut self, call: Call, world: &mut W, tick: &mut Workload<W>) {
        if std::mem::take(&mut self.pace.awaits_visitor) {
            self.pace.wake(self.visits);
        }
        match &call.request {
            Request::Read(_) => {
                self.waiting.retain(|it| !it.reply.is_closed());
                self.waiting.push_back(call);
            }
            _ if !call.take() => {}
            Request::Status => call.answer(self.status(world)),
            Request::Change(change) => {
                let outcome =
                    guarded(|| self.change(change, world, tick).and_then(|()| self.status(world)));
                match (change, &outcome) {
                    (Change::Step(_), Ok(_)) => self.stepping.push(call),
                    _ => call.answer(outcome),
                }
            }
        }
    }

    /// Answers those that there is time for, and returns the time after that.
    fn answer_reads(&mut self, world: &W, tick: &mut Workload<W>) -> Instant {
        loop {
            let now = Instant::now();
            let is_open = self.pace.open_at() <= now;
            let Some(call) = self.waiting.pop_front_if(|_| is_open) else { return now };
            if let Request::Read(read) = &call.request
                && call.take()
            {
                let answer = guarded(|| self.read(read, world, tick));
                call.answer(answer);
                self.pace.charge(now);
            }
        }
    }

    pub(super) fn take_sample(&mut self, world: &W) {
        let measure = |of: &dyn Fn(&W) -> f64| {
            catch_unwind(AssertUnwindSafe(|| of(world))).unwrap_or(f64::NAN)
        };
        let mut measures = self.measures.iter().map(|(_, of)| measure(of));
        self.series.add(self.tick_of(world), &mut measures, crate::reflect::Reflection::of(world));
    }
}

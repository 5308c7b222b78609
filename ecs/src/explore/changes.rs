//! What the page can do to the program.

use std::error::Error;

use hyper::StatusCode;

use super::call::{Change, Named, NewStart, NewValue, Refusal};
use super::parts::Restore;
use super::{Explorable, Explorer, Parameter, shown};
use crate::Workload;
use crate::reflect::{Edit, Reflection};

const MAX_SNAPSHOTS: usize = 8;
const MAX_STEPS: u32 = 1_000_000;

pub(super) struct Kept<W> {
    pub(super) number: usize,
    pub(super) tick: u64,
    restore: Restore<W>,
}

type Start<W> = Box<dyn FnMut(&[Parameter]) -> Result<(W, Workload<W>), Box<dyn Error>> + Send>;

pub(super) struct Restart<W: Explorable> {
    pub(super) parameters: Vec<Parameter>,
    pub(super) start: Start<W>,
    pub(super) count: u64,
}

/// An id that is no link is a number to serde, but is shown and typed as text.
fn id_as_json(world: Reflection, NewValue { entity, name, value }: &NewValue) -> Option<String> {
    let ty = match entity {
        Some(id) => world
            .entity(id.0)?
            .archetype()
            .column(name)
            .filter(|it| it.link_targets().len() == 0)?
            .type_name(),
        None => world.resource(name)?.type_name(),
    };
    let Named(id) = serde_json::from_str(value.get()).ok()?;
    match shown::without_option(ty) {
        "AnyId" => serde_json::to_string(&id).ok(),
        ty => (ty == format!("Id<{}>", world.entity(id)?.archetype().type_name()))
            .then(|| (id.to_bits() as u64).to_string()),
    }
}

impl<W: Explorable> Explorer<W> {
    pub(super) fn change(
        &mut self,
        change: &Change,
        world: &mut W,
        tick: &mut Workload<W>,
    ) -> Result<(), Refusal> {
        // Else nobody could end a pause that the program has begun.
        let ends_own_pause = matches!(change, Change::Resume) && self.pace.notice.is_some();
        if !self.allows_changes && !ends_own_pause {
            let why = "this program only lets you watch: it has not called `allow_changes`";
            return Err(Refusal(StatusCode::FORBIDDEN, why.to_owned()));
        }
        match change {
            Change::Pause => self.pace.pause(None),
            Change::Resume => {
                (self.pace.is_paused, self.pace.steps, self.pace.notice) = (false, 0, None);
                self.pace.wake(self.visits);
            }
            Change::Step(step) => {
                let left = MAX_STEPS - self.pace.steps;
                let ticks = Some(step.ticks.unwrap_or(1)).filter(|it| (1..=left).contains(it));
                let steps = self.pace.steps
                    + ticks
                        .ok_or_else(|| Refusal::bad(format_args!("`ticks` is from 1 to {left}")))?;
                self.pace.pause(None);
                self.pace.steps = steps;
            }
            Change::Speed(speed) => {
                self.pace.set_speed(speed.ticks_per_second).map_err(Refusal::bad)?
            }
            Change::Edit(edit) => self.edit(edit, world)?,
            Change::Restart(start) => self.start_again(start, world, tick)?,
            Change::Keep => self.keep(world, tick)?,
            Change::Restore(asked) => {
                let Kept { tick: then, ref restore, .. } =
                    self.snapshots[self.find(asked.snapshot)?];
                self.may_go_back(world, tick)?;
                restore(world);
                (self.tick_offset, self.pace.notice) = (then.wrapping_sub(self.visits), None);
            }
            Change::Forget(asked) => _ = self.snapshots.remove(self.find(asked.snapshot)?),
        }
        self.changes += 1;
        self.take_sample(world);
        Ok(())
    }

    fn edit(&self, asked: &NewValue, world: &mut W) -> Result<(), Refusal> {
        let json = id_as_json(Reflection::of(world), asked)
            .unwrap_or_else(|| asked.value.get().to_owned());
        let edit = Edit { entity: asked.entity.map(|it| it.0), name: asked.name.clone(), json };
        let outcome = match &self.parts.host {
            Some(host) => (host.edit)(world, edit),
            None => edit.apply(world),
        };
        // The line is one in a text that the user has not seen.
        outcome.map_err(Refusal::from).map_err(|Refusal(status, why)| {
            Refusal(status, why.rsplit_once(" at line ").map_or(&*why, |it| it.0).to_owned())
        })
    }

    fn start_again(
        &mut self,
        asked: &NewStart,
        world: &mut W,
        tick: &mut Workload<W>,
    ) -> Result<(), Refusal> {
        self.check_for_a_journal(world)?;
        let restart = self
            .restart
            .as_mut()
            .ok_or_else(|| Refusal::cannot("this program has no set-up to start again from"))?;
        let mut parameters = restart.parameters.clone();
        for (name, value) in &asked.parameters {
            let unknown = || {
                Refusal::unknown("parameter", name, restart.parameters.iter().map(|it| &it.name))
            };
            let parameter =
                parameters.iter_mut().find(|it| it.name == *name).ok_or_else(unknown)?;
            parameter.value =
                serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned());
        }
        (*world, *tick) = (restart.start)(&parameters).map_err(Refusal::bad)?;
        (restart.parameters, restart.count) = (parameters, restart.count + 1);
        // A snapshot lacks the transient resources that went with its parameters.
        self.snapshots.clear();
        self.series.clear();
        self.map = Default::default();
        self.tick_offset = self.visits.wrapping_neg();
        // A pause that the old run has caused ends with it.
        self.pace.is_paused &= self.pace.notice.take().is_none();
        Ok(())
    }

    fn keep(&mut self, world: &W, tick: &Workload<W>) -> Result<(), Refusal> {
        let why = "this world has no snapshots: each of its values must be `Clone` and `Send`, or transient";
        let snapshot = self.parts.snapshot.ok_or_else(|| Refusal::cannot(why))?;
        self.may_go_back(world, tick)?;
        if self.snapshots.len() == MAX_SNAPSHOTS {
            return Err(Refusal::cannot(format_args!(
                "there are {MAX_SNAPSHOTS} snapshots already: forget one"
            )));
        }
        let number = self.snapshots.last().map_or(1, |it| it.number + 1);
        self.snapshots.push(Kept { number, tick: self.tick_of(world), restore: snapshot(world) });
        Ok(())
    }

    fn find(&self, number: usize) -> Result<usize, Refusal> {
        let unknown = || {
            Refusal::unknown(
                "snapshot",
                &number.to_string(),
                self.snapshots.iter().map(|it| it.number),
            )
        };
        self.snapshots.iter().position(|it| it.number == number).ok_or_else(unknown)
    }

    fn may_go_back(&self, world: &W, tick: &Workload<W>) -> Result<(), Refusal> {
        if let Some(step) = tick.step_with_state() {
            return Err(Refusal::cannot(format_args!(
                "`{step}` keeps state in a `Local`, which no snapshot holds"
            )));
        }
        self.check_for_a_journal(world)
    }

    fn check_for_a_journal(&self, world: &W) -> Result<(), Refusal> {
        match self.parts.host.as_ref().is_some_and(|host| (host.has_journal)(world)) {
            true => {
                Err(Refusal::cannot("the server is writing a journal, which going back would end"))
            }
            false => Ok(()),
        }
    }
}

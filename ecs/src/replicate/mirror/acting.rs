//! The mirror's methods for inputs, predictions and events.

use super::post::MAX_AHEAD;
use super::prediction::{Inputs, Prediction, Sandbox, Value, Who, read};
use super::writers::Writers;
use super::{CanMirror, Correction, Mirror};
use crate::replicate::letter::{Glance, MAX_INPUT, PARTS_OF_A_TICK, write_id};
use crate::replicate::values::Encoded;
use crate::replicate::{Error, ErrorKind};
use crate::world::State;
use crate::{AnyId, CanRestore, HasResource, Snapshot, Workload};

impl Mirror {
    /// The bytes for [`Server::acknowledge`](crate::replicate::Server::acknowledge), once a packet has come:
    /// the acknowledgement, the inputs, and the world's [`ToServer`](crate::replicate::ToServer) events. Send
    /// them at least once in every tick, over an unreliable channel. They are at most 1,198 bytes.
    ///
    /// # Errors
    /// If an event would not arrive as it is, or is over 16 KiB. That event is dropped, and the next call goes on.
    pub fn reply<W: CanMirror + HasResource<Self>>(
        world: &mut W,
    ) -> Result<Option<Vec<u8>>, Error> {
        Self::apart(world, |mirror, world| {
            let (Some(receipt), writers) = (mirror.standing.receipt, mirror.writers(world)?) else {
                return Ok(None);
            };
            let Some(mut post) = mirror.post.take() else { return Ok(Some(receipt.to_bytes())) };
            let sender = (mirror.glance(), |id| mirror.id_in_view(id));
            let collected = post.collect(sender, &writers.catalog, W::state_mut(world));
            let post = mirror.post.insert(post);
            collected.map(|()| Some(receipt.followed_by(|out| post.write(out))))
        })
    }

    /// Gives the server one tick's input: the `replicate(input)` fields of the entities that the client owns, as
    /// they are now. It then [predicts](Self::predict) that tick. Call it as often as [`advance`](Self::advance) says.
    ///
    /// It does nothing before the first packet, or while the server has 256 inputs yet to apply.
    ///
    /// # Errors
    /// If the input would not arrive as it is, or is over 512 bytes, in which case none is given. Or if a predicted
    /// system has failed, now or in a replay since the last call.
    pub fn give_input<W: CanMirror + HasResource<Self>>(world: &mut W) -> Result<(), Error> {
        Self::apart(world, |mirror, world| {
            let writers = mirror.writers(world)?;
            if !writers.catalog.schema.has_inputs {
                return Err(without_inputs());
            }
            if mirror.post.as_ref().is_none_or(|post| post.ahead() >= MAX_AHEAD) {
                return Ok(());
            }
            let (letter, inputs) = mirror.read_input(&writers, W::state(world))?;
            mirror.post.iter_mut().for_each(|post| post.give(&letter));
            let Self { prediction, known, .. } = mirror;
            prediction.as_mut().map_or(Ok(()), |it| it.step(inputs, known, &writers, world))
        })
    }

    /// Makes the client predict what it owns, by running `workload` in `sandbox` for each of its inputs.
    ///
    /// The sandbox is a second world with the same replicated types, such as one of the server's type, with the level
    /// loaded. The workload has those of the server's systems that move what a client owns. The mirror keeps the sandbox
    /// filled with all that it has, and copies the results for the client's own entities into the client's world. When the
    /// server disagrees, it goes back to the server's values and runs the later inputs again.
    ///
    /// An entity is predicted if the client owns it, and its archetype has an `input` or a `holder`. A second call
    /// replaces the first, as for a new level.
    ///
    /// # Errors
    /// If no field is an input, or the two worlds do not replicate the same.
    pub fn predict<W, P>(world: &mut W, sandbox: P, workload: Workload<P>) -> Result<(), Error>
    where
        W: CanMirror + HasResource<Self>,
        P: CanMirror + CanRestore + Send,
        Snapshot<P>: Send,
    {
        Self::apart(world, |mirror, world| {
            let (ours, its) = (mirror.writers(world)?, Writers::of(P::registry())?);
            let (schema, other) = (&ours.catalog.schema, &its.catalog.schema);
            if !schema.has_inputs {
                return Err(without_inputs());
            }
            let (lines, its_lines) = (schema.state_lines(), other.state_lines());
            let mut all = lines.iter().chain(&its_lines);
            if let Some((name, _)) = all.find(|it| lines.contains(it) != its_lines.contains(it)) {
                let why = format_args!(
                    "the sandbox and the client's world do not replicate `{name}` alike"
                );
                return Err(Error::new(ErrorKind::Mismatch, why));
            }
            mirror.restart_prediction(schema, W::state_mut(world));
            let simulation = Box::new(Sandbox::new(sandbox, workload, its));
            let given = mirror.post.as_ref().map_or(0, |post| post.given);
            let prediction = mirror.prediction.insert(Box::new(Prediction::new(simulation, given)));
            if let Some((tick, post)) = mirror.standing.tick().zip(mirror.post.as_ref()) {
                prediction.reconcile(post.confirmation(tick), &mut mirror.known, &ours, world);
            }
            Ok(())
        })
    }

    /// What the latest packet has shown to be predicted wrongly. With nothing interfering, there is none.
    ///
    /// If one field is corrected again and again, a system that writes it is missing from the prediction, or
    /// reads a field that is not replicated to the owner.
    pub fn corrections(&self) -> &[Correction] {
        self.prediction.as_ref().map_or(&[], |prediction| &prediction.corrections)
    }

    /// After a restore, the server may have given the id of one that lingers to another.
    fn id_in_view(&self, id: AnyId) -> Option<AnyId> {
        self.known.with_local_id(id)?.server_id()
    }

    fn glance(&self) -> Glance {
        let tick = self.standing.tick().unwrap_or(0);
        let lag = self.moment().map_or(0.0, |moment| (f64::from(tick) - moment) * PARTS_OF_A_TICK);
        Glance { client: 0, tick, lag: lag as u32 }
    }

    /// The input as a letter, and for the sandbox.
    fn read_input<W: CanMirror>(
        &self,
        writers: &Writers<W>,
        state: &State<W>,
    ) -> Result<(Vec<u8>, Inputs), Error> {
        let (catalog, mut letter, mut inputs) = (&writers.catalog, Vec::new(), Inputs::new());
        let (schema, mut value) = (&catalog.schema, Encoded::default());
        let who = |id| {
            self.known.with_local_id(id).map(Who::of).or_else(|| self.prediction.as_ref()?.who(id))
        };
        self.glance().write(&mut letter);
        for entity in self
            .known
            .all()
            .filter(|it| it.is_owned && !schema.types[it.net_type].inputs.is_empty())
        {
            let slot =
                entity.local_id().and_then(|id| state.tables[entity.net_type].rows.slot_of(id.raw));
            let (Some(slot), mut values) = (slot, Vec::new()) else { continue };
            write_id(&mut letter, entity.server_id(), schema);
            for (field, about) in
                catalog.inputs[entity.net_type].iter().zip(&schema.types[entity.net_type].inputs)
            {
                read((&field.reading, &about.name, &about.format), (state, slot), &mut value)?;
                value.write(&mut letter, schema, |id| self.id_in_view(id));
                values.push(Value::new(&value, who));
            }
            inputs.push((Who::of(entity), values));
        }
        if letter.len() > MAX_INPUT {
            let why = format_args!(
                "this tick's input has {} bytes, and at most {MAX_INPUT} can be sent",
                letter.len()
            );
            return Err(Error::new(ErrorKind::Limit, why));
        }
        Ok((letter, inputs))
    }
}

fn without_inputs() -> Error {
    Error::new(
        ErrorKind::Unsupported,
        "this world has no field that is marked `#[ecs(replicate(input))]`",
    )
}

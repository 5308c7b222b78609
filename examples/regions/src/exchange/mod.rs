//! Running one region of a map in lockstep with its neighbours, over NATS JetStream.
//!
//! This module knows nothing of the demo, and is meant to be copied. Implement [`Regional`] for a
//! world and [open](Exchange::open) an exchange. Then, each tick, [`swap`](Exchange::swap) and run
//! the workload, and now and then [`save`](Exchange::save).
//!
//! A region that restarts goes back to its save and plays its inbox again, so the workload must be
//! deterministic. It then sends the same letters as before, and its neighbours drop them.

pub mod border;
mod error;
mod frame;
mod inbox;
mod limit;
mod mailbox;
mod map;
mod options;
mod post;
mod progress;
mod retry;
mod traffic;

use std::time::Instant;

use ecs::persist::{Parcel, Persist};
use futures_util::future::try_join_all;

pub use self::border::Regional;
pub use self::error::{Error, Fault};
use self::frame::Postmark;
use self::mailbox::Mailbox;
pub use self::map::{Map, Region};
pub use self::options::Options;
use self::post::Post;
pub use self::progress::Progress;
use self::retry::Deadline;
pub use self::traffic::Traffic;

/// One region's connection to its neighbours.
pub struct Exchange {
    options: Options,
    post: Post,
    mailbox: Mailbox,
    traffic: Traffic,
    /// Entities have left the world, and perhaps not arrived anywhere.
    mid_swap: bool,
}

impl Exchange {
    /// Opens the region's inbox. If the region has a save, that replaces `world`.
    ///
    /// # Errors
    /// If the options are invalid, the save is damaged or from another run, or the broker fails.
    pub async fn open<W: Regional>(
        client: async_nats::Client,
        options: Options,
        world: &mut W,
    ) -> Result<Self, Error> {
        options.check()?;
        let tick = Progress::resume(world, &options)?;
        let post = Post::open(client, &options).await?;
        let mailbox = Mailbox::new(options.map.neighbours(options.home), tick);
        Ok(Self { options, post, mailbox, traffic: Traffic::default(), mid_swap: false })
    }

    /// Sends each neighbour its ghosts and the entities that crossed over to it, waits for the same
    /// from each, and counts a tick.
    ///
    /// # Errors
    /// If a neighbour or the broker is missing for too long, a message is malformed, or an entity
    /// has moved too far. Nothing is lost: open a new exchange, which resumes from the save.
    ///
    /// # Panics
    /// If an earlier swap failed or was cancelled.
    pub async fn swap<W: Regional>(&mut self, world: &mut W) -> Result<(), Error> {
        self.assert_whole();
        self.mid_swap = true;
        let started = Instant::now();
        let outgoing = border::send_off(world, &self.options.map, self.options.home)?;

        let packed = Instant::now();
        self.send(&outgoing, world.resource_mut()).await?;
        self.receive().await?;

        let received = Instant::now();
        self.adopt(world)?;
        self.traffic.waiting += received - packed;
        self.traffic.packing += (packed - started) + received.elapsed();
        self.mid_swap = false;
        Ok(())
    }

    /// Saves the world, and lets the broker forget the letters that the save includes. Call it
    /// after a tick's workload.
    ///
    /// # Errors
    /// If the file cannot be written and synced, in which case the inbox keeps its letters, or the
    /// broker is missing for too long.
    ///
    /// # Panics
    /// If a swap failed or was cancelled, since the save would lack entities.
    pub async fn save(&self, world: &impl Regional) -> Result<(), Error> {
        self.assert_whole();
        world.save_file(&self.options.save_path)?;
        self.post.forget_before(self.mailbox.oldest_needed()).await
    }

    /// The number of swaps so far, with those before the save that it resumed from.
    pub fn tick(&self) -> u64 {
        self.mailbox.tick()
    }

    /// What has passed since it was opened.
    pub fn traffic(&self) -> Traffic {
        Traffic { repeats: self.mailbox.repeats(), ..self.traffic }
    }

    fn assert_whole(&self) {
        assert!(!self.mid_swap, "a swap did not finish: open a new exchange to resume the save");
    }

    async fn send(
        &mut self,
        outgoing: &[border::Outgoing],
        progress: &mut Progress,
    ) -> Result<(), Error> {
        let sends = outgoing.iter().map(|border::Outgoing { to, parcel, .. }| {
            let history = progress.record_sent(*to, parcel);
            self.post.send(*to, Postmark { tick: self.tick(), history }, parcel.as_bytes())
        });
        for (outgoing, messages) in outgoing.iter().zip(try_join_all(sends).await?) {
            self.traffic.count(outgoing, messages);
        }
        Ok(())
    }

    async fn receive(&mut self) -> Result<(), Error> {
        let deadline = Deadline::after(self.options.timeout);
        while self.mailbox.awaited().next().is_some() {
            let Some(delivery) = self.post.receive(deadline).await? else {
                let (regions, tick) = (self.mailbox.awaited().collect(), self.tick());
                return Err(Error::Silent { regions, tick, waited: self.options.timeout });
            };
            let Some(from) = delivery.from else {
                return Err(self.post.blame(delivery.sequence, Fault::Subject(delivery.subject)));
            };
            self.mailbox
                .accept(from, delivery.sequence, &delivery.payload)
                .map_err(|fault| self.post.blame(delivery.sequence, fault))?;
        }
        Ok(())
    }

    /// In the order of the senders and not of arrival, so that a replay gives the same rows.
    fn adopt<W: Regional>(&mut self, world: &mut W) -> Result<(), Error> {
        for (from, letter) in self.mailbox.collect() {
            let parcel = Parcel::from_bytes(letter.bytes);
            let blame = |fault| self.post.blame(letter.sequence, fault);
            world.adopt(&parcel).map_err(|cause| blame(Fault::Parcel { from, cause }))?;
            let progress = world.resource_mut::<Progress>();
            progress.record_received(from, letter.postmark, &parcel).map_err(blame)?;
        }
        world.resource_mut::<Progress>().tick = self.tick();
        Ok(())
    }
}

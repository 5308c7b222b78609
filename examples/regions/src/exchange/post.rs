//! Sending and receiving through the broker, and telling who is at fault when that fails.
//!
//! A letter goes to the subject `<name>.<to>.<from>`, which the receiver's [`Inbox`] stores.

use std::fmt::Display;
use std::time::Duration;

use async_nats::connection::State;
use async_nats::jetstream::context::{PublishError, PublishErrorKind};
use async_nats::{Client, jetstream};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::frame::{self, Postmark};
use super::inbox::{Delivery, Inbox};
use super::retry::Deadline;
use super::{Error, Fault, Options, Region};

/// How long the broker has, after a timeout, to show that it is not the one at fault.
const ALIBI: Duration = Duration::from_secs(2);
const DELETIONS_AT_ONCE: usize = 64;

pub(super) struct Post {
    broker: Broker,
    inbox: Inbox,
    name: String,
    home: Region,
}

struct Broker {
    client: Client,
    jetstream: jetstream::Context,
    timeout: Duration,
}

impl Broker {
    fn deadline(&self) -> Deadline {
        Deadline::after(self.timeout)
    }

    fn failed_to(&self, action: impl Into<String>, cause: Option<impl Display>) -> Error {
        let cause = match (self.client.connection_state(), cause) {
            (State::Connected, Some(cause)) => cause.to_string(),
            (State::Connected, None) => "it gave no answer".into(),
            _ => "the connection is lost".into(),
        };
        Error::Broker { action: action.into(), waited: self.timeout, cause }
    }
}

impl Post {
    pub(super) async fn open(client: Client, options: &Options) -> Result<Self, Error> {
        let Options { name, home, timeout, .. } = options.clone();
        let mut jetstream = jetstream::new(client.clone());
        jetstream.set_timeout(timeout);
        let broker = Broker { client, jetstream, timeout };
        let opened =
            broker.deadline().retry(async || Inbox::open(&broker.jetstream, options).await);
        let inbox = opened.await.map_err(|cause| broker.failed_to("open a stream", cause))?;
        Ok(Self { broker, inbox, name, home })
    }

    /// Returns the number of messages, once the broker has stored them all.
    pub(super) async fn send(
        &self,
        to: Region,
        postmark: Postmark,
        letter: &[u8],
    ) -> Result<usize, Error> {
        let (broker, subject) = (&self.broker, format!("{}.{to}.{}", self.name, self.home));
        let messages = frame::split(postmark, letter, broker.client.max_payload());
        let count = messages.len();
        // One at a time, so that a part that is sent again cannot fall behind a later one.
        for message in messages {
            let publish =
                async || broker.jetstream.publish(subject.clone(), message.clone()).await?.await;
            if let Err(cause) = broker.deadline().retry(publish).await {
                return Err(self.undelivered(to, subject, cause).await);
            }
        }
        Ok(count)
    }

    /// `None` if the broker is well, but nothing came in time.
    pub(super) async fn receive(&mut self, deadline: Deadline) -> Result<Option<Delivery>, Error> {
        let next = async || self.inbox.next(&self.broker.client).await;
        match deadline.retry(next).await {
            Ok(delivery) => Ok(Some(delivery)),
            Err(_) => self.check_broker().await.map(|()| None),
        }
    }

    pub(super) async fn forget_before(&self, end: u64) -> Result<(), Error> {
        let Self { broker, inbox, .. } = self;
        let failed = |cause| broker.failed_to(format!("trim {}", inbox.name()), cause);
        let first = broker.deadline().retry(async || inbox.first_sequence().await);
        let sequences = stream::iter(first.await.map_err(failed)?..end).map(Ok);
        let delete = |sequence| {
            broker.deadline().retry(async move || inbox.delete(&broker.jetstream, sequence).await)
        };
        sequences.try_for_each_concurrent(DELETIONS_AT_ONCE, delete).await.map_err(failed)
    }

    pub(super) fn blame(&self, sequence: u64, fault: Fault) -> Error {
        Error::Message { stream: self.inbox.name().into(), sequence, fault }
    }

    async fn undelivered(&self, to: Region, subject: String, cause: Option<PublishError>) -> Error {
        if cause.as_ref().is_none_or(|cause| cause.kind() != PublishErrorKind::StreamNotFound) {
            return self.broker.failed_to(format!("store a message on `{subject}`"), cause);
        }
        let absent = Error::Absent { region: to, subject, waited: self.broker.timeout };
        self.check_broker().await.err().unwrap_or(absent)
    }

    async fn check_broker(&self) -> Result<(), Error> {
        let read = async || self.inbox.read_on(&self.broker.client).await.map(drop);
        let outcome = Deadline::after(ALIBI).retry(read).await;
        outcome
            .map_err(|cause| self.broker.failed_to(format!("serve {}", self.inbox.name()), cause))
    }
}

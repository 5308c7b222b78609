//! A region's own stream. Each call here is one try.

use async_nats::jetstream::consumer::DeliverPolicy;
use async_nats::jetstream::consumer::push::{Ordered, OrderedConfig};
use async_nats::jetstream::response::Response;
use async_nats::jetstream::stream::{Config, DiscardPolicy, StorageType, Stream};
use async_nats::jetstream::{self, Context, ErrorCode};
use bytes::Bytes;
use futures_util::StreamExt;
use serde::Serialize;
use serde::de::IgnoredAny;

use super::{Options, Region, limit};

/// A message from the inbox.
pub(super) struct Delivery {
    pub(super) sequence: u64,
    pub(super) subject: String,
    /// The subject's last token, if that is a region.
    pub(super) from: Option<Region>,
    pub(super) payload: Bytes,
}

/// Nothing is acknowledged. A process reads the stream from its start, and a save cuts that off.
pub(super) struct Inbox {
    stream: Stream,
    reader: Option<Ordered>,
    last_sequence: u64,
}

#[derive(Serialize)]
struct DeleteRequest {
    seq: u64,
    no_erase: bool,
}

impl Inbox {
    pub(super) async fn open(
        jetstream: &Context,
        Options { name, home, inbox_bytes, .. }: &Options,
    ) -> Result<Self, async_nats::Error> {
        let subject = format!("{name}.{home}.*");
        let config = Config {
            name: format!("{name}_{home}"),
            subjects: vec![subject.clone()],
            storage: StorageType::File,
            max_bytes: *inbox_bytes,
            discard: DiscardPolicy::New,
            ..Config::default()
        };
        let stream = jetstream.get_or_create_stream(config).await?;
        limit::set(jetstream, &stream.cached_info().config.name, &subject, *inbox_bytes).await?;
        Ok(Self { stream, reader: None, last_sequence: 0 })
    }

    pub(super) fn name(&self) -> &str {
        &self.stream.cached_info().config.name
    }

    /// If this fails or is cancelled, the next call carries on with a new consumer.
    pub(super) async fn next(
        &mut self,
        client: &async_nats::Client,
    ) -> Result<Delivery, async_nats::Error> {
        let mut reader = match self.reader.take() {
            Some(reader) => reader,
            None => self.read_on(client).await?,
        };
        let message = reader.next().await.ok_or("the subscription ended")??;
        self.last_sequence = message.info()?.stream_sequence;
        self.reader = Some(reader);

        let jetstream::Message { message, .. } = message;
        let from = message.subject.rsplit_once('.').and_then(|(_, from)| from.parse().ok());
        let (sequence, subject) = (self.last_sequence, message.subject.to_string());
        Ok(Delivery { sequence, subject, from, payload: message.payload })
    }

    pub(super) async fn read_on(
        &self,
        client: &async_nats::Client,
    ) -> Result<Ordered, async_nats::Error> {
        let start_sequence = self.last_sequence + 1;
        let config = OrderedConfig {
            deliver_subject: client.new_inbox(),
            deliver_policy: DeliverPolicy::ByStartSequence { start_sequence },
            ..OrderedConfig::default()
        };
        Ok(self.stream.create_consumer(config).await?.messages().await?)
    }

    /// It can go back: a broker that is killed may forget its latest deletions.
    pub(super) async fn first_sequence(&self) -> Result<u64, async_nats::Error> {
        Ok(self.stream.get_info().await?.state.first_sequence.max(1))
    }

    /// A purge would take many at once, but nats-server 2.9 then rewrites its file in place, and
    /// loses the newer messages if it is killed meanwhile. `Stream::delete_message` has the server
    /// overwrite the message, which is in place too.
    pub(super) async fn delete(
        &self,
        jetstream: &Context,
        sequence: u64,
    ) -> Result<(), async_nats::Error> {
        let subject = format!("STREAM.MSG.DELETE.{}", self.name());
        let request = DeleteRequest { seq: sequence, no_erase: true };
        match jetstream.request::<_, _, Response<IgnoredAny>>(subject, &request).await? {
            Response::Err { error } if !is_gone(&error) => Err(error.into()),
            _ => Ok(()),
        }
    }
}

/// The server has no code of its own for a message from before the stream's first.
fn is_gone(error: &jetstream::Error) -> bool {
    error.error_code() == ErrorCode::SEQUENCE_NOT_FOUND
        || error.to_string().contains("no message found")
}

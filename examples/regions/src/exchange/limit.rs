//! Changing the limit of an inbox that exists, and nothing else about it.

use async_nats::Error;
use async_nats::jetstream::Context;
use async_nats::jetstream::response::Response;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Deserialize)]
struct Info {
    config: Settings,
    state: State,
}

#[derive(Deserialize)]
struct State {
    messages: u64,
}

/// The client's own `Config` drops the settings that it does not know, and an update erases them.
#[derive(Clone, Serialize, Deserialize)]
struct Settings {
    max_bytes: i64,
    #[serde(default)]
    subjects: Vec<String>,
    #[serde(flatten)]
    operators_own: Map<String, Value>,
}

impl Settings {
    fn with_subject(mut self, old: &str, new: &str) -> Self {
        self.subjects.iter_mut().filter(|it| *it == old).for_each(|it| new.clone_into(it));
        self
    }
}

/// Gives a stream the limit `bytes`, unless that is lower and the stream holds letters: the broker
/// would delete those that no longer fit.
pub(super) async fn set(
    jetstream: &Context,
    stream: &str,
    subject: &str,
    bytes: i64,
) -> Result<(), Error> {
    let ask = async |verb: &str, request: Value| -> Result<Info, Error> {
        match jetstream.request(format!("STREAM.{verb}.{stream}"), &request).await? {
            Response::Ok(info) => Ok(info),
            Response::Err { error } => Err(error.into()),
        }
    };
    let room = |limit: i64| if limit > 0 { limit } else { i64::MAX };
    let mut found = ask("INFO", json!({})).await?;
    let is_lower = room(bytes) < room(found.config.max_bytes);

    // No letter may arrive between counting and shrinking. A sender tries again meanwhile.
    let closed = format!("{subject}.closed");
    if is_lower && found.state.messages == 0 {
        ask("UPDATE", json!(found.config.with_subject(subject, &closed))).await?;
        found = ask("INFO", json!({})).await?;
    }

    // This also reopens a stream that a killed process left closed.
    let mut wanted = found.config.clone().with_subject(&closed, subject);
    if !is_lower || found.state.messages == 0 {
        wanted.max_bytes = bytes;
    }
    if room(wanted.max_bytes) != room(found.config.max_bytes)
        || wanted.subjects != found.config.subjects
    {
        ask("UPDATE", json!(wanted)).await?;
    }
    Ok(())
}

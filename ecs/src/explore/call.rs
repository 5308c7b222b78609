//! The API's requests, and their way from the server's thread to the program's and back.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use hyper::StatusCode;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use tokio::sync::oneshot;

use crate::{AnyId, reflect};

/// It becomes JSON on the server's thread, where that costs the ticks nothing.
pub(super) type Answer = Result<Box<dyn erased_serde::Serialize + Send>, Refusal>;

pub(super) fn answer(value: impl Serialize + Send + 'static) -> Answer {
    Ok(Box::new(value))
}

pub(super) struct Refusal(pub(super) StatusCode, pub(super) String);

impl Refusal {
    pub(super) fn bad(why: impl Display) -> Self {
        Self(StatusCode::BAD_REQUEST, why.to_string())
    }

    pub(super) fn missing(why: impl Display) -> Self {
        Self(StatusCode::NOT_FOUND, why.to_string())
    }

    /// The request is sound, but this program cannot do it, or not now.
    pub(super) fn cannot(why: impl Display) -> Self {
        Self(StatusCode::CONFLICT, why.to_string())
    }

    pub(super) fn unknown(what: &str, name: &str, known: impl IntoIterator<Item: Display>) -> Self {
        let known = Vec::from_iter(known.into_iter().map(|it| format!("`{it}`"))).join(", ");
        let known = if known.is_empty() { "none" } else { &known };
        Self::bad(format_args!("there is no {what} `{name}`; there are {known}"))
    }
}

impl From<reflect::Error> for Refusal {
    fn from(error: reflect::Error) -> Self {
        if error.kind() == reflect::ErrorKind::NotFound {
            Self::missing(error)
        } else {
            Self::bad(error)
        }
    }
}

/// An id as it prints.
#[derive(Clone, Copy)]
pub(super) struct Named(pub(super) AnyId);

impl<'de> Deserialize<'de> for Named {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from)?.parse().map(Self).map_err(serde::de::Error::custom)
    }
}

impl Serialize for Named {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&self.0)
    }
}

macro_rules! arguments {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $ty:ty),* })*) => {$(
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct $name { $($(#[$attribute])* pub(super) $field: $ty),* }
    )*};
}

arguments! {
    Nothing {}
    Frame {
        width: Option<u16>, height: Option<u16>, x: Option<f64>, y: Option<f64>, scale: Option<f64>,
        #[serde(default)] z: u32, #[serde(default)] layer: Vec<String>, colour: Option<String>,
        selected: Option<Named>, #[serde(default)] follow: bool, after: Option<u64>
    }
    Pick { x: f64, y: f64, radius: f64, #[serde(default)] z: u32, #[serde(default)] layer: Vec<String> }
    Rows {
        archetype: String, #[serde(default)] offset: usize, limit: Option<usize>,
        sort: Option<String>, #[serde(default)] descending: bool,
        #[serde(default)] with: Vec<String>, #[serde(default)] without: Vec<String>,
        #[serde(default, rename = "where")] tests: Vec<String>
    }
    OneEntity { id: Named }
    OneResource { name: String }
    Step { ticks: Option<u32> }
    Speed { ticks_per_second: Option<f64> }
    NewValue { entity: Option<Named>, name: String, value: Box<RawValue> }
    NewStart { #[serde(default)] parameters: BTreeMap<String, Box<RawValue>> }
    OneSnapshot { snapshot: usize }
}

pub(super) enum Read {
    World,
    Map(Frame),
    Pick(Pick),
    Entities(Rows),
    Entity(OneEntity),
    Resource(OneResource),
    Series,
    Systems,
}

pub(super) enum Change {
    Pause,
    Resume,
    Step(Step),
    Speed(Speed),
    Edit(NewValue),
    Restart(NewStart),
    Keep,
    Restore(OneSnapshot),
    Forget(OneSnapshot),
}

pub(super) enum Request {
    Status,
    Read(Read),
    Change(Change),
}

fn from_query<T: DeserializeOwned>(query: &str) -> Result<T, Refusal> {
    serde_path_to_error::deserialize(serde_html_form::Deserializer::from_bytes(query.as_bytes()))
        .map_err(Refusal::bad)
}

fn from_body<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    let mut json = serde_json::Deserializer::from_slice(if body.is_empty() { b"{}" } else { body });
    let value = serde_path_to_error::deserialize(&mut json).map_err(Refusal::bad)?;
    json.end().map(|()| value).map_err(Refusal::bad)
}

impl Request {
    pub(super) fn get(name: &str, query: &str) -> Result<Self, Refusal> {
        let bare = |request| from_query(query).map(|Nothing {}| request);
        Ok(Self::Read(match name {
            "status" => return bare(Self::Status),
            "world" => return bare(Self::Read(Read::World)),
            "series" => return bare(Self::Read(Read::Series)),
            "systems" => return bare(Self::Read(Read::Systems)),
            "map" => Read::Map(from_query(query)?),
            "pick" => Read::Pick(from_query(query)?),
            "entities" => Read::Entities(from_query(query)?),
            "entity" => Read::Entity(from_query(query)?),
            "resource" => Read::Resource(from_query(query)?),
            _ => {
                return Err(Refusal::missing(format_args!(
                    "there is no `{name}` to GET; a change is a POST"
                )));
            }
        }))
    }

    pub(super) fn post(name: &str, body: &[u8]) -> Result<Self, Refusal> {
        let bare = |change| from_body(body).map(|Nothing {}| change);
        Ok(Self::Change(match name {
            "pause" => bare(Change::Pause)?,
            "resume" => bare(Change::Resume)?,
            "keep" => bare(Change::Keep)?,
            "step" => Change::Step(from_body(body)?),
            "speed" => Change::Speed(from_body(body)?),
            "edit" => Change::Edit(from_body(body)?),
            "restart" => Change::Restart(from_body(body)?),
            "restore" => Change::Restore(from_body(body)?),
            "forget" => Change::Forget(from_body(body)?),
            _ => {
                return Err(Refusal::missing(format_args!(
                    "there is no `{name}` to POST; a read is a GET"
                )));
            }
        }))
    }
}

/// Whoever takes it first decides about a call: the program by answering, or the server by giving up. So a
/// change is never made after its sender has heard that it was not.
#[derive(Clone, Default)]
pub(super) struct Claim(Arc<AtomicBool>);

impl Claim {
    pub(super) fn take(&self) -> bool {
        !self.0.swap(true, Relaxed)
    }
}

pub(super) struct Call {
    pub(super) request: Request,
    pub(super) claim: Claim,
    pub(super) reply: oneshot::Sender<Answer>,
}

impl Call {
    /// Returns whether the call is still to be answered.
    pub(super) fn take(&self) -> bool {
        !self.reply.is_closed() && self.claim.take()
    }

    pub(super) fn answer(self, answer: Answer) {
        // The browser may have gone.
        _ = self.reply.send(answer);
    }
}

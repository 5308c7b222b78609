//! A program that runs ticks on a thread of its own, and a script's requests to it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, JoinHandle};

use ecs::explore::{Explorable, Explorer};
use ecs::prelude::*;
use serde_json::{Value, json};

/// The status, and the body.
pub type Reply = (u16, Value);

pub struct Script {
    pub host: String,
    /// With a slash at each end.
    pub root: String,
}

impl Script {
    pub fn of(url: &str) -> Self {
        let (host, token) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
        Self { host: host.to_owned(), root: format!("/{token}") }
    }

    pub fn begin(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    pub fn raw(&self, text: &str) -> Reply {
        let mut reply = Vec::new();
        // A server that refuses to read on resets the connection after its answer.
        _ = self.begin(text).read_to_end(&mut reply);
        let reply = String::from_utf8(reply).unwrap();
        let body = reply.split_once("\r\n\r\n").unwrap().1;
        (reply[9..12].parse().unwrap(), serde_json::from_str(body).unwrap_or_else(|_| json!(body)))
    }

    pub fn text(&self, method: &str, name: &str, body: &str) -> String {
        let name =
            name.replace('#', "%23").replace(' ', "+").replace('>', "%3E").replace('<', "%3C");
        let Self { host, root } = self;
        format!(
            "{method} {root}api/{name} HTTP/1.1\r\nHost: {host}\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
    }

    pub fn try_get(&self, name: &str) -> Reply {
        self.raw(&self.text("GET", name, ""))
    }

    pub fn try_post(&self, name: &str, body: Value) -> Reply {
        self.raw(&self.text("POST", name, &body.to_string()))
    }

    #[track_caller]
    pub fn get(&self, name: &str) -> Value {
        accepted(self.try_get(name))
    }

    #[track_caller]
    pub fn post(&self, name: &str, body: Value) -> Value {
        accepted(self.try_post(name, body))
    }

    #[track_caller]
    pub fn field(&self, id: &str, name: &str) -> Value {
        let entity = self.get(&format!("entity?id={id}"));
        entity["fields"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap().clone()
    }
}

#[track_caller]
fn accepted((status, body): Reply) -> Value {
    assert_eq!(status, 200, "{body}");
    body
}

#[track_caller]
pub fn assert_refused((status, body): Reply, expected: u16, words: &str) {
    assert!(
        status == expected && body["error"].as_str().is_some_and(|it| it.contains(words)),
        "{status} {body}"
    );
}

/// One member of each item.
pub fn each(list: &Value, member: &str) -> Value {
    list.as_array().unwrap().iter().map(|it| it[member].clone()).collect()
}

pub struct Program<W> {
    pub script: Script,
    is_over: Arc<AtomicBool>,
    thread: JoinHandle<(W, u64)>,
}

impl<W> std::ops::Deref for Program<W> {
    type Target = Script;

    fn deref(&self) -> &Script {
        &self.script
    }
}

impl<W: Explorable + Send> Program<W> {
    pub fn start(mut explorer: Explorer<W>, (mut world, mut tick): (W, Workload<W>)) -> Self {
        let (script, is_over) = (Script::of(explorer.url()), Arc::new(AtomicBool::new(false)));
        let must_end = Arc::clone(&is_over);
        let thread = thread::spawn(move || {
            let mut ticks = 0;
            loop {
                explorer.between_ticks(&mut world, &mut tick);
                if must_end.load(Relaxed) {
                    return (world, ticks);
                }
                tick.run(&mut world);
                ticks += 1;
            }
        });
        Self { script, is_over, thread }
    }

    /// It allows changes, and has run no tick.
    pub fn paused(program: (W, Workload<W>)) -> Self {
        Self::paused_with(Explorer::serve().unwrap(), program)
    }

    pub fn paused_with(mut explorer: Explorer<W>, program: (W, Workload<W>)) -> Self {
        explorer.pause("for the test");
        Self::start(explorer.allow_changes(), program)
    }

    /// The world, and the number of ticks that have run.
    pub fn end(self) -> (W, u64) {
        self.is_over.store(true, Relaxed);
        // The program may have gone already.
        let wake = TcpStream::connect(&self.host).and_then(|mut stream| {
            stream.write_all(self.text("POST", "resume", "").as_bytes()).map(|()| stream)
        });
        let outcome = self.thread.join().unwrap();
        drop(wake);
        outcome
    }
}

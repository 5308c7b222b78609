//! The `tracing` feature. It has a process to itself, since a subscriber is global.

use std::fmt::Debug;
use std::sync::Mutex;

use ecs::prelude::*;
use tracing::field::Field;
use tracing::span::Attributes;
use tracing_subscriber::layer::{Context, SubscriberExt};

static SPANS: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Recorder;

impl<S: tracing::Subscriber> tracing_subscriber::Layer<S> for Recorder {
    fn on_new_span(&self, span: &Attributes, _: &tracing::Id, _: Context<S>) {
        span.record(&mut |field: &Field, value: &dyn Debug| {
            SPANS.lock().unwrap().push(format!("{} {field}={value:?}", span.metadata().name()));
        });
    }
}

world! { struct Sim {} }

#[system]
fn idle() {}

#[test]
fn each_step_runs_in_a_span_with_its_name() {
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(Recorder)).unwrap();
    workload![idle].run(&mut Sim::new());
    assert_eq!(*SPANS.lock().unwrap(), [r#"system name="idle""#, r#"system name="cleanup""#]);
}

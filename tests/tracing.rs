//! The `tracing` feature. It has a process to itself, since a subscriber is global.

use std::fmt::Debug;
use std::sync::{Barrier, Mutex};
use std::thread;

use ecs::prelude::*;
use tracing::field::Field;
use tracing::span::Attributes;
use tracing_subscriber::layer::{Context, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;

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

#[test]
fn spans_keep_their_parent_and_subscriber_on_other_threads() {
    static PARENTS: Mutex<Vec<(thread::ThreadId, Option<&str>)>> = Mutex::new(Vec::new());
    static BOTH_STARTED: Barrier = Barrier::new(2);

    struct Parents;

    impl<S: tracing::Subscriber + for<'a> LookupSpan<'a>> tracing_subscriber::Layer<S> for Parents {
        fn on_new_span(&self, _: &Attributes, id: &tracing::Id, spans: Context<S>) {
            let parent = spans.span(id).unwrap().parent().map(|parent| parent.name());
            PARENTS.lock().unwrap().push((thread::current().id(), parent));
        }
    }

    let meet = || _ = BOTH_STARTED.wait();
    let mut tick = workload![meet, meet];
    tick.set_parallelism(ecs::Parallelism::Always);
    rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap().install(|| {
        tracing::subscriber::with_default(tracing_subscriber::registry().with(Parents), || {
            tracing::info_span!("frame").in_scope(|| tick.run(&mut Sim::new()));
        });
    });
    let [(_, None), first, second, _cleanup] = PARENTS.lock().unwrap()[..] else { panic!() };
    assert!(first.0 != second.0 && first.1 == Some("frame") && second.1 == Some("frame"));
}

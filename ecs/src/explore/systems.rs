//! The plan, the time of each step, and the memory.

use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use crate::{ColumnSchema, Plan, Schema, StepTiming, Timings, Workload, World};

const WATCHED_FOR: Duration = Duration::from_secs(10);

/// Times the steps only while somebody looks, since that costs even a long tick 2%.
#[derive(Default)]
pub(super) struct Stopwatch {
    /// Timings that the program has asked for are left alone.
    has_started_it: bool,
    pub(super) read_at: Option<Instant>,
}

impl Stopwatch {
    pub(super) fn adjust<W: World>(&mut self, tick: &mut Workload<W>, now: Instant) {
        let is_wanted = self.read_at.is_some_and(|at| now - at < WATCHED_FOR);
        if is_wanted != tick.is_timed() && (is_wanted || self.has_started_it) {
            tick.record_timings(is_wanted);
            self.has_started_it = is_wanted;
        }
    }
}

fn time(timing: &StepTiming) -> Json {
    let [median, worst, total] =
        [timing.median, timing.worst, timing.total].map(|it| it.as_secs_f64() * 1e3);
    json!({ "runs": timing.runs, "median_ms": median, "worst_ms": worst, "total_ms": total })
}

pub(super) fn plan(plan: &Plan, timings: &Timings) -> Json {
    // Namesakes are listed in one order on both sides.
    let mut times = Vec::from_iter(&timings.steps);
    let mut stages = Vec::new();
    for steps in &plan.stages {
        stages.push(Vec::from_iter(steps.iter().map(|step| {
            let timing =
                times.iter().position(|it| it.name == step.name).map(|at| times.remove(at));
            json!({
                "name": step.name,
                "inserted": step.inserted,
                "exclusive": step.exclusive,
                "conditions": step.conditions,
                "waits_for": step.waits_for,
                "tiles": step.tiles,
                "time": timing.map(time),
            })
        })));
    }
    let tiles = plan.tiles.iter().map(|it| json!({ "archetypes": it.archetypes, "in_order": it.in_order, "ended_by": it.ended_by }));
    json!({ "stages": stages, "tiles": Json::from_iter(tiles), "time": time(&timings.whole) })
}

pub(super) fn memory(schema: &Schema) -> Json {
    let column = |it: &ColumnSchema| json!({ "name": it.name, "bytes": it.bytes });
    let tables = schema.tables.iter().map(|table| {
        let sets = table.subscriptions.iter().map(|it| json!({ "name": it.name, "len": it.len, "bytes": it.bytes }));
        let parts = Json::from_iter(table.columns.iter().map(column).chain(sets));
        json!({ "name": table.name, "kind": "archetype", "len": table.len, "bytes": table.bytes, "parts": parts })
    });
    let relations = schema.relations.iter().map(|it| (&it.name, "relation", it.len, it.bytes));
    let events = schema.events.iter().map(|it| (&it.name, "events", it.len, it.bytes));
    let other = |(name, kind, len, bytes)| json!({ "name": name, "kind": kind, "len": len, "bytes": bytes, "parts": [] });
    tables.chain(relations.chain(events).map(other)).collect()
}

/// The clients that lose most, and of those that lose alike the first.
#[cfg(feature = "replicate")]
pub(super) fn clients(server: &crate::replicate::Server) -> Json {
    const MAX_LISTED: usize = 100;
    let mut all = Vec::from_iter(server.clients().map(|client| (client, server.loss(client))));
    all.sort_by(|a, b| b.1.unwrap_or(1.0).total_cmp(&a.1.unwrap_or(1.0)));
    let listed = all.iter().take(MAX_LISTED).map(|&(client, loss)| {
        json!({
            "client": client,
            "avatar": server.avatar(client).map(|it| it.to_string()),
            "view": server.view(client).count(),
            "bytes": server.packet(client).map_or(0, <[u8]>::len),
            "loss": loss,
        })
    });
    json!({ "total": all.len(), "listed": Json::from_iter(listed) })
}

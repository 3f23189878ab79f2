//! A what-if, as a file.

use serde_json::{Value, json};

use super::json::{SCHEMA, window};
use crate::query::whatif::{IdlePolicy, PoolAnswer, WhatIf};
use crate::{Scope, render, views};

/// The answer in a sentence, the pools and the notes.
pub fn text(answer: &WhatIf) -> String {
    let policy = answer.idle_policy.iter().map(|policy| views::whatif::policy_sentence(policy) + "\n");
    let table = render::text::table(&views::whatif::table(answer));
    format!("{}\n{}\n{table}", crate::format::printable(&views::whatif::sentence(answer)), policy.collect::<String>())
}

/// Unrounded, with null for what is not known.
pub fn json(scope: &Scope, answer: &WhatIf) -> Value {
    let pool = |own: &PoolAnswer| {
        json!({
            "pool": own.pool,
            "gpus": crate::contract::Cell::from(own.gpus).json(crate::contract::Unit::Count),
            "gpus_from": own.gpus_from,
            "recorded": own.recorded,
            "replayed_waiting_gpu_hours": own.replayed.map(|[free, held]| json!({ "free": free, "held": held })),
            "scenario": own.scenario,
        })
    };
    let policy = |own: &IdlePolicy| {
        json!({
            "after_seconds": own.after_seconds,
            "jobs": own.jobs,
            "freed_gpu_hours": own.freed_gpu_hours,
            "jobs_that_worked_later": own.jobs_that_worked_later,
            "jobs_unmeasured_later": own.jobs_unmeasured_later,
            "lost_gpu_hours": own.lost_gpu_hours,
        })
    };
    json!({
        "schema": SCHEMA,
        "change": answer.change,
        "pools": answer.pools.iter().map(pool).collect::<Value>(),
        "idle_policy": answer.idle_policy.as_ref().map(policy),
        "notes": answer.notes,
        "filter": render::json::filter(scope),
        "window": window(scope),
        "basis": super::about::json(scope),
    })
}

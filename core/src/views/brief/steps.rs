//! The recommended actions, each with its worth.

use super::super::Builder;
use super::super::whatif::between;
use super::short;
use crate::contract::{Table, Unit};
use crate::engine::ledger::Class;
use crate::engine::waits::Basis;
use crate::format::{amount, duration, money, percent, plural};
use crate::query::brief::{Aim, Brief, Step};
use crate::query::verdict::{Advice, Remedy, Trial, USUAL_IDLE_SECONDS, Verdict};

/// One step in words.
pub struct Wording {
    /// Its name in the JSON.
    pub key: &'static str,
    pub action: String,
    pub reason: String,
    pub worth: String,
}

pub fn wording(brief: &Brief, step: &Step) -> Wording {
    let (key, action, reason) = match step.aim {
        Aim::Waiting(pool, trial) => return of_waiting(brief, step, pool, trial),
        Aim::Waste(Class::Ghost) => {
            ("ghost", "Stop jobs that are stuck", "They looked busy, and their GPUs computed next to nothing.")
        }
        Aim::Waste(Class::Parked) => (
            "parked",
            "Free GPUs that are kept on standby",
            "A program sat on them that nobody was using. A time-out would free them.",
        ),
        Aim::Waste(_) => (
            "idle",
            "Take back GPUs that are reserved and not used",
            "Jobs held GPUs and gave them no work. Warn their owners, or end such jobs.",
        ),
        Aim::Failures => (
            "failed",
            "Have large jobs tested with a short run first",
            "This time went to jobs that ended in an error.",
        ),
        Aim::TimeOuts => (
            "timed_out",
            "Have long jobs save their progress",
            "These jobs were stopped at their time limit, and lost whatever they had not saved.",
        ),
        Aim::LightWork => {
            ("low", "Move light work to smaller or shared GPUs", "Jobs used a small part of the GPUs that they held.")
        }
        Aim::Unmeasured => (
            "unmeasured",
            "Start recording what the GPUs do",
            "The software is free. Without it, nobody could tell work from waste.",
        ),
    };
    let (hours, pricing) = (plural(step.hours, "GPU-hour"), &brief.scope.settings().pricing);
    let size = match &step.largest {
        Some((name, part)) => format!("That was {hours}, and {} had {} of them.", short(name), percent(*part)),
        None => format!("That was {hours}."),
    };
    let worth = step.cost.map_or(hours, |cost| money(cost, &pricing.currency));
    let worth =
        if let Aim::Unmeasured = step.aim { format!("Sheds light on {worth}") } else { format!("Up to {worth}") };
    Wording { key, action: action.to_owned(), reason: format!("{reason} {size}"), worth }
}

fn of_waiting(brief: &Brief, step: &Step, pool: &Verdict, trial: Option<&Trial>) -> Wording {
    let place = match () {
        _ if brief.queue.as_ref().is_some_and(|queue| queue.is_one_pool) => String::new(),
        _ if brief.naming.hides(&pool.name) => " in the busiest queue".to_owned(),
        _ => format!(" in the “{}” queue", short(&pool.name)),
    };
    let (key, action, reason) = match (pool.advice, trial.map(|own| own.remedy)) {
        (_, Some(Remedy::Buy(gpus))) => {
            ("buy", format!("Consider {}{place}", plural(gpus as f64, "more GPU")), "Too few were free.".to_owned())
        }
        (Advice::Buy, _) => ("buy", format!("Consider more GPUs{place}"), "Too few were free.".to_owned()),
        (_, Some(Remedy::CancelIdle)) => (
            "reclaim",
            format!("End unused reservations before buying{place}"),
            format!(
                "Too few GPUs were free. This ends a job after {} without work.",
                duration(USUAL_IDLE_SECONDS.into())
            ),
        ),
        (Advice::Reclaim, _) => (
            "reclaim",
            format!("Cut waste before buying{place}"),
            format!(
                "Too few GPUs were free. This takes back {}% of the waste.",
                amount(brief.scope.settings().reclaim_percent)
            ),
        ),
        (Advice::ChangeLimit, _) => (
            "change_limit",
            format!("Review the usage limits{place}"),
            match pool.is_limit_inferred() {
                true => "The pattern of the jobs suggests that people waited at a limit.".to_owned(),
                false => "People waited because they were at a limit.".to_owned(),
            },
        ),
        (Advice::Pack, _) => {
            ("pack", format!("Place jobs more tightly{place}"), "GPUs were free, but scattered or blocked.".to_owned())
        }
        _ => (
            "explain",
            format!("Find out why jobs wait{place} before buying"),
            "They had room, and the records do not show why they did not start.".to_owned(),
        ),
    };
    let currency = &brief.scope.settings().pricing.currency;
    let cost = trial
        .and_then(|own| own.cost)
        .map(|cost| format!(" At our prices, that costs about {} a year.", money(cost, currency)));
    let basis = match trial.and(pool.gpus.zip(pool.basis)) {
        Some((gpus, Basis::Peaks)) => format!(" This assumes the same jobs, and {} today.", plural(gpus, "GPU")),
        _ => trial.map(|_| " This assumes the same jobs.".to_owned()).unwrap_or_default(),
    };
    let left = |own: &Trial| between(own.forecast.waiting_gpu_hours, amount).replace(" to ", "–");
    let instead = pool.reclaiming().filter(|_| pool.advice == Advice::Buy);
    let instead = instead
        .map(|own| format!(" Cutting waste instead would leave {} GPU-hours of waiting.", left(own)))
        .unwrap_or_default();
    let doubt = if pool.is_marginal { " The waiting is slight." } else { "" };
    let worth = match trial.map(left) {
        Some(left) => format!("Cuts {} of waiting to {left}", plural(step.hours, "GPU-hour")),
        None => format!("{} of waiting at stake", plural(step.hours, "GPU-hour")),
    };
    Wording { key, action, reason: format!("{reason}{doubt}{}{instead}{basis}", cost.unwrap_or_default()), worth }
}

pub fn section(page: &mut Builder, brief: &Brief) {
    let all: Vec<Wording> = brief.steps().iter().map(|step| wording(brief, step)).collect();
    page.section("actions", "What we recommend");
    if all.is_empty() {
        return page.text("These records give no ground for any action.");
    }
    let table = Table::of("brief_actions", "", &all)
        .column("action", "Action", Unit::Prose, |own| &*own.action)
        .column("reason", "Why", Unit::Prose, |own| &*own.reason)
        .column("worth", "Worth in this period", Unit::Prose, |own| &*own.worth)
        .note("Time that is freed makes room for other work. It is not cash.")
        .done();
    page.table(table);
}

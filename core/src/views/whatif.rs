//! A what-if of the user's own, and idle policies tried on the past.

use super::Builder;
use crate::contract::{Action, Input, Page, Purpose, Section, Table, Unit, ViewOption};
use crate::format::{amount, capitalize, duration, percent, plural, shell_word};
use crate::query::whatif::{self, Bench, IdlePolicy, PoolAnswer, Range, Scenario, WhatIf};
use crate::query::{Need, ratio};
use crate::time::HOUR;

const IDLE_SECONDS: [u32; 6] = {
    const H: u32 = HOUR as u32;
    [H / 2, H, 2 * H, 4 * H, 8 * H, 24 * H]
};
const MOST_FIELDS: usize = 12;

/// `1,200 to 3,400`
pub fn between(range: Range, show: fn(f64) -> String) -> String {
    let (low, high) = (show(range.low), show(range.high));
    if low == high { format!("about {low}") } else { format!("{low} to {high}") }
}

/// How well the replays without any change match the record.
pub fn reproduction(recorded: f64, replayed: Option<[f64; 2]>) -> String {
    let Some([Some(free), Some(held)]) = replayed.map(|own| own.map(|hours| ratio(hours, recorded))) else {
        return String::new();
    };
    format!(
        "Without any change, the replay behind the high end gives {} of the recorded waiting, and that behind the low end {}.",
        percent(held),
        percent(free)
    )
}

pub fn sentence(answer: &WhatIf) -> String {
    let pool = |own: &PoolAnswer| {
        let (recorded, range) = (own.recorded.waiting_gpu_hours?, own.scenario?.waiting_gpu_hours);
        (recorded > 0.0 || range.high > 0.0).then(|| {
            format!("{} GPU-hours in {}, against {} recorded", between(range, amount), own.pool, amount(recorded))
        })
    };
    let is_moved = |own: &&PoolAnswer| {
        let figures = own.scenario.map(|own| own.waiting_gpu_hours).zip(own.recorded.waiting_gpu_hours);
        figures.is_some_and(|(range, recorded)| range.high < 0.99 * recorded || range.low > 1.01 * recorded)
    };
    let is_any_moved = answer.pools.iter().any(|own| is_moved(&own));
    let told = answer.pools.iter().filter(|own| !is_any_moved || is_moved(own));
    let pools: Vec<String> = told.filter_map(pool).take(3).collect();
    match () {
        _ if answer.pools.iter().all(|own| own.scenario.is_none()) => {
            "The recorded waits cannot be replayed, so there is no figure.".to_owned()
        }
        _ if pools.is_empty() => {
            format!("With {}, nothing would have waited where the replay gives a figure.", answer.change)
        }
        _ => format!("With {}, jobs would have waited {}.", answer.change, pools.join("; ")),
    }
}

pub fn policy_sentence(policy: &IdlePolicy) -> String {
    let after = duration(policy.after_seconds.into());
    if policy.jobs == 0 {
        return format!("Cancelling after {after} idle would have ended no job.");
    }
    let wrong = match policy.jobs_that_worked_later {
        0 => "None of them was seen to work later".to_owned(),
        wrong => format!("{} of them worked later, and would have been killed wrongly", amount(wrong as f64)),
    };
    let (jobs, freed) = (plural(policy.jobs as f64, "job"), plural(policy.freed_gpu_hours, "GPU-hour"));
    format!("Cancelling after {after} idle would have ended {jobs} and freed {freed}. {wrong}.")
}

pub fn table(answer: &WhatIf) -> Table {
    let mut table = Table::of("whatif", "", &answer.pools);
    table
        .column("pool", "Pool", Unit::Text, |own| &*own.pool)
        .column("recorded_gpu_hours", "GPU-hours waited", Unit::Amount, |own| own.recorded.waiting_gpu_hours)
        .column("waiting_gpu_hours_low", "Then, low", Unit::Amount, |own| Some(own.scenario?.waiting_gpu_hours.low))
        .column("waiting_gpu_hours_high", "High", Unit::Amount, |own| Some(own.scenario?.waiting_gpu_hours.high))
        .column("recorded_mean_seconds", "Mean wait", Unit::Seconds, |own| own.recorded.wait_mean_seconds)
        .column("wait_mean_seconds_low", "Then, low", Unit::Seconds, |own| Some(own.scenario?.wait_mean_seconds?.low))
        .column("wait_mean_seconds_high", "High", Unit::Seconds, |own| Some(own.scenario?.wait_mean_seconds?.high))
        .column("reproduced", "Reproduced", Unit::Ratio, |own| ratio(own.replayed?[1], own.recorded.waiting_gpu_hours?))
        .column("gpus", "GPUs", Unit::Count, |own| own.gpus)
        .column("gpus_from", "Counted by", Unit::Text, |own| own.gpus_from)
        .note("Reproduced is the waiting of a replay without any change, over what was recorded.");
    answer.notes.iter().for_each(|note| _ = table.note(note));
    table.done()
}

pub fn part(page: &mut Builder) {
    let scope = page.scope;
    page.section("whatif", "What if");
    if page.lacks(Need::GpuHours) || !scope.has_gpu_waits() && scope.has_jobs() && page.lacks(Need::Waits) {
        return;
    }
    let Some(bench) = page.with_causes(|effort| Bench::new(scope, effort)) else { return };
    let Some(scenario) = form(page, &bench) else { return };
    page.section("outcome", "");
    match page.with_causes(|effort| whatif::advance(scope, &scenario, effort)) {
        Some(Ok(answer)) => {
            page.answer(sentence(&answer));
            answer.idle_policy.iter().for_each(|policy| page.text(policy_sentence(policy)));
            page.table(table(&answer));
            page.section(Section::FOLDED, "The same from the command line");
            page.within(&bench.scope, |page| super::explore::command::line(page, "whatif", &[], |_| flags(&scenario)));
        }
        Some(Err(error)) => page.answer(capitalize(&format!("{error}."))),
        None => {}
    }
}

/// `None` if a field cannot be read.
fn form(page: &mut Builder, bench: &Bench) -> Option<Scenario> {
    let (mut scenario, mut is_read) = (Scenario::default(), true);
    for pool in bench.pools.iter().filter(|pool| pool.gpus.is_some() && !pool.name.contains(',')).take(MOST_FIELDS) {
        let (option, label) = (ViewOption::AddedGpus(pool.name.clone()), format!("GPUs added to {}", pool.name));
        let text = page.input(option.clone(), &label, "", Input::Text(Vec::new()));
        let gpus = pool.gpus.unwrap_or(0.0);
        let problem = match Some(text.trim()).filter(|text| !text.is_empty()).map(Scenario::read_count) {
            Some(Ok(count)) if (count as f64) < -gpus => format!("it has only {}", plural(gpus, "GPU")),
            Some(Err(error)) => error.to_string(),
            count => {
                scenario.added_gpus.extend(count.and_then(Result::ok).map(|count| (pool.name.clone(), count)));
                continue;
            }
        };
        page.refuse(option, format!("{label}: {problem}."));
        is_read = false;
    }
    if IdlePolicy::can_be_tried(page.scope) {
        let times = IDLE_SECONDS.map(|seconds| (seconds.to_string(), duration(seconds.into())));
        let choices = [("never".to_owned(), "Never".to_owned())].into_iter().chain(times).collect();
        scenario.cancel_idle_after = page
            .input(ViewOption::CancelIdleAfter, "Cancel idle jobs after", "never", Input::Select(choices))
            .parse()
            .ok();
    }
    scenario.lifts_user_limit =
        page.scope.has_jobs() && page.switch(ViewOption::LiftLimits, "Lift the users' limits", false);
    is_read.then_some(scenario)
}

fn flags(scenario: &Scenario) -> String {
    let gpus = scenario
        .added_gpus
        .iter()
        .map(|(pool, count)| format!("--add-gpus={}", shell_word(&format!("{pool}={count}"))));
    let idle = scenario.cancel_idle_after.map(|seconds| format!("--cancel-idle-after {}m", seconds / 60));
    let flags: Vec<String> =
        gpus.chain(scenario.lifts_user_limit.then(|| "--lift-user-limit".to_owned())).chain(idle).collect();
    flags.join(" ")
}

pub fn idle_part(page: &mut Builder) {
    let scope = page.scope;
    page.section("idle_policy", "An idle policy");
    if page.lacks(Need::GpuUse) {
        return;
    }
    if !IdlePolicy::can_be_tried(scope) {
        return page.text("An idle policy is tried on jobs, and no job's GPU use was measured.");
    }
    let policies = IDLE_SECONDS.map(|seconds| IdlePolicy::of(scope, seconds));
    let chosen = page.option(ViewOption::PolicyListed).and_then(|text| text.parse().ok());
    let chosen = policies.iter().find(|own| Some(own.after_seconds) == chosen).unwrap_or(&policies[1]);
    page.answer(policy_sentence(chosen));
    let list = |policy: &IdlePolicy, is_wrong: bool| {
        let options = [
            ViewOption::PolicyListed.set(policy.after_seconds.to_string()),
            ViewOption::PolicyWrongOnly.set(is_wrong.to_string()),
        ];
        Some(Action::Choose(options.into()))
    };
    let mut table = Table::of("idle_policies", "", &policies);
    table
        .column("after_seconds", "Cancel after", Unit::Seconds, |own| f64::from(own.after_seconds))
        .link(|own| list(own, false))
        .column("freed_gpu_hours", "GPU-hours freed", Unit::Amount, |own| own.freed_gpu_hours)
        .leading(|own, _| list(own, false))
        .column("freed_cost", &scope.settings().pricing.title("Worth"), Unit::Money, |own| own.freed_cost)
        .leading(|own, _| list(own, false))
        .column("jobs", "Jobs cancelled", Unit::Count, |own| own.jobs as f64)
        .leading(|own, _| list(own, false))
        .column("jobs_that_worked_later", "Killed wrongly", Unit::Count, |own| own.jobs_that_worked_later as f64)
        .leading(|own, _| list(own, true))
        .column("lost_gpu_hours", "GPU-hours of work lost", Unit::Amount, |own| own.lost_gpu_hours)
        .leading(|own, _| list(own, true))
        .note("A job is cancelled once all its GPUs have been idle or parked for that long. It is killed wrongly if it worked afterwards. A hung kernel looks busy to such a policy, and pods are left out.");
    chosen.notes(scope).into_iter().for_each(|note| _ = table.note(note));
    page.table(table.done());
    if page.purpose == Purpose::Screen && chosen.jobs > 0 {
        cancelled(page, chosen);
    }
}

fn cancelled(page: &mut Builder, policy: &IdlePolicy) {
    let scope = page.scope;
    page.section("cancelled", &format!("The jobs cancelled after {}", duration(policy.after_seconds.into())));
    let is_wrong_only = page.switch(ViewOption::PolicyWrongOnly, "Only those killed wrongly", false);
    let jobs: Vec<_> = policy.list.iter().filter(|own| !is_wrong_only || own.worked_hours > 0.0).collect();
    if jobs.is_empty() {
        return page.text("None of them was seen to work later.");
    }
    page.table(
        Table::of("idle_policy_jobs", "", &jobs)
            .column("job", "Job", Unit::Text, |own| scope.job_id(own.job))
            .link(|own| Some(Action::Open(Page::Job(own.job))))
            .column("user", "User", Unit::Text, |own| scope.text(scope.jobs().get(own.job).user))
            .column("job_name", "Name", Unit::Text, |own| scope.text(scope.jobs().get(own.job).name))
            .column("cancelled", "Cancelled at", Unit::Time, |own| {
                crate::contract::Cell::time(own.instant, scope.zone())
            })
            .column("freed_gpu_hours", "GPU-hours freed", Unit::Amount, |own| own.freed_hours)
            .column("lost_gpu_hours", "Of them working", Unit::Amount, |own| own.worked_hours)
            .done(),
    );
}

//! Every lens on waste. The lenses on jobs overlap, so they are never added together.

use super::charts::{self, about};
use super::{Builder, Part};
use super::{or_unnamed, show};
use crate::chart::{Ink, Mark, Series};
use crate::contract::{Action, Cell, Page, Table, Unit, View};
use crate::diagnostic::Code;
use crate::fleet::{Class, Party};
use crate::format::{amount, percent, plural};
use crate::model::{Evidence, JobRef};
use crate::query::Need;
use crate::query::findings::{Work, findings};
use crate::query::holdings::{Rollup, holdings, party_name};
use crate::query::tally::{Groups, Sum, Tally, key_text};
use crate::query::{rank_by, ratio};
use crate::{Dimension, Scope};

const MOST_FINDINGS: usize = 2000;
const LISTED_IDS: usize = 4;

pub fn view(page: &mut Builder) {
    let (scope, fleet) = (page.scope, page.scope.fleet());
    let mut parts: Vec<(Part, &str, &str)> = Vec::new();
    let mut offer = |is_offered: bool, part: Part, key, label| parts.extend(is_offered.then_some((part, key, label)));
    offer(fleet.has_allocation, findings_part, "findings", "Findings");
    offer(scope.has_samples(), classes_part, "classes", "By owner");
    offer(!fleet.requests.list.is_empty() && scope.has_samples(), super::requests::part, "requests", "Requests");
    offer(scope.facets().has_gpu_evidence, zero_part, "zero", "GPUs at 0%");
    offer(scope.has_jobs(), failed_part, "failed", "Failed jobs");
    offer(scope.has_jobs(), unused_part, "unused", "CPU, memory, time");
    offer(scope.has_jobs() && !scope.facets().has_gpu_evidence, zero_part, "zero", "GPUs at 0%");
    page.parts("waste.part", &parts);
}

fn findings_part(page: &mut Builder) {
    let scope = page.scope;
    page.section("findings", "Findings");
    let mut all = findings(scope);
    let usage = scope.usage();
    let cost = scope.if_priced(usage.known_waste_cost());
    let unmeasured = match usage.held_unmeasured_hours > 0.1 * usage.held_hours {
        true => format!(" Another {} allocated GPU-hours are unmeasured.", amount(usage.held_unmeasured_hours)),
        false => String::new(),
    };
    page.answer(match usage.known_waste_hours() {
        None => format!(
            "GPU activity is unmeasured for all {} allocated GPU-hours, so waste is unknown.",
            amount(usage.held_hours)
        ),
        Some(hours) => format!(
            "{} of waste {} up to {}{}.{unmeasured}",
            plural(all.len() as f64, "run"),
            if all.len() == 1 { "adds" } else { "add" },
            plural(hours, "GPU-hour"),
            about(scope, cost)
        ),
    });
    let ranks = [(true, "cost", "Cost"), (false, "hours", "Hours")];
    let by_cost = page.choose("findings.rank", "Rank by", &ranks[usize::from(cost.is_none())..]) == Some(true);
    rank_by(&mut all, |finding| if by_cost { finding.cost } else { finding.hours });
    let is_cut = all.len() > MOST_FINDINGS;
    all.truncate(MOST_FINDINGS);
    let work = Work::of(scope);
    let mut table = Table::of("findings", "", &all);
    table
        .column("owner", "Owner", Unit::Text, |finding| party_name(scope, scope.party(finding.party)))
        .column("gpu_hours", "GPU-hours", Unit::Amount, |finding| finding.hours)
        .column("class", "Class", Unit::Text, |finding| finding.class.key())
        .column("mix", "Made up of", Unit::Text, |finding| finding.mix())
        .column("gpus", "GPUs", Unit::Count, |finding| finding.devices.len() as f64)
        .column("start", "Start", Unit::Time, |finding| Cell::time(finding.period.from, scope.zone()))
        .column("seconds", "Length", Unit::Seconds, |finding| finding.period.seconds() as f64)
        .column("cost", &scope.settings().pricing.title("Cost"), Unit::Money, |finding| finding.cost)
        .column("advice", "What to do", Unit::Prose, |finding| finding.advice(scope, &work))
        .link(|finding| {
            Some(Action::Open(Page::Finding {
                party: finding.party,
                device: finding.devices[0],
                period: finding.period,
            }))
        })
        .note(format!(
            "A run is {} minutes or more of ghost, parked or idle time under one owner. A row opens its curves.",
            amount(scope.settings().thresholds.min_run_minutes)
        ))
        .note(if is_cut { "Only the largest 2,000 are listed; narrow the filter to see the others." } else { "" });
    for class in Class::WASTEFUL.into_iter().filter(|_| page.purpose == super::Purpose::Data) {
        let is_known = scope.can_show(class);
        table.column(class.key(), class.label(), Unit::Amount, |finding| {
            is_known.then_some(finding.by_class[class as usize])
        });
    }
    page.table(table.done());
}

pub fn rollups(scope: &Scope) -> Vec<(Rollup, &'static str, &'static str)> {
    Rollup::available(scope).into_iter().map(|rollup| (rollup, rollup.key(), rollup.label())).collect()
}

fn classes_part(page: &mut Builder) {
    let (scope, usage, pricing) = (page.scope, page.scope.usage(), &page.scope.settings().pricing);
    page.section("owners", "By owner");
    scope
        .diagnostics()
        .iter()
        .filter(|diagnostic| diagnostic.code == Code::NoAllocation)
        .for_each(|diagnostic| page.diagnostic(diagnostic));
    for rollup in page.groupings("waste.rollup", "Roll up by", &rollups(scope)) {
        let rows = holdings(scope, rollup);
        let mut table = Table::of(&format!("telemetry_by_{}", rollup.key()), "", &rows);
        table
            .column("name", rollup.label(), Unit::Text, |row| or_unnamed(&row.0))
            .column("waste_gpu_hours", "Wasted GPU-hours", Unit::Amount, |row| {
                scope.if_allocated(row.1.usage.known_waste_hours())
            })
            .column("waste_cost", &pricing.title("Waste"), Unit::Money, |row| {
                scope.if_priced(row.1.usage.known_waste_cost())
            })
            .column("requested_gpu_hours", "Requested", Unit::Amount, |row| {
                row.1.asked.as_ref().map(|asked| asked.hours)
            });
        super::requests::add_unheld(&mut table, scope);
        table.column("held_gpu_hours", "Held", Unit::Amount, |row| scope.if_allocated(row.1.usage.held_hours)).column(
            "used_gpu_hours",
            "Used",
            Unit::Amount,
            |row| row.1.usage.used_hours(),
        );
        for class in Class::ALL
            .into_iter()
            .filter(|&class| usage.hours[class as usize] > 0.0 || page.purpose == super::Purpose::Data)
        {
            let is_known = scope.can_show(class);
            table.column(class.key(), class.label(), Unit::Amount, |row| {
                is_known.then_some(row.1.usage.hours[class as usize])
            });
        }
        table
            .column("tensor_activity", "Tensor use", Unit::Ratio, |row| row.1.usage.tensor_activity())
            .column("energy_kwh", "kWh", Unit::Amount, |row| row.1.usage.energy_kwh())
            .column("waste_energy_kwh", "kWh wasted", Unit::Amount, |row| scope.if_allocated(row.1.usage.waste_kwh()))
            .column("restarts", "Restarts", Unit::Count, |row| row.1.asked.as_ref().and_then(|asked| asked.restarts))
            .link(|row| super::filter_by(rollup.dimension()?, &row.0))
            .note("In GPU-hours. Requested includes pods that were pending or finished. Used is held time weighted by activity. The classes include brief runs, which are not waste.");
        page.table(table.done());
    }
    page.section("classes", "By class");
    let classes: Vec<Class> = Class::ALL.into_iter().filter(|&class| usage.hours[class as usize] > 0.0).collect();
    let is_for_programs = page.purpose == super::Purpose::Data;
    let table = Table::of("telemetry_by_class", "", &classes)
        .column("class", "Class", Unit::Text, |class| if is_for_programs { class.key() } else { class.label() })
        .column("gpu_hours", "GPU-hours", Unit::Amount, |&class| usage.hours[class as usize])
        .column("share", "Share", Unit::Ratio, |&class| ratio(usage.hours[class as usize], usage.total_hours()))
        .column("cost", &pricing.title("Cost"), Unit::Money, |&class| scope.if_priced(usage.costs[class as usize]))
        .column("waste_gpu_hours", "Of which waste", Unit::Amount, |&class| {
            scope.if_allocated(class.is_wasteful().then_some(usage.wasted[class as usize]))
        })
        .column("meaning", "Meaning", Unit::Prose, |&class| meaning(class))
        .done();
    page.table(table);
}

pub fn meaning(class: Class) -> &'static str {
    match class {
        Class::Productive => "Working",
        Class::Low => "Working, below the low threshold",
        Class::Unknown => "Not idle, and no PROF metric shows whether it worked",
        Class::Ghost => "A kernel is resident and does next to nothing",
        Class::Parked => "Quiet, with memory loaded",
        Class::Idle => "Quiet",
        Class::Unattributed => "In use, with no known owner",
        Class::Unallocated => "Nobody held it; priced beside waste, not in it",
        Class::NoData => "No usable sample",
    }
}

/// The users with any of a value, most first.
fn users_by<'a>(scope: &'a Scope, value: impl Fn(&Tally) -> f64) -> Vec<(&'a str, &'a Tally, u64)> {
    let users = scope.by_user().iter().filter(|user| value(&user.1) > 0.0);
    let mut users: Vec<_> = users.map(|(key, tally)| (key_text(scope, Dimension::User, *key), tally, *key)).collect();
    rank_by(&mut users, |user| value(user.1));
    users
}

fn jobs_of(user: &str, sort: &str, search: &str) -> Option<Action> {
    let options = [("jobs.sort", sort), ("jobs.descending", "true"), ("jobs.search", search)];
    Some(show(View::Jobs, (!user.is_empty()).then(|| (Dimension::User, user.to_owned())), &options))
}

fn zero_part(page: &mut Builder) {
    let (scope, total) = (page.scope, page.scope.total());
    page.section("zero", "GPU-hours at 0%");
    if page.lacks(Need::GpuUse) {
        return;
    }
    let Some(zero) = total.zero_gpu_hours() else {
        return page.answer("None of the selected jobs has a measured GPU.");
    };
    let users = users_by(scope, |tally| tally[Sum::ZeroGpuHours]);
    page.answer(format!(
        "{} left GPUs at 0% for {}{}.",
        plural(users.len() as f64, "user"),
        plural(zero, "GPU-hour"),
        about(scope, total.zero_gpu_cost(scope))
    ));
    let mut places = Groups::<u64, Vec<JobRef>>::default();
    scope.each_job(|place, job, _| {
        if job.zero_gpus > 0 {
            Some(places.entry(job.user.0.into()))
                .filter(|places| places.len() <= LISTED_IDS)
                .into_iter()
                .for_each(|places| places.push(place));
        }
    });
    let places: crate::model::Map<_, _> = places.list.into_iter().collect();
    let ids = |user: u64| {
        let ids: Vec<_> = places[&user]
            .iter()
            .take(LISTED_IDS)
            .map(|&place| scope.jobs().get(place).id().text(scope.names()))
            .collect();
        ids.join(", ") + if places[&user].len() > LISTED_IDS { " +" } else { "" }
    };
    let evidence = Evidence::ALL.into_iter().filter(|&evidence| total.gpu_hours_by(evidence) > 0.0);
    let evidence: Vec<_> =
        evidence.map(|evidence| format!("{} {}", amount(total.gpu_hours_by(evidence)), evidence.label())).collect();
    let table = Table::of("zero_gpu_by_user", "", &users)
        .column("user", "User", Unit::Text, |user| or_unnamed(user.0))
        .column("gpu_hours", "GPU-hours at 0%", Unit::Amount, |user| user.1[Sum::ZeroGpuHours])
        .column("share", "Of their measured", Unit::Ratio, |user| {
            ratio(user.1[Sum::ZeroGpuHours], user.1.measured_gpu_hours())
        })
        .column("cost", &scope.settings().pricing.title("Cost"), Unit::Money, |user| user.1.zero_gpu_cost(scope))
        .column("jobs", "Jobs", Unit::Count, |user| user.1[Sum::ZeroGpuJobs])
        .column("job_ids", "Job IDs", Unit::Prose, |user| ids(user.2))
        .link(|user| jobs_of(user.0, "zero_gpu_hours", ""))
        .note(format!("Only the unused GPUs of a job count. GPU-hours by evidence: {}.", evidence.join("; ")))
        .done();
    page.table(table);
}

fn failed_part(page: &mut Builder) {
    let (scope, total) = (page.scope, page.scope.total());
    page.section("failed", "Failed and timed-out jobs");
    let has_gpus = total[Sum::GpuHours] > 0.0;
    if page.lacks(Need::States) || !has_gpus && page.lacks(Need::CpuHours) {
        return;
    }
    let (noun, all, failed, timeout) = match has_gpus {
        true => ("GPU-hours", Sum::GpuHours, Sum::FailedGpuHours, Sum::TimeoutGpuHours),
        false => ("CPU-hours", Sum::CpuHours, Sum::FailedCpuHours, Sum::TimeoutCpuHours),
    };
    page.answer(format!(
        "Of {} {noun}, {} went to jobs that failed and {} to jobs that timed out.",
        amount(total[all]),
        amount(total[failed]),
        amount(total[timeout])
    ));
    let mut users = users_by(scope, |tally| {
        tally[Sum::FailedCpuHours] + tally[Sum::TimeoutCpuHours] + tally[failed] + tally[timeout]
    });
    rank_by(&mut users, |user| user.1[failed] + user.1[timeout]);
    let first = &users[..users.len().min(10)];
    let bars = |name: &str, ink: Ink, sum: Sum| Series::new(name, ink, Mark::Bar, first.iter().map(|user| user.1[sum]));
    let slots =
        first.iter().map(|user| (or_unnamed(user.0).to_owned(), super::filter_by(Dimension::User, user.0))).collect();
    page.chart(|| {
        charts::ranking(
            "failed",
            "User",
            noun,
            slots,
            vec![bars("Failed", Ink::Nth(6), failed), bars("Timed out", Ink::Nth(7), timeout)],
        )
    });
    let table = Table::of("failed_by_user", "", &users)
        .column("user", "User", Unit::Text, |user| or_unnamed(user.0))
        .column("failed_gpu_hours", "Failed GPU-hours", Unit::Amount, |user| user.1.ended(Sum::FailedGpuHours))
        .column("timeout_gpu_hours", "Timed-out GPU-hours", Unit::Amount, |user| user.1.ended(Sum::TimeoutGpuHours))
        .column("failed_cpu_hours", "Failed CPU-hours", Unit::Amount, |user| user.1.ended(Sum::FailedCpuHours))
        .column("timeout_cpu_hours", "Timed-out CPU-hours", Unit::Amount, |user| user.1.ended(Sum::TimeoutCpuHours))
        .link(|user| {
            jobs_of(
                user.0,
                if has_gpus { "gpu_hours" } else { "cpu_hours" },
                if user.1[failed] >= user.1[timeout] { "fail" } else { "timeout" },
            )
        })
        .note("A job that checkpoints loses little by timing out. This lens overlaps the others.")
        .done();
    page.table(table);
}

fn unused_part(page: &mut Builder) {
    let (scope, total) = (page.scope, page.scope.total());
    page.section("unused", "Unused cores, memory and time");
    let cores = total
        .unused_cpu_hours()
        .map(|hours| format!("{} core-hours ({})", amount(hours), percent(hours / total[Sum::CpuHoursMeasured])));
    let memory = total.unused_gib_hours().map(|hours| {
        format!("{} GiB-hours of memory ({})", amount(hours), percent(hours / total[Sum::GibHoursMeasured]))
    });
    let unused: Vec<_> = cores.into_iter().chain(memory).collect();
    if !unused.is_empty() {
        page.answer(format!("Finished jobs left {} unused.", unused.join(" and ")));
    }
    let mut users =
        users_by(scope, |tally| tally[Sum::CpuHoursMeasured] + tally[Sum::GibHoursMeasured] + tally[Sum::HoursAllowed]);
    rank_by(&mut users, |user| user.1.unused_cpu_hours().or(user.1.unused_gib_hours()).unwrap_or(0.0));
    let table = Table::of("unused_by_user", "", &users)
        .column("user", "User", Unit::Text, |user| or_unnamed(user.0))
        .column("unused_cpu_hours", "Unused core-hours", Unit::Amount, |user| user.1.unused_cpu_hours())
        .column("cpu_efficiency", "CPU efficiency", Unit::Ratio, |user| user.1.cpu_efficiency())
        .column("unused_memory_gib_hours", "Unused GiB-hours", Unit::Amount, |user| user.1.unused_gib_hours())
        .column("memory_efficiency", "Memory efficiency", Unit::Ratio, |user| user.1.memory_efficiency())
        .column("unused_limit_hours", "Unused hours of limit", Unit::Amount, |user| user.1.time_efficiency().map(|_| (user.1[Sum::HoursAllowed] - user.1[Sum::HoursRun]).max(0.0)))
        .column("time_efficiency", "Time-limit use", Unit::Ratio, |user| user.1.time_efficiency())
        .column("cpu_coverage", "CPU-hours measured", Unit::Ratio, |user| ratio(user.1[Sum::CpuHoursMeasured], user.1[Sum::CpuHours]))
        .link(|user| jobs_of(user.0, "cpu_hours", ""))
        .note("Ratios of sums over finished, measured jobs. An over-long limit holds nothing, but delays the job's start.")
        .done();
    page.table(table);
    let _ = page.lacks(Need::CpuUse) || page.lacks(Need::MemoryUse);
}

/// Whether a party is a job, for links.
pub fn job_of(party: Party) -> Option<JobRef> {
    if let Party::Job(place) = party { Some(place) } else { None }
}

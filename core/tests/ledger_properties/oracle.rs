//! The ledger's rules, applied to one second of one GPU at a time.

use std::ops::Range;

use idletally::query::By;

use crate::cluster::{Activity, Cluster, Gpu, HOUR, MIDNIGHT, Role, Run, SHORTEST_WASTE, STEP};
use crate::exports::{self, Spelling};
use crate::figures::{Figures, Rows};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    pub class: Class,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Productive,
    Active,
    Low,
    Brief,
    Ghost,
    Parked,
    Idle,
    Unmeasured,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Evidence {
    Telemetry,
    Jobstats,
    Peak,
    None,
}

/// Consecutive seconds of one GPU with the same verdict, on one day.
#[derive(Clone, Debug)]
pub struct Stretch<'a> {
    pub run: &'a Run,
    pub gpu: &'a Gpu,
    pub verdict: Verdict,
    pub span: Range<i64>,
}

/// Every allocated second, except on shared nodes, where the exports do not say who had which GPU.
pub fn count(cluster: &Cluster) -> Vec<Stretch<'_>> {
    let mut stretches: Vec<Stretch> = Vec::new();
    for run in cluster.runs.iter().filter(|run| cluster.first_node(run).role != Role::Shared) {
        for gpu in &run.gpus {
            for (second, verdict) in run.span.clone().zip(verdicts(cluster, run, gpu)) {
                match stretches.last_mut() {
                    Some(last) if second != run.span.start && second != MIDNIGHT && last.verdict == verdict => {
                        last.span.end += 1;
                    }
                    _ => stretches.push(Stretch { run, gpu, verdict, span: second..second + 1 }),
                }
            }
        }
    }
    stretches
}

/// One for each second of the run.
fn verdicts(cluster: &Cluster, run: &Run, gpu: &Gpu) -> Vec<Verdict> {
    let seen: Vec<Option<Activity>> =
        run.span.clone().map(|second| cluster.is_covered(run, gpu, second).then(|| gpu.at(second))).collect();
    let fallback = without_telemetry(cluster, run, gpu);
    let is_quiet_throughout = run.record.is_some()
        && seen.iter().flatten().all(|activity| activity.is_quiet())
        && (is_well_covered(cluster, run, gpu) || fallback.class == Class::Idle);

    let is_without_work = |seen: &Option<Activity>| seen.is_some_and(|activity| !activity.is_work());
    let mut verdicts = Vec::with_capacity(seen.len());
    for unbroken in seen.chunk_by(|a, b| is_without_work(a) == is_without_work(b)) {
        let is_waste = unbroken.len() as i64 >= SHORTEST_WASTE || is_quiet_throughout;
        verdicts.extend(unbroken.iter().map(|seen| {
            let class = match seen {
                None => return fallback,
                Some(Activity::Productive) => Class::Productive,
                Some(Activity::Low) => Class::Low,
                Some(_) if !is_waste => Class::Brief,
                Some(Activity::Ghost) => Class::Ghost,
                Some(Activity::Parked) => Class::Parked,
                Some(Activity::Idle) => Class::Idle,
            };
            Verdict { class, evidence: Evidence::Telemetry }
        }));
    }
    verdicts
}

/// At least two samples cover 80% of the run.
fn is_well_covered(cluster: &Cluster, run: &Run, gpu: &Gpu) -> bool {
    let covered = || run.span.clone().filter(|&second| cluster.is_covered(run, gpu, second));
    covered().filter(|second| second % STEP == 0).count() >= 2 && covered().count() as i64 * 5 >= run.seconds() * 4
}

fn without_telemetry(cluster: &Cluster, run: &Run, gpu: &Gpu) -> Verdict {
    let (class, evidence) = match (run.jobstats_percent(gpu), run.peak_percent()) {
        (Some(0.0), _) => (Class::Idle, Evidence::Jobstats),
        (Some(..20.0), _) => (Class::Low, Evidence::Jobstats),
        (Some(_), _) => (Class::Active, Evidence::Jobstats),
        (None, Some(1..)) => (Class::Active, Evidence::Peak),
        (None, Some(0)) if is_zero_peak_proven(cluster, run) => (Class::Idle, Evidence::Peak),
        (None, _) => (Class::Unmeasured, Evidence::None),
    };
    Verdict { class, evidence }
}

fn is_zero_peak_proven(cluster: &Cluster, run: &Run) -> bool {
    let node = cluster.first_node(run);
    let shows_work = |other: &Run| cluster.first_node(other).model == node.model && other.peak_percent() > Some(0);
    run.record.as_ref().is_some_and(|record| record.state != "RUNNING")
        && run.seconds() >= 300
        && node.role != Role::Sliced
        && cluster.runs.iter().any(shows_work)
}

/// What a query by these dimensions must answer for a period.
pub fn grouped(cluster: &Cluster, stretches: &[Stretch], by: &[By], period: &Range<i64>) -> Rows {
    let spelling = Spelling::plain(cluster);
    let mut rows = Rows::new();
    for stretch in stretches {
        let seconds = stretch.span.end.min(period.end) - stretch.span.start.max(period.start);
        if seconds > 0 {
            let values = by.iter().map(|&by| stretch.value(cluster, &spelling, by)).collect();
            *rows.entry(values).or_default() += stretch.figures(cluster, seconds);
        }
    }
    rows
}

impl Stretch<'_> {
    fn value(&self, cluster: &Cluster, spelling: &Spelling, by: By) -> String {
        let is_job = self.run.record.is_some();
        match by {
            By::Job if is_job => self.run.id.to_string(),
            By::User if is_job => spelling.users[self.run.user].clone(),
            By::Pod if !is_job => format!("{}/{}", exports::namespace(self.run), exports::pod(self.run)),
            By::Job | By::User | By::Pod => String::new(),
            By::Class => format!("{:?}", self.verdict.class).to_lowercase(),
            By::Evidence => format!("{:?}", self.verdict.evidence).to_lowercase(),
            By::Node => spelling.nodes[self.gpu.node].clone(),
            By::GpuModel => cluster.nodes[self.gpu.node].model.slurm_name().to_owned(),
            By::Day => if self.span.start < MIDNIGHT { "2026-05-31" } else { "2026-06-01" }.to_owned(),
            _ => panic!("the count has no {by:?}"),
        }
    }

    fn figures(&self, cluster: &Cluster, seconds: i64) -> Figures {
        let hours = seconds as f64 / HOUR as f64 * cluster.share(self.gpu);
        let price = cluster.nodes[self.gpu.node].model.price();
        let class = self.verdict.class;
        let hours_if = |counts: bool| if counts { hours } else { 0.0 };
        let waste = hours_if(matches!(class, Class::Ghost | Class::Parked | Class::Idle));
        Figures {
            allocated: hours,
            measured: hours_if(class != Class::Unmeasured),
            waste,
            low: hours_if(class == Class::Low),
            cost: hours * price,
            waste_cost: waste * price,
        }
    }
}

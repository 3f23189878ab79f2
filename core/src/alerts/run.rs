//! The window and the jobs that a rule looks at, and what the kinds have in common.

use super::Rule;
use super::outcome::Case;
use crate::contract::Table;
use crate::format::{amount, count, percent, plural};
use crate::groups::Groups;
use crate::model::{Evidence, Flags, Job, JobRef, Map, Maybe, Name, Set, Steps, hostlist};
use crate::query::job_table;
use crate::query::{By, Condition, JobColumn, Measure};
use crate::settings::ValueKind;
use crate::sorting::Order;
use crate::time::{DAY, Period};
use crate::{Dimension, Filter, Scope};

/// The filter's period, or else the last days of the data. None if the data has no dates.
pub fn window(scope: &Scope) -> Option<Period> {
    let extent = scope.usual()?;
    let days = scope.settings().alert_days;
    let from = if days > 0.0 { extent.to.saturating_sub((days * DAY as f64) as i64) } else { extent.from };
    Some(match scope.filter.period {
        // A period may be open at either end.
        Some(Period { from, to }) => Period {
            from: if from == Period::ALL.from { extent.from.min(to) } else { from },
            to: if to == Period::ALL.to { extent.to.max(from) } else { to },
        },
        None => Period { from: from.max(extent.from), to: extent.to },
    })
}

/// The last day of the data, if the window goes on well past it.
pub fn early_end(scope: &Scope, window: Option<Period>) -> Option<String> {
    let end = scope.usual()?.to;
    (window?.to > end + 2 * DAY).then(|| scope.zone().format(end - 1, "%-d %b %Y"))
}

pub struct Run<'a> {
    /// Without a period, since a job that overlaps the window counts whole.
    pub scope: Scope<'a>,
    pub rule: &'a Rule,
    pub window: Option<Period>,
    /// The jobs of the rule's cluster and partitions, however briefly they ran, and running or not.
    pub pool: Vec<JobRef>,
    /// Whether any of them has a Jobstats summary of its GPUs.
    pub has_summaries: bool,
    /// What `pool` was selected by.
    period: Option<Period>,
    /// Where the rule judges memory, the joint peak of those of the pool whose own is less. It takes time to work out.
    joint_peaks: Map<JobRef, Maybe<f32>>,
}

impl<'a> Run<'a> {
    /// `scope` is already narrowed to the window.
    pub fn new(scope: &Scope<'a>, rule: &'a Rule, window: Option<Period>) -> Run<'a> {
        let [partitions, no_partitions, no_qos] =
            ["partitions", "excluded_partitions", "excluded_qos"].map(|key| rule.list(key));
        let (cluster, is_any_partition) = (rule.text("cluster"), partitions.is_empty() || partitions.contains(&"*"));
        let (takes_gpus, mut has_summaries) = (!rule.is_on("cpu_jobs_only"), false);
        let renamings: Vec<_> = ValueKind::pairs(&scope.settings().partition_renamings).collect();
        let hosts =
            |list: &str| hostlist::expand(list).unwrap_or_default().into_iter().map(|host| hostlist::short_name(&host));
        let nodes: Set<String> = hosts(&rule.list("nodelist").join(",")).collect();
        let is_any_node = rule.text("nodelist").is_empty();
        let mut is_on_nodes = Map::<Name, bool>::default();
        let mut pool = Vec::new();
        scope.each_job(|place, job| {
            let partition = renamed(renamings.iter().copied(), scope.text(job.partition));
            let is_on_listed =
                || job.node_list.is_some() && hosts(scope.text(job.node_list)).all(|host| nodes.contains(&host));
            // An export of one cluster often has no Cluster column; the report says so.
            if job.has_started()
                && job.elapsed.get().is_some_and(|elapsed| elapsed > 0)
                && (takes_gpus || !has_gpus(job))
                && (cluster.is_empty() || job.cluster.is_none() || scope.text(job.cluster) == cluster)
                && (is_any_partition || job.partition.is_none() || partitions.contains(&partition))
                && !no_partitions.contains(&partition)
                && !no_qos.contains(&scope.text(job.qos))
                && (is_any_node || *is_on_nodes.entry(job.node_list).or_insert_with(is_on_listed))
            {
                pool.push(place);
                has_summaries |= job.evidence == Evidence::Jobstats;
            }
        });
        let judges_memory = ["tb_hours_threshold", "cpu_mem_usage_per_gpu", "mem_eff_thres", "safety_fraction"]
            .iter()
            .any(|key| rule.limit(key).is_some());
        let (period, joint_peaks) = (scope.filter.period, Map::default());
        let mut run = Run { scope: scope.within(None), rule, window, pool, has_summaries, period, joint_peaks };
        let peaks =
            run.pool.iter().filter(|_| judges_memory).map(|&place| (place, run.with_joint_memory(place).peak_memory));
        run.joint_peaks = peaks.filter(|&(place, peak)| peak.real() != run.job(place).peak_memory.real()).collect();
        run
    }

    /// For advice on a job that no alert found.
    pub fn without_pool(scope: &Scope<'a>, rule: &'a Rule) -> Run<'a> {
        Run {
            scope: scope.clone(),
            rule,
            window: None,
            pool: Vec::new(),
            has_summaries: false,
            period: None,
            joint_peaks: Map::default(),
        }
    }

    /// The same run without the terms and conditions of some dimensions, if it has any.
    pub fn without(&self, dimensions: &[Dimension]) -> Option<Run<'a>> {
        let filter = Filter { period: self.period, ..self.scope.filter.without(dimensions) };
        // Among jobs, the owner is the user.
        let is_dropped =
            |by: By| dimensions.iter().any(|&own| By::from(own) == by || (own, by) == (Dimension::User, By::Owner));
        let all = self.scope.added_conditions();
        let kept: Vec<Condition> = all.iter().filter(|own| !own.dimension().is_some_and(is_dropped)).cloned().collect();
        (filter.terms != self.scope.filter.terms || kept.len() < all.len())
            .then(|| Run::new(&Scope::new(self.scope.workspace, filter).narrowed(&kept), self.rule, self.window))
    }

    #[inline(always)]
    pub fn job(&self, place: JobRef) -> Job {
        let job = self.scope.jobs().get(place);
        Job { peak_memory: self.joint_peaks.get(&place).copied().unwrap_or(job.peak_memory), ..job }
    }

    /// The selection, cut to the window.
    pub fn in_window(&self) -> Scope<'a> {
        self.scope.within(self.period)
    }

    /// A partition's name in the rules.
    pub fn renamed<'n>(&self, partition: &'n str) -> &'n str
    where
        'a: 'n,
    {
        renamed(ValueKind::pairs(&self.scope.settings().partition_renamings), partition)
    }

    pub fn partition(&self, job: &Job) -> &'a str {
        self.renamed(self.scope.text(job.partition))
    }

    pub fn steps(&self, place: JobRef) -> Steps<'a> {
        self.scope.jobs().step_list(place, self.scope.names())
    }

    /// The job with the memory of all the steps that ran at one time as its peak. seff takes only the largest step.
    #[inline(always)]
    pub fn with_joint_memory(&self, place: JobRef) -> Job {
        let job = self.scope.jobs().get(place);
        if job.step_count < 2 || !job.peak_memory.is_known() || job.flags.has(Flags::MEMORY_FROM_JOBSTATS) {
            return job;
        }
        let joint = self.steps(place).most_at_once(|step| step.peak_memory.real().unwrap_or(0.0));
        // Peaks need not fall together, and what it was given was enough.
        let joint = job.memory.real().map_or(joint, |given| joint.min(given));
        Job { peak_memory: job.peak_memory.max(Maybe::known(joint as f32)), ..job }
    }

    /// Those of the pool that ran long enough and pass a test, in the order of the export.
    pub fn jobs(&self, test: impl Fn(&Job) -> bool) -> Vec<JobRef> {
        let (shortest, takes_running) =
            (self.rule.number("min_run_time") * 60.0, self.rule.is_on("include_running_jobs"));
        let is_kept = |job: &Job| {
            (takes_running || job.state.is_finished())
                && job.elapsed.real().is_some_and(|elapsed| elapsed >= shortest)
                && test(job)
        };
        self.pool.iter().copied().filter(|&place| is_kept(&self.job(place))).collect()
    }

    /// A case for each user, by name, so that ties keep one order.
    pub fn by_user(&self, jobs: &[JobRef]) -> Vec<Case> {
        let mut users = Groups::<Name, Vec<JobRef>>::default();
        jobs.iter().for_each(|&place| users.entry(self.job(place).user).push(place));
        users.list.order_by_key(|user| self.scope.text(user.0));
        users
            .list
            .into_iter()
            .map(|(user, jobs)| Case { who: self.scope.text(user).to_owned(), jobs, ..Case::default() })
            .collect()
    }

    pub fn sum(&self, jobs: &[JobRef], value: impl Fn(&Job) -> Option<f64>) -> f64 {
        jobs.iter().filter_map(|&place| value(&self.job(place))).sum()
    }

    /// One record for each job: the pieces of one that `sacct -T` cut count once.
    pub fn whole_jobs(&self, jobs: &[JobRef]) -> Vec<JobRef> {
        let (mut seen, job) = (Set::default(), |place| self.scope.jobs().get(place));
        let is_cut = |place: JobRef| job(place).flags.has(Flags::CONTINUED);
        let has_cuts = jobs.iter().any(|&place| is_cut(place));
        let is_new =
            |&place: &JobRef| !has_cuts || seen.insert((job(place).cluster, job(place).id())) || !is_cut(place);
        jobs.iter().copied().filter(is_new).collect()
    }

    pub fn ids(&self, jobs: &[JobRef]) -> Vec<String> {
        self.whole_jobs(jobs).into_iter().map(|place| self.scope.job_id(place)).collect()
    }

    pub fn job_count(&self, case: &Case) -> f64 {
        self.whole_jobs(&case.jobs).len() as f64
    }

    /// The first IDs, with a `+` if there are more.
    pub fn first_ids(&self, jobs: &[JobRef]) -> String {
        let (jobs, most) = (self.whole_jobs(jobs), self.rule.most("max_num_jobid"));
        let ids: Vec<String> = jobs.iter().take(most).map(|&place| self.scope.job_id(place)).collect();
        ids.join(",") + if jobs.len() > most { "+" } else { "" }
    }

    /// The table of a notice.
    pub fn job_table(&self, jobs: &[JobRef], columns: &[JobColumn]) -> Table {
        let shown = &jobs[..jobs.len().min(self.rule.most("num_jobs_display"))];
        job_table(&self.scope, "notice_jobs", "", shown, columns).done()
    }

    /// A case's jobs, the worst first.
    pub fn worst_first(&self, case: &Case, loss: impl Fn(&Job) -> Option<f64>) -> Vec<JobRef> {
        let mut jobs = case.jobs.clone();
        crate::query::rank_by(&mut jobs, |&place| loss(&self.job(place)).unwrap_or(f64::NAN));
        jobs
    }

    /// Which GPU evidence some jobs have, and how much of them has none.
    pub fn gpu_evidence(&self, jobs: &[JobRef]) -> String {
        use Measure::*;
        let by_evidence = [RecordedByTelemetry, RecordedByJobstats, RecordedByPeak, RecordedUnmeasured];
        let total = Scope::everything(self.scope.workspace)
            .ask()
            .among(jobs)
            .total(&[&by_evidence[..], &[RecordedGpuHours]].concat());
        let parts = Evidence::ALL
            .into_iter()
            .zip(by_evidence)
            .filter(|&(_, measure)| total.has(measure) || measure == RecordedUnmeasured);
        let parts: Vec<_> = parts
            .map(|(evidence, measure)| {
                format!("{} {}", evidence.label(self.scope.scheduler()), amount(total.or_zero(measure)))
            })
            .collect();
        format!("Evidence for {}: {}.", plural(total.or_zero(RecordedGpuHours), "GPU-hour"), parts.join(", "))
    }

    /// Where the GPU figures of a notice come from.
    pub fn gpu_sources(&self, jobs: &[JobRef]) -> String {
        let sources = [
            (Evidence::Telemetry, "GPU telemetry"),
            (
                Evidence::Jobstats,
                self.scope.scheduler().pick(
                    "the Jobstats mean of each GPU",
                    "the DCGM hook's mean of each GPU",
                    "the recorded mean of each GPU",
                ),
            ),
            (Evidence::Peak, "Slurm's periodic samples, which can miss brief use"),
        ];
        let used = sources.iter().filter(|source| jobs.iter().any(|&place| self.job(place).evidence == source.0));
        used.map(|source| source.1).collect::<Vec<_>>().join(" and ")
    }
}

fn renamed<'a>(mut renamings: impl Iterator<Item = (&'a str, &'a str)>, name: &'a str) -> &'a str {
    renamings.find(|(old, _)| *old == name).map_or(name, |(_, new)| new)
}

pub fn has_gpus(job: &Job) -> bool {
    job.gpus.get().is_some_and(|gpus| gpus > 0)
}

pub fn hours(job: &Job) -> Option<f64> {
    Some(job.elapsed.real()? / 3600.0)
}

/// How many of the jobs a report rests on.
pub fn coverage(measured: usize, all: usize, what: &str) -> String {
    let share = crate::query::ratio(measured as f64, all as f64).map(|share| format!(" ({})", percent(share)));
    format!(
        "{what} is known for {} of {}{}.",
        count(measured as f64),
        plural(all as f64, "job"),
        share.unwrap_or_default()
    )
}

/// The mean and the median of each job's own ratio.
pub fn mean_and_median(run: &Run, jobs: &[JobRef], ratio: impl Fn(&Job) -> Option<f64>) -> (f64, f64) {
    let mut ratios: Vec<f64> = jobs.iter().filter_map(|&place| ratio(&run.job(place))).collect();
    (
        ratios.iter().sum::<f64>() / ratios.len() as f64,
        crate::query::stats::quantile(&mut ratios, 0.5).unwrap_or(f64::NAN),
    )
}

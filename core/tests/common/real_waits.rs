//! Compares our causes and ranges with runs of one workload on a real Slurm, a folder for each.

use std::collections::BTreeMap;
use std::path::Path;

use idletally::query::whatif::{self, Scenario};
use idletally::query::{self, By, Condition, Query};
use idletally::time::Period;
use idletally::{Filter, Workspace};

/// One range, and what the run with that change really gave.
struct Trial {
    name: String,
    is_of_fewer: bool,
    recorded: f64,
    range: [f64; 2],
    truth: f64,
}

impl Trial {
    /// How far the truth lies outside the range, as a share of what was recorded.
    fn miss(&self) -> f64 {
        (self.range[0] - self.truth).max(self.truth - self.range[1]).max(0.0) / self.recorded
    }
}

#[derive(Default)]
pub struct Comparison {
    /// GPU-seconds by what is loaded, squeue's reason and our cause.
    causes: BTreeMap<(&'static str, String, String), f64>,
    trials: Vec<Trial>,
    /// The trials for which we gave no figure.
    refused: Vec<String>,
}

const INPUTS: [(&str, &[&str]); 2] =
    [("all", &["sacct.txt", "sinfo.txt", "partitions.txt", "qos.txt"]), ("sacct", &["sacct.txt"])];

fn load(folder: &Path, names: &[&str]) -> Workspace {
    let mut workspace = Workspace::default();
    names.iter().for_each(|name| workspace.load(name, &std::fs::read(folder.join(name)).unwrap()));
    workspace
}

/// A partition's GPU-hours of waiting and its mean wait, straight from the export's text.
fn truth(folder: &Path, partition: &str) -> [f64; 2] {
    let text = std::fs::read_to_string(folder.join("sacct.txt")).unwrap();
    let mut rows = text.lines().map(|line| line.split('|').collect::<Vec<_>>());
    let header = rows.next().unwrap();
    let [pool, submit, start, tres] =
        ["Partition", "Submit", "Start", "ReqTRES"].map(|name| header.iter().position(|own| *own == name).unwrap());
    let wait = |row: Vec<&str>| {
        let gpus: f64 =
            row[tres].split(',').find_map(|entry| entry.strip_prefix("gres/gpu=")).unwrap().parse().unwrap();
        (gpus, row[start].parse::<f64>().unwrap() - row[submit].parse::<f64>().unwrap())
    };
    let waits: Vec<(f64, f64)> = rows.filter(|row| row[pool] == partition).map(wait).collect();
    [
        waits.iter().map(|(gpus, seconds)| gpus * seconds / 3600.0).sum(),
        waits.iter().map(|own| own.1).sum::<f64>() / waits.len() as f64,
    ]
}

/// squeue says Priority of every job but the first, whether or not it would fit.
fn agrees(reason: &str, cause: &str) -> bool {
    match reason {
        "Dependency" | "BeginTime" => cause == "not_eligible",
        "Resources" => matches!(cause, "pool_full" | "stranded"),
        "Priority" => matches!(cause, "pool_full" | "stranded" | "behind_others"),
        "None" => cause == "unexplained",
        _ => cause == "owner_limit",
    }
}

pub fn compare(root: &Path, seeds: &[u64]) -> Comparison {
    let mut all = Comparison::default();
    for (seed, (inputs, names)) in seeds.iter().flat_map(|seed| INPUTS.map(|inputs| (seed, inputs))) {
        let folder = |run: &str| root.join(format!("seed{seed}-{run}"));
        for run in ["base", "add-4", "add-8", "lifted"] {
            all.add_causes(
                inputs,
                &mut load(&folder(run), names),
                &std::fs::read_to_string(folder(run).join("squeue.txt")).unwrap(),
            );
        }
        let changes = [
            ("base", "add-4", 4),
            ("base", "add-8", 8),
            ("add-4", "add-8", 4),
            ("add-8", "add-4", -4),
            ("base", "lifted", 0),
        ];
        for (from, to, gpus) in changes {
            let (mut scenario, partition) = (Scenario::default(), if gpus == 0 { "dev" } else { "train" });
            (scenario.added_gpus, scenario.lifts_user_limit) = (vec![("train".to_owned(), gpus)], gpus == 0);
            let answer = whatif::run(&load(&folder(from), names).scope(&Filter::default()), &scenario).unwrap();
            let pool = answer.pools.iter().find(|pool| pool.pool == partition).unwrap();
            let Some(forecast) = pool.scenario else {
                all.refused.push(format!("{inputs}, seed {seed}, {from} to {to}"));
                continue;
            };
            let ranges = [("hours", forecast.waiting_gpu_hours), ("mean", forecast.wait_mean_seconds.unwrap())];
            let (before, after) = (truth(&folder(from), partition), truth(&folder(to), partition));
            for (index, (figure, range)) in ranges.into_iter().enumerate() {
                let name = format!("{inputs}, seed {seed}, {from} to {to}, {figure}");
                all.trials.push(Trial {
                    name,
                    is_of_fewer: gpus < 0,
                    recorded: before[index],
                    range: [range.low, range.high],
                    truth: after[index],
                });
            }
        }
    }
    all
}

impl Comparison {
    fn add_causes(&mut self, inputs: &'static str, workspace: &mut Workspace, squeue: &str) {
        for line in squeue.lines().skip(1) {
            let [name, from, to, reason] = line.split('|').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let period = Some(Period { from: from.parse().unwrap(), to: to.parse().unwrap() });
            let mut query = Query::new(&[], &[By::WaitCause]);
            query.conditions = vec![Condition::AnyOf(By::JobName, vec![name.to_owned()])];
            for row in query::run(&workspace.scope(&Filter { period, terms: Vec::new() }), &query).unwrap().table.rows {
                *self.causes.entry((inputs, reason.to_owned(), row.cells[0].raw())).or_default() +=
                    row.cells[1].number().unwrap() * 3600.0;
            }
        }
    }

    /// Of the GPU-seconds of one of squeue's reasons, or of all.
    fn agreement(&self, inputs: &str, of: Option<&str>) -> f64 {
        let own =
            || self.causes.iter().filter(|((own, reason, _), _)| *own == inputs && of.is_none_or(|of| of == reason));
        own().filter(|((_, reason, cause), _)| agrees(reason, cause)).map(|own| own.1).sum::<f64>()
            / own().map(|own| own.1).sum::<f64>()
    }

    fn trials(&self, is_of_fewer: bool) -> impl Iterator<Item = &Trial> {
        self.trials.iter().filter(move |trial| trial.is_of_fewer == is_of_fewer)
    }

    /// With room for a scheduler that runs a little differently each time.
    pub fn assert_is_sound(&self) {
        for reason in ["Dependency", "BeginTime", "Resources", "Priority", "QOSMaxGRESPerUser"] {
            assert!(self.agreement("all", Some(reason)) > 0.8, "{reason}\n{self}");
        }
        assert!(self.agreement("sacct", None) > 0.7, "{self}");
        let misses: Vec<f64> = self.trials(false).map(Trial::miss).collect();
        assert!(3 * misses.iter().filter(|&&miss| miss == 0.0).count() > misses.len(), "{self}");
        assert!(misses.iter().all(|&miss| miss < 0.25) && 4 * self.refused.len() < self.trials.len(), "{self}");
    }
}

impl std::fmt::Display for Comparison {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        for ((inputs, reason, cause), seconds) in &self.causes {
            writeln!(out, "{inputs:6}{reason:20}{cause:15}{seconds:8.0} GPU-seconds")?;
        }
        for (inputs, _) in INPUTS {
            writeln!(out, "{inputs}: {:.1}% agree", 100.0 * self.agreement(inputs, None))?;
        }
        for trial in &self.trials {
            let [low, high, truth] =
                [trial.range[0], trial.range[1], trial.truth].map(|figure| 100.0 * figure / trial.recorded);
            let miss =
                if trial.miss() > 0.0 { format!(", missed by {:.1}", 100.0 * trial.miss()) } else { String::new() };
            writeln!(out, "{}: {low:.1}% to {high:.1}% of the recorded, and really {truth:.1}%{miss}", trial.name)?;
        }
        for (is_of_fewer, change) in [(false, "More GPUs or no limit"), (true, "Fewer GPUs")] {
            let own = || self.trials(is_of_fewer);
            let mut widths: Vec<f64> = own().map(|trial| (trial.range[1] - trial.range[0]) / trial.recorded).collect();
            widths.sort_by(f64::total_cmp);
            let (held, count) = (own().filter(|trial| trial.miss() == 0.0).count(), widths.len());
            let [width, worst] = [widths.get(count / 2).copied(), own().map(Trial::miss).reduce(f64::max)]
                .map(|share| 100.0 * share.unwrap_or(f64::NAN));
            writeln!(out, "{change}: {held} of {count} held; median width {width:.0} points, worst miss {worst:.0}")?;
        }
        writeln!(out, "No figure: {:?}", self.refused)
    }
}

//! The dimensions. Each is declared once here, and then works in every query, filter and view.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::piece::Piece;
use super::{Scope, Value};
use crate::contract::{Dimension, OrgColumn, SubjectKind};
use crate::engine::ledger::Doubt;
use crate::fleet::{Party, workload};
use crate::model::{Job, JobRef, Name, Owner};
use crate::time::{DAY, Grain, HOUR, Zone};

/// Writes a number for each job's piece. Jobs with the same number have the same value.
pub(super) type Codes = fn(&Scope, &[Piece], &mut [u32]);

/// Where the value of a dimension comes from.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Holder {
        codes: Codes,
        of_job: fn(&Scope, JobRef, &Job) -> Value,
        of_labels: fn(&Scope, Owner) -> Value,
        /// From which doubt on it is unknown whose value the evidence has. `None` if all jobs have the same.
        doubt: Option<Doubt>,
    },
    Organization(OrgColumn),
    Node,
    Model,
    Gpu,
    Class,
    Evidence,
    Cause,
    /// Constant within a bucket of this grain.
    Time(Grain, fn(&Zone, i64) -> Value),
}

/// Each dimension gets its own loop, which reads only the columns that it needs.
macro_rules! codes {
    (|$job:ident| $code:expr) => {
        |scope, pieces, codes| {
            for (piece, code) in pieces.iter().zip(codes) {
                if let Some(place) = piece.holder.job() {
                    let $job = scope.jobs().get(place);
                    *code = $code;
                }
            }
        }
    };
}

const fn of_jobs(codes: Codes, of_job: fn(&Scope, JobRef, &Job) -> Value) -> Source {
    Source::Holder { codes, of_job, of_labels: |_, _| Value::Blank, doubt: Some(Doubt::Job) }
}

const fn of_both(
    codes: Codes,
    of_job: fn(&Scope, JobRef, &Job) -> Value,
    of_labels: fn(&Scope, Owner) -> Value,
) -> Source {
    Source::Holder { codes, of_job, of_labels, doubt: Some(Doubt::Job) }
}

const fn of_pods(of_labels: fn(&Scope, Owner) -> Value) -> Source {
    Source::Holder { codes: |_, _, codes| codes.fill(0), of_job: |_, _, _| Value::Blank, of_labels, doubt: None }
}

macro_rules! term {
    ($dimension:ident, $field:ident, $doubt:ident) => {
        Source::Holder {
            codes: codes!(|job| job.$field.0),
            of_job: |scope, _, job| Value::term(Dimension::$dimension, scope.text(job.$field)),
            of_labels: |_, _| Value::Blank,
            doubt: Some(Doubt::$doubt),
        }
    };
}

macro_rules! name {
    ($field:ident) => {
        of_jobs(codes!(|job| job.$field.0), |scope, _, job| Value::text(scope.text(job.$field)))
    };
}

macro_rules! dimensions {
    ($($name:ident $key:literal $title:literal $definition:literal $source:expr;)*) => {
        /// A dimension to group by or to filter on.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum By {
            $(#[doc = $definition] $name,)*
            /// A column of the organization. [`Scope::org_dimensions`] lists those that are loaded.
            Org(OrgColumn),
        }

        impl By {
            /// Every dimension that needs no organization file.
            pub const ALL: &[By] = &[$(By::$name),*];

            /// Its name in queries and in their answers.
            pub fn key(self) -> &'static str {
                match self { $(By::$name => $key,)* By::Org(column) => column.key() }
            }

            /// The heading of its column.
            pub fn title(self) -> &'static str {
                match self { $(By::$name => $title,)* By::Org(column) => column.title() }
            }

            /// What its values are, in a sentence.
            pub fn definition(self) -> &'static str {
                match self { $(By::$name => $definition,)* By::Org(_) => OF_ORGANIZATION }
            }

            pub(super) fn source(self) -> Source {
                match self { $(By::$name => $source,)* By::Org(column) => Source::Organization(column) }
            }
        }
    };
}

dimensions! {
    User "user" "User" "Who submitted the job." term!(User, user, Job);
    Account "account" "Account" "The account that the job was charged to." term!(Account, account, Job);
    Namespace "namespace" "Namespace" "The pod's Kubernetes namespace."
        of_pods(|scope, owner| Value::term(Dimension::Namespace, scope.text(owner.namespace)));
    Workload "workload" "Workload" "Namespace/name, without the ordinals and hashes of the pod's name."
        of_pods(|scope, owner| path(&[scope.text(owner.namespace), workload(scope.text(owner.pod))]));
    Pod "pod" "Pod" "Namespace/pod." of_pods(|scope, owner| path(&[owner.namespace, owner.pod].map(|name| scope.text(name))));
    Container "container" "Container" "Namespace/pod/container."
        of_pods(|scope, owner| path(&[owner.namespace, owner.pod, owner.container].map(|name| scope.text(name))));
    Owner "owner" "Who" "The job's user, or the pod's namespace."
        of_both(codes!(|job| job.user.0), |scope, _, job| user(scope, job.user), owner_of_labels);
    Holder "holder" "Holder" "job for a record of the export, pod for any holder that only the samples know."
        Source::Holder {
            codes: |_, _, codes| codes.fill(0),
            of_job: |_, _, _| Value::text(JOB),
            of_labels: |_, _| Value::text(POD),
            doubt: None,
        };

    Job "job" "Job" "The job record. Each run of a requeued job is a row."
        of_both(
            |_, pieces, codes| pieces.iter().zip(codes).for_each(|(piece, code)| *code = piece.holder.0),
            |_, place, _| Value::Job(place),
            |scope, owner| Value::text(scope.text(owner.hpc_job)),
        );
    JobName "job_name" "Job name" "The job's name." name!(name);
    SubmitLine "submit_line" "Submit line" "The command that submitted the job." name!(submit_line);
    Application "application" "Application" "The job's or pod's name in lower case, without a path, a script's ending or a run's number."
        of_both(
            codes!(|job| job.name.0),
            |scope, _, job| Value::text(&application(scope.text(job.name))),
            |scope, owner| Value::text(&application(workload(scope.text(owner.pod)))),
        );
    Interactive "interactive" "Interactive" "yes if the name is that of a session, such as jupyter or bash; else no."
        of_both(
            codes!(|job| job.name.0),
            |scope, _, job| session(scope.text(job.name)),
            |scope, owner| session(&format!("{} {}", scope.text(owner.pod), scope.text(owner.container))),
        );
    State "state" "State" "How the job ended, or what it was doing when it was exported."
        of_jobs(codes!(|job| job.state as u32), |_, _, job| Value::term(Dimension::State, job.state.name()));
    ExitCode "exit_code" "Exit code" "The exit code and the signal, as in 1:0."
        of_jobs(codes!(|job| job.exit.get().map_or(0, |exit| u32::from(exit) + 1)), |_, _, job| Value::text(&job.exit_text()));
    Qos "qos" "QOS" "The job's quality of service." name!(qos);
    Gpus "gpus" "GPUs" "How many GPUs the job was allocated."
        of_jobs(
            codes!(|job| job.gpus.get().map_or(0, |gpus| gpus.min(MOST_GPUS) + 1)),
            |_, _, job| job.gpus.get().map_or(Value::Blank, |gpus| Value::Number(gpus.min(MOST_GPUS))),
        );
    Duration "duration" "Duration" "The job's Elapsed, in bands from 0-10m to 3d+."
        of_jobs(
            codes!(|job| band(&job).map_or(0, |band| band as u32 + 1)),
            |_, _, job| band(job).map_or(Value::Blank, |band| Value::Ranked(band as i64, BANDS[band].label.to_owned())),
        );
    Class "class" "Class" "What the GPU did: productive, active, low, brief, ghost, parked, idle or unmeasured." Source::Class;
    Evidence "evidence" "Evidence" "What the class rests on: telemetry, jobstats (the means in a job's own record), peak or none." Source::Evidence;

    Cluster "cluster" "Cluster" "The cluster, or the PBS server." term!(Cluster, cluster, Pool);
    Partition "partition" "Partition" "The partition, or the queue." term!(Partition, partition, Pool);
    GpuModel "gpu_model" "GPU model" "The model of the card, under one name however the data spells it." Source::Model;
    Node "node" "Node" "The node. A job on several gives each its part." Source::Node;
    Gpu "gpu" "GPU" "The card or MIG instance, where telemetry saw it." Source::Gpu;

    Day "day" "Day" "As in 2026-03-02." Source::Time(Grain::Day, |zone, at| dated(zone, at, "%F"));
    Week "week" "Week" "The ISO week, as in 2026-W10." Source::Time(Grain::Week, |zone, at| dated(zone, at, "%G-W%V"));
    Month "month" "Month" "As in 2026-03." Source::Time(Grain::Month, |zone, at| dated(zone, at, "%Y-%m"));
    Quarter "quarter" "Quarter" "As in 2026-Q1." Source::Time(Grain::Month, quarter);
    Year "year" "Year" "As in 2026." Source::Time(Grain::Month, |zone, at| Value::Number(zone.date(at).year() as u32));
    HourOfDay "hour_of_day" "Hour of day" "From 0 to 23."
        Source::Time(Grain::Hour, |zone, at| Value::Number((zone.wall(at).rem_euclid(DAY) / HOUR) as u32));
    Weekday "weekday" "Weekday" "From Mon to Sun."
        Source::Time(Grain::Day, |zone, at| {
            let day = zone.date(at).weekday().to_monday_zero_offset();
            Value::Ranked(day.into(), WEEKDAYS[day as usize].to_owned())
        });
    WaitCause "wait_cause" "Cause of waiting"
        "Why a second was waited: not_eligible, owner_limit, pool_full, stranded, behind_others or unexplained." Source::Cause;
}

impl By {
    /// Whether it divides time.
    pub fn is_of_time(self) -> bool {
        matches!(self.source(), Source::Time(..))
    }

    /// What stands for it among the terms of a [`Filter`](crate::Filter). Any other takes a condition.
    pub fn as_term(self) -> Option<Dimension> {
        Dimension::ALL.into_iter().find(|&dimension| By::from(dimension) == self)
    }

    /// Whether only GPU time has it, and a job's record as a whole does not.
    pub(super) fn is_of_gpu_time(self) -> bool {
        matches!(self.source(), Source::Class | Source::Evidence | Source::Gpu)
    }

    /// Whether it says who held the GPUs.
    pub fn is_of_who(self) -> bool {
        self.is_of_pods() || matches!(self, By::User | By::Account | By::Owner | By::Org(_))
    }

    pub(crate) fn is_of_pods(self) -> bool {
        matches!(self, By::Namespace | By::Workload | By::Pod | By::Container)
    }
}

impl Serialize for By {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.key())
    }
}

impl<'de> Deserialize<'de> for By {
    /// Any other key is taken for a column of the organization, which [`run`](super::run) then looks for.
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<By, D::Error> {
        let key = String::deserialize(input)?;
        Ok(By::ALL.iter().copied().find(|own| own.key() == key).unwrap_or_else(|| By::Org(OrgColumn::named(&key))))
    }
}

impl From<Dimension> for By {
    fn from(dimension: Dimension) -> By {
        match dimension {
            Dimension::Cluster => By::Cluster,
            Dimension::Partition => By::Partition,
            Dimension::Account => By::Account,
            Dimension::User => By::User,
            Dimension::State => By::State,
            Dimension::GpuModel => By::GpuModel,
            Dimension::Namespace => By::Namespace,
            Dimension::Node => By::Node,
        }
    }
}

impl From<SubjectKind> for By {
    fn from(kind: SubjectKind) -> By {
        match kind {
            SubjectKind::User => By::User,
            SubjectKind::Account => By::Account,
            SubjectKind::Namespace => By::Namespace,
            SubjectKind::Workload => By::Workload,
            SubjectKind::Node => By::Node,
            SubjectKind::Group(column) => By::Org(column),
        }
    }
}

const OF_ORGANIZATION: &str = "From the organization file: where the user, account or namespace was at the time.";
/// The values of [`By::Holder`].
pub(super) const JOB: &str = "job";
pub(super) const POD: &str = "pod";
/// The values of [`By::Evidence`], in the order of [`Evidence`](crate::model::Evidence).
pub(super) const EVIDENCE: [&str; 4] = ["telemetry", "jobstats", "peak", "none"];
pub(crate) const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const MOST_GPUS: u32 = 1 << 20;

/// A value of [`By::Duration`].
pub(super) struct Band {
    pub label: &'static str,
    from_minutes: u32,
}

pub(super) const BANDS: [Band; 7] = [
    Band { label: "0-10m", from_minutes: 0 },
    Band { label: "10m-1h", from_minutes: 10 },
    Band { label: "1h-4h", from_minutes: 60 },
    Band { label: "4h-12h", from_minutes: 4 * 60 },
    Band { label: "12h-1d", from_minutes: 12 * 60 },
    Band { label: "1d-3d", from_minutes: 24 * 60 },
    Band { label: "3d+", from_minutes: 72 * 60 },
];

#[inline(always)]
fn band(job: &Job) -> Option<usize> {
    let minutes = job.elapsed.get().filter(|_| job.has_started())? / 60;
    Some(BANDS[1..].iter().filter(|band| minutes >= band.from_minutes).count())
}

fn path(parts: &[&str]) -> Value {
    Value::text(&parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/"))
}

fn user(scope: &Scope, name: Name) -> Value {
    if name.is_some() { Value::term(Dimension::User, scope.text(name)) } else { Value::aside("(no user given)") }
}

pub(super) fn owner_of_labels(scope: &Scope, owner: Owner) -> Value {
    match owner.namespace.is_some() {
        true => Value::term(Dimension::Namespace, scope.text(owner.namespace)),
        false => Value::text(&scope.party_name(Party::Labelled(owner))),
    }
}

/// Dates rank by their start on the wall clock.
fn dated(zone: &Zone, start: i64, layout: &str) -> Value {
    Value::Ranked(zone.wall(start) / DAY * DAY, zone.format(start, layout))
}

fn quarter(zone: &Zone, instant: i64) -> Value {
    let date = zone.date(instant);
    let label = format!("{}-Q{}", date.year(), (date.month() + 2) / 3);
    Value::Ranked(crate::time::Period::named(&label, &Zone::default()).map_or(0, |own| own.from), label)
}

/// Whether a name is that of a session, whose GPU waits for a person.
pub(crate) fn is_interactive(name: &str) -> bool {
    let name = name.to_lowercase();
    ["notebook", "jupyter", "interactive", "vscode", "code-server", "rstudio", "dashboard", "bash"]
        .iter()
        .any(|word| name.contains(word))
}

fn session(name: &str) -> Value {
    if name.trim().is_empty() { Value::Blank } else { Value::text(if is_interactive(name) { "yes" } else { "no" }) }
}

fn application(name: &str) -> String {
    let name = name.rsplit('/').find(|part| !part.is_empty()).unwrap_or(name).to_lowercase();
    let endings = [".sh", ".bash", ".slurm", ".sbatch", ".batch", ".sl", ".sub", ".job", ".py"];
    let mut stem = endings.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name);
    // A number that is joined to a word, as in gpt2, is part of the name.
    while let Some((rest, last)) = stem.rsplit_once(['_', '-', '.', ' '])
        && !rest.is_empty()
        && last.bytes().all(|byte| byte.is_ascii_digit())
    {
        stem = rest;
    }
    stem.to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_application_is_a_name_without_its_run() {
        let cases =
            [("jobs/Train_12-3.sh", "train"), ("gpt2", "gpt2"), ("md-prod_7", "md-prod"), ("42", "42"), ("", "")];
        for (name, application) in cases {
            assert_eq!(super::application(name), application);
        }
    }
}

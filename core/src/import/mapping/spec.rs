//! What a column may be said to hold, and in which unit: `Elapsed:min`, `Submit:us@2020-09-01`.

use crate::import::cell::normalize;
use crate::import::sacct::Field;

/// In a guess, a unit that only a person can know.
pub const UNKNOWN_UNIT: &str = "?";

/// How the cells of a column are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Time,
    Span,
    Count,
    Share,
    Size,
    State,
    /// Its unit is the numbers that stand for GPUs in a list such as `1=8,1001=2`.
    Tres,
}

/// A unit's key, its name for a reader, and its size in seconds, MiB or wholes.
pub type Unit = (&'static str, &'static str, f64);

const SECONDS: [Unit; 7] = [
    ("s", "seconds", 1.0),
    ("min", "minutes", 60.0),
    ("h", "hours", 3600.0),
    ("d", "days", 86_400.0),
    ("ms", "milliseconds", 1e-3),
    ("us", "microseconds", 1e-6),
    ("ns", "nanoseconds", 1e-9),
];
const THOUSANDTHS: Unit = ("milli", "thousandths", 1e-3);

impl Kind {
    /// Those that a bare number may be in.
    pub fn units(self) -> &'static [Unit] {
        match self {
            Kind::Time | Kind::Span => &SECONDS,
            Kind::Count => &[THOUSANDTHS],
            Kind::Share => &[("percent", "percent", 0.01), THOUSANDTHS],
            Kind::Size => &[
                ("B", "bytes", 1.0 / 1_048_576.0),
                ("KiB", "KiB", 1.0 / 1024.0),
                ("MiB", "MiB", 1.0),
                ("GiB", "GiB", 1024.0),
            ],
            Kind::State => &[("code", "the numbers of Slurm's database", 1.0)],
            Kind::Text | Kind::Tres => &[],
        }
    }
}

macro_rules! targets {
    ($($target:ident $name:literal $kind:ident $field:ident,)*) => {
        /// What a column of a table of jobs can hold.
        #[derive(Clone, Copy, PartialEq)]
        pub enum Target { $($target),* }

        /// Each with its name, its kind, and the column of sacct that it stands in for.
        const TARGETS: &[(Target, &str, Kind, Field)] = &[$((Target::$target, $name, Kind::$kind, Field::$field)),*];
    };
}

targets! {
    Id "JobID" Text JobId,
    Name "JobName" Text JobName,
    User "User" Text User,
    Account "Account" Text Account,
    Partition "Partition" Text Partition,
    Cluster "Cluster" Text Cluster,
    Qos "QOS" Text Qos,
    NodeList "NodeList" Text NodeList,
    Exit "ExitCode" Text ExitCode,
    State "State" State State,
    Submit "Submit" Time Submit,
    Eligible "Eligible" Time Eligible,
    Start "Start" Time Start,
    End "End" Time End,
    Elapsed "Elapsed" Span Elapsed,
    Limit "Timelimit" Span Timelimit,
    CpuTime "TotalCPU" Span TotalCpu,
    Cpus "AllocCPUS" Count AllocCpus,
    ReqCpus "ReqCPUS" Count ReqCpus,
    Nodes "NNodes" Count Nodes,
    Gpus "AllocGPUs" Count AllocGpus,
    ReqGpus "ReqGPUs" Count ReqGpus,
    Memory "ReqMem" Size ReqMem,
    PeakMemory "MaxRSS" Size MaxRss,
    AllocTres "AllocTRES" Tres AllocGpus,
    ReqTres "ReqTRES" Tres ReqGpus,
    Wait "Wait" Span Start,
    GpusPerNode "GPUsPerNode" Count AllocGpus,
    GpuShare "GPUShare" Share AllocGpus,
    GpuType "GPUType" Text AllocGpus,
}

/// Names of sacct's that are another with a unit.
const WITH_UNITS: [(&str, Target, &str); 6] = [
    ("elapsedraw", Target::Elapsed, "s"),
    ("timelimitraw", Target::Limit, "min"),
    ("timelimitseconds", Target::Limit, "s"),
    ("ncpus", Target::Cpus, ""),
    ("allocnodes", Target::Nodes, ""),
    ("uid", Target::User, ""),
];

impl Target {
    pub const COUNT: usize = TARGETS.len();
    /// Those that sacct has no column for.
    pub const BEYOND_SACCT: [Target; 4] = [Target::Wait, Target::GpusPerNode, Target::GpuShare, Target::GpuType];

    pub fn named(name: &str) -> Option<Target> {
        let name = normalize(name);
        TARGETS.iter().find(|own| own.1.eq_ignore_ascii_case(&name)).map(|own| own.0)
    }

    pub fn name(self) -> &'static str {
        TARGETS[self as usize].1
    }

    pub fn kind(self) -> Kind {
        TARGETS[self as usize].2
    }

    pub(super) fn field(self) -> Field {
        TARGETS[self as usize].3
    }

    /// As `--columns` takes it.
    pub fn with_unit(self, unit: &str) -> String {
        if unit.is_empty() { self.name().to_owned() } else { format!("{}:{unit}", self.name()) }
    }
}

/// One entry of `--columns`.
#[derive(Clone, Copy)]
pub struct Spec<'a> {
    pub name: &'a str,
    /// As written.
    pub unit: &'a str,
    /// The time that a count of seconds starts from.
    pub origin: &'a str,
}

impl<'a> Spec<'a> {
    pub fn of(text: &'a str) -> Spec<'a> {
        let (text, origin) = text.split_once('@').unwrap_or((text, ""));
        let (name, unit) = text.split_once(':').unwrap_or((text, ""));
        Spec { name: name.trim(), unit: unit.trim(), origin: origin.trim() }
    }

    /// With its unit, which may be part of its name.
    pub fn target(self) -> Option<(Target, &'a str)> {
        let implied = || WITH_UNITS.iter().find(|own| own.0 == normalize(self.name)).map(|own| (own.1, own.2));
        let (target, unit) = Target::named(self.name).map(|target| (target, "")).or_else(implied)?;
        Some((target, if self.unit.is_empty() { unit } else { self.unit }))
    }

    /// Whether the reader of sacct can take it.
    pub fn is_plain(self) -> bool {
        let is_beyond = self.target().is_some_and(|(target, _)| Target::BEYOND_SACCT.contains(&target));
        self.unit.is_empty() && self.origin.is_empty() && !is_beyond
    }
}

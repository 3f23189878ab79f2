//! What a person says about settings and files, and what a file turns out to be.

use serde::{Deserialize, Serialize};

use crate::model::Scheduler;
use crate::time::stamp::DateOrder;

/// Sets one value by its dotted key, such as `thresholds.low`. An empty value restores the default.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Change {
    /// As in the settings file, with points between the levels.
    pub key: String,
    /// As typed.
    pub value: String,
}

impl Change {
    /// From a key and a value as typed.
    pub fn new(key: impl Into<String>, value: impl Into<String>) -> Change {
        Change { key: key.into(), value: value.into() }
    }
}

/// Answers to what a file cannot say for itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReadOptions {
    /// Column names in order, for a table whose header is absent or not understood. `-` skips a column.
    /// A name may have a unit, as in `Elapsed:min`, and say which column of the header it is for: `mins=Elapsed:min`.
    pub columns: Option<Vec<String>>,
    /// Whether `columns` also replaces a header that is understood.
    pub override_header: bool,
    /// The metric of series that carry no name.
    pub metric: Option<String>,
    /// For dates that could be read either way.
    pub date_order: Option<DateOrder>,
    /// Profile the columns over every row, and not over the first few thousand.
    pub inspect: bool,
}

/// The kind of a file, as told by its content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// None of the others.
    #[default]
    Unknown,
    /// `sacct -P`, or the same with another separator.
    Sacct,
    /// `sacct` in aligned columns.
    SacctFixedWidth,
    /// `sacct --json`.
    SacctJson,
    /// GPU samples as CSV.
    Utilization,
    /// The GPU requests of pods as CSV.
    Allocation,
    /// The CSV of a Grafana panel.
    Grafana,
    /// A reply of the Prometheus HTTP API.
    Prometheus,
    /// What an exporter serves at `/metrics`.
    PrometheusText,
    /// A log of `dcgmi dmon`.
    Dmon,
    /// A log of `nvidia-smi`.
    NvidiaSmi,
    /// The nodes that `sinfo` lists.
    Sinfo,
    /// `sreport cluster utilization`.
    Sreport,
    /// Prices alone.
    Pricing,
    /// A settings file.
    Settings,
    /// The configuration of Job Defense Shield.
    AlertConfig,
    /// The manifest of a bundle.
    Manifest,
    /// The totals of a bundle that holds no records.
    Aggregates,
    /// The key file of a bundle.
    Key,
    /// `scontrol show partition`.
    Partitions,
    /// `sacctmgr show qos`.
    Qos,
    /// A table of who belongs where.
    Organization,
    /// `sacctmgr show assoc`.
    Associations,
    /// A saved workspace.
    Workspace,
    /// Who was written to, and when.
    ContactLog,
    /// The same, as Job Defense Shield keeps it.
    ViolationLog,
    /// The text of a notice.
    MailTemplate,
    /// An accounting log of PBS Pro or OpenPBS.
    Pbs,
    /// An accounting log of Torque.
    Torque,
    /// A table of jobs, read by a mapping of its columns.
    JobTable,
    /// The Standard Workload Format.
    Swf,
    /// A log of `amd-smi monitor` or `rocm-smi`.
    AmdSmi,
}

impl Format {
    /// Its name for a reader.
    pub fn label(self) -> &'static str {
        match self {
            Format::Unknown => "not recognised",
            Format::Workspace => "saved workspace",
            Format::ContactLog => "contact log",
            Format::ViolationLog => "Job Defense Shield violation log",
            Format::Sacct => "sacct, delimited",
            Format::SacctFixedWidth => "sacct, fixed width",
            Format::SacctJson => "sacct --json",
            Format::Pbs => "PBS accounting log",
            Format::Torque => "Torque accounting log",
            Format::JobTable => "table of jobs",
            Format::Swf => "Standard Workload Format",
            Format::Utilization => "GPU samples, CSV",
            Format::Allocation => "GPU requests, CSV",
            Format::Grafana => "Grafana CSV",
            Format::Prometheus => "Prometheus reply",
            Format::PrometheusText => "Prometheus text",
            Format::Dmon => "dcgmi dmon log",
            Format::NvidiaSmi => "nvidia-smi log",
            Format::AmdSmi => "amd-smi or rocm-smi log",
            Format::Sinfo => "sinfo",
            Format::Sreport => "sreport cluster utilization",
            Format::Pricing => "prices",
            Format::Settings => "settings",
            Format::AlertConfig => "alert configuration",
            Format::MailTemplate => "text of a notice",
            Format::Organization => "organization",
            Format::Associations => "sacctmgr show assoc",
            Format::Manifest => "bundle manifest",
            Format::Aggregates => "bundle aggregates",
            Format::Key => "bundle key",
            Format::Partitions => "scontrol show partition",
            Format::Qos => "sacctmgr show qos",
        }
    }

    /// Whether it says who belongs where.
    pub fn is_organization(self) -> bool {
        matches!(self, Format::Organization | Format::Associations)
    }

    /// Whether it says who was written to.
    pub fn is_contacts(self) -> bool {
        matches!(self, Format::ContactLog | Format::ViolationLog)
    }

    /// Whether it holds job records.
    pub fn is_jobs(self) -> bool {
        matches!(self, Format::Sacct | Format::SacctFixedWidth | Format::SacctJson)
            || self.scheduler() != Scheduler::Slurm
    }

    /// Whether it is an accounting log of PBS or Torque.
    pub(crate) fn is_pbs(self) -> bool {
        self.scheduler().is_pbs()
    }

    pub(crate) fn scheduler(self) -> Scheduler {
        match self {
            Format::Pbs => Scheduler::Pbs,
            Format::Torque => Scheduler::Torque,
            Format::JobTable | Format::Swf => Scheduler::Other,
            _ => Scheduler::Slurm,
        }
    }

    /// Whether it is what a command wrote of the GPUs of one host.
    pub(crate) fn is_log(self) -> bool {
        matches!(self, Format::Dmon | Format::NvidiaSmi | Format::AmdSmi)
    }

    /// Whether it lists a cluster's nodes, partitions or limits.
    pub(crate) fn is_inventory(self) -> bool {
        matches!(self, Format::Sinfo | Format::Partitions | Format::Qos)
    }
}

//! What a kind of alert declares. Its parameters drive the YAML files, the form and the checks.

use super::kinds::KINDS;
use crate::settings::ValueKind::{self, Addresses, Amount, List, LongText, NamedAddresses, Switch, Text};

/// What an alert looks for, with its parameters and wording.
pub struct Kind {
    pub(crate) id: KindId,
    /// As in the settings file.
    pub name: &'static str,
    /// For a reader.
    pub title: &'static str,
    /// What it looks for, as a sentence.
    pub purpose: &'static str,
    pub(crate) subject: &'static str,
    pub(crate) template: &'static str,
    /// Those it fills beside the shared ones.
    pub(crate) placeholders: &'static [&'static str],
    /// Its own parameters.
    pub(crate) thresholds: &'static [Parameter],
    /// Where the built-in rule departs from the defaults, which are Job Defense Shield's.
    pub(crate) starter: &'static [(&'static str, &'static str)],
    pub(crate) audience: Audience,
}

/// Ties a declaration to the code that finds its cases.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum KindId {
    ZeroGpu,
    IdleNamespaces,
    LowGpuEfficiency,
    LowCpuEfficiency,
    GpuTooPowerful,
    ExcessiveGpuTime,
    ExcessiveCpuTime,
    ExcessMemory,
    Wasted,
    CancelZeroGpu,
    ZeroCpu,
    Serial,
    CpuFragments,
    GpuFragments,
    CoresPerGpu,
    MemoryPerGpu,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Audience {
    Users,
    Namespaces,
}

impl Audience {
    pub fn noun(self) -> &'static str {
        ["user", "namespace"][self as usize]
    }
}

/// A setting of one kind of alert.
pub struct Parameter {
    /// As in the settings file.
    pub key: &'static str,
    /// Its spelling in another version of Job Defense Shield.
    pub alias: Option<&'static str>,
    /// For a reader.
    pub label: &'static str,
    /// The values that it takes.
    pub kind: ValueKind,
    /// Empty where the parameter sets no limit unless it is given.
    pub default: &'static str,
}

impl Parameter {
    pub(super) const fn new(key: &'static str, label: &'static str, kind: ValueKind, default: &'static str) -> Self {
        Parameter { key, alias: None, label, kind, default }
    }

    pub(super) const fn or(self, alias: &'static str) -> Self {
        Parameter { alias: Some(alias), ..self }
    }
}

const JOBS: &[Parameter] = &[
    Parameter::new("cluster", "Cluster (blank: all)", Text, ""),
    Parameter::new("partitions", "Partitions (blank: all)", List, ""),
    Parameter::new("excluded_partitions", "Except partitions", List, "").or("exclude_partitions"),
    Parameter::new("excluded_qos", "Except QOS", List, ""),
    Parameter::new("nodelist", "Only on these nodes", List, ""),
    Parameter::new("min_run_time", "Ran at least (minutes)", Amount, "0"),
    Parameter::new("include_running_jobs", "Include running jobs", Switch, "true"),
];

const TO_USERS: &[Parameter] = &[Parameter::new("excluded_users", "No notice to these users", List, "")];

const TO_NAMESPACES: &[Parameter] = &[
    Parameter::new("excluded_namespaces", "No notice to these namespaces", List, ""),
    Parameter::new("namespace_emails", "Recipients (namespace=address)", NamedAddresses, ""),
];

const MAIL: &[Parameter] = &[
    Parameter::new("user_emails_bcc", "Bcc", Addresses, "").or("admin_emails"),
    Parameter::new("report_emails", "Report goes to", Addresses, ""),
    Parameter::new("report_title", "Report title", Text, ""),
    Parameter::new("email_subject", "Subject", Text, ""),
    Parameter::new("email_template", "Template", LongText, ""),
    Parameter::new("email_file", "Template's file", Text, ""),
    Parameter::new("held_by", "Drafts are stopped by (blank: nothing)", Text, ""),
];

const ENABLED: &[Parameter] = &[Parameter::new("enabled", "Enabled", Switch, "true")];

/// Job Defense Shield's reports, which take no settings, and an alert that it has since split in two.
const LACKING: [&str; 7] = [
    "jobs-overview",
    "longest-queued",
    "most-cores",
    "most-gpus",
    "usage-by-slurm-account",
    "usage-overview",
    "excessive-time",
];

impl Kind {
    /// Every parameter, under the headings of the form.
    pub(crate) fn groups(&self) -> [(&'static str, &'static [Parameter]); 5] {
        let (jobs, recipients) =
            if self.audience == Audience::Users { (JOBS, TO_USERS) } else { (&[][..], TO_NAMESPACES) };
        [("", ENABLED), ("Thresholds", self.thresholds), ("Jobs", jobs), ("Notices", recipients), ("", MAIL)]
    }

    /// In the order of the form.
    pub fn parameters(&self) -> impl Iterator<Item = &'static Parameter> + use<> {
        self.groups().into_iter().flat_map(|group| group.1)
    }

    /// By its key or its alias.
    pub fn parameter(&self, name: &str) -> Option<&'static Parameter> {
        self.parameters().find(|parameter| parameter.key == name || parameter.alias == Some(name))
    }
}

impl PartialEq for Kind {
    fn eq(&self, other: &Kind) -> bool {
        self.name == other.name
    }
}

impl std::fmt::Debug for Kind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name)
    }
}

fn is_named_after(name: &str, kind: &str) -> bool {
    name.contains(kind) && name.chars().all(|c| c.is_alphanumeric() || "-_. ()".contains(c))
}

/// An alert's name holds its kind's: `zero-util-gpu-hours-2`, `lyra-zero-util-gpu-hours`.
pub fn kind_of(name: &str) -> Option<&'static Kind> {
    KINDS.iter().copied().find(|kind| is_named_after(name, kind.name))
}

/// Also true of the names that only Job Defense Shield has.
pub fn is_alert_name(name: &str) -> bool {
    kind_of(name).is_some() || LACKING.iter().any(|kind| is_named_after(name, kind))
}

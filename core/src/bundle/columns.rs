//! What each column of an input file discloses, and what a bundle does with it.

use super::{Category, Policy};
use crate::Scope;
use crate::contract::{Table, Unit};
use crate::import::cell::normalize;
use crate::import::mapping::Target;
use crate::import::sacct::{Field, suggestion};
use crate::import::{Format, pbs, telemetry};
use crate::model::Set;
use crate::sorting::Order;

const PEOPLE: &str = "people";
const SITE: &str = "the site";
const ANYTHING: &str = "possibly either (free text)";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Figure,
    Time,
    State,
    Reason,
    /// A list of nodes, partitions or limits.
    Inventory,
    /// Who is in which group.
    Organization,
    Summary,
    /// A TRES list, which may name a GPU type.
    Resources,
    /// A Grafana header, which holds the labels of a series.
    Series,
    Identifier(Category),
    /// With what it identifies.
    Dropped(&'static str),
}

const OF_PEOPLE: &str = "group gid associd wckey wckeyid mcslabel workdir stdin stdout stderr submitline poduid email";
const OF_SITE: &str = "reservation reqreservation reservationid constraints licenses qosreq sluid dbindex pcibusid \
    device serial job service endpoint dcgmfidriverversion driverversion";

pub fn kind(format: Format, name: &str) -> Kind {
    let known = match name {
        "JobID" if format.is_jobs() => of_jobs(name),
        _ if format.is_pbs() => pbs::field_of(name).and_then(|field| of_jobs(field.name())),
        _ if format.is_jobs() => of_jobs(name),
        _ => of_samples(name),
    };
    known.unwrap_or_else(|| {
        let plain = normalize(name);
        let is_in = |list: &str| list.split_whitespace().any(|known| known == plain);
        let is_free = is_in("comment systemcomment extra container") || !crate::import::sacct::is_column(name);
        match () {
            _ if format == Format::Grafana || name.contains('{') => Kind::Series,
            _ if is_in(OF_PEOPLE) => Kind::Dropped(PEOPLE),
            _ if is_in(OF_SITE) || plain.ends_with("node") => Kind::Dropped(SITE),
            _ => Kind::Dropped(if is_free { ANYTHING } else { "" }),
        }
    })
}

fn of_jobs(name: &str) -> Option<Kind> {
    match Target::named(name) {
        Some(Target::GpuType) => return Some(Kind::Identifier(Category::Model)),
        Some(Target::Wait | Target::GpuShare | Target::GpusPerNode) => return Some(Kind::Figure),
        _ => {}
    }
    let name = suggestion(name, false)?;
    Some(match Field::ALL.iter().find(|field| field.name() == name)? {
        Field::JobId | Field::JobIdRaw => Kind::Identifier(Category::JobId),
        Field::JobName => Kind::Identifier(Category::JobName),
        Field::User | Field::Uid => Kind::Identifier(Category::User),
        Field::Account => Kind::Identifier(Category::Account),
        Field::Partition => Kind::Identifier(Category::Partition),
        Field::Cluster => Kind::Identifier(Category::Cluster),
        Field::Qos => Kind::Identifier(Category::Qos),
        Field::NodeList => Kind::Identifier(Category::Node),
        Field::AllocTres | Field::ReqTres | Field::AllocGres | Field::ReqGres => Kind::Resources,
        Field::Submit | Field::Eligible | Field::Start | Field::End => Kind::Time,
        Field::State => Kind::State,
        Field::Reason => Kind::Reason,
        Field::AdminComment => Kind::Summary,
        Field::SubmitLine => Kind::Dropped(PEOPLE),
        _ => Kind::Figure,
    })
}

fn of_samples(name: &str) -> Option<Kind> {
    Some(match telemetry::canonical(name)?.trim_start_matches("exported_") {
        "timestamp" => Kind::Time,
        "gpu_uuid" => Kind::Identifier(Category::Gpu),
        "hostname" | "node" | "instance" => Kind::Identifier(Category::Node),
        "gpu_model" | "mig_profile" => Kind::Identifier(Category::Model),
        "namespace" => Kind::Identifier(Category::Namespace),
        "pod" => Kind::Identifier(Category::Pod),
        "container" => Kind::Identifier(Category::Container),
        "hpc_job" => Kind::Identifier(Category::JobId),
        _ => Kind::Figure,
    })
}

impl Kind {
    /// Empty if it identifies nothing.
    pub fn identifies(self) -> &'static str {
        use Category::*;
        match self {
            Kind::Identifier(User | Account | JobName | JobId | Namespace | Pod | Container) | Kind::Organization => {
                PEOPLE
            }
            Kind::Identifier(Model) | Kind::Resources => "the site's hardware",
            Kind::Identifier(_) | Kind::Summary | Kind::Inventory => SITE,
            Kind::State => "people, if it says “CANCELLED by”",
            Kind::Series => ANYTHING,
            Kind::Dropped(what) => what,
            Kind::Figure | Kind::Time | Kind::Reason => "",
        }
    }

    /// As (kept, replaced or dropped; how).
    fn treatment(self, policy: &Policy) -> (&'static str, &'static str) {
        use Category::*;
        match self {
            Kind::Dropped(_) => ("dropped", "Never written"),
            Kind::Identifier(Cluster | Partition | Account | Namespace | Model) | Kind::Resources => {
                self.record_treatment(policy)
            }
            Kind::Figure if policy.is_aggregates_only => ("replaced", "Summed by group"),
            _ if policy.is_aggregates_only => ("dropped", "Never written"),
            _ => self.record_treatment(policy),
        }
    }

    fn record_treatment(self, policy: &Policy) -> (&'static str, &'static str) {
        match self {
            Kind::Identifier(category) if policy.keeps(category) => ("kept", "Real names, by your choice"),
            Kind::Resources if policy.keeps(Category::Model) => ("kept", "Counts and GPU types"),
            Kind::Identifier(Category::JobId) => ("replaced", "Renumbered, keeping arrays, steps and joins"),
            Kind::Identifier(Category::Model) | Kind::Resources => {
                ("replaced", "Counts and hardware words stay; other words get aliases")
            }
            Kind::Identifier(_) => ("replaced", "Aliases from the secret key"),
            Kind::Summary => ("replaced", "Summaries of use rebuilt from their numbers; other text dropped"),
            Kind::Series => ("replaced", "Values kept; labels treated as the columns of the same name"),
            Kind::Time if policy.shifts_times => ("replaced", "Shifted by a secret number of weeks"),
            Kind::Time => ("kept", "In UTC"),
            Kind::State => ("kept", "Without the UID of “CANCELLED by”"),
            Kind::Inventory => ("replaced", "Sizes, GPUs and limits kept; names treated as in the job records"),
            Kind::Organization => ("replaced", "Groups always get aliases; only of holders in the bundle"),
            Kind::Reason => ("replaced", "Only whether a limit of the user, the account or the QOS held the job"),
            Kind::Figure | Kind::Dropped(_) => ("kept", "Only what the analysis reads, written anew from the numbers"),
        }
    }
}

/// Every column of the loaded files, with those treated alike in one row.
pub fn treatments(scope: &Scope, policy: &Policy) -> Table {
    let mut rows: Vec<((&str, &str), Vec<&str>)> = vec![(("dropped", "Never written"), vec!["file names"])];
    let mut seen = Set::default();
    for report in
        scope.workspace().sources().iter().map(|source| &source.report).filter(|report| report.refusal.is_none())
    {
        let columns = report.columns.iter().map(|column| match kind(report.format, &column.name) {
            Kind::Series => (Kind::Series, "series headers"),
            kind => (kind, column.name.as_str()),
        });
        let travels = report.format.is_inventory() && super::inventory::travels(scope, policy);
        let capacity = (report.format.is_inventory() || report.format == Format::Sreport)
            .then(|| (if travels { Kind::Inventory } else { Kind::Dropped(SITE) }, report.format.label()));
        let of_roster = [
            (Kind::Organization, "the organization's groups"),
            (Kind::Dropped(PEOPLE), "its names, addresses and budgets"),
        ];
        for (treatment, name) in columns
            .filter(|_| report.roster.is_none())
            .chain(of_roster.into_iter().filter(|_| report.roster.is_some()))
            .chain(capacity)
            .map(|(kind, name)| (kind.treatment(policy), name))
            .filter(|entry| seen.insert(*entry))
        {
            match rows.iter_mut().find(|row| row.0 == treatment) {
                Some(row) => row.1.push(name),
                None => rows.push((treatment, vec![name])),
            }
        }
    }
    rows.order_by_key(|row| ["kept", "replaced", "dropped"].iter().position(|word| *word == row.0.0));
    Table::of("bundle_columns", "What happens to each column", &rows)
        .column("treatment", "Treatment", Unit::Text, |row| row.0.0)
        .column("columns", "Columns", Unit::Prose, |row| row.1.join(", "))
        .column("how", "How", Unit::Prose, |row| row.0.1)
        .done()
}

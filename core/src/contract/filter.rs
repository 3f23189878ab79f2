//! The one filter that every view and export obeys.

use serde::{Deserialize, Serialize};

use crate::model::{Job, Name};
use crate::time::{Grain, Period, Zone};

/// What the filter bar can narrow by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Dimension {
    /// The scheduler's name for the cluster.
    Cluster,
    /// A Slurm partition or a PBS queue.
    Partition,
    /// The account that was charged.
    Account,
    /// A login name.
    User,
    /// How a job ended, or that it has not.
    State,
    /// Matched by whole words, so that `a100` finds `NVIDIA A100-SXM4-80GB`.
    GpuModel,
    /// A Kubernetes namespace.
    Namespace,
    /// A host, or a list such as `gpu[01-04]`.
    Node,
}

impl Dimension {
    /// In the order of the filter bar.
    pub const ALL: [Dimension; 8] = {
        use Dimension::*;
        [Cluster, Partition, Account, User, State, GpuModel, Namespace, Node]
    };

    /// Its name in flags and in JSON.
    pub fn key(self) -> &'static str {
        ["cluster", "partition", "account", "user", "state", "gpu_model", "namespace", "node"][self as usize]
    }

    /// The one with this key.
    pub(crate) fn named(key: &str) -> Option<Dimension> {
        Dimension::ALL.into_iter().find(|dimension| dimension.key() == key)
    }

    /// Its name for a reader.
    pub fn label(self) -> &'static str {
        ["Cluster", "Partition", "Account", "User", "State", "GPU model", "Namespace", "Node"][self as usize]
    }

    /// Whether a value, as someone gave it, means a name in the data.
    pub(crate) fn is_meant(self, value: &str, name: &str) -> bool {
        use crate::model::{hardware::contains_words, hostlist};
        let hosts =
            |list: &str| hostlist::expand(list).unwrap_or_default().into_iter().map(|host| hostlist::short_name(&host));
        value == name
            || match self {
                // Slurm says a100 where DCGM says NVIDIA A100-SXM4-80GB.
                Dimension::GpuModel => contains_words(name, value) || contains_words(value, name),
                Dimension::Node => hosts(name).any(|host| hosts(value).any(|given| given == host)),
                Dimension::Partition => name.split(',').any(|listed| listed == value),
                Dimension::State => {
                    crate::model::State::parse(value.as_bytes()).is_some_and(|state| state.name() == name)
                }
                _ => false,
            }
    }

    /// A job's value. For nodes it is the whole list; states and namespaces have no name here.
    #[inline(always)]
    pub(crate) fn of(self, job: &Job) -> Name {
        match self {
            Dimension::Cluster => job.cluster,
            Dimension::Partition => job.partition,
            Dimension::Account => job.account,
            Dimension::User => job.user,
            Dimension::GpuModel => job.gpu_model,
            Dimension::Node => job.node_list,
            Dimension::State | Dimension::Namespace => Name::NONE,
        }
    }
}

/// Values of one dimension are alternatives; different dimensions must all match.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct Filter {
    /// `None` is all of the data.
    pub period: Option<Period>,
    /// Each a dimension with one of its values.
    pub terms: Vec<(Dimension, String)>,
}

impl Filter {
    /// The values that are chosen for a dimension.
    pub fn values(&self, dimension: Dimension) -> impl Iterator<Item = &str> {
        self.terms.iter().filter(move |term| term.0 == dimension).map(|term| term.1.as_str())
    }

    /// Whether any value is chosen for a dimension.
    pub fn uses(&self, dimension: Dimension) -> bool {
        self.values(dimension).next().is_some()
    }

    /// The same filter with no terms of some dimensions.
    pub fn without(&self, dimensions: &[Dimension]) -> Filter {
        let terms = self.terms.iter().filter(|term| !dimensions.contains(&term.0));
        Filter { period: self.period, terms: terms.cloned().collect() }
    }

    /// `Period: 3 Mar 2026; User: ann, bo`, or `None` if it selects everything.
    pub fn describe(&self, zone: &Zone) -> Option<String> {
        let period = self.period.and_then(|period| describe_period(period, zone));
        let terms = Dimension::ALL.into_iter().filter(|&dimension| self.uses(dimension)).map(|dimension| {
            format!("{}: {}", dimension.label(), self.values(dimension).collect::<Vec<_>>().join(", "))
        });
        let parts: Vec<_> = period.map(|period| format!("Period: {period}")).into_iter().chain(terms).collect();
        (!parts.is_empty()).then(|| crate::format::printable(&parts.join("; ")))
    }

    /// The start and the end of the period, where it is not open.
    pub fn bounds(&self) -> [Option<i64>; 2] {
        self.period.map_or([None; 2], bounds)
    }

    /// Whether a name passes the filter's values for a dimension.
    pub(crate) fn admits(&self, dimension: Dimension, name: &str) -> bool {
        !self.uses(dimension) || self.values(dimension).any(|value| dimension.is_meant(value, name))
    }
}

fn bounds(Period { from, to }: Period) -> [Option<i64>; 2] {
    [(from > Period::ALL.from).then_some(from), (to < Period::ALL.to).then_some(to)]
}

fn describe_period(period: Period, zone: &Zone) -> Option<String> {
    let is_in_days = bounds(period).into_iter().flatten().all(|end| Grain::Day.around(end, zone).from == end);
    let layout = if is_in_days { "%-d %b %Y" } else { "%-d %b %Y %H:%M" };
    Some(match bounds(period).map(|end| end.map(|end| zone.format(end, layout))) {
        [Some(_), Some(_)] if is_in_days => period.label(zone),
        [Some(from), Some(to)] => format!("{from} to {to}"),
        [Some(from), None] => format!("from {from}"),
        [None, Some(to)] => format!("before {to}"),
        [None, None] => return None,
    })
}

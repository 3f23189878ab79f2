//! What may leave the site.

use serde::{Deserialize, Serialize};

use crate::Dimension;
use crate::contract::{Options, ViewOption};

macro_rules! categories {
    ($($category:ident $key:literal $label:literal $prefix:literal,)*) => {
        /// A kind of identifier, which is replaced unless the policy keeps it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Category { $(#[doc = $label] #[serde(rename = $key)] $category),* }

        impl Category {
            /// In the order of the form.
            pub const ALL: &[Category] = &[$(Category::$category),*];

            /// Its name in flags and in the manifest.
            pub fn key(self) -> &'static str {
                match self { $(Category::$category => $key),* }
            }

            /// Its name for a reader.
            pub fn label(self) -> &'static str {
                match self { $(Category::$category => $label),* }
            }

            /// What its aliases start with. It is hashed too, so changing one changes the aliases under old keys.
            pub(crate) fn prefix(self) -> &'static str {
                match self { $(Category::$category => $prefix),* }
            }
        }
    };
}

categories! {
    User "users" "users" "user-",
    Account "accounts" "accounts" "account-",
    Partition "partitions" "partitions" "partition-",
    Qos "qos" "QOS names" "qos-",
    Cluster "clusters" "clusters" "cluster-",
    Node "nodes" "nodes" "node-",
    Gpu "gpu-uuids" "GPU UUIDs" "gpu-",
    Model "gpu-models" "site words in GPU models" "model",
    Namespace "namespaces" "namespaces" "namespace-",
    Pod "pods" "pods" "pod-",
    Container "containers" "containers" "container-",
    JobName "job-names" "job names" "job-",
    JobId "job-ids" "job IDs" "id-",
}

impl Category {
    pub(crate) fn option(self) -> ViewOption {
        ViewOption::Keep(self.key())
    }

    pub(crate) fn of_alias(alias: &str) -> Option<Category> {
        Category::ALL.iter().copied().find(|category| alias.starts_with(category.prefix()))
    }

    pub(crate) fn of(dimension: Dimension) -> Option<Category> {
        Some(match dimension {
            Dimension::Cluster => Category::Cluster,
            Dimension::Partition => Category::Partition,
            Dimension::Account => Category::Account,
            Dimension::User => Category::User,
            Dimension::GpuModel => Category::Model,
            Dimension::Namespace => Category::Namespace,
            Dimension::Node => Category::Node,
            Dimension::State => return None,
        })
    }
}

/// The default is the strict policy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    /// The identifiers that are left as they are.
    pub kept: Vec<Category>,
    /// Whether all times are moved by one secret offset.
    pub shifts_times: bool,
    /// Whether it holds totals in place of records.
    pub is_aggregates_only: bool,
    /// Among aggregates, a group with fewer members is merged with others.
    pub smallest_group: u32,
    /// Whether the prices go with it.
    pub includes_prices: bool,
    /// Use the loaded key file, so that the aliases match an earlier bundle's.
    pub reuses_key: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Policy {
            kept: Vec::new(),
            shifts_times: false,
            is_aggregates_only: false,
            smallest_group: 5,
            includes_prices: false,
            reuses_key: false,
        }
    }
}

impl Policy {
    /// Stands for a smallest group that was not understood. A guess could name smaller groups than were meant.
    const UNREAD: u32 = u32::MAX;

    /// Why no bundle can be written under it.
    pub(crate) fn fault(&self) -> Option<&'static str> {
        (self.is_aggregates_only && self.smallest_group == Policy::UNREAD)
            .then_some("Merge groups smaller than must be a whole number, 2 or more.")
    }

    /// As the controls of Reports > Share have it.
    pub fn from_options(options: &Options) -> Policy {
        let is_on = |option: ViewOption| option.get(options) == Some("true");
        let smallest_group = ViewOption::SmallestGroup.get(options).map(|size| size.trim().parse::<u32>());
        let smallest_group = smallest_group.map(|size| size.ok().filter(|&size| size >= 2).unwrap_or(Policy::UNREAD));
        Policy {
            kept: Category::ALL.iter().copied().filter(|category| is_on(category.option())).collect(),
            shifts_times: is_on(ViewOption::ShiftTimes),
            is_aggregates_only: is_on(ViewOption::AggregatesOnly),
            smallest_group: smallest_group.unwrap_or(Policy::default().smallest_group),
            includes_prices: is_on(ViewOption::SharePrices),
            reuses_key: is_on(ViewOption::ReuseKey),
        }
    }

    /// Whether identifiers of this kind are left as they are.
    pub fn keeps(&self, category: Category) -> bool {
        self.kept.contains(&category)
    }

    /// As (subject, decision), for a person to approve.
    pub(crate) fn describe(&self) -> Vec<(&'static str, String)> {
        let listed = |is_kept: bool| {
            let categories = Category::ALL.iter().filter(|&&category| self.keeps(category) == is_kept);
            let labels: Vec<_> = categories.map(|category| category.label()).collect();
            if labels.is_empty() { "none".to_owned() } else { labels.join(", ") }
        };
        let either = |is_so: bool, yes: &str, no: &str| (if is_so { yes } else { no }).to_owned();
        let aggregates = format!("aggregates only, groups under {} merged", self.smallest_group);
        vec![
            ("Content", either(self.is_aggregates_only, &aggregates, "job records and GPU samples")),
            ("Identifiers replaced", listed(false)),
            ("Identifiers kept", listed(true)),
            ("Times", either(self.shifts_times, "shifted by a secret number of weeks", "real, in UTC")),
            ("Prices", either(self.includes_prices, "included", "left out")),
            ("Key", either(self.reuses_key, "reused from an earlier bundle", "fresh")),
        ]
    }
}

//! Everything a user can set. Forms, flags and YAML files all come down to a list of [`Change`]s.

pub(crate) mod alerts;
pub(crate) mod contacts;
mod fields;
mod files;
mod pricing;
pub(crate) mod questions;
pub(crate) mod roster;
mod shield;
pub(crate) mod templates;
pub(crate) mod typed;
mod yaml;

pub(crate) use fields::switch;
pub use fields::{FIELDS, Field, ValueKind};
pub use files::{is_yaml, read_yaml, write_yaml};
pub use pricing::Pricing;
pub use questions::Question;
pub use templates::LONGEST_TEMPLATE;

use self::alerts::Rule;
pub use crate::contract::Change;
use crate::time::Zone;

/// The bounds of the classes of GPU samples. Activity and memory are shares from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Thresholds {
    /// A quiet GPU has less SM activity.
    pub quiet_sm: f64,
    /// A quiet GPU has less graphics engine activity.
    pub quiet_gr: f64,
    /// Ghost work has at least this graphics engine activity.
    pub ghost_gr: f64,
    /// Ghost work has less SM activity.
    pub ghost_sm: f64,
    /// A parked GPU has at least this much of its memory in use.
    pub loaded_memory: f64,
    /// Quiet, where memory is the only metric.
    pub empty_memory: f64,
    /// Less activity is low, and no less is productive.
    pub low: f64,
    /// The shortest run that counts as waste.
    pub min_run_minutes: f64,
}

/// All that a site can choose. [`FIELDS`] has the keys by which a file sets them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// For times written without a zone, and for display.
    pub zone: Zone,
    /// The time that one GPU sample stands for. `None` is the median gap.
    pub step_seconds: Option<f64>,
    /// Whether pod and job labels on samples count as allocation.
    pub labels_as_allocation: bool,
    /// Of the classes of GPU samples.
    pub thresholds: Thresholds,
    /// Without a price there is no money figure.
    pub pricing: Pricing,
    /// GPU counts by partition or model; `total` is the whole cluster.
    pub capacity: Vec<(String, f64)>,
    /// For the whole site.
    pub cpu_hour_budget: Option<f64>,
    /// For the whole site.
    pub gpu_hour_budget: Option<f64>,
    /// The rising bounds of the wait bins.
    pub queue_bins_minutes: Vec<f64>,
    /// The part of the waste that is taken as reclaimable.
    pub reclaim_percent: f64,
    /// `None` takes it from the hourly price.
    pub gpu_year_price: Option<f64>,
    /// Makes an address of a user name.
    pub mail_domain: String,
    /// The sender of notices.
    pub mail_from: String,
    /// The alerts' window; 0 is all of the data.
    pub alert_days: f64,
    /// Those that run.
    pub alerts: Vec<Rule>,
    /// Where the data is complete, as dates or times in `zone`. An empty end is taken from the data.
    pub window_from: String,
    /// Exclusive.
    pub window_to: String,
    /// Those saved in Explore.
    pub questions: Vec<Question>,
    /// Where answers to notices go.
    pub mail_reply_to: String,
    /// A list of `user=address`, which outranks every other address.
    pub mail_addresses: String,
    /// Whether no address is made from the domain, as at a site that looks them up in a directory.
    pub mails_only_listed: bool,
    /// A list of `old=new`. Alerts know a partition by its new name.
    pub partition_renamings: String,
    /// The texts of notices, by the names of their files.
    pub templates: std::collections::BTreeMap<String, String>,
    /// Calendar days for which a person gets no further message.
    pub days_between_emails: f64,
    /// Whether a second message also goes to the manager that the organization names.
    pub copies_manager: bool,
    /// What the columns of tables hold, each a list of `column=Field` under a name.
    pub mappings: std::collections::BTreeMap<String, String>,
    /// It travels in a workspace, and not in a settings file.
    pub(crate) contacts: contacts::Log,
    /// The host of each file that names none. Next month's file of that name may be another's, so it travels likewise.
    pub(crate) hosts: std::collections::BTreeMap<String, String>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            zone: Zone::default(),
            step_seconds: None,
            labels_as_allocation: false,
            thresholds: Thresholds {
                quiet_sm: 0.01,
                quiet_gr: 0.05,
                ghost_gr: 0.5,
                ghost_sm: 0.05,
                loaded_memory: 0.1,
                empty_memory: 0.01,
                low: 0.2,
                min_run_minutes: 30.0,
            },
            pricing: Pricing::default(),
            capacity: Vec::new(),
            cpu_hour_budget: None,
            gpu_hour_budget: None,
            queue_bins_minutes: vec![1.0, 15.0, 60.0, 300.0],
            reclaim_percent: 50.0,
            gpu_year_price: None,
            mail_domain: String::new(),
            mail_from: String::new(),
            alert_days: 7.0,
            alerts: alerts::default_rules(),
            window_from: String::new(),
            window_to: String::new(),
            questions: Vec::new(),
            mail_reply_to: String::new(),
            mail_addresses: String::new(),
            mails_only_listed: false,
            partition_renamings: String::new(),
            templates: Default::default(),
            days_between_emails: 7.0,
            copies_manager: false,
            mappings: Default::default(),
            contacts: contacts::Log::new(),
            hosts: Default::default(),
        }
    }
}

pub(crate) const PRICE_PREFIX: &str = "pricing.gpu_hour.";
pub(crate) const CAPACITY_PREFIX: &str = "capacity.";
pub(crate) const ALERT_PREFIX: &str = "alerts.";
pub(crate) const HOST_PREFIX: &str = "hosts.";
pub(crate) const MAPPING_PREFIX: &str = "mappings.";
const TEMPLATE_PREFIX: &str = "templates.";
const QUESTION_PREFIX: &str = "questions.";
/// The keys that an empty value empties, and that a file replaces whole.
const COLLECTIONS: [&str; 6] = ["pricing", "capacity", "alerts", "questions", "templates", "mappings"];

/// Whether changing a setting leaves the ledger, and all else that a workspace derives, as it is.
/// One that is missing here only costs time.
pub(crate) fn is_read_by_queries_only(key: &str) -> bool {
    const GROUPS: [&str; 9] =
        ["alerts", "budget", "capacity", "contacts", "mail", "mappings", "questions", "reclaim", "templates"];
    const SINGLE: [&str; 4] = ["alert_days", "days_between_emails", "partition_renamings", "queue_bins_minutes"];
    SINGLE.contains(&key) || key.split('.').next().is_some_and(|group| GROUPS.contains(&group))
}

/// Words a refusal, from the key and what was expected of its value.
type Wording<'a> = &'a dyn Fn(&str, String) -> String;

impl Settings {
    /// Applies a change, or says what is wrong with it and leaves everything as it was.
    pub fn apply(&mut self, change: &Change) -> Result<(), String> {
        self.apply_with(change, &|key, expected| typed::must_be(key, &expected, change.value.trim()))
    }

    fn apply_with(&mut self, Change { key, value }: &Change, refusal: Wording) -> Result<(), String> {
        let value = value.trim();
        let explain = |expected: String| refusal(key, expected);
        let set_entry = |entries: &mut Vec<(String, f64)>, name: &str| {
            let number = (!value.is_empty()).then(|| ValueKind::Amount.number(value)).transpose().map_err(explain)?;
            entries.retain(|entry| !entry.0.eq_ignore_ascii_case(name));
            entries.extend(number.map(|number| (name.to_owned(), number)));
            Ok(())
        };
        match key.as_str() {
            "pricing" => self.pricing = if value == "example" { Pricing::example() } else { Pricing::default() },
            contacts::ADD | contacts::REMOVE => contacts::apply(&mut self.contacts, key == contacts::ADD, value)?,
            "capacity" => self.capacity.clear(),
            "questions" => self.questions.clear(),
            "templates" => self.templates.clear(),
            "mappings" => self.mappings.clear(),
            "alerts" => self.alerts = if value == "default" { alerts::default_rules() } else { Vec::new() },
            _ => {
                if let Some(model) = key.strip_prefix(PRICE_PREFIX) {
                    return set_entry(&mut self.pricing.gpu_hour, model);
                } else if let Some(pool) = key.strip_prefix(CAPACITY_PREFIX) {
                    return set_entry(&mut self.capacity, pool);
                } else if let Some(rest) = key.strip_prefix(ALERT_PREFIX) {
                    return alerts::change_rule_with(&mut self.alerts, rest, value, refusal);
                } else if let Some(name) = key.strip_prefix(QUESTION_PREFIX) {
                    return questions::change(&mut self.questions, name, value);
                } else if let Some(name) = key.strip_prefix(TEMPLATE_PREFIX).filter(|name| !name.is_empty()) {
                    self.templates.insert(name.to_owned(), value.to_owned());
                    self.templates.retain(|_, text| !text.is_empty());
                    return Ok(());
                } else if let Some(file) = key.strip_prefix(HOST_PREFIX) {
                    if value.len() > 255 || !value.chars().all(|c| c.is_alphanumeric() || "-._".contains(c)) {
                        return Err(typed::must_be("Host", "the name of one host, such as gpu01", value));
                    }
                    self.hosts.insert(file.to_owned(), value.to_owned());
                    self.hosts.retain(|_, host| !host.is_empty());
                    return Ok(());
                } else if let Some(name) = key.strip_prefix(MAPPING_PREFIX).filter(|name| !name.is_empty()) {
                    if ValueKind::items(value).count() != ValueKind::pairs(value).count() {
                        return Err(explain("pairs such as run_time=Elapsed:s".to_owned()));
                    }
                    self.mappings.insert(name.to_owned(), Vec::from_iter(ValueKind::items(value)).join(","));
                    self.mappings.retain(|_, entries| !entries.is_empty());
                    return Ok(());
                }
                let field =
                    FIELDS.iter().find(|field| field.key == key).ok_or_else(|| format!("{key} is not a setting"))?;
                let default = (field.get)(&Settings::default());
                (field.set)(self, if value.is_empty() { &default } else { value }).map_err(explain)?;
            }
        }
        Ok(())
    }

    /// The changes that turn any settings into these.
    pub fn as_changes(&self) -> Vec<Change> {
        let mut changes = Vec::from(COLLECTIONS.map(|key| Change::new(key, "")));
        changes.extend(FIELDS.iter().map(|field| Change::new(field.key, (field.get)(self))));
        for (prefix, entries) in [(PRICE_PREFIX, &self.pricing.gpu_hour), (CAPACITY_PREFIX, &self.capacity)] {
            changes.extend(
                entries.iter().map(|(name, number)| Change::new(format!("{prefix}{name}"), number.to_string())),
            );
        }
        changes.extend(self.alerts.iter().flat_map(Rule::as_changes));
        changes.extend(self.questions.iter().map(Question::saving));
        changes.extend(self.templates.iter().map(|(name, text)| templates::keeping(name, text)));
        changes.extend(self.mappings.iter().map(|(name, own)| Change::new(format!("{MAPPING_PREFIX}{name}"), own)));
        changes
    }
}

//! The fixed settings, each with its key, its label on the page and its check.

use super::Settings;
use crate::time::Zone;

/// The values that a setting takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueKind {
    /// From 0 to 1.
    Ratio,
    /// From 0 to 100.
    Percent,
    /// A number that is not negative.
    Amount,
    /// On or off.
    Switch,
    /// One line.
    Text,
    /// Several lines.
    LongText,
    /// Names with commas between them.
    List,
    /// A list of mail addresses.
    Addresses,
    /// A list of `name=address`.
    NamedAddresses,
}

impl ValueKind {
    /// The errors say what was expected.
    pub(crate) fn number(self, text: &str) -> Result<f64, String> {
        let (most, expected) = match self {
            ValueKind::Ratio => (1.0, "a number from 0 to 1"),
            ValueKind::Percent => (100.0, "a number from 0 to 100"),
            _ => (1e15, "a plain number, 0 or more, such as 1.5"),
        };
        text.trim().parse().ok().filter(|number| (0.0..=most).contains(number)).ok_or_else(|| expected.to_owned())
    }

    pub(crate) fn check(self, text: &str) -> Result<(), String> {
        match self {
            ValueKind::Ratio | ValueKind::Percent | ValueKind::Amount => self.number(text).map(drop),
            ValueKind::Switch => switch(text).map(drop),
            ValueKind::Addresses if !Self::items(text).all(crate::address::is_address) => {
                Err("mail addresses".to_owned())
            }
            ValueKind::NamedAddresses if !Self::items(text).all(is_named_address) => {
                Err("pairs such as team-a=ops@example.org".to_owned())
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn items(list: &str) -> impl Iterator<Item = &str> {
        list.split(',').map(str::trim).filter(|item| !item.is_empty())
    }

    /// The items of the form `name=value`.
    pub(crate) fn pairs(list: &str) -> impl Iterator<Item = (&str, &str)> {
        let pairs = Self::items(list).filter_map(|item| item.split_once('=')).map(|(a, b)| (a.trim(), b.trim()));
        pairs.filter(|(name, value)| !name.is_empty() && !value.is_empty())
    }
}

fn is_named_address(pair: &str) -> bool {
    pair.split_once('=')
        .is_some_and(|(name, address)| !name.trim().is_empty() && crate::address::is_address(address.trim()))
}

pub(crate) fn switch(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        _ => Err("true or false".to_owned()),
    }
}

/// One setting.
pub struct Field {
    /// As in a [`Change`](super::Change).
    pub key: &'static str,
    /// For a reader.
    pub label: &'static str,
    /// The values that it takes.
    pub kind: ValueKind,
    /// Its value, as it would be typed.
    pub get: fn(&Settings) -> String,
    pub(super) set: fn(&mut Settings, &str) -> Result<(), String>,
}

macro_rules! number {
    ($key:literal, $label:literal, $kind:ident, $($path:ident).+) => {
        Field {
            key: $key,
            label: $label,
            kind: ValueKind::$kind,
            get: |settings| settings.$($path).+.to_string(),
            set: |settings, text| ValueKind::$kind.number(text).map(|number| settings.$($path).+ = number),
        }
    };
}

macro_rules! optional {
    ($key:literal, $label:literal, $($path:ident).+) => {
        Field {
            key: $key,
            label: $label,
            kind: ValueKind::Amount,
            get: |settings| optional_text(settings.$($path).+),
            set: |settings, text| optional_amount(text).map(|number| settings.$($path).+ = number),
        }
    };
}

macro_rules! switch {
    ($key:literal, $label:literal, $($path:ident).+) => {
        Field {
            key: $key,
            label: $label,
            kind: ValueKind::Switch,
            get: |settings| settings.$($path).+.to_string(),
            set: |settings, text| switch(text).map(|is_on| settings.$($path).+ = is_on),
        }
    };
}

macro_rules! text {
    ($key:literal, $label:literal, $($path:ident).+, $expected:literal, $is_valid:expr) => {
        Field {
            key: $key,
            label: $label,
            kind: ValueKind::Text,
            get: |settings| settings.$($path).+.clone(),
            set: |settings, text| {
                let is_valid: fn(&str) -> bool = $is_valid;
                (text.is_empty() || is_valid(text)).then(|| settings.$($path).+ = text.to_owned()).ok_or_else(|| $expected.to_owned())
            },
        }
    };
}

fn is_time(text: &str) -> bool {
    Zone::default().parse(text).is_some()
}

fn optional_text(number: Option<f64>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}

fn optional_amount(text: &str) -> Result<Option<f64>, String> {
    (!text.is_empty()).then(|| ValueKind::Amount.number(text)).transpose()
}

/// Every setting that has a fixed key.
pub const FIELDS: &[Field] = &[
    Field {
        key: "timezone",
        label: "Time zone",
        kind: ValueKind::Text,
        get: |settings| settings.zone.name().to_owned(),
        set: |settings, text| {
            Zone::named(text)
                .map(|zone| settings.zone = zone)
                .ok_or_else(|| "a zone such as Europe/Helsinki or +02:00".to_owned())
        },
    },
    Field {
        key: "step_seconds",
        label: "Step in seconds (blank: the median gap)",
        kind: ValueKind::Amount,
        get: |settings| optional_text(settings.step_seconds),
        set: |settings, text| {
            let step =
                optional_amount(text).ok().filter(|step| step.is_none_or(|step| (0.001..=604_800.0).contains(&step)));
            step.map(|step| settings.step_seconds = step).ok_or_else(|| "seconds, from 0.001 to a week".to_owned())
        },
    },
    switch!("labels_as_allocation", "Take pod and job labels as allocation", labels_as_allocation),
    number!("thresholds.quiet_sm", "Quiet: SM activity below", Ratio, thresholds.quiet_sm),
    number!("thresholds.quiet_gr", "Quiet: graphics engine below", Ratio, thresholds.quiet_gr),
    number!("thresholds.ghost_sm", "Ghost: SM activity below", Ratio, thresholds.ghost_sm),
    number!("thresholds.ghost_gr", "Ghost: graphics engine at least", Ratio, thresholds.ghost_gr),
    number!("thresholds.loaded_memory", "Loaded: share of memory at least", Ratio, thresholds.loaded_memory),
    number!("thresholds.empty_memory", "Quiet by memory alone: share below", Ratio, thresholds.empty_memory),
    number!("thresholds.low", "Low: activity below", Ratio, thresholds.low),
    number!("thresholds.min_run_minutes", "Waste: runs of at least (minutes)", Amount, thresholds.min_run_minutes),
    text!("pricing.currency", "Currency", pricing.currency, "a short name such as EUR", |text| {
        text.chars().count() <= 12 && !text.contains(char::is_control)
    }),
    optional!("pricing.cpu_hour", "Price of a CPU-hour", pricing.cpu_hour),
    optional!("pricing.kwh", "Price of a kWh", pricing.kwh),
    switch!("pricing.example", "Mark the prices as examples", pricing.is_example),
    optional!("budget.gpu_hours", "GPU-hour budget", gpu_hour_budget),
    optional!("budget.cpu_hours", "CPU-hour budget", cpu_hour_budget),
    Field {
        key: "queue_bins_minutes",
        label: "Wait bins (minutes)",
        kind: ValueKind::List,
        get: |settings| settings.queue_bins_minutes.iter().map(f64::to_string).collect::<Vec<_>>().join(", "),
        set: |settings, text| {
            let bins: Option<Vec<f64>> =
                ValueKind::items(text).map(|item| ValueKind::Amount.number(item).ok()).collect();
            let bins =
                bins.filter(|bins| (1..=7).contains(&bins.len()) && bins[0] > 0.0 && bins.is_sorted_by(|a, b| a < b));
            bins.map(|bins| settings.queue_bins_minutes = bins).ok_or_else(|| "one to seven rising numbers".to_owned())
        },
    },
    number!("reclaim.percent", "Share that can be reclaimed (%)", Percent, reclaim_percent),
    optional!("reclaim.gpu_year_price", "Price of a GPU-year (blank: from the hourly price)", gpu_year_price),
    text!("mail.domain", "Mail domain", mail_domain, "a domain such as example.org", |text| {
        crate::address::is_address(&format!("user@{}", text.trim_start_matches('@')))
    }),
    text!("mail.from", "Sender", mail_from, "a mail address", crate::address::is_address),
    switch!("mail.copy_manager", "Copy the manager on a repeat", copies_manager),
    Field {
        key: "days_between_emails",
        label: "Days between messages",
        kind: ValueKind::Amount,
        get: |settings| settings.days_between_emails.to_string(),
        set: |settings, text| {
            let days = ValueKind::Amount.number(text).ok().filter(|days| days.fract() == 0.0 && *days <= 3650.0);
            days.map(|days| settings.days_between_emails = days)
                .ok_or_else(|| "a whole number from 0 to 3650".to_owned())
        },
    },
    text!("mail.reply_to", "Replies go to", mail_reply_to, "a mail address", crate::address::is_address),
    text!(
        "mail.addresses",
        "Other addresses (user=address)",
        mail_addresses,
        "pairs such as ann=ann@example.org",
        |text| { ValueKind::items(text).all(is_named_address) }
    ),
    switch!("mail.only_listed", "Make no address from the domain", mails_only_listed),
    text!(
        "partition_renamings",
        "Partitions as alerts name them (old=new)",
        partition_renamings,
        "pairs such as datascience=ds",
        |text| { ValueKind::items(text).count() == ValueKind::pairs(text).count() }
    ),
    number!("alert_days", "Last days", Amount, alert_days),
    text!("window.from", "Complete from", window_from, "a date such as 2026-03-01", is_time),
    text!("window.to", "Up to, not including", window_to, "a date such as 2026-04-01", is_time),
];

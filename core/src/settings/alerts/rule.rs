//! One configured alert.

use std::collections::BTreeMap;

use super::kinds::{BUILT_IN, KINDS};
use super::{Kind, kind_of};
use crate::format::{printable, shorten};
use crate::settings::typed::must_be;
use crate::settings::{ALERT_PREFIX, Change, ValueKind, Wording, switch};

/// How many alerts the settings may hold.
pub const MOST_RULES: usize = 100;
const LONGEST_NAME: usize = 80;

/// One alert: a kind, and values for its parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// As in the settings file.
    pub name: String,
    /// What it looks for.
    pub kind: &'static Kind,
    /// Checked, and under the parameter's own key whichever spelling set it.
    values: BTreeMap<&'static str, String>,
}

impl Rule {
    fn new(name: &str, kind: &'static Kind, values: &[(&'static str, &str)]) -> Rule {
        Rule {
            name: name.to_owned(),
            kind,
            values: values.iter().map(|&(key, value)| (key, value.to_owned())).collect(),
        }
    }

    /// A parameter's value or default; empty if it has neither.
    pub fn text(&self, key: &str) -> &str {
        self.values.get(key).map(String::as_str).unwrap_or_else(|| match key {
            "report_title" => self.kind.title,
            "email_subject" => self.kind.subject,
            "email_template" => self.kind.template,
            _ => self.kind.parameter(key).map_or("", |parameter| parameter.default),
        })
    }

    pub(crate) fn limit(&self, key: &str) -> Option<f64> {
        self.text(key).parse().ok()
    }

    /// Of a parameter that has a default.
    pub(crate) fn number(&self, key: &str) -> f64 {
        self.limit(key).unwrap_or(0.0)
    }

    /// How many to take, where 0 means all.
    pub(crate) fn most(&self, key: &str) -> usize {
        Some(self.number(key) as usize).filter(|&most| most > 0).unwrap_or(usize::MAX)
    }

    pub(crate) fn is_on(&self, key: &str) -> bool {
        switch(self.text(key)) == Ok(true)
    }

    pub(crate) fn list(&self, key: &str) -> Vec<&str> {
        ValueKind::items(self.text(key)).collect()
    }

    pub(crate) fn is_set(&self, key: &str) -> bool {
        self.values.contains_key(key)
    }

    /// The built-in rule's value, unless this one is a site's own, which names its cluster.
    pub(crate) fn starting_value(&self, key: &str) -> Option<&'static str> {
        let is_built_in = self.name == self.kind.name || !self.is_set("cluster");
        self.kind.starter.iter().find(|own| own.0 == key && is_built_in).map(|own| own.1)
    }

    /// With what tells it from others of its kind: a word in its name, or else where it applies.
    pub(crate) fn title(&self) -> String {
        let (title, rest) = (self.text("report_title"), self.name.replacen(self.kind.name, "", 1));
        let (rest, partitions) = (rest.trim_matches(['-', '_']), self.list("partitions"));
        let partitions = if partitions.contains(&"*") { String::new() } else { partitions.join(", ") };
        let place = Vec::from_iter([self.text("cluster"), &partitions].into_iter().filter(|own| !own.is_empty()));
        printable(&match rest.bytes().all(|byte| byte.is_ascii_digit()) {
            _ if rest.is_empty() || title != self.kind.title => title.to_owned(),
            true if place.is_empty() => format!("{title} (alert no. {rest})"),
            true => format!("{title} ({})", shorten(&place.join(": "), 80)),
            false => format!("{title} ({rest})"),
        })
    }

    /// The setting that holds one of its parameters.
    pub(crate) fn key(&self, parameter: &str) -> String {
        format!("{ALERT_PREFIX}{}.{parameter}", self.name)
    }

    /// The changes that would set it up as it is.
    pub fn as_changes(&self) -> Vec<Change> {
        let values = self.kind.parameters().filter_map(|parameter| self.values.get_key_value(parameter.key));
        let values = values.map(|(key, value)| Change::new(self.key(key), value));
        [Change::new(format!("{ALERT_PREFIX}{}", self.name), "on")].into_iter().chain(values).collect()
    }

    fn set(&mut self, name: &str, value: &str, refusal: Wording) -> Result<(), String> {
        let unknown = || format!("{} is not a parameter of {}", shorten(name, 40), self.kind.name);
        let parameter = self.kind.parameter(name).ok_or_else(unknown)?;
        if value.is_empty() {
            self.values.remove(parameter.key);
            return Ok(());
        }
        let explain = |expected| refusal(&format!("{name} of {}", self.name), expected);
        parameter.kind.check(value).map_err(explain)?;
        let value = if parameter.kind == ValueKind::Switch { switch(value)?.to_string() } else { value.to_owned() };
        self.values.insert(parameter.key, value);
        Ok(())
    }
}

/// The alerts of a site that has set none.
pub fn default_rules() -> Vec<Rule> {
    KINDS[..BUILT_IN].iter().map(|kind| Rule::new(kind.name, kind, kind.starter)).collect()
}

/// A name for one more rule of a kind.
pub(crate) fn free_name(rules: &[Rule], kind: &Kind) -> String {
    let mut names = (1..=rules.len() + 1)
        .map(|copy| if copy == 1 { kind.name.to_owned() } else { format!("{}-{copy}", kind.name) });
    names.find(|name| rules.iter().all(|rule| rule.name != *name)).unwrap_or_default()
}

/// `<name>.<parameter>` sets a value. `<name>` alone removes the rule if the value is empty, and otherwise adds it:
/// with the built-in rule's values if the value is `default`, and disabled if it is `off`.
pub fn change_rule(rules: &mut Vec<Rule>, key: &str, value: &str) -> Result<(), String> {
    change_rule_with(rules, key, value, &|name, expected| must_be(name, &expected, value))
}

pub(in crate::settings) fn change_rule_with(
    rules: &mut Vec<Rule>,
    key: &str,
    value: &str,
    refusal: Wording,
) -> Result<(), String> {
    let (name, parameter) = key.split_once('.').map_or((key, None), |(name, parameter)| (name, Some(parameter)));
    let place = rules.iter().position(|rule| rule.name.to_lowercase() == name.to_lowercase());
    let shown = shorten(name, LONGEST_NAME);
    match (place, parameter) {
        (Some(place), Some(parameter)) => return rules[place].set(parameter, value, refusal),
        (None, Some(_)) => return Err(format!("There is no alert named {shown}")),
        (Some(place), None) if value.is_empty() => drop(rules.remove(place)),
        (None, None) if value.is_empty() => {}
        (Some(place), None) => return switch(value).map_or(Ok(()), |_| rules[place].set("enabled", value, refusal)),
        (None, None) => {
            let kind = kind_of(name)
                .filter(|_| shown == name)
                .ok_or_else(|| format!("{shown} is not an alert that idletally has"))?;
            if rules.len() >= MOST_RULES {
                return Err(format!("There can be at most {MOST_RULES} alerts"));
            }
            let values = match value {
                "default" => kind.starter,
                _ if switch(value) == Ok(false) => &[("enabled", "false")],
                _ => &[],
            };
            rules.push(Rule::new(name, kind, values));
        }
    }
    Ok(())
}

//! The three YAML files: our settings, pricing.yaml, and Job Defense Shield's config.yaml.

use super::yaml::{self, Node, Value};
use super::{ALERT_PREFIX, CAPACITY_PREFIX, COLLECTIONS, Change, FIELDS, PRICE_PREFIX, QUESTION_PREFIX, Settings};
use super::{MAPPING_PREFIX, TEMPLATE_PREFIX, alerts, shield};
use crate::contract::Format;
use crate::diagnostic::{Code, Diagnostics, Refusal};
use crate::format::shorten;
use crate::model::Set;
use crate::sorting::Order;

const VERSION: u32 = 1;
const PRICING_KEYS: [&str; 5] = ["currency", "gpu_hour", "cpu_hour", "kwh", "example"];
/// Keys that a file has only where they are set, so that it still opens in the releases that do not know them.
const LATER_KEYS: [&str; 4] = ["mail.reply_to", "mail.addresses", "mail.only_listed", "partition_renamings"];

fn is_settings_key(key: &str) -> bool {
    COLLECTIONS.contains(&key) || FIELDS.iter().any(|field| field.key.split('.').next() == Some(key))
}

/// Keys of ours would be passed over among Job Defense Shield's.
fn refuse_mixture(root: &Node, shield_key: &str) -> Result<(), Refusal> {
    let is_ours = |key: &str| is_settings_key(key) && key != shield::PAUSE || PRICING_KEYS.contains(&key);
    let Some((key, node)) = root.entries().iter().find(|entry| is_ours(&entry.0.to_lowercase())) else { return Ok(()) };
    let keys = format!("{key} is a key of idletally's, and {} of Job Defense Shield's", shorten(shield_key, 40));
    Err(Code::MixedSettings.refuse_at(node.line, &keys))
}

/// Whether the text has a key of one of the three files, and nothing but keys before it.
pub fn is_yaml(head: &str) -> bool {
    let lines = head.lines().map(|line| line.trim_start_matches([' ', '\t', '{', '"', '\'']));
    let lines = lines.filter(|line| !line.trim().is_empty() && !line.starts_with(['#', '-', '%']));
    let keys = lines.map_while(|line| Some(line.split_once(':')?.0.trim_end_matches([' ', '"', '\'']).to_lowercase()));
    let is_json = head.starts_with('{');
    let is_known =
        |key: &str| PRICING_KEYS[..4].contains(&key) || (!is_json && (shield::is_key(key) || is_settings_key(key)));
    let mut keys = keys
        .take(if is_json { 2 } else { 1000 })
        .take_while(|key| key.chars().all(|c| c.is_alphanumeric() || "-_ ".contains(c)));
    // A site's file may have any text above its alerts.
    let has_alert = || head.lines().any(|line| line.trim_end().strip_suffix(':').is_some_and(alerts::is_alert_name));
    keys.any(|key| is_known(&key)) || has_alert() || head.starts_with("version:") && head.lines().count() < 3
}

/// The changes that a file makes, all checked. One wrong line refuses the whole file.
pub fn read_yaml(text: &str, diagnostics: &mut Diagnostics) -> Result<(Format, Vec<Change>), Refusal> {
    let root = yaml::parse(text)?;
    let has = |test: &dyn Fn(&str) -> bool| root.entries().iter().any(|entry| test(&entry.0));
    let mut reader = Reader { trial: Settings::default(), changes: Vec::new(), seen: Set::default() };
    if root.entries().is_empty() {
        return Err(Code::InvalidSettings.refuse_at(root.line, "Lines of the form “key: value” are expected"));
    } else if let Some((key, _)) = root.entries().iter().find(|entry| shield::is_key(&entry.0)) {
        refuse_mixture(&root, key)?;
        shield::read(&mut reader, &root, diagnostics)?;
        return Ok((Format::AlertConfig, reader.changes));
    }
    let is_pricing = has(&|key| PRICING_KEYS.contains(&&*key.to_lowercase())) && !has(&is_settings_key);
    if is_pricing {
        reader.change("pricing", "", 0)?;
    }
    for (key, node) in root.entries() {
        match (key.as_str(), node.text().and_then(|text| text.parse::<u32>().ok())) {
            ("version", Some(VERSION)) => {}
            ("version", Some(2..)) => return Err(Code::NewerFormat.refuse_at(node.line, "file")),
            ("version", _) => {
                return Err(Code::InvalidSettings.refuse_at(node.line, &format!("version must be {VERSION}")));
            }
            _ if is_pricing => reader.walk(&format!("pricing.{}", key.to_lowercase()), node)?,
            _ => reader.walk(key, node)?,
        }
    }
    Ok((if is_pricing { Format::Pricing } else { Format::Settings }, reader.changes))
}

pub(super) struct Reader {
    trial: Settings,
    changes: Vec<Change>,
    seen: Set<String>,
}

impl Reader {
    pub fn has(&self, key: &str) -> bool {
        self.seen.contains(&key.to_lowercase())
    }

    pub fn change(&mut self, key: &str, value: &str, line: u64) -> Result<(), Refusal> {
        let change = Change::new(key, value);
        if !self.seen.insert(key.to_lowercase()) {
            return Err(Code::InvalidSettings.refuse_at(line, &format!("{key} is given twice")));
        }
        self.trial.apply(&change).map_err(|why| Code::InvalidSettings.refuse_at(line, &why))?;
        self.changes.push(change);
        Ok(())
    }

    fn walk(&mut self, key: &str, node: &Node) -> Result<(), Refusal> {
        let is_rule = key.strip_prefix(ALERT_PREFIX).is_some_and(|rest| !rest.contains('.'));
        let is_replaced_whole = COLLECTIONS.contains(&key);
        let is_group = FIELDS.iter().any(|field| field.key.strip_prefix(key).is_some_and(|rest| rest.starts_with('.')));
        let text = node.text();
        if let Some(text) = text.filter(|text| !text.is_empty() || !(is_rule || is_replaced_whole || is_group)) {
            return match key {
                "pricing.gpu_hour" => self.change("pricing.gpu_hour.default", &text, node.line),
                "capacity" => self.change("capacity.total", &text, node.line),
                _ if is_replaced_whole || is_group => {
                    Err(Code::InvalidSettings.refuse_at(node.line, &format!("{key} must hold keys, not a value")))
                }
                _ => self.change(key, &text, node.line),
            };
        }
        let holds_keys = is_rule || is_replaced_whole || is_group || key == "pricing.gpu_hour";
        if !holds_keys || matches!(&node.value, Value::List(items) if !items.is_empty()) {
            return Err(Code::InvalidSettings.refuse_at(node.line, &format!("{key} is not a setting that holds keys")));
        }
        if is_rule || is_replaced_whole {
            self.change(key, if is_rule { "on" } else { "" }, node.line)?;
        }
        node.entries().iter().try_for_each(|(name, child)| self.walk(&format!("{key}.{name}"), child))
    }
}

/// The settings as a file that [`read_yaml`] reads back whole.
pub fn write_yaml(settings: &Settings) -> String {
    let path = |key: &'_ str| -> Vec<String> {
        let prefix = [PRICE_PREFIX, CAPACITY_PREFIX, QUESTION_PREFIX, TEMPLATE_PREFIX, MAPPING_PREFIX]
            .into_iter()
            .find(|prefix| key.starts_with(prefix));
        match prefix {
            Some(prefix) => prefix.split_terminator('.').chain([&key[prefix.len()..]]).map(str::to_owned).collect(),
            None => key.split('.').map(str::to_owned).collect(),
        }
    };
    let mut changes: Vec<_> =
        settings.as_changes().into_iter().map(|change| (path(&change.key), change.value)).collect();
    // Without the key, a file still opens in the releases that do not know it.
    changes.retain(|(path, _)| path[0] != "questions" || !settings.questions.is_empty());
    changes.retain(|(path, _)| path[0] != "templates" || !settings.templates.is_empty());
    changes.retain(|(path, _)| path[0] != "mappings" || !settings.mappings.is_empty());
    changes.retain(|(path, value)| !LATER_KEYS.contains(&&*path.join(".")) || !["", "false"].contains(&&**value));
    changes.order_by_key(|(path, _)| {
        FIELDS.iter().position(|field| field.key.starts_with(&path[0])).unwrap_or(100 - path[0].len())
    });
    let scalar = |text: &str| {
        let is_plain =
            text.starts_with(char::is_alphanumeric) && text.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
        if is_plain && text != "null" { text.to_owned() } else { serde_json::Value::from(text).to_string() }
    };
    let mut text = format!("# idletally settings\nversion: {VERSION}\n");
    let mut open: &[String] = &[];
    for (path, value) in &changes {
        let shared = open.iter().zip(path).take_while(|(a, b)| a == b).count();
        let is_heading = value.is_empty() || (path[0] == "alerts" && path.len() == 2);
        for (depth, key) in path.iter().enumerate().skip(shared) {
            let value =
                if depth + 1 == path.len() && !is_heading { format!(" {}", scalar(value)) } else { String::new() };
            text += &format!("{}{}:{value}\n", "  ".repeat(depth), scalar(key));
        }
        open = path;
    }
    text
}

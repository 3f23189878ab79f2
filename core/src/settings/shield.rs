//! Job Defense Shield's config.yaml, read as its version 1.3.4 reads it.

use super::alerts::{self, Kind, KindId};
use super::files::Reader;
use super::yaml::Node;
use super::{ALERT_PREFIX, ValueKind};
use crate::diagnostic::{Code, Diagnostics, Refusal};
use crate::format::shorten;

/// Job Defense Shield takes the pause from its command line, so its file may have this key of ours.
pub const PAUSE: &str = "days_between_emails";
/// Site-wide keys, with the settings that they are.
const SETTINGS: [(&str, &str); 7] = [
    (PAUSE, PAUSE),
    ("email-domain-name", "mail.domain"),
    ("email-domain", "mail.domain"),
    ("sender", "mail.from"),
    ("reply-to", "mail.reply_to"),
    ("external-emails", "mail.addresses"),
    ("partition-renamings", "partition_renamings"),
];
/// Those that it takes for each of its alerts.
const FOR_ALERTS: [&str; 2] = ["report-emails", "email-files-path"];
/// Those that say when mail may go out.
const OF_TIMING: [&str; 3] = ["violation-logs-path", "workday-method", "holidays-file"];
/// Values that ask for what idletally does anyway.
const USUAL: [(&str, &str); 3] =
    [("email-method", "simple"), ("workday-method", "always"), ("greeting-method", "basic")];

fn is_of_server(key: &str) -> bool {
    ["smtp-", "ldap-", "ldap_"].iter().any(|prefix| key.starts_with(prefix))
}

pub fn is_key(key: &str) -> bool {
    // A file that is not recognized has its first line quoted, and a server's keys may be passwords.
    is_of_server(key)
        || alerts::is_alert_name(key)
        || SETTINGS.iter().any(|known| known.0 == key && key != PAUSE)
        || FOR_ALERTS.contains(&key)
        || OF_TIMING.contains(&key)
        || ["jobstats-module-path", "email-method"].contains(&key)
}

/// Whether a top-level entry was meant as an alert. The site-wide keys that remain hold plain values.
fn looks_like_alert(key: &str, node: &Node) -> bool {
    let starts_like_one =
        || alerts::KINDS.iter().any(|kind| kind.name.split('-').next() == key.split(['-', '_']).next());
    node.text().map_or(!is_of_server(key), |text| text.is_empty() && starts_like_one())
}

/// Of a key that is given twice, the last holds.
fn entries<'a>(node: &'a Node, diagnostics: &mut Diagnostics) -> Vec<(&'a str, &'a Node)> {
    let (mut kept, mut seen) = (Vec::new(), crate::model::Set::default());
    for (key, child) in node.entries().iter().rev() {
        match seen.insert(key.as_str()) {
            true => kept.push((key.as_str(), child)),
            false => diagnostics.note(Code::RepeatedKey, &shorten(key, 60), child.line, ""),
        }
    }
    kept.reverse();
    kept
}

pub fn read(reader: &mut Reader, root: &Node, diagnostics: &mut Diagnostics) -> Result<(), Refusal> {
    let all = entries(root, diagnostics);
    // The built-in alerts would write to people whom a misspelt one excludes.
    let names_jobs = |node: &Node| node.entries().iter().any(|own| own.0 == "cluster" || own.0.starts_with("exclude"));
    if all.iter().any(|(key, node)| alerts::is_alert_name(key) || names_jobs(node)) {
        reader.change("alerts", "", 0)?;
    }
    let (mut unused, mut of_timing) = (Vec::new(), Vec::new());
    for &(key, node) in &all {
        let text = node.text().unwrap_or_default();
        if let Some((_, ours)) = SETTINGS.iter().find(|known| known.0 == key) {
            let pair = |(name, own): (&str, &Node)| format!("{name}={}", bare(&own.text().unwrap_or_default()));
            let pairs = Vec::from_iter(entries(node, diagnostics).into_iter().map(pair)).join(", ");
            reader.change(ours, if node.text().is_some() { bare(&text) } else { &pairs }, node.line)?;
        } else if let Some(kind) = alerts::kind_of(key) {
            alert(reader, key, kind, node, &all, diagnostics)?;
        } else if alerts::is_alert_name(key) {
            diagnostics.note(Code::UnsupportedAlert, &shorten(key, 60), node.line, "");
        } else if FOR_ALERTS.contains(&key) || USUAL.contains(&(key, &text)) {
            continue;
        } else if key == "email-method" {
            reader.change("mail.only_listed", "true", node.line)?;
            diagnostics.note(Code::NoDirectory, "", node.line, "");
        } else if OF_TIMING.contains(&key) {
            of_timing.push(key);
        } else if looks_like_alert(key, node) {
            diagnostics.note(Code::UnknownAlert, &shorten(key, 60), node.line, "");
        } else {
            unused.push(key);
        }
    }
    for (code, keys) in [(Code::UnusedTiming, of_timing), (Code::UnusedKeys, unused)] {
        if !keys.is_empty() {
            diagnostics.state(code, &shorten(&keys.join(", "), 400));
        }
    }
    Ok(())
}

/// An address may be written as `Name <address>`.
fn bare(text: &str) -> &str {
    text.rsplit('<').next().unwrap_or_default().trim_end_matches('>')
}

/// Whether a value that we would pass over, or take for no limit, may have been meant to spare someone.
fn may_spare(kind: &Kind, name: &str, text: Option<&str>) -> bool {
    let excludes = ["exclu", "exempt", "ignore", "skip"].iter().any(|word| name.to_lowercase().contains(word));
    match (kind.parameter(name), text) {
        (None, _) => excludes,
        (Some(_), None) => true,
        // To Job Defense Shield an empty list selects no job.
        (Some(own), Some("")) => ["cluster", "partitions", "nodelist"].contains(&own.key),
        (Some(_), Some(list)) => excludes && ValueKind::items(list).any(|item| item.contains([' ', ';'])),
    }
}

fn alert(
    reader: &mut Reader,
    key: &str,
    kind: &Kind,
    node: &Node,
    site: &[(&str, &Node)],
    diagnostics: &mut Diagnostics,
) -> Result<(), Refusal> {
    // Two of its names may be one of ours, which have fewer characters and no case.
    let name: String = key.chars().map(|c| if c.is_alphanumeric() || c == '_' { c } else { '-' }).collect();
    let names = (1..=alerts::MOST_RULES).map(|copy| if copy == 1 { name.clone() } else { format!("{name}-{copy}") });
    let rule = names.map(|name| format!("{ALERT_PREFIX}{name}")).find(|rule| !reader.has(rule)).unwrap_or_default();
    reader.change(&rule, "imported", node.line)?;

    let of_site = |key: &str| site.iter().find(|own| own.0 == key).and_then(|own| Some((own.1.text()?, own.1.line)));
    let mut held_by = Vec::new();
    for (name, child) in entries(node, diagnostics) {
        let text = child.text();
        if may_spare(kind, name, text.as_deref()) {
            held_by.push(format!("{} (line {})", shorten(name, 40), child.line));
        }
        let Some(text) = kind.parameter(name).and(text) else {
            diagnostics.note(Code::UnsupportedParameter, &shorten(name, 40), child.line, "");
            continue;
        };
        let text = match (name, of_site("email-files-path")) {
            ("enabled", _) if text.is_empty() => "false".to_owned(),
            ("email_file", Some((folder, _))) if !folder.is_empty() && !text.is_empty() && !text.starts_with('/') => {
                format!("{}/{text}", folder.trim_end_matches('/'))
            }
            _ => text,
        };
        // A blank would bring our default, which for these is not its default.
        if !text.is_empty() {
            reader.change(&format!("{rule}.{name}"), &text, child.line)?;
        }
    }
    let off = || Some(("false".to_owned(), node.line));
    let is_its_own = !matches!(kind.id, KindId::Wasted | KindId::CancelZeroGpu);
    for (name, default) in [
        ("report_emails", of_site("report-emails")),
        ("include_running_jobs", off().filter(|_| is_its_own)),
        ("combine_partitions", off()),
        ("held_by", Some((held_by.join(", "), node.line)).filter(|_| !held_by.is_empty())),
    ] {
        let key = format!("{rule}.{name}");
        if let Some((text, line)) = default.filter(|_| kind.parameter(name).is_some() && !reader.has(&key)) {
            reader.change(&key, &text, line)?;
        }
    }
    Ok(())
}
